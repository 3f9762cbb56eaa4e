/* The kernel's calls by name, and what ROMs use to record the order in which threads run. */
#pragma once
#include "rom.h"

enum {
    PROCESS_GETPID = 1, PROCESS_COUNT_OBJECTS = 12, PROCESS_LIST_OBJECTS, PROCESS_IS_RESERVABLE, PROCESS_GETPPID = 18,
    PROCESS_SDK_VERSION = 25, PROCESS_PARAMSFO = 30,
    THREAD_YIELD = 43, THREAD_JOIN, THREAD_DETACH, THREAD_JOIN_STATE, THREAD_SET_PRIORITY, THREAD_GET_PRIORITY,
    THREAD_STACK, THREAD_RENAME = 56,
    TIMER_CREATE = 70, TIMER_DESTROY, TIMER_INFORMATION, TIMER_START, TIMER_STOP, TIMER_CONNECT, TIMER_DISCONNECT,
    FLAG_CREATE = 82, FLAG_DESTROY, FLAG_WAIT = 85, FLAG_TRYWAIT, FLAG_SET, FLAG_CLEAR = 118, FLAG_CANCEL = 132,
    FLAG_GET = 139,
    SEMAPHORE_CREATE = 90, SEMAPHORE_DESTROY, SEMAPHORE_WAIT, SEMAPHORE_TRYWAIT, SEMAPHORE_POST, SEMAPHORE_VALUE = 114,
    MUTEX_CREATE = 100, MUTEX_DESTROY, MUTEX_LOCK, MUTEX_TRYLOCK, MUTEX_UNLOCK,
    COND_CREATE, COND_DESTROY, COND_WAIT, COND_SIGNAL, COND_SIGNAL_ALL, COND_SIGNAL_TO,
    RWLOCK_CREATE = 120, RWLOCK_DESTROY, RWLOCK_RLOCK, RWLOCK_TRYRLOCK, RWLOCK_RUNLOCK, RWLOCK_WLOCK,
    RWLOCK_WUNLOCK = 127, RWLOCK_TRYWLOCK = 148,
    QUEUE_CREATE = 128, QUEUE_DESTROY, QUEUE_RECEIVE, QUEUE_TRYRECEIVE, QUEUE_DRAIN = 133,
    PORT_CREATE, PORT_DESTROY, PORT_CONNECT, PORT_DISCONNECT, PORT_SEND, PORT_CONNECT_BY_KEY = 140,
    SLEEP = 142, TIME_ZONE = 144, TIME_GET, TIME_SET, TIMEBASE_FREQUENCY,
    VM_MAP = 300, VM_UNMAP, VM_APPEND, VM_RETURN, VM_LOCK, VM_TEST = 311, VM_STATISTICS,
    AREA_ALLOCATE_FIXED = 326, AREA_ALLOCATE = 330, AREA_FREE, AREA_SEARCH_AND_MAP = 337,
    CONTAINER_CREATE = 341, CONTAINER_DESTROY, CONTAINER_SIZE,
    MEMORY_ALLOCATE = 348, MEMORY_FREE, MEMORY_ALLOCATE_FROM, MEMORY_PAGE_ATTRIBUTE, MEMORY_SIZE,
    TTY_WRITE = 403, FILE_LINK = 810,
};
enum { FIFO = 1, PRIORITY, INHERIT, RECURSIVE = 0x10, NOT_RECURSIVE = 0x20, PRIVATE = 0x200 };
enum { READ_ONLY = 0, WRITE_ONLY, READ_WRITE, CREATE = 0100, EXCLUSIVE = 0200, TRUNCATE = 01000, APPEND = 02000 };

/* Nothing is ever mapped here. */
#define BAD_POINTER ((void *)0x100)
#define USER(name, ...) CALL(sysPrxForUser, name, __VA_ARGS__)
#define FS(name, ...) CALL(sys_fs, cellFs##name, __VA_ARGS__)
/* The attributes of a semaphore, a rwlock or an event flag. */
#define ATTRIBUTES(protocol, waiters) ((u32[8]){protocol, PRIVATE, [5] = waiters})
#define MUTEX_ATTRIBUTES(protocol, recursive) ((u32[10]){protocol, recursive, PRIVATE, 0x2000})

static inline int atoi(const char *digits) {
    int number = 0;
    while (*digits) number = number * 10 + *digits++ - '0';
    return number;
}

static inline u64 now(void) { return CALL(sysPrxForUser, sys_time_get_system_time); }

/* Sleeps until every other thread has done what it can. */
static inline void settle(void) { usleep(2000); }

static inline u64 start_and_settle(void (*entry)(u64), u64 argument, int priority) {
    u64 thread = thread_start(entry, argument, priority, "helper");
    settle();
    return thread;
}

/* Starts threads a, b and c, in that order. By priority they are b, c, a. */
static inline void start_three(void (*entry)(u64), u64 threads[3]) {
    for (int i = 0; i < 3; i++) threads[i] = start_and_settle(entry, 'a' + i, (int[]){1300, 1100, 1200}[i]);
}

static inline void join_three(u64 threads[3]) {
    for (int i = 0; i < 3; i++) thread_join(threads[i]);
}

static struct { char letters[64]; u32 count; } notes;

static inline void note(char letter) { notes.letters[__atomic_fetch_add(&notes.count, 1, __ATOMIC_RELAXED)] = letter; }

/* Checks the letters noted since the last check. */
#define CHECK_NOTES(expected) (settle(), CHECK_TEXT(notes.letters, expected), memset(&notes, 0, sizeof notes))

/* Waits for an event: its source and its three words come back in r4 to r7. */
static inline long receive(u32 queue, u64 event[4], u64 timeout) {
    register long r3 __asm__("r3") = queue, r4 __asm__("r4") = 0, r5 __asm__("r5") = timeout, r6 __asm__("r6");
    register long r7 __asm__("r7"), r11 __asm__("r11") = QUEUE_RECEIVE;
    __asm__ volatile("sc" : "+r"(r3), "+r"(r4), "+r"(r5), "=r"(r6), "=r"(r7), "+r"(r11)
                     :: "r0", "r8", "r9", "r10", "r12", "lr", "ctr", "cr0", "cr1", "xer", "memory");
    event[0] = r4, event[1] = r5, event[2] = r6, event[3] = r7;
    return r3;
}

/* A file's first bytes as text, or "(none)" if it cannot be opened. */
static inline const char *contents(const char *path) {
    static char text[64];
    u32 file;
    if (FS(Open, path, READ_ONLY, &file, 0, 0)) return "(none)";
    FS(Read, file, memset(text, 0, sizeof text), sizeof text - 1, 0);
    FS(Close, file);
    return text;
}

static inline long write_text(const char *path, int flags, const char *text) {
    u32 file;
    return FS(Open, path, WRITE_ONLY | flags, &file, 0, 0) ?: FS(Write, file, text, strlen(text), 0) ?: FS(Close, file);
}

/* Goes wrong in the way that its argument names. */
#include "lv2.h"

static u32 mutexes[2], array[2];

static void lock_both(u64 first) {
    SYSCALL(MUTEX_LOCK, mutexes[first], 0);
    settle();
    SYSCALL(MUTEX_LOCK, mutexes[!first], 0);
}

static void deadlock(void) {
    for (int i = 0; i < 2; i++) SYSCALL(MUTEX_CREATE, &mutexes[i], MUTEX_ATTRIBUTES(INHERIT, NOT_RECURSIVE));
    thread_start(lock_both, 0, 1000, "left");
    thread_join(thread_start(lock_both, 1, 1000, "right"));
}

/* The mixer goes on ticking, which must not hide the deadlock. */
static void deadlock_with_sound(void) { CALL(cellAudio, cellAudioInit), deadlock(); }

static void spinlock(void) { USER(sys_spinlock_lock, array), USER(sys_spinlock_lock, array); }

/* A raw SPU stops at once, and the handler of that never returns. */
static void stuck_handler(void) {
    enum { ESTABLISH = 84, CREATE_TAG = 150, SET_MASK, CREATE_SPU = 160, INTERRUPT_THREAD = 2, RUN = 0xe004401c };
    u32 spu, tag, handler;
    u64 thread;
    SYSCALL(CREATE_SPU, &spu), SYSCALL(CREATE_TAG, spu, 2, 0, &tag), SYSCALL(SET_MASK, spu, 2, 7);
    USER(sys_ppu_thread_create, &thread, FUNCTION(spinlock), 0, 100, 0x4000, INTERRUPT_THREAD, "handler");
    SYSCALL(ESTABLISH, &handler, tag, thread);
    *(volatile u32 *)POINTER(RUN) = 1;
    settle();
    USER(sys_interrupt_thread_disestablish, handler);
}

static void offline(void) {
    long socket = CALL(sys_net, socket, 2, 2, 0);
    CALL(sys_net, recv, socket, array, sizeof array, 0);
}

static void (*volatile again)(void);
static void recurse(void) { again = recurse, again(), array[0]++; }
static void recurse_through_the_system(void) { USER(_sys_qsort, array, 2, 4, FUNCTION(recurse_through_the_system)); }
static void spin(void) { for (;;) {} }
static void read(void) { array[0] = *(volatile u32 *)0x12345678; }
static void write_code(void) { *(volatile u32 *)0x10000 = 0; }
static void jump(void) { __asm__ volatile("mtctr %0; bctr" :: "r"(0x7000000) : "ctr"); }
static void library_pointer(void) { USER(_sys_memcpy, array, 0x12345678, 8); }
static void callback_pointer(void) { USER(_sys_qsort, array, 2, 4, 0x12345678); }
static void free_twice(void) { long block = USER(_sys_malloc, 8); USER(_sys_free, block), USER(_sys_free, block); }
static void freed_page(void) {
    SYSCALL(MEMORY_ALLOCATE, 1 << 20, 0, array);
    SYSCALL(MEMORY_FREE, array[0]);
    ++*(volatile u32 *)POINTER(array[0]);
}
/* Code that has run, and so has been compiled, is gone with its page. */
static void freed_code(void) {
    SYSCALL(MEMORY_ALLOCATE, 1 << 20, 0, array);
    *(volatile u32 *)POINTER(array[0]) = 0x4e800020; /* blr */
    for (int round = 0; round < 2; round++) {
        __asm__ volatile("mtctr %0; bctrl" :: "r"((u64)array[0]) : "ctr", "lr", "memory");
        SYSCALL(MEMORY_FREE, array[0]);
    }
}
static void absent_function(void) { CALL(cellSpurs, cellSpursInitialize); }
static void unknown_function(void) { CALL(cellNothing, cellNothingAtAll); }
static void unknown_syscall(void) { SYSCALL(1023); }

int main(int argc, char **argv) {
#define MISHAP(name) if (strcmp(argv[1], #name) == 0) name()
    MISHAP(deadlock); MISHAP(deadlock_with_sound); MISHAP(offline); MISHAP(recurse); MISHAP(recurse_through_the_system);
    MISHAP(spin); MISHAP(read); MISHAP(write_code); MISHAP(jump); MISHAP(library_pointer); MISHAP(callback_pointer);
    MISHAP(free_twice); MISHAP(freed_page); MISHAP(freed_code);
    MISHAP(absent_function); MISHAP(unknown_function); MISHAP(unknown_syscall);
    MISHAP(spinlock); MISHAP(stuck_handler);
    printf("nothing went wrong\n");
    return 0;
}

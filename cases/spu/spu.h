/* The SPU system calls, and the ROM's own SPU program. */
#pragma once
#include "lv2.h"

enum {
    INTERRUPT_TAG_DESTROY = 81, INTERRUPT_ESTABLISH = 84, INTERRUPT_EOI = 88,
    RAW_CREATE_TAG = 150, RAW_SET_MASK, RAW_GET_MASK, RAW_SET_STATUS, RAW_GET_STATUS, IMAGE_INFORMATION, IMAGE_OPEN,
    RAW_CREATE = 160, RAW_DESTROY, RAW_READ_INTERRUPT_MAIL = 163, EXIT_STATUS = 165, SET_ARGUMENT,
    INITIALIZE = 169, GROUP_CREATE, GROUP_DESTROY, THREAD_INITIALIZE, GROUP_START, GROUP_SUSPEND, GROUP_RESUME,
    GROUP_YIELD, GROUP_TERMINATE, GROUP_JOIN, GROUP_SET_PRIORITY, GROUP_GET_PRIORITY, WRITE_LS, READ_LS,
    WRITE_SIGNAL = 184, GROUP_CONNECT, GROUP_DISCONNECT, SET_CONFIGURATION, GET_CONFIGURATION,
    WRITE_MAIL = 190, CONNECT, DISCONNECT, BIND, UNBIND, RAW_SET_CONFIGURATION = 196, RAW_GET_CONFIGURATION,
    CONNECT_ALL = 251, DISCONNECT_ALL, IMAGE_OPEN_BY_FD = 260,
};
enum { GROUP_EXIT = 1, ALL_THREADS_EXIT = 2, TERMINATED = 4 };
enum { PROTECT, DIRECT };

#define OK(...) CHECK(SYSCALL(__VA_ARGS__), 0)
#define LINE __attribute__((aligned(128)))

extern const u8 program[], program_end[];
__asm__(".section .rodata; .balign 128; program: .incbin \"" PROGRAM "\"; program_end: .previous");

typedef struct { u32 kind, entry, segments, count; } Image;
typedef struct { u32 id, threads[6]; } Group;

/* With its number beside the `sc`, as SDKs have it, so that the loader knows that the title uses raw SPUs. */
static inline long raw_create(u32 *spu) {
    register long r3 __asm__("r3") = (long)spu, r4 __asm__("r4") = 0;
    __asm__ volatile("li 11,160; sc" : "+r"(r3), "+r"(r4) :: "r0", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "lr",
                     "ctr", "cr0", "cr1", "xer", "memory");
    return r3;
}

/* The program, entered at one of the branches that it begins with. */
static inline Image routine(u32 index) {
    Image image;
    CHECK(USER(sys_spu_image_import, &image, program, DIRECT), 0);
    image.entry = 4 * index;
    return image;
}

/* Each thread is given `first`, `second` and its own number. */
static inline Group group_of(Image image, u32 size, int priority, u32 first, u32 second) {
    Group group;
    OK(GROUP_CREATE, &group.id, size, priority, ((u32[4]){0}));
    for (u64 number = 0; number < size; number++) {
        u64 arguments[4] = {(u64)first << 32, (u64)second << 32, number << 32};
        OK(THREAD_INITIALIZE, &group.threads[number], group.id, number, &image, ((u32[3]){ADDRESS("job"), 4}), arguments);
    }
    return group;
}

static inline Group start(u32 index, u32 size, u32 first, u32 second) {
    Group group = group_of(routine(index), size, 100, first, second);
    OK(GROUP_START, group.id);
    return group;
}

/* Waits for a group to end for this cause, and returns its status. */
static inline u32 join(Group group, u32 expected_cause) {
    u32 cause = 0, status = 0;
    OK(GROUP_JOIN, group.id, &cause, &status);
    CHECK(cause, expected_cause);
    return status;
}

static inline u32 exit_status(u32 thread) {
    u32 status = 0;
    OK(EXIT_STATUS, thread, &status);
    return status;
}

/* Waits for every thread to exit, and returns the first one's status. */
static inline u32 result(Group group) {
    join(group, ALL_THREADS_EXIT);
    return exit_status(group.threads[0]);
}

/* System calls, threads and checks. */
#include "rom.h"

static u32 passed, failed;

long system_call(long a, long b, long c, long d, long e, long f, long g, long h, long number) {
    register long r3 __asm__("r3") = a, r4 __asm__("r4") = b, r5 __asm__("r5") = c, r6 __asm__("r6") = d;
    register long r7 __asm__("r7") = e, r8 __asm__("r8") = f, r9 __asm__("r9") = g, r10 __asm__("r10") = h;
    register long r11 __asm__("r11") = number;
    __asm__ volatile("sc" : "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6), "+r"(r7), "+r"(r8), "+r"(r9), "+r"(r10), "+r"(r11)
                     :: "r0", "r12", "lr", "ctr", "cr0", "cr1", "xer", "memory");
    return r3;
}

/* GCC's descriptor is a 64-bit address, a 64-bit TOC and a doubleword that C does not use. */
u32 console_descriptor(void *function) {
    volatile u64 *descriptor = function;
    descriptor[2] = descriptor[0] << 32 | descriptor[1];
    return ADDRESS(&descriptor[2]);
}

void check(s64 actual, s64 expected, const char *expression, int line) {
    __atomic_fetch_add(actual == expected ? &passed : &failed, 1, __ATOMIC_RELAXED);
    if (actual != expected) printf("line %d: %s is 0x%lx, not 0x%lx\n", line, expression, actual, expected);
}

void check_text(const char *actual, const char *expected, int line) {
    bool same = strcmp(actual, expected) == 0;
    __atomic_fetch_add(same ? &passed : &failed, 1, __ATOMIC_RELAXED);
    if (!same) printf("line %d: \"%s\" is not \"%s\"\n", line, actual, expected);
}

/* What the entry does with main's result. */
void finish(int status) {
    if (passed + failed) printf("%u of %u checks passed\n", passed, passed + failed);
    exit(failed ? 1 : status);
}

void exit(int status) {
    for (;;) SYSCALL(3, status);
}

void usleep(u64 microseconds) { SYSCALL(141, microseconds); }

u64 thread_start(void (*entry)(u64), u64 argument, int priority, const char *name) {
    u64 thread;
    long error = CALL(sysPrxForUser, sys_ppu_thread_create, &thread, FUNCTION(entry),
        argument, priority, 0x8000, 1, name);
    if (error) CHECK(error, 0);
    return thread;
}

u64 thread_join(u64 thread) {
    u64 value;
    long error = SYSCALL(44, thread, &value);
    if (error) CHECK(error, 0);
    return value;
}

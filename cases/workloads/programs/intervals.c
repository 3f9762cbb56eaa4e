/* Interval arithmetic in doubles: it changes the rounding mode twice per step, and reads and clears the status flags. */
#include "guest.h"

enum { POINTS = 64, ROUNDS = 500000 };
enum { NEAREST, UP, DOWN };

#ifdef __powerpc64__
static inline void round_to(int mode) {
    if (mode == UP) __asm__ volatile("mtfsfi 7, 2" ::: "memory");
    else if (mode == DOWN) __asm__ volatile("mtfsfi 7, 3" ::: "memory");
    else __asm__ volatile("mtfsfi 7, 0" ::: "memory");
}

static inline int take_inexact(void) {
    union { double value; uint64_t bits; } status;
    __asm__ volatile("mffs %0; mtfsb0 6" : "=d"(status.value) :: "memory");
    return status.bits >> 25 & 1;
}
#else
static inline void round_to(int mode) {
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x6000) | (mode == UP ? 0x4000 : mode == DOWN ? 0x2000 : 0));
}

static inline int take_inexact(void) {
    unsigned status = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(status & ~0x20);
    return status >> 5 & 1;
}
#endif

static double points[POINTS], low[POINTS], high[POINTS];

/* A polynomial with positive coefficients, at positive points: rounding one way bounds it. */
__attribute__((noipa)) static void evaluate(double *values) {
    static const double coefficients[] = {0.125, 0.75, 1.5, 3, 0.5, 1};
    for (int i = 0; i < POINTS; i++) {
        double sum = coefficients[0];
        for (int degree = 1; degree < 6; degree++) sum = __builtin_fma(sum, points[i], coefficients[degree]);
        values[i] = sum;
    }
}

int guest_main(void) {
    uint32_t seed = 3;
    uint64_t hash = 0, inexact = 0;
    for (int round = 0; round < ROUNDS; round++) {
        /* Short points give exact values, and every fourth round has only those. */
        for (int i = 0; i < POINTS; i++) points[i] = (double)(int64_t)(next_random(&seed) >> (round % 4 ? 4 : 28)) * 0x1p-4;
        take_inexact();
        round_to(DOWN);
        evaluate(low);
        round_to(UP);
        evaluate(high);
        inexact += take_inexact();
        round_to(NEAREST);
        union { double value; uint64_t bits; } below = {low[round % POINTS]}, above = {high[round % POINTS]};
        hash = hash_word(hash_word(hash, below.bits), above.bits);
    }
    report("bounds", hash);
    report("inexact", inexact);
    return 0;
}

/* An audio mixer in integer VMX: multiplies of halfwords, shifts, saturating sums and interleaving. */
#include "guest.h"

enum { VOICES = 32, LENGTH = 2048, BLOCK = 64, BLOCKS = 200000 };
typedef int16_t i16x8 __attribute__((vector_size(16)));

#ifdef __ALTIVEC__
#define add_saturated __builtin_altivec_vaddshs
#define scaled(samples, gain) __builtin_altivec_vmhraddshs(samples, gain, (i16x8){0})
#else
#define add_saturated __builtin_ia32_paddsw128
#define scaled __builtin_ia32_pmulhrsw128
#endif

static i16x8 sounds[VOICES][LENGTH], gains[VOICES][2], output[2 * BLOCK];

__attribute__((noipa)) static void mix(const uint32_t *positions) {
    for (int i = 0; i < BLOCK; i++) {
        i16x8 left = {0}, right = {0};
        for (int voice = 0; voice < VOICES; voice++) {
            i16x8 samples = sounds[voice][positions[voice] + i] >> 2;
            left = add_saturated(left, scaled(samples, gains[voice][0]));
            right = add_saturated(right, scaled(samples, gains[voice][1]));
        }
        output[2 * i] = __builtin_shuffle(left, right, (i16x8){0, 8, 1, 9, 2, 10, 3, 11});
        output[2 * i + 1] = __builtin_shuffle(left, right, (i16x8){4, 12, 5, 13, 6, 14, 7, 15});
    }
}

int guest_main(void) {
    uint32_t seed = 11, positions[VOICES];
    uint64_t hash = 0;
    for (int voice = 0; voice < VOICES; voice++) {
        for (int i = 0; i < 8 * LENGTH; i++) sounds[voice][i / 8][i % 8] = next_random(&seed);
        for (int i = 0; i < 16; i++) gains[voice][i / 8][i % 8] = next_random(&seed) >> 17;
    }
    for (int block = 0; block < BLOCKS; block++) {
        for (int voice = 0; voice < VOICES; voice++) positions[voice] = next_random(&seed) % (LENGTH - BLOCK);
        mix(positions);
        hash = hash_word(hash, (uint16_t)output[block % (2 * BLOCK)][block % 8]);
    }
    report("mixer", hash);
    return 0;
}

/* What a workload sees of its host. The same source builds for the PS3 and for x86-64. */
#pragma once
#include <stddef.h>
#include <stdint.h>

int guest_main(void);
void guest_write(const char *text, size_t length);
_Noreturn void guest_exit(int status);

/* Prints "label 0123456789abcdef". */
void report(const char *label, uint64_t value);
/* Folds bytes into a running FNV-1a hash. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);
/* Fills a buffer with word-like text that compresses about as well as prose. */
void fill_text(uint8_t *buffer, size_t length, uint32_t seed);

static inline uint32_t next_random(uint32_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

static inline float random_unit(uint32_t *state) {
    return (float)(int32_t)(next_random(state) >> 8) * (1.0f / 16777216.0f);
}

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    return (hash ^ word) * 0x100000001b3;
}

static inline uint64_t hash_float(uint64_t hash, float value) {
    union { float value; uint32_t bits; } cast = {value};
    return hash_word(hash, cast.bits);
}

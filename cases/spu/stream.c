/* Six SPUs stream an array through overlays that replace each other, hot enough to be compiled. */
#include "spu.h"

enum { CHUNKS = 6 * 8, WORDS = 0x1000 };

static u32 data[CHUNKS][WORDS] LINE;

static u32 input(u32 chunk, u32 index) { return (chunk * WORDS + index) * 0x9e3779b9; }

static u32 expected(u32 chunk, u32 index) {
    u32 word = input(chunk, index ^ WORDS / 2);
    for (int pass = 0; pass < 16; pass++) {
        u32 low = word & 255;
        word = chunk % 2 ? word + low * low + 2 * low : (word ^ (word << 7 | word >> 25)) + 3;
    }
    return word;
}

int main(void) {
    for (u32 chunk = 0; chunk < CHUNKS; chunk++)
        for (u32 index = 0; index < WORDS; index++) data[chunk][index] = input(chunk, index);
    result(start(0, 6, ADDRESS(data), ADDRESS(program_end) - 256));
    u32 right = 0;
    for (u32 chunk = 0; chunk < CHUNKS; chunk++)
        for (u32 index = 0; index < WORDS; index++) right += data[chunk][index] == expected(chunk, index);
    CHECK(right, CHUNKS * WORDS);
    return 0;
}

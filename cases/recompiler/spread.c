/* Code that spreads over several baseline units, with one hot loop and one word that tests patch. */
#include "rom.h"

#define STEP(n) x = (x ^ x >> (n % 13 + 3)) * (2 * n + 1) + n;
#define ONE(n) static u32 mix##n(u32 x) { STEP(n) if (x & 64) { STEP(n##1) STEP(n##2) } STEP(n##3) return x; }
#define NAME(n) mix##n,
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define MANY(f, n) EIGHT(f, n##0) EIGHT(f, n##1) EIGHT(f, n##2) EIGHT(f, n##3) EIGHT(f, n##4) EIGHT(f, n##5)
#define ALL(f) MANY(f, 1) MANY(f, 2) MANY(f, 3) MANY(f, 4) MANY(f, 5)

ALL(ONE)
static u32 (*const mixers[])(u32) = {ALL(NAME)};

__attribute__((noipa)) static int constant(void) { return 0x1234; }

int main(int argc, char **argv) {
    u32 x = argc;
    for (int i = 0; i < sizeof mixers / sizeof *mixers; i++) x = mixers[i](x);
    for (int i = 0; i < 400000; i++) STEP(7)
    printf("mixed %x\nconstant %x\n", x, constant());
    return 0;
}

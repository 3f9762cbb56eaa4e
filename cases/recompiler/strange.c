/* What analysis cannot foresee: jumps into the middle of things, edited tables, and code that writes code. */
#include "rom.h"

long enter(const void *address, long argument), dispatch(long index), descend(long depth), skip_returns(long count);
extern const u32 staircase[], padding[];
extern volatile u32 table[];

enum { BLR = 0x4e800020, ADD_TO_R3 = 0x38630000, STORE_R3_AT_12_R12 = 0x906c000c, LOAD_R12_FROM_CTR = 0x7d8902a6 };
enum { HOT = 200000 };
static volatile u32 written[8];

static long run_written(long argument) {
    __asm__ volatile("dcbst 0, %0; sync; icbi 0, %0; isync" :: "r"(written) : "memory");
    return enter((const void *)written, argument);
}

int main(int argc, char **argv) {
    long sum = 0;
    for (int i = 0; i < HOT; i++) sum += enter(staircase + i % 32, 0);
    CHECK(sum, HOT / 32 * (32 * 33 / 2));
    CHECK(enter(padding + 2, 1), 101);

    for (int i = sum = 0; i < HOT; i++) sum += dispatch(i & 1);
    CHECK(sum, HOT / 2 * 30);
    table[1] = ADDRESS(staircase + 27);
    CHECK(dispatch(1), 5);

    /* Each version runs for long enough to be compiled, and then for too short. */
    written[1] = BLR;
    for (int version = 1; version <= 300; version++) {
        int rounds = version <= 3 ? HOT : 10;
        written[0] = ADD_TO_R3 | version;
        for (int i = sum = 0; i < rounds; i++) sum = run_written(sum);
        CHECK(sum, rounds * version);
    }

    /* It overwrites an instruction of its own straight run with its argument. */
    written[0] = LOAD_R12_FROM_CTR, written[1] = STORE_R3_AT_12_R12, written[2] = 0x38600000, written[4] = BLR;
    for (int i = sum = 0; i < 1000; i++) sum += run_written(ADD_TO_R3 | i);
    CHECK(sum, 999 * 1000 / 2);

    CHECK(descend(1000000), 999999);
    CHECK(skip_returns(HOT), HOT);
    return 0;
}

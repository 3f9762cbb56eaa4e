/* Instructions that other emulators have got wrong. Operands come both from memory and as constants,
   since a recompiler folds the one and not the other. */
#include "rom.h"

typedef u32 Words __attribute__((vector_size(16)));

enum { LT = 8, GT = 4, EQ = 2 };
static const u32 SIGN = 0x80000000, ONE = 0x3f800000, QUIET = 0x400000, NAN_BITS = 0x7f812345;

#define LOADED(value) ({ volatile __typeof__(value + 0) kept = (value); kept; })
#define SPLAT(word) ((Words){word, word, word, word})

/* Checks a recording instruction's result and CR0, after a compare has set CR0 to something else. */
#define RECORDING(name, a, b, result, field) do { \
    u64 actual, cr; \
    __asm__ volatile("cmpdi 0,%4,0\n" name " %0,%2,%3\nmfcr %1" : "=&r"(actual), "=r"(cr) : "r"(a), "r"(b), "r"(-1L) : "cr0"); \
    CHECK(actual, result); \
    CHECK(cr >> 28 & 14, field); \
} while (0)

static void integers(void) {
    RECORDING("mullw.", 1L, 0L, 0, EQ);
    RECORDING("mullw.", LOADED(1L), LOADED(0L), 0, EQ);
    RECORDING("divw.", -1L, 1L, 0xffffffff, GT);
    RECORDING("divw.", LOADED(-1L), LOADED(1L), 0xffffffff, GT);
    RECORDING("divd.", LOADED(7L), LOADED(0L), 0, EQ);
}

#define VECTOR(name, a, b) ({ \
    Words result; \
    __asm__ volatile(name " %0,%1,%2" : "=v"(result) : "v"(LOADED(SPLAT(a))), "v"(LOADED(SPLAT(b)))); \
    result[2]; })

static void extremes(void) {
    CHECK(VECTOR("vmaxfp", NAN_BITS, ONE), NAN_BITS | QUIET);
    CHECK(VECTOR("vmaxfp", ONE, NAN_BITS), NAN_BITS | QUIET);
    CHECK(VECTOR("vminfp", NAN_BITS, ONE), NAN_BITS | QUIET);
    CHECK(VECTOR("vminfp", ONE, NAN_BITS), NAN_BITS | QUIET);
    CHECK(VECTOR("vmaxfp", 0, SIGN), 0);
    CHECK(VECTOR("vmaxfp", SIGN, 0), 0);
    CHECK(VECTOR("vminfp", 0, SIGN), SIGN);
    CHECK(VECTOR("vminfp", SIGN, 0), SIGN);
}

static u64 bits(double number) {
    union { double number; u64 bits; } both = {number};
    return both.bits;
}

/* -1 x +0 + +0 is +0, so an addend of zero cannot be left out. */
static void multiply_add(void) {
    Words minus_one = LOADED(SPLAT(ONE | SIGN)), zero = LOADED(SPLAT(0)), result;
    __asm__ volatile("vmaddfp %0,%1,%2,%2" : "=v"(result) : "v"(minus_one), "v"(zero));
    CHECK(result[0], 0);
    __asm__ volatile("vspltisw %0,0\nvmaddfp %0,%1,%2,%0" : "=&v"(result) : "v"(minus_one), "v"(zero));
    CHECK(result[0], 0);
    __asm__ volatile("vxor %0,%0,%0\nvmaddfp %0,%1,%0,%0" : "=&v"(result) : "v"(minus_one));
    CHECK(result[3], 0);

    double scalar;
    __asm__ volatile("fmadd %0,%1,%2,%2" : "=d"(scalar) : "d"(LOADED(-1.0)), "d"(LOADED(0.0)));
    CHECK(bits(scalar), 0);
    __asm__ volatile("fsub %0,%1,%1\nfmadds %0,%1,%2,%0" : "=&d"(scalar) : "d"(-1.0), "d"(LOADED(0.0)));
    CHECK(bits(scalar), 0);
}

/* A load clears the rest of its last register and no other, and a store writes no byte more. */
#define STRING(length) do { \
    static const u8 text[8] = {1, 2, 3, 4, 5, 6, 7, 8}; \
    register u64 first __asm__("r9") = ~0UL, second __asm__("r10") = ~0UL; \
    u64 kept = 0x0102030405060708UL & ~(~0UL >> 8 * length), copy = ~0UL; \
    __asm__ volatile("lswi 9,%3," #length "\nstswi 9,%4," #length \
        : "+&r"(first), "+&r"(second), "+m"(copy) : "b"(text), "b"(&copy), "m"(text)); \
    u64 loaded[2] = {first, second}; \
    CHECK(loaded[0], kept >> 32); \
    CHECK(loaded[1], length > 4 ? (u32)kept : ~0UL); \
    CHECK(copy, kept | ~0UL >> 8 * length); \
} while (0)

static void strings(void) {
    STRING(1); STRING(2); STRING(3); STRING(4); STRING(5); STRING(6); STRING(7);
}

/* The result must be the same when the destination is either source. */
#define ALIASED(name, third) do { \
    Words a = LOADED(((Words){0x00010203, 0x84058607, 0x1809fa0b, 0x0c1d0e1f})); \
    Words b = LOADED(((Words){0x1f0e1d0c, 0x0b1a0918, 0xf7061504, 0x03120118})), apart, first = a, second = b; \
    __asm__ volatile(name " %0,%1,%2" third("%1") : "=&v"(apart) : "v"(a), "v"(b)); \
    __asm__ volatile(name " %0,%0,%1" third("%0") : "+v"(first) : "v"(b)); \
    __asm__ volatile(name " %0,%1,%0" third("%1") : "+v"(second) : "v"(a)); \
    CHECK(memcmp(&first, &apart, 16) | memcmp(&second, &apart, 16), 0); \
    last = apart; \
} while (0)
#define TWO(unused) ""
#define THREE(operand) "," operand
#define FIVE(unused) ",5"

static void aliases(void) {
    Words last;
    ALIASED("vmrghb", TWO);
    CHECK(last[0], 0x001f010e);
    ALIASED("vmrglh", TWO);
    ALIASED("vpkuhum", TWO);
    CHECK(last[2], 0x0e0c1a18);
    ALIASED("vpkswss", TWO);
    ALIASED("vpkpx", TWO);
    ALIASED("vmulesb", TWO);
    ALIASED("vsum2sws", TWO);
    ALIASED("vslo", TWO);
    ALIASED("vsro", TWO);
    ALIASED("vsldoi", FIVE);
    CHECK(last[3], 0x0e1d0c0b);
    ALIASED("vperm", THREE);
    ALIASED("vmsummbm", THREE);
}

/* At an aligned address these touch no byte, so nothing need be mapped there. */
static void right_parts(void) {
    Words vector = SPLAT(~0U);
    __asm__ volatile("stvrx %0,0,%1\nlvrx %0,0,%1" : "+v"(vector) : "r"(LOADED(0x3ff00000L)));
    CHECK(vector[0] | vector[1] | vector[2] | vector[3], 0);
    __asm__ volatile("lvrx %0,0,%1" : "=v"(vector) : "r"(0L));
    CHECK(vector[3], 0);
}

int main(void) {
    integers();
    extremes();
    multiply_add();
    strings();
    aliases();
    right_parts();
    return 0;
}

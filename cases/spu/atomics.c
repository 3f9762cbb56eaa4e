/* Reservations, between the SPUs and the PPU. */
#include "spu.h"

enum { ADD, WATCH, REWRITE, HOLD };
enum { BY_SPU = 5000, BY_PPU = 100000 };

static struct { volatile u32 words[32]; } lines[3] LINE;
static volatile u32 *const line = lines[0].words, *const neighbour = lines[1].words, *const flag = lines[2].words;

static void add(u64 count) {
    while (count--) __atomic_fetch_add(line, 1, __ATOMIC_RELAXED);
}

static void counting(void) {
    Group group = start(ADD, 6, ADDRESS(line), BY_SPU);
    u64 thread = thread_start(add, BY_PPU, 1001, "adder");
    add(BY_PPU);
    thread_join(thread);
    result(group);
    CHECK(*line, 6 * BY_SPU + 2 * BY_PPU);
}

static void watching(void) {
    Group group = start(WATCH, 1, ADDRESS(line), 0);
    u32 status;
    usleep(1000);
    *neighbour = 1;
    usleep(5000000);
    CHECK(SYSCALL(EXIT_STATUS, group.threads[0], &status), ESTAT);
    *line = 42;
    CHECK(result(group), 42);
}

/* Whether the PPU's reservation of `line` survives an SPU's write of the same bytes to `written`. */
static bool ppu_keeps_it(volatile u32 *written) {
    Group group = start(REWRITE, 1, ADDRESS(written), ADDRESS(flag));
    u32 value, scratch, condition;
    __asm__ volatile("lwarx %0,0,%3; li %1,1; stw %1,0(%4); 1: lwz %1,0(%4); cmpwi %1,0; bne 1b; stwcx. %0,0,%3; mfcr %2"
                     : "=&r"(value), "=&r"(scratch), "=r"(condition) : "r"(line), "b"(flag) : "cr0", "memory");
    CHECK(result(group), 0);
    return condition >> 29 & 1;
}

/* Whether an SPU's reservation of `line` survives the PPU's changing `changed` and changing it back. */
static bool spu_keeps_it(volatile u32 *changed) {
    Group group = start(HOLD, 1, ADDRESS(line), 0);
    usleep(100);
    __atomic_fetch_add(changed, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub(changed, 1, __ATOMIC_RELAXED);
    OK(WRITE_MAIL, group.threads[0], 0);
    return result(group) == 0;
}

int main(void) {
    counting();
    watching();
    CHECK(ppu_keeps_it(neighbour), true);
    CHECK(ppu_keeps_it(line), false);
    CHECK(spu_keeps_it(neighbour), true);
    CHECK(spu_keeps_it(line + 31), false);
    return 0;
}

/* Raw SPUs: registers, proxy DMA, interrupt threads, and code that the PPU replaces. */
#include "spu.h"

enum { TRIPLE, NOTIFY, HALT, TOTAL };
enum {
    LSA = 0x43004, EAH = 0x43008, EAL = 0x4300c, SIZE_AND_TAG = 0x43010, COMMAND = 0x43014, QUERY_MASK = 0x4321c,
    TAG_STATUS = 0x4322c, OUTBOX = 0x44004, INBOX = 0x4400c, MAIL_STATUS = 0x44014, RUN = 0x4401c, STATUS = 0x44024,
    NEXT_PC = 0x44034, SIGNAL_2 = 0x5c00c,
};
enum { MAIL_CAUSE = 1, STOP_CAUSE = 2, HALT_CAUSE = 4 };

static u32 spu;
#define AT(offset) (*(volatile u32 *)POINTER(0xe0000000 + spu * 0x100000 + (offset)))

static void run(u32 index) {
    AT(NEXT_PC) = 4 * index;
    AT(RUN) = 1;
}

static u32 stopped(void) {
    while (AT(STATUS) & 1) {}
    return AT(STATUS);
}

static u32 ask(u32 value) {
    AT(INBOX) = value;
    while (!(AT(MAIL_STATUS) & 0xff)) {}
    return AT(OUTBOX);
}

static void mail(void) {
    run(TRIPLE);
    CHECK(AT(MAIL_STATUS), 0x400);
    u32 sum = 0;
    for (u32 value = 1; value <= 30000; value++) sum += ask(value);
    CHECK(sum, 3 * 15000 * 30001);
    /* The multiplier is bits 14 to 23 of an instruction that is hot by now. */
    AT(AT(0x100)) += 2 << 14;
    CHECK(ask(7), 35);
    AT(INBOX) = 0;
    CHECK(stopped(), 0x12340002);
    AT(RUN) = 1;
    CHECK(ask(1), 5);
    AT(RUN) = 0;
    CHECK(stopped(), 0);
}

static void proxy(u32 command, void *address) {
    AT(LSA) = 0x2000, AT(EAH) = 0, AT(EAL) = ADDRESS(address), AT(SIZE_AND_TAG) = 16 << 16 | 3, AT(COMMAND) = command;
    CHECK(AT(COMMAND), 0);
    AT(QUERY_MASK) = 1 << 3;
    while (AT(TAG_STATUS) != 1 << 3) {}
}

static void transfers(void) {
    static volatile u32 words[4] LINE = {10, 20, 30, 40};
    u32 modes;
    OK(RAW_SET_CONFIGURATION, spu, 2);
    OK(RAW_GET_CONFIGURATION, spu, &modes);
    CHECK(modes, 2);
    AT(SIGNAL_2) = 1, AT(SIGNAL_2) = 4, AT(NEXT_PC) = 4 * TOTAL;
    proxy(0x48, (void *)words); /* Get, then start. */
    CHECK(stopped(), 0x20002);
    CHECK(AT(0x2008), 35);
    proxy(0x20, (void *)words);
    CHECK(words[0] << 8 | words[1], 15 << 8 | 20);
}

static volatile u64 received, causes;

static void handler(u64 argument) {
    u64 status;
    u32 word;
    OK(RAW_GET_STATUS, argument, 2, &status);
    if (status & MAIL_CAUSE) {
        OK(RAW_READ_INTERRUPT_MAIL, argument, &word);
        received = received << 4 | word;
    }
    OK(RAW_SET_STATUS, argument, 2, status);
    causes |= status;
    SYSCALL(INTERRUPT_EOI);
    CHECK(true, false);
}

static void interrupts(void) {
    u32 tag, handle, other;
    u64 thread, value;
    OK(RAW_SET_STATUS, spu, 2, -1);
    OK(RAW_CREATE_TAG, spu, 2, -2, &tag);
    CHECK(SYSCALL(RAW_CREATE_TAG, spu, 2, -2, &other), EAGAIN);
    CHECK(SYSCALL(RAW_CREATE_TAG, spu, 1, -2, &other), EINVAL);
    CHECK(USER(sys_ppu_thread_create, &thread, FUNCTION(handler), 0, 100, 0x4000, 2, "handler"), 0);
    OK(INTERRUPT_ESTABLISH, &handle, tag, thread, spu);
    CHECK(SYSCALL(INTERRUPT_TAG_DESTROY, tag), EBUSY);

    run(NOTIFY);
    usleep(1000);
    CHECK(causes, 0);
    OK(RAW_SET_MASK, spu, 2, 7);
    OK(RAW_GET_MASK, spu, 2, &value);
    CHECK(value, 7);
    while (stopped() && (received & 15) != 10) usleep(10);
    CHECK(received, 0x123456789a);
    CHECK(causes, MAIL_CAUSE | STOP_CAUSE);
    run(HALT);
    while (!(causes & HALT_CAUSE)) {}
    CHECK(AT(STATUS), 4);

    CHECK(USER(sys_interrupt_thread_disestablish, handle), 0);
    CHECK(SYSCALL(THREAD_GET_PRIORITY, thread, &other), ESRCH);
    OK(INTERRUPT_TAG_DESTROY, tag);
}

int main(void) {
    u32 first, entry = 1;
    Image image = routine(TRIPLE);
    OK(INITIALIZE, 6, 2);
    CHECK(raw_create(&first), 0);
    OK(RAW_CREATE, &spu, 0);
    CHECK(SYSCALL(RAW_CREATE, &entry, 0), EAGAIN);
    CHECK(SYSCALL(GROUP_CREATE, &entry, 5, 100, ((u32[4]){0})), EBUSY);
    CHECK(USER(sys_raw_spu_image_load, spu, &image), 0);
    mail();
    transfers();
    interrupts();

    OK(RAW_DESTROY, spu);
    CHECK(SYSCALL(RAW_DESTROY, spu), ESRCH);
    spu = first;
    CHECK(USER(sys_raw_spu_load, spu, "/app_home/raw.spu.elf", &entry), 0);
    run(entry);
    CHECK(ask(2), 6);
    return 0;
}

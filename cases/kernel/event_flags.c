/* Event flags. */
#include "lv2.h"

enum { ONE_WAITER = 0x10000, MANY_WAITERS = 0x20000, ALL = 1, ANY = 2, CLEAR = 0x10, CLEAR_ALL = 0x20 };
static u32 id;

static void consume(u64 letter) { note(SYSCALL(FLAG_WAIT, id, 1, ALL | CLEAR, 0, 0) == ECANCELED ? '-' : letter); }

static long bits(void) {
    u64 bits;
    return SYSCALL(FLAG_GET, id, &bits) ?: bits;
}

static void check_order(u32 protocol, const char *order) {
    u64 threads[3];
    u32 count;
    CHECK(SYSCALL(FLAG_CREATE, &id, ATTRIBUTES(protocol, MANY_WAITERS), 0), 0);
    start_three(consume, threads);
    CHECK(SYSCALL(FLAG_DESTROY, id), EBUSY);
    for (int i = 0; i < 2; i++) SYSCALL(FLAG_SET, id, 3), settle();
    CHECK(SYSCALL(FLAG_CANCEL, id, &count) ?: count, 1);
    CHECK_NOTES(order);
    CHECK(bits(), 2);
    CHECK(SYSCALL(FLAG_DESTROY, id) ?: bits(), ESRCH);
}

int main(void) {
    u64 seen;
    CHECK(SYSCALL(FLAG_CREATE, &id, ATTRIBUTES(FIFO, 0), 0), EINVAL);
    CHECK(SYSCALL(FLAG_CREATE, BAD_POINTER, ATTRIBUTES(FIFO, ONE_WAITER), 0), EFAULT);
    CHECK(SYSCALL(FLAG_CREATE, &id, ATTRIBUTES(FIFO, ONE_WAITER), 0x7000000f0), 0);
    CHECK(SYSCALL(FLAG_TRYWAIT, id, 0x10, ALL | ANY, &seen), EINVAL);
    CHECK(SYSCALL(FLAG_TRYWAIT, id, 0x18, ALL, &seen), EBUSY);
    CHECK(SYSCALL(FLAG_WAIT, id, 0x18, ALL, &seen, 100), ETIMEDOUT);
    CHECK(SYSCALL(FLAG_WAIT, id, 0x18, ANY | CLEAR, &seen, 0) ?: seen, 0x7000000f0);
    CHECK(SYSCALL(FLAG_CLEAR, id, 0x1000000ff) ?: bits(), 0x1000000e0);
    CHECK(SYSCALL(FLAG_TRYWAIT, id, 0x20, ALL | CLEAR_ALL, 0) ?: bits(), 0);
    start_and_settle(consume, 'a', 1100);
    CHECK(SYSCALL(FLAG_WAIT, id, 1, ALL, 0, 0), EPERM);
    SYSCALL(FLAG_SET, id, 1);
    CHECK_NOTES("a");
    check_order(FIFO, "ab-");
    check_order(PRIORITY, "bc-");
    return 0;
}

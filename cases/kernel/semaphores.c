/* Semaphores. */
#include "lv2.h"

static u32 id;

static void take(u64 letter) { SYSCALL(SEMAPHORE_WAIT, id, 0), note(letter); }

static long value(void) {
    u32 value;
    return SYSCALL(SEMAPHORE_VALUE, id, &value) ?: value;
}

static void check_order(u32 protocol, const char *order) {
    u64 threads[3];
    CHECK(SYSCALL(SEMAPHORE_CREATE, &id, ATTRIBUTES(protocol, 0), 0, 1), 0);
    start_three(take, threads);
    CHECK(SYSCALL(SEMAPHORE_DESTROY, id), EBUSY);
    CHECK(SYSCALL(SEMAPHORE_POST, id, 5), EBUSY);
    for (int i = 0; i < 2; i++) SYSCALL(SEMAPHORE_POST, id, 1), settle();
    CHECK(SYSCALL(SEMAPHORE_POST, id, 2) ?: value(), 1);
    CHECK_NOTES(order);
    CHECK(SYSCALL(SEMAPHORE_DESTROY, id), 0);
}

int main(void) {
    CHECK(SYSCALL(SEMAPHORE_CREATE, &id, ATTRIBUTES(INHERIT, 0), 0, 1), EINVAL);
    CHECK(SYSCALL(SEMAPHORE_CREATE, &id, ATTRIBUTES(FIFO, 0), 2, 1), EINVAL);
    CHECK(SYSCALL(SEMAPHORE_CREATE, &id, ATTRIBUTES(FIFO, 0), 0, 0), EINVAL);
    CHECK(SYSCALL(SEMAPHORE_CREATE, &id, BAD_POINTER, 0, 1), EFAULT);
    CHECK(SYSCALL(SEMAPHORE_CREATE, &id, ATTRIBUTES(FIFO, 0), 2, 2), 0);
    CHECK(SYSCALL(SEMAPHORE_POST, id, 1), EBUSY);
    CHECK(SYSCALL(SEMAPHORE_POST, id, -1), EINVAL);
    CHECK(SYSCALL(SEMAPHORE_WAIT, id, 0) ?: SYSCALL(SEMAPHORE_TRYWAIT, id) ?: value(), 0);
    CHECK(SYSCALL(SEMAPHORE_TRYWAIT, id), EBUSY);
    CHECK(SYSCALL(SEMAPHORE_WAIT, id, 100), ETIMEDOUT);
    CHECK(SYSCALL(MUTEX_LOCK, id, 0), ESRCH);
    CHECK(SYSCALL(SEMAPHORE_DESTROY, id) ?: value(), ESRCH);
    check_order(FIFO, "abc");
    check_order(PRIORITY, "bca");
    return 0;
}

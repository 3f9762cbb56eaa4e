/* Reader-writer locks. */
#include "lv2.h"

static u32 id;

static void read(u64 letter) { SYSCALL(RWLOCK_RLOCK, id, 0), note(letter), SYSCALL(RWLOCK_RUNLOCK, id); }
static void write(u64 letter) { SYSCALL(RWLOCK_WLOCK, id, 0), note(letter), SYSCALL(RWLOCK_WUNLOCK, id); }
static void give_up(u64 letter) { CHECK(SYSCALL(RWLOCK_WLOCK, id, 9000), ETIMEDOUT); }
static void steal(u64 letter) { CHECK(SYSCALL(RWLOCK_WUNLOCK, id), EPERM); }

static void check_order(u32 protocol, const char *order) {
    u64 threads[3];
    CHECK(SYSCALL(RWLOCK_CREATE, &id, ATTRIBUTES(protocol, 0)) ?: SYSCALL(RWLOCK_WLOCK, id, 0), 0);
    start_three(write, threads);
    SYSCALL(RWLOCK_WUNLOCK, id);
    CHECK_NOTES(order);
}

int main(void) {
    CHECK(SYSCALL(RWLOCK_CREATE, &id, ATTRIBUTES(INHERIT, 0)), EINVAL);
    CHECK(SYSCALL(RWLOCK_CREATE, &id, ATTRIBUTES(FIFO, 0)), 0);
    CHECK(SYSCALL(RWLOCK_RUNLOCK, id), EPERM);
    CHECK(SYSCALL(RWLOCK_TRYWLOCK, id), 0);
    CHECK(SYSCALL(RWLOCK_WLOCK, id, 0), EDEADLK);
    CHECK(SYSCALL(RWLOCK_TRYRLOCK, id), EBUSY);
    CHECK(SYSCALL(RWLOCK_RLOCK, id, 100), ETIMEDOUT);
    CHECK(SYSCALL(RWLOCK_DESTROY, id), EBUSY);
    start_and_settle(steal, 0, 1100);
    CHECK(SYSCALL(RWLOCK_WUNLOCK, id), 0);

    /* Readers share, but none overtakes a writer that waits. */
    CHECK(SYSCALL(RWLOCK_RLOCK, id, 0), 0);
    start_and_settle(read, 'r', 1100), start_and_settle(write, 'w', 1100), start_and_settle(read, 's', 1100);
    CHECK_NOTES("r");
    CHECK(SYSCALL(RWLOCK_TRYRLOCK, id), EBUSY);
    SYSCALL(RWLOCK_RUNLOCK, id);
    CHECK_NOTES("ws");

    /* A writer that gives up lets the readers behind it in. */
    SYSCALL(RWLOCK_RLOCK, id, 0);
    u64 writer = start_and_settle(give_up, 0, 1100);
    start_and_settle(read, 'r', 1100);
    CHECK_NOTES("");
    thread_join(writer);
    CHECK_NOTES("r");
    CHECK(SYSCALL(RWLOCK_RUNLOCK, id) ?: SYSCALL(RWLOCK_DESTROY, id), 0);
    CHECK(SYSCALL(RWLOCK_RLOCK, id, 0), ESRCH);
    check_order(FIFO, "abc");
    check_order(PRIORITY, "bca");
    return 0;
}

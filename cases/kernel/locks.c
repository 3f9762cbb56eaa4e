/* Mutexes and conditions, once as the kernel's objects and once in their lightweight forms, and spinlocks. */
#include "lv2.h"

static bool light;
static u32 mutex, cond, lwmutex[6], lwcond[2], spinlock;
static volatile bool stop;

static long create(u32 protocol, u32 recursive) {
    u32 *attributes = MUTEX_ATTRIBUTES(protocol, recursive);
    return light ? USER(sys_lwmutex_create, lwmutex, attributes) : SYSCALL(MUTEX_CREATE, &mutex, attributes);
}

static long create_cond(void) {
    u32 attributes[6] = {PRIVATE};
    return light ? USER(sys_lwcond_create, lwcond, lwmutex, attributes)
        : SYSCALL(COND_CREATE, &cond, mutex, attributes);
}

static long destroy(void) { return light ? USER(sys_lwmutex_destroy, lwmutex) : SYSCALL(MUTEX_DESTROY, mutex); }
static long lock(u64 time) { return light ? USER(sys_lwmutex_lock, lwmutex, time) : SYSCALL(MUTEX_LOCK, mutex, time); }
static long try_lock(void) { return light ? USER(sys_lwmutex_trylock, lwmutex) : SYSCALL(MUTEX_TRYLOCK, mutex); }
static long unlock(void) { return light ? USER(sys_lwmutex_unlock, lwmutex) : SYSCALL(MUTEX_UNLOCK, mutex); }
static long destroy_cond(void) { return light ? USER(sys_lwcond_destroy, lwcond) : SYSCALL(COND_DESTROY, cond); }
static long wait(u64 time) { return light ? USER(sys_lwcond_wait, lwcond, time) : SYSCALL(COND_WAIT, cond, time); }
static long signal(void) { return light ? USER(sys_lwcond_signal, lwcond) : SYSCALL(COND_SIGNAL, cond); }
static long signal_all(void) { return light ? USER(sys_lwcond_signal_all, lwcond) : SYSCALL(COND_SIGNAL_ALL, cond); }
static long signal_to(u64 to) {
    return light ? USER(sys_lwcond_signal_to, lwcond, to) : SYSCALL(COND_SIGNAL_TO, cond, to);
}

static void pass(u64 letter) { lock(0), note(letter), unlock(); }
static void listen(u64 letter) { lock(0), wait(0), note(letter), unlock(); }

static void outsider(u64 unused) {
    u64 start = now();
    CHECK(try_lock(), EBUSY);
    CHECK(unlock(), EPERM);
    CHECK(lock(300), ETIMEDOUT);
    CHECK((now() - start) / 100, 3);
}

static void check_errors(void) {
    CHECK(create(9, RECURSIVE), EINVAL);
    CHECK(create(FIFO, 9), EINVAL);
    CHECK(create(FIFO, NOT_RECURSIVE), 0);
    CHECK(unlock(), EPERM);
    CHECK(lock(0), 0);
    CHECK(lock(0), EDEADLK);
    CHECK(destroy(), EBUSY);
    thread_join(thread_start(outsider, 0, 1000, "outsider"));
    CHECK(unlock() ?: destroy(), 0);
    CHECK(lock(0), light ? EINVAL : ESRCH);

    CHECK(create(FIFO, RECURSIVE) ?: create_cond(), 0);
    CHECK(wait(0), EPERM);
    CHECK(lock(0) ?: try_lock(), 0);
    CHECK(wait(100), ETIMEDOUT);
    CHECK(unlock() ?: unlock(), 0);
    CHECK(unlock(), EPERM);
    if (!light) CHECK(destroy(), EPERM);
    CHECK(destroy_cond() ?: destroy(), 0);
    CHECK(signal(), ESRCH);
}

static void check_order(u32 protocol, const char *order) {
    u64 threads[3];
    CHECK(create(protocol, NOT_RECURSIVE) ?: create_cond() ?: lock(0), 0);
    start_three(pass, threads);
    unlock();
    CHECK_NOTES(order);
    join_three(threads);

    start_three(listen, threads);
    CHECK(destroy_cond(), EBUSY);
    signal(), settle();
    CHECK(notes.count, 1);
    signal_all();
    CHECK_NOTES(order);
    join_three(threads);

    start_three(listen, threads);
    lock(0);
    CHECK(signal_to(threads[2]), 0);
    CHECK(signal_to(threads[2]), EPERM);
    CHECK_NOTES("");
    unlock();
    CHECK_NOTES("c");
    signal_all();
    join_three(threads);
    CHECK_NOTES(protocol == FIFO ? "ab" : "ba");
    CHECK(destroy_cond() ?: destroy(), 0);
}

static void hold_and_nap(u64 letter) { lock(0), usleep(7000), note(letter), unlock(); }
static void hog(u64 unused) { while (!stop) SYSCALL(PROCESS_GETPID); }

/* Two busy threads starve the holder of a lock, unless a waiter lends it its priority. */
static void check_inheritance(u32 protocol, long expected) {
    create(protocol, NOT_RECURSIVE), stop = false;
    u64 threads[] = {start_and_settle(hold_and_nap, 'h', 2000), start_and_settle(hog, 0, 1500),
        start_and_settle(hog, 0, 1500)};
    CHECK(lock(3000), expected);
    unlock(), stop = true;
    join_three(threads);
    CHECK_NOTES("h");
}

static void spin_through(u64 letter) { USER(sys_spinlock_lock, &spinlock), note(letter); }

static void check_spinlock(void) {
    USER(sys_spinlock_initialize, &spinlock);
    CHECK(USER(sys_spinlock_trylock, &spinlock), 0);
    CHECK(USER(sys_spinlock_trylock, &spinlock), EBUSY);
    start_and_settle(spin_through, 'a', 1100), start_and_settle(spin_through, 'a', 1100);
    CHECK_NOTES("");
    USER(sys_spinlock_unlock, &spinlock);
    CHECK_NOTES("a");
    spinlock = 0;
    CHECK_NOTES("a");
}

/* Programs that print CR show that an unlock leaves CR0 EQ. */
static void check_flags_after_unlock(void) {
    u32 cr, attributes[4] = {1, 0x20};
    USER(sys_lwmutex_create, lwmutex, attributes);
    USER(sys_lwmutex_lock, lwmutex, 0);
    __asm__ volatile("cmpwi %0, 0" :: "r"(1) : "cr0");
    USER(sys_lwmutex_unlock, lwmutex);
    __asm__ volatile("mfcr %0" : "=r"(cr));
    CHECK(cr >> 28, 2);
    USER(sys_lwmutex_destroy, lwmutex);
}

int main(void) {
    check_flags_after_unlock();
    CHECK(SYSCALL(MUTEX_CREATE, BAD_POINTER, MUTEX_ATTRIBUTES(FIFO, RECURSIVE)), EFAULT);
    check_inheritance(PRIORITY, ETIMEDOUT);
    check_inheritance(INHERIT, 0);
    for (int form = 0; form < 2; form++, light = true) {
        check_errors();
        check_order(FIFO, "abc");
        check_order(PRIORITY, "bca");
    }
    check_spinlock();
    return 0;
}

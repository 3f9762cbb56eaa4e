/* Threads: their errors, local storage, ends and priorities. */
#include "lv2.h"

static __thread int local = 7;
static u32 once;
static volatile bool stop;

static void leave(u64 value) {
    CHECK(local, 7);
    local = value;
    USER(sys_ppu_thread_exit, value + 1);
}

static void nap(u64 microseconds) { usleep(microseconds); }
static void join_other(u64 thread) { thread_join(thread); }
static void initialise(void) { usleep(500), note('i'); }
static void need_once(u64 letter) { USER(sys_ppu_thread_once, &once, FUNCTION(initialise)), note(letter); }
static void farewell(void) { note('x'); }
static void spin(u64 letter) { for (note(letter); !stop;) SYSCALL(PROCESS_GETPID); }

static void check_errors(void) {
    u64 self, thread, value;
    u32 words[2];
    USER(sys_ppu_thread_get_id, &self);
    CHECK(USER(sys_ppu_thread_create, &thread, FUNCTION(nap), 0, 3072, 0x4000, 0, "t"), EINVAL);
    CHECK(USER(sys_ppu_thread_create, &thread, FUNCTION(nap), 0, 1000, 0x4000, 3, "t"), EPERM);
    CHECK(USER(sys_ppu_thread_create, &thread, FUNCTION(nap), 0, 1000, 0x7fff0000, 0, "t"), ENOMEM);
    CHECK(USER(sys_ppu_thread_create, &thread, BAD_POINTER, 0, 1000, 0x4000, 0, "t"), EFAULT);
    CHECK(SYSCALL(THREAD_JOIN, self, &value), EDEADLK);
    CHECK(SYSCALL(THREAD_JOIN, 0x1234, &value), ESRCH);
    CHECK(SYSCALL(THREAD_SET_PRIORITY, self, -1), EINVAL);
    CHECK(SYSCALL(THREAD_RENAME, 0x1234, "t"), ESRCH);
    CHECK(SYSCALL(THREAD_GET_PRIORITY, self, words) ?: words[0], 1001);
    CHECK(SYSCALL(THREAD_JOIN_STATE, words) ?: words[0], 0);
    CHECK(SYSCALL(THREAD_STACK, words) ?: words[1], 0x100000);
    CHECK(ADDRESS(words) - words[0] < words[1] && words[0] >> 28 == 0xd, true);

    thread = start_and_settle(nap, 10000, 1000);
    u64 joiner = start_and_settle(join_other, thread, 1000);
    CHECK(SYSCALL(THREAD_JOIN, thread, &value), EINVAL);
    CHECK(SYSCALL(THREAD_DETACH, thread), EBUSY);
    CHECK(SYSCALL(THREAD_DETACH, joiner), 0);
    CHECK(SYSCALL(THREAD_DETACH, joiner), EINVAL);
    CHECK(SYSCALL(THREAD_JOIN, joiner, &value), EINVAL);
    usleep(10000);
    CHECK(SYSCALL(THREAD_DETACH, joiner), ESRCH);
}

static void check_ends(void) {
    u32 before[2], after[2];
    SYSCALL(MEMORY_SIZE, before);
    local = 1;
    CHECK(thread_join(thread_start(leave, 40, 1000, "early")), 41);
    CHECK(thread_join(start_and_settle(leave, 50, 1000)), 51);
    CHECK(local, 1);
    CHECK(SYSCALL(MEMORY_SIZE, after) ?: after[1], before[1]);

    u64 first = thread_start(need_once, 'a', 1100, "first"), second = thread_start(need_once, 'a', 1200, "second");
    thread_join(first), thread_join(second);
    CHECK_NOTES("iaa");

    CHECK(USER(sys_ppu_thread_register_atexit, FUNCTION(farewell)), 0);
    CHECK(USER(sys_ppu_thread_register_atexit, FUNCTION(farewell)), EPERM);
    thread_join(thread_start(nap, 1, 1000, "polite"));
    CHECK(USER(sys_ppu_thread_unregister_atexit, FUNCTION(farewell)), 0);
    CHECK(USER(sys_ppu_thread_unregister_atexit, FUNCTION(farewell)), ESRCH);
    thread_join(thread_start(nap, 1, 1000, "curt"));
    CHECK_NOTES("x");
}

/* The console has two hardware threads: two busy threads starve a third of lower priority. */
static void check_priorities(void) {
    u64 threads[] = {start_and_settle(spin, 'a', 1100), start_and_settle(spin, 'b', 1200),
        start_and_settle(spin, 'c', 1300)};
    CHECK_NOTES("ab");
    CHECK(SYSCALL(THREAD_SET_PRIORITY, threads[2], 1050), 0);
    CHECK_NOTES("c");
    stop = true;
    join_three(threads);
}

int main(void) {
    check_errors();
    check_ends();
    check_priorities();
    return 0;
}

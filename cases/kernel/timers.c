/* Timers, sleeping and the clocks. */
#include "lv2.h"

static void check_clocks(void) {
    u64 seconds, nanoseconds, start = now(), ticks = __builtin_ppc_mftb();
    CHECK(SYSCALL(SLEEP, 3600), 0);
    CHECK((now() - start) / 1000, 3600000);
    CHECK((__builtin_ppc_mftb() - ticks) / SYSCALL(TIMEBASE_FREQUENCY), 3600);
    CHECK(SYSCALL(TIMEBASE_FREQUENCY), 79800000);
    CHECK(SYSCALL(TIME_GET, &seconds, &nanoseconds) ?: seconds, 1325376000 + 3600);
    CHECK(SYSCALL(TIME_GET, &seconds, BAD_POINTER), EFAULT);
    CHECK(SYSCALL(TIME_SET, 5, 1000000000), EINVAL);
    CHECK(SYSCALL(TIME_SET, 5, 0) ?: SYSCALL(TIME_GET, &seconds, &nanoseconds) ?: seconds, 5);
}

int main(void) {
    struct { u64 expiry, period; u32 running, padding; } information;
    u32 timer, queue;
    u64 event[4];
    CHECK(SYSCALL(TIMER_CREATE, &timer) ?: SYSCALL(TIMER_START, timer, 0, 1000), ENOTCONN);
    SYSCALL(QUEUE_CREATE, &queue, ((u32[4]){FIFO, 1}), 0, 8);
    CHECK(SYSCALL(TIMER_CONNECT, timer, timer, 9, 1, 2), ESRCH);
    CHECK(SYSCALL(TIMER_CONNECT, timer, queue, 9, 1, 2) ?: SYSCALL(TIMER_CONNECT, timer, queue, 9, 1, 2), EISCONN);
    CHECK(SYSCALL(TIMER_DESTROY, timer), EISCONN);
    CHECK(SYSCALL(TIMER_START, timer, 0, 99), EINVAL);
    CHECK(SYSCALL(TIMER_START, timer, 1, 0), ETIMEDOUT);

    u64 first = now() + 500;
    CHECK(SYSCALL(TIMER_START, timer, first, 1000) ?: SYSCALL(TIMER_START, timer, first, 1000), EBUSY);
    for (int i = 0; i < 3; i++) {
        CHECK(receive(queue, event, 0) ?: memcmp(event, (u64[]){9, 1, 2, first + i * 1000}, 32), 0);
        CHECK(now() - event[3] < 10, true);
    }
    CHECK(SYSCALL(TIMER_INFORMATION, timer, &information) ?: information.expiry, first + 3000);
    CHECK(information.period + information.running, 1001);
    CHECK(SYSCALL(TIMER_STOP, timer) ?: receive(queue, event, 5000), ETIMEDOUT);

    CHECK(SYSCALL(TIMER_START, timer, now() + 200, 0) ?: receive(queue, event, 0), 0);
    CHECK(receive(queue, event, 5000), ETIMEDOUT);
    CHECK(SYSCALL(TIMER_INFORMATION, timer, &information) ?: information.running, 0);
    CHECK(SYSCALL(TIMER_DISCONNECT, timer) ?: SYSCALL(TIMER_DISCONNECT, timer), ENOTCONN);
    CHECK(SYSCALL(TIMER_DESTROY, timer) ?: SYSCALL(TIMER_STOP, timer), ESRCH);
    check_clocks();
    return 0;
}

/* For the benchmark: repeats each operation between two lines, of which the second has its name and count. */
#include "lv2.h"

#define REPEAT(name, count, operation) do { \
    printf("start\n"); \
    for (int i = 0; i < count; i++) errors |= operation; \
    printf("%s %d\n", name, count); } while (0)

static u32 ping, pong, mutex, lwmutex[6], file;
static u8 buffer[1 << 20];

static void answer(u64 unused) {
    while (!SYSCALL(SEMAPHORE_WAIT, ping, 0)) SYSCALL(SEMAPHORE_POST, pong, 1);
}

static void idle(u64 unused) { SYSCALL(SLEEP, 1000); }

int main(void) {
    long errors = SYSCALL(MUTEX_CREATE, &mutex, MUTEX_ATTRIBUTES(PRIORITY, NOT_RECURSIVE))
        | USER(sys_lwmutex_create, lwmutex, MUTEX_ATTRIBUTES(PRIORITY, NOT_RECURSIVE))
        | SYSCALL(SEMAPHORE_CREATE, &ping, ATTRIBUTES(FIFO, 0), 0, 1)
            | SYSCALL(SEMAPHORE_CREATE, &pong, ATTRIBUTES(FIFO, 0), 0, 1)
        | FS(Open, "/dev_hdd1/file", READ_WRITE | CREATE, &file, 0, 0) | FS(Write, file, buffer, sizeof buffer, 0);
    thread_start(answer, 0, 1001, "answer");
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 500 * (round == 10); i++) thread_start(idle, 0, 1000, "idle");
        REPEAT("call", 100000, !SYSCALL(PROCESS_GETPID));
        REPEAT("lwmutex", 100000, USER(sys_lwmutex_lock, lwmutex, 0) ?: USER(sys_lwmutex_unlock, lwmutex));
        REPEAT("mutex", 100000, SYSCALL(MUTEX_LOCK, mutex, 0) ?: SYSCALL(MUTEX_UNLOCK, mutex));
        REPEAT(round < 10 ? "handover" : "crowded", 10000, SYSCALL(SEMAPHORE_POST, ping, 1)
            ?: SYSCALL(SEMAPHORE_WAIT, pong, 0));
        REPEAT("read-4k", 10000, FS(ReadWithOffset, file, 0, buffer, 4096, 0));
        REPEAT("read-1m", 50, FS(ReadWithOffset, file, 0, buffer, sizeof buffer, 0));
    }
    return errors != 0;
}

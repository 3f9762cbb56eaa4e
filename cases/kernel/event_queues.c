/* Event queues and ports. */
#include "lv2.h"

enum { FOR_PPU = 1, FOR_SPU, LOCAL = 1, KEYED = 3, FORCE = 1 };
static u32 queue, port;

static long create(u32 protocol, u32 kind, u64 key, int size) {
    return SYSCALL(QUEUE_CREATE, &queue, ((u32[4]){protocol, kind}), key, size);
}

static void listen(u64 letter) { note(receive(queue, (u64[4]){0}, 0) == ECANCELED ? '-' : letter); }

static void check_order(u32 protocol, const char *order) {
    u64 threads[3];
    CHECK(create(protocol, FOR_PPU, 0, 1) ?: SYSCALL(PORT_CONNECT, port, queue), 0);
    start_three(listen, threads);
    CHECK(SYSCALL(QUEUE_DESTROY, queue, 0), EBUSY);
    for (int i = 0; i < 2; i++) SYSCALL(PORT_SEND, port), settle();
    CHECK(SYSCALL(QUEUE_DESTROY, queue, FORCE), 0);
    CHECK_NOTES(order);
    CHECK(SYSCALL(PORT_SEND, port), ENOTCONN);
}

int main(void) {
    u64 events[3][4];
    u32 count, keyed;
    CHECK(create(FIFO, FOR_PPU, 0, 128), EINVAL);
    CHECK(create(FIFO, 3, 0, 1), EINVAL);
    CHECK(create(FIFO, FOR_SPU, 0, 1) ?: receive(queue, events[0], 1), EINVAL);
    CHECK(create(FIFO, FOR_PPU, 77, 2), 0);
    CHECK(create(FIFO, FOR_PPU, 77, 2), EEXIST);
    CHECK(SYSCALL(PORT_CREATE, &port, 2, 0), EINVAL);
    CHECK(SYSCALL(PORT_CREATE, &port, LOCAL, 0xabc) ?: SYSCALL(PORT_SEND, port), ENOTCONN);
    CHECK(SYSCALL(PORT_CONNECT, port, queue) ?: SYSCALL(PORT_CONNECT, port, queue), EISCONN);
    CHECK(SYSCALL(PORT_DESTROY, port), EISCONN);
    CHECK(SYSCALL(PORT_CREATE, &keyed, KEYED, 0) ?: SYSCALL(PORT_CONNECT_BY_KEY, keyed, 78), ESRCH);
    CHECK(SYSCALL(PORT_CONNECT_BY_KEY, keyed, 77), 0);

    CHECK(SYSCALL(PORT_SEND, port, 1, 2, 3) ?: SYSCALL(PORT_SEND, keyed, 4, 5, 6), 0);
    CHECK(SYSCALL(PORT_SEND, port, 7, 8, 9), EBUSY);
    CHECK(receive(queue, events[0], 0) ?: memcmp(events[0], (u64[]){0xabc, 1, 2, 3}, 32), 0);
    CHECK(SYSCALL(QUEUE_TRYRECEIVE, queue, BAD_POINTER, 3, &count), EFAULT);
    CHECK(SYSCALL(QUEUE_TRYRECEIVE, queue, events, 3, &count) ?: count, 1);
    CHECK(memcmp(events[0], (u64[]){SYSCALL(PROCESS_GETPID) << 32 | keyed, 4, 5, 6}, 32), 0);
    CHECK(SYSCALL(PORT_SEND, port) ?: SYSCALL(QUEUE_DRAIN, queue) ?: receive(queue, events[0], 100), ETIMEDOUT);
    CHECK(SYSCALL(PORT_DISCONNECT, port) ?: SYSCALL(PORT_DISCONNECT, port), ENOTCONN);
    CHECK(SYSCALL(QUEUE_DESTROY, queue, 2), EINVAL);
    CHECK(SYSCALL(QUEUE_DESTROY, queue, 0) ?: receive(queue, events[0], 0), ESRCH);
    check_order(FIFO, "ab-");
    check_order(PRIORITY, "bc-");
    return 0;
}

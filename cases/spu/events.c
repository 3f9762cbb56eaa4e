/* Events to and from SPU threads, event flags, printf and the decrementer. */
#include "spu.h"

enum { SEND, RECEIVE, TRY, FLAGS, PRINT, ALARM };
enum { FOR_PPU = 1, FOR_SPU, USER_EVENT = 1, RUN_EVENT = 1 };
typedef struct { u64 source, data[3]; } Event;

static u32 queue_of(u32 kind, u32 size) {
    u32 queue;
    OK(QUEUE_CREATE, &queue, ((u32[4]){1, kind}), 0, size);
    return queue;
}

static Event next_event(u32 queue) {
    Event event;
    for (u32 count = 0; !count; usleep(10)) OK(QUEUE_TRYRECEIVE, queue, &event, 1, &count);
    return event;
}

static u32 run(Group group) {
    OK(GROUP_START, group.id);
    return result(group);
}

static void sending(void) {
    Group group = group_of(routine(SEND), 1, 100, 0xaaaaaaaa, 0xbbbbbbbb);
    u32 thread = group.threads[0], queue = queue_of(FOR_PPU, 3);
    CHECK((s32)run(group), ENOTCONN);
    OK(CONNECT, thread, queue, USER_EVENT, 5);
    CHECK(SYSCALL(CONNECT, thread, queue, USER_EVENT, 5), EISCONN);
    CHECK(SYSCALL(CONNECT, thread, queue, USER_EVENT, 64), EINVAL);
    CHECK(run(group), 0);
    CHECK((s32)run(group), EBUSY);
    Event thrown = next_event(queue), sent = next_event(queue);
    CHECK(memcmp(&thrown, &(Event){0xffffffff53505501, {thread, 0x500000011, 0xaaaaaaaa}}, sizeof thrown), 0);
    CHECK(memcmp(&sent, &(Event){0xffffffff53505501, {thread, 0x500000022, 0xbbbbbbbb}}, sizeof sent), 0);

    u8 port;
    CHECK(SYSCALL(CONNECT_ALL, group.id, queue, 1 << 5, &port), EISCONN);
    OK(CONNECT_ALL, group.id, queue, 7 << 5, &port);
    CHECK(port, 6);
    OK(DISCONNECT_ALL, group.id, 6);
    CHECK(SYSCALL(DISCONNECT, thread, USER_EVENT, 6), ENOTCONN);
    OK(DISCONNECT, thread, USER_EVENT, 5);

    queue = queue_of(FOR_PPU, 1);
    OK(GROUP_CONNECT, group.id, queue, RUN_EVENT);
    CHECK(SYSCALL(GROUP_CONNECT, group.id, queue, RUN_EVENT), EBUSY);
    CHECK((s32)run(group), ENOTCONN);
    sent = next_event(queue);
    CHECK(sent.source, 0xffffffff53505500);
    CHECK(sent.data[0], group.id);
    OK(GROUP_DISCONNECT, group.id, RUN_EVENT);
}

static void receiving(void) {
    u32 queue = queue_of(FOR_SPU, 1), port;
    OK(PORT_CREATE, &port, 1, 0);
    OK(PORT_CONNECT, port, queue);
    Group group = group_of(routine(TRY), 1, 100, 9, 0);
    CHECK((s32)run(group), EINVAL);
    CHECK(SYSCALL(BIND, group.threads[0], queue_of(FOR_PPU, 1), 9), EINVAL);
    OK(BIND, group.threads[0], queue, 9);
    CHECK(SYSCALL(BIND, group.threads[0], queue, 10), EBUSY);
    CHECK((s32)run(group), EBUSY);
    OK(PORT_SEND, port, 1, 2, 3);
    CHECK(run(group), 123);
    OK(UNBIND, group.threads[0], 9);
    CHECK(SYSCALL(UNBIND, group.threads[0], 9), ESRCH);

    /* The whole group waits with its receiver, which takes an event before the queue would hold it. */
    group = group_of(routine(RECEIVE), 2, 100, 9, 0);
    OK(BIND, group.threads[0], queue, 9);
    OK(GROUP_START, group.id);
    u64 before, after;
    usleep(100);
    OK(READ_LS, group.threads[1], 0x1000, &before, 4);
    usleep(100);
    OK(READ_LS, group.threads[1], 0x1000, &after, 4);
    CHECK(after, before);
    OK(PORT_SEND, port, 4, 5, 6);
    OK(PORT_SEND, port, 7, 8, 9);
    OK(WRITE_MAIL, group.threads[1], 0);
    CHECK(result(group), 456);
    OK(WRITE_MAIL, group.threads[1], 0);
    CHECK(run(group), 789);

    OK(GROUP_START, group.id);
    usleep(100);
    CHECK(SYSCALL(QUEUE_DESTROY, queue, 0), EBUSY);
    OK(QUEUE_DESTROY, queue, 1);
    OK(WRITE_MAIL, group.threads[1], 0);
    CHECK((s32)result(group), ECANCELED);
}

static void flags(void) {
    u32 flag;
    u64 bits;
    OK(FLAG_CREATE, &flag, ATTRIBUTES(FIFO, 0x10000), 0);
    Group group = start(FLAGS, 1, flag, 0);
    OK(FLAG_WAIT, flag, 1ul << 33, 1, &bits, 0);
    CHECK(bits, 1ul << 33 | 1 << 3);
    CHECK((s32)result(group), EINVAL);
}

static u32 printf_queue;
static long attach_thread(u32 thread) { return SYSCALL(CONNECT, thread, printf_queue, USER_EVENT, 1); }
static long detach_thread(u32 thread) { return SYSCALL(DISCONNECT, thread, USER_EVENT, 1); }
static long attach_group(u32 group) { return SYSCALL(CONNECT_ALL, group, printf_queue, 1 << 1, (u8[1]){0}); }
static long detach_group(u32 group) { return SYSCALL(DISCONNECT_ALL, group, 1); }

static void serve_printf(void) {
    Event event = next_event(printf_queue);
    u64 length = 0, character;
    while (SYSCALL(READ_LS, event.data[0], event.data[2] + length, &character, 1) == 0 && character) {
        printf("%c", (int)character);
        length++;
    }
    OK(WRITE_MAIL, event.data[0], length);
}

static void printing(void) {
    Group group = group_of(routine(PRINT), 2, 100, 0, 0);
    printf_queue = queue_of(FOR_PPU, 8);
    CHECK(USER(_sys_spu_printf_attach_group, group.id), ESTAT);
    USER(_sys_spu_printf_initialize, FUNCTION(attach_group), FUNCTION(detach_group),
         FUNCTION(attach_thread), FUNCTION(detach_thread));
    CHECK(USER(_sys_spu_printf_attach_group, group.id), 0);
    CHECK(USER(_sys_spu_printf_attach_thread, group.threads[0]), EISCONN);
    CHECK(USER(_sys_spu_printf_detach_thread, group.threads[1]), 0);
    OK(GROUP_START, group.id);
    serve_printf();
    CHECK(result(group), 18);
    CHECK((s32)exit_status(group.threads[1]), ENOTCONN);
    CHECK(USER(_sys_spu_printf_detach_group, group.id), 0);
    CHECK((s32)run(group), ENOTCONN);
    USER(_sys_spu_printf_finalize, 0);
    CHECK(USER(_sys_spu_printf_detach_group, group.id), ESTAT);
}

/* The decrementer and the PPU's time base are one clock: 79.8 million ticks are a second. */
static void waiting(void) {
    u64 before = now();
    CHECK(result(start(ALARM, 1, 40 * 79800000u, 0)), 0x20);
    CHECK((now() - before) / 1000, 40000);
}

int main(void) {
    sending();
    receiving();
    flags();
    printing();
    waiting();
    return 0;
}

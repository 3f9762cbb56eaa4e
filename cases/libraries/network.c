/* The network, which is offline. */
#include "lv2.h"

#define NET(name, ...) CALL(sys_net, name, __VA_ARGS__)
#define CONTROL(name, ...) CALL(cellNetCtl, cellNetCtl##name, __VA_ARGS__)
/* A library call's result, or its error number negated, as the kernel returns it. */
#define RESULT(...) ({ long result = NET(__VA_ARGS__); result == -1 ? -*(s32 *)NET(_sys_net_errno_loc) : result; })
#define AT(host, port) &(Address){16, INTERNET, port, host}, 16
enum { INTERNET = 2, STREAM = 1, DATAGRAM, LOOPBACK = 0x7f000001, ELSEWHERE = 0xc0000201, DO_NOT_WAIT = 0x80 };
enum {
    BAD_SOCKET = -9, WOULD_BLOCK = -35, IN_USE = -48, UNAVAILABLE = -49, UNREACHABLE = -51,
    NOT_CONNECTED = -57, REFUSED = -61
};

typedef struct { u8 size, family; u16 port; u32 host, zero[2]; } Address;

static void check_sockets(void) {
    Address own;
    u32 size = sizeof own, set[32] = {0};
    CHECK(RESULT(socket, 24, STREAM, 0), -47);
    long stream = RESULT(socket, INTERNET, STREAM, 0), datagram = RESULT(socket, INTERNET, DATAGRAM, 0);
    CHECK(RESULT(connect, stream, AT(ELSEWHERE, 80)), UNREACHABLE);
    CHECK(SYSCALL(702, stream, (&(Address){16, INTERNET, 80, ELSEWHERE}), 16), UNREACHABLE);
    CHECK(RESULT(connect, stream, AT(LOOPBACK, 80)), REFUSED);
    CHECK(RESULT(connect, stream, BAD_POINTER, 16), -14);
    CHECK(RESULT(send, stream, "x", 1, 0), NOT_CONNECTED);
    CHECK(RESULT(sendto, datagram, "x", 1, 0, AT(ELSEWHERE, 53)), UNREACHABLE);
    CHECK(RESULT(bind, datagram, AT(ELSEWHERE, 53)), UNAVAILABLE);
    CHECK(RESULT(bind, datagram, AT(0, 53)) ?: RESULT(getsockname, datagram, &own, &size) ?: own.port, 53);
    CHECK(RESULT(bind, NET(socket, INTERNET, DATAGRAM, 0), AT(0, 53)), IN_USE);
    CHECK(RESULT(recv, datagram, set, 1, DO_NOT_WAIT), WOULD_BLOCK);
    CHECK(RESULT(setsockopt, stream, 0xffff, 0x1100, &(u32){1}, 4) ?: RESULT(listen, stream, 1), 0);
    CHECK(RESULT(accept, stream, 0, 0), WOULD_BLOCK);

    u64 start = now();
    set[0] = 1 << datagram;
    CHECK(RESULT(socketselect, 8, set, 0, 0, (u64[]){2, 0}) | set[0], 0);
    CHECK(RESULT(socketpoll, (u32[]){stream, 1 << 16}, 1, 1000), 0);
    CHECK((now() - start) / 1000, 3000);
    set[0] = 1 << datagram | 1 << stream;
    CHECK(RESULT(socketselect, 8, 0, set, 0, 0) << 8 | set[0], 0x100 | 1 << datagram);
    CHECK(RESULT(socketclose, stream) ?: RESULT(socketclose, stream), BAD_SOCKET);
    CHECK(NET(gethostbyname, "example.com") ?: *(s32 *)NET(_sys_net_h_errno_loc), 1);
}

static void check_addresses(void) {
    char text[16];
    u32 address;
    CHECK(NET(inet_addr, "192.0.0x2.01"), ELSEWHERE);
    CHECK(NET(inet_addr, "127.1"), LOOPBACK);
    CHECK(NET(inet_aton, "1.2.3.256", &address) | NET(inet_pton, INTERNET, "127.1", &address), 0);
    CHECK(NET(inet_pton, INTERNET, "127.0.0.1", &address) ? address : 0, LOOPBACK);
    CHECK_TEXT(POINTER(NET(inet_ntop, INTERNET, &address, text, 10)), "127.0.0.1");
    CHECK(NET(inet_ntop, INTERNET, &address, text, 9), 0);
    CHECK_TEXT(POINTER(NET(inet_ntoa, ELSEWHERE)), "192.0.2.1");
    CHECK(NET(inet_netof, ELSEWHERE), NET(inet_network, "192.0.2"));
    CHECK(NET(inet_makeaddr, 0xc00002, NET(inet_lnaof, ELSEWHERE)), ELSEWHERE);
}

static void hear(u64 status) { note('0' + status - 0x800); }

static void check_control(void) {
    u32 words[4] = {12, 0};
    CHECK(CONTROL(GetState, words), ERROR(0x80130101));
    CHECK(CONTROL(Init) ?: CONTROL(Init), ERROR(0x80130102));
    CHECK(CONTROL(GetState, words + 3) ?: words[3], 0);
    CHECK(CONTROL(GetInfo, 16, words), ERROR(0x80130108));
    CHECK(CONTROL(AddHandler, FUNCTION(hear), 0, words + 3) ?: CONTROL(DelHandler, words[3]), 0);
    CHECK(CONTROL(DelHandler, words[3]), ERROR(0x80130104));
    CALL(cellSysutil, cellSysutilRegisterCallback, 0, FUNCTION(hear), 0);
    CHECK(CONTROL(NetStartDialogLoadAsync, words) ?: CONTROL(NetStartDialogUnloadAsync, words) ?: words[1], 0x80130186);
    CALL(cellSysutil, cellSysutilCheckCallback);
    CHECK_NOTES("123");
}

/* An argument is a port at which the host listens. */
int main(int argc, char **argv) {
    if (argc > 1) {
        u16 port = atoi(argv[1]);
        CHECK(RESULT(connect, NET(socket, INTERNET, STREAM, 0), AT(LOOPBACK, port)), REFUSED);
        return 0;
    }
    check_sockets();
    check_addresses();
    check_control();
    return 0;
}

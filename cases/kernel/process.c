/* What a process can learn of itself. */
#include "lv2.h"

int main(void) {
    static u64 random[2];
    u32 count, id, ids[4], version;
    CHECK(SYSCALL(PROCESS_SDK_VERSION, SYSCALL(PROCESS_GETPID), &version) ?: version, 0x360001);
    CHECK(SYSCALL(PROCESS_SDK_VERSION, SYSCALL(PROCESS_GETPPID), &version), ESRCH);
    CHECK(SYSCALL(PROCESS_COUNT_OBJECTS, 1, &count), EINVAL);
    CHECK(SYSCALL(PROCESS_COUNT_OBJECTS, 0x96, &count) ?: count, 0);
    SYSCALL(SEMAPHORE_CREATE, &id, ATTRIBUTES(FIFO, 0), 0, 1);
    CHECK(SYSCALL(PROCESS_LIST_OBJECTS, 0x96, ids, 4, &count) ?: count, 1);
    CHECK(ids[0], id);
    CHECK(SYSCALL(PROCESS_IS_RESERVABLE, random, 1), 0);
    CHECK(SYSCALL(PROCESS_IS_RESERVABLE, ids, 1), EPERM);
    CHECK(SYSCALL(PROCESS_IS_RESERVABLE, random, 0), EINVAL);
    CHECK(USER(sys_process_is_stack, ids) * 2 + USER(sys_process_is_stack, random), 2);
    CHECK(SYSCALL(TTY_WRITE, 16, "x", 1, &count), EINVAL);
    CHECK(SYSCALL(TTY_WRITE, 0, BAD_POINTER, 1, &count), EFAULT);
    CHECK(USER(sys_get_random_number, random, 4097), EINVAL);
    CHECK(USER(sys_get_random_number, random, 16) ?: random[0] != random[1], true);
    return 3;
}

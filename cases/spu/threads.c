/* Images, threads and groups: their lives, their errors, and who gets the six SPUs. */
#include "spu.h"

enum { SUM, QUIT, COUNT, LISTEN, RING, PATCH, POLITE };

static void runs(Image image) {
    Group group = group_of(image, 2, 100, 30, 4);
    CHECK(USER(sys_spu_image_close, &image), 0);
    OK(GROUP_START, group.id);
    CHECK(result(group), 34);
    CHECK(exit_status(group.threads[1]), 35);
    OK(GROUP_DESTROY, group.id);
    CHECK(SYSCALL(WRITE_MAIL, group.threads[0], 0), ESRCH);
}

static void images(void) {
    Image image;
    u32 entry = 1, count = 0, fd, segments[6];
    CHECK(USER(sys_spu_elf_get_information, program, &entry, &count), 0);
    CHECK(entry << 8 | count, 1);
    CHECK(USER(sys_spu_elf_get_segments, program, segments, 0), ENOMEM);
    CHECK(USER(sys_spu_elf_get_segments, program, segments, 1), 0);
    CHECK(segments[4] + segments[2], ADDRESS(program_end));
    CHECK(USER(sys_spu_image_import, &image, program + 16, DIRECT), ENOEXEC);
    CHECK(USER(sys_spu_image_import, &image, 16, DIRECT), EFAULT);
    CHECK(SYSCALL(IMAGE_OPEN, &image, "/app_home/absent.elf"), ENOENT);
    CHECK(SYSCALL(IMAGE_OPEN, &image, "/app_home/threads.elf"), ENOEXEC);

    runs(routine(SUM));
    CHECK(USER(sys_spu_image_import, &image, program, PROTECT), 0);
    OK(IMAGE_INFORMATION, &image, &entry, &count);
    CHECK(entry << 8 | count, 1);
    runs(image);
    CHECK(USER(sys_spu_image_close, &image), ESRCH);
    OK(IMAGE_OPEN, &image, "/app_home/threads.spu.elf");
    runs(image);

    /* A fake SELF, which starts 16 bytes into a file. */
    static const u32 header[12] = {[4] = 0x53434500, 2, 0x80000001, 0, 0, 32};
    u64 written;
    OK(801, "/app_home/job.bin", READ_WRITE | CREATE, &fd);
    OK(803, fd, header, sizeof header, &written);
    OK(803, fd, program, program_end - program, &written);
    OK(IMAGE_OPEN_BY_FD, &image, fd, 16);
    runs(image);
}

static void errors(void) {
    u32 group, thread, word, attributes[4] = {0};
    u64 arguments[4] = {0};
    Image image = routine(SUM);
    CHECK(SYSCALL(INITIALIZE, 6, 6), EINVAL);
    CHECK(SYSCALL(GROUP_CREATE, &group, 0, 100, attributes), EINVAL);
    CHECK(SYSCALL(GROUP_CREATE, &group, 7, 100, attributes), EINVAL);
    CHECK(SYSCALL(GROUP_CREATE, &group, 1, 15, attributes), EINVAL);
    OK(GROUP_CREATE, &group, 2, 16, attributes);
    OK(THREAD_INITIALIZE, &thread, group, 0, &image, attributes, arguments);
    CHECK(SYSCALL(THREAD_INITIALIZE, &word, group, 0, &image, attributes, arguments), EBUSY);
    CHECK(SYSCALL(THREAD_INITIALIZE, &word, group, 8, &image, attributes, arguments), EINVAL);
    CHECK(SYSCALL(THREAD_INITIALIZE, &word, group, 1, &image, attributes, 0), EFAULT);
    static const u32 too_far[6] = {2, 0x3fff0, 32};
    image.segments = ADDRESS(too_far);
    CHECK(SYSCALL(THREAD_INITIALIZE, &word, group, 1, &image, attributes, arguments), EINVAL);
    CHECK(SYSCALL(GROUP_START, group), ESTAT);
    CHECK(SYSCALL(GROUP_JOIN, group, &word, &word), ESTAT);
    CHECK(SYSCALL(GROUP_TERMINATE, group, 0), ESTAT);
    CHECK(SYSCALL(EXIT_STATUS, thread, &word), ESTAT);
    CHECK(SYSCALL(READ_LS, thread, 0, arguments, 4), ESTAT);
    OK(GROUP_DESTROY, group);
    CHECK(SYSCALL(GROUP_START, group), ESRCH);
}

static void endings(void) {
    CHECK(join(start(QUIT, 3, 55, 0), GROUP_EXIT), 55);

    Group group = start(PATCH, 1, 0, 0);
    CHECK(result(group), 77);
    OK(GROUP_START, group.id);
    CHECK(result(group), 77);

    group = start(SUM, 1, 1, 2);
    usleep(100);
    CHECK(result(group), 3);
    OK(SET_ARGUMENT, group.threads[0], ((u64[4]){5ul << 32, 6ul << 32}));
    OK(GROUP_START, group.id);
    CHECK(result(group), 11);
}

static void ways_in(void) {
    Group group = start(LISTEN, 1, 0, 0);
    u64 thread = group.threads[0], value;
    OK(SET_CONFIGURATION, thread, 2);
    OK(GET_CONFIGURATION, thread, &value);
    CHECK(value, 2);
    for (u32 bit = 1; bit <= 2; bit++) {
        OK(WRITE_SIGNAL, thread, 0, bit << 8);
        OK(WRITE_SIGNAL, thread, 1, bit << 4);
    }
    OK(WRITE_MAIL, thread, 5);
    OK(WRITE_LS, thread, 0x1008, 0x1122334455667788, 8);
    OK(READ_LS, thread, 0x100a, &value, 2);
    CHECK(value, 0x3344);
    CHECK(SYSCALL(WRITE_LS, thread, 0x1002, 0, 4), EINVAL);
    CHECK(SYSCALL(WRITE_LS, thread, 0x40000, 0, 4), EINVAL);
    usleep(10000000);
    OK(WRITE_LS, thread, 0x1001, 0x407, 1);
    CHECK(result(group), 0x70235);

    group = start(RING, 6, 6, 0);
    OK(WRITE_SIGNAL, group.threads[0], 0, 3);
    CHECK(result(group), 6);
    CHECK(exit_status(group.threads[5]), 96 + 192);
}

static bool is_counting(Group group) {
    u64 before, after;
    OK(READ_LS, group.threads[0], 0x1000, &before, 4);
    usleep(50);
    OK(READ_LS, group.threads[0], 0x1000, &after, 4);
    return before != after;
}

static void sharing(void) {
    Group first = start(COUNT, 4, 0, 0), second = start(COUNT, 4, 0, 0);
    CHECK(is_counting(first) << 1 | is_counting(second), 2);
    CHECK(SYSCALL(GROUP_START, first.id), ESTAT);
    CHECK(SYSCALL(GROUP_DESTROY, first.id), EBUSY);
    CHECK(SYSCALL(GROUP_RESUME, first.id), ESTAT);
    OK(GROUP_YIELD, first.id);
    CHECK(is_counting(first) << 1 | is_counting(second), 1);
    u32 priority;
    OK(GROUP_SET_PRIORITY, first.id, 99);
    OK(GROUP_GET_PRIORITY, first.id, &priority);
    CHECK(priority, 99);
    CHECK(is_counting(first) << 1 | is_counting(second), 2);
    OK(GROUP_SUSPEND, first.id);
    CHECK(is_counting(first) << 1 | is_counting(second), 1);
    OK(GROUP_RESUME, first.id);
    CHECK(is_counting(first) << 1 | is_counting(second), 2);
    OK(GROUP_TERMINATE, first.id, 8);
    CHECK(join(first, TERMINATED), 8);
    CHECK(is_counting(second), true);
    OK(GROUP_TERMINATE, second.id, 9);

    static u32 flag[4] LINE;
    first = start(POLITE, 6, ADDRESS(flag), 0);
    start(POLITE, 1, ADDRESS(flag), 21);
    CHECK(result(first), 21);
}

int main(void) {
    OK(INITIALIZE, 6, 0);
    images();
    errors();
    endings();
    ways_in();
    sharing();
    return 0;
}

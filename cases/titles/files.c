/* Files and folders, over a title's folder that holds data/original.txt. */
#include "lv2.h"

#define ORIGINAL "/dev_hdd0/game/CRIG00001/USRDIR/data/original.txt"
typedef struct __attribute__((packed)) {
    u32 mode, user, group; u64 accessed, modified, created, size, block_size;
} Stat;

static u32 file;
static u64 count;
static Stat stat;

static const char *listing(const char *path) {
    static char text[128];
    struct { u8 kind, length; char name[256]; } entry;
    u32 folder, length = 0;
    if (FS(Opendir, path, &folder)) return "(none)";
    while (FS(Readdir, folder, &entry, &count), count)
        length += USER(_sys_sprintf, text + length, "%s%s ", entry.name, entry.kind == 1 ? "/" : "");
    return FS(Closedir, folder), text;
}

static void check_errors(void) {
    static char long_path[1100] = "/app_home/";
    memset(long_path + 10, 'x', 1050);
    CHECK(FS(Open, "/app_home/none", READ_ONLY, &file), ENOENT);
    CHECK(FS(Open, "/dev_bdvd/x", READ_ONLY, &file), ENOTMOUNTED);
    CHECK(FS(Open, "/app_home/data", READ_ONLY, &file), EISDIR);
    CHECK(FS(Open, ORIGINAL "/x", READ_ONLY, &file), ENOTDIR);
    CHECK(FS(Open, ORIGINAL, WRITE_ONLY | CREATE | EXCLUSIVE, &file), EEXIST);
    CHECK(FS(Open, ORIGINAL, 3, &file), EINVAL);
    CHECK(FS(Open, long_path, READ_ONLY, &file), ENAMETOOLONG);
    CHECK(FS(Open, BAD_POINTER, READ_ONLY, &file), EFAULT);
    CHECK(FS(Open, ORIGINAL, READ_ONLY, BAD_POINTER), EFAULT);
    CHECK(FS(Open, ORIGINAL, READ_ONLY, &file) ?: file, 3);
    CHECK(FS(Read, file, BAD_POINTER, 4, &count), EFAULT);
    CHECK(FS(Write, file, "x", 1, &count), EBADF);
    CHECK(FS(Lseek, file, -1L, 0, &count), EINVAL);
    CHECK(FS(Close, file) ?: FS(Close, file), EBADF);
    long error;
    while (!(error = FS(Open, ORIGINAL, READ_ONLY, &file))) {}
    CHECK(error, EMFILE);
    while (!FS(Close, file--)) {}
    CHECK(FS(Rmdir, "/app_home/data"), ENOTEMPTY);
    CHECK(FS(Unlink, "/app_home/data"), EISDIR);
    CHECK(FS(Mkdir, "/app_home/data", 0777), EEXIST);
    CHECK(FS(Rename, ORIGINAL, "/dev_hdd1/x"), EXDEV);
}

static void check_writing(void) {
    char text[8] = "";
    CHECK(FS(Open, "/app_home/new.txt", READ_WRITE | CREATE, &file) ?: FS(Write, file, "0123456789", 10, &count)
        ?: count, 10);
    CHECK(FS(Lseek, file, -4L, 2, &count) ?: count, 6);
    CHECK(FS(WriteWithOffset, file, 7, "-", 1, 0) ?: FS(Read, file, text, 7, &count) ?: count, 4);
    CHECK_TEXT(text, "6-89");
    CHECK(FS(Ftruncate, file, 3) ?: FS(Fstat, file, &stat) ?: stat.size, 3);
    CHECK(FS(Ftruncate, file, 1L << 40), EFBIG);
    CHECK(FS(WriteWithOffset, file, 1L << 40, "", 0, &count) ?: count, 0);
    CHECK(write_text("/app_home/new.txt", APPEND, "abc") ?: FS(Chmod, "/app_home/new.txt", 0600), 0);
    CHECK(FS(Utime, "/app_home/new.txt", (u64[]){5, 6}) ?: FS(Stat, "/app_home/new.txt", &stat) ?: stat.modified, 6);
    CHECK(stat.mode, 0100600);

    CHECK(write_text(ORIGINAL, 0, "FROM"), 0);
    CHECK_TEXT(contents(ORIGINAL), "FROM the title");
    CHECK(FS(Mkdir, "/app_home/data/b", 0777) ?: write_text("/app_home/data/a", CREATE, "a"), 0);
    CHECK(FS(Rename, "/app_home/data", "/app_home/moved") ?: FS(Stat, "/app_home/data", &stat), ENOENT);
    CHECK_TEXT(listing("/app_home/moved"), "./ ../ a b/ original.txt ");
    CHECK_TEXT(contents("/app_home/moved/original.txt"), "from the title");
    CHECK(FS(Unlink, "/app_home/plugin.sprx") ?: FS(Rmdir, "/app_home/moved/b"), 0);
    CHECK_TEXT(listing("/app_home"), "./ ../ EBOOT.BIN moved/ new.txt ");
}

/* Modes go with what is in a folder, and no path grows too long to be named. */
static void check_renaming(void) {
    static char deep[1024] = "/dev_hdd1";
    CHECK(FS(Mkdir, "/dev_hdd1/from", 0777) ?: write_text("/dev_hdd1/from/a", CREATE, "a"), 0);
    CHECK(FS(Chmod, "/dev_hdd1/from/a", 0400) ?: FS(Rename, "/dev_hdd1/from", "/dev_hdd1/to"), 0);
    CHECK(FS(Stat, "/dev_hdd1/to/a", &stat) ?: stat.mode, 0100400);
    CHECK(FS(Mkdir, "/dev_hdd1/from", 0777) ?: SYSCALL(FILE_LINK, "/dev_hdd1/to/a", "/dev_hdd1/from/a"), 0);
    CHECK(FS(Stat, "/dev_hdd1/from/a", &stat) ?: stat.mode, 0100666);
    memset(deep + 9, 'x', 1014);
    for (int end = 9; end < 1023; end += 203) deep[end] = 0, FS(Mkdir, deep, 0777), deep[end] = '/';
    CHECK(FS(Rename, "/dev_hdd1/to", deep), ENAMETOOLONG);
    CHECK(FS(Unlink, "/dev_hdd1/to/a") ?: FS(Rename, "/dev_hdd1/to", deep), 0);
}

static void finished(void *request, s32 error, s32 id, u64 size) { note(error == ECANCELED ? '-' : '0' + size); }

static void check_asynchronous(void) {
    static char text[8];
    struct { u32 file; u64 offset; u32 buffer; u64 size, user; } request = {file, 2, ADDRESS(text), 7};
    u32 id;
    CHECK(FS(AioRead, &request, &id, FUNCTION(finished)), EINVAL);
    CHECK(FS(AioInit, "/app_home") ?: FS(AioRead, &request, &id, FUNCTION(finished)) ?: notes.count, 0);
    CHECK(FS(AioWrite, &request, &id, FUNCTION(finished)) ?: FS(AioCancel, id), 0);
    settle();
    CHECK_NOTES("4-");
    CHECK_TEXT(text, "2abc");
}

/* `..` stops at the root. The harness's tests also plant links named `link` that lead out of the mounts. */
static void check_confinement(void) {
    CHECK_TEXT(listing("/app_home/../.."), "./ ../ app_home/ dev_hdd0/ dev_hdd1/ ");
    CHECK_TEXT(contents("/app_home/../PARAM.SFO"), "(none)");
    CHECK(write_text("/app_home/../../escaped", CREATE, "x"), EPERM);
    CHECK_TEXT(contents("/app_home/link/secret"), "(none)");
    CHECK_TEXT(contents("/dev_hdd1/link/secret"), "(none)");
    CHECK(write_text("/app_home/link/planted", CREATE, "x"), ENOENT);
    CHECK(write_text("/dev_hdd1/link/secret", CREATE | TRUNCATE, "x"), ENOENT);
    CHECK(FS(Unlink, "/dev_hdd1/link/secret"), ENOENT);
    write_text("/dev_hdd1/file_link", CREATE | TRUNCATE, "x");
}

int main(void) {
    CHECK(FS(Stat, ORIGINAL, &stat) ?: stat.size, 14);
    CHECK(stat.modified, 1325376000);
    check_errors();
    check_confinement();
    check_writing();
    check_renaming();
    check_asynchronous();
    return 0;
}

/* Asks for far more of the host's memory or time than its few instructions are worth. With no argument it checks
   the error codes that stop it. An argument names a loop that only a limit ends. */
#include "lv2.h"

enum { MIB = 1 << 20, AREA = 256 * MIB };
static u8 block[MIB] __attribute__((aligned(128)));

/* 768 MiB of addresses, which all show one block of 16 MiB with no NUL in it. */
static char *echoes(void) {
    u32 area, shared;
    SYSCALL(AREA_ALLOCATE, 3 * AREA, 0, 0, &area), USER(sys_mmapper_allocate_memory, 16 * MIB, 0, &shared);
    for (u32 at = 0; at < 3 * AREA; at += 16 * MIB) USER(sys_mmapper_map_memory, area + at, shared, 0);
    return POINTER(USER(_sys_memset, area, 'x', 16 * MIB));
}

static void check_picture_streams(void) {
    u32 decoder, stream, version, opened = 0, source[8] = {1, [5] = USER(_sys_malloc, 16 * MIB), 16 * MIB};
    CALL(cellPngDec, cellPngDecCreate, &decoder, (u32[7]){[3] = 1, [5] = 1}, &version);
    while (!CALL(cellPngDec, cellPngDecOpen, decoder, &stream, source, 0)) opened++;
    CHECK(opened, 64);
}

/* An SPU ELF whose segments all hold the first bytes of `block`. */
static u32 *spu_elf(u32 segments, u32 size) {
    u32 *elf = memcpy(block, (u32[13]){0x7f454c46, 0x01020100, [4] = 2 << 16 | 23, [7] = 52, [11] = segments << 16}, 52);
    for (int i = 0; i < segments; i++) memcpy(elf + 13 + 8 * i, (u32[8]){1, [4] = size, size}, 32);
    return elf;
}

static void check_spu_objects(void) {
    enum { IMAGE_IMPORT = 157, GROUP_CREATE = 170, THREAD_INITIALIZE = 172, PINNED = 8 };
    u32 image[4], group, thread, count = 0;
    long error;
    CHECK(SYSCALL(IMAGE_IMPORT, image, spu_elf(32, 256 << 10)), ENOMEM);
    for (u32 *elf = spu_elf(1, 16); !(error = SYSCALL(IMAGE_IMPORT, image, elf));) count++;
    CHECK(error == EAGAIN ? count : error, 1024);
    for (count = 0; !(error = SYSCALL(GROUP_CREATE, &group, 1, 0, ((u32[4]){[2] = PINNED}))
        ?: SYSCALL(THREAD_INITIALIZE, &thread, group, 0, image, (u32[3]){0}, (u64[4]){0}));) count++;
    CHECK(error == EAGAIN ? count : error, 1024);
    /* Closing an image frees its table, and no other block. */
    CHECK(USER(sys_spu_image_close, (u32[4]){[2] = USER(_sys_malloc, 16)}), EINVAL);
}

static u32 notices;
static void hear(void) { notices++; }

static void check_notices(void) {
    u32 result[2];
    CALL(cellSysutil, cellSysutilRegisterCallback, 0, FUNCTION(hear), 0), CALL(cellNetCtl, cellNetCtlInit);
    for (int i = 0; i < 1000; i++) CALL(cellNetCtl, cellNetCtlNetStartDialogUnloadAsync, result);
    CHECK(CALL(cellSysutil, cellSysutilCheckCallback) ?: notices, 256);
}

static void check_exports(void) {
    static char name[] = "a";
    u32 *ids = (u32 *)block, library[7] = {0x1c000000, 0xffff, [4] = ADDRESS(name), ADDRESS(ids), ADDRESS(ids)};
    long error;
    for (int i = 0; i < 0xffff; i++) ids[i] = i;
    while (!(error = USER(sys_prx_register_library, library)) && name[0] < 'z') name[0]++;
    CHECK(error == ENOMEM ? name[0] - 'a' : error, 8);
}

/* The RSX's driver finds no room for its tables, and then does. */
static void check_retry(void) {
    static u32 blocks[4096];
    u32 count = 0;
    for (u32 size = 128 * MIB; size >= 4096; size /= 2)
        while ((blocks[count] = USER(_sys_malloc, size))) count++;
    CHECK(CALL(cellGcmSys, cellGcmGetMaxIoMapSize), ENOMEM);
    CHECK(USER(_sys_free, blocks[0]) ?: CALL(cellGcmSys, cellGcmGetMaxIoMapSize), 256 * MIB);
}

static void fill(void) { for (;;) USER(_sys_memset, block, 0, MIB); }
static void compare(void) { for (;;) USER(_sys_memcmp, block, block, MIB); }
static void reallocate(void) { for (;;) USER(_sys_free, USER(_sys_malloc, MIB)); }

static void remap(void) {
    for (u32 address;;) SYSCALL(MEMORY_ALLOCATE, 64 * MIB, 0, &address), SYSCALL(MEMORY_FREE, address);
}

static void read(void) {
    u32 file;
    FS(Open, "/dev_hdd1/sparse", READ_WRITE | CREATE, &file, 0, 0), FS(Ftruncate, file, 1L << 33);
    for (;;) FS(ReadWithOffset, file, 0, block, MIB, 0);
}

/* The mixer goes on ticking. */
static void sleep(void) { CALL(cellAudio, cellAudioInit), SYSCALL(SLEEP, -1); }

/* A user interrupt and a jump back to it, with the put register beyond them. */
static void circle(void) {
    u32 context, buffer;
    SYSCALL(MEMORY_ALLOCATE, MIB, 0, &buffer);
    CALL(cellGcmSys, _cellGcmInitBody, &context, 0x10000, MIB, buffer);
    memcpy(POINTER(buffer + 0x1000), (u32[]){1 << 18 | 0xeb00, 0, 0x20001000}, 12);
    *(volatile u32 *)POINTER(CALL(cellGcmSys, cellGcmGetControlRegister)) = 0x2000;
    SYSCALL(SLEEP, -1);
}

static void print(void) { USER(_sys_snprintf, 0, 0, "%.2000000000s", echoes()); }

static void picture(void) {
    u32 header[] = {0x89504e47, 0x0d0a1a0a, 13, 0x49484452, 8192, 8192, 8 << 24, 0}, decoder, stream, out[10];
    CALL(cellPngDec, cellPngDecCreate, &decoder, (u32[7]){[3] = 1, [5] = 1}, out);
    CALL(cellPngDec, cellPngDecOpen, decoder, &stream, (u32[8]){1, [5] = ADDRESS(header), sizeof header}, 0);
    CALL(cellPngDec, cellPngDecReadHeader, decoder, stream, out);
    CALL(cellPngDec, cellPngDecSetParameter, decoder, stream, (u32[7]){[2] = 1, 8}, out);
}

static void pools(void) {
    for (u32 pool, round = 0; round < 2; round++) {
        USER(sys_mempool_create, &pool, block, MIB, 1, 1);
        while (USER(sys_mempool_try_allocate_block, pool)) {}
    }
}

int main(int argc, char **argv) {
#define WAY(name) if (argc > 1 && strcmp(argv[1], #name) == 0) return name(), 0
    WAY(fill); WAY(compare); WAY(reallocate); WAY(remap); WAY(read); WAY(sleep); WAY(circle);
    WAY(print); WAY(picture); WAY(pools);
    check_picture_streams();
    check_spu_objects();
    check_notices();
    check_exports();
    check_retry();
    return 0;
}

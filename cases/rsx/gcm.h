/* Starts the RSX, writes commands and flips. */
#pragma once
#include "rom.h"
#include "methods.h"

#define GCM(name, ...) CALL(cellGcmSys, cellGcm##name, __VA_ARGS__)
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define EACH(index, count) for (int index = 0; index < (count); index++)

enum { WIDTH = 720, HEIGHT = 480, PITCH = 4 * WIDTH, MEBIBYTE = 1 << 20, COMMAND_BYTES = 0x4000 };
/* Offsets into local memory. */
enum { SCREEN = 0, DEPTH_BUFFER = 4 * MEBIBYTE, HEAP = 8 * MEBIBYTE };
#define LOCAL(offset) POINTER(0xc0000000 + (offset))
#define LABEL(index) (*(volatile u32 *)POINTER(GCM(GetLabelAddress, index)))

static struct context { u32 begin, end, current, callback; } *context;
static volatile struct { u32 put, get, reference; } *control;
/* The RSX's window on main memory. The command buffer is at its start, and small, so that it wraps often. */
static u8 *main_memory;

static inline void start(void) {
    static u8 pool[2 * MEBIBYTE];
    static u32 current;
    main_memory = POINTER(ADDRESS(pool + MEBIBYTE - 1) & -MEBIBYTE);
    CHECK(CALL(cellGcmSys, _cellGcmInitBody, &current, COMMAND_BYTES, MEBIBYTE, main_memory), 0);
    context = POINTER(current);
    control = POINTER(GCM(GetControlRegister));
    struct { u8 resolution, format, aspect, reserved[9]; u32 pitch; } mode = {.resolution = 4, .pitch = PITCH};
    CHECK(CALL(cellSysutil, cellVideoOutConfigure, 0, &mode, 0, 0), 0);
    CHECK(GCM(SetDisplayBuffer, 0, SCREEN, PITCH, WIDTH, HEIGHT), 0);
}

static inline u32 offset_of(const volatile void *pointer) {
    u32 offset;
    return GCM(AddressToOffset, pointer, &offset) ? ~0u : offset;
}

/* An offset into local memory that is never given out again. */
static inline u32 allocate(u32 bytes) {
    static u32 next = HEAP;
    u32 offset = next;
    next += (bytes + 127) & -128;
    return offset;
}

static inline u32 upload(const void *data, u32 bytes) {
    u32 offset = allocate(bytes);
    memcpy(LOCAL(offset), data, bytes);
    return offset;
}

/* Room for words in the command buffer. */
static inline u32 *reserve(u32 count) {
    if (context->current + 4 * count > context->end) {
        u32 *callback = POINTER(context->callback);
        volatile u64 descriptor[3] = {callback[0], callback[1]};
        if (((int (*)(struct context *, u32))descriptor)(context, count)) exit(1);
    }
    context->current += 4 * count;
    return POINTER(context->current - 4 * count);
}

static inline void set_words(u32 method, const void *words, u32 count) {
    u32 *command = reserve(1 + count);
    command[0] = HEADER(method, count);
    memcpy(command + 1, words, 4 * count);
}

/* Gives words, or floats, to consecutive methods. */
#define SET(method, ...) set_words(method, (u32[]){__VA_ARGS__}, COUNT(((u32[]){__VA_ARGS__})))
#define SET_FLOATS(method, ...) set_words(method, (float[]){__VA_ARGS__}, COUNT(((float[]){__VA_ARGS__})))

static inline void flush(void) { control->put = offset_of(POINTER(context->current)); }

/* Waits until every command so far has had its effect. */
static inline void settle(void) {
    static u32 reference;
    SET(SET_REFERENCE, ++reference);
    for (flush(); control->reference != reference;) usleep(30);
}

static inline void flip(int buffer) {
    GCM(ResetFlipStatus);
    GCM(SetFlip, context, buffer);
    for (flush(); GCM(GetFlipStatus);) usleep(200);
}

static inline u32 *pixel(int x, int y) { return LOCAL(SCREEN + y * PITCH + 4 * x); }

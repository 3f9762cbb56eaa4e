/* The command stream: jumps, calls, semaphores, labels, reports, wrapping, and the display's handlers. */
#include "sheet.h"

enum { SIDE_BUFFER = 0x40000, GATE = 64, MARKER, PIXEL_COUNT = 1 };

/* Gives the offset of commands that draw a square away from the main stream, and end with `last`. */
static u32 aside(u32 argb, u32 last) {
    static u32 next = SIDE_BUFFER;
    struct context saved = *context;
    u32 offset = next;
    context->current = ADDRESS(main_memory + offset), context->end = ~0u;
    square(argb, .7, 0), *reserve(1) = last;
    next = context->current - ADDRESS(main_memory), *context = saved;
    return offset;
}

static void jumps_and_calls(void) {
    u32 list = aside(RED, RETURN);
    EACH(i, 2) cell(), *reserve(1) = list | CALL_COMMANDS, CHECK_MIDDLE(RED);
    cell();
    u32 *jump = reserve(2);
    jump[0] = JUMP | aside(GREEN, JUMP | offset_of(jump + 2)), jump[1] = 0xdeadbeef;
    CHECK_MIDDLE(GREEN);

    /* A jump to itself holds the RSX until the title writes over it. */
    cell(), settle();
    volatile u32 *hold = reserve(1);
    *hold = JUMP | offset_of(hold);
    square(BLUE, .7, 0), flush(), usleep(1000);
    CHECK(control->get, offset_of(hold));
    *hold = 0;
    CHECK_MIDDLE(BLUE);
}

static void semaphores_and_labels(void) {
    cell(), SET(SEMAPHORE_OFFSET, 16 * GATE, 5), square(WHITE, .7, 0);
    SET(SEMAPHORE_OFFSET, 16 * MARKER), SET(SEMAPHORE_RELEASE, 6), flush(), usleep(1000);
    CHECK(LABEL(MARKER), 0);
    LABEL(GATE) = 5;
    CHECK_MIDDLE(WHITE);
    CHECK(LABEL(MARKER), 6);
    SET(LABEL_OFFSET, 16 * MARKER, 0x11443322), settle(), CHECK(LABEL(MARKER), 0x11223344);
    SET(TEXTURE_LABEL, 0x55667788), settle(), CHECK(LABEL(MARKER), 0x55667788);
}

static void reports(void) {
    SET(COUNT_PIXELS, 1), SET(DEPTH_FUNCTION, LESS, 1, 1);
    cell(), SET(CLEAR_REPORT, PIXEL_COUNT), square(RED, .5, 0), SET(GET_REPORT, PIXEL_COUNT << 24 | 16), settle(), usleep(500);
    SET(CLEAR_REPORT, PIXEL_COUNT), square(GREEN, .25, .5), SET(GET_REPORT, PIXEL_COUNT << 24 | 32), settle();
    CHECK(GCM(GetReport, PIXEL_COUNT, 1), MIDDLE * MIDDLE);
    CHECK(GCM(GetReport, PIXEL_COUNT, 2), 0);
    CHECK((GCM(GetTimeStamp, 2) - GCM(GetTimeStamp, 1)) / 500000, 1);
    SET(COUNT_PIXELS, 0), SET(DEPTH_FUNCTION, LESS, 1, 0);
    for (int report = 1; report <= 2; report++) {
        cell(), SET(RENDER_CONDITION, 2 << 24 | 16 * report), square(GREEN, .7, 0), SET(RENDER_CONDITION, 1 << 24);
        CHECK_MIDDLE(report == 1 ? GREEN : PAPER);
    }
}

/* Many times the buffer's worth of commands, none of which may be lost or run twice. */
static void wrapping(void) {
    int wraps = 0;
    cell(), SET(BLEND, 1, ONE * 0x10001, ONE * 0x10001);
    EACH(i, 180) {
        u32 before = context->current;
        square(0x000101, 1 - i / 200.0f, 0);
        wraps += context->current < before;
    }
    SET(BLEND, 0);
    CHECK_MIDDLE(PAPER + 180 * 0x101);
    CHECK(wraps >= 2, true);
}

static volatile u32 flips, blanks, cause;
static void on_flip(u32 head) { flips++; }
static void on_blank(u32 head) { blanks++; }
static void on_user(u32 value) { cause = value; }

static void handlers(void) {
    GCM(SetFlipHandler, FUNCTION(on_flip)), GCM(SetVBlankHandler, FUNCTION(on_blank)), GCM(SetUserHandler, FUNCTION(on_user));
    SET(USER_COMMAND, 77), settle(), usleep(100), CHECK(cause, 77);
    flip(0), usleep(100), CHECK(flips, 1);
    u32 before = blanks;
    u64 first = GCM(GetLastFlipTime);
    flip(0), usleep(100);
    CHECK(blanks - before, 1);
    CHECK((GCM(GetLastFlipTime) - first) / 10, 1668);
    usleep(1000000), CHECK(blanks - before, 1 + 59);
}

/* The display lays it over the third frame, and memory does not change. */
static void cursor(void) {
    u32 image = (allocate(0x5000) + 0x7ff) & -0x800;
    EACH(i, 64 * 64) ((u32 *)LOCAL(image))[i] = i % 64 < i / 64 ? 0xc0ffff00 : 0;
    CHECK(GCM(InitCursor) | GCM(SetCursorImageOffset, image) | GCM(SetCursorPosition, 30, 30), 0);
    CHECK(GCM(SetCursorEnable) | GCM(UpdateCursor), 0);
}

int main(void) {
    start_sheet();
    jumps_and_calls(), semaphores_and_labels(), reports(), wrapping(), handlers(), cursor();
    return finish_sheet();
}

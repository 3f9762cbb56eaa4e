/* Colour and depth surfaces in every format, read back as textures, and transfers between them. */
#include "sheet.h"

enum { SIDE = 32, ROW = 16 * SIDE, BYTES = ROW * SIDE, MARK = 0x99cc6633 };

/* A rainbow with a square of MARK in its middle. */
static void picture(void) { plain_programs(), rainbow(1, 0), square(MARK, .5, 0); }

static void show(u32 offset, u32 format, u32 pitch) {
    bind(0, (struct texture){offset, format, SIDE, SIDE, .pitch = pitch});
    cell(), textured(), square(WHITE, 1, 0);
}

static void colour_formats(void) {
    /* The surface's format, the texture's, and the bytes of MARK in it. */
    static const struct { u32 surface, texture, size; u64 bytes; } FORMATS[] = {
        {1, A1R5G5B5, 2, 0x6586}, {2, A1R5G5B5, 2, 0xe586}, {3, R5G6B5, 2, 0xcb26},
        {4, D8R8G8B8, 4, 0x00cc6633}, {5, D8R8G8B8, 4, 0xffcc6633}, {8, A8R8G8B8, 4, MARK}, {9, B8, 1, 0x33}, {10, G8B8, 2, 0x6633},
        {11, HALF4, 8, 0x3a663666326638cc}, {12, FLOAT4, 16, 0x3f4ccccd3ecccccd}, {13, FLOAT1, 4, 0x3f4ccccd},
        {14, D8R8G8B8, 4, 0x003366cc}, {15, D8R8G8B8, 4, 0xff3366cc}, {16, A8R8G8B8, 4, 0x993366cc},
    };
    EACH(i, COUNT(FORMATS)) {
        u32 offset = allocate(BYTES), size = FORMATS[i].size, compared = size < 8 ? size : 8;
        u64 bytes = 0;
        surface(PITCHED | DEPTH_24 | FORMATS[i].surface, SIDE, SIDE, ROW, offset, 0), picture(), settle();
        memcpy((u8 *)&bytes + 8 - compared, LOCAL(offset + SIDE / 2 * (ROW + size)), compared);
        CHECK(bytes, FORMATS[i].bytes);
        show(offset, FORMATS[i].texture, ROW);
    }
}

static void depth_formats(void) {
    /* A depth of 0.75, as fixed point and as a float, in 16 and then 24 bits. */
    static const u32 STORED[4] = {0xbfff, 0xe800, 0xbfffff, 0x7e8000};
    EACH(i, 4) {
        u32 offset = allocate(BYTES), is_wide = i / 2;
        surface(PITCHED | (is_wide ? DEPTH_24 : DEPTH_16) | SURFACE_ARGB8, SIDE, SIDE, ROW, allocate(BYTES), offset);
        SET(DEPTH_CONTROL, i % 2 << 12), SET(DEPTH_FUNCTION, ALWAYS, 1, 1), plain_programs(), rainbow(1, 1);
        SET(DEPTH_FUNCTION, GREATER), square(WHITE, .5, .5), settle();
        CHECK(*(u32 *)LOCAL(offset + SIDE / 2 * (ROW + 2 + 2 * is_wide)) >> (is_wide ? 8 : 16), STORED[i]);
        SET(DEPTH_CONTROL, 0), SET(DEPTH_FUNCTION, LESS, 1, 0);
        show(offset, (is_wide ? DEPTH24 : DEPTH16) + i % 2, ROW);
        CHECK_NEAR(MIDDLE, MIDDLE, 0xbfbfbfbf, 1);
    }
}

static void layouts(void) {
    u32 offset = allocate(BYTES);
    surface(5 << 24 | 5 << 16 | SWIZZLED | DEPTH_24 | SURFACE_ARGB8, SIDE, SIDE, 64, offset, 0), picture();
    show(offset, A8R8G8B8, 0);
    CHECK(drawn(MIDDLE, MIDDLE) == MARK && ((u32 *)LOCAL(offset))[interleave(8, 23)] == MARK, true);

    SET(COLOUR_HANDLE, IN_MAIN), surface(PITCHED | DEPTH_24 | SURFACE_ARGB8, SIDE, SIDE, ROW, 0x10000, 0), picture();
    SET(COLOUR_HANDLE, IN_LOCAL), bind(0, (struct texture){0x10000, A8R8G8B8, SIDE, SIDE, .pitch = ROW, .in_main = true});
    cell(), textured(), square(WHITE, 1, 0), CHECK_MIDDLE(MARK);

    /* Four samples for each pixel. */
    offset = allocate(BYTES);
    surface(4 << 12 | PITCHED | DEPTH_24 | SURFACE_ARGB8, SIDE / 2, SIDE / 2, ROW, offset, 0), picture();
    show(offset, A8R8G8B8, ROW), CHECK_MIDDLE(MARK);

    /* The same texture is drawn to again after a draw has read it. */
    surface(PITCHED | DEPTH_24 | SURFACE_ARGB8, SIDE, SIDE, ROW, offset, 0), plain_programs(), square(GREEN, .25, 0);
    show(offset, A8R8G8B8, ROW), CHECK_MIDDLE(GREEN);
}

/* The third target blends, and the fourth is masked. */
static void four_targets(void) {
    static const u32 EXPECTED[4] = {MARK, 0x993366cc, 0xffaa755f, 0xff306640};
    u32 first = allocate(4 * BYTES);
    surface(PITCHED | DEPTH_24 | SURFACE_ARGB8, SIDE, SIDE, ROW, first, allocate(BYTES));
    SET(SECOND_SURFACE, first + BYTES, ROW, 0x1f), SET(LAST_SURFACES, ROW, ROW, first + 2 * BYTES, first + 3 * BYTES);
    clear(PAPER, 0);
    SET(BLEND, 0, ONE * 0x10001, ONE * 0x10001), SET(BLEND_TARGETS, 1 << 2, 0x4ff0);
    fragment_program("MOV r0, i1; MOV r2, i1.zyxw; MUL r3, i1, i1.w; MOV r4, i1;");
    square(MARK, .5, 0);
    SET(COLOUR_TARGETS, 1);
    EACH(target, 4) show(first + target * BYTES, A8R8G8B8, ROW), CHECK_MIDDLE(EXPECTED[target]);
}

static u32 cell_offset(void) { return SCREEN + cell_top() * PITCH + 4 * cell_left(); }

/* Stretches the source's SIDE pixels over `size`. */
static void scale(u32 source, u32 format, u32 x, u32 y, u32 size, bool filtered) {
    u32 step = (SIDE << 20) / size;
    SET(SCALE_FORMAT, format, 3, y << 16 | x, size * 0x10001, y << 16 | x, size * 0x10001, step, step);
    SET(SCALE_IN_SIZE, SIDE * 0x10001, filtered << 24 | 2 << 16 | ROW, source, 0);
}

static void transfers(void) {
    enum { FROM_ARGB8 = 3, FROM_RGB565 = 7, TO_ARGB8 = 10, LINEAR_SURFACE = 0x313371c3, SWIZZLED_SURFACE = 0x31337a73 };
    u32 source = allocate(BYTES), narrow = allocate(BYTES), swizzled = allocate(BYTES);
    surface(PITCHED | DEPTH_24 | SURFACE_ARGB8, SIDE, SIDE, ROW, source, 0), picture();
    surface(PITCHED | DEPTH_24 | 3, SIDE, SIDE, ROW, narrow, 0), picture();

    /* Out to main memory, and back upside down. */
    SET(COPY_HANDLES, IN_LOCAL, IN_MAIN), SET(COPY_OFFSETS, source, 0x20000, ROW, 4 * SIDE, 4 * SIDE, SIDE, 0x101, 0);
    cell(), SET(COPY_HANDLES, IN_MAIN, IN_LOCAL);
    SET(COPY_OFFSETS, 0x20000, cell_offset() + (SIDE - 1) * PITCH, 4 * SIDE, -PITCH, 4 * SIDE, SIDE, 0x101, 0);
    CHECK_PIXEL(0, SIDE - 1, *(u32 *)LOCAL(source));

    SET(LINEAR_FORMAT, TO_ARGB8, PITCH << 16 | PITCH, 0, SCREEN);
    cell();
    EACH(y, CELL) SET(UPLOAD_POINT, (cell_top() + y) << 16 | (cell_left() + y / 2), 0x10004, 0x10004), set_words(UPLOAD_WORDS, CORNER_COLOURS, 4);
    CHECK_PIXEL(7, 10, BLUE);

    EACH(filtered, 2) cell(), scale(source, FROM_ARGB8, cell_left(), cell_top(), CELL, filtered), CHECK_MIDDLE(MARK);
    cell(), scale(source, FROM_ARGB8, cell_left(), cell_top(), SIDE / 2, false), CHECK_PIXEL(8, 8, MARK);
    cell(), scale(narrow, FROM_RGB565, cell_left(), cell_top(), SIDE, false), CHECK_PIXEL(16, 16, 0xffce6531);

    SET(SWIZZLED_FORMAT, 5 << 24 | 5 << 16 | TO_ARGB8, swizzled), SET(SCALE_SURFACE, SWIZZLED_SURFACE);
    scale(source, FROM_ARGB8, 0, 0, SIDE, false);
    show(swizzled, A8R8G8B8, 0), CHECK_PIXEL(CELL - 1, 0, ((u32 *)LOCAL(source))[SIDE - 1]);
}

int main(void) {
    start_sheet();
    colour_formats(), depth_formats();
    row(), layouts(), four_targets();
    row(), transfers();
    return finish_sheet();
}

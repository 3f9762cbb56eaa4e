/* A frame as a sheet of small cells, in reading order, each of which shows one feature. */
#pragma once
#include "shader.h"

enum { STEP = 60, MARGIN = 2, CELL = STEP - 2 * MARGIN, COLUMNS = WIDTH / STEP, MIDDLE = CELL / 2 };
enum { RED = 0xffff0000, GREEN = 0xff00ff00, BLUE = 0xff0000ff, WHITE = 0xffffffff, BLACK = 0xff000000, PAPER = 0xff303840 };
/* Vertex attributes. */
enum { POSITION = 0, COLOUR = 3, COORDINATE = 8 };

static int cell_number = -1;
static inline int cell_left(void) { return cell_number % COLUMNS * STEP + MARGIN; }
static inline int cell_top(void) { return cell_number / COLUMNS * STEP + MARGIN; }

/* Maps -1 to 1 onto a rectangle, with y upwards, and draws nowhere else. */
static inline void viewport(int left, int top, int width, int height) {
    SET(VIEWPORT, width << 16 | left, height << 16 | top);
    SET(SCISSOR, width << 16 | left, height << 16 | top);
    SET_FLOATS(VIEWPORT_OFFSET, left + width / 2.0f, top + height / 2.0f, 0.5f, 0, width / 2.0f, height / -2.0f, 0.5f, 0);
}

static inline void surface(u32 format, u32 width, u32 height, u32 pitch, u32 colour, u32 depth) {
    SET(SURFACE_HORIZONTAL, width << 16, height << 16, format, pitch, colour, depth);
    SET(DEPTH_PITCH, pitch);
    viewport(0, 0, width, height);
}

static inline void clear(u32 colour, u32 depth_and_stencil) { SET(CLEAR_DEPTH, depth_and_stencil, colour, 0xf3); }
static inline void to_screen(void) { surface(PITCHED | DEPTH_24 | SURFACE_ARGB8, WIDTH, HEIGHT, PITCH, SCREEN, DEPTH_BUFFER); }

static inline void plain_programs(void) {
    vertex_program("MOV o0, i0; MOV o1, i3; MOV o7, i8;");
    fragment_program("MOV r0, i1;");
}

static inline void start_sheet(void) {
    start();
    to_screen();
    clear(BLACK, 0);
    SET(FRAGMENT_CONTROL, 0x40);
    plain_programs();
}

/* The next cell, cleared to the paper's colour, the far depth and a zero stencil. */
static inline void cell(void) {
    cell_number++;
    to_screen();
    viewport(cell_left(), cell_top(), CELL, CELL);
    clear(PAPER, 0xffffff00);
}

static inline void row(void) { cell_number += COLUMNS - 1 - (cell_number + COLUMNS) % COLUMNS; }
static inline int finish_sheet(void) { return flip(0), 0; }

static inline u32 drawn(int x, int y) { return settle(), *pixel(cell_left() + x, cell_top() + y); }

/* `expected` if no byte of `actual` is further from it than `levels`, so that a check shows both or passes. */
static inline u32 near(u32 actual, u32 expected, int levels) {
    EACH(byte, 4) if (__builtin_abs((u8)(actual >> 8 * byte) - (u8)(expected >> 8 * byte)) > levels) return actual;
    return expected;
}
#define CHECK_NEAR(x, y, expected, levels) CHECK(near(drawn(x, y), expected, levels), (u32)(expected))
#define CHECK_PIXEL(x, y, expected) CHECK(drawn(x, y), (u32)(expected))
#define CHECK_MIDDLE(expected) CHECK_PIXEL(MIDDLE, MIDDLE, expected)

static inline void begin(u32 primitive) { SET(BEGIN_END, primitive); }
static inline void end(void) { SET(BEGIN_END, 0); }
static inline void colour(u32 argb) { SET(ATTRIBUTES_4B + 4 * COLOUR, (argb & 0xff00ff00) | (u8)(argb >> 16) | (argb & 0xff) << 16); }
static inline void coordinate(float s, float t, float r, float q) { SET_FLOATS(ATTRIBUTES_4F + 16 * COORDINATE, s, t, r, q); }
static inline void vertex(float x, float y, float z, float w) { SET_FLOATS(ATTRIBUTES_4F, x, y, z, w); }

/* Clockwise from the top left. */
static const float CORNERS[4][2] = {{-1, 1}, {1, 1}, {1, -1}, {-1, -1}};
static const u32 CORNER_COLOURS[4] = {RED, GREEN, BLUE, WHITE};

/* In the current colour, with texture coordinates from `low` at the top left to `high`. */
static inline void mapped_square(float size, float z, float low, float high) {
    begin(QUADS);
    EACH(i, 4) {
        coordinate(CORNERS[i][0] < 0 ? low : high, CORNERS[i][1] > 0 ? low : high, 0.5f, 1);
        vertex(size * CORNERS[i][0], size * CORNERS[i][1], z, 1);
    }
    end();
}

static inline void square(u32 argb, float size, float z) { colour(argb), mapped_square(size, z, 0, 1); }

/* With the corners' colours, and a depth that grows by `slant` from the middle to the right. */
static inline void rainbow(float size, float slant) {
    begin(QUADS);
    EACH(i, 4) colour(CORNER_COLOURS[i]), vertex(size * CORNERS[i][0], size * CORNERS[i][1], slant * CORNERS[i][0], 1);
    end();
}

enum { B8 = 1, A1R5G5B5, A4R4G4B4, R5G6B5, A8R8G8B8, DXT1, DXT3, DXT5, G8B8 = 11, B8R8_G8R8 = 13, R8B8_R8G8, R6G5B5,
       DEPTH24, DEPTH24_FLOAT, DEPTH16, DEPTH16_FLOAT, X16, Y16_X16, R5G5B5A1 = 23, HILO8, HILO_S8, HALF4, FLOAT4,
       FLOAT1, D1R5G5B5, D8R8G8B8, HALF2, UNNORMALIZED = 0x40 };
enum { REPEAT = 1, MIRROR, TO_EDGE, BORDER, CLAMP, MIRROR_ONCE_TO_EDGE, MIRROR_ONCE_BORDER, MIRROR_ONCE_CLAMP };
enum { NEAREST = 1, LINEAR, NEAREST_NEAREST, LINEAR_NEAREST, NEAREST_LINEAR, LINEAR_LINEAR };

/* Without a pitch it is swizzled. What is left out is plain: one level of a nearest, repeating plane. */
struct texture {
    u32 offset, format, width, height, depth, pitch, levels, wrap, minify, magnify, anisotropy, remap, border;
    u32 gamma, signs, shadow;
    bool cube, in_main;
};

static inline void bind(int unit, struct texture t) {
    u32 dimensions = t.depth ? 3 : t.height ? 2 : 1, format = (t.format ?: A8R8G8B8) | (t.pitch ? 0xa0 : 0x80);
    SET(TEXTURES + 32 * unit, t.offset, (t.levels ?: 1) << 16 | format << 8 | dimensions << 4 | 8 | t.cube << 2 | (1 + t.in_main),
        t.shadow << 28 | t.gamma << 20 | (t.wrap ?: REPEAT) * 0x10101, 1u << 31 | 12 << 15 | t.anisotropy << 4, t.remap ?: 0xaae4,
        t.signs << 28 | (t.magnify ?: NEAREST) << 24 | (t.minify ?: NEAREST) << 16 | 0x2000, t.width << 16 | (t.height ?: 1), t.border);
    SET(TEXTURE_PITCHES + 4 * unit, (t.depth ?: 1) << 20 | t.pitch);
}

static inline void textured(void) { fragment_program("TEX r0, i4, t0;"); }

/* A texel's place in a swizzled square. */
static inline u32 interleave(u32 x, u32 y) {
    u32 index = 0;
    EACH(bit, 12) index |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << (2 * bit + 1);
    return index;
}

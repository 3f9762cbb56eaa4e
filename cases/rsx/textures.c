/* Textures: every format, linear and swizzled, and shapes, mipmaps, wrap modes, filters and remapping. */
#include "sheet.h"

enum { SIDE = 8 };

/* Four coloured quarters, with a black texel in the first so that a turn or a mirror shows. */
static u32 pattern(int x, int y) { return x == 1 && y == 2 ? BLACK : (u32[]){RED, GREEN, WHITE, BLUE}[y / 4 * 2 + x / 4]; }

/* A format as the bits that make each channel full, and the bits that are always set. */
static const struct format { u32 number, size; u64 red, green, blue, always; } FORMATS[] = {
    {A1R5G5B5, 2, 0x7c00, 0x3e0, 0x1f, 0x8000}, {A4R4G4B4, 2, 0xf00, 0xf0, 0xf, 0xf000}, {R5G6B5, 2, 0xf800, 0x7e0, 0x1f},
    {A8R8G8B8, 4, 0xff0000, 0xff00, 0xff, BLACK}, {R6G5B5, 2, 0xfc00, 0x3e0, 0x1f}, {R5G5B5A1, 2, 0xf800, 0x7c0, 0x3e, 1},
    {D1R5G5B5, 2, 0x7c00, 0x3e0, 0x1f}, {D8R8G8B8, 4, 0xff0000, 0xff00, 0xff}, {HALF4, 8, 0x3c00ul << 48, 0x3c00ul << 32, 0x3c00 << 16, 0x3c00},
    /* These have fewer channels. */
    {B8, 1, 0x20, 0x40, 0x80}, {G8B8, 2, 0x4000, 0x8000, 0xff}, {X16, 2, 0x2000, 0x4000, 0x8000}, {Y16_X16, 4, 0xffff0000, 0x4000, 0x8000},
    {HILO8, 2, 0xff00, 0x40, 0x80}, {HILO_S8, 2, 0x7f00, 0x20, 0x40}, {HALF2, 4, 0x3c000000, 0x3400, 0x3800}, {FLOAT1, 4, 0x3e000000, 0x3e800000, 0x3f000000},
    {DEPTH24, 4, 0x20000000, 0x40000000, 0x80000000}, {DEPTH24_FLOAT, 4, 0x7c000000, 0x7d000000, 0x7e000000},
    {DEPTH16, 2, 0x2000, 0x4000, 0x8000}, {DEPTH16_FLOAT, 2, 0xc000, 0xd000, 0xe000},
};
enum { FULL_COLOUR_FORMATS = 9, PLAIN = 3 };

static struct texture encode(const struct format *format, bool swizzled) {
    u32 pitch = (SIDE + 8) * format->size, offset = allocate(SIDE * pitch);
    EACH(y, SIDE) EACH(x, SIDE) {
        u32 argb = pattern(x, y), place = swizzled ? interleave(x, y) * format->size : y * pitch + x * format->size;
        u64 bits = format->always | (argb & 0xff0000 ? format->red : 0) | (argb & 0xff00 ? format->green : 0) | (argb & 0xff ? format->blue : 0);
        memcpy(LOCAL(offset + place), (u8 *)&bits + 8 - format->size, format->size);
    }
    return (struct texture){offset, format->number, SIDE, SIDE, .pitch = swizzled ? 0 : pitch};
}

static void show(struct texture texture, float low, float high) { bind(0, texture), cell(), mapped_square(1, 0, low, high); }
static u32 texel(int x, int y) { return drawn(x * CELL / SIDE + 3, y * CELL / SIDE + 3); }

static void check_pattern(void) {
    int wrong = 0;
    EACH(y, SIDE) EACH(x, SIDE) wrong += texel(x, y) != pattern(x, y);
    CHECK(wrong, 0);
}

static void plain_formats(void) {
    EACH(i, COUNT(FORMATS)) {
        show(encode(&FORMATS[i], false), 0, 1);
        if (i < FULL_COLOUR_FORMATS) check_pattern();
        u32 linear[2] = {texel(1, 2), texel(6, 1)};
        show(encode(&FORMATS[i], true), 0, 1);
        CHECK(texel(1, 2) == linear[0] && texel(6, 1) == linear[1] && linear[0] != linear[1], true);
    }
    float floats[SIDE * SIDE][4];
    EACH(i, SIDE * SIDE) EACH(channel, 4) floats[i][channel] = pattern(i % SIDE, i / SIDE) >> (16 - 8 * channel + 32) % 32 & 1;
    show((struct texture){upload(floats, sizeof floats), FLOAT4, SIDE, SIDE, .pitch = 16 * SIDE}, 0, 1), check_pattern();
}

static void compressed_formats(void) {
    /* From red to blue along each row. In the other order, the last index is transparent. */
    static const u8 OPAQUE[8] = {0x00, 0xf8, 0x1f, 0x00, 0x78, 0x78, 0x78, 0x78}, CUT_OUT[8] = {0x1f, 0x00, 0xe0, 0x07, 0xe4, 0xe4, 0xe4, 0xe4};
    /* Alpha falls from row to row. */
    static const u8 ALPHAS[2][8] = {{0xff, 0xff, 0xaa, 0xaa, 0x55, 0x55, 0, 0}, {0xff, 0, 0x00, 0x30, 0x6d, 0xb6, 0x9d, 0x24}};
    u8 blocks[4][16];
    EACH(i, 4) memcpy((u8 *)blocks + 8 * i, i % 3 ? CUT_OUT : OPAQUE, 8);
    show((struct texture){upload(blocks, 32), DXT1, SIDE, SIDE}, 0, 1);
    CHECK(texel(0, 0) == RED && texel(3, 0) == BLUE && texel(5, 0) == GREEN && texel(7, 0) == 0, true);
    CHECK(near(texel(1, 0), 0xffaa0055, 2), 0xffaa0055);
    fragment_program("TEX r0, i4, t0; MUL r0.xyz, r0, r0.w;");
    EACH(kind, 2) {
        EACH(i, 4) memcpy(blocks[i], ALPHAS[kind], 8), memcpy(blocks[i] + 8, OPAQUE, 8);
        show((struct texture){upload(blocks, 64), DXT3 + kind, SIDE, SIDE}, 0, 1);
        CHECK(texel(0, 0) == RED && texel(3, 3) == 0 && texel(0, 1) >> 24 == (kind ? 0xb6 : 0xaa), true);
    }
    textured();
    u32 pairs[SIDE * SIDE / 2];
    EACH(kind, 2) {
        EACH(i, COUNT(pairs)) pairs[i] = kind ? 0x0020ff00 + i * 0x10008 : 0x200000ff + i * 0x1000800;
        show((struct texture){upload(pairs, sizeof pairs), B8R8_G8R8 + kind, SIDE, SIDE}, 0, 1);
        CHECK(texel(0, 0) == 0xffff0020 && texel(1, 0) == 0xff000020, true);
    }
}

static void wraps_and_filters(struct texture texture) {
    /* What each mode finds at (-0.25, 0.25) and at (1.25, 0.25). */
    enum { RIM = 0xffff8000 };
    static const u32 BEYOND[8][2] = {{GREEN, RED}, {RED, GREEN}, {RED, GREEN}, {RIM, RIM}, {RED, GREEN}, {RED, GREEN}, {RED, RIM}, {RED, GREEN}};
    texture.border = RIM;
    for (texture.wrap = REPEAT; texture.wrap <= MIRROR_ONCE_CLAMP; texture.wrap++) {
        show(texture, -1.25, 2.25);
        EACH(side, 2) CHECK_PIXEL(side ? 40 : 15, 21, BEYOND[texture.wrap - 1][side]);
    }
    texture.magnify = texture.minify = LINEAR;
    for (texture.wrap = TO_EDGE; texture.wrap <= CLAMP; texture.wrap++) show(texture, -.25, 1.25);
    CHECK_NEAR(0, 12, 0xffff4000, 1);
    texture.wrap = REPEAT, show(texture, 0, 1);
    CHECK_NEAR(27, 3, 0xff926d00, 1);
}

static void channels(struct texture texture) {
    texture.remap = 0xaa6c, show(texture, 0, 1), CHECK(texel(0, 0), BLUE);
    texture.remap = 0x92e4, show(texture, 0, 1), CHECK(texel(0, 0), GREEN);
    struct texture ramp = {upload((u8[]){0, 0x20, 0x40, 0x7f, 0x80, 0xc0, 0xe0, 0xff}, SIDE), B8, SIDE, .pitch = SIDE};
    show(ramp, 0, 1), CHECK(texel(4, 0), 0xff808080);
    ramp.gamma = 7, show(ramp, 0, 1), CHECK(texel(4, 0), 0xff373737);
    ramp.gamma = 0, ramp.signs = 14, show(ramp, 0, 1), CHECK(texel(3, 0) == WHITE && texel(4, 0) == BLACK, true);
    texture.remap = 0, texture.format |= UNNORMALIZED, texture.wrap = TO_EDGE, show(texture, 0, SIDE), check_pattern();
    /* Compares the coordinate's r, which is 0.5, with each depth. */
    struct texture depths = {upload((u16[]){0x2000, 0xe000, 0xc000, 0x4000}, 8), DEPTH16, 2, 2, .pitch = 4, .shadow = 4};
    show(depths, 0, 1), CHECK(texel(0, 0) == 0 && texel(7, 0) == WHITE, true);
}

static void shapes(void) {
    static const u32 COLOURS[8] = {RED, 0xff00ffff, GREEN, 0xffff00ff, BLUE, 0xffffff00, WHITE, 0xff808080};
    u32 faces[6][32];
    EACH(face, 6) EACH(i, 4) faces[face][i] = COLOURS[face] & (i ? WHITE : 0xff7f7f7f);
    bind(0, (struct texture){upload(faces, sizeof faces), A8R8G8B8, 2, 2, .cube = true});
    EACH(side, 2) {
        CONSTANT(0, -.5, -.5, side ? -.75 : -.25, 0), fragment_program("ADD r0, i4, c0; TEX r0, r0, t0;");
        cell(), mapped_square(1, 0, 0, 1);
        CHECK(drawn(54, 30) & 0x7f7f7f, COLOURS[0] & 0x7f7f7f);
        CHECK(drawn(30, 1) & 0x7f7f7f, COLOURS[3] & 0x7f7f7f);
        CHECK_PIXEL(side ? 24 : 32, 24, COLOURS[4 + side]);
    }
    struct texture volume = {upload(COLOURS, 32), A8R8G8B8, 2, 2, 2, .wrap = TO_EDGE};
    fragment_program("TEX r0, i4.xyy, t0;");
    show(volume, 0, 1), CHECK(texel(7, 0) == COLOURS[1] && texel(0, 7) == COLOURS[6], true);
    volume.magnify = volume.minify = LINEAR, show(volume, 0, 1);
    textured();
}

/* A floor that runs into the distance. */
static void floor(struct texture texture) {
    bind(0, texture), cell(), begin(QUADS);
    EACH(i, 4) {
        float w = CORNERS[i][1] > 0 ? 12 : 1;
        coordinate(CORNERS[i][0] * w / 2, w / 2, 0, 1), vertex(CORNERS[i][0] * w, CORNERS[i][1] * w, 0, w);
    }
    end();
}

static void mipmaps(void) {
    u32 texels[32 * 32 * 4 / 3 + 1], *next = texels;
    EACH(level, 6) {
        int side = 32 >> level;
        EACH(y, side) EACH(x, side) next[interleave(x, y)] = level == 0 && (x ^ y) & 4 ? BLACK : CORNER_COLOURS[(level + 3) % 4];
        next += side * side;
    }
    struct texture texture = {upload(texels, sizeof texels), A8R8G8B8, 32, 32, .levels = 6, .magnify = LINEAR};
    for (texture.minify = NEAREST; texture.minify <= LINEAR_LINEAR; texture.minify++) floor(texture);
    texture.minify = LINEAR_LINEAR, texture.anisotropy = 7, floor(texture), texture.anisotropy = 0;
    /* Four texels for each pixel is level 2. */
    show(texture, 0, 7), CHECK_MIDDLE(GREEN);
    CONSTANT(0, 1), fragment_program("TXB r0, i4, c0.x, t0;"), show(texture, 0, 7), CHECK_MIDDLE(BLUE);
    fragment_program("MUL r1, i4.x, c0.x; TXL r0, i4, r1.x, t0;"), show(texture, 0, 4);
    CONSTANT(0, 1.0 / 16, 0), fragment_program("TXD r0, i4, c0.xyy, c0.yxy, t0;"), show(texture, 0, 1), CHECK_MIDDLE(RED);
}

int main(void) {
    start_sheet();
    textured();
    plain_formats(), compressed_formats();
    wraps_and_filters(encode(&FORMATS[PLAIN], true));
    row(), channels(encode(&FORMATS[PLAIN], false)), shapes();
    row(), mipmaps();
    return finish_sheet();
}

/* cellPngDec and cellJpgDec. */
#include "lv2.h"

#define PNG(name, ...) CALL(cellPngDec, cellPngDec##name, __VA_ARGS__)
#define JPEG(name, ...) CALL(cellJpgDec, cellJpgDec##name, __VA_ARGS__)
#define PNG_ERROR(number) ERROR(0x80611200 + number)
#define IN_MEMORY(picture, length) (u32[8]){1, [5] = ADDRESS((picture).bytes), length}
enum { GRAY = 1, RGB, YCBCR, PALETTE, RGBA = 10, ARGB = 20, TOP_DOWN = 0, BOTTOM_UP };

/* The PNG is red, green, blue over (10, 20, 30), white and a transparent black. */
extern const struct { u32 size; u8 bytes[]; } palette_png, noise_jpeg;
static u32 decoder, stream, header[7], shape[10], result[4], threads[7] = {[3] = 1, [5] = 1};
static u8 pixels[43 * 21 * 4];

static long decode_png(u32 order, u32 space, u32 depth, bool fix_alpha, u64 pitch) {
    return PNG(SetParameter, decoder, stream, (u32[]){0, order, space, depth, 1, fix_alpha, 0x80}, shape)
        ?: PNG(DecodeData, decoder, stream, memset(pixels, 0x55, 64), &pitch, result);
}

static long open_png(u32 *source) {
    return PNG(Open, decoder, &stream, source, result) ?: PNG(ReadHeader, decoder, stream, header);
}

static void check_png(void) {
    u32 file;
    CHECK(PNG(Create, &decoder, (u32[7]){0}, result), PNG_ERROR(3));
    CHECK(PNG(Create, &decoder, threads, result) ?: open_png((u32[8]){0, ADDRESS("/app_home/none.png")}), PNG_ERROR(7));
    CHECK(open_png(IN_MEMORY(noise_jpeg, noise_jpeg.size)), PNG_ERROR(1));
    CHECK(decode_png(TOP_DOWN, RGB, 8, false, 9), PNG_ERROR(4));
    CHECK(open_png(IN_MEMORY(palette_png, palette_png.size - 25))
        ?: decode_png(TOP_DOWN, RGB, 8, false, 9), PNG_ERROR(2));

    FS(Open, "/dev_hdd0/tmp/packed", WRITE_ONLY | CREATE, &file, 0, 0),
        FS(Write, file, &palette_png, 4 + palette_png.size, 0);
    CHECK(open_png((u32[8]){0, ADDRESS("/dev_hdd0/tmp/packed"), 0, 4}), 0);
    CHECK(memcmp(header, (u32[]){3, 2, 1, PALETTE, 4, 0, 0x1f}, sizeof header), 0);
    CHECK(decode_png(TOP_DOWN, ARGB, 8, false, 11), PNG_ERROR(3));
    CHECK(decode_png(TOP_DOWN, ARGB, 8, false, 16) ?: memcmp(shape, (u32[]){0, 12, 3, 2, 4, 8, 0, ARGB}, 32), 0);
    CHECK(memcmp(pixels, (u32[]){0xffff0000, 0xff00ff00, 0xff0000ff, 0x55555555, 0xff0a141e, -1, 0}, 28), 0);
    CHECK(decode_png(BOTTOM_UP, RGBA, 8, true, 12)
        ?: memcmp(pixels, (u32[]){0x0a141e80, 0xffffff80, 0x80, 0xff000080}, 16), 0);
    CHECK(decode_png(TOP_DOWN, RGB, 16, false, 18) ?: memcmp(pixels + 18, "\x0a\x0a\x14\x14\x1e\x1e", 6), 0);
    CHECK(decode_png(TOP_DOWN, GRAY, 8, false, 3) ?: memcmp(pixels, (u8[]){76, 150, 29, 18, 255, 0}, 6), 0);
    CHECK(PNG(DecodeData, decoder, stream, BAD_POINTER, &(u64){3}, result), PNG_ERROR(3));
    CHECK(PNG(Destroy, decoder), PNG_ERROR(4));
    CHECK(JPEG(Close, decoder, stream), ERROR(0x80611103));
    CHECK(PNG(Close, decoder, stream) ?: PNG(Close, decoder, stream), PNG_ERROR(3));
}

static bool is_near(const u8 *pixel, int red, int green, int blue) {
    return (u32)(pixel[0] - red + 2) <= 4 && (u32)(pixel[1] - green + 2) <= 4 && (u32)(pixel[2] - blue + 2) <= 4;
}

static long decode_jpeg(u32 *stop, u32 scale) {
    return JPEG(SetParameter, decoder, stream, (u32[]){ADDRESS(stop), scale, 0, TOP_DOWN, RGBA, 0x42 << 24}, shape)
        ?: JPEG(DecodeData, decoder, stream, pixels, &(u64){shape[1]}, result);
}

/* The colours are those that libjpeg decodes. */
static void check_jpeg(void) {
    CHECK(JPEG(Create, &decoder, threads, result) ?: JPEG(Open, decoder, &stream, IN_MEMORY(noise_jpeg,
        noise_jpeg.size), result), 0);
    CHECK(JPEG(ReadHeader, decoder, stream, header) ?: memcmp(header, (u32[]){43, 21, 3, YCBCR}, 16), 0);
    CHECK(decode_jpeg(NULL, 3), ERROR(0x80611103));
    CHECK(decode_jpeg(&(u32){1}, 1) ?: result[2], 1);
    CHECK(decode_jpeg(NULL, 1) ?: result[1] << 8 | pixels[3], 21 << 8 | 0x42);
    CHECK(is_near(pixels, 46, 96, 7) && is_near(pixels + sizeof pixels - 4, 245, 248, 157), true);
    u32 sums[3] = {0};
    for (int i = 0; i < 4 * 4 * 3; i++) sums[i % 3] += pixels[i / 12 * 43 * 4 + i / 3 % 4 * 4 + i % 3];
    CHECK(decode_jpeg(NULL, 4) ?: shape[2] << 8 | shape[3], 11 << 8 | 6);
    CHECK(is_near(pixels, sums[0] / 16, sums[1] / 16, sums[2] / 16), true);
    CHECK(JPEG(Close, decoder, stream) ?: JPEG(Destroy, decoder), 0);
}

int main(void) {
    check_png();
    check_jpeg();
    return 0;
}

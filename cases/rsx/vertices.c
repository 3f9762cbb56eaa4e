/* Every primitive, every way to give vertices, and every attribute format. */
#include "sheet.h"

static void array(int attribute, u32 offset, u32 type, u32 components, u32 stride) {
    SET(ARRAY_OFFSETS + 4 * attribute, offset);
    SET(ARRAY_FORMATS + 4 * attribute, stride << 8 | components << 4 | type);
}

static void no_arrays(void) { EACH(attribute, 16) array(attribute, 0, FLOAT, 0, 0); }
static void draw(u32 primitive, u32 method, u32 first, u32 count) { begin(primitive), SET(method, (count - 1) << 24 | first), end(); }

static void primitives(void) {
    static const float RING[8][2] = {{-.4, .9}, {.4, .9}, {.9, .4}, {.9, -.4}, {.4, -.9}, {-.4, -.9}, {-.9, -.4}, {-.9, .4}};
    static const int ZIGZAG[8] = {0, 7, 1, 6, 2, 5, 3, 4};
    SET_FLOATS(POINT_SIZE, 4);
    for (u32 primitive = POINTS; primitive <= POLYGON; primitive++) {
        cell();
        begin(primitive);
        EACH(i, 8) {
            const float *place = RING[primitive == TRIANGLE_STRIP || primitive == QUAD_STRIP ? ZIGZAG[i] : i];
            colour(CORNER_COLOURS[i % 4]);
            vertex(place[0], place[1], 0, 1);
        }
        end();
        CHECK(drawn(MIDDLE, MIDDLE) != PAPER, primitive > TRIANGLES && primitive != QUADS);
    }
}

/* However its vertices came, the square must be the first one, but for levels that lie halfway and may round either way. */
static void check_rainbow(void) {
    static u32 first[CELL][CELL];
    int differences = 0;
    settle();
    EACH(y, CELL) EACH(x, CELL) {
        u32 actual = *pixel(cell_left() + x, cell_top() + y);
        if (!first[y][x]) first[y][x] = actual;
        differences += near(actual, first[y][x], 1) != first[y][x];
    }
    CHECK(differences, 0);
}

static const struct { float x, y; u8 rgba[4]; } SQUARE[6] = {
    {}, {}, {-.5, .5, {255, 0, 0, 255}}, {.5, .5, {0, 255, 0, 255}}, {.5, -.5, {0, 0, 255, 255}}, {-.5, -.5, {255, 255, 255, 255}},
};

static void square_arrays(u32 offset) { array(POSITION, offset, FLOAT, 2, 12), array(COLOUR, offset + 8, SCALED_BYTE, 4, 12); }

static void sources(void) {
    cell(), rainbow(.5, 0), check_rainbow();
    CHECK_NEAR(14, 14, RED, 12);
    CHECK_PIXEL(13, 13, PAPER);

    memcpy(main_memory + 0x8000, SQUARE, sizeof SQUARE);
    square_arrays(1u << 31 | 0x8000);
    cell(), draw(QUADS, DRAW_ARRAYS, 2, 4), check_rainbow();
    square_arrays(upload(SQUARE, sizeof SQUARE));
    cell(), draw(QUADS, DRAW_ARRAYS, 2, 4), check_rainbow();

    u32 shorts = upload((u16[]){0, 2, 3, 4, 2, 4, 5}, 14), words = upload((u32[]){0, 1, 2, 3}, 16);
    cell(), SET(INDEX_OFFSET, shorts, 0x10), draw(TRIANGLES, DRAW_INDICES, 1, 6), check_rainbow();
    SET(ARRAY_BASE_INDEX, 2);
    cell(), SET(INDEX_OFFSET, words, 0), draw(TRIANGLE_FAN, DRAW_INDICES, 0, 4), check_rainbow();
    SET(ARRAY_BASE_INDEX, 0);
    SET(RESTART, 1, 0xffff);
    SET(INDEX_OFFSET, upload((u16[]){2, 3, 4, 0xffff, 2, 4, 5}, 14), 0x10);
    cell(), draw(TRIANGLE_STRIP, DRAW_INDICES, 0, 7), check_rainbow();
    SET(RESTART, 0);

    cell(), begin(QUADS), SET(REPEATED | ELEMENTS_16, 3 << 16 | 2, 5 << 16 | 4), end(), check_rainbow();
    cell(), begin(QUADS), SET(REPEATED | ELEMENT_32, 2, 3, 4, 5), end(), check_rainbow();
    /* In the command stream, the first of four bytes is the lowest. */
    u32 stream[12];
    memcpy(stream, SQUARE + 2, sizeof stream);
    EACH(i, 4) stream[3 * i + 2] = __builtin_bswap32(stream[3 * i + 2]);
    cell(), begin(QUADS), set_words(REPEATED | INLINE_ARRAY, stream, 12), end(), check_rainbow();
}

/* Two instances: the positions repeat every four vertices, and colour and offset step once in four. */
static void instances(void) {
    vertex_program("MOV r0, i8; ADD o0, i0, r0; MOV o1, i3;");
    u32 square = upload(SQUARE + 2, 48), shifts = upload((float[]){-.4, .4, 0, 0, .4, -.4, 0, 0}, 32);
    square_arrays(square);
    SET(ARRAY_OFFSETS + 4 * COORDINATE, shifts);
    SET(ARRAY_FORMATS + 4 * POSITION, 4 << 16 | 12 << 8 | 2 << 4 | FLOAT);
    SET(ARRAY_FORMATS + 4 * COLOUR, 4 << 16 | 12 << 8 | 4 << 4 | SCALED_BYTE);
    SET(ARRAY_FORMATS + 4 * COORDINATE, 4 << 16 | 16 << 8 | 4 << 4 | FLOAT);
    SET(FREQUENCY_MODULO, 1 << POSITION);
    cell(), draw(QUADS, DRAW_ARRAYS, 0, 8);
    CHECK_PIXEL(10, 10, RED);
    CHECK_PIXEL(46, 46, GREEN);
    no_arrays();
    plain_programs();
}

static void array_formats(void) {
    enum { H = 0x3c00, S = 0x7fff };
    const struct { u32 type, stride; const void *colours; } FORMATS[] = {
        {SCALED_SHORT, 6, (u16[]){S, 0, 0, 0, S, 0, 0, 0, S, S, S, S}},
        {FLOAT, 12, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1}},
        {HALF, 6, (u16[]){H, 0, 0, 0, H, 0, 0, 0, H, H, H, H}},
        {SCALED_BYTE, 3, (u8[]){255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255}},
        {SHORT, 6, (u16[]){1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1}},
        {PACKED, 4, (u32[]){0x3ff, 0x3ff << 11, 0x1ff << 22, 0x1ff << 22 | 0x3ff << 11 | 0x3ff}},
        {BYTE, 3, (u8[]){1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1}},
    };
    square_arrays(upload(SQUARE + 2, 48));
    EACH(i, COUNT(FORMATS)) {
        array(COLOUR, upload(FORMATS[i].colours, 4 * FORMATS[i].stride), FORMATS[i].type, FORMATS[i].type == PACKED ? 1 : 3, FORMATS[i].stride);
        cell(), draw(QUADS, DRAW_ARRAYS, 0, 4), check_rainbow();
    }
    no_arrays();
}

static void immediate_formats(void) {
#define SHOW(expected) cell(), mapped_square(.8, 0, 0, 1), CHECK_MIDDLE(expected)
    SET_FLOATS(ATTRIBUTES_1F + 4 * COLOUR, 0.2), SHOW(0xff330000);
    SET_FLOATS(ATTRIBUTES_2F + 8 * COLOUR, 0.2, 0.4), SHOW(0xff336600);
    SET_FLOATS(ATTRIBUTES_3F + 16 * COLOUR, 0.2, 0.4, 0.6), SHOW(0xff336699);
    SET_FLOATS(ATTRIBUTES_4F + 16 * COLOUR, 0.8, 0.6, 0.4, 0.2), SHOW(0x33cc9966);
    SET(ATTRIBUTES_4B + 4 * COLOUR, 0x804020c0), SHOW(0x80c02040);
    SET(ATTRIBUTES_2S + 4 * COLOUR, 1 << 16), SHOW(GREEN);
    SET(ATTRIBUTES_4S + 8 * COLOUR, 1, 1), SHOW(0x00ff00ff);
    SET(ATTRIBUTES_4_SCALED + 8 * COLOUR, 0x19997fff, 0x7fff4ccc), SHOW(0xffff3399);
}

int main(void) {
    start_sheet();
    primitives();
    row(), sources(), instances();
    row(), array_formats();
    row(), immediate_formats();
    return finish_sheet();
}

/* What lies between the two programs: clipping, viewport, scissor, culling, polygon modes, lines and points. */
#include "sheet.h"

static void clipping(void) {
    /* A floor that passes behind the eye ends at the horizon. */
    cell(), begin(TRIANGLES);
    colour(RED), vertex(-900, -1, 0, 200), colour(GREEN), vertex(900, -1, 0, 200), colour(BLUE), vertex(0, -1, 0, -1);
    end();
    CHECK_PIXEL(MIDDLE, MIDDLE - 1, PAPER);
    CHECK_NEAR(MIDDLE, CELL - 1, BLUE, 4);

    cell(), begin(TRIANGLES), colour(GREEN), vertex(-1e5, -1e5, 0, 1), vertex(1e5, 1e5, 0, 1), vertex(-1e5, 1e5, 0, 1), end();
    CHECK_PIXEL(20, 20, GREEN);
    CHECK_PIXEL(36, 36, PAPER);

    /* Depth from -2 to 2: the ends are cut off, unless depth is clamped. */
    cell(), rainbow(1, 2);
    CHECK(drawn(13, 9) == PAPER && drawn(14, 9) != PAPER && drawn(41, 9) != PAPER && drawn(42, 9) == PAPER, true);
    SET(DEPTH_CLIP_CONTROL, 0x10), cell(), rainbow(1, 2), SET(DEPTH_CLIP_CONTROL, 1);
    CHECK_NEAR(0, 0, RED, 6);

    vertex_program("MOV o0, i0; MOV o1, i3; MOV o5.yz, i0.xxy;");
    SET(CLIP_PLANES, 0x12), cell(), square(GREEN, .9, 0), SET(CLIP_PLANES, 0);
    CHECK(drawn(40, 40) == GREEN && drawn(40, 16) == PAPER && drawn(16, 40) == PAPER, true);
    plain_programs();

    cell(), viewport(cell_left() + 8, cell_top() + 20, 40, 16), square(RED, 3, 0);
    CHECK(drawn(8, 20) == RED && drawn(47, 35) == RED && drawn(7, 20) == PAPER && drawn(47, 36) == PAPER, true);
    cell(), SET(SCISSOR, 15 << 16 | (cell_left() + 21), 41 << 16 | (cell_top() + 7)), rainbow(1, 0);
    CHECK(drawn(21, 7) != PAPER && drawn(20, 7) == PAPER && drawn(35, 47) != PAPER && drawn(36, 47) == PAPER, true);
}

/* A clockwise triangle at the top, and an anticlockwise one below. */
static void two_faces(void) {
    cell(), begin(TRIANGLES);
    EACH(side, 2) {
        float y = side ? -1 : 1;
        colour(RED), vertex(-.9, .1 * y, 0, 1), colour(GREEN), vertex(0, .9 * y, 0, 1), colour(BLUE), vertex(.9, .1 * y, 0, 1);
    }
    end();
}

static void faces(void) {
    SET(CULL, 1);
    EACH(winding, 2) EACH(face, 3) {
        SET(CULL_FACE, (u32[]){FRONT, BACK, BOTH_FACES}[face], CLOCKWISE + winding), two_faces();
        CHECK(drawn(MIDDLE, 18) != PAPER, face == !winding);
        CHECK(drawn(MIDDLE, 38) != PAPER, face == winding);
    }
    SET(CULL, 0), SET(CULL_FACE, BACK, CLOCKWISE);
    SET_FLOATS(POINT_SIZE, 3);
    EACH(mode, 3) SET(POLYGON_MODES, AS_POINTS + mode, AS_POINTS + (mode + 1) % 3), two_faces();
    SET(POLYGON_MODES, FILLED, FILLED);
    SET(SHADE_MODE, FLAT), two_faces(), SET(SHADE_MODE, SMOOTH);
    CHECK_PIXEL(MIDDLE, 18, BLUE);
    vertex_program("MOV o0, i0; MOV o1, i3; MOV o3, i3.w;");
    SET(TWO_SIDED, 1), two_faces(), SET(TWO_SIDED, 0);
    CHECK_PIXEL(MIDDLE, 38, WHITE);
    plain_programs();
}

static void star(void) {
    cell(), begin(LINES);
    EACH(i, 4) {
        colour(WHITE), vertex(0, 0, 0, 1);
        colour(CORNER_COLOURS[i]), vertex(.9f * CORNERS[i][0], (i + 1) * .22f * CORNERS[i][1], 0, 1);
    }
    end();
}

static void lines_and_stipple(void) {
    star();
    SET(LINE_WIDTH, 3 * 8), star();
    SET(LINE_STIPPLE, 1, 0x0f33 << 16 | 1), star(), SET(LINE_STIPPLE, 0);
    SET(BLEND, 1, SOURCE_ALPHA * 0x10001, ONE_MINUS_SOURCE_ALPHA * 0x10001);
    SET(LINE_SMOOTH, 1), star(), SET(LINE_SMOOTH, 0);
    SET(POLYGON_SMOOTH, 1), two_faces(), SET(POLYGON_SMOOTH, 0);
    SET(BLEND, 0);

    EACH(line, 32) SET(POLYGON_PATTERN + 4 * line, line & 4 ? 0xf0f0f0f0 : 0x0f0f0f0f);
    SET(POLYGON_STIPPLE, 1), cell(), square(GREEN, 1, 0), SET(POLYGON_STIPPLE, 0);
    int covered = 0;
    settle();
    EACH(y, CELL) EACH(x, CELL) covered += *pixel(cell_left() + x, cell_top() + y) == GREEN;
    CHECK(covered, CELL * CELL / 2);
}

static void points(void) {
    vertex_program("MOV o0, i0; MOV o1, i3; MOV o6.x, i8.x;");
    SET(POINT_SIZE_FROM_PROGRAM, 1), cell(), begin(POINTS);
    EACH(i, 4) colour(CORNER_COLOURS[i]), coordinate(2 + 6 * i, 0, 0, 1), vertex(.5f * CORNERS[i][0], .5f * CORNERS[i][1], 0, 1);
    end(), SET(POINT_SIZE_FROM_PROGRAM, 0);
    CHECK(drawn(4, 32) == WHITE && drawn(23, 51) == WHITE && drawn(3, 32) == PAPER && drawn(23, 52) == PAPER, true);

    fragment_program("MOV r0, i4;");
    SET_FLOATS(POINT_SIZE, 40), SET(POINT_SPRITE, 0x101);
    cell(), begin(POINTS), vertex(0, 0, 0, 1), end(), SET(POINT_SPRITE, 0);
    CHECK_NEAR(8 + 39, 8, 0xfffc0300, 1);
    plain_programs();
}

static void offset_and_fog(void) {
    SET(DEPTH_FUNCTION, LESS, 1, 1), SET(POLYGON_OFFSET_FILL, 0);
    cell(), square(RED, .9, 0), square(BLUE, .6, 0);
    SET(POLYGON_OFFSET_FILL, 1), SET_FLOATS(POLYGON_OFFSET, 0, -4), square(GREEN, .3, 0), SET(POLYGON_OFFSET_FILL, 0);
    CHECK(drawn(MIDDLE, MIDDLE) == GREEN && drawn(14, MIDDLE) == RED, true);
    SET(DEPTH_FUNCTION, LESS, 1, 0);

    /* Linear from 0 to 1, then both exponential curves with a density of 2. */
    vertex_program("MOV o0, i0; MOV o5.x, i8.x;"), fragment_program("MOV r0, i3.y;");
    cell(), SET(FOG_MODE, 0x2601), SET_FLOATS(FOG_PARAMETERS, 2, -1), square(WHITE, 1, 0);
    CHECK_NEAR(MIDDLE, 0, 0x7d7d7d7d, 1);
    cell(), SET(FOG_MODE, 0x800), SET_FLOATS(FOG_PARAMETERS, 1.5, -2 / 11.0904), square(WHITE, 1, 0);
    CHECK_NEAR(MIDDLE, 0, 0x5c5c5c5c, 1);
    cell(), SET(FOG_MODE, 0x801), SET_FLOATS(FOG_PARAMETERS, 1.5, -2 / 4.70964), square(WHITE, 1, 0);
    CHECK_NEAR(MIDDLE, 0, 0x5b5b5b5b, 1);
}

int main(void) {
    start_sheet();
    clipping();
    row(), faces();
    row(), lines_and_stipple(), points(), offset_and_fog();
    return finish_sheet();
}

/* Vertex and fragment programs: arithmetic, precision, conditions, branches and loops. */
#include "sheet.h"

/* Each result is checked where the coordinate is (PLACE, PLACE, 0.5, 1). */
enum { SAMPLE = 13 };
#define PLACE ((SAMPLE + 0.5f) / CELL)

struct test { const char *program; vector result; };

static void run(const struct test *test) {
    u32 expected = 0;
    EACH(channel, 4) expected |= (u32)(test->result[channel] * 255 + 0.5f) << (48 - 8 * channel) % 32;
    cell(), square(WHITE, 1, 0);
    CHECK_NEAR(SAMPLE, SAMPLE, expected, 1);
}

static const vector CONSTANTS[4] = {{0.2, 0.4, 0.6, 0.8}, {4, 0.25, -1.5, 2}, {0.5, 0.125, 1, 0}, {3, 2, 1, 0}};

static const struct test FRAGMENT_TESTS[] = {
    {"MUL r0.x, i4, c1.w; ADD r0.y, i4, c0; MAD r0.z, i4.x, c0.y, c0.x; MOV r0.w, -c1.z;", {2 * PLACE, PLACE + .4, .4 * PLACE + .2, 1}},
    {"DP2 r0.x, i4, c0; DP3 r0.y, i4, c0; DP4 r0.z, c0, c0.x; DP2A r0.w, i4, c0, c0.x;", {.6 * PLACE, .6 * PLACE + .3, .4, .6 * PLACE + .2}},
    {"MIN r0.x, i4, c0; MAX r0.y, i4, c0; MUL r1, i4, c1.x; FRC r0.z, r1.x; FLR r0.w, |c1.z;", {.2, .4, 4 * PLACE, 1}},
    {"SLT r0.x, i4, c0; SGE r0.y, i4.y, c0.x; SLE r0.z, i4.x, c0; SGT r0.w, i4, c0;", {0, 1, 1, 1}},
    {"SEQ r0.x, c0, c0; SNE r0.y, c0, c0; STR r0.z; SFL r0.w;", {1, 0, 1, 0}},
    {"RCP r0.x, c1.x; RSQ r0.y, c1.x; DIV r0.z, i4.x, c1.w; DIVSQ r0.w, i4.x, c1.y;", {.25, .5, PLACE / 2, 2 * PLACE}},
    {"EX2 r0.x, -i4.z; LG2 r0.y, |c1.z; POW r0.z, i4.x, c1.w; LRP r0.w, i4.x, c0.w, c0.x;", {.7071, .585, PLACE * PLACE, .2 + .6 * PLACE}},
    {"MUL r1, i4, c1.x; SIN r0.xz, r1.x; COS r0.yw, r1.y;", {.8216, .57, .8216, .57}},
    {"NRM r0, i4; DST r0.w, c0, c0;", {.3983, .3983, .8262, .8}},
    {"MOV r1, c0; LIT r2, r1; LIF r3, -r1.xyzw; MOV r0.xy, r2.yz; MOV r0.zw, r3.xzxz;", {.2, .4804, 1, 0}},
    {"MUL r1, i4, i4; DDX r0.xz, r1.x; DDY r0.yw, r1.y; MUL r0, r0, c1.x; MUL_x2 r0, r0, c1.x;", {.2653, .2653, .2653, .2653}},
    {"MOV r1, c0; PK4UB r2.x, r1; UP4UB r0.xy, r2.x; PK2H r2.x, r1.zw; UP2H r0.zw, r2.x;", {.2, .4, .6, .8}},
    {"PK2US r2.x, i4; UP2US r0.xy, r2.x; PK4B r2.x, c0; UP4B r0.zw, r2.x;", {PLACE, PLACE, .6, .8}},
    /* Two halves share a temporary's bits. */
    {"MOV h2, i4; MUL_h h3, h2, c1.w; UP2H r0.xy, r1.x; UP2H r0.zw, r1.z;", {PLACE, PLACE, 2 * PLACE, 2 * PLACE}},
    {"ADD_sat r1, i4, -c0; MUL r0, r1, c1.x;", {4 * (PLACE - .2), 0, 0, .8}},
    {"MOV r0, c0; ADD_cc r1, i4, -c0; MOV r0, c2.z ?gt;", {1, .4, .6, 1}},
    {"ADD_cc r1, i4, -c2.x; KIL ?gt.xy; MOV r0, c0;", {.2, .4, .6, .8}},
    {"ADD_cc r1, i4, -c2.x; IF ?lt.x; IF ?lt.y; MOV r0, c0; ELSE; MOV r0, c2; END; ELSE; MOV r0, i4; END; NOP;", {.2, .4, .6, .8}},
    {"MOV r0, c2.w; REP 3; LOOP 2; ADD r0.x, r0, c2.y; END; MAD r0.y, i4, c2.x, r0; END; NOP;", {.75, 1.5 * PLACE, 0, 0}},
    /* Counts how often a place can be doubled before it passes 1. */
    {"MOV r0, c2.w; MOV r1, i4; REP 8; ADD r1, r1, r1; ADD_cc r2, r1, -c2.z; BRK ?gt.x; ADD r0, r0, c2.y; END; NOP;", {.25, .25, .25, .25}},
    {"MOV r0, c0; ADD_cc r1, i4, -c2.x; RET ?lt.y; MOV r0, i4;", {.2, .4, .6, .8}},
};

#define PLACED(text) "MOV o0, i0; " text
static const struct test VERTEX_TESTS[] = {
    {PLACED("MUL o1.x, i8, c0.w; ADD o1.y, -i8, c2.z; MAD o1.z, i8.x, c0.y, c0.x; MOV o1.w, |c1.z;"), {.8 * PLACE, 1 - PLACE, .4 * PLACE + .2, 1}},
    {PLACED("DP3 o1.x, c0, c0; DP4 o1.y, c0, c0.x; DPH o1.z, c0.x, c0; DST o1.w, c0, c0;"), {.56, .4, 1, .8}},
    {PLACED("MIN o1.x, c0, c0.y; MAX o1.y, c0.x, c0; FRC o1.z, c1; FLR o1.w, c0;"), {.2, .4, .5, 0}},
    {PLACED("SLT o1.x, c0, c0.y; SGE o1.y, c0.x, c0; SSG o1.z, c0; SEQ o1.w, c0, c0;"), {1, 0, 1, 1}},
    {PLACED("RCP o1.x, c1.x; RSQ o1.y, c1.x; EX2 o1.z, c1.z; LG2 o1.w, -c1.z;"), {.25, .5, .3536, .585}},
    {PLACED("SIN o1.x, c0.w; COS o1.y, c0.w; LIT o1.z, c0; RCC o1.w, c1.w;"), {.7174, .6967, .4804, .5}},
    {PLACED("EXP o1.xy, c1.z; LOG r0, c3.x; ADD o1.zw, r0.xxyz, -c2.z;"), {.25, .5, .5, .585}},
    {PLACED("ARL a0.x, c3.y; MOV o1, c0+;"), {.5, .125, 1, 0}},
    {PLACED("MOV o1, c0; MOV_cc r0, i0; MOV o1.xy, c2.z ?gt;"), {.2 + .8 * PLACE, 1 - .6 * PLACE, .6, .8}},
    {PLACED("MOV r0, c2.w; MOV r1, c3.x; ADD r0, r0, c2.y; ADD_cc r1, r1, -c2.z; BRA 3 ?gt.x; MOV o1, r0;"), {.375, .375, .375, .375}},
    {PLACED("MOV r0, c0; CAL 5; MOV o1, r0; BRA 7; MUL r0, r0, c2.x; RET; NOP;"), {.1, .2, .3, .4}},
    {PLACED("MOV o1, c0; BRB 4; MOV o1, c2; NOP;"), {.2, .4, .6, .8}},
    {PLACED("MOV r0, c2.yyww; TXL o1, r0;"), {.9, .7, .1, 1}},
};

/* A title changes a fragment program's constants by writing over them. */
static void patched_constant(void) {
    enum { TO_WORDS = 11 };
    u32 program = fragment_program("MOV r0, c0;");
    cell(), square(WHITE, 1, 0);
    SET(LINEAR_FORMAT, TO_WORDS, 0x10001000, 0, program), SET(UPLOAD_POINT, 4, 0x10001, 0x10001), SET(UPLOAD_WORDS, 0x3f80);
    square(WHITE, .5, 0);
    CHECK(drawn(1, 1) == 0xcc336699 && drawn(MIDDLE, MIDDLE) == 0xccff6699, true);
}

static void exports(void) {
    SET(FRAGMENT_CONTROL, 0), fragment_program("MOV h0, i4;"), run(&(struct test){0, {PLACE, PLACE, .5, 1}});
    SET(FRAGMENT_CONTROL, 0x4e), fragment_program("MOV r0, c0; MUL r1.z, i4.x, i4.y;");
    cell(), SET(DEPTH_FUNCTION, LESS, 1, 1), square(WHITE, 1, 0);
    SET(FRAGMENT_CONTROL, 0x40), plain_programs(), square(GREEN, 1, -.5);
    CHECK(drawn(26, 26) != GREEN && drawn(30, 30) == GREEN, true);
}

int main(void) {
    start_sheet();
    memcpy(constants, CONSTANTS, sizeof CONSTANTS);
    EACH(i, COUNT(FRAGMENT_TESTS)) fragment_program(FRAGMENT_TESTS[i].program), run(&FRAGMENT_TESTS[i]);
    patched_constant(), exports();

    row(), SET(DEPTH_FUNCTION, LESS, 1, 0), SET(BRANCH_BITS, 1);
    SET(CONSTANT_LOAD, 0), set_words(CONSTANT_LOAD + 4, CONSTANTS, 16);
    u32 texel = upload((vector){.9, .7, .1, 1}, 16);
    SET(VERTEX_TEXTURES, texel, 1 << 16 | (0xa0 | FLOAT4) << 8 | 0x21, 0x101, 1u << 31, 16, 0, 0x10001, 0);
    EACH(i, COUNT(VERTEX_TESTS)) vertex_program(VERTEX_TESTS[i].program), run(&VERTEX_TESTS[i]);
    return finish_sheet();
}

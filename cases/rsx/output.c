/* What follows the fragment program: the depth, stencil and alpha tests, blending, logic operations and masks. */
#include "sheet.h"

/* Three upright bars, whose depth or alpha is less than, equal to and greater than the middle one's. */
static void bars(u32 comparison) {
    EACH(bar, 3) {
        u32 argb = (0x7f + bar) << 24 | (CORNER_COLOURS[bar] & 0xffffff);
        viewport(cell_left() + 4 + 16 * bar, cell_top() + 4, 16, 48);
        square(argb, 1, (bar - 1) * 0.25f);
        CHECK(drawn(12 + 16 * bar, MIDDLE) == argb, comparison >> bar & 1);
    }
}

static void depth_test(void) {
    for (u32 comparison = NEVER; comparison <= ALWAYS; comparison++) {
        cell(), SET(DEPTH_FUNCTION, ALWAYS, 1, 1), square(BLACK, 1, 0);
        SET(DEPTH_FUNCTION, comparison), bars(comparison);
    }
    cell(), SET(DEPTH_FUNCTION, LESS, 0, 1), square(RED, .9, -.5), square(GREEN, .5, .5);
    CHECK_MIDDLE(GREEN);
    cell(), SET(DEPTH_FUNCTION, LESS, 1, 1), rainbow(1, .9), square(BLACK, .7, 0);
    CHECK(drawn(27, 20) != BLACK && drawn(28, 20) == BLACK, true);
    cell(), rainbow(1, 1), SET(DEPTH_FUNCTION, LESS, 1, 0);
    SET(DEPTH_BOUNDS_TEST, 1), SET_FLOATS(DEPTH_BOUNDS, .25, .5), square(BLACK, 1, 0), SET(DEPTH_BOUNDS_TEST, 0);
    CHECK(drawn(13, 9) != BLACK && drawn(14, 9) == BLACK && drawn(27, 9) == BLACK && drawn(28, 9) != BLACK, true);
}

static void alpha_test(void) {
    for (u32 comparison = NEVER; comparison <= ALWAYS; comparison++) cell(), SET(ALPHA_TEST, 1, comparison, 0x80), bars(comparison);
    SET(ALPHA_TEST, 0);
}

static u32 stencil(void) { return settle(), *(u8 *)LOCAL(DEPTH_BUFFER + (cell_top() + MIDDLE) * PITCH + 4 * (cell_left() + MIDDLE) + 3); }

/* Draws where the stencil has a value. */
static void reveal(u32 value) { SET(STENCIL, 1, 0xff, EQUAL, value, 0xff, KEEP, KEEP, KEEP), square(GREEN, 1, 0); }

static void stencil_test(void) {
    static const u32 ACTIONS[][3] = {
        {KEEP, 7, 7}, {ZERO, 7, 0}, {REPLACE, 7, 0x5a}, {INCREMENT, 255, 255}, {DECREMENT, 0, 0}, {INVERT, 7, 0xf8},
        {INCREMENT_WRAP, 255, 0}, {DECREMENT_WRAP, 0, 255},
    };
    EACH(i, COUNT(ACTIONS)) {
        cell(), clear(PAPER, ACTIONS[i][1]);
        SET(STENCIL, 1, 0xff, ALWAYS, 0x5a, 0xff, KEEP, KEEP, ACTIONS[i][0]), square(RED, .6, 0);
        CHECK(stencil(), ACTIONS[i][2]);
        reveal(ACTIONS[i][2]);
    }
    /* Each of the three outcomes has its own action, and both masks apply. */
    cell(), SET(STENCIL, 1, 0xff, NEVER, 0, 0xff, INCREMENT, ZERO, ZERO), square(RED, .8, 0);
    SET(DEPTH_FUNCTION, NEVER, 0, 1), SET(STENCIL, 1, 0xff, ALWAYS, 0, 0xff, ZERO, INCREMENT, ZERO), square(RED, .6, 0);
    SET(DEPTH_FUNCTION, LESS, 1, 0), SET(STENCIL, 1, 0x30, EQUAL, 0xfa, 3, ZERO, ZERO, REPLACE), square(RED, .4, 0);
    CHECK(stencil(), 0x32);
    reveal(2);
    /* Each face has its own test. */
    cell(), SET(STENCIL, 1, 0xff, ALWAYS, 0, 0xff, KEEP, KEEP, INCREMENT), SET(BACK_STENCIL, 1, 0xff, ALWAYS, 9, 0xff, KEEP, KEEP, REPLACE);
    square(RED, .8, 0);
    SET(CULL_FACE, BACK, CLOCKWISE), square(BLUE, .4, 0), SET(BACK_STENCIL, 0);
    CHECK(stencil(), 10);
    reveal(10);
    SET(STENCIL, 0);
}

enum { SOURCE = 0x60c08040, TARGET = 0xb03090e0, FIXED = 0xd0f02070 };

static int channel(u32 argb, int index) { return argb >> 8 * index & 0xff; }
static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }

static int weight(u32 factor, int index) {
    if (factor == 0x308) return index == 3 ? 255 : min(channel(SOURCE, 3), 255 - channel(TARGET, 3));
    u32 step = factor > 0x8000 ? factor - 0x8001 : factor & 7;
    u32 from = factor <= ONE ? 0 : factor > 0x8000 ? FIXED : step < 4 ? SOURCE : TARGET;
    int value = channel(from, step >= 2 && step < 6 ? 3 : index);
    return step & 1 ? 255 - value : value;
}

static u32 blended(u32 equation, u32 source_factor, u32 target_factor) {
    u32 result = 0;
    EACH(index, 4) {
        int source = channel(SOURCE, index), target = channel(TARGET, index);
        int a = source * weight(source_factor, index), b = target * weight(target_factor, index);
        int sum = equation == BLEND_ADD ? a + b : equation == 0x800a ? a - b : b - a;
        int value = equation == 0x8007 ? min(source, target) : equation == 0x8008 ? max(source, target) : (sum + 127) / 255;
        result |= min(max(value, 0), 255) << 8 * index;
    }
    return result;
}

static void over_target(void) { cell(), clear(TARGET, 0), square(SOURCE, .7, 0); }

static void blend(u32 equation, u32 source, u32 target) {
    SET(BLEND, 1, source * 0x10001, target * 0x10001, FIXED, equation * 0x10001), over_target();
    CHECK_NEAR(MIDDLE, MIDDLE, blended(equation, source, target), 1);
}

static void blending(void) {
    static const u32 FACTORS[] = {0x308, ZERO, ONE, 0x300, 0x301, 0x302, 0x303, 0x304, 0x305, 0x306, 0x307, 0x8001, 0x8002, 0x8003, 0x8004, ONE};
    EACH(i, COUNT(FACTORS) - 1) blend(BLEND_ADD, FACTORS[i], FACTORS[i + 1]);
    EACH(i, 4) blend((u32[]){0x8007, 0x8008, 0x800a, 0x800b}[i], ONE, SOURCE_ALPHA);
    SET(BLEND, 1, ZERO << 16 | ONE, ONE << 16 | ZERO, 0, BLEND_ADD * 0x10001u), over_target();
    CHECK_MIDDLE((TARGET & BLACK) | (SOURCE & ~BLACK));
    SET(BLEND, 0);
}

static void logic_and_masks(void) {
    const u32 s = SOURCE, t = TARGET;
    const u32 RESULTS[16] = {0, s & t, s & ~t, s, ~s & t, t, s ^ t, s | t, ~(s | t), ~(s ^ t), ~t, s | ~t, ~s, ~s | t, ~(s & t), ~0u};
    EACH(i, 16) SET(LOGIC, 1, 0x1500 + i), over_target(), CHECK_MIDDLE(RESULTS[i]);
    SET(LOGIC, 0);
    EACH(i, 4) SET(COLOUR_MASK, 1 << 8 * i), over_target(), CHECK_MIDDLE(t ^ ((s ^ t) & 0xffu << 8 * i));
    SET(COLOUR_MASK, 0x01010101);
    cell(), SET(CLEAR_DEPTH, 0, WHITE, 0x20), CHECK_MIDDLE(PAPER | 0xff00);
    SET(SRGB, 1), cell(), square(0x80808080, .7, 0), SET(SRGB, 0), CHECK_MIDDLE(0x80bcbcbc);
}

int main(void) {
    start_sheet();
    depth_test();
    row(), alpha_test();
    row(), stencil_test();
    row(), blending();
    row(), logic_and_masks();
    return finish_sheet();
}

/* Flips two frames that the CPU drew, from two display buffers. */
#include "gcm.h"

enum { SECOND = 2 * MEBIBYTE };

/* Colour bars over a grey ramp, inside a one-pixel border. */
static u32 test_card(int x, int y) {
    int bar = x * 8 / WIDTH;
    if (x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1) return 0xff8000;
    if (y >= HEIGHT * 3 / 4) return x * 256 / WIDTH * 0x010101;
    return (bar & 4 ? 0xff0000 : 0) | (bar & 2 ? 0xff00 : 0) | (bar & 1 ? 0xff : 0);
}

int main(void) {
    start();
    CHECK(GCM(SetDisplayBuffer, 1, SECOND, PITCH, WIDTH, HEIGHT), 0);
    u32 *second = LOCAL(SECOND);
    EACH(y, HEIGHT) EACH(x, WIDTH) second[y * WIDTH + x] = ~(*pixel(x, y) = test_card(x, y));
    flip(0);
    flip(1);
    return 0;
}

/* Ends in the way that its argument names. */
#include "spu.h"

int main(int argc, char **argv) {
    static const char *const routines[] = {
        "unmapped", "misaligned", "channel", "instruction", "halt", "stop", "wait", "poll", "delay", "spin",
    };
    for (u32 index = 0; index < sizeof routines / sizeof *routines; index++)
        if (!strcmp(argv[1], routines[index])) result(start(index, 1, 0, 0));
    if (!strcmp(argv[1], "register")) {
        u32 spu;
        OK(RAW_CREATE, &spu, 0);
        return *(volatile u32 *)POINTER(0xe0044000);
    }
    if (!strcmp(argv[1], "raw")) {
        u32 spu;
        Image image = routine(0);
        CHECK(raw_create(&spu), 0);
        CHECK(USER(sys_raw_spu_image_load, spu, &image), 0);
        *(volatile u32 *)POINTER(0xe004401c) = 1;
        usleep(1000);
        printf("the PPU goes on\n");
        if (argc > 2) while (*(volatile u32 *)POINTER(0xe0044014) != 0x401) {}
        return 0;
    }
    if (!strcmp(argv[1], "spurs")) CALL(cellSpurs, cellSpursInitialize, 0);
    return 1;
}

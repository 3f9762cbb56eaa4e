/* Pads, keyboards and mice. It then flips, and prints each change of the first pad, until it is asked to exit. */
#include "lv2.h"

#define IO(name, ...) CALL(sys_io, cell##name, __VA_ARGS__)
#define GCM(name, ...) CALL(cellGcmSys, name, __VA_ARGS__)
enum { BAD_PARAMETER = 2, ALREADY_INITIALISED, NOT_INITIALISED, NO_DEVICE = 7 };
enum { KEYBOARD = ERROR(0x80121000), PAD = ERROR(0x80121100), MOUSE = ERROR(0x80121200) };

static struct { u32 length; u16 words[64]; } data;
static u32 info[170];

static void check_absent_devices(void) {
    CHECK(IO(KbGetInfo, info), KEYBOARD + NOT_INITIALISED);
    CHECK(IO(KbInit, 2) ?: IO(KbGetInfo, info) ?: info[0] << 8 | info[1], 0x200);
    CHECK(IO(KbRead, 0, info), KEYBOARD + NO_DEVICE);
    CHECK(IO(KbSetReadMode, 0, 2), KEYBOARD + BAD_PARAMETER);
    CHECK(IO(KbSetReadMode, 0, 1) ?: IO(KbGetConfiguration, 0, info) ?: info[1], 1);
    CHECK(IO(KbCnvRawCode, 0, 0, 2, 0x04) << 16 | IO(KbCnvRawCode, 0, 2, 2, 0x04) << 8
        | IO(KbCnvRawCode, 0, 2, 2, 0x38), 0x41613f);
    CHECK(IO(KbCnvRawCode, 0, 0, 1, 0x62) << 16 | IO(KbCnvRawCode, 0, 0, 0, 0x3a), 0x4030803a);
    CHECK(IO(MouseInit, 128), MOUSE + BAD_PARAMETER);
    CHECK(IO(MouseInit, 1) ?: IO(MouseGetInfo, info) ?: info[0] << 8 | info[1], 0x100);
    CHECK(IO(MouseGetData, 0, info), MOUSE + NO_DEVICE);
    CHECK(IO(MouseEnd) ?: IO(MouseEnd), MOUSE + NOT_INITIALISED);
}

static void check_pads(void) {
    CHECK(IO(PadGetData, 0, &data), PAD + NOT_INITIALISED);
    CHECK(IO(PadInit, 2) ?: IO(PadInit, 2), PAD + ALREADY_INITIALISED);
    CHECK(IO(PadGetInfo2, info) ?: memcmp(info, (u32[]){2, 1, 0, 3, 0}, 20), 0);
    CHECK(IO(PadGetInfo2, info) ?: info[3], 1);
    CHECK(IO(PadGetInfo, info) ?: info[3] >> 16, 0x054c);
    CHECK(IO(PadGetData, 1, &data), PAD + NO_DEVICE);
    CHECK(IO(PadGetData, 127, &data), PAD + BAD_PARAMETER);
    CHECK(IO(PadGetData, 0, BAD_POINTER), PAD + BAD_PARAMETER);
    CHECK(IO(PadGetData, 0, &data) ?: data.length, 8);
    CHECK(IO(PadGetData, 0, &data) ?: data.length, 0);
    CHECK(IO(PadSetSensorMode, 0, 1) ?: IO(PadGetData, 0, &data) ?: data.length << 16 | data.words[20], 24 << 16 | 512);
    CHECK(IO(PadSetPortSetting, 0, 2) ?: IO(PadPeriphGetData, 0, info) ?: info[2], 20);

    CHECK(IO(PadLddRegisterController), 1);
    CHECK(IO(PadLddRegisterController), ERROR(0x80121109));
    data.words[3] = 0x40;
    CHECK(IO(PadLddDataInsert, 0, &data), PAD + NO_DEVICE);
    CHECK(IO(PadLddDataInsert, 1, &data) ?: IO(PadGetData, 1, info) ?: info[2], 0x40);
    CHECK(IO(PadLddUnregisterController, 1) ?: IO(PadClearBuf, 1), PAD + NO_DEVICE);
}

static void hear(u64 status, u64 parameter, bool *is_over) { *is_over = status == 0x101; }

int main(void) {
    static bool is_over;
    u32 context, buffer;
    check_absent_devices();
    check_pads();
    SYSCALL(MEMORY_ALLOCATE, 1 << 20, 0, &buffer);
    GCM(_cellGcmInitBody, &context, 0x10000, 1 << 20, buffer);
    GCM(cellGcmSetDisplayBuffer, 0, 0, 1280 * 4, 1280, 720);
    CALL(cellSysutil, cellSysutilRegisterCallback, 3, FUNCTION(hear), &is_over);
    for (int flips = 0; !is_over; flips++) {
        IO(PadGetData, 0, &data);
        u16 *word = data.words;
        if (data.length)
            printf("flip %d: buttons %02x %02x, left stick %u %u, cross %u\n",
                   flips, word[2], word[3], word[6], word[7], word[14]);
        GCM(cellGcmResetFlipStatus);
        GCM(cellGcmSetFlipImmediate, 0);
        while (GCM(cellGcmGetFlipStatus)) usleep(1000);
        CALL(cellSysutil, cellSysutilCheckCallback);
    }
    return 0;
}

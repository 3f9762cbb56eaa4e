/* cellSysmodule, and cellSysutil's settings, outputs, cache and dialogs. */
#include "lv2.h"

#define UTIL(name, ...) CALL(cellSysutil, cell##name, __VA_ARGS__)
#define MODULE(name, id) CALL(cellSysmodule, cellSysmodule##name, id)
enum { YES_NO = 0x10, OK = 0x20, NO_CANCEL = 0x80, CURSOR_ON_NO = 0x100, ONE_BAR = 0x1000 };

static void check_modules(void) {
    CHECK(MODULE(IsLoaded, 0xe), ERROR(0x80012003));
    CHECK(MODULE(LoadModule, 0x1234), ERROR(0x80012002));
    CHECK(MODULE(LoadModule, 0xe) ?: MODULE(LoadModule, 0xe) ?: MODULE(UnloadModule, 0xe) ?: MODULE(IsLoaded, 0xe), 0);
    CHECK(MODULE(UnloadModule, 0xe) ?: MODULE(UnloadModule, 0xe), ERROR(0x80012003));
    CHECK(MODULE(SetMemcontainer, 5), ERROR(0x80012004));
}

static void check_settings(void) {
    char name[128];
    u32 value;
    CHECK(UTIL(SysutilGetSystemParamInt, 0x111, &value) ?: value, 1);
    CHECK(UTIL(SysutilGetSystemParamInt, 0x113, &value), ERROR(0x8002b102));
    CHECK(UTIL(SysutilGetSystemParamString, 0x131, name, 128), ERROR(0x8002b103));
    CHECK(UTIL(SysutilGetSystemParamString, 0x131, name, 64) ?: strcmp(name, "User"), 0);
    CHECK(UTIL(SysutilRegisterCallback, 4, FUNCTION(check_settings), 0), ERROR(0x8002b102));
    CHECK(UTIL(SysutilEnableBgmPlayback) ?: UTIL(SysutilGetBgmPlaybackStatus, name) ?: name[0] << 8 | name[1], 0x100);
}

static void check_outputs(void) {
    u8 state[20], configuration[16] = {1};
    u16 size[2];
    CHECK(UTIL(VideoOutGetState, 0, 0, state) ?: UTIL(VideoOutGetResolution, state[8], size) ?: size[1], 720);
    CHECK(UTIL(VideoOutGetState, 1, 0, state), ERROR(0x8002b224));
    CHECK(UTIL(VideoOutGetResolution, 3, size), ERROR(0x8002b222));
    CHECK(UTIL(VideoOutConfigure, 0, configuration, 0, 0), ERROR(0x8002b226));
    configuration[0] = 4;
    CHECK(UTIL(VideoOutConfigure, 0, configuration, 0, 0) ?: UTIL(VideoOutGetState, 0, 0, state) ?: state[8], 4);
    CHECK(UTIL(AudioOutGetSoundAvailability, 0, 0, 4, 0), 2);
    CHECK(UTIL(AudioOutConfigure, 0, configuration, 0, 0), ERROR(0x8002b246));
    configuration[0] = 2, configuration[15] = 1;
    CHECK(UTIL(AudioOutConfigure, 0, configuration, 0, 0) ?: UTIL(AudioOutGetState, 0, 0, state) ?: state[11], 1);
}

static void check_cache(void) {
    static struct { char id[32], path[1055]; u32 reserved; } cache = {"a/b"};
    CHECK(UTIL(SysCacheClear), ERROR(0x8002bc04));
    CHECK(UTIL(SysCacheMount, &cache), ERROR(0x8002bc03));
    cache.id[1] = '_';
    CHECK(UTIL(SysCacheMount, &cache) ?: strcmp(cache.path, "/dev_hdd1"), 0);
    write_text("/dev_hdd1/kept", CREATE, "kept");
    CHECK(UTIL(SysCacheMount, &cache), 1);
    CHECK_TEXT(contents("/dev_hdd1/kept"), "kept");
    cache.id[1] = '-';
    CHECK(UTIL(SysCacheMount, &cache), 0);
    CHECK_TEXT(contents("/dev_hdd1/kept"), "(none)");
}

static void answered(int button, int *answer) { *answer = button; }

/* The button that closes a dialog within six seconds, or 0. */
static long answer_to(u32 kind, void (*meanwhile)(void)) {
    static int answer;
    long error = (answer = 0, UTIL(MsgDialogOpen2, kind, "Go on?", FUNCTION(answered), &answer, 0));
    if (meanwhile) meanwhile();
    SYSCALL(SLEEP, 6);
    CHECK(answer, 0);
    return error ?: UTIL(SysutilCheckCallback) ?: answer;
}

static void show_progress(void) {
    CHECK(UTIL(MsgDialogOpenErrorCode, 0x80010002, 0, 0, 0), ERROR(0x8002b105));
    CHECK(UTIL(MsgDialogProgressBarSetMsg, 0, "copying") ?: UTIL(MsgDialogProgressBarInc, 0, 50), 0);
    CHECK(UTIL(MsgDialogProgressBarReset, 1), ERROR(0x8002b301));
    CHECK(UTIL(MsgDialogClose, 100.0), 0);
}

static void abort_dialog(void) { CHECK(UTIL(MsgDialogAbort), 0); }

static void check_dialogs(void) {
    CHECK(answer_to(OK | ONE_BAR, NULL), ERROR(0x8002b301));
    CHECK(answer_to(OK, NULL), 1);
    CHECK(answer_to(YES_NO | CURSOR_ON_NO, NULL), 2);
    CHECK(answer_to(0, NULL), 3);
    CHECK(answer_to(ONE_BAR, show_progress), -1);
    CHECK(answer_to(YES_NO, abort_dialog), 0);
    CHECK(UTIL(MsgDialogClose, 0.0), ERROR(0x8002b302));
    CHECK(answer_to(NO_CANCEL, NULL), 0);
}

int main(void) {
    check_modules();
    check_settings();
    check_outputs();
    check_cache();
    check_dialogs();
    return 0;
}

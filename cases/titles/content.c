/* cellGame, from an installed game or from a disc. */
#include "lv2.h"

#define GAME(name, ...) CALL(cellGame, cellGame##name, __VA_ARGS__)
#define GAME_ERROR(number) ERROR(0x8002cb00 + number)
enum { DISC = 1, GAME_DATA = 3, ABSENT = 2, TITLE = 0, FRENCH_TITLE = 4, ID = 100, PARENTAL_LEVEL = 102 };

static char folder[128], usrdir[128];
static u32 number, sizes[3];

static const char *parameter(u32 id) {
    static char text[128];
    return GAME(GetParamString, id, text, sizeof text) ? "(error)" : text;
}

static const char *in_usrdir(const char *name) {
    static char path[160];
    return USER(_sys_sprintf, path, "%s/%s", usrdir, name), path;
}

static void check_boot(const char *executable) {
    char name[32] = "";
    u32 kind, attributes;
    CHECK(GAME(ContentPermit, folder, usrdir), GAME_ERROR(0x22));
    CHECK(GAME(PatchCheck, sizes, 0), GAME_ERROR(0x27));
    CHECK(GAME(BootCheck, 0, &attributes, sizes, name), GAME_ERROR(7));
    CHECK(GAME(BootCheck, &kind, &attributes, sizes, name) ?: GAME(DataCheck, DISC, 0, 0), GAME_ERROR(0x23));
    CHECK_TEXT(parameter(TITLE), "Bundled title");
    CHECK_TEXT(parameter(FRENCH_TITLE), "Titre fourni");
    CHECK(GAME(GetParamInt, PARENTAL_LEVEL, &number) ?: number, 3);
    CHECK(GAME(GetParamInt, ID, &number), GAME_ERROR(0x25));
    CHECK(GAME(SetParamString, TITLE, "x"), GAME_ERROR(0x21));
    CHECK(GAME(ContentPermit, folder, usrdir), 0);
    CHECK_TEXT(contents(in_usrdir("data/original.txt")), "from the title");
    CHECK(write_text(in_usrdir("x"), CREATE, "x"), kind == DISC ? EROFS : 0);
    printf("%s: kind %u, name \"%s\", in %s\n", executable, kind, name, folder);
}

static void check_installing(void) {
    static struct { char title[128], id[12], version[72]; } new = {"Data", "CRIG00001", "01.00"};
    CHECK(GAME(DataCheck, GAME_DATA, "../x", sizes), GAME_ERROR(7));
    CHECK(GAME(DataCheck, GAME_DATA, "CRIG-DATA", sizes), ABSENT);
    CHECK(GAME(CreateGameData, &new, folder, usrdir) ?: write_text(in_usrdir("level"), CREATE, "one"), 0);
    CHECK(GAME(CreateGameData, &new, folder, usrdir), GAME_ERROR(0x26));
    CHECK_TEXT(contents("/dev_hdd0/game/CRIG-DATA/USRDIR/level"), "(none)");
    CHECK(GAME(SetParamString, TITLE, "Renamed") ?: GAME(ContentPermit, folder, usrdir), 0);
    CHECK_TEXT(contents("/dev_hdd0/game/CRIG-DATA/USRDIR/level"), "one");
    CHECK(GAME(DataCheck, GAME_DATA, "CRIG-DATA", sizes) ?: GAME(GetSizeKB, &number) ?: number, 2);
    CHECK_TEXT(parameter(TITLE), "Renamed");
    CHECK(GAME(ContentPermit, folder, usrdir) ?: GAME(DeleteGameData, "CRIG-DATA"), 0);
    CHECK(GAME(DeleteGameData, "CRIG-DATA"), GAME_ERROR(4));
    FS(Mkdir, "/dev_hdd0/game/EMPTY", 0777);
    CHECK(GAME(DataCheck, GAME_DATA, "EMPTY", sizes), GAME_ERROR(5));
}

typedef struct { u32 free, is_new; char paths[2112]; u64 dates[3]; char title[128], rest[2844]; } OldStatus;

/* Accepts new data, and refuses what is there already. */
static void on_old_status(s32 *result, OldStatus *status, u32 *answer) {
    if (status->is_new) memcpy(status->title, "Old", 4), answer[0] = ADDRESS(status->title);
    else CHECK_TEXT(status->title, "Old"), *result = -3;
}

int main(int argc, char **argv) {
    check_boot(argv[0]);
    check_installing();
    CHECK(CALL(cellSysutil, cellGameDataCheckCreate2, 0, "OLD", 0, FUNCTION(on_old_status), -1), 0);
    CHECK(CALL(cellSysutil, cellGameDataCheckCreate2, 0, "OLD", 0, FUNCTION(on_old_status), -1), ERROR(0x8002b601));
    return 0;
}

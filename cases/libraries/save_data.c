/* cellSaveData. */
#include "lv2.h"

#define SAVE_ERROR(number) ERROR(0x8002b400 + number)
enum { NEXT, LAST, NO_DATA = -4, READ = 0, WRITE, DELETE, WRITE_WITHIN, PROTECTED = 0, NORMAL, ICON, RECREATE = 2 };

typedef struct { s32 verdict; u32 unused[3], user_data; } Result;
typedef struct {
    char title[128], subtitle[128], detail[1024]; u32 attribute, level; char tag[8], reserved[256];
} Description;
typedef struct { u32 kind, padding; u64 size, dates[3]; char name[16]; } File;
typedef struct { u32 total, listed, entries; } Listing;
typedef struct {
    u32 free, is_new; u64 dates[3]; char name[32]; Description description; u32 foreign, size, system; Listing files;
} Status;
typedef struct { u32 operation, reserved, kind, key[4], name, offset, size, buffer_size, buffer; } Request;

static union { File files[4]; char saves[4][48]; } listed;
static u32 buffers[10] = {4, 4, [8] = sizeof listed};
static Description description = {"A game", "Level 2", .tag = "TAG"};
static Status status;
static Request requests[3];
static u32 request_count, moved, mode;
static s32 verdict;

static void on_status(Result *result, Status *seen, u32 *answer) {
    status = *seen, result->verdict = verdict, moved = 0;
    answer[0] = ADDRESS(&description), answer[1] = mode;
}

/* The user data counts the requests. */
static void on_file(Result *result, u32 *last_size, Request *request) {
    moved += *last_size;
    if (result->user_data == request_count) result->verdict = LAST;
    else *request = requests[result->user_data++];
}

static void plan(u32 operation, u32 kind, const char *name, u32 offset, const char *buffer, u32 size) {
    requests[request_count++] = (Request){operation, 0, kind, {0}, ADDRESS(name), offset, size, size, ADDRESS(buffer)};
}

#define RUN(call, ...) ({ \
    long result = CALL(cellSysutil, cellSaveData##call, 0, __VA_ARGS__, FUNCTION(on_status), FUNCTION(on_file), \
        -1, 0); \
    request_count = 0, result; })
#define SAVE(name) RUN(AutoSave2, name, 0, buffers)
#define LOAD(name) RUN(AutoLoad2, name, 0, buffers)

static void choose_first(Result *result, Listing *saves, u32 *answer) {
    CHECK(saves->total << 8 | saves->listed, 0x202);
    CHECK_TEXT(listed.saves[0] + 32, "TAG");
    CHECK(LOAD("NESTED"), SAVE_ERROR(8));
    answer[0] = saves->entries;
}

static u32 focus, new_save[4] = {1};

static void offer_all(Result *result, Listing *saves, u32 *menu) {
    menu[0] = focus, menu[2] = saves->listed, menu[3] = saves->entries, menu[4] = new_save[1] ? ADDRESS(new_save) : 0;
}

int main(void) {
    static char read[16];
    buffers[9] = ADDRESS(&listed);
    CHECK(SAVE("../UP"), SAVE_ERROR(4));
    CHECK(RUN(UserAutoLoad, 2, "GAME-A", 0, buffers), SAVE_ERROR(9));
    verdict = NO_DATA;
    CHECK(LOAD("GAME-A"), SAVE_ERROR(1));
    CHECK(status.is_new, 1);
    verdict = NEXT;

    plan(WRITE, PROTECTED, "STATE", 0, "0123456789", 10);
    plan(WRITE, ICON, NULL, 0, "png", 3);
    plan(WRITE, NORMAL, "OLD", 0, "x", 1);
    CHECK(SAVE("GAME-A") ?: moved, 14);
    plan(WRITE, PROTECTED, "STATE", 4, "abc", 3);
    plan(WRITE_WITHIN, PROTECTED, "STATE", 1, "-", 1);
    plan(DELETE, NORMAL, "OLD", 0, NULL, 0);
    CHECK(SAVE("GAME-A") ?: status.files.total, 3);
    plan(READ, PROTECTED, "STATE", 0, read, 15);
    CHECK(LOAD("GAME-A") ?: moved, 7);
    CHECK_TEXT(read, "0-23abc");
    CHECK(memcmp(&status.description, &description, sizeof description), 0);
    CHECK(status.is_new << 16 | status.files.listed << 8 | (status.size - status.system), 0x202);
    CHECK(listed.files[0].kind << 16 | listed.files[1].kind << 8 | listed.files[1].size, ICON << 16
        | PROTECTED << 8 | 7);
    CHECK_TEXT(contents("/dev_hdd0/home/00000001/savedata/GAME-A/ICON0.PNG"), "png");

    plan(READ, NORMAL, "OLD", 0, read, 1);
    CHECK(LOAD("GAME-A"), SAVE_ERROR(7));
    plan(WRITE, NORMAL, "NEW", 0, "x", 1);
    CHECK(LOAD("GAME-A"), SAVE_ERROR(4));
    plan(WRITE, NORMAL, "../X", 0, "x", 1);
    CHECK(SAVE("GAME-A"), SAVE_ERROR(4));

    SYSCALL(SLEEP, 2), SAVE("GAME-B"), SYSCALL(SLEEP, 2), SAVE("OTHER");
    u32 newest_first[4] = {0, 0, ADDRESS("NONE|GAME-")};
    CHECK(RUN(ListAutoLoad, 0, newest_first, buffers, FUNCTION(choose_first)), 0);
    CHECK_TEXT(status.name, "GAME-B");
    focus = 4;
    CHECK(RUN(ListLoad2, newest_first, buffers, FUNCTION(offer_all)) ?: strcmp(status.name, "GAME-A"), 0);
    CHECK(RUN(ListLoad2, ((u32[4]){0, 0, ADDRESS("NONE")}), buffers, FUNCTION(offer_all)), 1);
    focus = 2, new_save[1] = ADDRESS("GAME-C");
    CHECK(RUN(ListSave2, newest_first, buffers, FUNCTION(offer_all))
        ?: status.is_new + strcmp(status.name, "GAME-C"), 1);
    mode = RECREATE;
    CHECK(SAVE("GAME-A") ?: LOAD("GAME-A") ?: status.files.total, 0);
    write_text("/dev_hdd0/home/00000001/savedata/GAME-A/PARAM.SFO", TRUNCATE, "damaged");
    CHECK(LOAD("GAME-A"), SAVE_ERROR(6));
    return 0;
}

/* Loads, starts, stops and unloads plugin.S, again and again. */
#include "lv2.h"

#define PRX(name, ...) USER(sys_prx_##name, __VA_ARGS__)
#define PRX_ERROR(number) ERROR(0x80011100 + number)

static long load(const char *path) { return PRX(load_module, path, 0, 0); }
static long add(u32 amount) { return CALL(plugin, plugin_add, amount); }

static void check_description(long id) {
    struct {
        u64 size; char name[30], version[2]; u32 attributes, start, stop, segment_count, path, room, segments, capacity;
    } info;
    u64 segments[2][5];
    char path[64];
    info = (typeof(info)){sizeof info, .path = ADDRESS(path), sizeof path, ADDRESS(segments), 2};
    CHECK(PRX(get_module_info, id, 0, &info) ?: info.segment_count, 2);
    CHECK_TEXT(info.name, "plugin_module");
    CHECK_TEXT(path, "/app_home/plugin.sprx");
    CHECK(PRX(get_module_id_by_address, segments[1][0]), id);
    CHECK(PRX(get_module_id_by_name, "plugin_module", 0, 0), id);
    u32 list[6] = {0, sizeof list, 1, 0, ADDRESS(path)};
    CHECK(PRX(get_module_list, 0, list) ?: *(u32 *)path, id);
}

int main(int argc, char **argv) {
    u32 result, before[2], after[2];
    CHECK(load("/app_home/none.sprx"), ENOENT);
    CHECK(load("/app_home/EBOOT.BIN"), PRX_ERROR(0x48));
    CHECK(PRX(unload_module, 5, 0, 0), PRX_ERROR(0x2e));
    SYSCALL(MEMORY_SIZE, before);
    /* An argument is the count of rounds. With a second, it reads a missing variable, or calls the module when that has gone. */
    int rounds = argc > 1 ? atoi(argv[1]) : 3;
    for (int round = 0; round < rounds; round++) {
        long id = load("/app_home/plugin.sprx");
        if (round == 0) check_description(id);
        CHECK(PRX(stop_module, id, 0, 0, &result, 0, 0), PRX_ERROR(0x34));
        CHECK(PRX(start_module, id, 10 * round, 0, &result, 0, 0) ?: result, 0);
        CHECK(PRX(start_module, id, 0, 0, &result, 0, 0), PRX_ERROR(0x33));
        if (argc > 2 && strcmp(argv[2], "variable") == 0) return add(-1);
        CHECK(add(5), 10 * round + 5);
        CHECK(PRX(unload_module, id, 0, 0), PRX_ERROR(0x38));
        CHECK(PRX(stop_module, id, 0, 0, &result, 0, 0), PRX_ERROR(0x36));
        CHECK(add(1), 10 * round + 6);
        CHECK(PRX(stop_module, id, 0, 0, &result, 0, 0) ?: PRX(stop_module, id, 0, 0, &result, 0, 0), PRX_ERROR(0x35));
        CHECK(PRX(unload_module, id, 0, 0), 0);
    }
    CHECK(SYSCALL(MEMORY_SIZE, after) ?: after[1], before[1]);
    return argc > 2 ? add(0) : 0;
}

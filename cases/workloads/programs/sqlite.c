/* An in-memory database: a megabyte of code, deep calls, jump tables and function pointers. */
#include "guest.h"
#include "sqlite3.h"
#include <string.h>

static int no_randomness(sqlite3_vfs *vfs, int length, char *out) {
    memset(out, 7, length);
    return length;
}

int sqlite3_os_init(void) {
    static sqlite3_vfs vfs = {.iVersion = 1, .mxPathname = 64, .zName = "none", .xRandomness = no_randomness};
    return sqlite3_vfs_register(&vfs, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }

static int hash_row(void *state, int count, char **values, char **names) {
    uint64_t *hash = state;
    for (int i = 0; i < count; i++)
        if (values[i]) *hash = hash_bytes(*hash, values[i], strlen(values[i]));
    return 0;
}

static const char *const script[] = {
    "create table item(id integer primary key, owner int, price int, name text);"
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000) insert into item "
    "select i, i * 7919 % 5003, i * 104729 % 99991, printf('%x-%d', i * 2654435761 % 4294967296, i % 97) from n;"
    "select count(*), sum(price) from item",
    "create index by_owner on item(owner, price); create index by_name on item(name);"
    "select owner, count(*), max(name), sum(price) from item group by owner order by 4 desc, 1 limit 500",
    "select count(*), sum(a.price - b.price) from item a join item b on a.owner = b.owner "
    "where a.id % 4 = 0 and b.price < a.price",
    "update item set price = price + length(name), name = upper(name) where id % 3 = 0;"
    "select name from item where name like '%a_f%' order by price, id limit 2000",
    "select sum(place * price) from (select price, rank() over (partition by owner order by price) place from item)",
    "delete from item where price % 2; pragma integrity_check",
};

int guest_main(void) {
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK) return 1;
    for (size_t step = 0; step < sizeof script / sizeof *script; step++) {
        uint64_t hash = 0;
        if (sqlite3_exec(database, script[step], hash_row, &hash, NULL) != SQLITE_OK) return 2;
        report("sqlite", hash);
    }
    return 0;
}

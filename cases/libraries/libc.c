/* sysPrxForUser's heaps, pools, strings and printf. */
#include "lv2.h"

static char text[128];
static u32 pool;

#define PRINTS(expected, ...) (CHECK(USER(_sys_sprintf, text, __VA_ARGS__), strlen(expected)), \
    CHECK_TEXT(text, expected))

static long through_a_list(u32 size, const char *format, ...) {
    va_list values;
    va_start(values, format);
    return USER(_sys_vsnprintf, text, size, format, values);
}

static void check_printf(void) {
    PRINTS("-5|4294967291|fffffffb|0XFF|017|A|%", "%d|%u|%lx|%#X|%#o|%c|%%", -5, -5, -5L, 255, 15, 'A');
    PRINTS("   42|42   |00042|+42| 42|  -042|", "%5d|%-5d|%05d|%+d|% d|%06.3d|%.0d", 42, 42, 42, 42, 42, -42, 0);
    PRINTS("-9223372036854775808 ff -1 0x10", "%lld %hhx %hd %p", INT64_MIN, 0x1ff, 0xffff, 16);
    PRINTS("ab    |  abc|(null)", "%*.*s|%5s|%s", -6, 2, "abc", "abc", 0);
    PRINTS("1.500000 -0.13 1.2e+03 0.0001 1E-05 100 inf", "%f %.2f %.1e %g %G %g %f",
        1.5, -0.126, 1234.0, 1e-4, 1e-5, 100.0, __builtin_inf());
    PRINTS("1 2 3 4 5 6 7 8 9", "%d %d %d %d %d %d %d %d %d", 1, 2, 3, 4, 5, 6, 7, 8, 9);
    CHECK(through_a_list(5, "%s%d", "abc", 123), 6);
    CHECK_TEXT(text, "abc1");
    CHECK(USER(_sys_snprintf, 0, 0, "%d", 1000), 4);
    USER(_sys_printf, "printed %s", "by"), USER(console_putc, ' '), USER(console_write, "the system\n..", 11);
}

static int descending(const u32 *a, const u32 *b) { return (*a < *b) - (*a > *b); }

static void check_strings(void) {
    u32 numbers[] = {3, 9, 1, 9, 4, 0, 7};
    CHECK(USER(_sys_strcat, USER(_sys_strcpy, text, "one"), ",two"), text);
    USER(_sys_strncat, text, ",three", 3);
    CHECK_TEXT(text, "one,two,th");
    CHECK(USER(_sys_strlen, text), 10);
    CHECK(USER(_sys_strchr, text, ','), text + 3);
    CHECK(USER(_sys_strrchr, text, ','), text + 7);
    CHECK(USER(_sys_strchr, text, 'z') | USER(_sys_memchr, text, 'w', 5), 0);
    CHECK(USER(_sys_memchr, text, 'w', -1), text + 5);
    CHECK(USER(_sys_strcmp, "abc", "ab\xff") < 0 && USER(_sys_strcmp, "abc", "ab") > 0, true);
    CHECK(USER(_sys_strncmp, "abc", "abd", 2) | USER(_sys_strncasecmp, "aBc", "AbC", 9), 0);
    CHECK(USER(_sys_memcmp, "a\0b", "a\0a", 3) > 0, true);
    USER(_sys_memmove, text + 1, text, 3), USER(_sys_memset, text + 4, '.', 2), USER(_sys_memcpy, text + 6, "!", 1);
    CHECK_TEXT(text, "oone..!,th");
    CHECK(memcmp(POINTER(USER(_sys_strncpy, text, "x", 3)), "x\0\0e", 4), 0);
    CHECK(USER(_sys_toupper, 'a') << 8 | USER(_sys_tolower, 'Z'), 0x417a);
    USER(_sys_qsort, numbers, 7, 4, FUNCTION(descending));
    CHECK(memcmp(numbers, (u32[]){9, 9, 7, 4, 3, 1, 0}, sizeof numbers), 0);
}

static void check_heaps(void) {
    long first = USER(_sys_malloc, 100), second = USER(_sys_memalign, 4096, 100);
    CHECK(first && first % 16 == 0 && second && second % 4096 == 0, true);
    CHECK(USER(_sys_malloc, 0xfffffff8) | USER(_sys_memalign, 24, 8), 0);
    CHECK(USER(_sys_free, 0) ?: USER(_sys_free, first) ?: USER(_sys_malloc, 100), first);
    long heap = USER(_sys_heap_create_heap, "test", 0, 0, 0), room = USER(_sys_heap_get_total_free_size, heap);
    CHECK(USER(_sys_heap_free, heap, USER(_sys_heap_memalign, heap, 128, 5)), 0);
    CHECK(USER(_sys_heap_malloc, heap, 1 << 20) ? room - USER(_sys_heap_get_total_free_size, heap) : 0, 1 << 20);
    CHECK(USER(_sys_heap_delete_heap, heap) ?: USER(_sys_heap_malloc, heap, 1), 0);
    CHECK(USER(_sys_heap_get_total_free_size, USER(_sys_heap_create_heap, "next", 0, 0, 0)), room);
}

static void need_block(u64 unused) { USER(sys_ppu_thread_exit, USER(sys_mempool_allocate_block, pool)); }

static void check_pools(void) {
    static u64 chunk[5];
    CHECK(USER(sys_mempool_create, &pool, chunk, 40, 41, 8), EINVAL);
    CHECK(USER(sys_mempool_create, &pool, chunk, 40, 8, 3), EINVAL);
    CHECK(USER(sys_mempool_create, &pool, chunk, 40, 12, 8) ?: USER(sys_mempool_get_count, pool), 2);
    CHECK(USER(sys_mempool_allocate_block, pool), chunk);
    CHECK(USER(sys_mempool_try_allocate_block, pool), chunk + 2);
    CHECK(USER(sys_mempool_try_allocate_block, pool), 0);
    CHECK(USER(sys_mempool_free_block, pool, chunk + 1), EINVAL);
    u64 waiter = start_and_settle(need_block, 0, 1100);
    CHECK(USER(sys_mempool_free_block, pool, chunk) ?: thread_join(waiter), chunk);
    waiter = start_and_settle(need_block, 0, 1100);
    CHECK(USER(sys_mempool_destroy, pool) ?: thread_join(waiter), 0);
}

int main(void) {
    check_printf();
    check_strings();
    check_heaps();
    check_pools();
    return 0;
}

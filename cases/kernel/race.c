/* Four threads add to one word with no lock, to a second with atomics and to a third under a mutex. What
   the first loses, and the order in which they finish, depend on every switch between them. */
#include "lv2.h"

static volatile u32 racy, locked;
static u32 atomic, mutex[6];

static void add(u64 letter) {
    for (int i = 0; i < 8000; i++) {
        u32 seen = racy;
        for (volatile u32 delay = 20 + (seen + letter) % 16; delay; delay--) {}
        racy = seen + 1;
        __atomic_fetch_add(&atomic, 1, __ATOMIC_RELAXED);
        if (i % 7000 != 6999) continue;
        USER(sys_lwmutex_lock, mutex, 0);
        seen = locked;
        usleep(letter);
        locked = seen + 1;
        USER(sys_lwmutex_unlock, mutex);
    }
    note(letter);
}

int main(void) {
    u64 threads[4];
    USER(sys_lwmutex_create, mutex, MUTEX_ATTRIBUTES(PRIORITY, NOT_RECURSIVE));
    for (int i = 0; i < 4; i++) threads[i] = thread_start(add, 'a' + i, 1100 + i % 2, "adder");
    for (int i = 0; i < 4; i++) thread_join(threads[i]);
    CHECK(atomic, 32000);
    CHECK(locked, 4);
    printf("racy sum %u, order %s, at %lu us\n", racy, notes.letters, now());
    return 0;
}

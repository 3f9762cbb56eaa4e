/* Start-up and system calls under Linux, for the native build. */
#include "guest.h"

enum { WRITE = 1, EXIT = 60 };

static void call_linux(long number, long a, long b, long c) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
}

void guest_write(const char *text, size_t length) { call_linux(WRITE, 1, (long)text, length); }

void guest_exit(int status) {
    for (;;) call_linux(EXIT, status, 0, 0);
}

__attribute__((force_align_arg_pointer))
void _start(void) { guest_exit(guest_main()); }

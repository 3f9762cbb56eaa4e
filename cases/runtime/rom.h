/* What every test ROM has. A ROM defines `int main(int argc, char **argv)`, and exits with what that
   returns, or with 1 if a check failed. */
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

/* Calls a function of a system library or a module: CALL(sys_fs, cellFsClose, fd). */
#define CALL(library, name, ...) ({ \
    extern long import_##name() __asm__("import." #library "." #name); \
    import_##name(__VA_ARGS__); })

/* Makes a system call: SYSCALL(141, microseconds). Arguments that are left out are 0. */
#define SYSCALL(...) SYSCALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_(number, a, b, c, d, e, f, g, h, ...) \
    system_call((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), (long)(g), (long)(h), number)
long system_call(long, long, long, long, long, long, long, long, long number);

/* Pointers are 64 bits here, and 32 in the system's structures. */
#define ADDRESS(pointer) ((u32)(uintptr_t)(pointer))
#define POINTER(address) ((void *)(uintptr_t)(u32)(address))
/* A function as the system calls it: the address of its descriptor in the console's form. */
#define FUNCTION(function) console_descriptor((void *)(function))
u32 console_descriptor(void *function);

/* Prints both values if they differ. At exit the ROM prints how many checks passed. */
#define CHECK(actual, expected) check((s64)(actual), (s64)(expected), #actual, __LINE__)
#define CHECK_TEXT(actual, expected) check_text(actual, expected, __LINE__)
void check(s64 actual, s64 expected, const char *expression, int line);
void check_text(const char *actual, const char *expected, int line);

/* An error code as a call returns it. */
#define ERROR(code) ((s32)(code))
#define KERNEL_ERROR(number) ERROR(0x80010000 + (number))
enum {
    EAGAIN = KERNEL_ERROR(0x01), EINVAL, ENOSYS, ENOMEM, ESRCH, ENOENT, ENOEXEC, EDEADLK, EPERM, EBUSY, ETIMEDOUT,
    EABORT, EFAULT, ESTAT = KERNEL_ERROR(0x0f), EALIGN, EKRESOURCE, EISDIR, ECANCELED, EEXIST, EISCONN, ENOTCONN,
    EFBIG = KERNEL_ERROR(0x20), EROFS = KERNEL_ERROR(0x26), EACCES = KERNEL_ERROR(0x29), EBADF, EIO, EMFILE,
    ENOTDIR = KERNEL_ERROR(0x2e), EXDEV = KERNEL_ERROR(0x30), ENAMETOOLONG = KERNEL_ERROR(0x34),
    ENOTEMPTY = KERNEL_ERROR(0x36), ENOTMOUNTED = KERNEL_ERROR(0x3a),
};

/* Knows %c, %s, %d, %u and %x, with l for 64 bits and a width that may start with 0. */
__attribute__((format(printf, 1, 2))) void printf(const char *format, ...);
_Noreturn void exit(int status);
void usleep(u64 microseconds);
/* Starts a joinable thread. The main thread's priority is 1001, and lower runs first. */
u64 thread_start(void (*entry)(u64), u64 argument, int priority, const char *name);
u64 thread_join(u64 thread);

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);

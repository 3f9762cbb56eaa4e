/* The little of a C library that ROMs use, written apart from the system's own so that they can test that. */
#include "rom.h"

typedef struct { char bytes[256]; u32 length; } Line;

static void flush(Line *line) {
    u32 written;
    SYSCALL(403, 0, line->bytes, line->length, &written);
    line->length = 0;
}

static void put(Line *line, char byte) {
    if (line->length == sizeof line->bytes) flush(line);
    line->bytes[line->length++] = byte;
}

static void put_number(Line *line, u64 value, unsigned base, int width, char fill) {
    if (value >= base) put_number(line, value / base, base, width - 1, fill);
    else while (--width > 0) put(line, fill);
    put(line, "0123456789abcdef"[value % base]);
}

void printf(const char *format, ...) {
    Line line = {.length = 0};
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            put(&line, *format);
            continue;
        }
        char fill = *format == '0' ? '0' : ' ';
        int width = 0;
        bool wide = false;
        for (; *format >= '0' && *format <= '9'; format++) width = width * 10 + *format - '0';
        for (; *format == 'l'; format++) wide = true;
        u64 value = va_arg(arguments, u64);
        if (*format == 's') {
            for (const char *text = (const char *)value; *text; text++) put(&line, *text);
        } else if (*format == 'c') {
            put(&line, value);
        } else if (*format == 'd' && (wide ? (s64)value : (s32)value) < 0) {
            put(&line, '-');
            put_number(&line, wide ? -value : (u32)-value, 10, width - 1, fill);
        } else {
            put_number(&line, wide ? value : (u32)value, *format == 'x' ? 16 : 10, width, fill);
        }
    }
    va_end(arguments);
    flush(&line);
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }

void *memmove(void *to, const void *from, size_t size) {
    u8 *target = to;
    const u8 *source = from;
    if (target < source) for (size_t i = 0; i < size; i++) target[i] = source[i];
    else while (size--) target[size] = source[size];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    while (size--) ((u8 *)to)[size] = byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size) {
    for (const u8 *left = a, *right = b; size--; left++, right++)
        if (*left != *right) return *left - *right;
    return 0;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

int strcmp(const char *a, const char *b) { return memcmp(a, b, strlen(a) + 1); }

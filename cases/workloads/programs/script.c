/* A script engine: a stack machine's dispatch loop, recursion, and a hash table of variables. */
#include "guest.h"

enum { PUSH, LOAD, STORE, GLOBAL, SET_GLOBAL, ADD, SUB, MUL, REMAINDER, LESS, JUMP, UNLESS, CALL, RETURN };
enum { SLOTS = 1024, FIBONACCI = 0, SIEVE = 29 };

static const int32_t code[] = {
    LOAD, 0, PUSH, 2, LESS, UNLESS, 10, LOAD, 0, RETURN,
    LOAD, 0, PUSH, 1, SUB, CALL, FIBONACCI, LOAD, 0, PUSH, 2, SUB, CALL, FIBONACCI, ADD, RETURN, 0, 0, 0,
    /* Counts its argument down, and stirs the global that each value names. */
    PUSH, 0, LOAD, 0, LESS, UNLESS, 69,
    LOAD, 0, LOAD, 0, MUL, PUSH, 701, REMAINDER, STORE, 1,
    LOAD, 1, GLOBAL, LOAD, 0, ADD, PUSH, 65521, REMAINDER, LOAD, 1, SET_GLOBAL,
    LOAD, 0, PUSH, 1, SUB, STORE, 0, JUMP, SIEVE, 0, 0,
    PUSH, 4, GLOBAL, RETURN,
};

static struct { int64_t name, value; int used; } globals[SLOTS];

__attribute__((noipa)) static int64_t *global(int64_t name) {
    uint32_t slot = (uint64_t)name * 0x9e3779b97f4a7c15 >> 54;
    while (globals[slot].used && globals[slot].name != name) slot = (slot + 1) % SLOTS;
    globals[slot].used = 1;
    globals[slot].name = name;
    return &globals[slot].value;
}

__attribute__((noipa)) static int64_t run(const int32_t *program, int start, int64_t argument) {
    int64_t stack[16], locals[2] = {argument}, *top = stack;
    for (const int32_t *next = program + start;;) switch (*next++) {
        case PUSH: *top++ = *next++; break;
        case LOAD: *top++ = locals[*next++]; break;
        case STORE: locals[*next++] = *--top; break;
        case GLOBAL: top[-1] = *global(top[-1]); break;
        case SET_GLOBAL: top -= 2, *global(top[1]) = top[0]; break;
        case ADD: top--, top[-1] += *top; break;
        case SUB: top--, top[-1] -= *top; break;
        case MUL: top--, top[-1] *= *top; break;
        case REMAINDER: top--, top[-1] %= *top; break;
        case LESS: top--, top[-1] = top[-1] < *top; break;
        case JUMP: next = program + *next; break;
        case UNLESS: next = *--top ? next + 1 : program + *next; break;
        case CALL: top[-1] = run(program, *next++, top[-1]); break;
        case RETURN: return top[-1];
    }
}

int guest_main(void) {
    report("fibonacci", run(code, FIBONACCI, 35));
    report("globals", run(code, SIEVE, 8000000));
    return 0;
}

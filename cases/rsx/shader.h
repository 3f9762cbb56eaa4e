/* Assembles vertex and fragment programs from text.

   Instructions end with a semicolon: `MAD_sat r0.xy, -i4.yxzw, c0, |r1 ?gt.x;`.
   Registers are r (temporary), h (half), i (input), c (constant), o (vertex result), a (address) and t (texture).
   `|` takes the magnitude, `c4+` is indexed by a0.x, and `?gt.x` is a condition on the flags that `_cc` sets.
   A number is a loop's count or the instruction that a vertex program branches to. */
#pragma once
#include "gcm.h"

struct operand { char kind; u32 index, swizzle, mask; bool negate, absolute, indexed; };
struct instruction {
    const char *text;
    struct operand operands[4];
    u32 count, unit, number, condition, condition_swizzle;
};

static inline bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool skip(const char **text, char c) { return **text == c && ++*text; }

/* The place of the word that `text` starts with in a list of words, or -1. */
static inline int find(const char *list, const char *text) {
    for (int place = 0; *list; place++) {
        int length = 0;
        while (list[length] > ' ' && list[length] == text[length]) length++;
        if (list[length] <= ' ' && !is_letter(text[length]) && !is_digit(text[length])) return place;
        while (*list && *list++ != ' ') {}
    }
    return -1;
}

static inline bool has_modifier(const struct instruction *instruction, const char *name) {
    for (const char *text = instruction->text; *text > ' ' && *text != ';'; text++)
        if (*text == '_' && find(name, text + 1) == 0) return true;
    return false;
}

static inline u32 parse_number(const char **text) {
    u32 number = 0;
    while (is_digit(**text)) number = 10 * number + *(*text)++ - '0';
    return number;
}

/* Two bits for each component, from x in the lowest. The last letter is repeated. */
static inline u32 parse_swizzle(const char **text, u32 *mask) {
    u32 swizzle = 0, component = 0;
    if (!skip(text, '.')) return *mask = 15, 0xe4;
    EACH(place, 4) {
        if (is_letter(**text)) component = (*(*text)++ - 'x') & 3;
        swizzle |= component << 2 * place, *mask |= 1 << component;
    }
    return swizzle;
}

static inline bool parse_instruction(const char **text, struct instruction *out) {
    while (skip(text, ' ')) {}
    if (!**text) return false;
    *out = (struct instruction){.text = *text, .condition = 7, .condition_swizzle = 0xe4};
    while (**text != ' ' && **text != ';') ++*text;
    while (!skip(text, ';')) {
        struct operand operand = {};
        if (skip(text, ' ') || skip(text, ',')) continue;
        if (skip(text, '?')) {
            out->condition = find("never lt eq le gt ne ge", *text);
            *text += 2;
            out->condition_swizzle = parse_swizzle(text, &operand.mask);
        } else if (is_digit(**text)) {
            out->number = parse_number(text);
        } else if (skip(text, 't')) {
            out->unit = parse_number(text);
        } else {
            operand.negate = skip(text, '-'), operand.absolute = skip(text, '|');
            operand.kind = *(*text)++, operand.index = parse_number(text), operand.indexed = skip(text, '+');
            operand.swizzle = parse_swizzle(text, &operand.mask);
            out->operands[out->count++] = operand;
        }
    }
    return true;
}

static inline u32 opcode_of(const char *list, const struct instruction *instruction) {
    int opcode = find(list, instruction->text);
    if (opcode < 0) printf("unknown instruction: %s\n", instruction->text), exit(1);
    return opcode;
}

typedef float vector[4];
/* A fragment program holds the values that these have when it is assembled. */
static vector constants[8];
#define CONSTANT(index, ...) memcpy(constants[index], (vector){__VA_ARGS__}, sizeof(vector))

/* Gives the number of slots. */
static inline int encode_fragment(const struct instruction *in, u32 *words) {
    const struct operand *target = &in->operands[0];
    int slots = 1, opcode = opcode_of(
        "NOP MOV MUL ADD MAD DP3 DP4 DST MIN MAX SLT SGE SLE SGT SNE SEQ FRC FLR KIL PK4B UP4B DDX DDY TEX TXP TXD RCP "
        "RSQ EX2 LG2 LIT LRP STR SFL COS SIN PK2H UP2H POW PK4UB UP4UB PK2US UP2US BEM PKG UPG DP2A TXL - TXB - - - - "
        "RFL - DP2 NRM DIV DIVSQ LIF", in);
    words[0] = has_modifier(in, "sat") << 31 | opcode << 24 | has_modifier(in, "h") << 22 | in->unit << 17 |
               target->mask << 9 | has_modifier(in, "cc") << 8 | (target->kind == 'h') << 7 | target->index << 1;
    words[2] = has_modifier(in, "x2") << 28;
    for (u32 place = 1; place < in->count; place++) {
        const struct operand *source = &in->operands[place];
        words[place] |= source->absolute << (place == 1 ? 29 : 18) | source->negate << 17 | source->swizzle << 9;
        if (source->kind == 'i') words[place] |= 1, words[0] |= source->index << 13;
        else if (source->kind == 'c') words[place] |= 2, slots = 2, memcpy(words + 4, constants[source->index], 16);
        else words[place] |= (source->kind == 'h') << 8 | source->index << 2;
    }
    return slots;
}

/* Also knows IF, ELSE, LOOP and REP, which END closes, and BRK. Gives the program's offset. */
static inline u32 fragment_program(const char *text) {
    enum { BRK, CAL, IF, LOOP, REP, RET, ELSE, END };
    u32 code[64][4] = {}, *open[8], slots = 0, depth = 0, last = 0;
    for (struct instruction in; parse_instruction(&text, &in);) {
        int flow = find("BRK CAL IF LOOP REP RET ELSE END", in.text);
        if (flow == ELSE) {
            open[depth - 1][2] |= slots << 2;
        } else if (flow == END) {
            u32 *start = open[--depth];
            start[3] = slots << 2;
            if (start[2] == 1u << 31) start[2] |= slots << 2;
        } else {
            u32 *words = code[last = slots];
            slots += flow < 0 ? encode_fragment(&in, words) : 1;
            words[1] |= in.condition_swizzle << 21 | in.condition << 18;
            if (flow >= 0) words[0] = 1 << 30 | flow << 24, words[2] = 1u << 31 | (flow == LOOP) << 19 | in.number << 2;
            if (flow >= IF && flow <= REP) open[depth++] = words;
        }
    }
    code[last][0] |= 1;
    EACH(slot, slots) EACH(word, 4) code[slot][word] = code[slot][word] << 16 | code[slot][word] >> 16;
    u32 offset = upload(code, 16 * slots);
    SET(FRAGMENT_PROGRAM, offset | 1);
    return offset;
}

/* Vertex microcode has x in the highest bits of a swizzle or a mask. */
static inline u32 reversed(u32 fields, int width) {
    u32 result = 0;
    EACH(place, 4) result = result << width | (fields >> width * place & ((1 << width) - 1));
    return result;
}

static inline void encode_vertex(const struct instruction *in, u32 *words) {
    enum { ADD = 3, BRA = 9, BRB = 17 };
    int opcode = find("NOP MOV MUL ADD MAD DP3 DPH DP4 DST MIN MAX SLT SGE ARL FRC FLR SEQ SFL SGT SLE SNE STR SSG - - TXL", in->text);
    bool scalar = opcode < 0;
    if (scalar) opcode = opcode_of("- - RCP RCC RSQ EXP LOG LIT - BRA - CAL RET LG2 EX2 SIN COS BRB", in);
    const struct operand *target = &in->operands[0];
    u32 temporary = target->kind == 'r' || target->kind == 'a' ? target->index : 63, sources[3] = {1, 1, 1};
    words[0] = (!scalar && target->kind == 'o') << 30 | has_modifier(in, "cc") * (!scalar << 29 | 1 << 14) |
               has_modifier(in, "sat") << 26 | (scalar ? 63 : temporary) << 15 | (in->condition != 7) << 13 |
               in->condition << 10 | reversed(in->condition_swizzle, 2) << 2;
    words[1] = opcode << (scalar ? 27 : 22);
    words[3] = reversed(target->mask, 1) << (scalar ? 17 : 13) | (scalar ? temporary : 63) << 7 |
               (target->kind == 'o' ? target->index : 31) << 2;
    for (u32 index = 1; index < in->count; index++) {
        const struct operand *source = &in->operands[index];
        int place = scalar || (opcode == ADD && index == 2) ? 2 : index - 1;
        sources[place] = source->negate << 16 | reversed(source->swizzle, 2) << 8;
        words[0] |= source->absolute << (21 + place);
        if (source->kind == 'i') sources[place] |= 2, words[1] |= source->index << 8;
        else if (source->kind == 'c') sources[place] |= 3, words[1] |= source->index << 12, words[3] |= source->indexed << 1;
        else sources[place] |= 1 | source->index << 2;
    }
    words[1] |= sources[0] >> 9;
    words[2] = sources[0] << 23 | sources[1] << 6 | sources[2] >> 11;
    words[3] |= sources[2] << 21;
    if (scalar && !in->count) {
        words[2] = in->number >> 3;
        /* BRB branches if branch bit 0 is set. */
        words[3] = (words[3] & 0x1fffff) | in->number << 29 | (opcode == BRB) << 28;
    }
}

static inline void vertex_program(const char *text) {
    SET(VERTEX_PROGRAM_LOAD, 0, 0);
    for (struct instruction in; parse_instruction(&text, &in);) {
        u32 words[4];
        encode_vertex(&in, words);
        words[3] |= !*text;
        set_words(VERTEX_PROGRAM_WORDS, words, 4);
    }
}

#define VERTEX_CONSTANT(index, ...) (SET(CONSTANT_LOAD, index), SET_FLOATS(CONSTANT_LOAD + 4, __VA_ARGS__))

// Tells from x86-64 machine code whether an instruction is part of a spin: a pause, or a short loop that stores
// nothing, tests what it loads from a fixed address, and at most counts its turns. Only another thread can end such a
// loop. Any instruction that is not known here means work. The encodings are in volume 2 of Intel's manual.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPIN_LOOP_REACH = 64, SPIN_LOOP_STEPS = 12 }; // bytes on each side of the instruction; instructions in a loop

typedef struct {
    const uint8_t *bytes;
    size_t size, at; // `at` may pass the end, which reads as zeros
    unsigned rex;
} SpinCode;

// Registers are sets of bits.
typedef struct {
    unsigned read, written, address;
    bool loads, tests, branches, jumps;
    size_t target;
} SpinStep;

static inline unsigned spin_byte(SpinCode *code) {
    const size_t at = code->at++;
    return at < code->size ? code->bytes[at] : 0;
}

typedef struct {
    unsigned extension; // the ModRM byte's middle field
    unsigned reg, rm;   // the last is 0 for memory
} SpinOperands;

static inline SpinOperands spin_operands(SpinCode *code, SpinStep *step) {
    const unsigned modrm = spin_byte(code), mode = modrm >> 6, extension = modrm >> 3 & 7;
    const unsigned reg = 1U << (extension | (code->rex & 4) << 1);
    unsigned base = modrm & 7;
    if (mode == 3)
        return (SpinOperands){extension, reg, 1U << (base | (code->rex & 1) << 3)};
    if (base == 4) {
        const unsigned sib = spin_byte(code), index = (sib >> 3 & 7) | (code->rex & 2) << 2;
        step->address = index == 4 ? 0 : 1U << index;
        base = sib & 7;
    }
    const bool has_base = mode != 0 || base != 5;
    step->address |= has_base ? 1U << (base | (code->rex & 1) << 3) : 0;
    step->loads = true;
    code->at += mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
    return (SpinOperands){extension, reg, 0};
}

// Arithmetic, which sets the flags. False if its result goes to memory.
static inline bool spin_compute(SpinStep *step, unsigned first, unsigned second, bool keeps_result) {
    step->read = first | second;
    step->written = keeps_result ? first : 0;
    step->tests = true;
    return first || !keeps_result;
}

static inline bool spin_move(SpinStep *step, unsigned to, unsigned from) {
    step->read = from;
    step->written = to;
    return to != 0;
}

static inline bool spin_branch(SpinCode *code, SpinStep *step, unsigned size, bool is_certain) {
    uint32_t distance = 0;
    for (unsigned i = 0; i < size; i++)
        distance |= spin_byte(code) << 8 * i;
    step->target = code->at + (size_t)(size == 1 ? (int8_t)distance : (int32_t)distance);
    step->jumps = is_certain;
    return step->branches = true;
}

// Those that begin with 0x0f.
static inline bool spin_decode_long(SpinCode *code, SpinStep *step) {
    const unsigned opcode = spin_byte(code);
    if (opcode >> 4 == 8)
        return spin_branch(code, step, 4, false);
    const SpinOperands operands = spin_operands(code, step);
    if (opcode == 0x1f || (opcode == 0xae && operands.rm && operands.extension >= 5)) { // nop, fences
        *step = (SpinStep){0};
        return true;
    }
    if (opcode >> 4 == 9) // setcc
        return spin_move(step, operands.rm, 0);
    return (opcode & ~9U) == 0xb6 && spin_move(step, operands.reg, operands.rm); // movzx, movsx
}

static inline bool spin_decode(SpinCode *code, SpinStep *step) {
    enum { COMPARE_OPERATION = 7, RAX = 1 };
    unsigned opcode = spin_byte(code), wide = 4; // the size of a full immediate
    if (opcode == 0xf3)
        return spin_byte(code) == 0x90;
    if (opcode == 0x66)
        opcode = spin_byte(code), wide = 2;
    code->rex = opcode >> 4 == 4 ? opcode : 0;
    opcode = code->rex ? spin_byte(code) : opcode;
    const unsigned immediate = opcode & 1 ? wide : 1;
    if (opcode == 0x0f)
        return spin_decode_long(code, step);
    if (opcode >> 4 == 7 || opcode == 0xeb || opcode == 0xe9)
        return spin_branch(code, step, opcode == 0xe9 ? 4 : 1, opcode >> 4 != 7);
    if (opcode == 0x90 || opcode == 0x98) // nop, cltq
        return true;
    if ((opcode & ~0x39U) == 4 || (opcode & ~1U) == 0xa8) { // arithmetic and test on RAX and a number
        code->at += immediate;
        return spin_compute(step, RAX, 0, opcode >> 3 < COMPARE_OPERATION);
    }
    const SpinOperands both = spin_operands(code, step);
    const unsigned to = opcode & 2 ? both.reg : both.rm, from = opcode & 2 ? both.rm : both.reg;
    if ((opcode & ~0x3bU) == 0 || (opcode & ~1U) == 0x84) // the same on two operands
        return spin_compute(step, to, from, opcode >> 3 < COMPARE_OPERATION);
    if ((opcode & ~3U) == 0x88 || opcode == 0x63) // mov, movsxd
        return spin_move(step, to, from);
    if ((opcode & ~3U) == 0x80) { // arithmetic with a number
        code->at += opcode == 0x81 ? wide : 1;
        return spin_compute(step, both.rm, 0, both.extension != COMPARE_OPERATION);
    }
    if ((opcode & ~1U) == 0xf6 && both.extension == 0) { // test with a number
        code->at += immediate;
        return spin_compute(step, both.rm, 0, false);
    }
    return opcode == 0xff && both.extension <= 1 && spin_compute(step, both.rm, 0, true); // inc, dec
}

// A register varies if it depends on its own value in the turn before. Earlier turns here only find out which do.
static inline bool spin_only_watches(const SpinStep *steps, size_t count) {
    unsigned varying = 0, loaded = 0;
    bool watches = false;
    for (size_t i = 0; i < count; i++)
        varying |= steps[i].written;
    for (size_t i = 0; i < 3 * count; i++) {
        const SpinStep *step = &steps[i % count];
        const bool varies = (step->read | step->address) & varying, is_loaded = step->loads || step->read & loaded;
        if (i >= 2 * count && (step->address & varying || varying & (varying - 1)))
            return false;
        watches |= i >= 2 * count && step->tests && is_loaded && !varies;
        varying = varies ? varying | step->written : varying & ~step->written;
        loaded = is_loaded ? loaded | step->written : loaded & ~step->written;
    }
    return watches;
}

// Tries each way onwards from `code.at`, after `count` steps, for one that comes back to `start`.
// NOLINTNEXTLINE(misc-no-recursion): at most SPIN_LOOP_STEPS deep
static inline bool spin_follow(SpinCode code, size_t start, SpinStep *steps, size_t count) {
    if (count && code.at == start)
        return spin_only_watches(steps, count);
    if (count == SPIN_LOOP_STEPS || code.at >= code.size)
        return false;
    SpinStep *step = &steps[count];
    *step = (SpinStep){0};
    if (!spin_decode(&code, step) || code.at > code.size)
        return false;
    if (!step->jumps && spin_follow(code, start, steps, count + 1))
        return true;
    code.at = step->target;
    return step->branches && spin_follow(code, start, steps, count + 1);
}

// `at` is where the next instruction begins. An interrupt comes after a slow one, such as a pause, whose two bytes may
// also be the end of an instruction on two registers and a nop.
static inline bool spin_loop_at(const uint8_t *bytes, size_t size, size_t at) {
    if (at >= 3 && at <= size && bytes[at - 2] == 0xf3 && bytes[at - 1] == 0x90 && (bytes[at - 3] & ~2U) != 0x89 &&
        (bytes[at - 3] & ~0x3aU) != 1)
        return true;
    SpinStep steps[SPIN_LOOP_STEPS];
    return spin_follow((SpinCode){bytes, size, at, 0}, at, steps, 0);
}

// A sample is spinning if the code around it only watches memory (spin_loop.h), or if the thread keeps coming back to
// the very same registers and stack in one short piece of code. In longer code that is only a suspicion: it may be an
// interpreter, whose counters are on the heap.
#include "collectors/probe/threading/spins.h"

#ifdef __x86_64__
#include <sys/auxv.h>

#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/spin_loop.h"

enum { PAGE = 4096, LOOP_BYTES = 256, STACK_REACH = 256, LARGEST_FRAME = 1 << 23, VDSO_BYTES = 16384 };

static uint64_t hash_around(uint64_t hash, uint64_t address) {
    return code_hash(hash, address - STACK_REACH, 2 * (size_t)STACK_REACH);
}

// Code that is not optimised counts in its frame, without any register.
static uint64_t state_of(const greg_t *registers) {
    const uint64_t top = (uint64_t)registers[REG_RSP], frame = (uint64_t)registers[REG_RBP];
    const uint64_t hash = hash_around(code_hash_own(0, registers, REG_RIP * sizeof *registers), top);
    return frame - top < LARGEST_FRAME ? hash_around(hash, frame) : hash;
}

// Two samples may agree by chance, so it takes more, and a third of them all.
static bool keeps_repeating(SpinStretch *stretch, uint64_t state) {
    bool is_repeat = false;
    for (unsigned i = 0; i < stretch->count && i < SPINS_STATE_LIMIT; i++)
        is_repeat |= stretch->states[i] == state;
    stretch->states[stretch->count++ % SPINS_STATE_LIMIT] = state;
    stretch->repeat_count += is_repeat;
    return stretch->repeat_count >= 2 && 3 * stretch->repeat_count >= stretch->count;
}

typedef struct {
    uint8_t bytes[2 * SPIN_LOOP_REACH];
    size_t size, at;
} CodeBytes;

// Without the neighbouring page, if need be. Even code may be mapped without the right to read it.
static bool read_code(uint64_t address, CodeBytes *code) {
    const size_t before = address % PAGE, after = PAGE - before;
    *code = (CodeBytes){.size = sizeof code->bytes, .at = SPIN_LOOP_REACH};
    if (code_copy(code->bytes, address - code->at, code->size))
        return true;
    code->at = before < SPIN_LOOP_REACH ? before : SPIN_LOOP_REACH;
    code->size = code->at + (after < SPIN_LOOP_REACH ? after : SPIN_LOOP_REACH);
    return code_copy(code->bytes, address - code->at, code->size);
}

static bool reads_clock(uint64_t address) {
    const uint64_t vdso = getauxval(AT_SYSINFO_EHDR);
    return vdso && address - vdso < VDSO_BYTES;
}

// Right after `lock cmpxchg` or `xchg` on memory, with which locks are taken and given up.
static bool follows_exchange(const CodeBytes *code) {
    const uint8_t *next = code->bytes + code->at;
    return code->at >= 3 && next[-1] < 0x40 && (next[-2] == 0x87 || (next[-2] == 0xb1 && next[-3] == 0x0f));
}

void spins_judge(SpinStretch *stretch, SpoolUnseen *record, const ucontext_t *context, uint64_t ran_ns) {
    const greg_t *registers = context->uc_mcontext.gregs;
    const struct _libc_fpstate *floats = context->uc_mcontext.fpregs;
    const uint64_t address = (uint64_t)registers[REG_RIP];
    CodeBytes code;
    if (!floats || !read_code(address, &code))
        return;
    const uint64_t vector =
        code_hash_own(code_hash_own(0, floats->_xmm, sizeof floats->_xmm), floats->_st, sizeof floats->_st);
    // A system call leaves its return address in RCX. The kernel may be working however alike such samples look.
    const bool is_in_kernel = (uint64_t)registers[REG_RCX] == address;
    const bool goes_on = vector == stretch->vector && !is_in_kernel;
    // Spins that are shorter than a sample show only in what they poll: a clock, a lock, or a call that yields nothing.
    const bool is_plain = vector == stretch->vector || reads_clock(address) || follows_exchange(&code) ||
                          (is_in_kernel && registers[REG_RAX] <= 0);
    if (!goes_on)
        *stretch = (SpinStretch){.vector = vector, .address = address};
    stretch->is_wide |= address - stretch->address + LOOP_BYTES >= 2 * (uint64_t)LOOP_BYTES;
    record->judged_ns += ran_ns;
    if (spin_loop_at(code.bytes, code.size, code.at)) {
        record->spinning_ns += ran_ns;
    } else if (goes_on && keeps_repeating(stretch, state_of(registers))) {
        *(stretch->is_wide ? &record->circling_ns : &record->spinning_ns) += stretch->open_ns + ran_ns;
        record->plain_ns -= stretch->open_plain_ns;
        stretch->open_ns = stretch->open_plain_ns = 0;
    } else {
        record->plain_ns += is_plain ? ran_ns : 0;
        stretch->open_ns += ran_ns;
        stretch->open_plain_ns += is_plain ? ran_ns : 0;
    }
}
#else
void spins_judge(SpinStretch *stretch, SpoolUnseen *record, const ucontext_t *context, uint64_t ran_ns) {
    (void)stretch, (void)record, (void)context, (void)ran_ns;
}
#endif

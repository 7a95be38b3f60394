// A sample is spinning if the code around it only watches memory (spin_loop.h), or if the thread keeps coming back to
// the very same registers and stack in one short piece of code. In longer code that is only a suspicion: it may be an
// interpreter, whose counters are on the heap.
#include "collectors/probe/threading/spins.h"

#ifdef __x86_64__
#include <string.h>
#include <sys/auxv.h>

#include "base/mix.h"
#include "collectors/probe/loader/library.h"
#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/spin_loop.h"

enum { PAGE = 4096, LOOP_BYTES = 256, STACK_REACH = 256, LARGEST_FRAME = 1 << 23, VDSO_BYTES = 16384 };

typedef struct {
    uint64_t first, size;
} Bytes;

// As much as can be read of those within reach of an address. Even code may be mapped without that right.
static Bytes bytes_around(uint64_t address, uint64_t reach) {
    const uint64_t page = address / PAGE, first = address - reach, end = address + reach;
    if (!code_is_readable(page * PAGE))
        return (Bytes){address, 0};
    const uint64_t from = first / PAGE == page || code_is_readable((page - 1) * PAGE) ? first : page * PAGE;
    return (Bytes){from, (end / PAGE == page || code_is_readable((page + 1) * PAGE) ? end : (page + 1) * PAGE) - from};
}

static uint64_t hash_of(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i + sizeof hash <= size; i += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + i, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static uint64_t hash_around(uint64_t hash, uint64_t address) {
    const Bytes bytes = bytes_around(address, STACK_REACH);
    return hash_of(hash, library_pointer(bytes.first), bytes.size);
}

// Code that is not optimised counts in its frame, without any register.
static uint64_t state_of(const greg_t *registers) {
    const uint64_t top = (uint64_t)registers[REG_RSP], frame = (uint64_t)registers[REG_RBP];
    const uint64_t hash = hash_around(hash_of(0, registers, REG_RIP * sizeof *registers), top);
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

static bool is_in_spin_loop(uint64_t address) {
    const Bytes code = bytes_around(address, SPIN_LOOP_REACH);
    return spin_loop_at(library_pointer(code.first), code.size, address - code.first);
}

static bool reads_clock(uint64_t address) {
    const uint64_t vdso = getauxval(AT_SYSINFO_EHDR);
    return vdso && address - vdso < VDSO_BYTES;
}

void spins_judge(SpinStretch *stretch, SpoolUnseen *record, const ucontext_t *context, uint64_t ran_ns) {
    const greg_t *registers = context->uc_mcontext.gregs;
    const struct _libc_fpstate *floats = context->uc_mcontext.fpregs;
    if (!floats)
        return;
    const uint64_t address = (uint64_t)registers[REG_RIP];
    const uint64_t vector = hash_of(hash_of(0, floats->_xmm, sizeof floats->_xmm), floats->_st, sizeof floats->_st);
    const bool is_plain = vector == stretch->vector || reads_clock(address);
    // A system call leaves its return address in RCX. The kernel may be working however alike such samples look.
    const bool goes_on = vector == stretch->vector && (uint64_t)registers[REG_RCX] != address;
    if (!goes_on)
        *stretch = (SpinStretch){.vector = vector, .address = address};
    stretch->is_wide |= address - stretch->address + LOOP_BYTES >= 2 * (uint64_t)LOOP_BYTES;
    record->judged_ns += ran_ns;
    if (is_in_spin_loop(address)) {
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

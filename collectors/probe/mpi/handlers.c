#include "collectors/probe/mpi/handlers.h"

#include "collectors/probe/log.h"
#include "collectors/probe/threading/code.h"

enum { HANDLER_LIMIT = 256 };

PROBE_THREAD_LOCAL bool handlers_have_run;
bool handlers_are_unwrapped;

static Word handlers[HANDLER_LIMIT];

// A handler gets the object, the error code, and up to two more arguments that differ between libraries.
typedef void Relay(Word object, Word code, Word third, Word fourth);

__attribute__((noinline)) static void relay(Word object, Word code, Word third, Word fourth, int index) {
    handlers_have_run = true;
    ((void (*)(Word, Word, ...))abi_pointer(handlers[index]))(object, code, third, fourth);
}

// EACH_256(f) is f(0x00) ... f(0xff).
// clang-format off
#define EACH_16(f, x) f(x##0) f(x##1) f(x##2) f(x##3) f(x##4) f(x##5) f(x##6) f(x##7) \
                      f(x##8) f(x##9) f(x##a) f(x##b) f(x##c) f(x##d) f(x##e) f(x##F)
#define EACH_256(f) EACH_16(f, 0x0) EACH_16(f, 0x1) EACH_16(f, 0x2) EACH_16(f, 0x3) EACH_16(f, 0x4) EACH_16(f, 0x5) \
                    EACH_16(f, 0x6) EACH_16(f, 0x7) EACH_16(f, 0x8) EACH_16(f, 0x9) EACH_16(f, 0xa) EACH_16(f, 0xb) \
                    EACH_16(f, 0xc) EACH_16(f, 0xd) EACH_16(f, 0xe) EACH_16(f, 0xF)
// clang-format on

#define RELAY(index)                                                                                                   \
    static void relay_##index(Word object, Word code, Word third, Word fourth) {                                       \
        relay(object, code, third, fourth, index);                                                                     \
    }
EACH_256(RELAY)

#define RELAY_CASE(index)                                                                                              \
    case index:                                                                                                        \
        return relay_##index;

// Not an array, whose addresses every process would have to relocate.
static Relay *relay_at(int index) {
    switch (index) {
        EACH_256(RELAY_CASE)
    default:
        return NULL;
    }
}

Word handlers_relay(Word handler) {
    if (!handler || code_is_probe(handler))
        return handler;
    for (int i = 0; i < HANDLER_LIMIT; i++) {
        Word taken = 0;
        if (__atomic_compare_exchange_n(&handlers[i], &taken, handler, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
            taken == handler)
            return (Word)relay_at(i);
    }
    const ProbeThread *thread = probe_thread();
    if (!__atomic_exchange_n(&handlers_are_unwrapped, true, __ATOMIC_RELAXED) && thread) {
        probe_fail("The program has more than %d functions that handle MPI errors. Its later calls are only timed.",
                   HANDLER_LIMIT);
        log_cut(thread);
    }
    return handler;
}

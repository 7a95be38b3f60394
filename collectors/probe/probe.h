// The core of the preloaded probe. It alone owns the clock, the state of each thread and the spool; all that measures
// is a module. Code here runs inside users' programs: it needs only libc, never prints, and leaves errno alone.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "collectors/spool/spool.h"

#pragma GCC visibility push(hidden)

// Symbols are hidden unless they have this.
#define PROBE_EXPORT __attribute__((visibility("default")))
// Faster than the default model, and safe in a signal handler.
#define PROBE_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// For a small array or struct that every process touches: among the large ones it would cost a page fault of its own.
#define PROBE_NEAR __attribute__((section(".data")))

// The C library's function of that name, or that of the next library to wrap it; NULL if there is none. It is safe in a
// signal handler, in a child of vfork and in an allocator, and leaves errno and dlerror alone.
__attribute__((cold)) void *probe_next(const char *name);
// Each place looks once, at its first use, so a process pays only for what it calls.
#define PROBE_NEXT_AS(Pointer, name)                                                                                   \
    __extension__({                                                                                                    \
        static __typeof__(Pointer) found;                                                                              \
        __builtin_expect(found != NULL, 1) ? found : (found = (__typeof__(found))probe_next(name));                    \
    })
#define PROBE_NEXT(name) PROBE_NEXT_AS(&(name), #name)

// Begins the definition of an export that gets its name from an asm label: an older C library's headers lack some
// functions, and the macros for large files and fortification rename others.
#define PROBE_WRAPPER(type, name, parameters)                                                                          \
    PROBE_EXPORT type wrapper_##name parameters __asm__(#name);                                                        \
    type wrapper_##name parameters
#define PROBE_WRAPPED(name) PROBE_NEXT_AS(&wrapper_##name, #name)

enum { PROBE_THREAD_LIMIT = 4096 }; // alive at once

// Written only by its own thread. A module keeps its state in a PROBE_THREAD_LOCAL, or in an array by `index`.
typedef struct {
    _Alignas(SPOOL_ALIGNMENT) int index; // 0 is the main thread; that of an ended thread is used again
    bool has_stacks;
    volatile bool in_runtime; // in MPI, in OpenMP's runtime or waiting, so that nested calls and samples do not count
    clockid_t cpu_clock;
    SpoolThread *record;
    SpoolCall *mpi_calls; // NULL until the thread's first MPI call
} ProbeThread;

// Every hook may be NULL. Those with a thread are called on that thread.
typedef struct {
    const char *name;
    // Before main, and again in a forked child, which has a new spool: there, forget all the parent's state without
    // stopping anything that the parent shares. False leaves the module off.
    bool (*process_start)(void);
    // At exit, after the exiting thread's thread_end. Other threads may still be running, and get no thread_end.
    void (*process_end)(void);
    void (*thread_start)(ProbeThread *thread); // the main thread too, but no thread that MPI starts for itself
    void (*thread_end)(ProbeThread *thread);
    void (*window_begin)(ProbeThread *thread);  // MPI_Init is returning
    void (*window_end)(ProbeThread *thread);    // MPI_Finalize was called
    void (*window_reopen)(ProbeThread *thread); // a session began after that
    void (*pause)(ProbeThread *thread);         // the window is about to have a gap, for all threads
    void (*resume)(ProbeThread *thread);
    // Around each outermost MPI call, MPI_Init and MPI_Finalize included. They are the hot path.
    void (*mpi_enter)(ProbeThread *thread);
    void (*mpi_leave)(ProbeThread *thread);
    // The thread's innermost marked path changes, so what it did since the last call belongs to `left` alone. Paths
    // have the numbers of markers/sections.h, and 0 is none.
    void (*marker)(ProbeThread *thread, uint32_t left, uint32_t entered);
} ProbeModule;

extern SpoolProcess *probe_process; // NULL while the probe is off
extern bool probe_clock_is_counter, probe_has_mpi_hooks, probe_has_marker_hooks;
extern volatile bool probe_is_paused; // between probe_pause and probe_resume
extern PROBE_THREAD_LOCAL ProbeThread *probe_current_thread;
extern PROBE_THREAD_LOCAL volatile bool probe_is_in_hook; // so that a signal handler can keep out of its way

// Zeroed memory that is part of the spool file: what is stored there is recorded. `thread` may be NULL.
// Returns NULL if there is no room. Safe in a signal handler.
void *probe_spool_add(uint32_t kind, const ProbeThread *thread, size_t size);
void probe_spool_text(uint32_t kind, const char *text);
// pwrite for the probe's own files, which does not count as the program's output. False, with errno, unless all is
// written.
bool probe_write(int file, const void *bytes, size_t size, uint64_t offset);

typedef void ProbeWork(void *context);
// Runs `work` on a stack of the probe's own, where no signal and no cancellation reaches it, and keeps errno.
void probe_run_aside(ProbeWork *work, void *context);
// The digits that a variable starts with, or `fallback`.
uint64_t probe_number_in(const char *variable, uint64_t fallback);
// Records why something is not measured, as a sentence that becomes a note of the run.
void probe_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Brings the process's latest moment and resource usage up to date. Safe in a signal handler.
void probe_heartbeat(void);

void probe_window_begin(ProbeThread *thread);
void probe_window_end(ProbeThread *thread);
// The time since the window's end becomes a gap in it.
void probe_window_reopen(ProbeThread *thread);
// Begin and end a gap in the whole process's window (MPI_Pcontrol). They do not nest: a repeated call does nothing.
void probe_pause(void);
void probe_resume(void);
void probe_notify_mpi_enter(ProbeThread *thread);
void probe_notify_mpi_leave(ProbeThread *thread);
void probe_notify_marker(ProbeThread *thread, uint32_t left, uint32_t entered);
ProbeThread *probe_thread_adopt(void);
ProbeThread *probe_thread_at(int index);

// The calling thread, or NULL if it is not measured.
static inline ProbeThread *probe_thread(void) {
    ProbeThread *thread = probe_current_thread;
    return __builtin_expect(thread != NULL, 1) ? thread : probe_thread_adopt();
}

static inline uint64_t probe_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// The cycle counter where the kernel trusts it, else nanoseconds.
static inline uint64_t probe_ticks(void) {
#ifdef __x86_64__
    if (__builtin_expect(probe_clock_is_counter, 1))
        return __builtin_ia32_rdtsc();
#endif
    return probe_nanoseconds();
}

// The useful ticks of a thread's record up to `now`, inside the window or not. Any thread may ask.
static inline uint64_t probe_useful(const ProbeThread *thread, uint64_t now) {
    return (uint64_t)spool_stopwatch(__atomic_load_n(&thread->record->useful, __ATOMIC_RELAXED), now);
}

static inline void probe_useful_stop(SpoolThread *record, uint64_t now) {
    __atomic_store_n(&record->useful, spool_stopwatch(record->useful, now), __ATOMIC_RELAXED);
}

static inline void probe_useful_start(SpoolThread *record, uint64_t now) {
    __atomic_store_n(&record->useful, spool_stopwatch(record->useful, now) - (int64_t)now, __ATOMIC_RELAXED);
}

// The moment may be past, though not before the thread last left.
static inline void probe_runtime_enter_at(ProbeThread *thread, uint64_t moment) {
    thread->in_runtime = true;
    thread->record->entered = moment;
    probe_useful_stop(thread->record, moment);
}

// The time between these two is not useful. The second returns it.
static inline void probe_runtime_enter(ProbeThread *thread) {
    probe_runtime_enter_at(thread, probe_ticks());
}

static inline uint64_t probe_runtime_leave(ProbeThread *thread) {
    SpoolThread *record = thread->record;
    const uint64_t now = probe_ticks();
    const uint64_t elapsed = now > record->entered ? now - record->entered : 0;
    record->entered = 0;
    record->runtime += elapsed;
    probe_useful_start(record, now);
    thread->in_runtime = false;
    return elapsed;
}

// Raises a count that threads share above this thread's index.
static inline void probe_raise_count(int *count, const ProbeThread *thread) {
    for (int seen; (seen = __atomic_load_n(count, __ATOMIC_RELAXED)) <= thread->index;)
        __sync_bool_compare_and_swap(count, seen, thread->index + 1);
}

#pragma GCC visibility pop

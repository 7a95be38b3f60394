// The spool's sections about OpenMP and POSIX threads.
#pragma once

#include "collectors/spool/spool.h"

enum {
    SPOOL_CONSTRUCTS = SPOOL_THREADING, // SpoolConstruct[], a hash table; a thread adds one whenever the last is full
    SPOOL_OPENMP_FACT,                  // one OpenmpFact, as a uint32_t
    SPOOL_UNSEEN,                       // SpoolUnseen
};

// Each with its LogCall, and its name, paradigm and role in Score-P's words.
#define CONSTRUCTS(ROW)                                                                                                \
    ROW(IDLE, IDLE, "(idle)", "idle", "idle threads")                                                                  \
    ROW(PARALLEL, PARALLEL, "!$omp parallel", "openmp", "parallel")                                                    \
    ROW(LOOP, WORKSHARE, "!$omp for", "openmp", "loop")                                                                \
    ROW(SECTIONS, WORKSHARE, "!$omp sections", "openmp", "sections")                                                   \
    ROW(SINGLE, WORKSHARE, "!$omp single", "openmp", "single")                                                         \
    ROW(IMPLICIT_BARRIER, IMPLICIT_BARRIER, "!$omp implicit barrier", "openmp", "implicit barrier")                    \
    ROW(BARRIER, BARRIER, "!$omp barrier", "openmp", "barrier")                                                        \
    ROW(CRITICAL, CRITICAL, "!$omp critical", "openmp", "critical")                                                    \
    ROW(ATOMIC, ATOMIC, "!$omp atomic", "openmp", "atomic")                                                            \
    ROW(ORDERED, ORDERED, "!$omp ordered", "openmp", "ordered")                                                        \
    ROW(LOCK, LOCK, "omp_set_lock", "openmp", "wrapper")                                                               \
    ROW(CREATE_TASK, TASK, "!$omp create task", "openmp", "task create")                                               \
    ROW(TASK, TASK, "!$omp task", "openmp", "task")                                                                    \
    ROW(TASKWAIT, TASKWAIT, "!$omp taskwait", "openmp", "taskwait")                                                    \
    ROW(TASKGROUP, TASKGROUP, "!$omp taskgroup", "openmp", "taskwait")                                                 \
    ROW(JOIN, PTHREAD_JOIN, "pthread_join", "pthread", "thread wait")                                                  \
    ROW(MUTEX, PTHREAD_MUTEX, "pthread_mutex_lock", "pthread", "wrapper")                                              \
    ROW(CONDITION, PTHREAD_CONDITION, "pthread_cond_wait", "pthread", "wrapper")                                       \
    ROW(THREAD_BARRIER, PTHREAD_BARRIER, "pthread_barrier_wait", "pthread", "barrier")                                 \
    ROW(YIELD_LOOP, YIELD_LOOP, "(yield loop)", "pthread", "thread wait")                                              \
    ROW(SLEEP_LOOP, SLEEP_LOOP, "(sleep loop)", "pthread", "thread wait")                                              \
    ROW(READ_LOCK, READ_LOCK, "pthread_rwlock_rdlock", "pthread", "wrapper")                                           \
    ROW(WRITE_LOCK, WRITE_LOCK, "pthread_rwlock_wrlock", "pthread", "wrapper")                                         \
    ROW(SPIN_LOCK, SPIN_LOCK, "pthread_spin_lock", "pthread", "wrapper")                                               \
    ROW(SEMAPHORE, SEMAPHORE, "sem_wait", "pthread", "wrapper")                                                        \
    ROW(SEMOP, SEMOP, "semop", "pthread", "wrapper")                                                                   \
    ROW(FUTEX, FUTEX, "futex wait", "pthread", "wrapper")

typedef enum {
    CONSTRUCT_NONE,
#define CONSTRUCT_ID(id, ...) CONSTRUCT_##id,
    CONSTRUCTS(CONSTRUCT_ID)
#undef CONSTRUCT_ID
        CONSTRUCT_COUNT,
} ConstructKind;

// What one thread did at one place. The time is the runtime's: the code inside a construct is sampled.
typedef struct {
    uint64_t place;  // an address in the program, or 0
    uint64_t region; // where the parallel region around its first visit was forked, for a place without a name
    uint64_t visits, ticks;
    uint32_t kind;
    uint32_t is_open; // the thread has been here since SpoolThread.entered
} SpoolConstruct;

typedef enum {
    OPENMP_LOADED,       // the process has a runtime
    OPENMP_WRAPPED,      // it called libgomp
    OPENMP_REPORTED,     // a runtime accepted the probe as its OMPT tool
    OPENMP_SWITCHED_OFF, // by OMP_TOOL
    OPENMP_OTHER_TOOL,   // the user's own OMPT tool comes first
    OPENMP_UNREPORTED,   // a runtime started threads that nothing reports on
    OPENMP_FACT_COUNT,
} OpenmpFact;

// The waiting of one thread, inside the window, that the log does not explain. All but `unordered` is part of its
// useful time.
typedef struct {
    uint64_t judged_ns;     // the CPU time of the samples that were looked at, of which the next three are parts
    uint64_t spinning_ns;   // in a loop that only watches memory
    uint64_t circling_ns;   // in longer code that shows no progress
    uint64_t plain_ns;      // reading the clock, or leaving the vector registers alone: any other spin is among this
    uint64_t blocked_ns;    // asleep in a call that is not wrapped
    uint64_t unordered;     // ticks in measured waits that no thread of this process ended
    uint32_t has_deadlines; // it has waited with a timeout or in a loop of sleeps, in the window or not
} SpoolUnseen;

// OpenMP's teams and tasks, and who waits for whom among them, whichever runtime reports them.
#pragma once

#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/wait.h"

#pragma GCC visibility push(hidden)

enum { TEAM_MEMBER_LIMIT = 1024, TASK_DEPENDENCE_LIMIT = 8 };

// What the members of a parallel region read when they begin.
typedef struct {
    uintptr_t reductions; // GOMP_parallel_reductions reads the first word of the region's data
    void (*body)(void *), *data;
    const void *runtime; // these four are for libgomp's wrappers
    uintptr_t place;
    uint64_t object; // in the log
} TeamOrders;

// A thread uses its teams again, and only what differs is written. So a region that is run often moves no cache line.
typedef struct Team {
    _Alignas(SPOOL_ALIGNMENT) TeamOrders orders;
    const ProbeThread *forker;
    _Alignas(SPOOL_ALIGNMENT) SpoolConstruct *outer; // what the forking thread returns to
    struct Team *next_spare;
    unsigned member_count;
    _Alignas(SPOOL_ALIGNMENT) SpoolThread *members[TEAM_MEMBER_LIMIT]; // by their number in the team
} Team;

// What a task knows from its creation. The numbers are objects in the log.
typedef struct {
    uint64_t start, parent, group, team;
    uintptr_t place;
    unsigned barrier_count;
    bool is_one_of_many; // a taskloop's tasks share a seed
    uint8_t dependence_count, written_mask;
    uint64_t dependences[TASK_DEPENDENCE_LIMIT];
} TaskSeed;

typedef struct Task {
    TaskSeed seed;
    uint64_t object; // its children release it; 0 until it has started
    unsigned group_depth, team_depth;
    SpoolConstruct *suspended_in; // while the thread runs another task
    struct Task *outer;           // of an implicit task
} Task;

// The calling thread's. Outside all regions it is the initial task.
Task *team_task(void);
// Where a runtime was called from. After a tail call that is the probe, and the task's own place stands in.
static inline uintptr_t team_place(uintptr_t caller) {
    return caller + 1 > 1 && !code_is_probe(caller) ? caller : team_task()->seed.place;
}

// A worker's record passes to the forking thread and back in each region, so each asks for it early. The builtin would
// fetch it for reading only, unless compiled for one processor.
static inline void team_claim_record(const SpoolThread *record) {
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(record->dismissed));
#else
    __builtin_prefetch(&record->dismissed, 1);
#endif
}

// The calling thread has left a region's last barrier.
void team_prepare_next(const ProbeThread *thread);
// NULL if there is no memory. The team lives until team_join.
Team *team_fork(ProbeThread *thread, const TeamOrders *orders);
void team_join(ProbeThread *thread, Team *team);
// `count` is needed from the forking thread only.
void team_member_begin(ProbeThread *thread, Team *team, Task *task, unsigned number, unsigned count);
void team_member_end(Task *task);
// Returns what team_barrier_leave is to go back to.
SpoolConstruct *team_barrier_arrive(ProbeThread *thread, ConstructKind kind, uintptr_t place);
void team_barrier_leave(ProbeThread *thread, SpoolConstruct *outer);
// The object that stands for the order of `ordered` and of a doacross loop.
uint64_t team_order(void);

// These take the calling thread's task for the parent. Creating is dated by the caller.
void task_create(ProbeThread *thread, TaskSeed *seed, uintptr_t place);
void task_add_dependence(TaskSeed *seed, const void *address, bool is_written);
void task_acquire_dependences(ProbeThread *thread, const TaskSeed *seed);
void task_acquire_children(ProbeThread *thread);
void task_group_begin(void);
void task_group_end(ProbeThread *thread);
// Suspends the thread's task, and starts or resumes `next`; NULL is the initial task.
void task_switch(ProbeThread *thread, Task *next, bool has_finished);

#pragma GCC visibility pop

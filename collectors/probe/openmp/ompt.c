// The probe as an OMPT tool, for LLVM's and Intel's runtimes. GCC has no omp-tools.h, so the few types and numbers
// needed are declared here; chapter 4 of the OpenMP 5.1 specification fixes them.
#include <stdlib.h>

#include "collectors/probe/log.h"
#include "collectors/probe/openmp/gomp.h"
#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/contention.h"

typedef union {
    uint64_t value;
    void *pointer;
} OmptData;

typedef struct {
    OmptData variable;
    int type;
} OmptDependence;

typedef void OmptFunction(void);
typedef OmptFunction *OmptLookup(const char *name);

typedef struct {
    int (*initialize)(OmptLookup *lookup, int device, OmptData *data);
    void (*finalize)(OmptData *data);
    OmptData data;
} OmptTool;

enum { WAITED_LOCKS = 1021 };
enum { SCOPE_BEGIN = 1, SCOPE_END = 2, SET_SOMETIMES = 3 };
enum { SYNC_IMPLICIT = 2, SYNC_TASKWAIT = 5, SYNC_GROUP, SYNC_REDUCTION, SYNC_WORKSHARE, SYNC_PARALLEL, SYNC_TEAMS };
enum { WORK_LOOP = 1, WORK_SECTIONS, WORK_EXECUTOR, WORK_OTHER, WORK_SCHEDULED_LOOP = 10 };
enum { MUTEX_CRITICAL = 5, MUTEX_ATOMIC, MUTEX_ORDERED };
enum { TASK_COMPLETE = 1, TASK_YIELD, TASK_CANCEL, TASK_DETACH, TASK_SWITCH = 7, TASK_WAIT_COMPLETE };
enum { TASK_EXPLICIT = 4, TASK_TASKWAIT = 16, DEPEND_IN = 1, DEPEND_SOURCE = 5, DEPEND_SINK };

__attribute__((weak)) void __tsan_init(void);

static bool was_first; // the runtime started before the probe, and so may its threads have
// Between mutex_acquire and mutex_acquired: the lock, and whether it is waited for.
static PROBE_THREAD_LOCAL uint64_t wanted_lock;
static PROBE_THREAD_LOCAL bool is_waiting;
static PROBE_THREAD_LOCAL Task outermost_task; // the implicit one, which is too frequent for malloc
static uint64_t waited_since[WAITED_LOCKS];    // by a lock's first waiter

static inline ProbeThread *measured_thread(void) {
    return wait_outside_mpi(was_first ? probe_thread() : probe_current_thread);
}

static uintptr_t place_of(const void *return_address) {
    const uintptr_t caller = (uintptr_t)return_address - 1;
    return code_is_probe(caller) ? gomp_caller : team_place(caller);
}

static void on_parallel_begin(OmptData *task, const void *frame, OmptData *parallel, unsigned size, int flags,
                              const void *return_address) {
    (void)task, (void)frame, (void)size, (void)flags;
    ProbeThread *thread = measured_thread();
    parallel->pointer = thread ? team_fork(thread, &(TeamOrders){.place = place_of(return_address)}) : NULL;
}

static void on_parallel_end(OmptData *parallel, OmptData *task, int flags, const void *return_address) {
    (void)task, (void)flags, (void)return_address;
    ProbeThread *thread = measured_thread();
    if (thread && parallel->pointer)
        team_join(thread, parallel->pointer);
    parallel->pointer = NULL;
}

// A worker's end comes only when it is woken for the next region.
static void on_implicit_task(int endpoint, OmptData *parallel, OmptData *data, unsigned size, unsigned index,
                             int flags) {
    (void)flags;
    ProbeThread *thread = measured_thread();
    if (endpoint == SCOPE_BEGIN) {
        const bool is_member = thread && parallel && parallel->pointer;
        data->pointer = !is_member ? NULL : team_task()->team_depth ? malloc(sizeof(Task)) : &outermost_task;
        if (data->pointer)
            team_member_begin(thread, parallel->pointer, data->pointer, index, size);
        return;
    }
    Task *task = team_task();
    if (!thread || !data->pointer || !task->outer)
        return;
    // A team of one has no barrier, but tasks may follow it.
    if (!thread->in_runtime)
        team_barrier_arrive(thread, CONSTRUCT_IMPLICIT_BARRIER, task->seed.place);
    team_member_end(task);
    if (task != &outermost_task)
        free(task);
    data->pointer = NULL;
}

static void on_sync_region(int kind, int endpoint, OmptData *parallel, OmptData *task, const void *return_address) {
    (void)parallel, (void)task, (void)return_address;
    ProbeThread *thread = kind == SYNC_GROUP ? measured_thread() : NULL;
    if (thread && endpoint == SCOPE_BEGIN)
        task_group_begin();
    else if (thread)
        task_group_end(thread);
}

static void on_sync_wait(int kind, int endpoint, OmptData *parallel, OmptData *task, const void *return_address) {
    (void)task;
    ProbeThread *thread = measured_thread();
    if (!thread || kind == SYNC_REDUCTION)
        return;
    if (kind == SYNC_TASKWAIT || kind == SYNC_GROUP) {
        const ConstructKind construct = kind == SYNC_GROUP ? CONSTRUCT_TASKGROUP : CONSTRUCT_TASKWAIT;
        wait_switch(thread, endpoint == SCOPE_BEGIN ? wait_visit(thread, construct, place_of(return_address)) : NULL);
        if (endpoint == SCOPE_END && kind == SYNC_TASKWAIT)
            task_acquire_children(thread);
    } else if (endpoint == SCOPE_BEGIN) {
        const bool is_implicit = kind == SYNC_IMPLICIT || kind >= SYNC_WORKSHARE;
        team_barrier_arrive(thread, is_implicit ? CONSTRUCT_IMPLICIT_BARRIER : CONSTRUCT_BARRIER,
                            place_of(return_address));
    } else if (parallel && kind != SYNC_PARALLEL && kind != SYNC_TEAMS) { // no work follows a region's last barrier
        team_barrier_leave(thread, NULL);
    } else {
        team_prepare_next(thread);
    }
}

static void on_work(int kind, int endpoint, OmptData *parallel, OmptData *task, uint64_t count,
                    const void *return_address) {
    (void)parallel, (void)task, (void)count;
    ProbeThread *thread = endpoint == SCOPE_BEGIN ? measured_thread() : NULL;
    if (thread && (kind == WORK_LOOP || kind >= WORK_SCHEDULED_LOOP))
        wait_visit(thread, CONSTRUCT_LOOP, place_of(return_address));
    else if (thread && kind <= WORK_OTHER)
        wait_visit(thread, kind == WORK_SECTIONS ? CONSTRUCT_SECTIONS : CONSTRUCT_SINGLE, place_of(return_address));
}

// A taskwait with dependences comes as a task that never runs.
static void on_task_create(OmptData *parent, const void *frame, OmptData *data, int flags, int has_dependences,
                           const void *return_address) {
    (void)parent, (void)frame, (void)has_dependences;
    ProbeThread *thread = flags & (TASK_EXPLICIT | TASK_TASKWAIT) ? measured_thread() : NULL;
    Task *task = data->pointer = thread ? calloc(1, sizeof *task) : NULL;
    if (!task)
        return;
    const uintptr_t place = place_of(return_address);
    if (flags & TASK_TASKWAIT) {
        wait_switch(thread, wait_visit(thread, CONSTRUCT_TASKWAIT, place));
        return;
    }
    wait_visit(thread, CONSTRUCT_CREATE_TASK, place);
    wait_moment(thread);
    task_create(thread, &task->seed, place);
}

static void on_dependences(OmptData *data, const OmptDependence *dependences, int count) {
    ProbeThread *thread = measured_thread();
    Task *task = data->pointer;
    if (!thread || count < 1)
        return;
    if (dependences[0].type == DEPEND_SOURCE || dependences[0].type == DEPEND_SINK) {
        wait_moment(thread);
        (dependences[0].type == DEPEND_SOURCE ? wait_release : wait_acquire)(thread, team_order(), 0);
        return;
    }
    for (int i = 0; task && i < count; i++)
        task_add_dependence(&task->seed, dependences[i].variable.pointer, dependences[i].type != DEPEND_IN);
}

static void on_task_schedule(OmptData *prior, int status, OmptData *next) {
    ProbeThread *thread = measured_thread();
    const bool has_ended = status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH;
    if (!thread || !prior)
        return;
    Task *task = prior->pointer;
    if (status == TASK_WAIT_COMPLETE && task) {
        wait_switch(thread, NULL);
        task_acquire_dependences(thread, &task->seed);
    } else if (next && (has_ended || status == TASK_YIELD || status == TASK_SWITCH)) {
        task_switch(thread, next->pointer, has_ended && task == team_task());
    }
    if ((has_ended || status == TASK_WAIT_COMPLETE) && task && task != team_task() && !task->outer) {
        free(task);
        prior->pointer = NULL;
    }
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                             const void *return_address) {
    (void)hint, (void)implementation;
    ProbeThread *thread = measured_thread();
    const ConstructKind construct = kind == MUTEX_CRITICAL  ? CONSTRUCT_CRITICAL
                                    : kind == MUTEX_ATOMIC  ? CONSTRUCT_ATOMIC
                                    : kind == MUTEX_ORDERED ? CONSTRUCT_ORDERED
                                                            : CONSTRUCT_LOCK;
    SpoolConstruct *visited =
        thread && !thread->in_runtime ? wait_visit(thread, construct, place_of(return_address)) : NULL;
    wanted_lock = lock;
    // A thread waits for its turn in an ordered loop even while nobody is inside.
    if (!(is_waiting = (kind == MUTEX_ORDERED || contention_join(lock)) && visited))
        return;
    wait_switch(thread, visited);
    if (kind == MUTEX_ORDERED)
        wanted_lock = 0;
    else if (*contention_count(lock) <= 2)
        waited_since[lock % WAITED_LOCKS] = thread->record->entered;
}

static ProbeThread *end_waiting(void) {
    ProbeThread *thread = is_waiting ? measured_thread() : NULL;
    if (thread)
        wait_switch(thread, NULL);
    is_waiting = false;
    wanted_lock = 0;
    return thread;
}

void ompt_abandon_lock(void) {
    if (wanted_lock)
        contention_leave(wanted_lock);
    end_waiting();
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *return_address) {
    (void)kind, (void)return_address;
    ProbeThread *thread = end_waiting();
    if (thread)
        wait_acquire(thread, lock, LOG_EXCLUSIVE);
}

// It comes when the lock is already free, and perhaps taken again. So the log must show who had it while that waited.
static void on_mutex_released(int kind, uint64_t lock, const void *return_address) {
    (void)return_address;
    ProbeThread *thread = kind == MUTEX_ORDERED || contention_leave(lock) ? measured_thread() : NULL;
    if (!thread || thread->in_runtime)
        return;
    if (kind != MUTEX_ORDERED) {
        log_moment_since(thread, waited_since[lock % WAITED_LOCKS]);
        wait_acquire(thread, lock, LOG_EXCLUSIVE);
    }
    wait_moment(thread);
    wait_release(thread, lock, LOG_EXCLUSIVE);
}

// The owner of a nestable lock has set it again.
static void on_nest_lock(int endpoint, uint64_t lock, const void *return_address) {
    (void)endpoint, (void)lock, (void)return_address;
    ompt_abandon_lock();
}

static int initialize(OmptLookup *lookup, int device, OmptData *data) {
    (void)device, (void)data;
    // By the numbers of ompt_callbacks_t. A runtime that lacks one that is needed is not measured.
    static const struct {
        int event;
        bool is_needed;
        OmptFunction *callback;
    } callbacks[] = {
        {4, true, (OmptFunction *)on_parallel_end},    {3, true, (OmptFunction *)on_parallel_begin},
        {7, true, (OmptFunction *)on_implicit_task},   {16, true, (OmptFunction *)on_sync_wait},
        {6, true, (OmptFunction *)on_task_schedule},   {5, true, (OmptFunction *)on_task_create},
        {27, true, (OmptFunction *)on_mutex_acquired}, {28, false, (OmptFunction *)on_nest_lock},
        {26, false, (OmptFunction *)on_mutex_acquire}, {17, false, (OmptFunction *)on_mutex_released},
        {23, false, (OmptFunction *)on_sync_region},   {20, false, (OmptFunction *)on_work},
        {18, false, (OmptFunction *)on_dependences},
    };
    int (*set_callback)(int, OmptFunction *) = (int (*)(int, OmptFunction *))lookup("ompt_set_callback");
    for (size_t i = 0; i < sizeof callbacks / sizeof callbacks[0]; i++)
        if (!set_callback ||
            (set_callback(callbacks[i].event, callbacks[i].callback) < SET_SOMETIMES && callbacks[i].is_needed))
            return 0;
    wait_note(OPENMP_REPORTED);
    return 1;
}

static void finalize(OmptData *data) {
    (void)data;
}

// A runtime has room for one tool. It asks the user's own before the probe, and ThreadSanitizer's Archer after it.
void *ompt_offer_tool(void) {
    static OmptTool tool = {initialize, finalize};
    if (__tsan_init) {
        wait_note(OPENMP_OTHER_TOOL);
        return NULL;
    }
    was_first = !probe_process;
    return probe_process || getenv(SPOOL_DIRECTORY_VARIABLE) ? &tool : NULL;
}

// GCC's libgomp has no interface for tools, so the probe wraps the functions that the compiler calls.
#include "collectors/probe/openmp/gomp.h"

#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/contention.h"

// NOLINTBEGIN(performance-no-int-to-ptr): arguments are forwarded as words

typedef GompCall Call;

enum { GOMP_LIMIT = 8, TEST_OFFSET = ENTRY_omp_test_lock - ENTRY_omp_set_lock };

PROBE_THREAD_LOCAL uintptr_t gomp_caller;
static Gomp gomps[GOMP_LIMIT];

// A function ignores the arguments beyond its own.
static inline GompWord forward(const Call *call) {
    return ((GompWord(*)(GompWord, GompWord))call->gomp->functions[call->id])(call->arguments[0], call->arguments[1]);
}

static GompWord forward_all(const Call *call) {
    const GompWord *a = call->arguments;
    return ((GompWord(*)(GompWord, ...))call->gomp->functions[call->id])(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15]);
}

// The thread is left in the region's last barrier, which libgomp enters after this has returned.
static void run_member(void *context) {
    Team *team = context;
    const TeamOrders *orders = &team->orders;
    ProbeThread *thread = wait_outside_mpi(probe_thread());
    if (!thread) {
        orders->body(orders->data);
        return;
    }
    const Gomp *gomp = orders->runtime;
    Task task;
    team_member_begin(thread, team, &task, gomp->thread_number(), thread == team->forker ? gomp->thread_count() : 0);
    orders->body(orders->data);
    team_barrier_arrive(thread, CONSTRUCT_IMPLICIT_BARRIER, orders->place);
    team_member_end(&task);
}

static GompWord run_PARALLEL(Call *call) {
    void *data = (void *)call->arguments[1];
    const GompWord reductions = call->id == ENTRY_GOMP_parallel_reductions ? *(GompWord *)data : 0;
    Team *team = team_fork(
        call->thread, &(TeamOrders){reductions, (void (*)(void *))call->arguments[0], data, call->gomp, call->place});
    if (!team)
        return forward_all(call);
    call->arguments[0] = (GompWord)run_member;
    call->arguments[1] = (GompWord)team;
    const GompWord result = forward_all(call);
    team_join(call->thread, team);
    return result;
}

static GompWord pass_barrier(Call *call, ConstructKind kind) {
    SpoolConstruct *outer = team_barrier_arrive(call->thread, kind, call->place);
    const GompWord result = forward(call);
    team_barrier_leave(call->thread, outer);
    return result;
}

static GompWord run_BARRIER(Call *call) {
    return pass_barrier(call, call->kind);
}

static GompWord run_SHARING_END(Call *call) {
    wait_visit(call->thread, call->kind, call->place);
    return pass_barrier(call, CONSTRUCT_IMPLICIT_BARRIER);
}

static GompWord run_COUNTED(Call *call) {
    wait_visit(call->thread, call->kind, call->place);
    return forward(call);
}

// The thread that is to run the block gets NULL at once. It meets the others in GOMP_single_copy_end.
static GompWord run_COPY(Call *call) {
    wait_visit(call->thread, call->kind, call->place);
    SpoolConstruct *outer = team_barrier_arrive(call->thread, CONSTRUCT_IMPLICIT_BARRIER, call->place);
    const GompWord result = forward(call);
    if (result)
        team_barrier_leave(call->thread, outer);
    else
        wait_switch(call->thread, outer)->visits--;
    return result;
}

// A named critical section is its address. There is one unnamed section, and one lock for all atomics.
static inline uint64_t section_object(const Call *call) {
    return call->arguments[0] ? call->arguments[0] : call->kind * SPOOL_ALIGNMENT;
}

static GompWord wait_in(Call *call, SpoolConstruct *construct) {
    SpoolConstruct *outer = wait_switch(call->thread, construct);
    const GompWord result = forward(call);
    wait_switch(call->thread, outer);
    return result;
}

static GompWord run_WAIT(Call *call) {
    return wait_in(call, wait_construct(call->thread, call->kind, call->place));
}

static GompWord acquire(Call *call, SpoolConstruct *construct, uint64_t object) {
    const GompWord result = wait_in(call, construct);
    wait_acquire(call->thread, object, 0);
    return result;
}

static void release(const Call *call, uint64_t object) {
    wait_moment(call->thread);
    wait_release(call->thread, object, 0);
}

static GompWord run_ACQUIRE(Call *call) {
    return acquire(call, wait_visit(call->thread, call->kind, call->place), team_order());
}

static GompWord run_RELEASE(Call *call) {
    release(call, team_order());
    return forward(call);
}

static GompWord run_DOACROSS(Call *call) {
    SpoolConstruct *outer = wait_switch(call->thread, wait_visit(call->thread, call->kind, call->place));
    forward_all(call);
    wait_switch(call->thread, outer);
    wait_acquire(call->thread, team_order(), 0);
    return 0;
}

static inline GompWord run_ENTER(Call *call) {
    SpoolConstruct *construct = wait_visit(call->thread, call->kind, call->place);
    const uint64_t object = section_object(call);
    return contention_join(object) ? acquire(call, construct, object) : forward(call);
}

static inline GompWord run_EXIT(Call *call) {
    if (contention_leave(section_object(call)))
        release(call, section_object(call));
    return forward(call);
}

static inline GompWord run_SET(Call *call) {
    const GompWord lock = call->arguments[0];
    SpoolConstruct *construct = wait_visit(call->thread, call->kind, call->place);
    if (((int (*)(GompWord))call->gomp->functions[call->id + TEST_OFFSET])(lock))
        return 0;
    contention_join(lock);
    acquire(call, construct, lock);
    contention_leave(lock);
    return 0;
}

// A thread that has just failed is likely to try again, so the release is logged for it.
static inline GompWord run_TEST(Call *call) {
    static PROBE_THREAD_LOCAL GompWord wanted;
    const GompWord lock = call->arguments[0], result = wanted == lock ? run_WAIT(call) : forward(call);
    if (wanted == lock && (int)result)
        wait_acquire(call->thread, lock, 0);
    const GompWord next = (int)result ? 0 : lock;
    if (wanted && wanted != next)
        contention_leave(wanted);
    if (next && wanted != next)
        contention_join(next);
    wanted = next;
    return result;
}

static inline GompWord run_UNSET(Call *call) {
    if (contention_exists(call->arguments[0]))
        release(call, call->arguments[0]);
    return forward(call);
}

#define run_TASK gomp_run_task
#define run_TASKLOOP gomp_run_taskloop

static GompWord run_GROUP_BEGIN(Call *call) {
    task_group_begin();
    return forward(call);
}

static GompWord run_TASKWAIT(Call *call) {
    const GompWord result = wait_in(call, wait_visit(call->thread, call->kind, call->place));
    if (call->kind == CONSTRUCT_TASKGROUP) {
        task_group_end(call->thread);
    } else if (call->arguments[0]) {
        TaskSeed seed = {0};
        gomp_add_dependences(&seed, (void *const *)call->arguments[0]);
        task_acquire_dependences(call->thread, &seed);
    } else {
        task_acquire_children(call->thread);
    }
    return result;
}

// For a call that is not measured.
static GompWord pass_on(Call *call, size_t arity) {
    gomp_caller = call->place;
    const GompWord result = arity > 2 ? forward_all(call) : forward(call);
    if (!call->gomp->is_gnu)
        ompt_abandon_lock();
    return result;
}

#define PARAMETERS_0 void
#define PARAMETERS_1 GompWord a
#define PARAMETERS_2 GompWord a, GompWord b
#define PARAMETERS_4 GompWord a, GompWord b, GompWord c, GompWord d
#define PARAMETERS_5 PARAMETERS_4, GompWord e
#define PARAMETERS_7 PARAMETERS_5, GompWord f, GompWord g
#define PARAMETERS_8 PARAMETERS_7, GompWord h
#define PARAMETERS_10 PARAMETERS_8, GompWord i, GompWord j
#define PARAMETERS_11 PARAMETERS_10, GompWord k
#define PARAMETERS_16 PARAMETERS_11, GompWord l, GompWord m, GompWord n, GompWord o, GompWord p
#define ARGUMENTS_0 0
#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b
#define ARGUMENTS_4 a, b, c, d
#define ARGUMENTS_5 ARGUMENTS_4, e
#define ARGUMENTS_7 ARGUMENTS_5, f, g
#define ARGUMENTS_8 ARGUMENTS_7, h
#define ARGUMENTS_10 ARGUMENTS_8, i, j
#define ARGUMENTS_11 ARGUMENTS_10, k
#define ARGUMENTS_16 ARGUMENTS_11, l, m, n, o, p
#define EACH_GOMP(f, ...)                                                                                              \
    f(0, __VA_ARGS__) f(1, __VA_ARGS__) f(2, __VA_ARGS__) f(3, __VA_ARGS__) f(4, __VA_ARGS__) f(5, __VA_ARGS__)        \
        f(6, __VA_ARGS__) f(7, __VA_ARGS__)

// The function that a region or a task is to run tells its place even after a tail call.
__attribute__((always_inline)) static inline GompWord dispatch(Call *call, GompWord (*run)(Call *), size_t arity) {
    const bool has_body = call->kind == CONSTRUCT_PARALLEL || call->kind == CONSTRUCT_CREATE_TASK;
    call->place = has_body ? call->arguments[0] : team_place(call->place);
    call->thread = call->gomp->is_gnu ? wait_outside_mpi(probe_thread()) : NULL;
    if (!call->thread)
        return pass_on(call, arity);
    if (has_body)
        wait_note(OPENMP_WRAPPED);
    return run(call);
}

#define WRAPPER(index, shape, name, arity, construct)                                                                  \
    static GompWord wrapper_##index##_##name(PARAMETERS_##arity) {                                                     \
        GompWord arguments[(arity) > 2 ? 16 : 2] = {ARGUMENTS_##arity};                                                \
        Call call = {&gomps[index], ENTRY_##name, CONSTRUCT_##construct, NULL, CODE_CALLER, arguments};                \
        return dispatch(&call, run_##shape, arity);                                                                    \
    }
#define GOMP(...) EACH_GOMP(WRAPPER, __VA_ARGS__)
#include "collectors/probe/openmp/gomp.def"

// Of a runtime that reports through OMPT, only the tests of locks are wrapped.
static void wrap(Gomp *gomp, const Library *library, GompEntryId id, const char *name, RedirectFunction *wrapper) {
    if (gomp->is_gnu || (id >= ENTRY_omp_test_lock && id <= ENTRY_omp_test_nest_lock_))
        redirect_function(library, name, wrapper, &gomp->functions[id]);
}

// One beyond the limit is left alone, and its threads then count as those of an unknown runtime.
void gomp_adopt(const Library *library) {
    size_t index = 0;
    while (index < GOMP_LIMIT && gomps[index].runtime.is_loaded)
        index++;
    if (index == GOMP_LIMIT || !library_find(library, "omp_test_lock"))
        return;
    Gomp *gomp = &gomps[index];
    gomp->thread_number = (unsigned (*)(void))library_address(library, "omp_get_thread_num");
    gomp->thread_count = (unsigned (*)(void))library_address(library, "omp_get_num_threads");
    gomp->is_gnu = !library_find(library, "__kmpc_fork_call");
#define CHOICE(own, name) index == (own) ? (RedirectFunction *)wrapper_##own##_##name:
#define GOMP(shape, name, ...) wrap(gomp, library, ENTRY_##name, #name, EACH_GOMP(CHOICE, name) NULL);
#include "collectors/probe/openmp/gomp.def"
    redirect_finish(library, &gomp->runtime);
}
// NOLINTEND(performance-no-int-to-ptr)

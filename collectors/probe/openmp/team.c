// The releases and acquires are those that OTF-CPT uses for its critical path.
#include "collectors/probe/openmp/team.h"

#include <stdlib.h>
#include <string.h>

#include "collectors/probe/threading/code.h"

// An object of the log is a serial number of one thread, with room for these beside it. The top bit keeps it apart
// from the addresses of locks.
enum { TEAM_FORK = 2, TEAM_ORDER = 3, OBJECT_STRIDE = 4, DEPTH_LIMIT = 1024 };

static PROBE_THREAD_LOCAL Task initial_task, *current_task;
static struct {
    _Alignas(SPOOL_ALIGNMENT) uint64_t serial;
    Team *spare, *latest;
} owned[PROBE_THREAD_LIMIT];

static uint64_t object_of(const ProbeThread *thread, uint64_t serial) {
    return UINT64_C(1) << 63 | (uint64_t)thread->index << 48 | serial * OBJECT_STRIDE;
}

static uint64_t new_object(const ProbeThread *thread) {
    return object_of(thread, (uint64_t)2 * DEPTH_LIMIT + owned[thread->index].serial++);
}

// Regions use the same objects again, which is harmless: all that one released came before the next began.
static uint64_t level_object(const ProbeThread *thread, unsigned depth, bool is_team) {
    return object_of(thread, (uint64_t)(depth % DEPTH_LIMIT) * 2 + is_team);
}

static uint64_t barrier_object(const TaskSeed *seed) {
    return seed->team + seed->barrier_count % 2;
}

static uint64_t group_object(const Task *task) {
    return task->group_depth ? mix(task->object, task->group_depth) : task->seed.group;
}

Task *team_task(void) {
    if (current_task)
        return current_task;
    initial_task.object = (uintptr_t)&initial_task;
    initial_task.seed.team = initial_task.object + OBJECT_STRIDE;
    return current_task = &initial_task;
}

// Word by word: a wider load of what was just stored would wait for every earlier store, other cores' lines included.
static bool is_same_region(const TeamOrders *a, const TeamOrders *b) {
    return a->place == b->place && a->body == b->body && a->data == b->data && a->reductions == b->reductions &&
           a->runtime == b->runtime;
}

Team *team_fork(ProbeThread *thread, const TeamOrders *orders) {
    Team *team = owned[thread->index].spare;
    if (!team && (team = aligned_alloc(SPOOL_ALIGNMENT, sizeof *team)))
        memset(team, 0, sizeof *team);
    if (!team)
        return NULL;
    owned[thread->index].spare = team->next_spare;
    owned[thread->index].latest = team;
    const uint64_t object = level_object(thread, team_task()->team_depth, true);
    if (team->forker != thread || team->orders.object != object || !is_same_region(&team->orders, orders)) {
        team->orders = *orders;
        team->orders.object = object;
        team->forker = thread;
    }
    team->member_count = 0;
    team->outer = wait_switch(thread, wait_construct(thread, CONSTRUCT_PARALLEL, orders->place));
    wait_release(thread, object + TEAM_FORK, 0);
    return team;
}

void team_prepare_next(const ProbeThread *thread) {
    const Team *team = owned[thread->index].latest;
    team_claim_record(thread->record);
    for (unsigned i = 1; team && i < team->member_count && i < TEAM_MEMBER_LIMIT; i++)
        if (team->members[i])
            team_claim_record(team->members[i]);
}

void team_join(ProbeThread *thread, Team *team) {
    const uint64_t now = probe_ticks();
    for (unsigned i = 1; i < team->member_count && i < TEAM_MEMBER_LIMIT; i++)
        if (team->members[i])
            __atomic_store_n(&team->members[i]->dismissed, now, __ATOMIC_RELAXED);
    wait_switch_at(thread, team->outer, now);
    team->next_spare = owned[thread->index].spare;
    owned[thread->index].spare = team;
    owned[thread->index].latest = NULL;
    // After a cancellation the members disagree on how many barriers there were.
    wait_acquire(thread, team->orders.object, 0);
    wait_acquire(thread, team->orders.object + 1, 0);
}

void team_member_begin(ProbeThread *thread, Team *team, Task *task, unsigned number, unsigned count) {
    team_claim_record(thread->record);
    if (thread == team->forker)
        team->member_count = count;
    else if (number < TEAM_MEMBER_LIMIT && team->members[number] != thread->record)
        team->members[number] = thread->record;
    Task *outer = team_task();
    // Copied, since GCC clears a struct of this size with a string instruction that is slow to start.
    static const Task blank;
    *task = blank;
    task->seed.team = team->orders.object;
    task->seed.place = team->orders.place;
    task->object = level_object(thread, outer->team_depth, false);
    task->team_depth = outer->team_depth + 1;
    task->outer = outer;
    current_task = task;
    thread->record->roles |= SPOOL_ROLE_OPENMP;
    wait_region = team->orders.place;
    wait_visit(thread, CONSTRUCT_PARALLEL, team->orders.place);
    wait_switch(thread, NULL);
    if (thread != team->forker)
        wait_acquire(thread, team->orders.object + TEAM_FORK, 0);
}

void team_member_end(Task *task) {
    current_task = task->outer;
}

SpoolConstruct *team_barrier_arrive(ProbeThread *thread, ConstructKind kind, uintptr_t place) {
    SpoolConstruct *outer = wait_switch(thread, wait_visit(thread, kind, place));
    wait_release(thread, barrier_object(&team_task()->seed), 0);
    return outer;
}

void team_barrier_leave(ProbeThread *thread, SpoolConstruct *outer) {
    TaskSeed *seed = &team_task()->seed;
    wait_switch(thread, outer);
    wait_acquire(thread, barrier_object(seed), 0);
    seed->barrier_count++;
}

uint64_t team_order(void) {
    return team_task()->seed.team + TEAM_ORDER;
}

void task_create(ProbeThread *thread, TaskSeed *seed, uintptr_t place) {
    const Task *parent = team_task();
    *seed = (TaskSeed){
        .start = new_object(thread),
        .parent = parent->object,
        .group = group_object(parent),
        .team = parent->seed.team,
        .place = place,
        .barrier_count = parent->seed.barrier_count,
    };
    wait_release(thread, seed->start, 0);
}

// Dependences hold between siblings only. Each has two objects: one that writers release, and one for readers.
void task_add_dependence(TaskSeed *seed, const void *address, bool is_written) {
    if (seed->dependence_count == TASK_DEPENDENCE_LIMIT)
        return;
    seed->written_mask |= (uint8_t)(is_written << seed->dependence_count);
    seed->dependences[seed->dependence_count++] = mix(team_task()->object, (uintptr_t)address);
}

static bool writes(const TaskSeed *seed, unsigned dependence) {
    return seed->written_mask >> dependence & 1;
}

void task_acquire_dependences(ProbeThread *thread, const TaskSeed *seed) {
    for (unsigned i = 0; i < seed->dependence_count; i++) {
        wait_acquire(thread, seed->dependences[i], 0);
        if (writes(seed, i))
            wait_acquire(thread, seed->dependences[i] + 1, LOG_LAST);
    }
}

void task_acquire_children(ProbeThread *thread) {
    wait_acquire(thread, team_task()->object, LOG_LAST);
}

void task_group_begin(void) {
    team_task()->group_depth++;
}

void task_group_end(ProbeThread *thread) {
    Task *task = team_task();
    if (!task->group_depth)
        return;
    wait_acquire(thread, group_object(task), LOG_LAST);
    task->group_depth--;
}

static void release_finished(ProbeThread *thread, const TaskSeed *seed) {
    wait_release(thread, seed->parent, 0);
    wait_release(thread, barrier_object(seed), 0);
    if (seed->group)
        wait_release(thread, seed->group, 0);
    for (unsigned i = 0; i < seed->dependence_count; i++)
        wait_release(thread, seed->dependences[i] + !writes(seed, i), 0);
}

void task_switch(ProbeThread *thread, Task *next, bool has_finished) {
    Task *prior = team_task();
    next = next ? next : &initial_task;
    if (next == prior)
        return;
    prior->suspended_in = wait_switch(thread, next->suspended_in);
    next->suspended_in = NULL;
    current_task = next;
    if (has_finished)
        release_finished(thread, &prior->seed);
    if (next->object)
        return;
    next->object = new_object(thread);
    next->team_depth = prior->team_depth + 1;
    wait_visit(thread, CONSTRUCT_TASK, next->seed.place);
    wait_acquire(thread, next->seed.start, next->seed.is_one_of_many ? 0 : LOG_LAST);
    task_acquire_dependences(thread, &next->seed);
}

// OTF2's events of OpenMP and POSIX threads, as the replay's records.
#ifdef HAVE_OTF2
#include "base/text.h"
#include "collectors/import/traces/otf2_walk.h"

typedef enum { OBJECT_FORK, OBJECT_JOIN, OBJECT_BARRIER, OBJECT_LOCK, OBJECT_TASK, OBJECT_START, OBJECT_END } Object;

static uint64_t object_of(Object kind, uint64_t first, uint64_t second) {
    return mix(mix(mix(0, kind), first), second);
}

uint16_t otf2_threads_call(const TraceRegion *region) {
    static const uint16_t by_role[] = {[OTF2_REGION_ROLE_BARRIER] = LOG_CALL_BARRIER,
                                       [OTF2_REGION_ROLE_IMPLICIT_BARRIER] = LOG_CALL_IMPLICIT_BARRIER,
                                       [OTF2_REGION_ROLE_CRITICAL] = LOG_CALL_CRITICAL,
                                       [OTF2_REGION_ROLE_ATOMIC] = LOG_CALL_ATOMIC,
                                       [OTF2_REGION_ROLE_ORDERED] = LOG_CALL_ORDERED,
                                       [OTF2_REGION_ROLE_TASK_CREATE] = LOG_CALL_TASK,
                                       [OTF2_REGION_ROLE_TASK_WAIT] = LOG_CALL_TASKWAIT};
#define CALL_NAME(id, name) name,
    static const char *const names[] = {LOG_CALLS(CALL_NAME)};
    const char *name = region->region.name;
    for (size_t i = 0; region->paradigm == OTF2_PARADIGM_PTHREAD && i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return (uint16_t)(LOG_LAST_MPI_CALL + 1 + i);
    if (region->paradigm != OTF2_PARADIGM_OPENMP)
        return TRACE_USEFUL;
    if (text_starts(name, "omp_") && text_ends(name, "_lock"))
        return LOG_CALL_LOCK;
    return region->role < COUNT_OF(by_role) && by_role[region->role] ? by_role[region->role] : TRACE_USEFUL;
}

uint64_t otf2_threads_barrier(Walk *walk) {
    if (!walk->teams.count)
        return 0;
    const OTF2_CommRef team = walk->teams.items[walk->teams.count - 1].comm;
    const bool is_odd = map_get(&walk->barriers, mix(0, team)) != NULL;
    map_set(&walk->barriers, mix(0, team), is_odd ? NULL : walk);
    return object_of(OBJECT_BARRIER, team, is_odd);
}

static OTF2_CallbackCode release(Walk *walk, uint64_t time, uint64_t object, uint8_t flags) {
    otf2_walk_advance(walk, time);
    otf2_walk_log(walk, (LogRecord){LOG_MOMENT, .ticks = walk->now});
    otf2_walk_log(walk, (LogRecord){LOG_RELEASE, flags, .object = object});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode acquire(Walk *walk, uint64_t time, uint64_t object, uint8_t flags) {
    otf2_walk_advance(walk, time);
    otf2_walk_complete(walk, (LogRecord){LOG_ACQUIRE, flags, .object = object});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_fork(EVENT, UNUSED OTF2_Paradigm model, UNUSED uint32_t threads) {
    Walk *walk = data;
    release(walk, time, object_of(OBJECT_FORK, where, 0), 0);
    otf2_walk_switch(walk, LOG_CALL_PARALLEL);
    const size_t node = walk->frames.count ? walk->frames.items[walk->frames.count - 1].node : NO_INDEX;
    if (walk->location->thread == 0 && !walk->teams.count &&
        (!walk->forks.count || walk->forks.items[walk->forks.count - 1].node != node))
        LIST_PUSH(&walk->forks, (WalkFork){walk->now, node});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_join(EVENT, UNUSED OTF2_Paradigm model) {
    acquire(data, time, object_of(OBJECT_JOIN, where, 0), 0);
    otf2_walk_switch(data, otf2_walk_call(data));
    return OTF2_CALLBACK_SUCCESS;
}

static size_t latest_fork(const Walk *walk) {
    size_t low = 0;
    for (size_t high = walk->forks.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (walk->forks.items[middle].ticks <= walk->now)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? walk->forks.items[low - 1].node : NO_INDEX;
}

static OTF2_CallbackCode on_team_begin(EVENT, OTF2_CommRef team) {
    Walk *walk = data;
    const TraceComm *comm = otf2_trace_find(walk->trace, DEFINED_COMM, team);
    const TraceLocation *first = comm ? otf2_trace_member(walk->trace, comm->groups[0], 0) : NULL;
    const uint64_t master = first ? first->id : where;
    if (!walk->has_begun) // a worker is idle until it is given work
        otf2_walk_switch(walk, LOG_CALL_IDLE);
    walk->has_begun = true;
    acquire(walk, time, object_of(OBJECT_FORK, master, 0), 0);
    otf2_walk_switch(walk, TRACE_USEFUL);
    LIST_PUSH(&walk->teams, (WalkTeam){team, master, latest_fork(walk)});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_end(EVENT, UNUSED OTF2_CommRef team) {
    Walk *walk = data;
    if (!walk->teams.count)
        return OTF2_CALLBACK_SUCCESS;
    const uint64_t master = walk->teams.items[--walk->teams.count].master;
    release(walk, time, object_of(OBJECT_JOIN, master, 0), 0);
    otf2_walk_switch(walk, master == where ? LOG_CALL_PARALLEL : LOG_CALL_IDLE);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_lock(EVENT, OTF2_Paradigm model, uint32_t lock, UNUSED uint32_t order) {
    return acquire(data, time, object_of(OBJECT_LOCK, model, lock), LOG_EXCLUSIVE);
}

static OTF2_CallbackCode on_unlock(EVENT, OTF2_Paradigm model, uint32_t lock, UNUSED uint32_t order) {
    return release(data, time, object_of(OBJECT_LOCK, model, lock), LOG_EXCLUSIVE);
}

static OTF2_CallbackCode on_task_create(EVENT, OTF2_CommRef team, uint32_t creator, uint32_t generation) {
    return release(data, time, object_of(OBJECT_TASK, team, (uint64_t)creator << 32 | generation), LOG_FRESH);
}

static OTF2_CallbackCode on_task_switch(EVENT, OTF2_CommRef team, uint32_t creator, uint32_t generation) {
    return acquire(data, time, object_of(OBJECT_TASK, team, (uint64_t)creator << 32 | generation), LOG_LAST);
}

static OTF2_CallbackCode on_create(EVENT, OTF2_CommRef contingent, uint64_t sequence) {
    return release(data, time, object_of(OBJECT_START, contingent, sequence), 0);
}

static OTF2_CallbackCode on_begin(EVENT, OTF2_CommRef contingent, uint64_t sequence) {
    return acquire(data, time, object_of(OBJECT_START, contingent, sequence), LOG_LAST);
}

static OTF2_CallbackCode on_end(EVENT, OTF2_CommRef contingent, uint64_t sequence) {
    Walk *walk = data;
    release(walk, time, object_of(OBJECT_END, contingent, sequence), 0);
    otf2_walk_log(walk, (LogRecord){LOG_THREAD_END, .ticks = walk->now});
    walk->has_begun = false; // another thread may take over the location
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_wait(EVENT, OTF2_CommRef contingent, uint64_t sequence) {
    return acquire(data, time, object_of(OBJECT_END, contingent, sequence), LOG_LAST);
}

void otf2_threads_listen(OTF2_EvtReaderCallbacks *callbacks) {
    ON_EVENT(ThreadFork, on_fork);
    ON_EVENT(ThreadJoin, on_join);
    ON_EVENT(ThreadTeamBegin, on_team_begin);
    ON_EVENT(ThreadTeamEnd, on_team_end);
    ON_EVENT(ThreadAcquireLock, on_lock);
    ON_EVENT(ThreadReleaseLock, on_unlock);
    ON_EVENT(ThreadTaskCreate, on_task_create);
    ON_EVENT(ThreadTaskSwitch, on_task_switch);
    ON_EVENT(ThreadCreate, on_create);
    ON_EVENT(ThreadBegin, on_begin);
    ON_EVENT(ThreadEnd, on_end);
    ON_EVENT(ThreadWait, on_wait);
}
#endif

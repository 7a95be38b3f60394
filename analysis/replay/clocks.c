// The stopwatches of a thread, and the stamps that carry them to others.
#include <string.h>

#include "analysis/replay/engine.h"

static size_t running_scope_count(const Track *track) {
    return track->is_paused || track->weight == 0 ? 0 : track->open_count;
}

static void add_to_bins(Replay *result, ThreadCursor *thread, double from_s, double to_s) {
    ReplayBin *bins = result->bins + thread->location * result->bin_count;
    for (; thread->bin + 1 < result->bin_count; thread->bin++) {
        const double edge_s = (double)(thread->bin + 1) * result->bin_s;
        if (to_s <= edge_s)
            break;
        if (from_s < edge_s) {
            bins[thread->bin].seconds[thread->state] += edge_s - from_s;
            from_s = edge_s;
        }
    }
    bins[thread->bin].seconds[thread->state] += to_s - from_s;
}

void clocks_advance(Engine *engine, ThreadCursor *thread) {
    const Track *track = thread->track;
    const double from_s = thread->at_s, seconds = (track->now_s - from_s) * track->weight;
    thread->at_s = track->now_s;
    if (seconds <= 0 || track->is_paused)
        return;
    if (thread == track->threads)
        engine->result.logged_s += track->now_s - from_s;
    const double useful_s = thread->state == REPLAY_USEFUL ? seconds : 0;
    const double outside_openmp_s = thread->state == REPLAY_IN_MPI ? seconds : useful_s;
    for (size_t i = 0; i < track->open_count; i++) {
        Clocks *clocks = &thread->clocks[track->open_scopes[i]];
        clocks->elapsed_s += seconds;
        clocks->useful_s += useful_s;
        clocks->chains.process_path += useful_s;
        clocks->chains.ideal += useful_s;
        clocks->chains.omp_ideal += outside_openmp_s;
    }
    if (thread->state == REPLAY_USEFUL)
        path_extend(&engine->paths, &thread->path,
                    thread->location * engine->result.scope_count + engine_innermost_scope(track), seconds);
    if (thread->state != REPLAY_ABSENT)
        add_to_bins(&engine->result, thread, from_s, track->now_s);
}

void clocks_advance_all(Engine *engine, Track *track) {
    for (size_t i = 0; i < track->process->thread_count; i++) {
        booking_add(engine, &track->threads[i]);
        clocks_advance(engine, &track->threads[i]);
    }
}

static Stamp *new_stamp(Engine *engine, uint32_t cause, Path path, double real_s) {
    Stamp *stamp = pool_take(&engine->stamps);
    stamp->references = 1;
    stamp->cause = cause;
    stamp->path = 0;
    stamp->real_s = real_s;
    path_assign(&engine->paths, &stamp->path, path);
    return stamp;
}

Stamp *clocks_stamp(Engine *engine, const ThreadCursor *thread, StampReach reach) {
    Stamp *stamp = new_stamp(engine, thread->location, thread->path, engine_real_s(thread->track));
    for (size_t i = 0; i < engine->result.scope_count; i++) {
        const Clocks *clocks = &thread->clocks[i];
        const ReplayChains *own = &clocks->chains;
        stamp->chains[i] =
            reach == STAMP_LOCAL ? *own : (ReplayChains){0, own->ideal, own->omp_ideal - clocks->elapsed_s};
    }
    return stamp;
}

void clocks_drop(Engine *engine, Stamp *stamp) {
    if (!stamp || --stamp->references)
        return;
    path_assign(&engine->paths, &stamp->path, 0);
    pool_give(&engine->stamps, stamp);
}

void clocks_raise(ReplayChains *chains, const ReplayChains *other, double omp_offset_s) {
    chains->process_path = MAX_OF(chains->process_path, other->process_path);
    chains->ideal = MAX_OF(chains->ideal, other->ideal);
    chains->omp_ideal = MAX_OF(chains->omp_ideal, other->omp_ideal + omp_offset_s);
}

void clocks_join(Engine *engine, Stamp **into, Stamp *from) {
    Stamp *stamp = *into;
    if (!stamp || !from) {
        *into = stamp ? stamp : clocks_share(from);
        return;
    }
    if (stamp->references > 1) {
        Stamp *copy = new_stamp(engine, stamp->cause, stamp->path, stamp->real_s);
        memcpy(copy->chains, stamp->chains, engine->result.scope_count * sizeof *copy->chains);
        stamp->references--;
        *into = stamp = copy;
    }
    stamp->real_s = MAX_OF(stamp->real_s, from->real_s);
    if (from->chains[REPLAY_WHOLE].ideal > stamp->chains[REPLAY_WHOLE].ideal) {
        stamp->cause = from->cause;
        path_assign(&engine->paths, &stamp->path, from->path);
    }
    for (size_t i = 0; i < engine->result.scope_count; i++)
        clocks_raise(&stamp->chains[i], &from->chains[i], 0);
}

// Only running clocks are raised: a wait outside a region is no part of that region.
void clocks_merge(Engine *engine, ThreadCursor *thread, const Stamp *stamp, WaitKind kind) {
    const size_t count = running_scope_count(thread->track);
    if (!stamp || !count)
        return;
    const double lead_s = stamp->chains[REPLAY_WHOLE].ideal - thread->clocks[REPLAY_WHOLE].chains.ideal;
    if (lead_s > 0) {
        thread->wait_s += lead_s;
        thread->cause = stamp->cause;
        thread->wait_kind = kind;
        path_assign(&engine->paths, &thread->path, stamp->path);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t scope = thread->track->open_scopes[i];
        Clocks *clocks = &thread->clocks[scope];
        clocks_raise(&clocks->chains, &stamp->chains[scope], kind == WAIT_THREADS ? 0 : clocks->elapsed_s);
    }
}

static uint64_t object_key(const ThreadCursor *thread, const LogRecord *record) {
    return mix(mix(0, thread->track->index), record->object);
}

static SyncObject *find_object(Engine *engine, uint64_t key) {
    SyncObject *object = map_get(&engine->object_map, key);
    if (!object) {
        object = pool_take(&engine->objects);
        *object = (SyncObject){0};
        map_set(&engine->object_map, key, object);
    }
    return object;
}

static void release(Engine *engine, ThreadCursor *thread, SyncObject *object) {
    clocks_advance(engine, thread);
    Stamp *stamp = clocks_stamp(engine, thread, STAMP_LOCAL);
    clocks_join(engine, &object->stamp, stamp);
    clocks_drop(engine, stamp);
    object->owner = NULL;
}

void clocks_release(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    SyncObject *object = find_object(engine, object_key(thread, record));
    if (record->flags & LOG_EXCLUSIVE && object->owner && object->owner != thread)
        return; // the next owner has done it already
    if (record->flags & LOG_FRESH) {
        clocks_drop(engine, object->stamp);
        object->stamp = NULL;
    }
    release(engine, thread, object);
}

void clocks_acquire(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    const uint64_t key = object_key(thread, record);
    const bool is_lock = record->flags & LOG_EXCLUSIVE;
    SyncObject *object = is_lock ? find_object(engine, key) : map_get(&engine->object_map, key);
    if (!object)
        return;
    if (is_lock) {
        if (object->owner && object->owner != thread)
            release(engine, object->owner, object);
        object->owner = thread;
    }
    clocks_merge(engine, thread, object->stamp, WAIT_THREADS);
    if (record->flags & LOG_LAST) {
        clocks_drop(engine, object->stamp);
        pool_give(&engine->objects, object);
        map_set(&engine->object_map, key, NULL);
    }
}

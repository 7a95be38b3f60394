// Runs each process until it needs something that another has not done yet, and then turns to another.
#include <stdlib.h>

#include "analysis/replay/engine.h"

enum {
    BUFFERED_EVENTS = 512 * 1024, // over all locations
    SMALLEST_BUFFER = 64,
    LARGEST_BUFFER = 4096,
    TIMELINE_CELLS = 256 * 1024,
    FEWEST_BINS = 8,
    MOST_BINS = 1024,
    FAR_AHEAD = 1024,                  // with this backlog a process runs only when no other can
    BACKLOG_BYTES = 256 * 1024 * 1024, // and with this much it is not followed further
};

static void start_track(Engine *engine, const ReplaySource *source, size_t index, size_t first_location) {
    Arena *arena = &engine->arena;
    const ReplayProcess *process = &source->processes[index];
    const size_t scope_count = engine->result.scope_count;
    const uint64_t ticks = MAX_OF(process->window_end, process->window_begin) - process->window_begin;
    Track *track = &engine->tracks[index];
    *track = (Track){.process = process,
                     .index = index,
                     .threads = ARENA_NEW(arena, ThreadCursor, process->thread_count),
                     .end_s = (double)ticks * process->tick_s,
                     .open_scopes = ARENA_NEW(arena, uint16_t, scope_count),
                     .open_count = 1,
                     .weight = 1,
                     .depths = ARENA_NEW(arena, uint32_t, scope_count)};
    for (size_t i = 0; i < process->thread_count; i++)
        track->threads[i] = (ThreadCursor){.track = track,
                                           .location = (uint32_t)(first_location + i),
                                           .state = i ? REPLAY_ABSENT : REPLAY_USEFUL,
                                           .has_begun = i == 0,
                                           .clocks = ARENA_NEW(arena, Clocks, scope_count)};
    const size_t share = BUFFERED_EVENTS / engine->result.location_count;
    stream_open(&track->stream, source, first_location, process->thread_count,
                CLAMP(share, SMALLEST_BUFFER, LARGEST_BUFFER), arena);
    engine_enqueue(&engine->ready, track);
}

static void start(Engine *engine, const ReplaySource *source) {
    Replay *result = &engine->result;
    for (size_t i = 0; i < source->process_count; i++)
        result->location_count += source->processes[i].thread_count;
    result->scope_count = 1 + MIN_OF(source->region_count, REPLAY_REGION_LIMIT);
    const size_t share = TIMELINE_CELLS / MAX_OF(result->location_count, 1);
    result->bin_count = CLAMP(share, FEWEST_BINS, MOST_BINS);
    result->bins = ARENA_NEW(engine->result_arena, ReplayBin, result->location_count * result->bin_count);
    engine->paths.place_count = result->location_count * result->scope_count;
    engine->stamps = (Pool){&engine->arena, sizeof(Stamp) + result->scope_count * sizeof(ReplayChains)};
    engine->operations = (Pool){&engine->arena, sizeof(Operation)};
    engine->objects = (Pool){&engine->arena, sizeof(SyncObject)};
    matching_start(engine);
    engine->track_count = source->process_count;
    engine->tracks = ARENA_NEW(&engine->arena, Track, source->process_count);
    for (size_t i = 0, location = 0; i < source->process_count; location += source->processes[i++].thread_count) {
        start_track(engine, source, i, location);
        result->bin_s = MAX_OF(result->bin_s, engine->tracks[i].end_s / (double)result->bin_count);
    }
    holds_align_clocks(engine);
}

// Call once the thread has left its latest call.
static void count_unfollowed(ThreadCursor *thread) {
    thread->unfollowed_s += thread->is_unfollowed ? thread->blocked_s * thread->track->weight : 0;
    thread->lock_s += thread->has_targets ? thread->call_s * thread->track->weight : 0;
    thread->is_unfollowed = thread->has_targets = false;
}

static void end_track(Engine *engine, Track *track, bool is_cut) {
    if (!is_cut)
        track->now_s = track->end_s;
    engine->result.is_cut |= track->now_s < track->end_s;
    engine->has_lost_events |= is_cut;
    clocks_advance_all(engine, track);
    track->has_ended = true;
    track->blocked_on = NULL;
}

// The log of a process that died inside a call lacks nothing but what that call started.
static void end_in_last_call(Track *track) {
    for (ThreadCursor *thread = track->threads; thread < track->threads + track->process->thread_count; thread++) {
        if (thread->state == REPLAY_IN_MPI) {
            thread->unfollowed_s += track->end_s - thread->entered_s;
            track->now_s = track->end_s;
        }
    }
}

static void change_region(Engine *engine, Track *track, const LogRecord *record) {
    if (record->id >= engine->result.scope_count - 1)
        return;
    const uint16_t scope = (uint16_t)(record->id + 1);
    uint32_t *depth = &track->depths[scope];
    const bool changes = record->kind == LOG_REGION_BEGIN ? (*depth)++ == 0 : *depth && --*depth == 0;
    if (!changes)
        return;
    clocks_advance_all(engine, track);
    size_t kept = 0;
    for (size_t i = 0; i < track->open_count; i++)
        if (track->open_scopes[i] != scope)
            track->open_scopes[kept++] = track->open_scopes[i];
    if (*depth)
        track->open_scopes[kept++] = scope;
    track->open_count = kept;
}

static void change_state(ThreadCursor *thread, const LogRecord *record) {
    if (thread->state != REPLAY_IN_MPI)
        count_unfollowed(thread);
    const bool is_in_call = thread->state == REPLAY_IN_MPI || thread->state == REPLAY_IN_OPENMP;
    thread->call_s = is_in_call ? thread->at_s - thread->entered_s : 0;
    thread->unbooked_s =
        record->kind == LOG_THREAD_END ? 0 : thread->unbooked_s + thread->call_s * thread->track->weight;
    if (thread->call_s > thread->longest_call_s) {
        thread->longest_call_s = thread->call_s;
        thread->longest_call = thread->call;
    }
    thread->blocked_s += thread->call_s;
    if (record->kind == LOG_ENTER) {
        thread->blocked_s = thread->is_empty_call ? thread->blocked_s : 0;
        thread->is_empty_call = true;
        thread->state = record->call <= LOG_LAST_MPI_CALL ? REPLAY_IN_MPI : REPLAY_IN_OPENMP;
        thread->call = record->call;
        thread->entered_s = thread->at_s;
    } else {
        thread->state = record->kind == LOG_THREAD_END ? REPLAY_ABSENT : REPLAY_USEFUL;
    }
}

// No log shows who ended a loop on a flag. It is taken to be the thread of the process whose chain is longest.
static void follow_leader(Engine *engine, ThreadCursor *thread) {
    const Track *track = thread->track;
    ThreadCursor *leader = thread;
    double longest_s = thread->clocks[REPLAY_WHOLE].chains.ideal;
    for (ThreadCursor *other = track->threads; other < track->threads + track->process->thread_count; other++) {
        const double pending_s = other->state == REPLAY_USEFUL ? track->now_s - other->at_s : 0;
        const double chain_s = other->clocks[REPLAY_WHOLE].chains.ideal + pending_s;
        leader = chain_s > longest_s ? other : leader;
        longest_s = MAX_OF(longest_s, chain_s);
    }
    clocks_release(engine, leader, &(LogRecord){.object = UINT64_MAX});
    clocks_acquire(engine, thread, &(LogRecord){.flags = LOG_LAST, .object = UINT64_MAX});
}

static void pass_time(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    Track *track = thread->track;
    const ReplayProcess *process = track->process;
    if (record->ticks > process->window_begin) {
        const double now_s = (double)(record->ticks - process->window_begin) * process->tick_s;
        track->now_s = CLAMP(now_s, track->now_s, track->end_s);
    }
    if (thread->wait_s > 0 || thread->holder)
        booking_add(engine, thread);
    clocks_advance(engine, thread);
    if (!thread->has_begun)
        thread->state = REPLAY_USEFUL;
    thread->has_begun = true;
    if (record->kind <= LOG_THREAD_END) {
        change_state(thread, record);
        if (record->kind == LOG_LEAVE && (thread->call == LOG_CALL_YIELD_LOOP || thread->call == LOG_CALL_SLEEP_LOOP))
            follow_leader(engine, thread);
    } else if (record->kind == LOG_REGION_BEGIN || record->kind == LOG_REGION_END) {
        change_region(engine, track, record);
    } else if (record->kind == LOG_PAUSE || record->kind == LOG_RESUME) {
        clocks_advance_all(engine, track);
        track->is_paused = record->kind == LOG_PAUSE;
    } else if (record->kind == LOG_CUT && !(record->flags && engine->plan.window_count)) {
        engine->result.has_gaps |= record->flags != 0;
        end_track(engine, track, true);
    }
}

// False if the process cannot get past the event yet.
static bool play(Engine *engine, ThreadCursor *thread, const LogRecord *record, bool is_retry) {
    thread->is_empty_call &= record->kind <= LOG_LAST_TIMED;
    if (thread->track->weight == 0 && record->kind >= LOG_SEND && record->kind <= LOG_DONE)
        return true;
    switch (record->kind) {
    case LOG_SEND:
        matching_send(engine, thread, record);
        return true;
    case LOG_REQUEST:
        thread->send_request = *record;
        return true;
    case LOG_RECEIVE:
    case LOG_PROBE:
        matching_receive(engine, thread, record);
        return true;
    case LOG_COLLECTIVE:
        if (record->flags == LOG_SOME_TO_ALL && !holds_keep_order(engine, thread, record))
            return false;
        matching_collective(engine, thread, record);
        return true;
    case LOG_UNORDERED:
        engine->result.unordered_count++;
        thread->is_unfollowed = true;
        return true;
    case LOG_DONE:
        return operation_finish_request(engine, thread, record);
    case LOG_TARGET:
        matching_target(engine, thread, record);
        return true;
    case LOG_COMM_SIZE:
        thread->track->communicator_size = *record;
        return true;
    case LOG_COMM:
        matching_define(engine, thread->track, record);
        return true;
    case LOG_RELEASE:
        clocks_release(engine, thread, record);
        return true;
    case LOG_ACQUIRE:
        clocks_acquire(engine, thread, record);
        return true;
    default:
        if (!is_retry)
            pass_time(engine, thread, record);
        if (record->kind <= LOG_LEAVE && (!is_retry || thread->track->is_ordered) &&
            !holds_keep_order(engine, thread, record))
            return false;
        return record->kind != LOG_LEAVE || !thread->blocking || operation_finish_call(engine, thread);
    }
}

// Call for each record that has been played.
static void follow_plan(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    Track *track = thread->track;
    track->balance += log_balance(record);
    if (thread != track->threads || track->next_change == engine->plan.changes.count)
        return;
    track->epoch += log_epochs(record);
    WeightChange *change = &engine->plan.changes.items[track->next_change];
    if (record->kind != LOG_LEAVE || track->epoch != change->epoch)
        return;
    clocks_advance_all(engine, track);
    if (track->weight == 0 || change->weight == 0)
        change->balance += track->balance;
    track->weight = change->weight;
    track->next_change++;
}

// Up to the end of a batch, so that no process gets far ahead unnoticed.
static void run_track(Engine *engine, Track *track) {
    EventStream *stream = &track->stream;
    if (track->next_event == stream->count) {
        track->next_event = 0;
        if (!stream_next_batch(stream)) {
            const bool lacks_log = !stream->position && engine->result.location_count > 1;
            if (track->process->is_partial && !stream->is_damaged)
                end_in_last_call(track);
            end_track(engine, track, track->process->is_partial || stream->is_damaged || lacks_log);
            return;
        }
    }
    for (; track->next_event < stream->count && !track->has_ended; track->next_event++) {
        const ReplayEvent *event = &stream->events[track->next_event];
        track->is_retrying = !play(engine, &track->threads[event->thread], &event->record, track->is_retrying);
        if (track->is_retrying)
            return;
        engine->result.event_count++;
        if (engine->plan.window_count)
            follow_plan(engine, &track->threads[event->thread], &event->record);
    }
    if (track->backlog * (engine->stamps.size + sizeof(Operation)) > BACKLOG_BYTES)
        end_track(engine, track, true);
    if (!track->has_ended && track->backlog > FAR_AHEAD)
        agenda_postpone(engine, track, engine_real_s(track));
    else if (!track->has_ended)
        engine_enqueue(&engine->ready, track);
}

static Track *dequeue(TrackQueue *queue) {
    Track *track = queue->first;
    if (track)
        queue->first = track->next_in_queue;
    return track;
}

// When no process can run. After a cut, those that wait have reached the end of what is known. Otherwise an event
// has no partner, and the others are waiting for the process that met it, which is the one that is least far on.
static Track *find_stuck(Engine *engine) {
    Track *earliest = NULL;
    for (size_t i = 0; i < engine->track_count; i++) {
        Track *track = &engine->tracks[i];
        if (track->blocked_on && engine->has_lost_events)
            end_track(engine, track, true);
        else if (track->blocked_on && (!earliest || track->now_s < earliest->now_s))
            earliest = track;
    }
    return earliest;
}

static Track *next_track(Engine *engine) {
    if (!engine->ready.first && !engine->ordered_count)
        matching_choose(engine);
    Track *track = engine->ready.first ? dequeue(&engine->ready) : agenda_next(engine);
    track = track ? track : find_stuck(engine);
    if (track && track->blocked_on) {
        const ReplayEvent *event = &track->stream.events[track->next_event];
        operation_give_up(engine, &track->threads[event->thread], &event->record);
    }
    return track;
}

// Returns the thread on which the longest ideal chain ends.
static const ThreadCursor *gather_scope(Engine *engine, size_t index) {
    ReplayScope *scope = &engine->result.scopes[index];
    scope->length_s = ARENA_NEW(engine->result_arena, double, engine->track_count);
    scope->useful_s = ARENA_NEW(engine->result_arena, double, engine->result.location_count);
    const ThreadCursor *last = NULL;
    for (size_t i = 0; i < engine->track_count; i++) {
        const Track *track = &engine->tracks[i];
        scope->length_s[i] = track->threads[0].clocks[index].elapsed_s;
        for (size_t j = 0; j < track->process->thread_count; j++) {
            const Clocks *clocks = &track->threads[j].clocks[index];
            scope->useful_s[track->threads[j].location] = clocks->useful_s;
            last = clocks->chains.ideal > scope->chains.ideal ? &track->threads[j] : last;
            clocks_raise(&scope->chains, &clocks->chains, 0);
        }
    }
    return last;
}

static void gather(Engine *engine) {
    Replay *result = &engine->result;
    Arena *arena = engine->result_arena;
    result->scopes = ARENA_NEW(arena, ReplayScope, result->scope_count);
    result->path_s = ARENA_NEW(arena, double, engine->paths.place_count);
    const ThreadCursor *last = gather_scope(engine, REPLAY_WHOLE);
    if (last)
        path_sum(&engine->paths, last->path, result->path_s);
    for (size_t i = 1; i < result->scope_count; i++)
        gather_scope(engine, i);
    result->reached_s = ARENA_NEW(arena, double, engine->track_count);
    for (size_t i = 0; i < engine->track_count; i++) {
        result->reached_s[i] = engine->tracks[i].now_s;
        result->unmatched_count += engine->has_lost_events ? 0 : engine->tracks[i].backlog;
        for (size_t j = 0; j < engine->tracks[i].process->thread_count; j++) {
            ThreadCursor *thread = &engine->tracks[i].threads[j];
            count_unfollowed(thread);
            // Where some lock is exclusive, any call on a window may have waited for its holder.
            result->unfollowed_s =
                MAX_OF(result->unfollowed_s, thread->unfollowed_s + (result->unordered_count ? thread->lock_s : 0));
        }
    }
    for (size_t i = 0; i < engine->wait_map.capacity; i++)
        if (engine->wait_map.slots[i].value)
            ARENA_PUSH(arena, &result->waits, *(const ReplayWait *)engine->wait_map.slots[i].value);
}

static Replay run_plan(const ReplaySource *source, WindowPlan plan, Arena *arena) {
    Engine engine = {.result_arena = arena, .plan = plan};
    start(&engine, source);
    for (Track *track = next_track(&engine); track; track = next_track(&engine))
        run_track(&engine, track);
    gather(&engine);
    const Map *maps[] = {&engine.channel_map, &engine.meeting_map, &engine.prefix_map,     &engine.request_map,
                         &engine.object_map,  &engine.wait_map,    &engine.wait_times_map, &engine.member_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        free(maps[i]->slots);
    free(engine.paths.nodes.items);
    arena_free(&engine.arena);
    return engine.result;
}

Replay replay_run(const ReplaySource *source, Arena *arena) {
    return run_plan(source, (WindowPlan){0}, arena);
}

// A message that crosses the end of a window would make all later ones meet the wrong receive.
Replay replay_run_windows(const ReplaySource *source, Arena *arena) {
    const WindowPlan plan = windows_plan(source, arena);
    if (plan.window_count < 2)
        return (Replay){0};
    Replay result = run_plan(source, plan, arena);
    bool is_matched = result.unmatched_count == 0;
    for (size_t i = 0; i < plan.changes.count; i++)
        is_matched &= plan.changes.items[i].balance == 0;
    result.window_count = is_matched ? plan.window_count : 0;
    return result;
}

#ifdef HAVE_OTF2
#include "collectors/import/traces/otf2_walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"

enum { EVENTS_AT_ONCE = 64 * 1024 };

void otf2_walk_log(Walk *walk, LogRecord record) {
    if (walk->location->type == OTF2_LOCATION_TYPE_CPU_THREAD)
        event_file_add(walk->file, record);
}

static WalkFrame *top(const Walk *walk) {
    return walk->frames.count ? &walk->frames.items[walk->frames.count - 1] : NULL;
}

void otf2_walk_count(Walk *walk, size_t metric, double amount) {
    if (top(walk))
        walk->values.items[top(walk)->node * walk->metric_count + metric] += amount;
}

void otf2_walk_advance(Walk *walk, uint64_t time) {
    TraceProcess *process = walk->location->process;
    time = MAX_OF(time, walk->now);
    otf2_walk_count(walk, TRACE_TIME, (double)(time - walk->now));
    walk->now = time;
    process->first_tick = MIN_OF(process->first_tick, time);
    process->last_tick = MAX_OF(process->last_tick, time);
    if (!walk->has_begun)
        otf2_walk_log(walk, (LogRecord){LOG_THREAD_BEGIN, .ticks = time});
    walk->has_begun = true;
}

uint16_t otf2_walk_call(const Walk *walk) {
    return top(walk) ? top(walk)->call : TRACE_USEFUL;
}

void otf2_walk_switch(Walk *walk, uint16_t call) {
    if (call == walk->call)
        return;
    walk->call = call;
    otf2_walk_log(walk, (LogRecord){call == TRACE_USEFUL ? LOG_LEAVE : LOG_ENTER, .call = call, .ticks = walk->now});
    if (call != TRACE_USEFUL)
        return;
    for (size_t i = 0; i < walk->completed.count; i++)
        otf2_walk_log(walk, walk->completed.items[i]);
    walk->completed.count = 0;
}

void otf2_walk_complete(Walk *walk, LogRecord record) {
    if (walk->call != TRACE_USEFUL) {
        LIST_PUSH(&walk->completed, record);
        return;
    }
    otf2_walk_log(walk, (LogRecord){LOG_LEAVE, .ticks = walk->now});
    otf2_walk_log(walk, record);
}

// Only regions that are entered get a number, since every MPI function is defined.
static void classify(Trace *trace, TraceRegion *region) {
    const char *name = region->region.name;
    region->is_classified = trace->has_regions = true;
    region->frame = sink_region(trace->sink, &region->region);
    region->call = otf2_threads_call(region);
    if (region->paradigm == OTF2_PARADIGM_MPI ||
        (region->paradigm == OTF2_PARADIGM_UNKNOWN && text_starts(name, "MPI_"))) {
        const size_t call = names_add(&trace->log.mpi_calls, trace->arena, name);
        region->call = (uint16_t)MIN_OF(call, LOG_LAST_MPI_CALL);
        trace->uses_mpi = true;
    } else if (region->paradigm == OTF2_PARADIGM_USER && region->role != OTF2_REGION_ROLE_ARTIFICIAL) {
        region->scope = (uint32_t)names_add(&trace->log.regions, trace->arena,
                                            text_equal(name, REGION_ALL) ? REGION_ALL " (marked)" : name);
    }
}

// A team's workers continue the call path of its master.
static size_t visit(Walk *walk, const TraceRegion *region) {
    const size_t parent = top(walk) ? top(walk)->node : walk->teams.count ? walk->teams.items[0].caller : NO_INDEX;
    const size_t node = sink_node(walk->trace->sink, parent, region->frame);
    while (walk->values.count < (node + 1) * walk->metric_count)
        LIST_PUSH(&walk->values, 0);
    if (walk->values.items[node * walk->metric_count + TRACE_VISITS]++ == 0)
        LIST_PUSH(&walk->visited, node);
    return node;
}

// As in a profile, only time and visits are kept where they are zero everywhere.
static void store_values(Walk *walk) {
    const Trace *trace = walk->trace;
    for (; walk->visited.count; walk->visited.count--) {
        const size_t node = walk->visited.items[walk->visited.count - 1];
        double *values = &walk->values.items[node * walk->metric_count];
        values[TRACE_TIME] *= trace->tick_s;
        for (size_t i = 0; i < walk->metric_count; values[i++] = 0) {
            if (values[i] != 0 || i == TRACE_TIME)
                sink_add(trace->sink, walk->metrics[i], node, walk->index, values[i]);
            if (i >= TRACE_FIRST_COUNTER)
                trace->counters.items[i - TRACE_FIRST_COUNTER]->total += values[i];
        }
    }
}

// No event says what these wait for.
static bool hides_its_cause(const TraceRegion *region) {
    const char *name = region->region.name;
    return region->role == OTF2_REGION_ROLE_TASK_WAIT || text_equal(name, "MPI_Probe") ||
           text_equal(name, "MPI_Mprobe");
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef id) {
    Walk *walk = data;
    TraceRegion *region = otf2_trace_find(walk->trace, DEFINED_REGION, id);
    if (!region)
        return OTF2_CALLBACK_INTERRUPT;
    if (!region->is_classified)
        classify(walk->trace, region);
    otf2_walk_advance(walk, time);
    // What an MPI function calls is part of it.
    WalkFrame frame = {region, visit(walk, region),
                       otf2_walk_call(walk) <= LOG_LAST_MPI_CALL ? otf2_walk_call(walk) : region->call};
    if (frame.call == LOG_CALL_BARRIER || frame.call == LOG_CALL_IMPLICIT_BARRIER)
        frame.barrier = otf2_threads_barrier(walk);
    LIST_PUSH(&walk->frames, frame);
    region->open_count++;
    otf2_walk_switch(walk, frame.call);
    if (frame.barrier)
        otf2_walk_log(walk, (LogRecord){LOG_RELEASE, .object = frame.barrier});
    if (region->scope)
        otf2_walk_log(walk, (LogRecord){LOG_REGION_BEGIN, .id = region->scope - 1, .ticks = walk->now});
    if (region->call <= LOG_LAST_MPI_CALL && text_equal(region->region.name, "MPI_Finalize"))
        walk->location->process->replay.window_end = walk->now;
    walk->trace->unfollowed += region->call != TRACE_USEFUL && hides_its_cause(region);
    return OTF2_CALLBACK_SUCCESS;
}

static void pop(Walk *walk) {
    const WalkFrame frame = walk->frames.items[--walk->frames.count];
    TraceRegion *region = frame.region;
    region->open_count--;
    if (frame.barrier)
        otf2_walk_complete(walk, (LogRecord){LOG_ACQUIRE, .object = frame.barrier});
    otf2_walk_switch(walk, otf2_walk_call(walk));
    if (top(walk) && top(walk)->barrier) // back from a task, which the barrier waits for too
        otf2_walk_log(walk, (LogRecord){LOG_RELEASE, .object = top(walk)->barrier});
    if (region->scope)
        otf2_walk_log(walk, (LogRecord){LOG_REGION_END, .id = region->scope - 1, .ticks = walk->now});
    if (region->call <= LOG_LAST_MPI_CALL &&
        (text_equal(region->region.name, "MPI_Init") || text_equal(region->region.name, "MPI_Init_thread")))
        walk->location->process->replay.window_begin = walk->now;
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef id) {
    Walk *walk = data;
    const TraceRegion *region = otf2_trace_find(walk->trace, DEFINED_REGION, id);
    otf2_walk_advance(walk, time);
    size_t depth = region && region->open_count ? walk->frames.count : 0;
    while (depth && walk->frames.items[depth - 1].region != region)
        depth--;
    walk->trace->misnested += !depth || depth != walk->frames.count;
    while (depth && walk->frames.count >= depth)
        pop(walk);
    return OTF2_CALLBACK_SUCCESS;
}

// A reading comes just before the enter or leave that it belongs to.
static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef id, uint8_t count, const OTF2_Type *types,
                                   const OTF2_MetricValue *values) {
    Walk *walk = data;
    const TraceMetric *metric = otf2_trace_find(walk->trace, DEFINED_METRIC, id);
    for (size_t i = 0; metric && i < MIN_OF(count, metric->count); i++) {
        TraceMember *member = metric->members[i];
        if (!member || member->index == NO_INDEX)
            continue;
        const double value = types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                             : types[i] == OTF2_TYPE_INT64 ? (double)values[i].signed_int
                                                           : (double)values[i].unsigned_int;
        // A counter that falls or leaps has wrapped around.
        const double rise = value - walk->readings[member->index];
        if (!isnan(rise) && rise != 0)
            otf2_walk_count(walk, TRACE_FIRST_COUNTER + member->index,
                            sink_amount(walk->trace->sink, member->metric.name, rise) * member->scale);
        walk->readings[member->index] = value;
        member->is_read = true;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program(EVENT, OTF2_StringRef name, UNUSED uint32_t count,
                                    UNUSED const OTF2_StringRef *arguments) {
    Trace *trace = ((Walk *)data)->trace;
    trace->program = trace->program ? trace->program : files_base_name(otf2_trace_text(trace, name));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_pause(EVENT, OTF2_MeasurementMode mode) {
    Walk *walk = data;
    otf2_walk_advance(walk, time);
    otf2_walk_log(walk, (LogRecord){mode == OTF2_MEASUREMENT_OFF ? LOG_PAUSE : LOG_RESUME, .ticks = walk->now});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp end) {
    Trace *trace = ((Walk *)data)->trace;
    trace->flush_s += end > time ? (double)(end - time) * trace->tick_s : 0;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_unwound(EVENT, UNUSED OTF2_CallingContextRef context, UNUSED uint32_t distance) {
    ((Walk *)data)->trace->samples++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_sample(EVENT, OTF2_CallingContextRef context, uint32_t distance,
                                   UNUSED OTF2_InterruptGeneratorRef generator) {
    return on_unwound(where, time, position, data, attributes, context, distance);
}

static const char *own_file(const Walk *walk, const char *suffix) {
    return arena_format(walk->trace->arena, "/%" PRIu64 "%s", walk->location->id, suffix);
}

static bool damaged(const Walk *walk, const char *suffix) {
    return otf2_trace_damaged(walk->trace, own_file(walk, suffix));
}

// These map the location's ids to the global ones. The format makes them optional, but Score-P always needs them.
static bool read_local_definitions(const Walk *walk) {
    OTF2_Reader *archive = walk->trace->reader;
    OTF2_DefReader *reader = OTF2_Reader_GetDefReader(archive, walk->location->id);
    if (!reader)
        return !text_starts(walk->trace->creator, "Score-P") || damaged(walk, ".def");
    uint64_t count = 0;
    const uint64_t most = otf2_trace_most_records(walk->trace, own_file(walk, ".def"));
    const bool ok = OTF2_Reader_ReadLocalDefinitions(archive, reader, most, &count) == OTF2_SUCCESS && count < most;
    OTF2_Reader_CloseDefReader(archive, reader);
    return ok || damaged(walk, ".def");
}

static bool read_events(Walk *walk, const OTF2_EvtReaderCallbacks *callbacks, const char *name) {
    const Trace *trace = walk->trace;
    const uint64_t expected = walk->location->event_count; // some writers leave it 0
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(trace->reader, walk->location->id);
    if (!reader)
        return !expected || damaged(walk, ".evt");
    if (!read_local_definitions(walk))
        return false;
    OTF2_Reader_RegisterEvtCallbacks(trace->reader, reader, callbacks, walk);
    const uint64_t most = otf2_trace_most_records(trace, own_file(walk, ".evt"));
    uint64_t total = 0, count = EVENTS_AT_ONCE;
    bool ok = true;
    while (ok && count == EVENTS_AT_ONCE) {
        const double share = expected ? (double)total / (double)expected : 0;
        if (!task_progress(name, ((double)walk->index + share) / (double)trace->locations.count))
            return task_check(trace->error);
        ok = OTF2_Reader_ReadLocalEvents(trace->reader, reader, EVENTS_AT_ONCE, &count) == OTF2_SUCCESS;
        total += count;
        // The library may read a truncated file in circles.
        ok = ok && total <= most && (!expected || total < expected + EVENTS_AT_ONCE);
    }
    OTF2_Reader_CloseEvtReader(trace->reader, reader);
    return (ok && total >= expected) || damaged(walk, ".evt");
}

static void forget_process(Walk *walk) {
    walk->trace->unfollowed += walk->posted.count;
    free(walk->posted.slots);
    walk->posted = (Map){0};
    walk->forks.count = 0;
}

static bool walk_location(Walk *walk, const OTF2_EvtReaderCallbacks *callbacks, const char *name) {
    TraceLocation *location = walk->location = walk->trace->locations.items[walk->index];
    if (location->thread == 0) {
        forget_process(walk);
        location->process->first_tick = UINT64_MAX;
    }
    walk->now = walk->frames.count = walk->teams.count = walk->completed.count = 0;
    walk->has_begun = false;
    walk->call = TRACE_USEFUL;
    for (size_t i = 0; i < walk->trace->counters.count; i++)
        walk->readings[i] = NAN;
    location->first_record = walk->file->count;
    const bool ok = read_events(walk, callbacks, name);
    walk->trace->left_open += walk->frames.count > 0;
    while (walk->frames.count)
        pop(walk);
    if (walk->call != LOG_CALL_IDLE)
        otf2_walk_log(walk, (LogRecord){LOG_THREAD_END, .ticks = walk->now});
    store_values(walk);
    location->record_count = walk->file->count - location->first_record;
    free(walk->barriers.slots);
    walk->barriers = (Map){0};
    return ok && event_file_flush(walk->file, walk->trace->error);
}

static void add_metrics(Walk *walk) {
    static const Metric built_in[TRACE_FIRST_COUNTER] = {{"time", "s", AGGREGATE_SUM, ORIGIN_MEASURED},
                                                         {"visits", "", AGGREGATE_SUM, ORIGIN_MEASURED},
                                                         {"bytes_sent", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED},
                                                         {"bytes_received", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED}};
    const Trace *trace = walk->trace;
    walk->metric_count = TRACE_FIRST_COUNTER + trace->counters.count;
    walk->metrics = ARENA_NEW(trace->arena, size_t, walk->metric_count);
    for (size_t i = 0; i < walk->metric_count; i++)
        walk->metrics[i] =
            sink_metric(trace->sink, i < TRACE_FIRST_COUNTER ? &built_in[i]
                                                             : &trace->counters.items[i - TRACE_FIRST_COUNTER]->metric);
}

bool otf2_walk_all(Trace *trace, EventFile *file, const char *name) {
    for (size_t i = 0; i < trace->locations.count; i++)
        OTF2_Reader_SelectLocation(trace->reader, trace->locations.items[i]->id);
    OTF2_Reader_OpenDefFiles(trace->reader);
    OTF2_Reader_OpenEvtFiles(trace->reader);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    ON_EVENT(Enter, on_enter);
    ON_EVENT(Leave, on_leave);
    ON_EVENT(Metric, on_metric);
    ON_EVENT(ProgramBegin, on_program);
    ON_EVENT(MeasurementOnOff, on_pause);
    ON_EVENT(BufferFlush, on_flush);
    ON_EVENT(CallingContextEnter, on_unwound);
    ON_EVENT(CallingContextSample, on_sample);
    otf2_mpi_listen(callbacks);
    otf2_threads_listen(callbacks);
    names_add(&trace->log.regions, trace->arena, "");
    names_add(&trace->log.mpi_calls, trace->arena, "unknown");
    Walk walk = {trace, file, .readings = ARENA_NEW(trace->arena, double, trace->counters.count)};
    add_metrics(&walk);
    bool ok = true;
    for (; ok && walk.index < trace->locations.count; walk.index++)
        ok = walk_location(&walk, callbacks, name);
    forget_process(&walk);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    free(walk.values.items);
    free(walk.visited.items);
    free(walk.forks.items);
    free(walk.frames.items);
    free(walk.teams.items);
    free(walk.completed.items);
    return ok;
}
#endif

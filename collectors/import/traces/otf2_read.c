// Stores what the events of an OTF2 archive add up to, and their replay.
#include "collectors/import/traces/otf2_read.h"

#ifdef HAVE_OTF2
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "collectors/import/traces/otf2_walk.h"

typedef struct {
    const Trace *trace;
    EventFile *file;
} TraceFeed;

static void store_locations(const Trace *trace, Sink *sink) {
    for (size_t i = 0; i < trace->locations.count; i++) {
        const TraceLocation *location = trace->locations.items[i];
        const char *kind = i < trace->thread_count                       ? "thread"
                           : location->type == OTF2_LOCATION_TYPE_METRIC ? "metric"
                                                                         : "device";
        sink_location(sink, &(Location){location->process->rank, location->thread, kind, location->process->host, -1});
    }
}

static void store_counters(const Trace *trace, Sink *sink) {
    for (size_t i = 0; i < trace->counters.count; i++) {
        const TraceMember *member = trace->counters.items[i];
        if (member->is_hardware && member->is_read)
            sink_count(sink, member->metric.name, member->total / (double)trace->processes.count);
    }
    sink_end_pass(sink, ORIGIN_MEASURED, "");
}

static size_t feed_events(void *context, size_t index, uint64_t position, LogRecord *events, size_t capacity) {
    const TraceFeed *feed = context;
    const TraceLocation *location = feed->trace->locations.items[index];
    const size_t definitions = location->thread ? 0 : location->process->communicators.count;
    if (position < definitions) {
        const size_t count = MIN_OF(capacity, definitions - position);
        memcpy(events, location->process->communicators.items + position, count * sizeof *events);
        return count;
    }
    position -= definitions;
    return event_file_read(feed->file, location->first_record + position, events,
                           MIN_OF(capacity, location->record_count - position));
}

static void replay_trace(Trace *trace, EventFile *file) {
    ReplayProcess *processes = ARENA_NEW(trace->arena, ReplayProcess, trace->processes.count);
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        const ReplayProcess *marked = &process->replay;
        processes[i] = (ReplayProcess){
            marked->thread_count, trace->tick_s, marked->window_begin ? marked->window_begin : process->first_tick,
            marked->window_end ? marked->window_end : process->last_tick, .host = process->host};
    }
    const ReplaySource source = {processes, trace->processes.count, trace->log.regions.count - 1, feed_events,
                                 &(TraceFeed){trace, file}};
    trace->log.replay = replay_run(&source, trace->arena);
}

static void store_replay(Trace *trace, Sink *sink) {
    const Replay *replay = &trace->log.replay;
    trace->log.threads = ARENA_NEW(trace->arena, ReplayThread, trace->thread_count);
    double *useful_s = ARENA_NEW(trace->arena, double, trace->locations.count);
    for (size_t i = 0, processes = 0; i < trace->locations.count; i++) {
        useful_s[i] = i < trace->thread_count ? replay->scopes[REPLAY_WHOLE].useful_s[i] : (double)NAN;
        processes += trace->locations.items[i]->thread == 0;
        if (i < trace->thread_count)
            trace->log.threads[i] = (ReplayThread){processes - 1, true};
    }
    sink_values(sink, sink_metric(sink, &(Metric){"useful", "s", AGGREGATE_SUM, ORIGIN_MEASURED}), NODE_WHOLE_RUN,
                useful_s);
    PopTimes times = replay_times(&trace->log, REPLAY_WHOLE);
    if (replay_leaves_doubt(sink, replay, &times))
        log_coverage_forget_chains(&times);
    if (times.of[POP_RUNTIME] > 0)
        pop_times_write(sink, REGION_ALL, &times, NULL);
    replay_store(sink, &trace->log, 1);
    if (replay->unmatched_count)
        sink_note(sink, "pop", "Operations without a partner in the trace: %s. Any waiting in them counts as transfer.",
                  number_count((double)replay->unmatched_count).text);
    if (trace->unfollowed)
        sink_note(sink, "pop",
                  "Probes, task waits, one-sided synchronisations and unfinished requests, which the replay cannot "
                  "follow: %s. Any waiting in them counts as transfer or OpenMP overhead.",
                  number_count((double)trace->unfollowed).text);
    if (trace->log.regions.count > replay->scope_count)
        sink_note(sink, "pop", "Only the first %d user regions have efficiencies.", REPLAY_REGION_LIMIT);
}

static void store_notes(const Trace *trace, Sink *sink) {
    if (trace->other_metrics)
        sink_note(sink, "import", "Metrics left out, since they do not add up along call paths: %zu.",
                  trace->other_metrics);
    if (trace->samples)
        sink_note(sink, "", "Call-stack samples and unwound calls are left out: %zu.", trace->samples);
    if (trace->misnested)
        sink_note(sink, "", "Regions left out of order: %zu. The times of their call paths are inexact.",
                  trace->misnested);
    if (trace->left_open)
        sink_note(sink, "", "Locations whose events end inside a region: %zu. The run may have ended early.",
                  trace->left_open);
    if (trace->flush_s > 0)
        sink_note(sink, "",
                  "The tracer spent %.3g s writing its buffers during the run, which distorts times and waits.",
                  trace->flush_s);
}

static bool store_run(Trace *trace, EventFile *file, const char *name) {
    Sink *sink = trace->sink;
    Run *run = sink_begin_run(sink, "otf2");
    store_locations(trace, sink);
    if (!otf2_walk_all(trace, file, name))
        return false;
    if (!trace->has_regions)
        return error_set(trace->error,
                         trace->samples
                             ? "it holds only call-stack samples; trace again without SCOREP_ENABLE_UNWINDING"
                             : "no region is entered in this trace; check that the measurement finished");
    run->app = trace->program ? trace->program : run->app;
    run->machine = trace->machine ? trace->machine : run->machine;
    run->status = trace->left_open ? RUN_PARTIAL : RUN_COMPLETE;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        if (process->last_tick > process->first_tick)
            run->wall_s = fmax(run->wall_s, (double)(process->last_tick - process->first_tick) * trace->tick_s);
    }
    if (*trace->creator)
        sink_set(sink, "creator", trace->creator);
    store_counters(trace, sink);
    otf2_traffic_store(trace, sink);
    store_notes(trace, sink);
    if (trace->uses_mpi || trace->processes.count == 1) {
        replay_trace(trace, file);
        if (trace->log.replay.is_cut)
            sink_note(sink, "pop",
                      "Serialisation and transfer are unknown: too many messages were in flight to replay the trace.");
        else
            store_replay(trace, sink);
    }
    sink_end_run(sink);
    return event_file_flush(file, trace->error);
}

bool otf2_read(const char *anchor, Input *input, Sink *sink, Error *error) {
    Trace trace = {&input->arena, error, sink};
    EventFile *file = ARENA_NEW(trace.arena, EventFile, 1);
    const bool ok =
        event_file_open(file, error) && otf2_trace_open(&trace, anchor) && store_run(&trace, file, input->name);
    otf2_trace_close(&trace);
    event_file_close(file);
    return ok;
}
#endif

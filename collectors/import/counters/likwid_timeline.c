//   # HWThreads: 0|1
//   # GID|MetricsCount|CpuCount|Total runtime [s]|NAME|NAME...     for each group, in order; or EventCount
//   GID COUNT THREADS TIME VALUE...                                each name's values for all threads, then the next's
//
// With -O or -o, commas or blanks take the place of the bars.
#include "collectors/import/counters/likwid_timeline.h"

#include <math.h>
#include <string.h>

#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"
#include "collectors/import/counters/likwid_work.h"

#define HEADER "# GID"
#define TIME_COLUMN "Total runtime [s]"

enum { LEADING_FIELDS = 4 };

typedef struct {
    LineFields names;
    bool has_events;
    double seconds; // in which it was counted
    double *sums;   // by name, then thread; a rate or ratio is weighted by its intervals
} TimelineGroup;

typedef struct {
    Input *input;
    CounterRun counters;
    LIST(TimelineGroup) groups;
    double time; // of the last line
} LikwidTimeline;

bool likwid_timeline_is_in(const char *head) {
    const char *header = strstr(head, HEADER);
    return header && strstr(header, "CpuCount") && strstr(header, TIME_COLUMN);
}

static bool adds_up(const TimelineGroup *group, const char *name) {
    return group->has_events || text_ends(name, "[s]") || text_ends(name, "Bytes]") || text_ends(name, "[J]");
}

// "# HWThreads: 0|1", or in older versions "# Cores: 0|1".
static void read_threads(LikwidTimeline *timeline, const char *list) {
    while (*(list += strcspn(list, TEXT_DIGITS)) && timeline->counters.places.count < SINK_LOCATION_LIMIT) {
        const size_t length = strspn(list, TEXT_DIGITS);
        const double cpu = numeral_ungrouped(arena_slice(&timeline->counters.arena, list, length));
        counter_run_place(&timeline->counters, (Location){0, (int)timeline->counters.places.count, "thread", "",
                                                          (int)fmin(cpu, SINK_LOCATION_LIMIT)});
        list += length;
    }
}

static bool read_header(LikwidTimeline *timeline, const char *header, Error *error) {
    Arena *arena = &timeline->counters.arena;
    const char *names = strstr(header, TIME_COLUMN) + strlen(TIME_COLUMN);
    const bool has_events = strstr(header, "EventCount");
    if (*names == ' ' && !has_events)
        return input_fail(timeline->input, error,
                          "blanks separate the metrics' names and their words alike; run likwid-perfctr with -O");
    if (!*names || !timeline->counters.places.count || timeline->time > 0)
        return input_fail(timeline->input, error, "this header is out of place; give each timeline a file of its own");
    ARENA_PUSH(arena, &timeline->groups, (TimelineGroup){fields_split(names + 1, *names, arena), has_events});
    return true;
}

// Other lines are the program's own.
static bool read_interval(LikwidTimeline *timeline, const LineFields *fields, Error *error) {
    const size_t threads = timeline->counters.places.count;
    const double id = numeral_ungrouped(fields_at(fields, 0)), time = numeral_ungrouped(fields_at(fields, 3));
    TimelineGroup *group =
        id >= 1 && id <= (double)timeline->groups.count ? &timeline->groups.items[(size_t)id - 1] : NULL;
    if (!group || numeral_ungrouped(fields_at(fields, 1)) != (double)group->names.count ||
        numeral_ungrouped(fields_at(fields, 2)) != (double)threads)
        return true;
    const size_t count = group->names.count * threads;
    if (fields->count != LEADING_FIELDS + count || !(time >= timeline->time))
        return input_fail(timeline->input, error, "this interval is truncated or out of order; copy the file again");
    group->sums = group->sums ? group->sums : ARENA_NEW(&timeline->counters.arena, double, count);
    const double seconds = time - timeline->time;
    for (size_t i = 0; i < count; i++) {
        const char *name = group->names.items[i / threads];
        const double printed = numeral_ungrouped(fields->items[LEADING_FIELDS + i]);
        const double value = doubts_amount(sink_doubts(timeline->counters.sink), name, timeline->input->line_number,
                                           isnan(printed) ? (double)INFINITY : printed);
        group->sums[i] += adds_up(group, name) ? value : value * seconds;
    }
    group->seconds += seconds;
    timeline->time = time;
    return true;
}

static void write_group(LikwidTimeline *timeline, size_t index, LikwidWork *work) {
    CounterRun *counters = &timeline->counters;
    const TimelineGroup *group = &timeline->groups.items[index];
    const size_t threads = counters->places.count;
    likwid_work_next_group(work);
    for (size_t place = 0; place < threads; place++)
        likwid_work_add(work, NULL, LIKWID_RUNTIME, place, group->seconds, &counters->arena);
    for (size_t i = 0; i < group->names.count * threads; i++) {
        const char *label = group->names.items[i / threads];
        const double value = adds_up(group, label) ? group->sums[i] : group->sums[i] / group->seconds;
        const char *name = likwid_work_metric_name(label, (int)index + 1, &counters->arena);
        const Metric metric =
            group->has_events ? (Metric){label, ""} : (Metric){name, "", AGGREGATE_MEAN, ORIGIN_REPORTED};
        if (group->has_events || threads > 1)
            counter_run_add(counters, counter_run_metric(counters, metric, group->has_events ? (int)index + 1 : 0),
                            NODE_WHOLE_RUN, i % threads, value);
        else
            sink_figure(counters->sink, &(Figure){REGION_ALL, name, value, ORIGIN_REPORTED, "LIKWID"});
        if (!text_equal(label, LIKWID_RUNTIME))
            likwid_work_add(work, NULL, label, i % threads, value, &counters->arena);
    }
}

static void write_run(LikwidTimeline *timeline, Run *run) {
    Sink *sink = timeline->counters.sink;
    LikwidWork work = {0};
    for (size_t place = 0; place < timeline->counters.places.count; place++)
        counter_run_add_time(&timeline->counters, NODE_WHOLE_RUN, place, timeline->time, NAN);
    for (size_t i = 0; i < timeline->groups.count; i++)
        if (timeline->groups.items[i].seconds > 0)
            write_group(timeline, i, &work);
    likwid_work_write(&work, sink);
    run->wall_s = timeline->time;
    sink_note(sink, "", "From a timeline of LIKWID: rates and ratios are means over time, up to its last interval.");
    importer_note_open_end(timeline->input, sink, "");
    counter_run_end(&timeline->counters);
}

bool likwid_timeline_read(Input *input, Sink *sink, Error *error) {
    Run *run = sink_begin_run(sink, "likwid");
    LikwidTimeline timeline = {input, {sink}};
    bool ok = true;
    for (char *line = NULL; ok && (line = input_line(input));) {
        line = text_trim(line);
        Arena scratch = {0};
        if (text_starts(line, HEADER) && likwid_timeline_is_in(line)) {
            ok = read_header(&timeline, line, error);
        } else if (!timeline.groups.count && (text_starts(line, "# HWThreads") || text_starts(line, "# Cores"))) {
            read_threads(&timeline, line);
        } else {
            const LineFields fields = fields_split(line, strchr(line, ' ') ? ' ' : ',', &scratch);
            ok = read_interval(&timeline, &fields, error);
        }
        arena_free(&scratch);
    }
    ok = ok && input_check(input, error) &&
         (timeline.time > 0 || error_set(error, "the timeline has no interval; LIKWID prints them to standard error"));
    if (ok)
        write_run(&timeline, run);
    counter_run_free(&timeline.counters);
    return ok;
}

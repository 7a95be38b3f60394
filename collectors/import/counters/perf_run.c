#include "collectors/import/counters/perf_run.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/number.h"
#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"
#include "store/dictionary/launcher_chain.h"

void perf_run_add_figure(PerfRun *run, const char *name, double value) {
    const Figure figure = {REGION_ALL, arena_format(&run->arena, "perf.%s", name), value, ORIGIN_REPORTED, "perf"};
    if (run->counts.count)
        ARENA_PUSH(&run->arena, &run->remarks, (PerfRemark){run->counts.count - 1, figure});
}

static bool is_clock(const char *event) {
    return text_starts(event, "task-clock") || text_starts(event, "cpu-clock");
}

// The clocks come in milliseconds or nanoseconds, depending on perf's version, and not always with a unit.
static double plain_count(const PerfLine *line) {
    const bool is_in_ms =
        text_equal(line->unit, "msec") || (!*line->unit && is_clock(line->event) && line->value > floor(line->value));
    return is_in_ms ? round(line->value * 1e6) : line->value;
}

void perf_run_add(PerfRun *run, const PerfLine *line) {
    Arena *arena = &run->arena;
    if (line->kind == PERF_LINE_COUNT) {
        const PerfCount count = {names_add(&run->events, arena, line->event),
                                 names_add(&run->places, arena, line->place),
                                 names_add(&run->cgroups, arena, line->cgroup),
                                 line->time,
                                 plain_count(line),
                                 line->running};
        ARENA_PUSH(arena, &run->counts, count);
        run->subject = run->events.items[count.event];
    }
    if (line->kind == PERF_LINE_OTHER || !isfinite(line->remark) || !*line->remark_label || !run->counts.count)
        return;
    // Left out: what is about one interval or CPU, and a count over the time.
    const PerfCount *last = &run->counts.items[run->counts.count - 1];
    if (isnan(last->time) && !*run->places.items[last->place] && !text_ends(line->remark_label, "/sec"))
        perf_run_add_figure(run,
                            arena_format(arena, "%s.%s", counter_run_slug(run->subject, arena),
                                         counter_run_slug(line->remark_label, arena)),
                            line->remark);
}

static void name_run(PerfRun *perf, const char *cgroup, Run *run, Sink *sink) {
    const char *title = perf->title ? perf->title : "", *end = strrchr(title, '\'');
    if (end && text_starts(end, "' (") && strstr(end, " runs)")) {
        const char *repeats = arena_slice(&perf->arena, end + 3, strspn(end + 3, TEXT_DIGITS));
        sink_set(sink, "perf_repeats", repeats);
        sink_note(sink, "counters", "The counts are perf's means of %s runs.", repeats);
    }
    if (*cgroup) {
        run->config = cgroup;
        sink_set(sink, "cgroup", cgroup);
        sink_note(sink, "counters", "perf counted all that ran in the cgroup, with any cgroups inside it.");
        return;
    }
    if (text_starts(title, "'system wide") || text_starts(title, "'CPU(s)")) {
        sink_note(sink, "counters", "perf counted everything on the CPUs, not one program.");
        return;
    }
    if (*title != '\'' || !end || end == title)
        return;
    const char *command = arena_slice(&perf->arena, title + 1, (size_t)(end - title - 1));
    const LineFields words = fields_split(command, ' ', &perf->arena);
    const LaunchOutline outline = launcher_outline(&(Words){words.items, words.count});
    const size_t program = outline.program;
    Buffer arguments = {0};
    for (size_t i = program + 1; i < words.count; i++) {
        buffer_separate(&arguments, " ");
        buffer_add(&arguments, words.items[i]);
    }
    sink_set(sink, "command", command);
    run->app = files_base_name(fields_at(&words, program));
    run->problem = buffer_into_arena(&arguments, &perf->arena);
    if (outline.has_launcher)
        sink_note(sink, "counters", "perf counted the launcher and all that it started on its host, as one total.");
}

typedef struct {
    size_t lines, counted;
    double time;        // of the last line
    const char *missed; // its event, if that had no turn on a counter in some interval
} PerfLineCount;

typedef struct {
    double least_running, duration, last_time;
    size_t repeated, uneven;
} PerfFindings;

// The counts of one run.
typedef struct {
    size_t first, end, cgroup;
} PerfPart;

static PerfFindings add_counts(PerfRun *perf, PerfPart part, CounterRun *counters) {
    PerfFindings found = {100, NAN, NAN, 0, 0};
    Names pairs = {0}; // of event and place
    LIST(PerfLineCount) tallies = {0};
    size_t most_lines = 0;
    for (size_t i = 0; i < perf->places.count; i++) {
        const char *name = perf->places.items[i];
        const double cpu = text_starts(name, "CPU") ? numeral_ungrouped(name + 3) : -1;
        counter_run_place(counters, (Location){0, (int)i, "thread", "", cpu >= 0 && cpu < 1e6 ? (int)cpu : -1});
    }
    for (const PerfCount *count = perf->counts.items + part.first; count < perf->counts.items + part.end; count++) {
        if (count->cgroup != part.cgroup)
            continue;
        char pair[48];
        snprintf(pair, sizeof pair, "%zx %zx", count->event, count->place);
        const size_t index = names_add(&pairs, &counters->arena, pair);
        if (index >= tallies.count)
            ARENA_PUSH(&counters->arena, &tallies, (PerfLineCount){0});
        PerfLineCount *tally = &tallies.items[index];
        const char *event = perf->events.items[count->event];
        if (tally->counted && !(count->time > tally->time)) {
            found.repeated++;
            continue;
        }
        *tally = (PerfLineCount){tally->lines + 1, tally->counted + (isnan(count->value) ? 0U : 1U), count->time,
                                 isnan(count->value) && count->running < 100 ? event : tally->missed};
        most_lines = MAX_OF(most_lines, isnan(count->time) ? 0 : tally->lines);
        // What was not counted in an interval or on a CPU did not run there.
        const size_t metric = counter_run_metric(counters, (Metric){event, ""}, 1);
        if (!isnan(count->value)) {
            counter_run_add(counters, metric, NODE_WHOLE_RUN, count->place, count->value);
            found.least_running = fmin(found.least_running, count->running);
        }
        if (text_starts(event, "duration_time"))
            found.duration = sink_amount(counters->sink, event, count->value) / 1e9;
        found.last_time = count->time;
    }
    for (size_t i = 0; i < tallies.count; i++) {
        found.uneven += tallies.items[i].lines < most_lines;
        if (tallies.items[i].missed && tallies.items[i].counted)
            doubts_add(sink_doubts(counters->sink), DOUBT_NO_NUMBER, tallies.items[i].missed, 0);
    }
    return found;
}

static void add_notes(const PerfRun *perf, const PerfFindings *found, Sink *sink) {
    if (found->least_running < 100) {
        sink_set(sink, "counters_multiplexed", "yes");
        sink_note(sink, "counters",
                  "The counts are estimates: perf multiplexed the events, some for only %s of the time.",
                  number_percent(found->least_running / 100).text);
    }
    if (found->repeated)
        sink_note(sink, "counters", "Of an event that perf lists more than once, the first count is used.");
    if (found->uneven)
        sink_note(sink, "counters",
                  "%zu total%s too low: the file lacks an interval of theirs, as when it is cut short.", found->uneven,
                  found->uneven == 1 ? " is" : "s are");
    if (perf->title && !perf->has_elapsed && isnan(found->last_time))
        sink_note(sink, "", "perf's report stops before the elapsed time, so events may be missing too.");
}

static void write_run(PerfRun *perf, PerfPart part, Sink *sink) {
    CounterRun counters = {sink, .lacks_locations = !*perf->places.items[0]};
    Run *run = sink_begin_run(sink, "perf-stat");
    name_run(perf, perf->cgroups.items[part.cgroup], run, sink);
    const PerfFindings found = add_counts(perf, part, &counters);
    run->wall_s = perf->has_elapsed ? perf->elapsed : isnan(found.last_time) ? found.duration : found.last_time;
    add_notes(perf, &found, sink);
    for (size_t i = 0; i < perf->remarks.count; i++) {
        const size_t at = perf->remarks.items[i].count;
        if (at >= part.first && at < part.end && perf->counts.items[at].cgroup == part.cgroup)
            sink_figure(sink, &perf->remarks.items[i].figure);
    }
    counter_run_end(&counters);
    counter_run_free(&counters);
}

// The counts of each run, where one command's output was appended again and again.
static size_t find_period(const PerfRun *run) {
    const PerfCount *counts = run->counts.items;
    const size_t total = run->counts.count;
    if (run->title || !isnan(counts[0].time))
        return total;
    for (size_t period = 1; period <= total / 2; period++) {
        size_t i = period;
        while (total % period == 0 && i < total && counts[i].event == counts[i - period].event &&
               counts[i].place == counts[i - period].place && counts[i].cgroup == counts[i - period].cgroup)
            i++;
        if (i == total)
            return period;
    }
    return total;
}

void perf_run_flush(PerfRun *run, Sink *sink) {
    const size_t period = run->counts.count ? find_period(run) : 1;
    for (size_t first = 0; first < run->counts.count && sink_ok(sink); first += period)
        for (size_t cgroup = 0; cgroup < run->cgroups.count && sink_ok(sink); cgroup++)
            write_run(run, (PerfPart){first, first + period, cgroup}, sink);
    arena_free(&run->arena);
    *run = (PerfRun){0};
}

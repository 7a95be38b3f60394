// The tables of likwid-perfctr and likwid-mpirun, boxed or as CSV.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"
#include "collectors/import/counters/likwid_timeline.h"
#include "collectors/import/counters/likwid_work.h"
#include "collectors/import/importer.h"

typedef enum { TABLE_NONE, TABLE_REGION, TABLE_EVENTS, TABLE_METRICS, TABLE_STATISTICS } TableKind;

enum { EVENT_UNREAD = 1, UNCORE_IMPOSSIBLE = 2, CORE_IMPOSSIBLE = 4 };

typedef struct {
    Input *input;
    Run *run;
    CounterRun counters; // its arena holds all that lasts for a run
    Arena scratch;
    Names titles, threads, groups;
    LIST(Figure) figures;
    LikwidWork work;
    const char *processor, *region;
    size_t node;
    int group;
    // Of this group: what is wrong with the events, by place and in all; and the table that gave its runtime.
    LIST(unsigned) faults;
    unsigned all_faults;
    TableKind timed_by;
    Names spoilt;            // its metrics that some thread lacks
    const char *next_region; // that likwid-mpirun has announced
    bool has_dropped;
    TableKind table;
    LineFields header;
    size_t *places;  // for each column; NO_INDEX if it is no thread's
    double rows_due; // of a CSV table
    int rules_due;   // of a boxed table
} LikwidFile;

static Sniff sniff(const Input *input) {
    if (!input_is_text(input))
        return SNIFF_NO;
    bool has_table = strstr(input->head, "TABLE,") && strstr(input->head, "Event,Counter,");
    for (const char *at = input->head; !has_table && (at = strstr(at, " Event ")); at++) {
        const char *next = at + strlen(" Event ");
        next += strspn(next, " ");
        has_table = *next == '|' && text_starts(next + 1 + strspn(next + 1, " "), "Counter ");
    }
    return has_table || likwid_timeline_is_in(input->head) ? SNIFF_YES : SNIFF_NO;
}

static void end_run(LikwidFile *reader) {
    Sink *sink = reader->counters.sink;
    Buffer groups = {0};
    for (size_t i = 0; i < reader->groups.count; i++) {
        buffer_separate(&groups, " ");
        buffer_add(&groups, reader->groups.items[i]);
    }
    sink_set(sink, "likwid_groups", buffer_into_arena(&groups, &reader->counters.arena));
    sink_set(sink, "processor", reader->processor);
    counter_run_unnest(&reader->counters);
    reader->run->wall_s = counter_run_longest_time(&reader->counters);
    if (sink_outline(sink)->nodes.count)
        sink_note(sink, "",
                  "LIKWID measured only the marked regions; the wall time is the longest thread's time in them.");
    if (reader->has_dropped)
        sink_note(sink, "counters", "LIKWID could not read some events; its metrics of 0 beside them are left out.");
    for (size_t i = 0; i < reader->figures.count; i++)
        sink_figure(sink, &reader->figures.items[i]);
    likwid_work_write(&reader->work, sink);
    counter_run_end(&reader->counters);
}

static void begin_run(LikwidFile *reader, Sink *sink) {
    counter_run_free(&reader->counters);
    *reader = (LikwidFile){reader->input,   sink_begin_run(sink, "likwid"), {sink},
                           reader->scratch, .processor = reader->processor, .node = NODE_WHOLE_RUN,
                           .group = 1};
}

// A region and group that come again belong to the next run.
static void begin_group(LikwidFile *reader, const char *region, const char *number, const char *name) {
    const long group = strtol(number, NULL, 10);
    const char *title = arena_format(&reader->scratch, "%ld %s", group, region ? region : "");
    Sink *sink = reader->counters.sink;
    if (names_find(&reader->titles, title) != NO_INDEX && reader->counters.has_values) {
        end_run(reader);
        begin_run(reader, sink);
    }
    Arena *arena = &reader->counters.arena;
    names_add(&reader->titles, arena, title);
    if (*name)
        names_add(&reader->groups, arena, name);
    reader->region = region ? arena_text(arena, region) : NULL;
    reader->node = region ? counter_run_region(&reader->counters, region) : NODE_WHOLE_RUN;
    reader->group = (int)CLAMP(group, 1, SINK_METRIC_LIMIT);
    reader->faults.count = reader->all_faults = 0;
    reader->timed_by = TABLE_NONE;
    reader->spoilt = (Names){0};
    likwid_work_next_group(&reader->work);
}

// "Group 1: MEM" or "Region solve, Group 1: MEM"; from likwid-mpirun, "Group: 1", perhaps below "Region: solve".
static void read_title(LikwidFile *reader, char *line) {
    const char *announced = reader->next_region;
    if (*line)
        reader->next_region =
            text_starts(line, "Region: ") ? arena_text(&reader->input->arena, line + strlen("Region: ")) : NULL;
    if (text_starts(line, "Group: ") && text_is_digits(line + strlen("Group: ")))
        begin_group(reader, announced, line + strlen("Group: "), "");
    char *group = text_starts(line, "Region ") ? strstr(line, ", Group ") : NULL;
    const char *region = group ? line + strlen("Region ") : NULL;
    if (group)
        *group = '\0';
    group = group ? group + 2 : line;
    if (!text_starts(group, "Group "))
        return;
    const char *number = group + strlen("Group "), *colon = number + strspn(number, TEXT_DIGITS);
    if (colon > number && text_starts(colon, ": "))
        begin_group(reader, region, number, colon + 2);
}

// TABLE,[Region solve,]Group 1 Raw,MEM,rows
static void read_csv_title(LikwidFile *reader, const LineFields *fields) {
    const char *second = fields_at(fields, 1);
    const size_t at = text_starts(second, "Region ") ? 2 : 1;
    const char *group = fields_at(fields, at);
    if (text_starts(group, "Group ") && text_ends(group, " Raw"))
        begin_group(reader, at == 2 ? second + strlen("Region ") : NULL, group + strlen("Group "),
                    fields_at(fields, at + 1));
    reader->rows_due = numeral_ungrouped(fields_at(fields, at + 2));
    reader->table = TABLE_NONE;
}

// "Core 3", "HWThread 3", "GPU 0", or likwid-mpirun's host:rank:cpu.
static size_t place_named(LikwidFile *reader, const char *name) {
    const LineFields parts = fields_split(name, strchr(name, ':') ? ':' : ' ', &reader->scratch);
    const char *first = fields_at(&parts, 0), *last = fields_at(&parts, parts.count - 1);
    const bool is_mpi = parts.count == 3 && text_is_digits(parts.items[1]), is_gpu = text_equal(first, "GPU");
    if (!text_is_digits(last) ||
        !(is_mpi || is_gpu || text_equal_nocase(first, "Core") || text_equal(first, "HWThread")))
        return NO_INDEX;
    const size_t known = reader->threads.count, index = names_add(&reader->threads, &reader->counters.arena, name);
    if (index < known)
        return index;
    Location location = {is_mpi ? (int)fmin(numeral_ungrouped(parts.items[1]), SINK_LOCATION_LIMIT) : 0, 0,
                         is_gpu ? "device" : "thread", is_mpi ? first : "",
                         is_gpu ? -1 : (int)fmin(numeral_ungrouped(last), SINK_LOCATION_LIMIT)};
    for (size_t i = 0; i < reader->counters.places.count; i++)
        location.thread += reader->counters.places.items[i].rank == location.rank;
    return counter_run_place(&reader->counters, location);
}

static bool read_header(LikwidFile *reader, const LineFields *fields) {
    const char *first = fields_at(fields, 0);
    const TableKind kind = text_equal(first, "Event")         ? TABLE_EVENTS
                           : text_equal(first, "Metric")      ? TABLE_METRICS
                           : text_equal(first, "Region Info") ? TABLE_REGION
                                                              : TABLE_NONE;
    if (kind == TABLE_NONE)
        return false;
    Arena *arena = &reader->counters.arena;
    bool has_places = false;
    reader->header = (LineFields){0};
    reader->places = ARENA_NEW(arena, size_t, fields->count);
    for (size_t i = 0; i < fields->count && *fields->items[i]; i++) {
        ARENA_PUSH(arena, &reader->header, arena_text(arena, fields->items[i]));
        reader->places[i] = place_named(reader, fields->items[i]);
        has_places |= reader->places[i] != NO_INDEX;
        if (i > 0 && reader->places[i] == NO_INDEX && !text_starts(fields->items[i], "%ile") &&
            !sheet_is_named(fields->items[i], "counter sum min max avg"))
            doubts_unread(sink_doubts(reader->counters.sink), fields->items[i]);
    }
    reader->table = has_places || kind != TABLE_METRICS ? kind : TABLE_STATISTICS;
    return true;
}

// Up to three tables of a group give its runtime.
static void add_runtime(LikwidFile *reader, size_t place, double seconds) {
    reader->timed_by = reader->timed_by == TABLE_NONE ? reader->table : reader->timed_by;
    if (reader->timed_by == reader->table)
        counter_run_add_time(&reader->counters, reader->node, place, seconds, NAN);
}

// The output has no formulas. Any metric may use a core's counters, and one that uses a wrapped count is absurd.
static bool is_spoilt(unsigned faults, double value) {
    return (faults & CORE_IMPOSSIBLE) || ((faults & UNCORE_IMPOSSIBLE) && !(value > 1e-5 && value < 1e7));
}

// NaN where the metric rests on an event that is unknown.
static double check_metric(LikwidFile *reader, const char *label, size_t place, double value) {
    Sink *sink = reader->counters.sink;
    const unsigned faults = place == NO_INDEX              ? reader->all_faults
                            : place < reader->faults.count ? reader->faults.items[place]
                                                           : 0;
    if (text_equal(label, LIKWID_RUNTIME))
        return sink_amount(sink, label, value);
    if (place == NO_INDEX ? names_find(&reader->spoilt, label) != NO_INDEX
                          : is_spoilt(faults, value) || (faults && isnan(value)))
        doubts_add(sink_doubts(sink), DOUBT_DERIVED, label, 0);
    else if (value == 0 && (faults & EVENT_UNREAD))
        reader->has_dropped = true;
    else
        return sink_amount(sink, label, value);
    if (place != NO_INDEX && value != 0)
        names_add(&reader->spoilt, &reader->counters.arena, label);
    return NAN;
}

static void read_metric(LikwidFile *reader, const char *label, size_t column, double value) {
    Arena *arena = &reader->counters.arena;
    const size_t place = reader->places[column];
    if (place != NO_INDEX && text_equal(label, LIKWID_RUNTIME))
        add_runtime(reader, place, value);
    if (text_ends(label, " STAT"))
        label = arena_slice(&reader->scratch, label, strlen(label) - strlen(" STAT"));
    value = check_metric(reader, label, place, value);
    if (place != NO_INDEX)
        likwid_work_add(&reader->work, reader->region, label, place, value, arena);
    const char *name = likwid_work_metric_name(label, reader->group, arena);
    if (place != NO_INDEX && reader->header.count > 2) {
        const size_t metric =
            counter_run_metric(&reader->counters, (Metric){name, "", AGGREGATE_MEAN, ORIGIN_REPORTED}, 0);
        counter_run_add(&reader->counters, metric, reader->node, place, value);
        return;
    }
    if (place == NO_INDEX)
        name = arena_format(arena, "%s.%s", name, counter_run_slug(reader->header.items[column], &reader->scratch));
    ARENA_PUSH(arena, &reader->figures, (Figure){reader->region, name, value, ORIGIN_REPORTED, "LIKWID"});
}

// An uncore event has a row for each box, which add up.
static void read_event(LikwidFile *reader, const LineFields *fields, size_t place, double value) {
    CounterRun *counters = &reader->counters;
    const bool is_core = text_starts(fields_at(fields, 1), "PMC") || text_starts(fields_at(fields, 1), "FIXC");
    const unsigned fault = isnan(value)                     ? EVENT_UNREAD
                           : doubts_of(value) == DOUBT_NONE ? 0
                           : is_core                        ? CORE_IMPOSSIBLE
                                                            : UNCORE_IMPOSSIBLE;
    while (reader->faults.count <= place)
        ARENA_PUSH(&counters->arena, &reader->faults, 0);
    reader->faults.items[place] |= fault;
    reader->all_faults |= fault;
    counter_run_add(counters, counter_run_metric(counters, (Metric){fields_at(fields, 0), ""}, reader->group),
                    reader->node, place, value);
}

static void read_row(LikwidFile *reader, const LineFields *fields) {
    CounterRun *counters = &reader->counters;
    const char *label = fields_at(fields, 0);
    for (size_t i = 1; i < reader->header.count; i++) {
        const double value = numeral_ungrouped(fields_at(fields, i));
        const size_t place = reader->places[i];
        if (isnan(value) && place != NO_INDEX && reader->table != TABLE_METRICS &&
            !text_equal(fields_at(fields, i), "-"))
            doubts_add(sink_doubts(counters->sink), DOUBT_NO_NUMBER, label, reader->input->line_number);
        if (reader->table == TABLE_METRICS || reader->table == TABLE_STATISTICS)
            read_metric(reader, label, i, value);
        else if (place == NO_INDEX)
            continue;
        else if (text_starts(label, "RDTSC Runtime") || text_starts(label, "Runtime (RDTSC)"))
            add_runtime(reader, place, value);
        else if (sheet_is_named(label, "call_count region_calls"))
            counter_run_add_time(counters, reader->node, place, NAN, value);
        else if (reader->table == TABLE_EVENTS)
            read_event(reader, fields, place, value);
        else
            doubts_unread(sink_doubts(counters->sink), label);
    }
}

static bool refuse_cut(const LikwidFile *reader, Error *error) {
    return input_fail(reader->input, error, "a table of LIKWID is truncated; copy the file again");
}

static bool read_line(LikwidFile *reader, char *line, Error *error) {
    if (text_starts(line, "CPU name:"))
        reader->processor = arena_text(
            &reader->input->arena,
            fields_split(line + strlen("CPU name:") + (line[strlen("CPU name:")] == ','), ',', &reader->scratch)
                .items[0]);
    if (text_starts(line, "+-") && reader->rules_due && --reader->rules_due == 0)
        reader->table = TABLE_NONE;
    const bool is_boxed = *line == '|';
    const LineFields fields = fields_split(line + is_boxed, is_boxed ? '|' : ',', &reader->scratch);
    if (text_starts(line, "TABLE,")) {
        if (reader->rows_due > 0)
            return refuse_cut(reader, error);
        read_csv_title(reader, &fields);
        if (isnan(reader->rows_due))
            return refuse_cut(reader, error);
    } else if (!is_boxed && !(reader->rows_due > 0))
        read_title(reader, line);
    else if (read_header(reader, &fields))
        reader->rules_due = is_boxed ? 2 : 0;
    else if (reader->table != TABLE_NONE && fields.count > 1) {
        if (fields.count < reader->header.count + is_boxed ||
            (!is_boxed && !reader->input->line_ended && reader->table == TABLE_EVENTS))
            return refuse_cut(reader, error);
        read_row(reader, &fields);
        reader->rows_due -= !is_boxed && reader->table != TABLE_REGION;
    }
    return true;
}

static bool read_file(Input *input, Sink *sink, Error *error) {
    if (likwid_timeline_is_in(input->head))
        return likwid_timeline_read(input, sink, error);
    LikwidFile reader = {input};
    begin_run(&reader, sink);
    bool ok = true;
    for (char *line = NULL; ok && sink_ok(sink) && (line = input_line(input));) {
        ok = read_line(&reader, text_trim(line), error);
        arena_free(&reader.scratch);
    }
    ok = ok && input_check(input, error) && sink_check(sink, error);
    if (ok && (reader.rules_due || reader.rows_due > 0))
        ok = refuse_cut(&reader, error);
    if (ok && !reader.counters.has_values)
        ok = error_set(error, "it has no counts in a table of LIKWID; save all the output of likwid-perfctr");
    if (ok)
        end_run(&reader);
    counter_run_free(&reader.counters);
    return ok;
}

const Importer likwid_importer = {
    .name = "likwid",
    .summary = "the tables of likwid-perfctr and likwid-mpirun, and timelines",
    .manual =
        "The output of likwid-perfctr or likwid-mpirun, boxed or with -O, amid any other output. Each hardware "
        "thread is a "
        "location, each event group a counter pass, and each marker region a region with its time and calls. "
        "A group and region that come again start another run.\n\n"
        "LIKWID does not say which regions are nested. One is taken out of another that has room for its time and "
        "every count on every thread, if the outermost has a name such as total, main or outer, or is filled to 80% by "
        "several regions or by one that is called more often. The others are added up.\n\n"
        "LIKWID's metrics are kept as reported, under names such as likwid.cpi: figures for one thread; for "
        "several, a value for each and the figures likwid.cpi.sum, .min, .max and .avg. Those of later groups "
        "end in _group2 and so on. An event shown as - is missing, and that group's metrics of 0 are left out. "
        "The output has no formulas, so an impossible count of a core makes all that thread's metrics in the "
        "group unknown, and one of the uncore those that are absurd.\n\n"
        "A timeline (-t) is one run. Its events, times, volumes and energies are added up, and its other metrics "
        "are means over the time in which their group was counted.\n\n"
        "The FLOP rates and data volumes of the groups FLOPS_DP, FLOPS_SP, FLOPS_HP, MEM, MEM_DP, MEM_SP, L2 and "
        "L3 put the "
        "run or its regions on the roofline.",
    .sniff = sniff,
    .read = read_file,
};

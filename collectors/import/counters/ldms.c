// The files of LDMS's store_csv: samples of cumulative counters, with the producers interleaved.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"
#include "collectors/import/importer.h"
#include "store/dictionary/concept.h"

enum { HEADER_LIMIT = 4 * 1024 * 1024, PRODUCER_COLUMN = 2 };

// One column of one producer.
typedef struct {
    double last, last_time, sum;
    double rise, rising_s, falling_s;
    size_t samples, falls;
    double impossible; // a sample that no counter can give, or 0
} LdmsColumn;

typedef struct {
    Names producers;
    LIST(LdmsColumn *) series; // for each producer
    double start, end;
} LdmsJob;

typedef struct {
    Input *input;
    Arena *arena;
    char separator;
    LineFields header;
    Names columns, job_ids;
    size_t job_column, slots;
    LIST(LdmsJob) jobs;
    Concepts concepts;
} LdmsFile;

static char header_separator(const char *line) {
    const char *time = line + strspn(line, "#\" "), *end = time + strcspn(time, ",;\t\r\n");
    if (!text_starts_nocase(time, "Time") || !*end || *end == '\r' || *end == '\n')
        return 0;
    return text_starts_nocase(end + 1 + strspn(end + 1, "\" "), "Time_usec") ? *end : (char)0;
}

// With altheader=1, the header of NAME or NAME.TIME is in NAME.HEADER or NAME.HEADER.TIME.
static bool read_header_file(const char *name, Buffer *out) {
    const char *dot = strrchr(name, '.');
    char *path = dot && text_is_digits(dot + 1) ? memory_format("%.*s.HEADER%s", (int)(dot - name), name, dot)
                                                : memory_format("%s.HEADER", name);
    Error ignored;
    const bool found = files_read(path, HEADER_LIMIT, out, &ignored) && header_separator(buffer_text(out));
    free(path);
    return found;
}

static bool is_header(const char *line, const void *context) {
    (void)context;
    return header_separator(line);
}

static Sniff sniff(const Input *input) {
    Buffer header = {0};
    const bool found = input_has_line(input, is_header, NULL) || read_header_file(input->name, &header);
    buffer_free(&header);
    return found ? SNIFF_YES : SNIFF_NO;
}

static bool read_header(LdmsFile *reader, const char *line, Error *error) {
    reader->separator = header_separator(line);
    const LineFields header = fields_split(line, reader->separator, reader->arena);
    for (size_t i = 0; i < header.count; i++)
        if (text_starts_nocase(header.items[i], "Pid") && text_is_digits(header.items[i] + 3))
            header.items[i] = arena_format(reader->arena, "Pid%s", header.items[i] + 3);
    bool is_same = header.count == reader->header.count;
    for (size_t i = 0; is_same && i < header.count; i++)
        is_same = text_equal(header.items[i], reader->header.items[i]);
    if (reader->header.count)
        return is_same || input_fail(reader->input, error, "the columns change; give each sampler a file of its own");
    reader->header = header;
    for (size_t i = 0; i < header.count; i++) {
        names_add(&reader->columns, reader->arena, header.items[i]);
        reader->slots += text_starts(header.items[i], "Pid") && text_is_digits(header.items[i] + 3);
        if (text_equal_nocase(header.items[i], "job_id"))
            reader->job_column = i;
    }
    return true;
}

static void add_sample(LdmsColumn *series, double time, double value) {
    if (isnan(value) || (series->samples && time <= series->last_time))
        return;
    if (doubts_of(value) != DOUBT_NONE)
        series->impossible = value;
    if (series->samples && value >= series->last) {
        series->rise += value - series->last;
        series->rising_s += time - series->last_time;
    } else if (series->samples) {
        series->falls++;
        series->falling_s += time - series->last_time;
    }
    series->last = value;
    series->last_time = time;
    series->sum += value;
    series->samples++;
}

static bool read_row(LdmsFile *reader, const LineFields *row, Error *error) {
    const double time = numeral_ungrouped(fields_at(row, 0));
    if (isnan(time) && row->count == reader->header.count && text_is_digits(fields_at(row, 1)))
        return input_fail(reader->input, error, "the time is no plain number; use the file as LDMS wrote it");
    if (isnan(time) || (row->count <= PRODUCER_COLUMN && reader->input->line_ended))
        return true;
    if (row->count < reader->header.count || (!reader->input->line_ended && !*row->items[row->count - 1]))
        return input_fail(reader->input, error, "the row is truncated; copy the file again, or remove that line");
    if (row->count > reader->header.count && *row->items[reader->header.count])
        return input_fail(reader->input, error,
                          "the row has more cells than the header; use the file as LDMS wrote it");
    const size_t index = names_add(&reader->job_ids, reader->arena, fields_at(row, reader->job_column));
    if (index == reader->jobs.count)
        ARENA_PUSH(reader->arena, &reader->jobs, (LdmsJob){.start = time, .end = time});
    LdmsJob *job = &reader->jobs.items[index];
    job->start = fmin(job->start, time);
    job->end = fmax(job->end, time);
    const size_t producer = names_add(&job->producers, reader->arena, fields_at(row, PRODUCER_COLUMN));
    if (producer == job->series.count)
        ARENA_PUSH(reader->arena, &job->series, ARENA_NEW(reader->arena, LdmsColumn, reader->header.count));
    for (size_t i = PRODUCER_COLUMN + 1; i < reader->header.count; i++)
        add_sample(&job->series.items[producer][i], time, numeral_ungrouped(row->items[i]));
    return true;
}

static bool has_column(const LdmsFile *reader, const char *name) {
    return names_find(&reader->columns, name) != NO_INDEX;
}

// A PAPI sampler appends the process's slot to the event's name, which may itself end in a digit.
static const char *split_slot(const LdmsFile *reader, const char *column, size_t *slot, Arena *arena) {
    *slot = 0;
    for (size_t length = 1; reader->slots && column[length - 1] && column[length]; length++) {
        const char *digits = column + length;
        if (!text_is_digits(digits) || (*digits == '0' && digits[1]) || strtoul(digits, NULL, 10) >= reader->slots)
            continue;
        const char *event = arena_slice(arena, column, length);
        if (has_column(reader, arena_format(arena, "%s0", event)) &&
            has_column(reader, arena_format(arena, "%s%zu", event, reader->slots - 1))) {
            *slot = strtoul(digits, NULL, 10);
            return event;
        }
    }
    return column;
}

static bool is_identifier(const char *name) {
    return !*name || text_equal_nocase(name, "component_id") || text_equal_nocase(name, "job_id") ||
           text_equal_nocase(name, "app_id") || text_equal(name, "Pid");
}

// The file does not say which columns are levels. A counter falls only when it is reset, which is rare.
static bool is_level(const LdmsFile *reader, const LdmsJob *job, size_t column) {
    const char *name = reader->header.items[column];
    size_t falls = 0, samples = 0;
    for (size_t i = 0; i < job->series.count; i++) {
        falls += job->series.items[i][column].falls;
        samples += job->series.items[i][column].samples;
    }
    return strstr(name, ".rate") || strstr(name, "in_progress") || text_starts(name, "nr_") ||
           has_column(reader, "MemTotal") || has_column(reader, "load1min") ||
           (!reader->slots && falls > job->series.count && falls * 10 > samples);
}

static bool counts_cycles(const LdmsFile *reader) {
    for (size_t i = 0, slot = 0; i < reader->header.count; i++) {
        const char *event = split_slot(reader, reader->header.items[i], &slot, reader->arena);
        if (concept_role(&reader->concepts, concept_normalise(event, reader->arena).key) == EVENT_CYCLES)
            return true;
    }
    return false;
}

// Sets the place of each producer and slot; NO_INDEX for a slot that never held a process.
static size_t *add_places(const LdmsFile *reader, const LdmsJob *job, CounterRun *counters) {
    const size_t slots = MAX_OF(reader->slots, 1);
    size_t *places = ARENA_NEW(&counters->arena, size_t, job->series.count * slots);
    for (size_t i = 0; i < job->series.count * slots; i++) {
        const size_t pid = names_find(&reader->columns, arena_format(&counters->arena, "Pid%zu", i % slots));
        const Location location = {(int)counters->places.count, 0, "thread", job->producers.items[i / slots], -1};
        const bool is_idle = pid != NO_INDEX && job->series.items[i / slots][pid].sum <= 0;
        places[i] = is_idle ? NO_INDEX : counter_run_place(counters, location);
    }
    return places;
}

// Returns how often a counter fell.
static size_t add_columns(const LdmsFile *reader, const LdmsJob *job, bool has_events, CounterRun *counters) {
    const size_t *places = add_places(reader, job, counters);
    size_t falls = 0;
    for (size_t column = PRODUCER_COLUMN + 1, slot = 0; column < reader->header.count; column++) {
        const char *name = split_slot(reader, reader->header.items[column], &slot, &counters->arena);
        if (is_identifier(name))
            continue;
        const bool level = is_level(reader, job, column);
        const bool is_event = has_events && !level && (!reader->slots || name != reader->header.items[column]);
        const Metric described = {name, "", level ? AGGREGATE_MEAN : AGGREGATE_SUM, ORIGIN_SAMPLED};
        const size_t metric = counter_run_metric(counters, described, is_event);
        for (size_t i = 0; i < job->series.count; i++) {
            const LdmsColumn *series = &job->series.items[i][column];
            const size_t place = places[i * MAX_OF(reader->slots, 1) + slot];
            // A level may be below zero.
            if (place != NO_INDEX && (level ? series->impossible > 0 : series->impossible != 0)) {
                counter_run_add(counters, metric, NODE_WHOLE_RUN, place,
                                level ? sink_amount(counters->sink, name, series->impossible) : series->impossible);
                continue;
            }
            if (place != NO_INDEX && series->samples == 0)
                doubts_unread(sink_doubts(counters->sink), name);
            if (place == NO_INDEX || (level ? series->samples == 0 : series->rising_s <= 0))
                continue;
            const double value = level ? series->sum / (double)series->samples
                                       : series->rise * (1 + series->falling_s / series->rising_s);
            counter_run_add(counters, metric, NODE_WHOLE_RUN, place, value);
            falls += level ? 0 : series->falls;
        }
    }
    return falls;
}

static void write_job(const LdmsFile *reader, size_t index, bool has_events, Sink *sink) {
    const LdmsJob *job = &reader->jobs.items[index];
    const char *id = reader->job_ids.items[index];
    CounterRun counters = {sink};
    Run *run = sink_begin_run(sink, "ldms");
    run->wall_s = job->end > job->start ? job->end - job->start : (double)NAN;
    if (*id && !text_equal(id, "0"))
        sink_set(sink, "job_id", id);
    const size_t falls = add_columns(reader, job, has_events, &counters);
    sink_note(sink, "", "LDMS sampled these values: times and counts run from the first sample to the last.%s",
              reader->slots ? "" : " Each rank here is a host.");
    if (falls)
        sink_note(sink, "",
                  "Counters fell %zu time%s, as after a reset; those intervals are estimated at the mean rate.", falls,
                  text_plural(falls));
    counter_run_end(&counters);
    counter_run_free(&counters);
}

static bool read_file(Input *input, Sink *sink, Error *error) {
    LdmsFile reader = {input, &input->arena, .job_column = NO_INDEX};
    Buffer header = {0};
    bool ok = concept_load(&reader.concepts, reader.arena, error) &&
              (!read_header_file(input->name, &header) || read_header(&reader, buffer_text(&header), error));
    buffer_free(&header);
    for (const char *line = NULL; ok && (line = input_line(input));) {
        Arena scratch = {0};
        if (header_separator(line))
            ok = read_header(&reader, line, error);
        else if (reader.header.count) {
            const LineFields row = fields_split(line, reader.separator, &scratch);
            ok = read_row(&reader, &row, error);
        }
        arena_free(&scratch);
    }
    if (!ok || !input_check(input, error))
        return false;
    if (!reader.jobs.count)
        return error_set(error, "it has no samples under a header #Time,Time_usec,...; import the data file, with "
                                "any .HEADER file beside it");
    const bool has_events = counts_cycles(&reader);
    for (size_t i = 0; i < reader.jobs.count && sink_ok(sink); i++)
        write_job(&reader, i, has_events, sink);
    return true;
}

const Importer ldms_importer = {
    .name = "ldms",
    .summary = "LDMS samples, as store_csv writes them",
    .manual =
        "A file of store_csv, with its header in it or beside it in NAME.HEADER. Each job_id is a run, and each "
        "producer a rank; with a PAPI sampler's columns Pid0, Pid1 and so on, each process is. The wall time runs "
        "from the first sample to the last.\n\n"
        "A column's value is its rise over that time, and an interval in which it fell is estimated at its mean "
        "rate. Levels give their mean instead: rates, meminfo, loadavg, nr_ columns, and columns that fall in "
        "more than a tenth of the samples. The counters form a pass only if a cycle event is among them, so "
        "that disk and network statistics stay out of fingerprints.",
    .sniff = sniff,
    .read = read_file,
};

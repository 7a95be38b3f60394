// The output of perf stat: as text, with -x or with -j.
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/perf_run.h"
#include "collectors/import/importer.h"
#include "collectors/import/json.h"

#define TITLE "Performance counter stats for "

enum { LONGEST_COUNT_LINE = 4096 };

typedef struct {
    Input *input;
    Sink *sink;
    PerfRun run;
    Arena scratch; // for one line
    char separator;
    bool is_text;    // counts in columns may follow
    bool is_summary; // the totals of intervals that were added up already
} PerfFile;

static bool is_interval_header(const char *line) {
    return *line == '#' && text_starts(line + 1 + strspn(line + 1, " "), "time ") && strstr(line, " counts ") &&
           strstr(line, " events");
}

// perf writes no header, so a row under one belongs to some other table.
static bool is_header_of(const char *header, const char *row, char separator, Arena *arena) {
    const LineFields names = fields_split(header, separator, arena);
    return names.count == fields_split(row, separator, arena).count && *fields_at(&names, 2) &&
           !strchr("<" TEXT_DIGITS, *header);
}

static Sniff sniff(const Input *input) {
    bool is_ours = false, is_table = false;
    const char *previous = "";
    Arena arena = {0};
    for (const char *at = input_is_text(input) ? input->head : ""; *at && !is_ours && !is_table;) {
        const size_t length = strcspn(at, "\r\n");
        const char *line = text_trim(arena_slice(&arena, at, MIN_OF(length, (size_t)LONGEST_COUNT_LINE)));
        at += length + strspn(at + length, "\r\n");
        const char separator = perf_line_separator(line, &arena);
        is_table = separator && is_header_of(previous, line, separator, &arena);
        is_ours = (separator && !is_table) || text_starts(line, TITLE) || is_interval_header(line) ||
                  (perf_line_is_json(line) && strstr(line, "\"counter-value\""));
        previous = line;
    }
    arena_free(&arena);
    return is_ours ? SNIFF_YES : SNIFF_NO;
}

static bool end_run(PerfFile *reader, Error *error) {
    if (reader->run.title && !reader->run.counts.count)
        return input_fail(reader->input, error,
                          "a report of perf stat ends before its first count; copy the file again");
    perf_run_flush(&reader->run, reader->sink);
    reader->is_text = reader->is_summary = false;
    return true;
}

static double last_time(const PerfRun *run) {
    return run->counts.count ? run->counts.items[run->counts.count - 1].time : (double)NAN;
}

static bool read_title(PerfFile *reader, const char *title, Error *error) {
    const bool is_summary = !isnan(last_time(&reader->run)) && !reader->run.title;
    if (!is_summary && !end_run(reader, error))
        return false;
    reader->run.title = arena_text(&reader->run.arena, title);
    reader->is_text = true;
    reader->is_summary = is_summary;
    return true;
}

static bool read_seconds(PerfFile *reader, const char *line) {
    if (!reader->run.title || !strstr(line, " seconds "))
        return false;
    const double seconds = numeral_ungrouped(arena_slice(&reader->scratch, line, strcspn(line, " ")));
    if (isnan(seconds))
        return false;
    if (strstr(line, " seconds time elapsed") && !reader->run.has_elapsed) {
        reader->run.has_elapsed = true;
        reader->run.elapsed = seconds;
        reader->is_text = false;
    } else if (text_ends(line, " seconds user") || text_ends(line, " seconds sys"))
        perf_run_add_figure(&reader->run, text_ends(line, "user") ? "user_s" : "system_s", seconds);
    else
        return false;
    return true;
}

static bool refuse_json(const PerfFile *reader, Error *error) {
#ifdef HAVE_JANSSON
    return input_fail(reader->input, error, "the JSON of perf stat is truncated or damaged; copy the file again");
#else
    return json_refuse_missing(reader->input, reader->sink, error);
#endif
}

// A last line without its line break may be whole, but only if something follows the event's name.
static bool is_cut(const PerfFile *reader, const char *line, const PerfLine *parsed) {
    if (reader->input->line_ended || !strchr("<{" TEXT_DIGITS, *line) || perf_line_is_json(line))
        return false;
    if (reader->is_text)
        return !strchr(line, '#') && !text_ends(line, "%)");
    return !reader->run.title && parsed->kind == PERF_LINE_OTHER;
}

// A row of -x that names one of the run's events and yet is no count.
static bool is_damaged(PerfFile *reader, const char *line, const PerfLine *parsed) {
    if (!reader->separator || reader->is_text || parsed->kind != PERF_LINE_OTHER || !strchr(TEXT_DIGITS, *line))
        return false;
    const LineFields fields = fields_split(line, reader->separator, &reader->scratch);
    for (size_t i = 2; i < fields.count; i++)
        if (names_find(&reader->run.events, fields.items[i]) != NO_INDEX)
            return true;
    return false;
}

// In text, a word after the event is a cgroup only where perf counted whole CPUs; else the line is the program's own.
static PerfLine read_text(PerfFile *reader, const char *line) {
    PerfLine parsed = perf_line_text(line, &reader->scratch);
    const char *title = reader->run.title ? reader->run.title : "";
    const bool is_of_cpus = text_starts(title, "'system wide") || text_starts(title, "'CPU(s)") || !isnan(parsed.time);
    if (*parsed.cgroup && *parsed.cgroup != '/' && !is_of_cpus)
        parsed.kind = PERF_LINE_OTHER;
    return parsed;
}

static bool read_count(PerfFile *reader, const char *line, Error *error) {
    PerfRun *run = &reader->run;
    PerfLine parsed = {.event = ""};
    if (perf_line_is_json(line)) {
        if (!perf_line_json(line, &parsed, &reader->scratch))
            return refuse_json(reader, error);
    } else if (reader->is_text)
        parsed = read_text(reader, line);
    else if (reader->separator || (reader->separator = perf_line_separator(line, &reader->scratch)))
        parsed = perf_line_separated(line, reader->separator, &reader->scratch);
    if (is_cut(reader, line, &parsed))
        return input_fail(reader->input, error, "the file is truncated in a line of perf stat; copy it again");
    // Some locales group digits with a character beyond ASCII.
    if (reader->is_text && parsed.kind != PERF_LINE_COUNT && strchr(TEXT_DIGITS, *line) && !text_is_utf8(line))
        return input_fail(reader->input, error, "the count is not UTF-8; " INPUT_ENCODING_REMEDY);
    if (is_damaged(reader, line, &parsed))
        return input_fail(reader->input, error, "the row is not as perf stat -x writes it; use the original file");
    if (reader->separator && !reader->is_text && parsed.kind == PERF_LINE_OTHER && !isnan(parsed.value) &&
        isalpha((unsigned char)*parsed.event))
        doubts_add(&reader->input->doubts, DOUBT_UNREAD, parsed.event, reader->input->line_number);
    if (parsed.kind == PERF_LINE_COUNT) {
        if (parsed.time < last_time(run) || run->has_elapsed)
            perf_run_flush(run, reader->sink);
        if (isnan(parsed.time) && !isnan(last_time(run)))
            return true; // --summary, or the program's own output
    }
    if (!reader->is_summary)
        perf_run_add(run, &parsed);
    return true;
}

static bool read_line(PerfFile *reader, const char *line, Error *error) {
    if (text_starts(line, TITLE))
        return read_title(reader, line + strlen(TITLE), error);
    if (text_starts(line, "# started on"))
        return end_run(reader, error);
    if (is_interval_header(line)) {
        if (reader->run.title && !end_run(reader, error))
            return false;
        reader->is_text = true;
    }
    if (!*line || strlen(line) > LONGEST_COUNT_LINE || read_seconds(reader, line))
        return true;
    const char *group = strstr(line, "TopdownL");
    if (group)
        reader->run.subject = arena_slice(&reader->run.arena, group, strcspn(group, "#\",;"));
    return read_count(reader, line, error);
}

static bool read_file(Input *input, Sink *sink, Error *error) {
    PerfFile reader = {.input = input, .sink = sink};
    const size_t runs_before = sink_run_count(sink);
    bool ok = true;
    for (char *line = NULL; ok && sink_ok(sink) && (line = input_line(input));) {
        ok = read_line(&reader, text_trim(line), error);
        arena_free(&reader.scratch);
    }
    ok = ok && input_check(input, error) && end_run(&reader, error) && sink_check(sink, error);
    arena_free(&reader.run.arena);
    if (ok && sink_run_count(sink) == runs_before)
        return error_set(error, "it has no counts of perf stat; perf writes them to standard error, or with -o FILE");
    return ok;
}

const Importer perf_stat_importer = {
    .name = "perf-stat",
    .summary = "perf stat: text, -x or -j, in any locale",
    .manual =
        "The output of perf stat as text, with -x (comma, semicolon, tab or bar) or with -j, amid any other output. "
        "Each report in a file is a run, or with -G each cgroup of it, which is then the config. The command's program "
        "becomes the app, and its arguments the problem; "
        "-x and -j name no command, and give a wall time only with -I or the event duration_time.\n\n"
        "The events form one counter pass, under perf's names, such as cpu_core/cycles/. Intervals of -I are "
        "added up, -r gives perf's means, and with -A or --per-core, --per-socket or --per-thread each part is "
        "a location. The clocks are stored in nanoseconds. An event that was not counted or not supported is "
        "missing, and multiplexed counts are noted as estimates.\n\n"
        "What perf derived is kept as reported figures, such as perf.instructions.insn_per_cycle, perf.user_s "
        "and perf.system_s.",
    .sniff = sniff,
    .read = read_file,
};

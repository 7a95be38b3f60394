// mpiP's text report.
#include <math.h>
#include <string.h>

#include "base/names.h"

#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/stacks.h"
#include "store/datasets/pop_times.h"

enum { WORD_LIMIT = 16 };
// Two factors of three significant digits each.
static const double ROUNDING = 0.015;

typedef struct {
    double app, mpi, sites; // seconds; `sites` is what the call sites add up to
} MpipTask;

typedef struct {
    char *words[WORD_LIMIT];
    double numbers[WORD_LIMIT]; // NaN for other words
    size_t count;
} MpipRow;

typedef struct {
    Arena *arena;
    Sink *sink;
    Run *run;
    const char *section;
    size_t time, root;
    LIST(MpipTask) tasks; // one for each location; for a concise report, one in all
    Names hosts, sites;   // ranks and site numbers, as text
    LIST(const char *) host_names;
    LIST(Region) callers; // one for each site
    bool is_concise;
} MpipReport;

static MpipRow split_row(char *line) {
    MpipRow row = {0};
    for (size_t i = 0; i < WORD_LIMIT; i++) {
        row.count += *(row.words[i] = fields_take_word(&line)) != '\0';
        row.numbers[i] = numeral_printed(row.words[i]);
    }
    return row;
}

static void take_header(MpipReport *report, char *line) {
    Arena *arena = report->arena;
    char *colon = strchr(line, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *key = text_trim(line);
    char *value = text_trim(colon + 1);
    if (text_equal(key, "Command")) {
        report->run->app = stacks_program(arena, value);
        sink_set(report->sink, "command", value);
    } else if (text_equal(key, "Version")) {
        sink_set(report->sink, "creator", arena_format(arena, "mpiP %s", value));
    } else if (text_equal(key, "Start time")) {
        sink_set(report->sink, "mpip.start_time", value);
    } else if (text_equal(key, "MPI Task Assignment")) {
        const MpipRow row = split_row(value);
        if (row.count == 2 && names_add(&report->hosts, arena, row.words[0]) == report->host_names.count)
            ARENA_PUSH(arena, &report->host_names, arena_text(arena, row.words[1]));
    }
}

static void take_task(MpipReport *report, const MpipRow *row) {
    Sink *sink = report->sink;
    if (row->count != 4 || isnan(row->numbers[1]) || isnan(row->numbers[3]))
        return;
    if (report->is_concise ? !text_equal(row->words[0], "Aggregate") : !stacks_is_index(row->numbers[0]))
        return;
    const size_t location = report->is_concise ? NO_INDEX : sink_thread(sink, (int)row->numbers[0], 0);
    if (report->tasks.count != (report->is_concise ? 0 : location))
        return;
    const size_t host = names_find(&report->hosts, row->words[0]);
    if (host < report->host_names.count)
        sink_set_host(sink, location, report->host_names.items[host]);
    const double app = sink_amount(sink, "AppTime", row->numbers[1]);
    MpipTask task = {app, app * sink_amount(sink, "MPI%", row->numbers[3]) / 100, 0};
    if (task.mpi > (1 + ROUNDING) * app) { // as when several threads call MPI
        doubts_add(sink_doubts(sink), DOUBT_RANGE, "MPI%", 0);
        task.mpi = NAN;
    }
    if (fabs(task.mpi - row->numbers[2]) > ROUNDING * task.mpi + 1e-4 * app && report->tasks.count < 100)
        sink_note(report->sink, "", "The report contradicts itself: MPITime of task %s is not its MPI%% of AppTime.",
                  row->words[0]);
    if (report->root == NO_INDEX)
        report->root = stacks_node(sink, NO_INDEX, (Region){.name = "(outside MPI)", .paradigm = "user"});
    ARENA_PUSH(report->arena, &report->tasks, task);
    sink_add(sink, report->time, report->root, location, isnan(task.mpi) ? (double)NAN : fmax(app - task.mpi, 0));
}

// ID Lev File Line Parent_Funct MPI_Call; a site that was not resolved has no line.
static void take_site(MpipReport *report, const MpipRow *row) {
    Arena *arena = report->arena;
    if (row->count < 6 || !text_equal(row->words[1], "0") || !stacks_is_index(row->numbers[3]) ||
        text_equal(row->words[4], "[unknown]"))
        return;
    if (names_add(&report->sites, arena, row->words[0]) == report->callers.count)
        ARENA_PUSH(arena, &report->callers,
                   (Region){arena_text(arena, row->words[4]), "user", "", arena_text(arena, row->words[2]), 0});
}

static size_t call_node(MpipReport *report, const MpipRow *row) {
    const size_t site = names_find(&report->sites, row->words[1]);
    size_t parent = report->root;
    if (site != NO_INDEX)
        parent = stacks_node(report->sink, parent, report->callers.items[site]);
    char name[128];
    snprintf(name, sizeof name, "MPI_%s", row->words[0]);
    return stacks_node(report->sink, parent, (Region){.name = name});
}

// Name Site Rank Count Max Mean Min, then App% MPI% or Sum. The rows for rank * repeat the others.
static void take_statistics(MpipReport *report, const MpipRow *row) {
    Sink *sink = report->sink;
    if (row->count < 8 || !stacks_is_index(row->numbers[2]) ||
        isnan(row->numbers[3] + row->numbers[5] + row->numbers[7]))
        return;
    const size_t location = sink_thread(sink, (int)row->numbers[2], 0);
    if (location >= report->tasks.count)
        return;
    const size_t node = call_node(report, row);
    if (text_starts(report->section, "Callsite Time")) {
        const double visits = sink_amount(sink, "Count", row->numbers[3]);
        const double seconds = visits * sink_amount(sink, "Mean", row->numbers[5]) / 1000;
        report->tasks.items[location].sites += seconds;
        sink_add(sink, report->time, node, location, seconds);
        sink_add(sink, sink_metric(sink, &(Metric){"visits", ""}), node, location, visits);
        return;
    }
    const char *name = strstr(report->section, "I/O")   ? "bytes_io"
                       : strstr(report->section, "RMA") ? "bytes_rma"
                                                        : "bytes_sent";
    sink_add(sink, sink_metric(sink, &(Metric){name, "bytes"}), node, location,
             sink_amount(sink, name, row->numbers[7]));
}

static bool is_statistics(const char *section) {
    return text_starts(section, "Callsite Time") || text_starts(section, "Callsite Message Sent") ||
           text_starts(section, "Callsite I/O") || text_starts(section, "Callsite RMA");
}

// The twenty largest sites of a full report are among its statistics too.
static void begin_section(MpipReport *report, const char *title) {
    const char *section = report->section = arena_text(report->arena, title);
    const bool is_read = text_starts(section, "Task Time") || text_starts(section, "MPI Time") ||
                         text_starts(section, "Callsites") || text_starts(section, "Aggregate Time") ||
                         (!report->is_concise &&
                          (is_statistics(section) || (text_starts(section, "Aggregate") && strstr(section, " Size"))));
    if (!is_read)
        doubts_unread(sink_doubts(report->sink),
                      text_trim(arena_slice(report->arena, section, strcspn(section, "(:"))));
}

static void take_row(MpipReport *report, const MpipRow *row) {
    const char *section = report->section;
    if (text_starts(section, "Task Time Statistics")) {
        report->is_concise = true;
        if (row->count > 2 && text_equal(row->words[0], "Max"))
            report->run->wall_s = row->numbers[1];
        take_task(report, row);
    } else if (text_starts(section, "MPI Time")) {
        take_task(report, row);
    } else if (text_starts(section, "Callsites")) {
        take_site(report, row);
    } else if (!report->is_concise && is_statistics(section)) {
        take_statistics(report, row);
    } else if (report->is_concise && report->tasks.count > 0 && text_starts(section, "Aggregate Time") &&
               row->count >= 5 && !isnan(row->numbers[2])) {
        const double seconds = sink_amount(report->sink, "Time", row->numbers[2]) / 1000;
        report->tasks.items[0].sites += seconds;
        sink_add(report->sink, report->time, call_node(report, row), NO_INDEX, seconds);
    }
}

static void finish(MpipReport *report) {
    Sink *sink = report->sink;
    Run *run = report->run;
    double useful_sum = 0, useful_max = 0;
    size_t excesses = 0;
    for (size_t i = 0; i < report->tasks.count; i++) {
        const MpipTask *task = &report->tasks.items[i];
        const double rest = task->mpi - task->sites, slack = ROUNDING * task->mpi + 1e-4 * task->app;
        if (rest > slack)
            sink_add(sink, report->time,
                     stacks_node(sink, report->root, (Region){.name = "(unlisted MPI calls)", .paradigm = "mpi"}),
                     report->is_concise ? NO_INDEX : i, rest);
        excesses += rest < -slack;
        useful_sum += task->app - task->mpi;
        useful_max = fmax(useful_max, task->app - task->mpi);
        if (!report->is_concise)
            run->wall_s = fmax(run->wall_s, task->app);
    }
    run->ranks = (int)(report->is_concise ? report->hosts.count : report->tasks.count);
    PopTimes times = pop_times_blank();
    times.of[POP_RUNTIME] = run->wall_s;
    times.of[POP_WORKERS] = run->ranks;
    times.of[POP_USEFUL_AVG] = useful_sum / MAX_OF(run->ranks, 1);
    times.of[POP_USEFUL_MAX] = times.of[POP_RANK_MAX_AVG] = NAN;
    if (!report->is_concise) {
        times.of[POP_USEFUL_MAX] = isnan(useful_sum) ? (double)NAN : useful_max;
        times.of[POP_RANK_MAX_AVG] = times.of[POP_USEFUL_AVG];
    }
    if (run->ranks > 0)
        pop_times_write(sink, REGION_ALL, &times, "");
    sink_note(sink, "", "mpiP prints three significant digits; all time outside MPI counts as useful.");
    if (report->is_concise)
        sink_note(sink, "", "A concise report has no times per rank, and only the twenty largest call sites.");
    if (excesses > 0)
        sink_note(sink, "", "The report contradicts itself: on %zu rank%s the calls exceed the MPI time.", excesses,
                  text_plural(excesses));
    stacks_end_run(sink, run, NULL);
}

static bool read_report(Input *input, MpipReport *report, Error *error) {
    report->time = sink_metric(report->sink, &(Metric){"time", "s"});
    for (char *line; (line = input_line(input));) {
        line = text_trim(line);
        if (text_starts(line, "@--- End of Report")) {
            if (report->tasks.count == 0)
                return input_fail(input, error, "the report has no table of MPI time; run mpiP again");
            if (sink_outline(report->sink)->locations.count > report->tasks.count)
                return input_fail(input, error, "the table of MPI time lacks some ranks; copy the report again");
            finish(report);
            return true;
        }
        if (text_starts(line, "@--- ")) {
            begin_section(report, line + strlen("@--- "));
        } else if (text_starts(line, "@ ")) {
            take_header(report, line + 2);
        } else {
            const MpipRow row = split_row(line);
            take_row(report, &row);
        }
    }
    return input_check(input, error) &&
           input_fail(input, error, "the report is truncated before \"End of Report\"; copy the file again");
}

static bool read_mpip(Input *input, Sink *sink, Error *error) {
    bool found = false;
    for (char *line; (line = input_line(input));) {
        if (!text_equal(text_trim(line), "@ mpiP"))
            continue;
        MpipReport report = {
            .arena = &input->arena, .sink = sink, .run = sink_begin_run(sink, "mpip"), .section = "", .root = NO_INDEX};
        if (!(found = read_report(input, &report, error)))
            return false;
    }
    return input_check(input, error) &&
           (found || error_set(error, "no line says \"@ mpiP\"; give the .mpiP file that the run wrote"));
}

const Importer mpip_importer = {
    .name = "mpip",
    .summary = "mpiP reports",
    .manual = "The text report of mpiP 3.4 and 3.5. It gives each rank's time, calls and bytes in each MPI function, "
              "under the calling function where mpiP resolved it. Useful time is AppTime x (1 - MPI%/100), since the "
              "percentage has more digits than MPITime.\n\n"
              "A concise report (-c) gives totals only, and so no load balance. No report says who sent to whom.",
    .marks = {"@ mpiP", "@ Command"},
    .read = read_mpip,
};

// mpiP's text report.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/summaries/tally.h"
#include "store/datasets/pop_times.h"

enum { WORD_LIMIT = 16 };
// Two factors of three significant digits each.
static const double ROUNDING = 0.015;

typedef struct {
    double app, mpi, sites; // seconds; `sites` is what the call sites add up to
} Task;

typedef struct {
    char *words[WORD_LIMIT];
    double numbers[WORD_LIMIT]; // NaN for other words
    size_t count;
} Row;

typedef struct {
    Tally tally;
    Sink *sink;
    Run *run;
    const char *section;
    size_t time, root;
    LIST(Task) tasks;   // one for each location; for a concise report, one in all
    Names hosts, sites; // ranks and site numbers, as text
    LIST(const char *) host_names;
    LIST(Region) callers; // one for each site
    bool is_concise;
} Report;

static Row split_row(char *line) {
    Row row = {0};
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word && row.count < WORD_LIMIT; word = strtok_r(NULL, " \t", &rest))
        row.words[row.count++] = word;
    for (size_t i = 0; i < WORD_LIMIT; i++)
        if (i >= row.count || !number_parse(row.words[i], &row.numbers[i]))
            row.numbers[i] = NAN;
    return row;
}

static void take_header(Report *report, char *line) {
    Arena *arena = &report->tally.arena;
    char *colon = strchr(line, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *key = text_trim(line);
    char *value = text_trim(colon + 1);
    if (text_equal(key, "Command")) {
        report->run->app = tally_program(arena, value);
        sink_set(report->sink, "command", value);
    } else if (text_equal(key, "Version")) {
        sink_set(report->sink, "creator", arena_format(arena, "mpiP %s", value));
    } else if (text_equal(key, "Start time")) {
        sink_set(report->sink, "mpip.start_time", value);
    } else if (text_equal(key, "MPI Task Assignment")) {
        const Row row = split_row(value);
        if (row.count == 2 && names_add(&report->hosts, arena, row.words[0]) == report->host_names.count)
            ARENA_PUSH(arena, &report->host_names, arena_text(arena, row.words[1]));
    }
}

static void take_task(Report *report, const Row *row) {
    Tally *tally = &report->tally;
    const double app = row->numbers[1], percent = row->numbers[3];
    if (row->count != 4 || !(app >= 0) || !(percent >= 0))
        return;
    if (report->is_concise ? !text_equal(row->words[0], "Aggregate") : !tally_is_index(row->numbers[0]))
        return;
    const size_t location = report->is_concise ? 0 : tally_location(tally, (int)row->numbers[0], 0);
    if (location != report->tasks.count)
        return;
    const size_t host = names_find(&report->hosts, row->words[0]);
    if (!report->is_concise && host != NO_INDEX)
        tally->locations.items[location].host = report->host_names.items[host];
    const Task task = {app, app * percent / 100, 0};
    if (fabs(task.mpi - row->numbers[2]) > ROUNDING * task.mpi + 1e-4 * app && report->tasks.count < 100)
        sink_note(report->sink, "", "The report contradicts itself: MPITime of task %s is not its MPI%% of AppTime.",
                  row->words[0]);
    if (report->root == NO_INDEX)
        report->root = tally_node(tally, NO_INDEX, (Region){.name = "(outside MPI)", .paradigm = "user"});
    ARENA_PUSH(&tally->arena, &report->tasks, task);
    tally_add(tally, report->time, report->root, location, app - task.mpi);
}

// ID Lev File Line Parent_Funct MPI_Call; a site that was not resolved has no line.
static void take_site(Report *report, const Row *row) {
    Arena *arena = &report->tally.arena;
    if (row->count < 6 || !text_equal(row->words[1], "0") || !tally_is_index(row->numbers[3]) ||
        text_equal(row->words[4], "[unknown]"))
        return;
    if (names_add(&report->sites, arena, row->words[0]) == report->callers.count)
        ARENA_PUSH(arena, &report->callers,
                   (Region){arena_text(arena, row->words[4]), "user", "", arena_text(arena, row->words[2]), 0});
}

static size_t call_node(Report *report, const Row *row) {
    const size_t site = names_find(&report->sites, row->words[1]);
    size_t parent = report->root;
    if (site != NO_INDEX)
        parent = tally_node(&report->tally, parent, report->callers.items[site]);
    char name[128];
    snprintf(name, sizeof name, "MPI_%s", row->words[0]);
    return tally_node(&report->tally, parent, (Region){.name = name});
}

// Name Site Rank Count Max Mean Min, then App% MPI% or Sum. The rows for rank * repeat the others.
static void take_statistics(Report *report, const Row *row) {
    Tally *tally = &report->tally;
    if (row->count < 8 || !tally_is_index(row->numbers[2]) ||
        isnan(row->numbers[3] + row->numbers[5] + row->numbers[7]))
        return;
    const size_t location = tally_location(tally, (int)row->numbers[2], 0);
    if (location >= report->tasks.count)
        return;
    const size_t node = call_node(report, row);
    if (text_starts(report->section, "Callsite Time")) {
        const double seconds = row->numbers[3] * row->numbers[5] / 1000;
        report->tasks.items[location].sites += seconds;
        tally_add(tally, report->time, node, location, seconds);
        tally_add(tally, tally_metric(tally, "visits", "", ORIGIN_MEASURED), node, location, row->numbers[3]);
        return;
    }
    const char *name = strstr(report->section, "I/O")   ? "bytes_io"
                       : strstr(report->section, "RMA") ? "bytes_rma"
                                                        : "bytes_sent";
    tally_add(tally, tally_metric(tally, name, "bytes", ORIGIN_MEASURED), node, location, row->numbers[7]);
}

static void take_row(Report *report, const Row *row) {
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
    } else if (!report->is_concise && text_starts(section, "Callsite ")) {
        take_statistics(report, row);
    } else if (report->is_concise && report->tasks.count > 0 && text_starts(section, "Aggregate Time") &&
               row->count >= 5 && row->numbers[2] >= 0) {
        report->tasks.items[0].sites += row->numbers[2] / 1000;
        tally_add(&report->tally, report->time, call_node(report, row), 0, row->numbers[2] / 1000);
    }
}

static void finish(Report *report) {
    Tally *tally = &report->tally;
    Run *run = report->run;
    double useful_sum = 0, useful_max = 0;
    size_t excesses = 0;
    for (size_t i = 0; i < report->tasks.count; i++) {
        const Task *task = &report->tasks.items[i];
        const double rest = task->mpi - task->sites, slack = ROUNDING * task->mpi + 1e-4 * task->app;
        if (rest > slack)
            tally_add(tally, report->time,
                      tally_node(tally, report->root, (Region){.name = "(unlisted MPI calls)", .paradigm = "mpi"}), i,
                      rest);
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
        times.of[POP_USEFUL_MAX] = useful_max;
        times.of[POP_RANK_MAX_AVG] = times.of[POP_USEFUL_AVG];
    }
    if (run->ranks > 0)
        pop_times_write(report->sink, REGION_ALL, &times, "");
    sink_note(report->sink, "", "mpiP prints three significant digits; all time outside MPI counts as useful.");
    if (report->is_concise)
        sink_note(report->sink, "", "A concise report has no times per rank, and only the twenty largest call sites.");
    if (excesses > 0)
        sink_note(report->sink, "", "The report contradicts itself: on %zu rank%s the calls exceed the MPI time.",
                  excesses, text_plural(excesses));
    tally_write(tally, report->sink, run, NULL);
    sink_end_run(report->sink);
}

static bool read_report(Input *input, Report *report, Error *error) {
    report->time = tally_metric(&report->tally, "time", "s", ORIGIN_MEASURED);
    for (char *line; (line = input_line(input)) && input_progress(input);) {
        line = text_trim(line);
        if (text_starts(line, "@--- End of Report")) {
            if (report->tasks.count == 0)
                return input_fail(input, error, "the report has no table of MPI time; run mpiP again");
            if (report->tally.locations.count > report->tasks.count)
                return input_fail(input, error, "the table of MPI time lacks some ranks; copy the report again");
            finish(report);
            return true;
        }
        if (text_starts(line, "@--- ")) {
            report->section = arena_text(&report->tally.arena, line + strlen("@--- "));
        } else if (text_starts(line, "@ ")) {
            take_header(report, line + 2);
        } else {
            const Row row = split_row(line);
            take_row(report, &row);
        }
    }
    return input_check(input, error) &&
           input_fail(input, error, "the report is truncated before \"End of Report\"; copy the file again");
}

static bool read_mpip(Input *input, Sink *sink, const Options *options, Error *error) {
    (void)options;
    bool found = false;
    for (char *line; (line = input_line(input));) {
        if (!text_equal(text_trim(line), "@ mpiP"))
            continue;
        Report report = {.sink = sink, .run = sink_begin_run(sink, "mpip"), .section = "", .root = NO_INDEX};
        found = read_report(input, &report, error);
        tally_free(&report.tally);
        if (!found)
            return false;
    }
    return input_check(input, error) &&
           (found || error_set(error, "no line says \"@ mpiP\"; give the .mpiP file that the run wrote"));
}

static Sniff sniff_mpip(const Input *input) {
    const char *mark = strstr(input->head, "@ mpiP");
    return mark && strstr(mark, "@ Command") ? SNIFF_YES : SNIFF_NO;
}

const Importer mpip_importer = {
    .name = "mpip",
    .summary = "mpiP reports",
    .manual = "The text report of mpiP 3.4 and 3.5. It gives each rank's time, calls and bytes in each MPI function, "
              "under the calling function where mpiP resolved it. Useful time is AppTime x (1 - MPI%/100), since the "
              "percentage has more digits than MPITime.\n\n"
              "A concise report (-c) gives totals only, and so no load balance. No report says who sent to whom.",
    .sniff = sniff_mpip,
    .read = read_mpip,
};

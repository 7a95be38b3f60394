#include "collectors/import/counters/counter_header.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "store/run.h"

static const struct {
    const char *key, *names;
} fields[] = {
    {"app", "app apps application applications app_name application_name benchmark program workload"},
    {"version", "version variant"},
    {"problem", "problem input problem_size size"},
    {"config", "config configuration"},
    {"machine", "machine system platform host hostname cluster"},
    {"ranks", "ranks nranks mpi_ranks num_ranks processes procs nprocs np tasks ntasks"},
    {"threads", "threads nthreads omp_threads num_threads omp_num_threads threads_per_rank"},
    {"wall_s", "wall_s wall walltime wall_time wall_time_(s) runtime runtime_s runtime_(s) time time_s time_(s) "
               "seconds elapsed elapsed_s"},
    {"status", "status"},
    {"per", "per"},
    {"origin", "origin"},
    {"nodes", "nodes nnodes"},
    {"repeat", "repeat rep repetition trial"},
    {"job", "job jobid job_id"},
    {"date", "date timestamp"},
    {"row", "id uuid index # no no. run_id"},
    {"from", "source"},
    {"comment", "comment comments note notes"},
};

const char *counter_header_field(const char *name) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (sheet_is_named(name, fields[i].names))
            return fields[i].key;
    return NULL;
}

const char *counter_header_tag(const char *name, Arena *arena) {
    char *key = text_lower_all(arena_text(arena, name));
    for (char *at = key; *at; at++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789.-", *at))
            *at = '_';
    return key;
}

const char *counter_header_value(Sheet *sheet, const char *key, const char *cell, double number, bool is_app,
                                 Arena *arena) {
    if (!is_app && sheet_is_missing(cell) && !sheet_is_named(cell, "none"))
        return "";
    if (sheet_is_named(key, "wall_s ranks threads") &&
        isnan(doubts_amount(&sheet->input->doubts, key, sheet->row.line, number)))
        return "";
    const char *text = text_equal(key, "status") ? counter_header_tag(cell, arena)
                                                 : arena_text(arena, isnan(number) ? cell : number_exact(number).text);
    Run trial = run_blank();
    Error cause;
    if (*text && run_is_field(key) && !run_assign(&trial, key, text, arena, &cause))
        sheet_fail(sheet, "%s", cause.message);
    return text;
}

bool counter_header_is_total(const char *name) {
    return sheet_is_named(name, "total totals total: grand_total");
}

// "Energy (kJ)" and energy_j are results, like the wall time, though they start like perf's events.
static bool is_run_energy(const char *name) {
    if (!text_starts_nocase(name, "energy"))
        return false;
    const char *unit = name + strlen("energy");
    unit += strspn(unit, " _-([");
    char word[8];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(unit, ")]"), unit);
    return sheet_is_named(word, "j joules kj wh kwh");
}

CounterName counter_header_classify(const Concepts *concepts, const char *name) {
    if (!*name || text_starts(name, "Unnamed: ")) // as pandas saves a blank name
        return COUNTER_NAME_BLANK;
    if (counter_header_field(name))
        return COUNTER_NAME_FIELD;
    if (is_run_energy(name))
        return COUNTER_NAME_UNKNOWN;
    Arena scratch = {0};
    const char *key = concept_normalise(name, &scratch).key;
    const bool is_known = concepts->roles && (!text_equal(concept_of(concepts, key), CONCEPT_OTHER) ||
                                              concept_role(concepts, key) != EVENT_HARDWARE);
    arena_free(&scratch);
    if (is_known)
        return COUNTER_NAME_KNOWN_EVENT;
    const bool is_capitals = !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:.")];
    return is_capitals && *name >= 'A' && strpbrk(name, "_:") ? COUNTER_NAME_LIKE_EVENT : COUNTER_NAME_UNKNOWN;
}

static bool is_text(const char *cell) {
    return !sheet_is_number(cell) && !sheet_is_missing(cell);
}

size_t counter_header_label(const Concepts *concepts, const SheetRow *header, const SheetRow *first) {
    for (size_t i = 0; i < header->count; i++)
        if (sheet_is_named(header->cells[i], fields[0].names))
            return i;
    size_t numbered = NO_INDEX;
    for (size_t i = 0; i < header->count; i++) {
        const CounterName name = counter_header_classify(concepts, header->cells[i]);
        const char *cell = sheet_cell(first, i);
        if (name == COUNTER_NAME_FIELD || name == COUNTER_NAME_KNOWN_EVENT || !*cell)
            continue;
        if (is_text(cell))
            return i;
        if (numbered == NO_INDEX && (name == COUNTER_NAME_BLANK || sheet_is_named(header->cells[i], "name run label")))
            numbered = i;
    }
    return numbered;
}

// The columns beside the label, by their name and the cell below it.
typedef struct {
    size_t numbers[COUNTER_NAME_UNKNOWN + 1]; // with a number or a gap
    size_t texts, filled;                     // text under an unknown name; numbers
    size_t misfits;                           // text under an event's name
    bool names_other_data;
} EventCensus;

static bool names_other_data(const char *name) {
    static const char *const words[] = {"time",  "efficien", "speedup", "price", "cost",  "total", "percent", "%",
                                        "score", "year",     "mean",    "value", "bytes", "/s",    "download"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_has_nocase(name, words[i]))
            return true;
    return strchr(name, ' ') || sheet_is_number(name);
}

static EventCensus take_census(const Concepts *concepts, const SheetRow *header, const SheetRow *first, size_t label) {
    EventCensus census = {0};
    for (size_t i = 0; i < header->count; i++) {
        const CounterName name = counter_header_classify(concepts, header->cells[i]);
        if (i == label || name == COUNTER_NAME_BLANK || name == COUNTER_NAME_FIELD)
            continue;
        const char *cell = sheet_cell(first, i);
        if (name == COUNTER_NAME_UNKNOWN && is_text(cell))
            census.texts++;
        else
            census.numbers[name]++;
        census.misfits += name != COUNTER_NAME_UNKNOWN && is_text(cell);
        census.filled += sheet_is_number(cell);
        // A row that is also a column belongs to a matrix, such as one of angles.
        census.names_other_data |= (name == COUNTER_NAME_UNKNOWN && names_other_data(header->cells[i])) ||
                                   text_equal(header->cells[i], sheet_cell(first, label));
    }
    return census;
}

// Whether most of the names are those of events.
static bool names_events(const EventCensus *census) {
    const size_t known = census->numbers[COUNTER_NAME_KNOWN_EVENT], alike = census->numbers[COUNTER_NAME_LIKE_EVENT];
    return (known || alike > 1) && known + alike >= census->numbers[COUNTER_NAME_UNKNOWN] + census->texts / 2;
}

static bool has_event_per_row(const Concepts *concepts, const char *corner, const char *label,
                              const EventCensus *census) {
    if (census->numbers[COUNTER_NAME_KNOWN_EVENT])
        return false;
    const bool says_events = sheet_is_named(corner, "event events event_name counter counters");
    if (sheet_is_named(label, "version problem config machine ranks threads"))
        return says_events || !*corner;
    if (!census->filled)
        return false;
    if (says_events && !census->names_other_data && census->filled + census->texts > 1)
        return true;
    if (census->texts)
        return false;
    const CounterName name = counter_header_classify(concepts, label);
    return name == COUNTER_NAME_KNOWN_EVENT ||
           (name == COUNTER_NAME_LIKE_EVENT && (says_events || (!*corner && !names_events(census))));
}

CounterShape counter_header_shape(const Concepts *concepts, const SheetRow *header, const SheetRow *first,
                                  bool is_insisted) {
    const size_t label = counter_header_label(concepts, header, first);
    const EventCensus census = take_census(concepts, header, first, label);
    const char *corner = sheet_cell(header, label), *first_label = sheet_cell(first, label);
    size_t numeric_names = 0;
    for (size_t i = 0; i < header->count; i++)
        numeric_names += sheet_is_number(header->cells[i]);
    if (2 * numeric_names >= header->count)
        return COUNTER_SHAPE_NONE;
    if (has_event_per_row(concepts, corner, first_label, &census))
        return COUNTER_SHAPE_EVENT_PER_ROW;
    if (numeric_names && !is_insisted) // a row of some other table, which happens to name an event
        return COUNTER_SHAPE_NONE;
    // A title may list events too, but then the row below it is the header.
    bool is_title = false;
    for (size_t i = 0; i < first->count && !census.filled; i++)
        is_title |= counter_header_classify(concepts, first->cells[i]) == COUNTER_NAME_KNOWN_EVENT;
    const bool is_labelled = label != NO_INDEX && is_text(first_label);
    const size_t unknown = census.numbers[COUNTER_NAME_UNKNOWN];
    const bool is_plausible = census.filled ? is_labelled || !(unknown || census.misfits)
                                            : !census.misfits && census.numbers[COUNTER_NAME_KNOWN_EVENT] > 1;
    // Events may have any name, where the table says that its rows are applications and nothing speaks against it.
    const bool lists_applications = is_labelled && (!*corner || sheet_is_named(corner, fields[0].names)) &&
                                    census.filled > 1 && !census.names_other_data;
    const bool is_table =
        (names_events(&census) && is_plausible) || lists_applications || (is_insisted && census.filled);
    return is_table && !is_title ? COUNTER_SHAPE_RUN_PER_ROW : COUNTER_SHAPE_NONE;
}

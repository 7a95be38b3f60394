// The series by step and rank of store/datasets/steps.h: times, bytes and fields from the first pass, and counts from
// any.
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "collectors/counters/event_totals.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/series.h"
#include "store/datasets/steps.h"

enum { CELL_LIMIT = 4 * 1024 * 1024, SHIFT_LIMIT = 48 }; // rows times ranks, of one metric

typedef struct {
    const Reading *reading;
    Steps steps;
    uint64_t longest, interval_ns;
    uint32_t shift; // step n, from 0, is in row n >> shift
    Names names;
    LIST(double *) values;
} StepTable;

static const SeriesHead *head_of(const Process *process) {
    const Section *section = spool_section(process, SERIES_HEAD, SPOOL_NO_THREAD);
    const SeriesHead *head = section && section->size == sizeof *head ? section->bytes : NULL;
    return head && head->count && !(head->count >> SHIFT_LIMIT) ? head : NULL;
}

// By rank: its busiest process that has steps, or NULL.
static const Process **find_leaders(const StepTable *table, const Spool *spool) {
    const Process **leaders = ARENA_NEW(table->reading->arena, const Process *, table->steps.rank_count);
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        if ((size_t)process->rank < table->steps.rank_count && !leaders[process->rank] && head_of(process))
            leaders[process->rank] = process;
    }
    return leaders;
}

static void lay_out_rows(StepTable *table) {
    Steps *steps = &table->steps;
    const size_t most = MAX_OF(MIN_OF(CELL_LIMIT / steps->rank_count, (size_t)SERIES_BINS), (size_t)1);
    while ((table->longest - 1) >> table->shift >= most)
        table->shift++;
    steps->row_count = (size_t)((table->longest - 1) >> table->shift) + 1;
    StepRow *rows = ARENA_NEW(table->reading->arena, StepRow, steps->row_count);
    for (size_t row = 0; row < steps->row_count; row++) {
        const uint64_t before = (uint64_t)row << table->shift,
                       count = MIN_OF(table->longest - before, UINT64_C(1) << table->shift);
        rows[row] = (StepRow){(double)before + 1, (double)count, (double)table->interval_ns / 1e9};
    }
    steps->rows = rows;
}

static double *values_of(StepTable *table, Metric metric) {
    Arena *arena = table->reading->arena;
    const size_t index = names_add(&table->names, arena, metric.name);
    if (index == table->values.count) {
        const size_t count = table->steps.row_count * table->steps.rank_count;
        double *values = ARENA_NEW(arena, double, count);
        for (size_t i = 0; i < count; i++)
            values[i] = NAN;
        ARENA_PUSH(arena, &table->values, values);
        ARENA_PUSH(arena, &table->steps.metrics, metric);
    }
    return table->values.items[index];
}

// A column is coarser than the rows only if it ran past them, as a later pass may; then its bins are shared out.
static double sum_of_row(const StepTable *table, const SeriesColumn *column, size_t row) {
    if (column->shift > SHIFT_LIMIT)
        return NAN;
    if (column->shift > table->shift)
        return ldexp(column->bins[row >> (column->shift - table->shift)], (int)table->shift - (int)column->shift);
    const uint32_t finer = table->shift - column->shift;
    double sum = 0;
    for (uint64_t bin = (uint64_t)row << finer; bin >> finer == row && bin < SERIES_BINS; bin++)
        sum += column->bins[bin];
    return isinf(sum) ? (double)NAN : sum;
}

// The rows that the process reached.
static size_t rows_of(const StepTable *table, const Process *process) {
    const SeriesHead *head = head_of(process);
    return head ? MIN_OF((size_t)((head->count - 1) >> table->shift) + 1, table->steps.row_count) : 0;
}

// Returns the sum of what it adds.
static double add_column(StepTable *table, Metric metric, const Process *process, const SeriesColumn *column,
                         double unit) {
    double *values = values_of(table, metric), total = 0;
    for (size_t row = 0, rows = rows_of(table, process); row < rows; row++) {
        const double value = sum_of_row(table, column, row) * unit;
        values[row * table->steps.rank_count + (size_t)process->rank] = value;
        total += value;
    }
    return total;
}

// Returns the bytes that it wrote outside the steps.
static double add_measured(StepTable *table, const Process *process) {
    const SeriesHead *head = head_of(process);
    if (!head)
        return 0;
    const SeriesColumn *columns = head->columns;
    add_column(table, (Metric){STEPS_TIME, "s"}, process, &columns[SERIES_TIME], process->tick_s);
    add_column(table, (Metric){STEPS_USEFUL, "s"}, process, &columns[SERIES_USEFUL], process->tick_s);
    if (table->reading->spool->uses_mpi)
        add_column(table, (Metric){STEPS_MPI, "s"}, process, &columns[SERIES_MPI], process->tick_s);
    const double whole = readers_bytes_written(process);
    return whole - add_column(table, (Metric){STEPS_BYTES_WRITTEN, "bytes"}, process, &columns[SERIES_BYTES],
                              isnan(whole) ? whole : 1);
}

static void add_fields(StepTable *table, const Process *process, size_t name_limit) {
    for (size_t i = 0; i < process->sections.count; i++) {
        const char *name = readers_field_name(table->reading, &process->sections.items[i]);
        const SeriesField *field = process->sections.items[i].bytes;
        if (!name || (table->names.count >= name_limit && names_find(&table->names, name) == NO_INDEX))
            continue;
        double *values = NULL;
        for (size_t row = 0, rows = rows_of(table, process); row < rows; row++) {
            const double count = sum_of_row(table, &field->counts, row);
            if (!(count > 0))
                continue;
            values = values ? values : values_of(table, (Metric){name, "", AGGREGATE_MEAN, ORIGIN_REPORTED});
            values[row * table->steps.rank_count + (size_t)process->rank] =
                sum_of_row(table, &field->sums, row) / count;
        }
    }
}

static const Section *counts_of(const Process *process) {
    return process ? spool_section(process, SERIES_COUNTS, SPOOL_NO_THREAD) : NULL;
}

static bool has_readings(const SeriesColumn *column) {
    return !isnan(column->bins[0]);
}

// An event that an earlier pass counted, such as the cycles, stays that pass's.
static void add_counts(StepTable *table, const Spool *spool) {
    const Process **leaders = find_leaders(table, spool);
    size_t size = 0;
    for (size_t rank = 0; rank < table->steps.rank_count && !size; rank++)
        size = counts_of(leaders[rank]) ? counts_of(leaders[rank])->size : 0;
    const size_t line_count = size / sizeof(SeriesColumn);
    if (line_count < COUNTING_FIRST_EVENT_LINE)
        return;
    const CountedEvent *events = event_totals_of(spool, line_count - COUNTING_FIRST_EVENT_LINE, table->reading->arena);
    for (size_t line = COUNTING_CYCLES_LINE; events && line < line_count; line++) {
        const CountedEvent *event = &events[line];
        if (!event_totals_is_exact(event) || names_find(&table->names, event->name) != NO_INDEX)
            continue;
        for (size_t rank = 0; rank < table->steps.rank_count; rank++) {
            const Section *section = counts_of(leaders[rank]);
            const SeriesColumn *columns = section && section->size == size ? section->bytes : NULL;
            if (columns && has_readings(&columns[line]))
                add_column(table, (Metric){event->name, ""}, leaders[rank], &columns[line], 1);
        }
    }
}

static void add_passes(StepTable *table) {
    const Reading *reading = table->reading;
    add_counts(table, reading->spool);
    const size_t before = table->names.count;
    for (size_t i = 1; i <= reading->later_pass_count; i++)
        if (reading->pass[i].has_run && reading->pass[i].status == 0)
            add_counts(table, &reading->pass[i].spool);
    if (table->names.count > before && table->interval_ns)
        sink_note(reading->sink, "steps", "Some counts are from later passes, whose intervals may cover other work.");
}

void readers_series(const Reading *reading) {
    StepTable table = {reading, {.rank_count = readers_rank_count(reading)}};
    const Process **leaders = find_leaders(&table, reading->spool);
    LIST(const Process *) ranks = {0};
    for (size_t rank = 0; rank < table.steps.rank_count; rank++) {
        const SeriesHead *head = leaders[rank] ? head_of(leaders[rank]) : NULL;
        if (!head)
            continue;
        ARENA_PUSH(reading->arena, &ranks, leaders[rank]);
        table.longest = MAX_OF(table.longest, head->count);
        table.interval_ns = head->interval_ns;
    }
    if (!ranks.count)
        return;
    lay_out_rows(&table);
    double outside = 0;
    for (size_t i = 0; i < ranks.count; i++)
        outside += add_measured(&table, ranks.items[i]);
    const size_t name_limit = table.names.count + READERS_FIELD_LIMIT;
    for (size_t i = 0; i < ranks.count; i++)
        add_fields(&table, ranks.items[i], name_limit);
    add_passes(&table);
    steps_write(reading->sink, &table.steps, (const double *const *)table.values.items);
    if (table.shift)
        sink_note(reading->sink, "steps", "To bound memory, the %.0f %s were merged, %.0f to a row.",
                  (double)table.longest, table.interval_ns ? "intervals" : "steps", ldexp(1, (int)table.shift));
    if (outside > 0)
        sink_note(reading->sink, "io", "%.0f bytes were written outside the %s, and count for the whole run only.",
                  outside, table.interval_ns ? "intervals" : "marked steps");
}

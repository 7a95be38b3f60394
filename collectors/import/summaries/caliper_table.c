#include "collectors/import/summaries/caliper_table.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

#include "base/text.h"
#include "store/datasets/pop_times.h"

// A column is named by its operations, outermost first, then its quantity: max#inclusive#sum#time.duration.
typedef struct {
    const char *metric; // NULL if it is no quantity that adds up
    const char *unit;
    Aggregation statistic;
    bool is_inclusive, is_over_ranks, is_used;
    double scale;
} CaliperColumn;

void caliper_table_value(CaliperTable *table, const char *column, double value) {
    if (!isnan(value))
        LIST_PUSH(&table->values,
                  (CaliperValue){.column = names_add(&table->columns, table->arena, column), .value = value});
}

void caliper_table_end_record(CaliperTable *table, size_t node) {
    int rank = -1, thread = 0;
    for (size_t i = table->record_start; i < table->values.count; i++) {
        const CaliperValue *value = &table->values.items[i];
        const char *name = table->columns.items[value->column];
        if (text_equal(name, "mpi.rank") && stacks_is_index(value->value))
            rank = (int)value->value;
        if (text_equal(name, "omp.thread.id") && stacks_is_index(value->value))
            thread = (int)value->value;
    }
    if (node == NO_INDEX && table->record_start < table->values.count)
        node = stacks_node(table->sink, NO_INDEX, (Region){.name = "(outside any region)"});
    for (; table->record_start < table->values.count; table->record_start++) {
        CaliperValue *value = &table->values.items[table->record_start];
        *value = (CaliperValue){value->column, node, rank, thread, value->value};
    }
}

void caliper_table_global(CaliperTable *table, const char *key, const char *value) {
    Arena *arena = table->arena;
    ARENA_PUSH(arena, &table->globals, (Attribute){arena_text(arena, key), arena_text(arena, value)});
}

static CaliperColumn describe(CaliperTable *table, const char *name) {
    const char *hash = strrchr(name, '#'), *quantity = hash ? hash + 1 : name;
    CaliperColumn column = {
        .unit = "s", .scale = 1, .is_inclusive = strstr(name, "inclusive") || strstr(name, "(inc)")};
    column.statistic = text_starts(name, "min#")   ? AGGREGATE_MIN
                       : text_starts(name, "max#") ? AGGREGATE_MAX
                       : text_starts(name, "avg#") ? AGGREGATE_MEAN
                                                   : AGGREGATE_SUM;
    column.is_over_ranks = column.statistic != AGGREGATE_SUM && strchr(name, '#') != hash;
    if (strstr(name, "any#") || text_starts(name, "avg.") || strstr(name, "percent") || strstr(name, "ratio#") ||
        strstr(name, "variance#") || (column.statistic != AGGREGATE_SUM && !column.is_over_ranks))
        return column;
    if (text_starts(quantity, "time.duration") || text_starts(quantity, "time.inclusive.duration") ||
        text_equal(quantity, "cupti.host.duration") || text_equal(quantity, "time") || text_equal(name, "time (inc)")) {
        column.metric = "time";
    } else if (text_ends(quantity, ".activity.duration")) {
        column.metric = "device_time";
    } else if (text_starts(quantity, "papi.")) {
        column.metric = quantity + strlen("papi.");
        column.unit = STACKS_EVENTS;
    } else if (text_equal(quantity, "count") || text_equal(quantity, "region.count")) {
        column.metric = *quantity == 'r' ? "visits" : table->is_sampled ? "samples" : "snapshots";
        column.unit = "";
    }
    if (text_equal(column.unit, "s") && !strstr(name, "scale#") &&
        (text_ends(name, ".ns") || text_starts(quantity, "cupti.")) &&
        names_find(&table->second_columns, name) == NO_INDEX)
        column.scale = 1e-9;
    return column;
}

// A sum is better than a mean, and an exclusive value than an inclusive one. 0 if the column gives no total.
static int merit(const CaliperColumn *column, int ranks) {
    if (!column->metric || !(column->statistic == AGGREGATE_SUM || (column->statistic == AGGREGATE_MEAN && ranks > 0)))
        return 0;
    return 1 + 2 * (column->statistic == AGGREGATE_SUM) + !column->is_inclusive;
}

// Old versions of Caliper count microseconds, and say so nowhere.
static void guess_unit(const CaliperTable *table, Sink *sink, size_t index, CaliperColumn *column) {
    const char *name = table->columns.items[index];
    if (column->scale < 1 || strstr(name, "scale#") || names_find(&table->second_columns, name) != NO_INDEX)
        return;
    double largest = 0;
    bool is_whole = true;
    for (size_t i = 0; i < table->values.count; i++)
        if (table->values.items[i].column == index) {
            is_whole &= !(table->values.items[i].value > floor(table->values.items[i].value));
            largest = fmax(largest, table->values.items[i].value);
        }
    const bool is_micro = is_whole && largest >= 1000;
    column->scale = is_micro ? 1e-6 : 1;
    sink_note(
        sink, "",
        "The file gives no unit of time for %.80s; %s. If that is wrong, have cali-query scale the column to seconds.",
        name, is_micro ? "its large whole numbers are taken as microseconds" : "seconds are assumed");
}

// NULL if no column is of use.
static CaliperColumn *choose_columns(CaliperTable *table, Sink *sink, int ranks) {
    const size_t count = table->columns.count;
    CaliperColumn *columns = ARENA_NEW(table->arena, CaliperColumn, count + 1);
    Names metrics = {0};
    size_t *best = ARENA_NEW(table->arena, size_t, count + 1);

    for (size_t i = 0; i < count; i++) {
        const char *name = table->columns.items[i];
        columns[i] = describe(table, name);
        if (!columns[i].metric && !text_equal(name, "mpi.rank") && !text_equal(name, "omp.thread.id"))
            doubts_unread(sink_doubts(sink), name);
        if (merit(&columns[i], ranks) == 0)
            continue;
        const size_t known = metrics.count, metric = names_add(&metrics, table->arena, columns[i].metric);
        if (metric == known || merit(&columns[i], ranks) > merit(&columns[best[metric]], ranks))
            best[metric] = i;
    }
    for (size_t i = 0; i < metrics.count; i++) {
        columns[best[i]].is_used = true;
        if (text_equal(metrics.items[i], "time"))
            guess_unit(table, sink, best[i], &columns[best[i]]);
    }
    return metrics.count > 0 ? columns : NULL;
}

static void take_globals(CaliperTable *table, Sink *sink, Run *run) {
    Arena *arena = table->arena;
    for (size_t i = 0; i < table->globals.count; i++) {
        const char *key = table->globals.items[i].key, *value = table->globals.items[i].value;
        double number = NAN;
        const bool is_count = number_parse(value, &number) && stacks_is_index(number);
        if (is_count && (text_equal(key, "mpi.world.size") || text_equal(key, "jobsize")))
            run->ranks = (int)number;
        else if (is_count && text_equal(key, "threads"))
            run->threads = (int)number;
        else if (text_equal(key, "executablepath") || text_equal(key, "cmdline"))
            run->app = stacks_program(arena, value);
        else if (text_equal(key, "cluster"))
            run->machine = value;
        else if (text_equal(key, "version"))
            run->version = value;
        else if (text_equal(key, "problem_size"))
            run->problem = value;
        if (*value && !text_equal(key, "libraries") && !text_starts(key, "spot.") && !text_starts(key, "env"))
            sink_set(sink, arena_format(arena, "caliper.%s", key), value);
    }
}

// The time that was added, and the part of it in MPI.
typedef struct {
    double all, mpi;
} CaliperTime;

static void add_amount(Sink *sink, const Metric *metric, size_t node, size_t location, double amount,
                       CaliperTime *time) {
    sink_add(sink, sink_metric(sink, metric), node, location, amount);
    if (!text_equal(metric->name, "time"))
        return;
    time->all += amount;
    time->mpi += text_equal(sink_outline(sink)->nodes.items[node].paradigm, "mpi") ? amount : 0;
}

static CaliperTime add_values(CaliperTable *table, const CaliperColumn *columns, bool has_locations) {
    Sink *sink = table->sink;
    CaliperTime time = {0};
    for (size_t i = 0; i < table->values.count; i++) {
        const CaliperValue *value = &table->values.items[i];
        const CaliperColumn *column = &columns[value->column];
        if (!column->is_used)
            continue;
        const Metric metric = {column->metric, column->unit,
                               .origin = table->is_sampled ? ORIGIN_SAMPLED : ORIGIN_MEASURED};
        const size_t location = has_locations ? sink_thread(sink, MAX_OF(value->rank, 0), value->thread) : NO_INDEX;
        const size_t parent = sink_outline(sink)->nodes.items[value->node].parent;
        const double amount = sink_amount(sink, table->columns.items[value->column], value->value) * column->scale *
                              (column->statistic == AGGREGATE_MEAN ? table->run->ranks : 1);
        add_amount(sink, &metric, value->node, location, amount, &time);
        if (column->is_inclusive && parent != NO_INDEX)
            add_amount(sink, &metric, parent, location, -amount, &time);
    }
    return time;
}

// Inclusive extremes are exclusive ones only at a leaf. The greatest of them bounds the wall time from below.
static const Summary *find_extremes(CaliperTable *table, const CaliperColumn *columns, double *longest) {
    const ProfileNode *nodes = sink_outline(table->sink)->nodes.items;
    const size_t count = sink_outline(table->sink)->nodes.count;
    Summary *extremes = ARENA_NEW(table->arena, Summary, count);
    bool *has_children = ARENA_NEW(table->arena, bool, count);
    double scale = 1;
    for (size_t i = 0; i < table->columns.count; i++)
        if (columns[i].is_used && text_equal(columns[i].metric, "time"))
            scale = columns[i].scale;
    for (size_t i = 0; i < count; i++) {
        extremes[i] = (Summary){NAN, NAN, NAN};
        if (nodes[i].parent != NO_INDEX)
            has_children[nodes[i].parent] = true;
    }
    for (size_t i = 0; i < table->values.count; i++) {
        const CaliperValue *value = &table->values.items[i];
        const CaliperColumn *column = &columns[value->column];
        if (!column->is_over_ranks || !column->metric || !text_equal(column->metric, "time") ||
            isnan(sink_amount(table->sink, table->columns.items[value->column], value->value)))
            continue;
        *longest = fmax(*longest, value->value * scale);
        if (column->is_inclusive && has_children[value->node])
            continue;
        if (column->statistic == AGGREGATE_MIN)
            extremes[value->node].minimum = value->value * scale;
        if (column->statistic == AGGREGATE_MAX)
            extremes[value->node].maximum = value->value * scale;
    }
    return extremes;
}

// Totals give the mean useful time, but not the greatest.
static void take_totals(Sink *sink, Run *run, CaliperTime time, double longest) {
    sink_note(sink, "profile", "The file has no values per rank; its totals are taken as sums over the ranks.");
    if (run->ranks == 0 || isnan(longest))
        return;
    run->wall_s = fmax(longest, time.all / run->ranks);
    if (!(time.mpi > 0) || run->threads > 1)
        return;
    PopTimes times = pop_times_blank();
    times.of[POP_RUNTIME] = run->wall_s;
    times.of[POP_WORKERS] = run->ranks;
    times.of[POP_USEFUL_AVG] = times.of[POP_RANK_MAX_AVG] = (time.all - time.mpi) / run->ranks;
    pop_times_write(sink, REGION_ALL, &times, "");
    sink_note(sink, "pop", "The file has only totals over the ranks, so the load balance is unknown.");
}

bool caliper_table_write(CaliperTable *table, Error *error) {
    Sink *sink = table->sink;
    Run *run = table->run;
    take_globals(table, sink, run);
    const CaliperColumn *columns = choose_columns(table, sink, run->ranks);
    if (!columns)
        return error_set(error, "it holds no times or counts: it is truncated, or needs a config such as spot");
    double longest = NAN;
    const Summary *extremes = find_extremes(table, columns, &longest);
    const bool has_locations =
        names_find(&table->columns, "mpi.rank") != NO_INDEX || run->ranks == 1 || (run->ranks == 0 && isnan(longest));
    const CaliperTime time = add_values(table, columns, has_locations);
    if (!has_locations)
        take_totals(sink, run, time, longest);
    else if (run->ranks > 1 && sink_outline(sink)->locations.count < (size_t)run->ranks)
        sink_note(sink, "", "The file covers only some of the run's %d ranks.", run->ranks);
    stacks_end_run(sink, run, extremes);
    return true;
}

#include "store/datasets/steps.h"

#define ROWS_DATASET "step_rows"
#define METRICS_DATASET "step_metrics"

static void write_rows(Sink *sink, const Steps *steps, Arena *arena) {
    const size_t rows = steps->row_count;
    double *first = ARENA_NEW(arena, double, 3 * rows), *count = first + rows, *interval = count + rows;
    for (size_t row = 0; row < rows; row++) {
        first[row] = steps->first_step ? steps->first_step[row] : (double)row + 1;
        count[row] = steps->step_count ? steps->step_count[row] : 1;
        interval[row] = steps->interval_s;
    }
    const DataColumn columns[] = {{"step", first}, {"steps", count}, {"interval_s", interval}};
    sink_dataset(sink, ROWS_DATASET, &(Dataset){columns, COUNT_OF(columns), rows});
}

static void write_metrics(Sink *sink, const MetricList *metrics, Arena *arena) {
    const size_t count = metrics->count;
    const char **names = ARENA_NEW(arena, const char *, 4 * count), **units = names + count;
    const char **aggregations = units + count, **origins = aggregations + count;
    for (size_t i = 0; i < count; i++) {
        names[i] = metrics->items[i].name;
        units[i] = metrics->items[i].unit ? metrics->items[i].unit : "";
        aggregations[i] = run_aggregation_name(metrics->items[i].aggregation);
        origins[i] = run_origin_name(metrics->items[i].origin);
    }
    const DataColumn columns[] = {{"metric", .texts = names},
                                  {"unit", .texts = units},
                                  {"aggregation", .texts = aggregations},
                                  {"origin", .texts = origins}};
    sink_dataset(sink, METRICS_DATASET, &(Dataset){columns, COUNT_OF(columns), count});
}

void steps_write(Sink *sink, const Steps *steps, const double *const *values) {
    if (!steps->row_count || !steps->rank_count || !steps->metrics.count)
        return;
    Arena arena = {0};
    write_rows(sink, steps, &arena);
    write_metrics(sink, &steps->metrics, &arena);
    DataColumn *columns = ARENA_NEW(&arena, DataColumn, steps->metrics.count);
    for (size_t i = 0; i < steps->metrics.count; i++)
        columns[i] = (DataColumn){steps->metrics.items[i].name, values[i]};
    sink_dataset(sink, STEPS_KIND, &(Dataset){columns, steps->metrics.count, steps->row_count * steps->rank_count});
    arena_free(&arena);
}

static MetricList read_step_metrics(Store *store, Arena *arena, int64_t run) {
    const Dataset data = read_dataset(store, arena, run, METRICS_DATASET);
    const char *const *names = run_dataset_texts(&data, "metric"), *const *units = run_dataset_texts(&data, "unit");
    const char *const *aggregations = run_dataset_texts(&data, "aggregation");
    const char *const *origins = run_dataset_texts(&data, "origin");
    MetricList list = {0};
    for (size_t i = 0; names && units && aggregations && origins && i < data.row_count; i++)
        ARENA_PUSH(arena, &list,
                   (Metric){names[i], units[i], run_aggregation_named(aggregations[i]), run_origin_named(origins[i])});
    return list;
}

Steps steps_read(Store *store, Arena *arena, int64_t run) {
    const Dataset rows = read_dataset(store, arena, run, ROWS_DATASET);
    const double *first = run_dataset_numbers(&rows, "step"), *count = run_dataset_numbers(&rows, "steps");
    const double *interval = run_dataset_numbers(&rows, "interval_s");
    if (!rows.row_count || !first || !count || !interval)
        return (Steps){0};
    const size_t ranks = read_dataset_row_count(store, run, STEPS_KIND) / rows.row_count;
    const MetricList metrics = read_step_metrics(store, arena, run);
    if (!ranks || !metrics.count || ranks > SINK_ROW_LIMIT)
        return (Steps){0};
    return (Steps){rows.row_count, ranks, first, count, interval[0] > 0 ? interval[0] : 0, metrics};
}

const double *steps_read_values(Store *store, Arena *arena, int64_t run, const Steps *steps, const char *metric) {
    const Dataset data = read_dataset_column(store, arena, run, STEPS_KIND, metric);
    return data.row_count == steps->row_count * steps->rank_count ? run_dataset_numbers(&data, metric) : NULL;
}

const char *steps_label(const Steps *steps, size_t row, Arena *arena) {
    const double first = steps->first_step[row], last = first + steps->step_count[row] - 1;
    if (steps->interval_s > 0)
        return arena_format(arena, "%g-%g s", (first - 1) * steps->interval_s, last * steps->interval_s);
    return last > first ? arena_format(arena, "steps %.0f-%.0f", first, last) : arena_format(arena, "step %.0f", first);
}

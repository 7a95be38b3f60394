#include "store/datasets/steps.h"

void steps_write(Sink *sink, const Steps *steps, const double *const *values) {
    const size_t count = steps->metrics.count;
    if (!steps->row_count || !steps->rank_count || !count)
        return;
    Arena arena = {0};
    StepMetric *metrics = ARENA_NEW(&arena, StepMetric, count);
    DataColumn *columns = ARENA_NEW(&arena, DataColumn, count);
    for (size_t i = 0; i < count; i++) {
        const Metric *metric = &steps->metrics.items[i];
        metrics[i] = (StepMetric){metric->name, metric->unit, run_aggregation_name(metric->aggregation),
                                  run_origin_name(metric->origin)};
        columns[i] = (DataColumn){metric->name, values[i]};
    }
    dataset_write(sink, &step_rows_dataset, steps->rows, steps->row_count);
    dataset_write(sink, &step_metrics_dataset, metrics, count);
    sink_dataset(sink, STEPS_KIND, &(Dataset){columns, count, steps->row_count * steps->rank_count});
    arena_free(&arena);
}

Steps steps_read(Store *store, Arena *arena, int64_t run) {
    Steps steps = {0};
    steps.rows = dataset_read(store, arena, run, &step_rows_dataset, &steps.row_count);
    steps.rank_count = steps.row_count ? read_dataset_row_count(store, run, STEPS_KIND) / steps.row_count : 0;
    LIST(StepMetric) metrics;
    DATASET_READ(store, arena, run, &step_metrics_dataset, &metrics);
    for (const StepMetric *row = metrics.items; row < metrics.items + metrics.count; row++)
        ARENA_PUSH(
            arena, &steps.metrics,
            (Metric){row->metric, row->unit, run_aggregation_named(row->aggregation), run_origin_named(row->origin)});
    return steps.rank_count && steps.rank_count <= SINK_ROW_LIMIT && metrics.count ? steps : (Steps){0};
}

const double *steps_read_values(Store *store, Arena *arena, int64_t run, const Steps *steps, const char *metric) {
    const Dataset data = read_dataset_column(store, arena, run, STEPS_KIND, metric);
    return data.row_count == steps->row_count * steps->rank_count ? run_dataset_numbers(&data, metric) : NULL;
}

size_t steps_find_row(const Steps *steps, double step) {
    for (size_t row = 0; row < steps->row_count; row++)
        if (step >= steps->rows[row].first && step < steps->rows[row].first + steps->rows[row].count)
            return row;
    return NO_INDEX;
}

const char *steps_label(const Steps *steps, size_t row, Arena *arena) {
    const double first = steps->rows[row].first, last = first + steps->rows[row].count - 1,
                 interval_s = steps->rows->interval_s;
    if (interval_s > 0)
        return arena_format(arena, "%g-%g s", (first - 1) * interval_s, last * interval_s);
    return last > first ? arena_format(arena, "steps %.0f-%.0f", first, last) : arena_format(arena, "step %.0f", first);
}

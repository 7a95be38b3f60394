#include "analysis/studies/domain/rank_values.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "store/datasets/decomposition.h"
#include "store/datasets/traffic.h"

enum { REGION_WIDTH = 36 }; // of its name in a sentence

typedef struct {
    const char *name, *unit, *words;
    bool is_received, is_messages;
} TrafficMetric;

static const TrafficMetric traffic_metrics[] = {
    {"bytes_sent", "bytes", "bytes sent", false, false},
    {"bytes_received", "bytes", "bytes received", true, false},
    {"messages_sent", "", "messages sent", false, true},
    {"messages_received", "", "messages received", true, true},
};

// The profile and the series name MPI's time differently.
static size_t find_series(const Steps *steps, const char *name) {
    const size_t index = read_find_metric(&steps->metrics, name);
    return index == NO_INDEX && text_equal(name, "time.mpi") ? read_find_metric(&steps->metrics, STEPS_MPI) : index;
}

static void list_names(const Analysis *analysis, ValueSource *source) {
    Arena *arena = analysis->arena;
    if (source->locations.count)
        source->names = location_values_names(analysis, source->profile, source->part);
    source->profile_name_count = source->names.count;
    if (source->part.entry != NO_INDEX)
        return;
    for (size_t i = 0; i < source->steps.metrics.count; i++) {
        const char *name = source->steps.metrics.items[i].name;
        if (!text_equal(name, STEPS_MPI) || names_find(&source->names, "time.mpi") == NO_INDEX)
            names_add(&source->names, arena, name);
    }
    for (size_t i = 0; i < source->fields.column_count; i++)
        if (source->fields.columns[i].numbers)
            names_add(&source->names, arena, source->fields.columns[i].name);
    for (size_t i = 0; i < COUNT_OF(traffic_metrics) && run_has(source->run, TRAFFIC_DATASET); i++)
        names_add(&source->names, arena, traffic_metrics[i].name);
}

static bool choose_row(const Analysis *analysis, ValueSource *source, const char *text) {
    const Steps *steps = &source->steps;
    double step = NAN;
    if (!text || text_equal(text, "all"))
        return true;
    if (!number_parse(text, &step))
        return error_usage(analysis->error, "--step takes a step's number or all, not '%.200s'", text);
    if (steps->row_count == 0)
        return error_set(analysis->error,
                         "run %" PRId64 " has no steps; mark them with perfkin.h, or record --interval",
                         source->run->id);
    source->row = steps_find_row(steps, step);
    const size_t last = steps->row_count - 1;
    return source->row != NO_INDEX ||
           error_set(analysis->error, "run %" PRId64 " has no step %.200s; its steps go from %.0f to %.0f",
                     source->run->id, text, steps->rows[0].first,
                     steps->rows[last].first + steps->rows[last].count - 1);
}

static void count_ranks(ValueSource *source) {
    size_t count = MAX_OF(source->rank_count, source->steps.rank_count);
    count = MAX_OF(count, (size_t)CLAMP(source->run->ranks, 0, SINK_LOCATION_LIMIT));
    for (size_t i = 0; i < source->locations.count; i++)
        count = MAX_OF(count, (size_t)CLAMP(source->locations.items[i].rank, 0, SINK_LOCATION_LIMIT - 1) + 1);
    source->rank_count = count;
}

bool rank_values_open(const Analysis *analysis, const Run *run, RunPart part, size_t least_ranks, ValueSource *source) {
    *source = (ValueSource){run,
                            least_ranks,
                            .steps = steps_read(analysis->store, analysis->arena, run->id),
                            .row = NO_INDEX,
                            .profile = profile_load(analysis, run),
                            .part = PROFILE_WHOLE_RUN};
    if (!source->profile)
        return false;
    source->locations = locations_read(analysis, run);
    source->fields = decomposition_read_fields(analysis->store, analysis->arena, run->id, &source->field_ranks);
    if (part.region) {
        const ProfileValues time = profile_values(source->profile, analysis->store, "time", analysis->arena);
        if (!profile_find_region(analysis, source->profile, &time, part.region, part.paradigm, &source->part.entry))
            return false;
        source->part.is_inclusive = true;
    }
    count_ranks(source);
    list_names(analysis, source);
    return choose_row(analysis, source, part.step);
}

static bool read_profile(const Analysis *analysis, const ValueSource *source, const char *name, RankValues *values) {
    LocationValues own;
    if (!location_values_read(analysis, source->profile, &source->locations, name, source->part, &own))
        return false;
    size_t *rank_of = ARENA_NEW(analysis->arena, size_t, source->locations.count);
    for (size_t i = 0; i < source->locations.count; i++)
        rank_of[i] = MIN_OF((size_t)source->locations.items[i].rank, source->rank_count - 1);
    *values = (RankValues){own.metric, own.words, own.definition};
    values->values = location_values_by_rank(&own.metric, own.values, rank_of, source->locations.count,
                                             source->rank_count, analysis->arena);
    if (source->part.entry != NO_INDEX) {
        Buffer region = {0};
        text_add_folded_name(&region, source->profile->entries.items[source->part.entry].region->name, REGION_WIDTH);
        values->words =
            arena_format(analysis->arena, "%s of %s", own.words, buffer_into_arena(&region, analysis->arena));
    }
    return true;
}

static void read_field(const Analysis *analysis, const ValueSource *source, const char *name, RankValues *values) {
    const double *ranks = source->field_ranks;
    const double *numbers = run_dataset_numbers(&source->fields, name);
    double *by_rank = profile_unknown(source->rank_count, analysis->arena);
    for (size_t i = 0; i < source->fields.row_count; i++)
        if (ranks[i] >= 0 && ranks[i] < (double)source->rank_count)
            by_rank[(size_t)ranks[i]] = numbers[i];
    *values = (RankValues){
        {name, "", AGGREGATE_MEAN, ORIGIN_REPORTED}, name, "A field of the imported table.", .values = by_rank};
}

static void read_traffic(const Analysis *analysis, const ValueSource *source, const TrafficMetric *metric,
                         RankValues *values) {
    Arena scratch = {0};
    const Traffic traffic = traffic_read(analysis->store, &scratch, source->run->id, NULL);
    double *sums = profile_unknown(source->rank_count, analysis->arena);
    const bool is_known = !isnan(metric->is_messages ? traffic.sent.calls : traffic.sent.bytes);
    for (size_t rank = 0; is_known && rank < MIN_OF((size_t)traffic.ranks, source->rank_count); rank++)
        sums[rank] = 0;
    for (const TrafficEdge *edge = traffic.edges.items; edge < traffic.edges.items + traffic.edges.count; edge++) {
        const size_t rank = (size_t)(metric->is_received ? edge->dst : edge->src);
        if (rank < source->rank_count)
            sums[rank] += metric->is_messages ? edge->messages : edge->bytes;
    }
    arena_free(&scratch);
    *values = (RankValues){
        {metric->name, metric->unit, AGGREGATE_SUM, ORIGIN_MEASURED},
        metric->words,
        "The sum over the rank's point-to-point messages and one-sided transfers; collectives are left out.",
        .values = sums};
}

static const double *read_series(const Analysis *analysis, const ValueSource *source, const Metric *metric) {
    const Steps *steps = &source->steps;
    const double *stored = steps_read_values(analysis->store, analysis->arena, source->run->id, steps, metric->name);
    double *series = profile_unknown(steps->row_count * source->rank_count, analysis->arena);
    for (size_t row = 0; stored && row < steps->row_count; row++) {
        const double count = metric->aggregation == AGGREGATE_SUM ? steps->rows[row].count : 1;
        for (size_t rank = 0; rank < steps->rank_count; rank++)
            series[row * source->rank_count + rank] = stored[row * steps->rank_count + rank] / count;
    }
    return series;
}

static void join_series(const Analysis *analysis, const ValueSource *source, const Metric *metric, const double *series,
                        RankValues *values) {
    const bool is_sum = metric->aggregation == AGGREGATE_SUM;
    double *joined = profile_unknown(source->rank_count, analysis->arena);
    for (size_t rank = 0; rank < source->rank_count; rank++) {
        double sum = 0, count = 0;
        for (size_t row = 0; row < source->steps.row_count; row++) {
            const double value = series[row * source->rank_count + rank];
            sum += isnan(value) ? 0 : value * source->steps.rows[row].count;
            count += isnan(value) ? 0 : source->steps.rows[row].count;
        }
        if (count > 0)
            joined[rank] = is_sum ? sum : sum / count;
    }
    *values = (RankValues){*metric, text_equal(metric->name, STEPS_USEFUL) ? "useful time" : metric->name,
                           is_sum ? "The sum over the steps." : "The mean over the steps.", .values = joined};
}

static size_t choose_name(const Analysis *analysis, const ValueSource *source, const char *wanted) {
    if (source->names.count == 0) {
        error_raise(analysis->error, ERROR_FAILED,
                    "run %" PRId64 " has no values by rank; attach some with import --into", source->run->id);
        return NO_INDEX;
    }
    if (wanted && text_equal(wanted, STEPS_MPI) && names_find(&source->names, wanted) == NO_INDEX &&
        names_find(&source->names, "time.mpi") != NO_INDEX)
        wanted = "time.mpi";
    return location_values_choose(analysis, source->run, &source->names, wanted, source->part);
}

bool rank_values_read(const Analysis *analysis, const ValueSource *source, const char *name, RankValues *values) {
    const size_t index = choose_name(analysis, source, name);
    if (index == NO_INDEX)
        return false;
    name = source->names.items[index];
    const size_t stepped = source->part.entry == NO_INDEX ? find_series(&source->steps, name) : NO_INDEX;
    const double *series =
        stepped == NO_INDEX ? NULL : read_series(analysis, source, &source->steps.metrics.items[stepped]);
    if (index < source->profile_name_count) {
        if (!read_profile(analysis, source, name, values))
            return false;
    } else if (series) {
        join_series(analysis, source, &source->steps.metrics.items[stepped], series, values);
    } else if (run_dataset_numbers(&source->fields, name)) {
        read_field(analysis, source, name, values);
    } else {
        size_t i = 0;
        while (i + 1 < COUNT_OF(traffic_metrics) && !text_equal(traffic_metrics[i].name, name))
            i++;
        read_traffic(analysis, source, &traffic_metrics[i], values);
    }
    values->series = series;
    values->row = series ? source->row : NO_INDEX;
    values->when = "";
    if (values->row != NO_INDEX) {
        values->values = series + values->row * source->rank_count;
        values->when = steps_label(&source->steps, values->row, analysis->arena);
        values->definition = source->steps.rows[values->row].count > 1
                                 ? "The mean over these steps, which the run keeps together."
                                 : "The value in this step.";
    } else if (source->row != NO_INDEX) {
        analysis_caveat(analysis, "The run has no %s by step, so this is the whole run's.", values->words);
    }
    if (values->metric.origin != ORIGIN_MEASURED)
        analysis_caveat(analysis, "The values of %s are %s.", name, run_origin_name(values->metric.origin));
    return true;
}

double rank_values_mean(const RankValues *values, size_t rank_count, const bool *is_selected, bool side) {
    double sum = 0, count = 0;
    for (size_t rank = 0; rank < rank_count; rank++) {
        const bool counts = is_selected[rank] == side && !isnan(values->values[rank]);
        sum += counts ? values->values[rank] : 0;
        count += counts;
    }
    return sum / count;
}

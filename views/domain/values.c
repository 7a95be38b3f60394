#include "views/domain/values.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "store/datasets/decomposition.h"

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

static void list_names(Build *build, ValueSource *source) {
    Arena *arena = build->arena;
    if (source->places.count)
        source->names = located_names(build, source->profile, source->part);
    source->profile_name_count = source->names.count;
    if (source->part.entry != NO_INDEX)
        return;
    for (size_t i = 0; i < source->steps.metrics.count; i++) {
        const char *name = source->steps.metrics.items[i].name;
        if (!text_equal(name, STEPS_MPI) || names_find(&source->names, "time.mpi") == NO_INDEX)
            names_add(&source->names, arena, name);
    }
    for (size_t i = 1; i < source->fields.column_count; i++)
        if (source->fields.columns[i].numbers)
            names_add(&source->names, arena, source->fields.columns[i].name);
    for (size_t i = 0; i < COUNT_OF(traffic_metrics) && run_has(source->run, TRAFFIC_DATASET); i++)
        names_add(&source->names, arena, traffic_metrics[i].name);
}

static bool choose_row(Build *build, ValueSource *source) {
    const char *text = options_text(build->options, "step");
    const Steps *steps = &source->steps;
    double step = NAN;
    if (!text || text_equal(text, "all"))
        return true;
    if (!number_parse(text, &step))
        return error_usage(build->error, "--step takes a step's number or all, not '%.200s'", text);
    if (steps->row_count == 0)
        return error_set(build->error, "run %" PRId64 " has no steps; mark them with perfkin.h, or record --interval",
                         source->run->id);
    for (size_t row = 0; row < steps->row_count; row++)
        if (step >= steps->rows[row].first && step < steps->rows[row].first + steps->rows[row].count)
            source->row = row;
    const size_t last = steps->row_count - 1;
    return source->row != NO_INDEX ||
           error_set(build->error, "run %" PRId64 " has no step %.200s; its steps go from %.0f to %.0f",
                     source->run->id, text, steps->rows[0].first,
                     steps->rows[last].first + steps->rows[last].count - 1);
}

static void count_ranks(Build *build, ValueSource *source) {
    size_t count = MAX_OF(source->rank_count, source->steps.rank_count);
    count = MAX_OF(count, (size_t)CLAMP(source->run->ranks, 0, SINK_LOCATION_LIMIT));
    for (size_t i = 0; i < source->places.count; i++)
        count = MAX_OF(count, (size_t)CLAMP(source->places.items[i].rank, 0, SINK_LOCATION_LIMIT - 1) + 1);
    const Location **homes = ARENA_NEW(build->arena, const Location *, count);
    for (size_t i = source->places.count; i-- > 0;)
        if ((size_t)source->places.items[i].rank < count)
            homes[source->places.items[i].rank] = &source->places.items[i];
    source->homes = homes;
    source->rank_count = count;
}

bool values_open(Build *build, size_t least_ranks, ValueSource *source) {
    const Run *run = &build->runs.items[0];
    *source =
        (ValueSource){run, least_ranks, .steps = steps_read(build->store, build->arena, run->id), .row = NO_INDEX};
    source->profile = profile_read(build);
    if (!source->profile)
        return false;
    source->places = places_read(build);
    source->part = LOCATED_WHOLE_RUN;
    source->fields = read_dataset(build->store, build->arena, run->id, DECOMPOSITION_FIELDS);
    if (options_find(build->options, "region") && options_given(build->options, "region")) {
        const ProfileValues time = profile_values(source->profile, build->store, "time", build->arena);
        if (!profile_find_entry(build, source->profile, &time, &source->part.entry))
            return false;
        source->part.is_inclusive = true;
    }
    count_ranks(build, source);
    list_names(build, source);
    return choose_row(build, source);
}

static bool read_profile(Build *build, const ValueSource *source, const char *name, RankValues *values) {
    Located located;
    if (!located_read(build, source->profile, &source->places, name, source->part, &located))
        return false;
    size_t *rank_of = ARENA_NEW(build->arena, size_t, source->places.count);
    for (size_t i = 0; i < source->places.count; i++)
        rank_of[i] = MIN_OF((size_t)source->places.items[i].rank, source->rank_count - 1);
    *values = (RankValues){located.metric, located.words, located.definition};
    values->values = located_by_rank(&located.metric, located.values, rank_of, source->places.count, source->rank_count,
                                     build->arena);
    if (source->part.entry != NO_INDEX)
        values->words = arena_format(
            build->arena, "%s of %s", located.words,
            profile_short_name(source->profile->entries.items[source->part.entry].region->name, build->arena));
    return true;
}

static void read_field(Build *build, const ValueSource *source, const char *name, RankValues *values) {
    const double *ranks = run_dataset_numbers(&source->fields, "rank");
    const double *numbers = run_dataset_numbers(&source->fields, name);
    double *by_rank = located_unknown(source->rank_count, build->arena);
    for (size_t i = 0; ranks && i < source->fields.row_count; i++)
        if (ranks[i] >= 0 && ranks[i] < (double)source->rank_count)
            by_rank[(size_t)ranks[i]] = numbers[i];
    *values = (RankValues){
        {name, "", AGGREGATE_MEAN, ORIGIN_REPORTED}, name, "A field of the imported table.", .values = by_rank};
}

static void read_traffic(Build *build, const ValueSource *source, const TrafficMetric *metric, RankValues *values) {
    Arena scratch = {0};
    const Traffic traffic = traffic_read(build->store, &scratch, source->run->id, NULL);
    double *sums = located_unknown(source->rank_count, build->arena);
    const bool is_known = !isnan(metric->is_messages ? traffic.sent.calls : traffic.sent.bytes);
    for (size_t rank = 0; is_known && rank < MIN_OF((size_t)traffic.ranks, source->rank_count); rank++)
        sums[rank] = 0;
    for (const TrafficEdge *edge = traffic.edges.items; edge < traffic.edges.items + traffic.edges.count; edge++) {
        const size_t rank = (size_t)(metric->is_received ? edge->dst : edge->src);
        if (rank < source->rank_count)
            sums[rank] += metric->is_messages ? edge->messages : edge->bytes;
    }
    arena_free(&scratch);
    *values = (RankValues){{metric->name, metric->unit, AGGREGATE_SUM, ORIGIN_MEASURED},
                           metric->words,
                           "The sum over the rank's point-to-point messages.",
                           .values = sums};
}

static const double *read_series(Build *build, const ValueSource *source, const Metric *metric) {
    const Steps *steps = &source->steps;
    const double *stored = steps_read_values(build->store, build->arena, source->run->id, steps, metric->name);
    double *series = located_unknown(steps->row_count * source->rank_count, build->arena);
    for (size_t row = 0; stored && row < steps->row_count; row++) {
        const double count = metric->aggregation == AGGREGATE_SUM ? steps->rows[row].count : 1;
        for (size_t rank = 0; rank < steps->rank_count; rank++)
            series[row * source->rank_count + rank] = stored[row * steps->rank_count + rank] / count;
    }
    return series;
}

static void join_series(Build *build, const ValueSource *source, const Metric *metric, const double *series,
                        RankValues *values) {
    const bool is_sum = metric->aggregation == AGGREGATE_SUM;
    double *joined = located_unknown(source->rank_count, build->arena);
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

static size_t choose_name(Build *build, const ValueSource *source, const char *wanted) {
    if (source->names.count == 0) {
        error_raise(build->error, ERROR_FAILED, "run %" PRId64 " has no values by rank; attach some with import --into",
                    source->run->id);
        return NO_INDEX;
    }
    if (wanted && text_equal(wanted, STEPS_MPI) && names_find(&source->names, wanted) == NO_INDEX &&
        names_find(&source->names, "time.mpi") != NO_INDEX)
        wanted = "time.mpi";
    return located_choose(build, &source->names, wanted, source->part);
}

bool values_read(Build *build, const ValueSource *source, const char *name, RankValues *values) {
    const size_t index = choose_name(build, source, name);
    if (index == NO_INDEX)
        return false;
    name = source->names.items[index];
    const size_t stepped = source->part.entry == NO_INDEX ? find_series(&source->steps, name) : NO_INDEX;
    const double *series =
        stepped == NO_INDEX ? NULL : read_series(build, source, &source->steps.metrics.items[stepped]);
    if (index < source->profile_name_count) {
        if (!read_profile(build, source, name, values))
            return false;
    } else if (series) {
        join_series(build, source, &source->steps.metrics.items[stepped], series, values);
    } else if (run_dataset_numbers(&source->fields, name)) {
        read_field(build, source, name, values);
    } else {
        size_t i = 0;
        while (i + 1 < COUNT_OF(traffic_metrics) && !text_equal(traffic_metrics[i].name, name))
            i++;
        read_traffic(build, source, &traffic_metrics[i], values);
    }
    values->series = series;
    values->row = series ? source->row : NO_INDEX;
    values->when = "";
    if (values->row != NO_INDEX) {
        values->values = series + values->row * source->rank_count;
        values->when = steps_label(&source->steps, values->row, build->arena);
        values->definition = source->steps.rows[values->row].count > 1
                                 ? "The mean over these steps, which the run keeps together."
                                 : "The value in this step.";
    } else if (source->row != NO_INDEX) {
        page_note(build->page, "The run has no %s by step, so this is the whole run's.", values->words);
    }
    if (values->metric.origin != ORIGIN_MEASURED)
        page_note(build->page, "The values of %s are %s.", name, run_origin_name(values->metric.origin));
    return true;
}

void values_add_steps(Build *build, const ValueSource *source) {
    for (size_t i = 0; i < source->names.count; i++)
        page_add_step(build->page, "metric", source->names.items[i]);
}

void values_link_row(const ValueSource *source, size_t row, Link *link) {
    link_set(link, "step", row < source->steps.row_count ? number_fixed(source->steps.rows[row].first, 0).text : "all");
}

bool values_link(const ValueSource *source, Link *link) {
    if (link->key != '.' && link->key != ',')
        return false;
    const size_t count = source->steps.row_count, at = MIN_OF(source->row, count);
    if (count == 0) {
        buffer_add(&link->message, "This run has no steps; mark them with perfkin.h, or record with --interval.");
        return true;
    }
    link_change(link);
    values_link_row(source, (at + (link->key == '.' ? 1 : count)) % (count + 1), link);
    return true;
}

#include "views/domain/io/study.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"
#include "store/datasets/steps.h"

// A recorded step is no dump if it is this many times smaller than every dump, and all such are this small a share.
#define LOG_GAP 20.0
#define LOG_SHARE 0.2

typedef struct {
    Build *build;
    IoStudy *study;
    OutputList outputs;
    Steps series;    // of a recorded run
    double *by_rank; // zero between uses
} Work;

static void read_recorded(Work *work) {
    Build *build = work->build;
    IoStudy *study = work->study;
    const Steps *series = &work->series;
    work->series = steps_read(build->store, build->arena, study->run->id);
    const double *bytes = steps_read_values(build->store, build->arena, study->run->id, series, STEPS_BYTES_WRITTEN);
    study->rank_count = series->rank_count;
    study->step_word = series->row_count && series->rows->interval_s > 0 ? "interval" : "step";
    for (size_t row = 0; bytes && row < series->row_count; row++) {
        for (size_t rank = 0; rank < series->rank_count; rank++) {
            const double value = bytes[row * series->rank_count + rank];
            if (value != 0)
                ARENA_PUSH(build->arena, &work->outputs,
                           (Output){series->rows[row].first, value > 0 ? value : (double)NAN, (int)rank, OUTPUT_UNKNOWN,
                                    false});
        }
    }
    if (series->row_count && series->rows[0].count > 1)
        page_note(build->page, "Each row sums %.0f %ss, and counts as one dump.", series->rows[0].count,
                  study->step_word);
    if (series->row_count && series->rows->interval_s > 0)
        page_note(build->page, "Steps are intervals of %s, which may split a dump; step markers would not.",
                  number_seconds(series->rows->interval_s).text);
}

static IoSum blank_sum(const Work *work, double key) {
    return (IoSum){.key = key,
                   .levels = ARENA_NEW(work->build->arena, double, work->study->level_count),
                   .writers = NAN,
                   .largest = NAN,
                   .busiest = NAN,
                   .imbalance = NAN,
                   .fitted = NAN};
}

static void add_output(const IoStudy *study, IoSum *sum, const Output *output) {
    sum->has_unknown |= isnan(output->bytes);
    if (isnan(output->bytes))
        return;
    if (output->is_metadata) {
        sum->metadata += output->bytes;
        return;
    }
    sum->bytes += output->bytes;
    if (output->level >= 0)
        sum->levels[output->level] += output->bytes;
    if (output->rank >= 0 && selection_has(&study->selection, (size_t)output->rank))
        sum->selected += output->bytes;
}

// Of one level, or with OUTPUT_UNKNOWN of all.
static IoSum sum_of(const Work *work, double key, const Output *first, const Output *end, int level) {
    IoSum sum = blank_sum(work, key);
    double total = 0;
    for (const Output *output = first; output < end; output++) {
        if (level != OUTPUT_UNKNOWN && output->level != level)
            continue;
        add_output(work->study, &sum, output);
        if (output->rank >= 0 && !output->is_metadata && output->bytes > 0) {
            work->by_rank[output->rank] += output->bytes;
            total += output->bytes;
        }
    }
    if (total == 0)
        return sum;
    sum.writers = sum.largest = 0;
    for (const Output *output = first; output < end; output++) {
        if (output->rank < 0 || work->by_rank[output->rank] == 0)
            continue;
        sum.writers++;
        sum.busiest = work->by_rank[output->rank] > sum.largest ? output->rank : sum.busiest;
        sum.largest = fmax(sum.largest, work->by_rank[output->rank]);
        work->by_rank[output->rank] = 0;
    }
    sum.imbalance = sum.has_unknown ? (double)NAN : sum.largest * (double)work->study->rank_count / total;
    return sum;
}

// The first step of the row that holds this one.
static double row_step(const Steps *series, double step) {
    for (size_t row = 0; row < series->row_count; row++)
        if (step >= series->rows[row].first && step < series->rows[row].first + series->rows[row].count)
            return series->rows[row].first;
    return step;
}

static void sum_axes(Work *work) {
    IoStudy *study = work->study;
    Arena *arena = work->build->arena;
    const Output *first = work->outputs.items, *const all_end = first + work->outputs.count, *end = all_end;
    const bool takes_step = study->axis == IO_RANK || study->axis == IO_LEVEL;
    const char *given = options_text(work->build->options, "step");
    double wanted = NAN;
    wanted = takes_step && given && number_parse(given, &wanted) ? row_step(&work->series, wanted) : (double)NAN;
    double cumulative = 0;
    for (const Output *start = work->outputs.items, *stop = start; start < all_end; start = stop) {
        while (stop < all_end && stop->step == start->step)
            stop++;
        IoSum sum = sum_of(work, start->step, start, stop, OUTPUT_UNKNOWN);
        if (sum.bytes + sum.metadata == 0 && !sum.has_unknown)
            continue;
        sum.cumulative = cumulative += sum.bytes + sum.metadata;
        ARENA_PUSH(arena, &study->steps, sum);
        if (sum.key == wanted) {
            study->step = wanted;
            first = start;
            end = stop;
        }
    }
    if (!isnan(wanted) && isnan(study->step))
        page_note(work->build->page, "Nothing was written in %s %.0f, so all are shown.", study->step_word, wanted);
    study->whole = sum_of(work, NAN, first, end, OUTPUT_UNKNOWN);
    for (size_t level = 0; study->axis == IO_LEVEL && level < study->level_count; level++)
        ARENA_PUSH(arena, &study->levels, sum_of(work, (double)level, first, end, (int)level));
    for (size_t rank = 0; study->axis == IO_RANK && rank < study->rank_count; rank++)
        ARENA_PUSH(arena, &study->ranks, blank_sum(work, (double)rank));
    for (const Output *output = first; study->ranks.count && output < end; output++)
        if (output->rank >= 0)
            add_output(study, &study->ranks.items[output->rank], output);
}

static int compare_sizes(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(*(const double *)left, *(const double *)right);
}

// A program's log grows by a line in the steps between its dumps.
static double least_dump(const Work *work) {
    const IoSumList *steps = &work->study->steps;
    double *sizes = ARENA_NEW(work->build->arena, double, steps->count), below = 0, least = 0, widest = LOG_GAP;
    for (size_t i = 0; i < steps->count; i++)
        sizes[i] = steps->items[i].bytes;
    memory_sort(sizes, steps->count, sizeof *sizes, compare_sizes, NULL);
    for (size_t i = 1; i < steps->count; i++) {
        below += sizes[i - 1];
        if (below > 0 && below <= LOG_SHARE * steps->items[steps->count - 1].cumulative &&
            sizes[i] >= widest * sizes[i - 1]) {
            widest = sizes[i] / sizes[i - 1];
            least = sizes[i];
        }
    }
    return least;
}

static void fit_dumps(Work *work) {
    IoStudy *study = work->study;
    Build *build = work->build;
    const double least = options_given(build->options, "least") ? options_number(build->options, "least")
                         : work->series.row_count               ? least_dump(work)
                                                                : 0;
    double *order = ARENA_NEW(build->arena, double, 3 * study->steps.count);
    double *keys = order + study->steps.count, *sizes = keys + study->steps.count;
    size_t small = 0, unknown = 0, count = 0;
    for (const IoSum *sum = study->steps.items; sum < study->steps.items + study->steps.count; sum++) {
        const bool is_dump = sum->bytes > 0 && sum->bytes >= least;
        unknown += sum->has_unknown;
        small += !sum->has_unknown && sum->bytes > 0 && !is_dump;
        if (sum->has_unknown || !is_dump)
            continue;
        order[count] = (double)(count + unknown); // a dump of unknown size keeps its place
        keys[count] = sum->key;
        sizes[count++] = sum->bytes;
        ARENA_PUSH(build->arena, &study->dumps, sum);
    }
    study->growth = growth_fit(order, sizes, count);
    study->step_factor = growth_fit(keys, sizes, count).factor;
    for (size_t i = 0; i < count; i++)
        study->steps.items[study->dumps.items[i] - study->steps.items].fitted =
            study->growth.first * (i ? pow(study->growth.factor, order[i] - order[0]) : 1);
    if (unknown)
        page_note(build->page,
                  "Some sizes are unknown in %zu %s%s: sums are lower bounds, and the fit leaves them out.", unknown,
                  study->step_word, text_plural(unknown));
    if (small)
        page_note(build->page, "The fit leaves out %zu %s%s of under %s as no dumps; --least sets that size.", small,
                  study->step_word, text_plural(small), number_bytes(least).text);
}

// Each row takes as long as its slowest rank.
static double recorded_gap(const Work *work) {
    const IoStudy *study = work->study;
    const Steps *series = &work->series;
    const size_t count = study->dumps.count;
    if (count < 2 || !series->row_count)
        return NAN;
    const double *times = steps_read_values(work->build->store, work->build->arena, study->run->id, series, STEPS_TIME);
    double total = times ? 0 : (double)NAN;
    for (size_t row = 0; times && row < series->row_count; row++) {
        if (series->rows[row].first <= study->dumps.items[0]->key ||
            series->rows[row].first > study->dumps.items[count - 1]->key)
            continue;
        double longest = NAN;
        for (size_t rank = 0; rank < series->rank_count; rank++)
            longest = fmax(longest, times[row * series->rank_count + rank]);
        total += longest;
    }
    return total / (double)(count - 1);
}

IoStudy *io_study(Build *build, IoAxis axis) {
    IoStudy *study = ARENA_NEW(build->arena, IoStudy, 1);
    *study = (IoStudy){.run = &build->runs.items[0], .axis = axis, .step_word = "step", .step = NAN};
    Work work = {build, study, output_read(build->store, build->arena, study->run->id)};
    if (!work.outputs.count)
        read_recorded(&work);
    for (const Output *output = work.outputs.items; output && output < work.outputs.items + work.outputs.count;
         output++) {
        study->has_ranks |= output->rank >= 0;
        study->rank_count = MAX_OF(study->rank_count, output->rank < 0 ? 0 : (size_t)output->rank + 1);
        study->level_count = MAX_OF(study->level_count, output->level < 0 ? 0 : (size_t)output->level + 1);
    }
    study->rank_count = MAX_OF(study->rank_count, (size_t)CLAMP(study->run->ranks, 0, SINK_LOCATION_LIMIT));
    const char *step = options_text(build->options, "step");
    if (step && !text_equal(step, "all") && !number_parse(step, &(double){0})) {
        error_raise(build->error, ERROR_USAGE, "--step takes the number of a step, or all");
        return NULL;
    }
    if (!selection_read(build, study->rank_count, &study->selection))
        return NULL;
    work.by_rank = ARENA_NEW(build->arena, double, study->rank_count);
    if (work.outputs.count)
        sum_axes(&work);
    if (!study->steps.count || study->steps.items[study->steps.count - 1].cumulative == 0) {
        error_raise(build->error, ERROR_FAILED, "run %" PRId64 " has no step with bytes written; name another run",
                    study->run->id);
        return NULL;
    }
    fit_dumps(&work);
    study->gap_s = options_given(build->options, "compute-time") ? options_number(build->options, "compute-time")
                                                                 : recorded_gap(&work);
    study->macsio = study->dumps.count ? io_macsio(build, study) : NULL;
    return study;
}

bool io_is_poor(const IoStudy *study) {
    return study->growth.error > IO_POOR_ERROR || study->growth.worst > IO_POOR_WORST;
}

const IoSumList *io_sums(const IoStudy *study) {
    return study->axis == IO_RANK ? &study->ranks : study->axis == IO_LEVEL ? &study->levels : &study->steps;
}

const char *io_key_word(const IoStudy *study) {
    return study->axis == IO_RANK ? "rank" : study->axis == IO_LEVEL ? "level" : study->step_word;
}

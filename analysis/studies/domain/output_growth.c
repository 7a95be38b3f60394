#include "analysis/studies/domain/output_growth.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/maths/statistics.h"
#include "base/number.h"
#include "base/text.h"

// A recorded step is no dump if it is this many times smaller than every dump, and all such are this small a share.
#define LOG_GAP 20.0
#define LOG_SHARE 0.2

static void read_recorded(const Analysis *analysis, IoStudy *study) {
    const Steps *series = &study->series;
    study->series = steps_read(analysis->store, analysis->arena, study->run->id);
    const double *bytes =
        steps_read_values(analysis->store, analysis->arena, study->run->id, series, STEPS_BYTES_WRITTEN);
    study->rank_count = series->rank_count;
    study->step_word = series->row_count && series->rows->interval_s > 0 ? "interval" : "step";
    for (size_t row = 0; bytes && row < series->row_count; row++) {
        for (size_t rank = 0; rank < series->rank_count; rank++) {
            const double value = bytes[row * series->rank_count + rank];
            if (value != 0)
                ARENA_PUSH(analysis->arena, &study->outputs,
                           (Output){series->rows[row].first, value > 0 ? value : (double)NAN, (int)rank, OUTPUT_UNKNOWN,
                                    false});
        }
    }
    if (series->row_count && series->rows[0].count > 1)
        analysis_caveat(analysis, "Each row sums %.0f %ss, and counts as one dump.", series->rows[0].count,
                        study->step_word);
    if (series->row_count && series->rows->interval_s > 0)
        analysis_caveat(analysis, "Steps are intervals of %s, which may split a dump; step markers would not.",
                        number_seconds(series->rows->interval_s).text);
}

static IoSum blank_sum(const IoStudy *study, double key, Arena *arena) {
    return (IoSum){.key = key,
                   .levels = ARENA_NEW(arena, double, study->level_count),
                   .writers = NAN,
                   .largest = NAN,
                   .busiest = NAN,
                   .imbalance = NAN,
                   .fitted = NAN,
                   .error = NAN};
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
    if (output->rank >= 0 && study->choice.is_selected && study->choice.is_selected[output->rank])
        sum->selected += output->bytes;
}

// Of one level, or with OUTPUT_UNKNOWN of all. `by_rank` is zero between uses.
static IoSum sum_of(const IoStudy *study, const Output *first, const Output *end, int level, double *by_rank,
                    Arena *arena) {
    IoSum sum = blank_sum(study, level == OUTPUT_UNKNOWN ? first->step : level, arena);
    double total = 0;
    for (const Output *output = first; output < end; output++) {
        if (level != OUTPUT_UNKNOWN && output->level != level)
            continue;
        add_output(study, &sum, output);
        if (output->rank >= 0 && !output->is_metadata && output->bytes > 0) {
            by_rank[output->rank] += output->bytes;
            total += output->bytes;
        }
    }
    if (total == 0)
        return sum;
    sum.writers = sum.largest = 0;
    for (const Output *output = first; output < end; output++) {
        if (output->rank < 0 || by_rank[output->rank] == 0)
            continue;
        sum.writers++;
        sum.busiest = by_rank[output->rank] > sum.largest ? output->rank : sum.busiest;
        sum.largest = fmax(sum.largest, by_rank[output->rank]);
        by_rank[output->rank] = 0;
    }
    sum.imbalance =
        sum.has_unknown || study->shares_files ? (double)NAN : sum.largest * (double)study->rank_count / total;
    return sum;
}

static void sum_axes(const Analysis *analysis, IoStudy *study) {
    Arena *arena = analysis->arena;
    double *by_rank = ARENA_NEW(arena, double, study->rank_count);
    const Output *first = study->outputs.items, *const all_end = first + study->outputs.count, *end = all_end;
    const size_t row = steps_find_row(&study->series, study->choice.step);
    const double wanted = output_growth_is_by_step(study) ? (double)NAN
                          : row == NO_INDEX               ? study->choice.step
                                                          : study->series.rows[row].first;
    double cumulative = 0;
    for (const Output *start = study->outputs.items, *stop = start; start < all_end; start = stop) {
        while (stop < all_end && stop->step == start->step)
            stop++;
        IoSum sum = sum_of(study, start, stop, OUTPUT_UNKNOWN, by_rank, arena);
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
        analysis_caveat(analysis, "Nothing was written in %s %.0f, so all are shown.", study->step_word, wanted);
    study->whole = sum_of(study, first, end, OUTPUT_UNKNOWN, by_rank, arena);
    for (size_t level = 0; study->choice.axis == IO_LEVEL && level < study->level_count; level++)
        ARENA_PUSH(arena, &study->sums, sum_of(study, first, end, (int)level, by_rank, arena));
    for (size_t rank = 0; study->choice.axis == IO_RANK && rank < study->rank_count; rank++)
        ARENA_PUSH(arena, &study->sums, blank_sum(study, (double)rank, arena));
    for (const Output *output = first; study->choice.axis == IO_RANK && output < end; output++)
        if (output->rank >= 0)
            add_output(study, &study->sums.items[output->rank], output);
    for (size_t i = 0; i < study->sums.count; i++)
        study->sums.items[i].share = study->sums.items[i].bytes / study->whole.bytes;
    study->sums = output_growth_is_by_step(study) ? study->steps : study->sums;
}

// A program's log grows by a line in the steps between its dumps.
static double least_dump(const IoSumList *steps, Arena *arena) {
    double *sizes = ARENA_NEW(arena, double, steps->count), below = 0, least = 0, widest = LOG_GAP;
    for (size_t i = 0; i < steps->count; i++)
        sizes[i] = steps->items[i].bytes;
    statistics_sort(sizes, steps->count);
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

// Where most intervals have no dump, those that follow each other hold the parts of one. Otherwise output is steady.
static bool has_bursts(const IoStudy *study, double least) {
    size_t busy = 0;
    for (size_t i = 0; i < study->steps.count; i++)
        busy += study->steps.items[i].bytes > 0 && study->steps.items[i].bytes >= least;
    return study->series.row_count && study->series.rows->interval_s > 0 && 2 * busy <= study->series.row_count;
}

static bool follows(const Steps *series, double before, double key) {
    return steps_find_row(series, before) + 1 == steps_find_row(series, key);
}

static void fit_dumps(const Analysis *analysis, IoStudy *study) {
    const double least = !isnan(study->choice.least_bytes) ? study->choice.least_bytes
                         : study->series.row_count         ? least_dump(&study->steps, analysis->arena)
                                                           : 0;
    double *order = ARENA_NEW(analysis->arena, double, 3 * study->steps.count);
    double *keys = order + study->steps.count, *sizes = keys + study->steps.count;
    IoSum *dumps = ARENA_NEW(analysis->arena, IoSum, study->steps.count);
    size_t *firsts = ARENA_NEW(analysis->arena, size_t, study->steps.count), small = 0, unknown = 0, count = 0,
           joined = 0;
    const bool may_join = has_bursts(study, least);
    double latest = NAN;
    for (const IoSum *sum = study->steps.items; sum < study->steps.items + study->steps.count; sum++) {
        const bool is_dump = sum->bytes > 0 && sum->bytes >= least;
        unknown += sum->has_unknown;
        small += !sum->has_unknown && sum->bytes > 0 && !is_dump;
        if (sum->has_unknown || !is_dump)
            continue;
        const bool goes_on = may_join && count && follows(&study->series, latest, sum->key);
        latest = sum->key;
        if (goes_on) {
            sizes[count - 1] = dumps[count - 1].bytes += sum->bytes;
            dumps[count - 1].writers = fmax(dumps[count - 1].writers, sum->writers);
            joined++;
            continue;
        }
        firsts[count] = (size_t)(sum - study->steps.items);
        dumps[count] = *sum;
        ARENA_PUSH(analysis->arena, &study->dumps, &dumps[count]);
        order[count] = (double)(count + unknown); // a dump of unknown size keeps its place
        keys[count] = sum->key;
        sizes[count++] = sum->bytes;
    }
    study->growth = growth_fit(order, sizes, count);
    study->step_factor = growth_fit(keys, sizes, count).factor;
    for (size_t i = 0; i < count; i++) {
        IoSum *step = &study->steps.items[firsts[i]];
        step->fitted = dumps[i].fitted = study->growth.first * (i ? pow(study->growth.factor, order[i] - order[0]) : 1);
        step->error = dumps[i].error = step->fitted / sizes[i] - 1;
    }
    if (joined)
        analysis_caveat(analysis,
                        "Output in intervals that follow each other counts as one dump, in the first of them.");
    if (unknown)
        analysis_caveat(analysis,
                        "Some sizes are unknown in %zu %s%s: sums are lower bounds, and the fit leaves them out.",
                        unknown, study->step_word, text_plural(unknown));
    if (small)
        analysis_caveat(analysis, "The fit leaves out %zu %s%s of under %s as no dumps; --least sets that size.", small,
                        study->step_word, text_plural(small), number_bytes(least).text);
}

// Each row takes as long as its slowest rank.
static double recorded_gap(const Analysis *analysis, const IoStudy *study) {
    const Steps *series = &study->series;
    const size_t count = study->dumps.count;
    if (count < 2 || !series->row_count)
        return NAN;
    const double *times = steps_read_values(analysis->store, analysis->arena, study->run->id, series, STEPS_TIME);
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

IoStudy *output_growth_read(const Analysis *analysis, const Run *run) {
    IoStudy *study = ARENA_NEW(analysis->arena, IoStudy, 1);
    *study = (IoStudy){run, output_read(analysis->store, analysis->arena, run->id), .step_word = "step", .step = NAN};
    if (!study->outputs.count)
        read_recorded(analysis, study);
    for (const Output *output = study->outputs.items; output && output < study->outputs.items + study->outputs.count;
         output++) {
        study->has_ranks |= output->rank >= 0;
        study->rank_count = MAX_OF(study->rank_count, output->rank < 0 ? 0 : (size_t)output->rank + 1);
        study->level_count = MAX_OF(study->level_count, output->level < 0 ? 0 : (size_t)output->level + 1);
    }
    // AMReX writes at most 64 or 256 files a level by default, and users choose other round numbers.
    const size_t files = study->rank_count;
    study->shares_files = text_equal(run->source, "amrex") && files >= 16 && files % 16 == 0 && run->ranks > (int)files;
    if (study->shares_files)
        analysis_caveat(analysis, "Here a rank stands for one of the %zu files, which the %d ranks seem to share.",
                        files, run->ranks);
    study->rank_count = MAX_OF(study->rank_count, (size_t)CLAMP(study->run->ranks, 0, SINK_LOCATION_LIMIT));
    return study;
}

bool output_growth_fit(const Analysis *analysis, IoStudy *study, IoChoice choice) {
    study->choice = choice;
    if (study->outputs.count)
        sum_axes(analysis, study);
    if (!study->steps.count || study->steps.items[study->steps.count - 1].cumulative == 0)
        return error_set(analysis->error, "run %" PRId64 " has no step with bytes written; name another run",
                         study->run->id);
    fit_dumps(analysis, study);
    study->gap_s = isnan(choice.gap_s) ? recorded_gap(analysis, study) : choice.gap_s;
    study->macsio = study->dumps.count ? output_growth_macsio(analysis, study) : NULL;
    return true;
}

#include "analysis/studies/hardware/energy_comparison.h"

#include <math.h>
#include <string.h>

#include "analysis/studies/figures/figures.h"
#include "analysis/studies/host_count.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"

typedef LIST(EnergySample) EnergySamples;

// Tags that say how a run came about, or what came of it, and not what was asked for.
#define BOOKKEEPING                                                                                                    \
    "command record_options directory exit_status host processor cpus_per_rank mpi_library modules ld_preload curve "  \
    "scaling row "                                                                                                     \
    "from repeat repetition rep trial job job_id jobid flops gflops comments job_script file date created data uuid"

const MeasureKind energy_measures[MEASURE_COUNT] = {{"energy", "energy", "J"},
                                                    {"power", "mean power", "W"},
                                                    {"edp", "energy-delay product", "J s"},
                                                    {"per-watt", "performance per watt", "W", true},
                                                    {"per-node", "performance per node", "node", true},
                                                    {"time", "time", "s"}};

bool energy_is_better(const EnergyStudy *study, EnergyMeasure measure, size_t one, size_t other) {
    const double value = study->settings.items[one].of[measure].median;
    const double rival = other == NO_INDEX ? (double)NAN : study->settings.items[other].of[measure].median;
    return !isnan(value) && (isnan(rival) || (energy_measures[measure].is_rate ? value > rival : value < rival));
}

static double flops_of(const Analysis *analysis, const Run *run, const Energy *energy, const WorkList *works) {
    const KernelWork *work = work_find(works, energy->region);
    double flops = !work ? (double)NAN : work_flops(work) / energy->seconds;
    if (work && isnan(flops))
        flops = work_rate(work);
    const char *typed = read_attribute(analysis->store, analysis->arena, run->id, "flops");
    if (isnan(flops) && text_equal(energy->region, REGION_ALL) && !(typed && number_parse(typed, &flops)))
        flops = NAN;
    return flops > 0 ? flops : (double)NAN;
}

static EnergySamples read_samples(const Analysis *analysis, const RunList *runs, const Dictionary *rules,
                                  bool are_runs_chosen) {
    EnergySamples samples = {0};
    size_t complete_count = 0, lacking_count = 0;
    const RuntimeClock clock = runtime_common_clock(analysis, runs->items, runs->count);
    for (size_t i = 0; store_next_run(analysis->store, "reading energy", i, runs->count); i++) {
        const Run *run = &runs->items[i];
        const Energy energy = energy_on_clock(analysis, run, clock);
        if (isnan(energy.joules)) {
            lacking_count++;
            if (energy.caveat)
                analysis_caveat(analysis, "%s", energy.caveat);
            continue;
        }
        WorkList works = {0};
        if (run_has(run, WORK_ANY_KIND) && !work_of_run(analysis, rules, run, false, &works))
            return (EnergySamples){0};
        complete_count += run->status == RUN_COMPLETE;
        ARENA_PUSH(analysis->arena, &samples,
                   (EnergySample){run, energy, read_attributes(analysis->store, analysis->arena, run->id), works,
                                  host_count_of(analysis->store, run), flops_of(analysis, run, &energy, &works)});
    }
    if (lacking_count && samples.count && are_runs_chosen)
        analysis_caveat(analysis, "Left out: %zu run%s without energy.", lacking_count, text_plural(lacking_count));
    if (!complete_count || complete_count == samples.count)
        return samples;
    analysis_caveat(analysis, "Left out: %zu run%s that did not complete.", samples.count - complete_count,
                    text_plural(samples.count - complete_count));
    size_t kept = 0;
    for (size_t i = 0; i < samples.count; i++)
        if (samples.items[i].run->status == RUN_COMPLETE)
            samples.items[kept++] = samples.items[i];
    samples.count = kept;
    return samples;
}

static EnergySamples with_regions(const Analysis *analysis, EnergySample whole) {
    EnergySamples samples = {0};
    const EnergyList regions = energy_of_regions(analysis, whole.run, &whole.energy);
    ARENA_PUSH(analysis->arena, &samples, whole);
    for (size_t i = 0; i < regions.count; i++) {
        whole.energy = regions.items[i];
        whole.flops = flops_of(analysis, whole.run, &whole.energy, &whole.works);
        ARENA_PUSH(analysis->arena, &samples, whole);
    }
    return samples;
}

// Runs are compared in one unit. Among regions, those with FLOPs have a rate and the others none.
static bool set_rates(const Analysis *analysis, EnergyStudy *study, EnergySamples *samples) {
    const char *tag = study->choice.rate_tag;
    size_t flops_count = 0, known_count = 0;
    for (size_t i = 0; i < samples->count; i++)
        flops_count += samples->items[i].flops > 0;
    const bool has_flops = !tag && (study->choice.of_regions ? flops_count > 0 : flops_count == samples->count);
    study->rate_unit = tag ? tag : has_flops ? "GFLOP/s" : "runs/s";
    for (EnergySample *sample = samples->items; sample < samples->items + samples->count; sample++) {
        const bool is_whole = text_equal(sample->energy.region, REGION_ALL);
        sample->rate = has_flops ? sample->flops / 1e9 : is_whole ? 1 / sample->energy.seconds : (double)NAN;
        if (tag && is_whole && !figures_value(analysis->store, sample->run, tag, &sample->rate, analysis->error))
            return false;
        known_count += isnan(sample->rate) ? 0U : 1U;
    }
    if (!tag && flops_count && !has_flops)
        analysis_caveat(analysis, "Performance is in runs a second, since only some runs have FLOP/s.");
    return !tag || known_count ||
           error_usage(analysis->error,
                       "no run in scope has a number named '%s'; `perfkin set RUN NAME=VALUE` adds one", tag);
}

static const char *value_of(const EnergySample *sample, const char *key, Arena *arena) {
    if (run_is_field(key))
        return run_field(sample->run, key, arena);
    for (size_t i = 0; i < sample->tags.count; i++)
        if (text_equal(sample->tags.items[i].key, key))
            return sample->tags.items[i].value;
    return "";
}

static size_t count_values(const EnergySamples *samples, const char *key) {
    Arena scratch = {0};
    Names values = {0};
    for (size_t i = 0; i < samples->count; i++)
        names_add(&values, &scratch, value_of(&samples->items[i], key, &scratch));
    arena_free(&scratch);
    return values.count;
}

static bool is_parameter(const EnergySamples *samples, const char *key, const char *rate_tag, Arena *arena) {
    if (run_has(&(Run){.content = BOOKKEEPING}, key) || text_starts(key, "slurm_") || energy_is_tag(key) ||
        (rate_tag && text_equal(rate_tag, key)))
        return false;
    for (size_t i = 0; i < samples->count; i++)
        if (!*value_of(&samples->items[i], key, arena))
            return false;
    return true;
}

// A tag that differs in every run would part the repeats, so it counts only if nothing else varies.
static void find_parameters(const Analysis *analysis, EnergyStudy *study, const EnergySamples *samples) {
    static const char *const fields[] = {"ranks", "threads", NULL, "config", "version", "machine", "app", "problem"};
    const AttributeList *tags = &samples->items[0].tags;
    const char *unique = NULL;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i] && count_values(samples, fields[i]) > 1)
            names_add(&study->names, analysis->arena, fields[i]);
        for (size_t j = 0; !fields[i] && j < tags->count; j++) {
            const char *key = tags->items[j].key;
            const size_t count =
                is_parameter(samples, key, study->choice.rate_tag, analysis->arena) ? count_values(samples, key) : 0;
            const bool is_swept = strstr(samples->items[0].run->problem, arena_format(analysis->arena, "%s=", key));
            if (count > 1 && (count < samples->count || is_swept))
                names_add(&study->names, analysis->arena, key);
            else if (count > 1 && !unique)
                unique = key;
        }
    }
    if (unique && !study->names.count)
        names_add(&study->names, analysis->arena, unique);
    for (size_t i = 0; i < COUNT_OF(study->choice.axes); i++) {
        const char *key = study->choice.axes[i];
        if (key && count_values(samples, key) > 1)
            names_add(&study->names, analysis->arena, key);
    }
}

static double measure_of(const EnergySample *sample, EnergyMeasure measure) {
    const double joules = sample->energy.joules, seconds = sample->energy.seconds;
    const double values[MEASURE_COUNT] = {
        joules, joules / seconds, joules * seconds, sample->rate * seconds / joules, sample->rate / sample->hosts,
        seconds};
    return isfinite(values[measure]) ? values[measure] : (double)NAN;
}

// A sweep's problem only repeats its parameters.
static const char *label_of(const EnergyStudy *study, const EnergySetting *setting, Arena *arena) {
    Buffer label = {0};
    bool is_problem_told = false;
    if (!study->names.count || names_find(&study->names, "app") != NO_INDEX)
        buffer_add(&label, setting->newest.run->app);
    for (size_t i = 0; i < study->names.count; i++) {
        const char *name = study->names.items[i], *term = arena_format(arena, "%s=%s", name, setting->values[i]);
        is_problem_told |= strstr(setting->newest.run->problem, term) != NULL;
        if (!*setting->values[i] || text_equal(name, "app") || (is_problem_told && text_equal(name, "problem")))
            continue;
        buffer_separate(&label, " ");
        buffer_add(&label, strchr(setting->values[i], '=') ? setting->values[i] : term);
    }
    return buffer_into_arena(&label, arena);
}

typedef LIST(const EnergySample *) EnergyRepeats;

static EnergySetting collapse(const Analysis *analysis, const EnergyStudy *study, const EnergyRepeats *repeats) {
    Arena *arena = analysis->arena;
    const EnergySample *newest = repeats->items[repeats->count - 1];
    EnergySetting setting = {*newest, NULL, energy_label(&newest->energy, arena), repeats->count};
    double *values = ARENA_NEW(arena, double, repeats->count);
    for (EnergyMeasure measure = 0; measure < MEASURE_COUNT; measure++) {
        for (size_t i = 0; i < repeats->count; i++)
            values[i] = measure_of(repeats->items[i], measure);
        setting.of[measure] = statistics_range(values, repeats->count);
    }
    setting.values = ARENA_NEW(arena, const char *, study->names.count);
    for (size_t i = 0; i < study->names.count; i++)
        setting.values[i] = value_of(newest, study->names.items[i], arena);
    setting.label = study->choice.of_regions ? newest->energy.region : label_of(study, &setting, arena);
    return setting;
}

static void add_settings(const Analysis *analysis, EnergyStudy *study, const EnergySamples *samples) {
    Names keys = {0};
    EnergyRepeats *groups = ARENA_NEW(analysis->arena, EnergyRepeats, samples->count);
    for (const EnergySample *sample = samples->items; sample < samples->items + samples->count; sample++) {
        Buffer key = {0};
        buffer_format(&key, "%s\n%s", sample->energy.region, energy_label(&sample->energy, analysis->arena));
        for (size_t i = 0; i < study->names.count; i++)
            buffer_format(&key, "\n%s", value_of(sample, study->names.items[i], analysis->arena));
        EnergyRepeats *group = &groups[names_add(&keys, analysis->arena, buffer_text(&key))];
        ARENA_PUSH(analysis->arena, group, sample);
        buffer_free(&key);
        analysis_caveat(analysis, "%s", sample->energy.caveat);
    }
    for (size_t i = 0; i < keys.count; i++) {
        ARENA_PUSH(analysis->arena, &study->settings, collapse(analysis, study, &groups[i]));
        analysis_note_runs(analysis, study->settings.items[i].newest.run, 1, "energy");
        if (energy_is_better(study, study->choice.measure, i, study->best))
            study->best = i;
    }
}

const EnergyStudy *energy_compare(const Analysis *analysis, const RunList *runs, const EnergyChoice *choice) {
    EnergyStudy *study = arena_copy(analysis->arena, &(EnergyStudy){*choice, .best = NO_INDEX}, 1, sizeof *study);
    const Dictionary *rules = work_rules_load(analysis->arena, analysis->error);
    EnergySamples samples = rules ? read_samples(analysis, runs, rules, choice->are_runs_chosen) : (EnergySamples){0};
    if (analysis->error->kind != ERROR_NONE)
        return NULL;
    if (!samples.count) {
        const Names *notes = analysis->caveats;
        error_raise(analysis->error, ERROR_FAILED, "%s",
                    notes->count ? notes->items[0]
                                 : "no run in scope has energy; see `perfkin doctor`, or give it with `perfkin set RUN "
                                   "energy_j=JOULES`, or tdp_w=WATTS for an estimate");
        return NULL;
    }
    if (choice->of_regions)
        samples = with_regions(analysis, samples.items[samples.count - 1]);
    else
        find_parameters(analysis, study, &samples);
    if (!set_rates(analysis, study, &samples))
        return NULL;
    const MeasureKind *kind = &energy_measures[choice->measure];
    study->unit = kind->is_rate ? arena_format(analysis->arena, "%s per %s", study->rate_unit, kind->unit) : kind->unit;
    add_settings(analysis, study, &samples);
    return study;
}

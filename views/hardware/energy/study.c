#include "views/hardware/energy/study.h"

#include <math.h>
#include <string.h>

#include "analysis/maths/dispersion.h"
#include "analysis/studies/host_count.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/work_counted.h"
#include "views/figures.h"

typedef struct {
    const Run *run;
    Energy energy;
    AttributeList tags;
    WorkList works;
    double nodes, flops, rate;
} Sample;

typedef LIST(Sample) Samples;

// Tags that say how a run came about, or what came of it, and not what was asked for.
#define BOOKKEEPING                                                                                                    \
    "command record_options directory exit_status host processor cpus_per_rank mpi_library modules ld_preload curve "  \
    "scaling row "                                                                                                     \
    "from repeat repetition rep trial job job_id jobid flops gflops comments job_script file date created data uuid"

static const struct {
    const char *name, *words;
} measures[MEASURE_COUNT] = {{"energy", "energy"},
                             {"power", "mean power"},
                             {"edp", "energy-delay product"},
                             {"per-watt", "performance per watt"},
                             {"per-node", "performance per node"},
                             {"time", "time"}};

const char *energy_measure_name(Measure measure) {
    return measures[measure].name;
}

const char *energy_measure_words(Measure measure) {
    return measures[measure].words;
}

const char *energy_measure_unit(const EnergyStudy *study, Measure measure, Arena *arena) {
    static const char *const units[MEASURE_COUNT] = {"J", "W", "J s", "W", "node", "s"};
    return energy_higher_is_better(measure) ? arena_format(arena, "%s per %s", study->rate_unit, units[measure])
                                            : units[measure];
}

bool energy_higher_is_better(Measure measure) {
    return measure == MEASURE_PER_WATT || measure == MEASURE_PER_NODE;
}

bool energy_is_better(const EnergyStudy *study, Measure measure, size_t one, size_t other) {
    const double value = study->settings.items[one].of[measure].median;
    const double rival = other == NO_INDEX ? (double)NAN : study->settings.items[other].of[measure].median;
    return !isnan(value) && (isnan(rival) || (energy_higher_is_better(measure) ? value > rival : value < rival));
}

static double flops_of(Build *build, const Run *run, const Energy *energy, const WorkList *works) {
    const Work *work = work_find(works, energy->region);
    double flops = !work ? (double)NAN : work_flops(work) / energy->seconds;
    if (work && isnan(flops))
        flops = work_rate(work);
    const char *typed = read_attribute(build->store, build->arena, run->id, "flops");
    if (isnan(flops) && text_equal(energy->region, REGION_ALL) && !(typed && number_parse(typed, &flops)))
        flops = NAN;
    return flops > 0 ? flops : (double)NAN;
}

static Samples read_samples(Build *build, const Dictionary *rules) {
    Samples samples = {0};
    size_t complete_count = 0, lacking_count = 0;
    for (size_t i = 0; i < build->runs.count && task_progress("reading energy", (double)i / (double)build->runs.count);
         i++) {
        const Run *run = &build->runs.items[i];
        const Energy energy = energy_of_run(build->analysis, run);
        if (isnan(energy.joules)) {
            lacking_count++;
            if (energy.caveat)
                page_note(build->page, "%s", energy.caveat);
            continue;
        }
        WorkList works = {0};
        if (run_has(run, WORK_ANY_KIND) && !work_of_run(build->store, rules, run, build->arena, &works, build->error))
            return (Samples){0};
        complete_count += run->status == RUN_COMPLETE;
        ARENA_PUSH(build->arena, &samples,
                   (Sample){run, energy, read_attributes(build->store, build->arena, run->id), works,
                            host_count_of(build->store, run), flops_of(build, run, &energy, &works)});
    }
    if (lacking_count && samples.count && build->options->operands.count)
        page_note(build->page, "Left out: %zu run%s without energy.", lacking_count, text_plural(lacking_count));
    if (!complete_count || complete_count == samples.count)
        return samples;
    page_note(build->page, "Left out: %zu run%s that did not complete.", samples.count - complete_count,
              text_plural(samples.count - complete_count));
    size_t kept = 0;
    for (size_t i = 0; i < samples.count; i++)
        if (samples.items[i].run->status == RUN_COMPLETE)
            samples.items[kept++] = samples.items[i];
    samples.count = kept;
    return samples;
}

static Samples with_regions(Build *build, Sample whole) {
    Samples samples = {0};
    const EnergyList regions = energy_of_regions(build->analysis, whole.run, &whole.energy);
    ARENA_PUSH(build->arena, &samples, whole);
    for (size_t i = 0; i < regions.count; i++) {
        whole.energy = regions.items[i];
        whole.flops = flops_of(build, whole.run, &whole.energy, &whole.works);
        ARENA_PUSH(build->arena, &samples, whole);
    }
    return samples;
}

// Runs are compared in one unit. Among regions, those with FLOPs have a rate and the others none.
static bool set_rates(Build *build, EnergyStudy *study, Samples *samples, bool of_regions) {
    const char *tag = study->rate_tag = options_text(build->options, "performance");
    size_t flops_count = 0, known_count = 0;
    for (size_t i = 0; i < samples->count; i++)
        flops_count += samples->items[i].flops > 0;
    study->has_flops = !tag && (of_regions ? flops_count > 0 : flops_count == samples->count);
    study->rate_unit = tag ? tag : study->has_flops ? "GFLOP/s" : "runs/s";
    for (Sample *sample = samples->items; sample < samples->items + samples->count; sample++) {
        const bool is_whole = text_equal(sample->energy.region, REGION_ALL);
        sample->rate = study->has_flops ? sample->flops / 1e9 : is_whole ? 1 / sample->energy.seconds : (double)NAN;
        if (tag && is_whole && !figures_value(build->store, sample->run, tag, &sample->rate, build->error))
            return false;
        known_count += isnan(sample->rate) ? 0U : 1U;
    }
    if (!tag && flops_count && !study->has_flops)
        page_note(build->page, "Performance is in runs a second, since only some runs have FLOP/s.");
    return !tag || known_count ||
           error_usage(build->error, "no run in scope has a number named '%s'; `perfkin set RUN NAME=VALUE` adds one",
                       tag);
}

static const char *value_of(const Sample *sample, const char *key, Arena *arena) {
    if (run_is_field(key))
        return run_field(sample->run, key, arena);
    for (size_t i = 0; i < sample->tags.count; i++)
        if (text_equal(sample->tags.items[i].key, key))
            return sample->tags.items[i].value;
    return "";
}

static size_t count_values(const Samples *samples, const char *key) {
    Arena scratch = {0};
    Names values = {0};
    for (size_t i = 0; i < samples->count; i++)
        names_add(&values, &scratch, value_of(&samples->items[i], key, &scratch));
    arena_free(&scratch);
    return values.count;
}

static bool is_parameter(const Build *build, const Samples *samples, const char *key) {
    if (run_has(&(Run){.content = BOOKKEEPING}, key) || text_starts(key, "slurm_") || energy_is_tag(key) ||
        options_is(build->options, "performance", key))
        return false;
    for (size_t i = 0; i < samples->count; i++)
        if (!*value_of(&samples->items[i], key, build->arena))
            return false;
    return true;
}

// A tag that differs in every run would part the repeats, so it counts only if nothing else varies.
static void find_parameters(Build *build, EnergyStudy *study, const Samples *samples) {
    static const char *const fields[] = {"ranks", "threads", NULL, "config", "version", "machine", "app", "problem"};
    const AttributeList *tags = &samples->items[0].tags;
    const char *unique = NULL;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i] && count_values(samples, fields[i]) > 1)
            names_add(&study->names, build->arena, fields[i]);
        for (size_t j = 0; !fields[i] && j < tags->count; j++) {
            const char *key = tags->items[j].key;
            const size_t count = is_parameter(build, samples, key) ? count_values(samples, key) : 0;
            const bool is_swept = strstr(samples->items[0].run->problem, arena_format(build->arena, "%s=", key));
            if (count > 1 && (count < samples->count || is_swept))
                names_add(&study->names, build->arena, key);
            else if (count > 1 && !unique)
                unique = key;
        }
    }
    if (unique && !study->names.count)
        names_add(&study->names, build->arena, unique);
    for (const char *const *axis = (const char *const[]){"rows", "columns", NULL}; *axis; axis++) {
        const char *key = options_text(build->options, *axis);
        if (key && count_values(samples, key) > 1)
            names_add(&study->names, build->arena, key);
    }
}

static double measure_of(const Sample *sample, Measure measure) {
    const double joules = sample->energy.joules, seconds = sample->energy.seconds;
    const double values[MEASURE_COUNT] = {
        joules, joules / seconds, joules * seconds, sample->rate * seconds / joules, sample->rate / sample->nodes,
        seconds};
    return isfinite(values[measure]) ? values[measure] : (double)NAN;
}

// A sweep's problem only repeats its parameters.
static const char *label_of(const EnergyStudy *study, const Setting *setting, Arena *arena) {
    Buffer label = {0};
    bool is_problem_told = false;
    if (!study->names.count || names_find(&study->names, "app") != NO_INDEX)
        buffer_add(&label, setting->run->app);
    for (size_t i = 0; i < study->names.count; i++) {
        const char *name = study->names.items[i], *term = arena_format(arena, "%s=%s", name, setting->values[i]);
        is_problem_told |= strstr(setting->run->problem, term) != NULL;
        if (!*setting->values[i] || text_equal(name, "app") || (is_problem_told && text_equal(name, "problem")))
            continue;
        buffer_separate(&label, " ");
        buffer_add(&label, strchr(setting->values[i], '=') ? setting->values[i] : term);
    }
    return buffer_into_arena(&label, arena);
}

typedef LIST(const Sample *) Repeats;

static Setting collapse(Build *build, const EnergyStudy *study, const Repeats *repeats, bool of_regions) {
    Arena *arena = build->arena;
    const Sample *newest = repeats->items[repeats->count - 1];
    Setting setting = {newest->run,   NULL,        energy_label(&newest->energy, arena), newest->energy, repeats->count,
                       newest->nodes, newest->rate};
    double *values = ARENA_NEW(arena, double, repeats->count);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        for (size_t i = 0; i < repeats->count; i++)
            values[i] = measure_of(repeats->items[i], measure);
        const Dispersion spread = dispersion_of(values, repeats->count);
        setting.of[measure] = spread.known ? (Range){spread.median, values[spread.lowest], values[spread.highest]}
                                           : (Range){NAN, NAN, NAN};
    }
    setting.values = ARENA_NEW(arena, const char *, study->names.count);
    for (size_t i = 0; i < study->names.count; i++)
        setting.values[i] = value_of(newest, study->names.items[i], arena);
    setting.label = of_regions ? newest->energy.region : label_of(study, &setting, arena);
    return setting;
}

static void add_settings(Build *build, EnergyStudy *study, const Samples *samples, bool of_regions) {
    Names keys = {0};
    Repeats *groups = ARENA_NEW(build->arena, Repeats, samples->count);
    for (const Sample *sample = samples->items; sample < samples->items + samples->count; sample++) {
        Buffer key = {0};
        buffer_format(&key, "%s\n%s", sample->energy.region, energy_label(&sample->energy, build->arena));
        for (size_t i = 0; i < study->names.count; i++)
            buffer_format(&key, "\n%s", value_of(sample, study->names.items[i], build->arena));
        Repeats *group = &groups[names_add(&keys, build->arena, buffer_text(&key))];
        ARENA_PUSH(build->arena, group, sample);
        buffer_free(&key);
        page_note(build->page, "%s", sample->energy.caveat);
    }
    for (size_t i = 0; i < keys.count; i++) {
        ARENA_PUSH(build->arena, &study->settings, collapse(build, study, &groups[i], of_regions));
        analysis_note_runs(build->analysis, study->settings.items[i].run, 1, "energy");
        if (energy_is_better(study, study->measure, i, study->best))
            study->best = i;
    }
}

EnergyStudy *energy_study(Build *build, bool of_regions) {
    EnergyStudy *study = ARENA_NEW(build->arena, EnergyStudy, 1);
    const Dictionary *rules = work_rules_load(build->arena, build->error);
    Samples samples = rules ? read_samples(build, rules) : (Samples){0};
    if (build->error->kind != ERROR_NONE)
        return NULL;
    if (!samples.count) {
        const Names *notes = &build->page->notes;
        error_raise(build->error, ERROR_FAILED, "%s",
                    notes->count ? notes->items[0]
                                 : "no run in scope has energy; see `perfkin doctor`, or give it with `perfkin set RUN "
                                   "energy_j=JOULES`, or tdp_w=WATTS for an estimate");
        return NULL;
    }
    study->best = NO_INDEX;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (options_is(build->options, "metric", measures[measure].name))
            study->measure = measure;
    if (of_regions)
        samples = with_regions(build, samples.items[samples.count - 1]);
    else
        find_parameters(build, study, &samples);
    if (!set_rates(build, study, &samples, of_regions))
        return NULL;
    add_settings(build, study, &samples, of_regions);
    return study;
}

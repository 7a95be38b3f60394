// Results from imported tables, from counted work, and from the times of ordinary runs.
#include <math.h>

#include "base/parse/rate.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/ceilings.h"
#include "store/datasets/portability.h"
#include "views/catalogue/profile.h"
#include "views/hardware/kernels.h"
#include "views/hardware/portability_study.h"

typedef struct {
    Build *build;
    Outcomes *found;
    Basis asked; // BASIS_STATED if the user did not choose
    RunList used;
    const char *obstacle; // why the last run that gave nothing did so
} Source;

static void add(Source *source, const Outcome *outcome) {
    Arena *arena = source->build->arena;
    if (source->used.count == 0 || source->used.items[source->used.count - 1].id != outcome->run->id)
        ARENA_PUSH(arena, &source->used, *outcome->run);
    ARENA_PUSH(arena, &source->found->outcomes, *outcome);
}

static void pass_over(Source *source, const char *reason) {
    source->obstacle = reason;
    page_note(source->build->page, "Left out: %s.", reason);
}

static const char *tag_of(const Build *build, const Run *run, const char *key) {
    const char *value = read_attribute(build->store, build->arena, run->id, key);
    return value ? value : "";
}

// In the outcome's unit; NaN if the platform has no such ceiling.
static double peak_of(Source *source, const Outcome *outcome) {
    Build *build = source->build;
    const double flops = rate_flops_per_second(outcome->unit);
    const char *name = flops > 0 ? "fp64" : "dram";
    const CeilingList ceilings = ceilings_find(build->store, build->arena, outcome->platform, 0);
    const Ceiling *ceiling = ceilings_named(&ceilings, name);
    if (!ceiling)
        page_note(build->page, "%s has no ceiling %s, so its efficiencies are unknown; see `perfkin machine --help`.",
                  outcome->platform, name);
    return ceiling ? ceiling->value * 1e9 / (flops > 0 ? flops : rate_bytes_per_second(outcome->unit)) : NAN;
}

// What a table's numbers mean; false if it cannot serve.
static bool interpret(Source *source, Outcome *model) {
    Build *build = source->build;
    const Run *run = model->run;
    const char *unit = options_text(build->options, "unit"), *better = options_text(build->options, "better");
    model->unit = unit = unit ? unit : tag_of(build, run, PORTABILITY_UNIT);
    better = better ? better : tag_of(build, run, PORTABILITY_BETTER);
    const bool is_rate = rate_flops_per_second(unit) > 0 || rate_bytes_per_second(unit) > 0;
    if (text_equal(unit, "%") || text_equal(unit, "fraction")) {
        const char *kind = tag_of(build, run, PORTABILITY_EFFICIENCY);
        Basis stated = BASIS_ROOFLINE;
        while (stated < BASIS_STATED && !text_equal_nocase(kind, portability_basis_name(stated)))
            stated++;
        model->basis = source->asked == BASIS_STATED ? stated : source->asked;
        model->peak = *unit == '%' ? 100 : 1;
        if (model->basis == BASIS_APPLICATION && stated != BASIS_APPLICATION)
            model->peak = NAN;
        else if (stated != BASIS_STATED && stated != model->basis)
            pass_over(source, arena_format(build->arena, "%s has %s efficiencies only", run->app, kind));
        return stated == BASIS_STATED || stated == model->basis || model->basis == BASIS_APPLICATION;
    }
    if (source->asked == BASIS_ROOFLINE || (source->asked == BASIS_ARCHITECTURAL && !is_rate)) {
        pass_over(source,
                  arena_format(build->arena,
                               source->asked == BASIS_ROOFLINE
                                   ? "%s has no intensities; if its numbers are efficiencies, add --unit %%"
                                   : "%s needs a unit of rate to be set against a peak: --unit GB/s, GFLOP/s or %%",
                               run->app));
        return false;
    }
    model->basis = source->asked == BASIS_ARCHITECTURAL ? BASIS_ARCHITECTURAL : BASIS_APPLICATION;
    model->is_lower_better = model->basis == BASIS_APPLICATION && text_equal_nocase(better, "lower");
    if (is_rate || model->is_lower_better || text_equal_nocase(better, "higher"))
        return true;
    ARENA_PUSH(build->arena, &source->found->undecided, *run);
    return false;
}

static void read_table(Source *source, const Run *run) {
    Build *build = source->build;
    Outcome model = {run, .peak = NAN, .is_tabled = true};
    const Dataset table = read_dataset(build->store, build->arena, run->id, PORTABILITY_DATASET);
    const char *const *kernels = run_dataset_texts(&table, "kernel"), *const *models =
                                                                          run_dataset_texts(&table, "model");
    const char *const *platforms = run_dataset_texts(&table, "platform");
    const double *values = run_dataset_numbers(&table, "value"), *supported = run_dataset_numbers(&table, "supported");
    if (!kernels || !models || !platforms || !values || !supported || !interpret(source, &model))
        return;
    Names seen = {0};
    LIST(double) peaks = {0};
    for (size_t i = 0; i < table.row_count; i++) {
        Outcome outcome = model;
        outcome.kernel = kernels[i];
        outcome.model = models[i];
        outcome.platform = platforms[i];
        outcome.value = values[i];
        outcome.is_supported = supported[i] > 0;
        if (model.basis == BASIS_ARCHITECTURAL && isnan(model.peak)) {
            const size_t platform = names_add(&seen, build->arena, platforms[i]);
            if (platform == peaks.count)
                ARENA_PUSH(build->arena, &peaks, peak_of(source, &outcome));
            outcome.peak = peaks.items[platform];
        }
        add(source, &outcome);
    }
}

static const char *joined(Arena *arena, const char *left, const char *right) {
    return *left && *right ? arena_format(arena, "%s %s", left, right) : *left ? left : right;
}

static Outcome outcome_of_run(const Build *build, const Run *run, const char *region, Basis basis) {
    Arena *arena = build->arena;
    return (Outcome){run,
                     joined(arena, text_equal(region, REGION_ALL) ? "" : region, run->problem),
                     joined(arena, tag_of(build, run, "model"), joined(arena, run->version, run->config)),
                     run->machine,
                     NAN,
                     NAN,
                     "s",
                     .is_supported = true,
                     .is_lower_better = basis == BASIS_APPLICATION,
                     .basis = basis};
}

static void add_kernel(Source *source, const Kernel *kernel) {
    Build *build = source->build;
    const Basis basis = source->asked == BASIS_STATED ? BASIS_ROOFLINE : source->asked;
    Outcome outcome = outcome_of_run(build, kernel->run, kernel->name, basis);
    outcome.unit = "GFLOP/s";
    outcome.is_lower_better = false;
    outcome.value = kernel->rate / 1e9;
    if (basis != BASIS_APPLICATION)
        outcome.peak = (basis == BASIS_ROOFLINE ? kernel->attainable : kernel->peak) / 1e9;
    const char *obstacle =
        basis != BASIS_APPLICATION && isnan(outcome.peak) ? kernels_obstacle(kernel, build->arena) : NULL;
    if (obstacle)
        page_note(build->page, "On %s: %s.", outcome.platform, obstacle);
    if (kernel->work.origin == ORIGIN_SIMULATED)
        page_note(build->page, "Some counts of work are simulated.");
    add(source, &outcome);
}

// Exclusive times, each as the mean over the locations.
static bool read_regions(Source *source, const Run *run) {
    Build single = *source->build;
    Arena scratch = {0};
    Run copy = *run;
    single.runs = (RunList){&copy, 1, 1};
    single.arena = &scratch;
    const Profile *profile = profile_read(&single);
    const ProfileValues times = profile ? profile_values(profile, single.store, "time", &scratch) : (ProfileValues){0};
    const size_t locations = read_locations(single.store, &scratch, run->id).count;
    const double workers = locations ? (double)locations : MAX_OF(run->ranks, 1) * (double)MAX_OF(run->threads, 1);
    for (size_t i = 0; profile && i < profile->entries.count; i++) {
        const char *name = arena_text(source->build->arena, profile->entries.items[i].region->name);
        Outcome outcome = outcome_of_run(source->build, run, "", BASIS_APPLICATION);
        outcome.kernel = joined(source->build->arena, name, run->problem);
        outcome.value = times.by_entry[i] / workers;
        if (outcome.value > 0)
            add(source, &outcome);
    }
    arena_free(&scratch);
    return profile != NULL;
}

static bool read_times(Source *source, const Run *run) {
    Outcome outcome = outcome_of_run(source->build, run, REGION_ALL, BASIS_APPLICATION);
    if (options_given(source->build->options, "regions"))
        return run->status != RUN_COMPLETE || !run_has(run, "profile") || read_regions(source, run);
    outcome.is_supported = run->status != RUN_FAILED;
    outcome.value = run->status == RUN_COMPLETE ? run->wall_s : NAN;
    if (outcome.value > 0 || !outcome.is_supported)
        add(source, &outcome);
    return true;
}

typedef struct {
    const char *machine;
    bool has_travelled;
} Travel;

static bool is_ordinary(const Run *run) {
    return *run->machine && !ceilings_is_machine(run) && !run_has(run, PORTABILITY_DATASET " " PORTABILITY_SCORES);
}

// For each run, whether its application ran on several machines. Only the eligible count, or all if NULL.
static bool *find_travellers(const Build *build, const bool *is_eligible) {
    const RunList *runs = &build->runs;
    Travel *travels = ARENA_NEW(build->arena, Travel, runs->count);
    bool *result = ARENA_NEW(build->arena, bool, runs->count);
    Names apps = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < runs->count; i++) {
            const Run *run = &runs->items[i];
            if (!is_ordinary(run) || (is_eligible && !is_eligible[i]))
                continue;
            Travel *travel = &travels[names_add(&apps, build->arena, run->app)];
            travel->machine = travel->machine ? travel->machine : run->machine;
            result[i] = travel->has_travelled |= !text_equal_nocase(travel->machine, run->machine);
        }
    }
    return result;
}

// Sets `is_used` for the runs that are judged by their work. Times serve application efficiency better, and are the
// fallback for work without ceilings.
static bool read_work(Source *source, bool wants_times, bool **is_used) {
    Build *build = source->build;
    const RunList *runs = &build->runs;
    KernelList kernels = {0};
    bool *is_eligible = ARENA_NEW(build->arena, bool, runs->count);
    if (!kernels_read(build->store, runs->items, runs->count, &(KernelChoice){0}, build->arena, &kernels, build->error))
        return false;
    for (size_t i = 0; i < kernels.count; i++) {
        const Kernel *kernel = &kernels.items[i];
        const bool has_times = kernel->run->wall_s > 0 || run_has(kernel->run, "profile");
        is_eligible[kernel->run - runs->items] |=
            !has_times || (!wants_times && (source->asked != BASIS_STATED || !isnan(kernel->efficiency)));
    }
    *is_used = find_travellers(build, is_eligible);
    for (size_t i = 0; i < kernels.count; i++)
        if ((*is_used)[kernels.items[i].run - runs->items])
            add_kernel(source, &kernels.items[i]);
    return true;
}

bool portability_read_outcomes(Build *build, Outcomes *found) {
    Source source = {build, found, BASIS_ROOFLINE};
    while (source.asked < BASIS_STATED &&
           !options_is(build->options, "efficiency", portability_basis_name(source.asked)))
        source.asked++;
    const bool *has_times = find_travellers(build, NULL);
    const bool wants_times = source.asked == BASIS_APPLICATION || options_given(build->options, "regions");
    bool has_scores = false, *has_work = NULL;
    if (!read_work(&source, wants_times, &has_work))
        return false;
    for (size_t i = 0; i < build->runs.count && task_progress("reading results", (double)i / (double)build->runs.count);
         i++) {
        const Run *run = &build->runs.items[i];
        has_scores |= run_has(run, PORTABILITY_SCORES);
        if (run_has(run, PORTABILITY_DATASET))
            read_table(&source, run);
        else if (has_times[i] && !has_work[i] && (wants_times || source.asked == BASIS_STATED) &&
                 !read_times(&source, run))
            return false;
    }
    analysis_note_runs(build->analysis, source.used.items, source.used.count, "portability");
    if (found->outcomes.count || found->undecided.count || has_scores)
        return true;
    if (source.obstacle)
        return error_set(build->error, "%s", source.obstacle);
    return error_set(build->error,
                     "no application in scope has %s on two machines; import a table of kernels by platforms, "
                     "or name the runs' machines with `perfkin set RUN machine=NAME`",
                     source.asked < BASIS_APPLICATION ? "FLOPs and bytes" : "times");
}

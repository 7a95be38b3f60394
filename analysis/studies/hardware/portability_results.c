// Results from imported tables, from counted work, and from the times of ordinary runs.
#include <math.h>

#include "analysis/studies/hardware/kernels.h"
#include "analysis/studies/hardware/portability.h"
#include "analysis/studies/profile/profile.h"
#include "analysis/studies/runtime/runtime.h"
#include "base/parse/units.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/portability.h"

typedef struct {
    const Analysis *analysis;
    const RunList *runs;
    const PortabilityChoice *choice;
    PortabilityResult *found;
    Basis asked; // BASIS_STATED if the user did not choose
    RunList used;
    const char *obstacle; // why the last run that gave nothing did so
    RuntimeClock clock;
} OutcomeReader;

static void add(OutcomeReader *reader, const KernelOutcome *outcome) {
    Arena *arena = reader->analysis->arena;
    if (reader->used.count == 0 || reader->used.items[reader->used.count - 1].id != outcome->run->id)
        ARENA_PUSH(arena, &reader->used, *outcome->run);
    ARENA_PUSH(arena, &reader->found->outcomes, *outcome);
}

static void pass_over(OutcomeReader *reader, const char *reason) {
    reader->obstacle = reason;
    analysis_caveat(reader->analysis, "Left out: %s.", reason);
}

static const char *tag_of(const Analysis *analysis, const Run *run, const char *key) {
    const char *value = read_attribute(analysis->store, analysis->arena, run->id, key);
    return value ? value : "";
}

// In the outcome's unit; NaN if the platform has no such ceiling.
static double peak_of(OutcomeReader *reader, const KernelOutcome *outcome) {
    const Analysis *analysis = reader->analysis;
    const double flops = units_scale(outcome->unit, UNIT_FLOPS_PER_SECOND);
    const char *name = flops > 0 ? "fp64" : "dram";
    const CeilingList all = ceilings_of(analysis->store, analysis->arena, outcome->platform);
    const Ceiling *ceiling = ceilings_choose(&all, name, 0);
    if (!ceiling)
        analysis_caveat(analysis,
                        "%s has no ceiling %s, so its efficiencies are unknown; see `perfkin machine --help`.",
                        outcome->platform, name);
    return ceiling ? ceiling->value * 1e9 / (flops > 0 ? flops : units_scale(outcome->unit, UNIT_BYTES_PER_SECOND))
                   : NAN;
}

// BASIS_STATED for any other name.
static Basis basis_named(const char *name) {
    Basis basis = BASIS_ROOFLINE;
    while (basis < BASIS_STATED && !text_equal_nocase(name, portability_basis_name(basis)))
        basis++;
    return basis;
}

// What a table's numbers mean; false if it cannot serve.
static bool interpret(OutcomeReader *reader, KernelOutcome *model) {
    const Analysis *analysis = reader->analysis;
    const Run *run = model->run;
    const char *unit = reader->choice->unit, *better = reader->choice->better;
    model->unit = unit = unit ? unit : tag_of(analysis, run, PORTABILITY_UNIT);
    better = better ? better : tag_of(analysis, run, PORTABILITY_BETTER);
    const bool is_rate = units_scale(unit, UNIT_FLOPS_PER_SECOND) > 0 || units_scale(unit, UNIT_BYTES_PER_SECOND) > 0;
    if (text_equal(unit, "%") || text_equal(unit, "fraction")) {
        const char *kind = tag_of(analysis, run, PORTABILITY_EFFICIENCY);
        const Basis stated = basis_named(kind);
        model->basis = reader->asked == BASIS_STATED ? stated : reader->asked;
        model->peak = *unit == '%' ? 100 : 1;
        if (model->basis == BASIS_APPLICATION && stated != BASIS_APPLICATION)
            model->peak = NAN;
        else if (stated != BASIS_STATED && stated != model->basis)
            pass_over(reader, arena_format(analysis->arena, "%s has %s efficiencies only", run->app, kind));
        return stated == BASIS_STATED || stated == model->basis || model->basis == BASIS_APPLICATION;
    }
    if (reader->asked == BASIS_ROOFLINE || (reader->asked == BASIS_ARCHITECTURAL && !is_rate)) {
        pass_over(reader,
                  arena_format(analysis->arena,
                               reader->asked == BASIS_ROOFLINE
                                   ? "%s has no intensities; if its numbers are efficiencies, add --unit %%"
                                   : "%s needs a unit of rate to be set against a peak: --unit GB/s, GFLOP/s or %%",
                               run->app));
        return false;
    }
    model->basis = reader->asked == BASIS_ARCHITECTURAL ? BASIS_ARCHITECTURAL : BASIS_APPLICATION;
    model->is_lower_better = model->basis == BASIS_APPLICATION && text_equal_nocase(better, "lower");
    if (is_rate || model->is_lower_better || text_equal_nocase(better, "higher"))
        return true;
    ARENA_PUSH(analysis->arena, &reader->found->undecided, *run);
    return false;
}

static void read_table(OutcomeReader *reader, const Run *run) {
    const Analysis *analysis = reader->analysis;
    KernelOutcome model = {run, .peak = NAN, .is_tabled = true};
    LIST(PlatformResult) table;
    DATASET_READ(analysis->store, analysis->arena, run->id, &portability_dataset, &table);
    if (!table.count || !interpret(reader, &model))
        return;
    Names seen = {0};
    LIST(double) peaks = {0};
    for (const PlatformResult *row = table.items; row < table.items + table.count; row++) {
        KernelOutcome outcome = model;
        outcome.kernel = row->kernel;
        outcome.model = row->model;
        outcome.platform = row->platform;
        outcome.value = row->value;
        outcome.is_supported = row->supported;
        if (model.basis == BASIS_ARCHITECTURAL && isnan(model.peak)) {
            const size_t platform = names_add(&seen, analysis->arena, row->platform);
            if (platform == peaks.count)
                ARENA_PUSH(analysis->arena, &peaks, peak_of(reader, &outcome));
            outcome.peak = peaks.items[platform];
        }
        add(reader, &outcome);
    }
}

static const char *joined(Arena *arena, const char *left, const char *right) {
    return *left && *right ? arena_format(arena, "%s %s", left, right) : *left ? left : right;
}

static KernelOutcome outcome_of_run(const Analysis *analysis, const Run *run, const char *region, Basis basis) {
    Arena *arena = analysis->arena;
    return (KernelOutcome){run,
                           joined(arena, text_equal(region, REGION_ALL) ? "" : region, run->problem),
                           joined(arena, tag_of(analysis, run, "model"), joined(arena, run->version, run->config)),
                           run->machine,
                           NAN,
                           NAN,
                           "s",
                           .is_supported = true,
                           .is_lower_better = basis == BASIS_APPLICATION,
                           .basis = basis};
}

static void add_kernel(OutcomeReader *reader, const Kernel *kernel) {
    const Analysis *analysis = reader->analysis;
    const Basis basis = reader->asked == BASIS_STATED ? BASIS_ROOFLINE : reader->asked;
    KernelOutcome outcome = outcome_of_run(analysis, kernel->run, kernel->name, basis);
    outcome.unit = "GFLOP/s";
    outcome.is_lower_better = false;
    outcome.value = kernel->rate / 1e9;
    if (basis != BASIS_APPLICATION)
        outcome.peak = (basis == BASIS_ROOFLINE ? kernel->attainable : kernel->peak) / 1e9;
    if (basis != BASIS_APPLICATION && isnan(outcome.peak) && kernel->obstacle)
        analysis_caveat(analysis, "On %s: %s.", outcome.platform, kernel->obstacle);
    if (basis == BASIS_ROOFLINE && kernel->least_efficiency < kernel->most_efficiency)
        analysis_caveat(analysis, "Efficiencies from counters are inexact; `perfkin roofline` gives their range.");
    if (kernel->work.origin == ORIGIN_SIMULATED)
        analysis_caveat(analysis, "Some counts of work are simulated.");
    add(reader, &outcome);
}

// Exclusive times, each as the mean over the locations.
static bool read_regions(OutcomeReader *reader, const Run *run) {
    const Analysis *analysis = reader->analysis;
    Arena scratch = {0};
    const Profile *profile = profile_load(&(Analysis){analysis->store, &scratch, analysis->error, &(Names){0}}, run);
    const ProfileValues times =
        profile ? profile_values(profile, analysis->store, "time", &scratch) : (ProfileValues){0};
    const size_t locations = read_locations(analysis->store, &scratch, run->id).count;
    const double workers = locations ? (double)locations : MAX_OF(run->ranks, 1) * (double)MAX_OF(run->threads, 1);
    const KernelOutcome whole = outcome_of_run(analysis, run, REGION_ALL, BASIS_APPLICATION);
    for (size_t i = 0; profile && i < profile->entries.count; i++) {
        KernelOutcome outcome = whole;
        outcome.kernel =
            joined(analysis->arena, arena_text(analysis->arena, profile->entries.items[i].region->name), run->problem);
        outcome.value = times.by_entry[i] / workers;
        if (outcome.value > 0)
            add(reader, &outcome);
    }
    arena_free(&scratch);
    return profile != NULL;
}

static bool read_times(OutcomeReader *reader, const Run *run) {
    KernelOutcome outcome = outcome_of_run(reader->analysis, run, REGION_ALL, BASIS_APPLICATION);
    if (reader->choice->of_regions)
        return run->status != RUN_COMPLETE || !run_has(run, "profile") || read_regions(reader, run);
    outcome.is_supported = run->status != RUN_FAILED;
    outcome.value = run->status == RUN_COMPLETE ? runtime_of(reader->analysis, run, reader->clock) : (double)NAN;
    if (outcome.value > 0 || !outcome.is_supported)
        add(reader, &outcome);
    return true;
}

typedef struct {
    const char *machine;
    bool has_several;
} AppMachines;

static bool is_ordinary(const Run *run) {
    return *run->machine && !ceilings_is_machine(run) && !run_has(run, PORTABILITY_KINDS);
}

// For each run, whether its application ran on several machines. Only the eligible count, or all if NULL.
static bool *find_ported(const RunList *runs, const bool *is_eligible, Arena *arena) {
    AppMachines *of_apps = ARENA_NEW(arena, AppMachines, runs->count);
    bool *result = ARENA_NEW(arena, bool, runs->count);
    Names apps = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < runs->count; i++) {
            const Run *run = &runs->items[i];
            if (!is_ordinary(run) || (is_eligible && !is_eligible[i]))
                continue;
            AppMachines *app = &of_apps[names_add(&apps, arena, run->app)];
            app->machine = app->machine ? app->machine : run->machine;
            result[i] = app->has_several |= !text_equal_nocase(app->machine, run->machine);
        }
    }
    return result;
}

// Sets `is_used` for the runs that are judged by their work. Times serve application efficiency better, and are the
// fallback for work without ceilings.
static bool read_work(OutcomeReader *reader, bool wants_times, bool **is_used) {
    const Analysis *analysis = reader->analysis;
    const RunList *runs = reader->runs;
    KernelList kernels = {0};
    bool *is_eligible = ARENA_NEW(analysis->arena, bool, runs->count);
    if (!kernels_read(analysis, runs->items, runs->count, &(KernelChoice){0}, &kernels))
        return false;
    for (size_t i = 0; i < kernels.count; i++) {
        const Kernel *kernel = kernels.items[i];
        const bool has_times = kernel->run->wall_s > 0 || run_has(kernel->run, "profile");
        is_eligible[kernel->run - runs->items] |=
            !has_times || (!wants_times && (reader->asked != BASIS_STATED || !isnan(kernel->efficiency)));
    }
    *is_used = find_ported(runs, is_eligible, analysis->arena);
    for (size_t i = 0; store_next_run(analysis->store, "reading results", i, kernels.count); i++)
        if ((*is_used)[kernels.items[i]->run - runs->items])
            add_kernel(reader, kernels.items[i]);
    return true;
}

bool portability_read_outcomes(const Analysis *analysis, const RunList *runs, const PortabilityChoice *choice,
                               PortabilityResult *found) {
    OutcomeReader reader = {analysis, runs, choice, found, basis_named(choice->efficiency ? choice->efficiency : "")};
    const bool *has_times = find_ported(runs, NULL, analysis->arena);
    const bool wants_times = reader.asked == BASIS_APPLICATION || choice->of_regions;
    bool has_scores = false, *has_work = NULL;
    if (!read_work(&reader, wants_times, &has_work))
        return false;
    RunList timed = {0};
    for (size_t i = 0; i < runs->count; i++)
        if (has_times[i] && !has_work[i] && !choice->of_regions)
            ARENA_PUSH(analysis->arena, &timed, runs->items[i]);
    reader.clock = runtime_common_clock(analysis, timed.items, timed.count);
    for (size_t i = 0; store_next_run(analysis->store, "reading results", i, runs->count); i++) {
        const Run *run = &runs->items[i];
        has_scores |= run_has(run, portability_scores_dataset.name);
        if (run_has(run, portability_dataset.name))
            read_table(&reader, run);
        else if (has_times[i] && !has_work[i] && (wants_times || reader.asked == BASIS_STATED) &&
                 !read_times(&reader, run))
            return false;
    }
    analysis_note_runs(analysis, reader.used.items, reader.used.count, "portability");
    if (found->outcomes.count || found->undecided.count || has_scores)
        return true;
    if (reader.obstacle)
        return error_set(analysis->error, "%s", reader.obstacle);
    return error_set(analysis->error,
                     "no application in scope has %s on two machines; import a table of kernels by platforms, "
                     "or name the runs' machines with `perfkin set RUN machine=NAME`",
                     reader.asked < BASIS_APPLICATION ? "FLOPs and bytes" : "times");
}

#include "tui/explorer/launch/estimate.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/slurm.h"
#include "collectors/jobs/slurm_options.h"
#include "collectors/jobs/sweep.h"
#include "collectors/record/launchers/launcher.h"
#include "tui/cli/command.h"

enum { LIGHT_CORES = 4, LIGHT_CORE_S = 15 * 60 };

static double limit_seconds(const Options *options, const LaunchFacts *facts) {
    const char *text =
        options_given(options, "time") ? options_text(options, "time") : options_text(&facts->site, "time");
    const int64_t seconds = text && slurm_is_wanted(options) ? slurm_seconds(text) : 0;
    return seconds ? (double)seconds : (double)NAN;
}

static const EarlierRun *find_earlier(const LaunchFacts *facts, const Words *command, const SweepPoint *point,
                                      bool sweeps_threads) {
    Buffer line = {0};
    words_join(&line, command);
    const EarlierRun *found = NULL;
    for (size_t i = 0; i < facts->runs.count && !found; i++) {
        const EarlierRun *run = &facts->runs.items[i];
        if ((!sweeps_threads || run->threads == point->threads) && text_equal(run->command, buffer_text(&line)))
            found = run;
    }
    buffer_free(&line);
    return found;
}

// Returns the point's cores, or NaN.
static double add_point(Estimate *estimate, const Options *options, const SweepPoint *point, const LaunchFacts *facts) {
    Words command = {0};
    if (options_find(options, "vary"))
        sweep_fill_command(&command, &options->operands, point);
    else
        words_add_all(&command, &options->operands);
    const EarlierRun *earlier = find_earlier(facts, &command, point, options_given(options, "threads"));
    const bool has_launcher = launcher_outline(&command).has_launcher;
    const int ranks = point->ranks ? point->ranks : earlier ? MAX_OF(earlier->ranks, 1) : !has_launcher;
    const int threads = point->threads ? point->threads : earlier ? MAX_OF(earlier->threads, 1) : 1;
    const double cores = ranks ? (double)ranks * threads : (double)NAN;
    estimate->runs += (size_t)point->repeats;
    if (earlier) {
        estimate->timed_runs += (size_t)point->repeats;
        estimate->core_s += cores * earlier->wall_s * point->repeats;
    }
    words_free(&command);
    return cores;
}

bool estimate_launch(const Words *words, const LaunchFacts *facts, Estimate *estimate, Error *error) {
    Options options = command_options(command_named(words->items[0]));
    Arena arena = {0};
    SweepPoints points = {0};
    const bool ok = options_parse(&options, words->items + 1, words->count - 1, true, error) &&
                    sweep_points(&options, &arena, &points, error);
    *estimate = (Estimate){.cores = NAN, .has_passes = options_given(&options, "counters")};
    double all_cores = 0;
    for (size_t i = 0; i < points.count; i++) {
        const double cores = add_point(estimate, &options, &points.items[i], facts);
        estimate->cores = fmax(estimate->cores, cores);
        all_cores += cores * points.items[i].repeats;
    }
    // Each task of an array has the whole limit.
    estimate->limit_core_s =
        (options_given(&options, "array") ? all_cores : estimate->cores) * limit_seconds(&options, facts);
    estimate->limit_is_per_pass = estimate->has_passes && options_given(&options, "array");
    const bool runs_here = !slurm_is_wanted(&options) && !options_given(&options, "dry-run");
    const double cores = isnan(estimate->cores) ? facts->cpu_count : estimate->cores; // mpirun then fills the host
    estimate->needs_consent =
        facts->is_login_node && runs_here && (cores > LIGHT_CORES || estimate->core_s > LIGHT_CORE_S);
    arena_free(&arena);
    options_free(&options);
    return ok;
}

static void add_core_hours(Buffer *out, const char *bound, double core_s) {
    const double hours = core_s / 3600;
    if (hours < 0.01)
        buffer_add(out, "under 0.01 core-hours");
    else
        buffer_format(out, "%s %s core-hours", bound, number_fixed(hours, hours < 1 ? 2 : hours < 100 ? 1 : 0).text);
}

void estimate_describe(const Estimate *estimate, Buffer *out) {
    buffer_format(out, "%zu run%s", estimate->runs, text_plural(estimate->runs));
    if (!isnan(estimate->cores))
        buffer_format(out, " on %s%.0f core%s", estimate->runs > 1 && estimate->cores > 1 ? "up to " : "",
                      estimate->cores, estimate->cores > 1 ? "s" : "");
    buffer_add(out, ": ");
    if (estimate->timed_runs == estimate->runs) {
        add_core_hours(out, "about", estimate->core_s);
        buffer_add(out, estimate->has_passes ? " a pass, from earlier runs" : ", from earlier runs");
    } else if (!isnan(estimate->limit_core_s)) {
        add_core_hours(out, "at most", estimate->limit_core_s);
        buffer_add(out, estimate->limit_is_per_pass ? " a pass, from the time limit" : ", from the time limit");
    } else if (estimate->timed_runs) {
        add_core_hours(out, "about", estimate->core_s);
        buffer_format(out, " for %zu of them, the rest unknown", estimate->timed_runs);
    } else {
        buffer_add(out, "core-hours unknown, since it has not run before");
    }
}

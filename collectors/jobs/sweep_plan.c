#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/sweep_run.h"
#include "collectors/record/child.h"

static void show(const Sweep *sweep, const char *line) {
    sweep->listener->show(sweep->listener->context, line);
}

static bool is_pass_missing(Sweep *sweep, size_t run, size_t pass) {
    return !job_runs_is_stored(&sweep->runs, run) && !job_runs_has_pass(&sweep->runs, run, pass);
}

static size_t count_executions(Sweep *sweep, size_t point, size_t pass_count) {
    size_t count = 0;
    for (size_t i = 0; i < sweep->repeat_count * pass_count; i++)
        count += is_pass_missing(sweep, point * sweep->repeat_count + i / pass_count, i % pass_count);
    return count;
}

static void show_points(Sweep *sweep, RecordPasses passes) {
    Arena *arena = &sweep->arena;
    size_t executions = 0;
    double core_executions = 0, core_s = 0;
    // Earlier runs are recalled by their command, which need not tell their threads.
    const bool is_comparable = !options_given(&sweep->options, "threads") && !passes.has_slow;
    double total_s = is_comparable ? 0 : NAN;
    for (size_t i = 0; i < sweep->points.count; i++) {
        const SweepPoint *point = &sweep->points.items[i];
        const size_t count = count_executions(sweep, i, passes.count);
        const double cores = (double)MAX_OF(point->ranks, 1) * MAX_OF(point->threads, 1);
        Buffer line = {0};
        words_join(&line, &sweep->point_options[i].operands);
        const char *command = buffer_into_arena(&line, arena);
        show(sweep, arena_format(arena, "point %zu of %zu (%s%s): %s", i + 1, sweep->points.count, point->label,
                                 sweep_count_missing_at(sweep, i) ? "" : "; done", command));
        const double seconds =
            count && !isnan(total_s) ? (double)count * sweep->listener->recall(sweep->listener->context, command) : 0;
        executions += count;
        core_executions += (double)count * cores;
        total_s += seconds;
        core_s += seconds * cores;
    }
    const char *cost = arena_format(arena, "Cost: %zu execution%s of the command, for %s scaling", executions,
                                    text_plural(executions), sweep_is_weak(&sweep->options) ? "weak" : "strong");
    if (isnan(total_s))
        show(sweep, arena_format(arena, "%s; %.0f core-hour%s if each takes an hour.", cost, core_executions,
                                 text_plural((size_t)core_executions)));
    else
        show(sweep, arena_format(arena, "%s; about %s and %.3g core-hours, estimated from earlier runs.", cost,
                                 number_seconds(total_s).text, core_s / 3600));
}

bool sweep_show(Sweep *sweep, bool plans_here, int *status, Error *error) {
    RecordRequest request = sweep_request(sweep, 0);
    request.plans_here = plans_here;
    if (!plans_here)
        child_catch_signals();
    if (!sweep->is_sweep)
        return record_show_plan(&request, status, error);
    RecordPasses passes;
    if (!record_count_passes(&request, &passes, error))
        return false;
    show_points(sweep, passes);
    return true;
}

// The nodes may need more or fewer passes than this host does; the tasks then take several each, or none.
static size_t count_shares(Sweep *sweep) {
    RecordRequest request = sweep_request(sweep, 0);
    request.plans_here = true;
    RecordPasses passes;
    return record_count_passes(&request, &passes, &(Error){0}) ? passes.count : 1;
}

bool sweep_divide(Sweep *sweep, bool is_array, SweepParts *parts, size_t *share_count, Error *error) {
    enum { PART_LIMIT = 1000000 };
    *share_count = is_array && !sweep->is_sweep ? count_shares(sweep) : 1;
    const size_t run_count = sweep->points.count * sweep->repeat_count;
    if (run_count * *share_count > PART_LIMIT)
        return error_usage(error, "that makes more than %d executions in one job; split it", PART_LIMIT);
    for (size_t run = 0; run < run_count; run++) {
        const size_t index = run / sweep->repeat_count, before = parts->count;
        const SweepPoint *point = &sweep->points.items[index];
        SlurmPart part = {.index = (int)(run * *share_count),
                          .tasks = point->ranks,
                          .cpus_per_task = point->threads,
                          .command = &sweep->point_options[index].operands,
                          .options = &sweep->point_options[index]};
        const SlurmPart first = part;
        for (size_t share = 0; share < *share_count; share++, part.index++)
            if (is_pass_missing(sweep, run, share))
                ARENA_PUSH(&sweep->arena, parts, part);
        if (parts->count == before && !job_runs_is_stored(&sweep->runs, run)) // its passes are yet to be joined
            ARENA_PUSH(&sweep->arena, parts, first);
    }
    return true;
}

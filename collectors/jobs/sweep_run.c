#include "collectors/jobs/sweep_run.h"

#include <stdlib.h>

#include "base/phrase.h"
#include "base/text.h"
#include "collectors/jobs/launch.h"
#include "collectors/record/child.h"

enum { NAMED_FAILURE_LIMIT = 5 };

static void say(const Sweep *sweep, const char *text) {
    sweep->listener->progress(sweep->listener->context, text);
}

static bool run_point(Sweep *sweep, size_t index, RecordRequest *request, int *status, Error *error) {
    const SweepPoint *point = &sweep->points.items[index];
    if (sweep->is_sweep)
        request->title =
            arena_format(&sweep->arena, "point %zu of %zu (%s)", index + 1, sweep->points.count, point->label);
    if (sweep->is_sweep && options_given(&sweep->options, "threads")) {
        const char *threads = arena_format(&sweep->arena, "%d", point->threads);
        setenv("OMP_NUM_THREADS", threads, 1); // for a launcher that binds by it
        request->environment = arena_format(&sweep->arena, "OMP_NUM_THREADS=%s", threads);
    }
    return record_runs(request, status, error);
}

static bool run_part(Sweep *sweep, int *status, Error *error) {
    const size_t part = (size_t)options_number(&sweep->options, "part");
    const size_t share_count = (size_t)options_number(&sweep->options, "shares"), run = part / share_count;
    RecordRequest request = sweep_request(sweep, run / sweep->repeat_count);
    request.first_repeat = (int)(run % sweep->repeat_count);
    request.end_repeat = request.first_repeat + 1;
    request.share = part % share_count;
    request.share_count = share_count;
    return run_point(sweep, run / sweep->repeat_count, &request, status, error);
}

static bool run_points(Sweep *sweep, int *status, Error *error) {
    const off_t input_start = sweep_request(sweep, 0).input_start;
    const size_t run_count = sweep->points.count * sweep->repeat_count;
    if (sweep->is_resumed)
        say(sweep, arena_format(&sweep->arena, "resuming: %zu of %zu runs are done",
                                run_count - sweep_count_missing(sweep), run_count));
    Phrase failed = {NAMED_FAILURE_LIMIT};
    for (size_t i = 0; i < sweep->points.count && !child_stop_signal(); i++) {
        RecordRequest request = sweep_request(sweep, i);
        request.input_start = input_start;
        Error trouble = {0};
        int own = 0;
        if (!sweep_count_missing_at(sweep, i) || (run_point(sweep, i, &request, &own, &trouble) && !own))
            continue;
        if (trouble.kind != ERROR_NONE)
            say(sweep, arena_format(&sweep->arena, "%s: %s", request.title, trouble.message));
        *status = *status ? *status : own;
        phrase_add(&failed, "%s", sweep->points.items[i].label);
    }
    const char *names = phrase_end(&failed, &sweep->arena);
    const size_t missing = sweep_count_missing(sweep);
    if (missing && child_stop_signal()) {
        *status = CHILD_SIGNALLED + child_stop_signal();
        return error_set(error, "stopped with %zu of %zu runs missing; add --resume to run them", missing, run_count);
    }
    if (failed.count)
        return error_set(error, "%zu of %zu points failed (%s); add --resume to try %s again", failed.count,
                         sweep->points.count, names, failed.count == 1 ? "it" : "them");
    say(sweep,
        arena_format(&sweep->arena,
                     "measured %zu point%s; `perfkin pop` compares them, and `perfkin findings` says what to fix first",
                     sweep->points.count, text_plural(sweep->points.count)));
    return true;
}

// Repeats and passes are made in order.
static bool has_progress(const Sweep *sweep) {
    return job_runs_is_stored(&sweep->runs, 0) || job_runs_has_pass(&sweep->runs, 0, 0);
}

bool sweep_run(Sweep *sweep, int *status, Error *error) {
    JobRuns *runs = &sweep->runs;
    // Whoever comes back to these must be able to learn from --resume that nothing is missing.
    const bool is_remembered = sweep->is_sweep || runs->is_task || (job_directory() && getenv("SLURM_JOB_ID"));
    child_catch_signals();
    if (!job_runs_begin(runs, &sweep->arguments, is_remembered || sweep->repeat_count > 1 || sweep->is_resumed, error))
        return false;
    RecordRequest whole = sweep_request(sweep, 0);
    const bool ok = runs->is_task     ? run_part(sweep, status, error)
                    : sweep->is_sweep ? run_points(sweep, status, error)
                                      : run_point(sweep, 0, &whole, status, error);
    const bool is_done = !runs->is_task && !sweep_count_missing(sweep);
    if (is_done)
        job_runs_forget_earlier(runs);
    // A task forgets nothing, since another may be making progress at this moment.
    job_runs_end(runs, ok || *status ? *status : 1, child_stop_signal() != 0,
                 !is_remembered && !runs->is_task && (is_done || !has_progress(sweep)));
    return ok;
}

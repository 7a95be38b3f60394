// record and sweep: measuring here, as a local job, or through Slurm.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/launch.h"
#include "collectors/jobs/scheduler.h"
#include "collectors/jobs/slurm.h"
#include "collectors/jobs/sweep.h"
#include "collectors/jobs/sweep_run.h"
#include "collectors/jobs/wait.h"
#include "collectors/record/record.h"
#include "store/read.h"
#include "tui/cli/command.h"

static void say_progress(void *invocation, const char *text) {
    job_report_progress("%s", text);
    command_say(invocation, "%s", text);
}

// The line that announces a stored run, and its notes.
static void say_run(Invocation *invocation, Store *store, const char *uuid) {
    Arena *arena = &invocation->arena;
    Run run = run_blank();
    if (!read_run(store, arena, read_run_id(store, uuid), &run))
        return;
    const char *scale = run_scale(&run, arena);
    command_say(invocation, "recorded run %" PRId64 ", %s%s%s: %s, %s; see `perfkin findings %" PRId64 "`", run.id,
                run.app, scale[0] ? " " : "", scale, number_seconds(run.wall_s).text, run_status_name(run.status),
                run.id);
    const NoteList notes = read_notes(store, arena, run.id);
    for (size_t i = 0; i < notes.count; i++)
        if (!notes.items[i].topic[0] || text_equal(notes.items[i].topic, "counters"))
            command_say(invocation, "note: %s", notes.items[i].text);
}

static bool is_in_job(void) {
    return job_directory() || scheduler_is_in_allocation();
}

// A job never opens the store, so it cannot say the notes from there.
static void say_warning(void *invocation, const char *text) {
    if (is_in_job())
        command_say(invocation, "note: %s", text);
}

static void show_line(void *context, const char *line) {
    Invocation *invocation = context;
    fprintf(invocation->out, "%s\n", text_printable(line, &invocation->arena));
}

// The wall time of the latest complete run of the command.
static double recall_seconds(void *context, const char *command) {
    Invocation *invocation = context;
    Arena *arena = &invocation->arena;
    if (is_in_job() || !files_exists(arena_format(arena, "%s/store.db", invocation->store_directory)))
        return NAN;
    Store *store = command_open_store(invocation, &(Error){0});
    const RunList runs = store ? read_runs(store, arena) : (RunList){0};
    double seconds = NAN;
    for (size_t i = runs.count; i-- > 0 && isnan(seconds);) {
        const Run *run = &runs.items[i];
        const char *earlier = run->status == RUN_COMPLETE ? read_attribute(store, arena, run->id, "command") : NULL;
        if (earlier && text_equal(earlier, command))
            seconds = run->wall_s;
    }
    store_close(store);
    return seconds;
}

// A run that is published is safe: if the store is busy now, the next command adopts it.
static void say_published(void *context, const Run *run) {
    Invocation *invocation = context;
    job_report_run(run->uuid);
    if (is_in_job()) {
        command_say(invocation, "recorded a %s run: %s", run_status_name(run->status),
                    number_seconds(run->wall_s).text);
        return;
    }
    Error trouble = {0};
    Store *store = command_open_store(invocation, &trouble);
    if (store)
        say_run(invocation, store, run->uuid);
    else
        command_say(invocation, "the run waits in the store's inbox: %s", trouble.message);
    store_close(store);
}

static Options options_without(const Options *from, const char *const *names) {
    Options options;
    options_copy(&options, from);
    for (; *names; names++)
        options_set(&options, *names, NULL, &(Error){0});
    return options;
}

static bool await_job(Invocation *invocation, int64_t id, Error *error) {
    Job job;
    Store *store = job_wait(invocation->store_directory, id, &invocation->arena, &job, error)
                       ? command_open_store(invocation, error)
                       : NULL;
    if (!store)
        return false;
    for (size_t i = 0; i < job.runs.count; i++)
        say_run(invocation, store, job.runs.items[i]);
    store_close(store);
    if (job.state == JOB_DONE)
        return true;
    invocation->status = job.state == JOB_CANCELLED ? EXIT_INTERRUPTED : job.exit_status > 0 ? (int)job.exit_status : 1;
    return error_set(error, "job %" PRId64 " %s%s%s%s; its log is %s", id, job.state == JOB_FAILED ? "" : "was ",
                     jobs_state_name(job.state), job.reason[0] ? ": " : "", job.reason,
                     jobs_file(&job, "log", &invocation->arena));
}

static bool follow_job(Invocation *invocation, Sweep *sweep, int64_t id, const char *verb, Error *error) {
    job_runs_mark(&sweep->runs, id);
    command_say(invocation, "%s job %" PRId64 "; `perfkin jobs` follows it", verb, id);
    return invocation->in_tui || !options_given(invocation->options, "wait") || await_job(invocation, id, error);
}

static bool submit(Invocation *invocation, Sweep *sweep, Error *error) {
    Options kept = options_without(invocation->options, (const char *const[]){"background", "wait", NULL});
    Options inner = options_without(&sweep->options, (const char *const[]){"background", "wait", "store", NULL});
    if (!sweep->is_resumed) // else a task might take up an older attempt, or the one that its siblings have begun
        options_set(&inner, "resume", NULL, error);
    SweepParts parts = {0};
    size_t share_count = 1;
    bool ok = sweep_divide(sweep, options_given(&kept, "array"), &parts, &share_count, error) &&
              (share_count == 1 ||
               options_set(&inner, "shares", arena_format(&invocation->arena, "%zu", share_count), error));
    Words arguments = {0};
    sweep_add_arguments(sweep, &inner, &arguments);
    const SlurmRequest request = {.store_directory = invocation->store_directory,
                                  .options = &kept,
                                  .arguments = &arguments,
                                  .parts = parts.items,
                                  .part_count = parts.count,
                                  .index_option = "--part"};
    Buffer script = {0};
    int64_t id = 0;

    ok = ok && slurm_submit(&request, &script, &id, error);
    if (ok)
        fputs(buffer_text(&script), invocation->out);
    buffer_free(&script);
    words_free(&arguments);
    options_free(&inner);
    options_free(&kept);
    return ok && (!id || follow_job(invocation, sweep, id, "submitted", error));
}

static bool find_programs(Invocation *invocation, const Sweep *sweep, Error *error) {
    const Options *options = invocation->options;
    // Where there are modules, the job may load some that the site's defaults name.
    const bool may_load = slurm_is_wanted(options) && (options_given(options, "module") || getenv("MODULEPATH"));
    return options_given(options, "print") || sweep_find_programs(sweep, !may_load, &invocation->status, error);
}

static bool dispatch(Invocation *invocation, Sweep *sweep, Error *error) {
    const Options *options = invocation->options;
    const bool is_dry = options_given(options, "dry-run"), is_batch = slurm_is_wanted(options);
    const bool is_local_job = invocation->in_tui || (options_given(options, "background") && !is_dry);
    if (sweep->is_resumed && !sweep_count_missing(sweep)) {
        command_say(invocation, "nothing is missing: every run is in the store; leave out --resume to measure again");
        return true;
    }
    if (is_dry && (is_batch || !is_local_job))
        return sweep_show(sweep, is_batch, &invocation->status, error);
    const bool is_early = is_batch || is_local_job || (sweep->is_sweep && !options_given(options, "part"));
    if (is_early && !find_programs(invocation, sweep, error))
        return false;
    if (is_batch)
        return submit(invocation, sweep, error);
    if (!is_local_job)
        return sweep_run(sweep, &invocation->status, error);
    int64_t id = 0;
    return job_launch(invocation->store_directory, &sweep->arguments, &id, error) &&
           follow_job(invocation, sweep, id, "started", error);
}

static bool run_measure(Invocation *invocation, Error *error) {
    const RecordListener listener = {invocation, say_progress, say_published, say_warning, recall_seconds, show_line};
    Sweep sweep = {.store_directory = invocation->store_directory, .listener = &listener};
    options_copy(&sweep.options, invocation->options);
    slurm_strip(&sweep.options);
    const bool ok =
        slurm_check(invocation->options, error) && sweep_open(&sweep, error) && dispatch(invocation, &sweep, error);
    sweep_close(&sweep);
    return ok;
}

const Command record_command = {
    .name = "record",
    .operands = "-- COMMAND...",
    .summary = "run a program and measure it",
    .manual = "Measures an unmodified, dynamically linked program: the wall time and resource usage of each rank, "
              "the calls, time and bytes of its MPI functions, and a sampled profile of all its threads. The "
              "program's input, output and exit status stay its own.\n\n"
              "The command may start with mpirun, mpiexec, srun, aprun, jsrun, flux run or ibrun. With another "
              "launcher, or one inside a script, write `perfkin exec` before the program. If an option of the launcher "
              "leaves the program's place in doubt, record launches nothing and says what to type. Every host must see "
              "perfkin and the store at the same "
              "path.\n\n"
              "Counters that do not fit together take several passes, each an execution of the command. They are "
              "planned on a node that the launcher gives, without running the program; --dry-run stops there. "
              "Finished passes survive any interruption, and the same command with --resume runs the others.\n\n"
              "A program that is killed leaves a partial run, and one that exits with an error a failed run; either "
              "ends the repeats. One that cannot be started leaves no run. In the TUI, record always starts a job.\n\n"
              "--slurm submits the recording, and --print writes the job script instead. With --array, each repeat and "
              "each counter pass is a task, and the last task of a run joins its passes.",
    .options = record_options,
    .shared_options = measurement_options,
    .more_options = {slurm_options},
    .takes_command = true,
    .keeps_signals = true,
    .run = run_measure,
};

const Command sweep_command = {
    .name = "sweep",
    .operands = "-- COMMAND...",
    .summary = "measure a program over ranks, threads and parameters",
    .manual = "Records the command once for each combination of --ranks, --threads and --vary, as in "
              "`perfkin sweep --ranks 1,2,4 --vary size=64,128 -- mpirun -n {ranks} ./app {size}`. Each {NAME} in the "
              "command, in --set and in --app is filled with the point's value, which no shell sees. For weak scaling, "
              "--paired gives one value for each number of ranks.\n\n"
              "The points run one after another, and a point that fails does not stop the others. Each run is tagged "
              "with its parameters and with scaling=strong or scaling=weak, and `perfkin pop APP` shows them as one "
              "series. The same command with --resume runs what is missing or has failed.\n\n"
              "--slurm submits one job as large as the largest point; with --array each run is a task of its own size. "
              "--dry-run lists the points and their cost. In the TUI, sweep always starts a job.",
    .options = sweep_options,
    .shared_options = record_options,
    .more_options = {measurement_options, slurm_options},
    .takes_command = true,
    .keeps_signals = true,
    .run = run_measure,
};

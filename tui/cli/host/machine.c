// Measures or types a machine's ceilings, and shows them with the view of the same name.
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/ceilings/ceiling_text.h"
#include "collectors/jobs/launch.h"
#include "collectors/jobs/slurm.h"
#include "collectors/jobs/slurm_options.h"
#include "collectors/jobs/wait.h"
#include "collectors/machine/roofs.h"
#include "tui/cli/show.h"
#include "views/view.h"
#include "views/widgets/paint/look.h"

static const Option machine_options[] = {
    {"measure", OPTION_FLAG, .help = "measure the ceilings of this node first"},
    {"quick", OPTION_FLAG, .help = "with --measure: take about a second, for rough figures"},
    {"vectors", OPTION_CHOICE, "avx512|avx2|sse2|neon|portable", .help = "with --measure: not the widest, but these"},
    {"background", OPTION_FLAG, .help = "measure in a job; `perfkin jobs` follows it"},
    {"wait", OPTION_FLAG, .help = "wait for the job, and show the result"},
    {"ceiling", OPTION_LIST, "NAME=VALUE",
     .help = "store a ceiling in GFLOP/s or GB/s, such as fp64=2400 or dram=1.5TB/s"},
    {"threads", OPTION_INTEGER, "N", .help = "the threads that --ceiling is for, if not the whole machine",
     .minimum = 1, .maximum = CEILING_THREAD_LIMIT},
    {"tdp", OPTION_REAL, "WATTS", .help = "store the thermal design power of one node, for estimates of energy",
     .minimum = 0.1, .maximum = 1e6},
    {0},
};

static bool check_options(const Options *options, Error *error) {
    const bool measures = options_given(options, "measure"), types = options_given(options, "ceiling");
    if (!measures && (options_given(options, "quick") || options_given(options, "vectors") || slurm_is_wanted(options)))
        return error_usage(error, "--quick, --vectors and Slurm's options need --measure");
    if (measures && types)
        return error_usage(error, "give --measure and --ceiling one after the other; the later one wins");
    if (!types && options_given(options, "threads"))
        return error_usage(error, "--threads goes with --ceiling; to measure fewer CPUs, start perfkin under taskset");
    if (options_given(options, "array") || options_given(options, "scorep") || options_number(options, "nodes") > 1)
        return error_usage(error, "a measurement is one task on one node; leave out --array, --scorep and --nodes");
    if ((measures || types || options_given(options, "tdp")) &&
        (options->operands.count > 1 || (options->operands.count && !*options->operands.items[0])))
        return error_usage(error, "give one name for the machine, or none for this one");
    return slurm_check(options, error);
}

static bool show(const Invocation *invocation, const char *machine, Error *error) {
    Options options;
    options_copy(&options, invocation->options);
    if (machine && options.operands.count == 0)
        words_add(&options.operands, machine);
    Invocation showing = *invocation;
    showing.options = &options;
    const bool ok = show_view(&showing, view_named("machine"), error);
    options_free(&options);
    return ok;
}

static Run *type_ceilings(Invocation *invocation, const char *machine, Sink *sink, Error *error) {
    const Options *options = invocation->options;
    CeilingList ceilings = {0};
    const char *item = NULL;
    for (size_t i = 0; (item = options_item(options, "ceiling", i)); i++) {
        Ceiling ceiling = {.threads = (int)fmax(options_number(options, "threads"), 0), .origin = ORIGIN_TYPED};
        if (!ceiling_text_parse(item, &ceiling, &invocation->arena, error))
            return NULL;
        if (ceilings_choose(&ceilings, ceiling.name, 0)) {
            error_raise(error, ERROR_USAGE, "the ceiling %s is given twice", ceiling.name);
            return NULL;
        }
        ARENA_PUSH(&invocation->arena, &ceilings, ceiling);
    }
    Run *run = ceilings_begin_run(sink, "typed", machine, ceilings.items, ceilings.count);
    // Otherwise going back to an earlier value would look like a run that the store has already.
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    sink_set(sink, "typed_at", arena_format(&invocation->arena, "%lld.%09ld", (long long)now.tv_sec, now.tv_nsec));
    return run;
}

static bool store_machine(Invocation *invocation, const char *machine, Error *error) {
    const Options *options = invocation->options;
    Sink *sink = sink_open(invocation->store_directory, error);
    if (!sink)
        return false;
    const RoofsRequest request = {machine, options_text(options, "vectors"), options_given(options, "quick")};
    const Run *run = options_given(options, "measure") ? roofs_measure(&request, sink, &invocation->arena, error)
                                                       : type_ceilings(invocation, machine, sink, error);
    const char *uuid = run ? arena_text(&invocation->arena, run->uuid) : NULL;
    if (run && options_given(options, "tdp"))
        sink_set(sink, CEILINGS_TDP, number_exact(options_number(options, "tdp")).text);
    if (run)
        sink_end_run(sink);
    const bool ok = run && sink_publish(sink, error);
    sink_close(sink);
    if (ok)
        job_report_run(uuid);
    return ok;
}

static Words job_arguments(const Options *given) {
    Options options = {.tables = {machine_options}};
    options_take(&options, given);
    options_set(&options, "background", NULL, &(Error){0});
    options_set(&options, "wait", NULL, &(Error){0});
    Words arguments = {0};
    words_add(&arguments, "machine");
    options_to_words(&options, &arguments);
    if (given->operands.count)
        words_add(&arguments, "--");
    words_add_all(&arguments, &given->operands);
    options_free(&options);
    return arguments;
}

// A whole node, unless the user's options or defaults say what to ask for.
static bool ask_for_node(const Options *given, Options *options, Error *error) {
    Options settings = {0};
    const bool ok = slurm_settings(given, &settings, error);
    bool is_sized = false;
    const char *item = NULL;
    for (size_t i = 0; ok && (item = options_item(&settings, "sbatch", i)); i++)
        is_sized |= strstr(item, "exclusive") || strstr(item, "cpus-per-task") || text_starts(item, "-c");
    options_free(&settings);
    return ok && options_set(options, "nodes", "1", error) &&
           (is_sized || options_set(options, "sbatch", "exclusive", error));
}

static bool submit(Invocation *invocation, const Words *arguments, int64_t *id, Error *error) {
    Options options;
    options_copy(&options, invocation->options);
    options_set(&options, "wait", NULL, error);
    const SlurmRequest request = {invocation->store_directory, &options, arguments, &(SlurmPart){.tasks = 1}, 1};
    Buffer script = {0};
    const bool ok = ask_for_node(invocation->options, &options, error) && slurm_submit(&request, &script, id, error);
    if (ok)
        fputs(buffer_text(&script), invocation->out);
    buffer_free(&script);
    options_free(&options);
    return ok;
}

static bool await_and_show(Invocation *invocation, int64_t id, Error *error) {
    Job job;
    if (!job_wait(invocation->store_directory, id, &invocation->arena, &job, error))
        return false;
    if (job.state != JOB_DONE || job.runs.count == 0)
        return error_set(error, "job %" PRId64 " measured nothing; its log is %s", id,
                         jobs_file(&job, "log", &invocation->arena));
    Store *store = command_open_store(invocation, error);
    Run run = run_blank();
    const bool is_known = store && read_run(store, &invocation->arena, read_run_id(store, job.runs.items[0]), &run);
    store_close(store);
    return store && show(invocation, is_known ? run.machine : NULL, error);
}

static bool start_job(Invocation *invocation, Error *error) {
    const bool is_batch = slurm_is_wanted(invocation->options);
    Words arguments = job_arguments(invocation->options);
    int64_t id = 0;
    const bool ok = is_batch ? submit(invocation, &arguments, &id, error)
                             : job_launch(invocation->store_directory, &arguments, &id, error);
    words_free(&arguments);
    if (!ok || !id)
        return ok;
    command_say(invocation, "%s job %" PRId64 "; `perfkin jobs` follows it", is_batch ? "submitted" : "started", id);
    return !options_given(invocation->options, "wait") || await_and_show(invocation, id, error);
}

static bool run_machine(Invocation *invocation, Error *error) {
    const Options *options = invocation->options;
    const bool measures = options_given(options, "measure");
    if (!check_options(options, error))
        return false;
    if (measures && (options_given(options, "background") || slurm_is_wanted(options)))
        return start_job(invocation, error);
    if (!measures && !options_given(options, "ceiling") && !options_given(options, "tdp"))
        return show(invocation, NULL, error);
    const char *machine = options->operands.count ? options->operands.items[0] : roofs_machine_name(&invocation->arena);
    if (!store_machine(invocation, machine, error))
        return false;
    if (!invocation->in_tui && !job_directory()) // a job never opens the store
        return show(invocation, machine, error);
    command_say(invocation, "stored the machine %s", machine);
    return true;
}

const Command machine_command = {
    .name = "machine",
    .operands = "[NAME...]",
    .summary = "measure a node's ceilings, or type them in",
    .manual = "Shows the ceilings of the machines named, or of all. They come from --measure, from --ceiling, or from "
              "`perfkin import` of ERT, CARM or rocprof files.\n\n"
              "--measure finds the FP64 and FP32 peak and the bandwidth of L1, L2, L3 and DRAM, for one thread and for "
              "all the CPUs that perfkin was given, in under 30 s. In the TUI it starts a job. With --slurm it asks "
              "for a whole node, unless --sbatch gives cpus-per-task.\n\n"
              "Without NAME, what is measured or typed gets the name that record gives its runs here: Slurm's cluster "
              "inside a job, else the host. Each measurement or entry is a run, which can be exported and removed, and "
              "the newest value of each ceiling holds.",
    .options = machine_options,
    .shared_options = slurm_options,
    .more_options = {show_options, route_options, look_options},
    .run = run_machine,
};

// `record --counters gpu`: runs the program once more under Nsight Compute, for the counts and work of its kernels.
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/counters/events.h"
#include "collectors/import/gpu/ncu.h"
#include "collectors/record/measurement.h"
#include "store/jobs/listing.h"

#define LOG_PREFIX "ncu."
#define OPTIONS_VARIABLE "PERFKIN_NCU_OPTIONS"
#define OPERATION(kind) "sm__sass_thread_inst_executed_op_" kind "_pred_on.sum"

// Runs on each rank's node, and names the rank's file. The probe stays out, since CUPTI serves one tool at a time.
static const char launch_script[] = MEASUREMENT_WITHOUT_PROBE "unset CUDA_INJECTION64_PATH; ncu=$1; shift; "
                                                              "exec \"$ncu\" --log-file \"$" SPOOL_DIRECTORY_VARIABLE
                                                              "/" LOG_PREFIX "$node.$$\" \"$@\"";

// The time, the work, the peaks and their clocks, and what else a fingerprint needs.
static const char *const metrics[] = {
    "gpu__time_duration.sum",
    "gpc__cycles_elapsed.max",
    OPERATION("dadd"),
    OPERATION("dmul"),
    OPERATION("dfma"),
    OPERATION("fadd"),
    OPERATION("fmul"),
    OPERATION("ffma"),
    "l1tex__t_bytes.sum",
    "lts__t_bytes.sum",
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    OPERATION("dfma") ".peak_sustained",
    OPERATION("ffma") ".peak_sustained",
    "l1tex__t_bytes.sum.peak_sustained",
    "lts__t_bytes.sum.peak_sustained",
    "dram__bytes.sum.peak_sustained",
    "sm__cycles_elapsed.avg.per_second",
    "l1tex__cycles_elapsed.avg.per_second",
    "lts__cycles_elapsed.avg.per_second",
    "dram__cycles_elapsed.avg.per_second",
    "sm__cycles_active.avg",
    "sm__warps_active.sum",
    "smsp__inst_executed.sum",
    "smsp__thread_inst_executed.sum",
    "smsp__inst_executed_op_branch.sum",
    "smsp__inst_executed_op_global_ld.sum",
    "smsp__inst_executed_op_global_st.sum",
    "smsp__inst_executed_op_shared_ld.sum",
    "smsp__inst_executed_op_shared_st.sum",
    "l1tex__t_sectors_lookup_miss.sum",
    "lts__t_sectors_lookup_miss.sum",
};

extern const Measurement gpu_counters_measurement;

static bool is_wanted(const Recording *recording) {
    return events_is_gpu(options_text(recording->options, "counters"));
}

static bool add_own_options(Words *words, Error *error) {
    const char *options = getenv(OPTIONS_VARIABLE);
    return !options || words_split(words, options, error) || error_context(error, OPTIONS_VARIABLE);
}

static bool plan(Recording *recording, Error *error) {
    if (!is_wanted(recording))
        return true;
    Words options = {0};
    const bool ok = add_own_options(&options, error);
    words_free(&options);
    measurement_add_tool_pass(recording, &gpu_counters_measurement, "ncu", "counting under Nsight Compute");
    return ok;
}

static bool prepare(const Recording *recording, Pass *pass, Error *error) {
    Buffer joined = {0};
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        buffer_format(&joined, "%s%s", i ? "," : "", metrics[i]);
    const char *list = buffer_into_arena(&joined, recording->arena);
    SPAWN_ADD(&pass->wrapper, "/bin/sh", "-c", launch_script, "perfkin", pass->plan, "--csv", "--page", "raw",
              "--print-units", "base", "--target-processes", "all", "--metrics", list);
    return add_own_options(&pass->wrapper, error);
}

// Sets `has_kernels`, since a rank that launches none leaves no table.
static bool check_log(Input *input, bool *has_kernels, Error *error) {
    static const char mark[] = "==ERROR== ";
    for (const char *line = NULL; (line = input_line(input));) {
        *has_kernels |= strstr(line, "Kernel Name") != NULL;
        if (strstr(line, "ERR_NVGPUCTRPERM"))
            return error_set(error, "only root may read this GPU's counters (ERR_NVGPUCTRPERM); ask an administrator "
                                    "for the driver's NVreg_RestrictProfilingToAdminUsers=0");
        if (text_starts(line, mark))
            return error_set(error, "ncu says \"%.300s\"", line + strlen(mark));
    }
    return input_check(input, error);
}

static bool read_log(Ncu *ncu, const char *path, Error *error) {
    Input input;
    bool has_kernels = false;
    const bool ok = input_open(&input, path, error) && check_log(&input, &has_kernels, error) &&
                    (!has_kernels || ncu_read(ncu, &input, error) || error_context(error, "%s", files_base_name(path)));
    input_close(&input);
    return ok;
}

static bool read_pass(const Pass *pass, Ncu *ncu, Arena *arena, Error *error) {
    if (!pass->has_run)
        return error_set(error, "the program did not succeed in the timing pass");
    const PathList logs = listing_of(pass->directory, LOG_PREFIX "*", arena);
    for (size_t i = 0; i < logs.count; i++)
        if (!read_log(ncu, logs.items[i], error))
            return false;
    if (pass->status != 0)
        return error_set(error, "under ncu the program ended with status %d", pass->status);
    return ncu->launches.count || error_set(error, "ncu saw no kernel; check that the program uses the GPU");
}

// A sink of its own, since the user's --app and --set are not for the machine.
static bool publish_machine(const GpuProfile *profile, const char *store_directory, Error *error) {
    Sink *sink = sink_open(store_directory, error);
    if (!sink)
        return false;
    const bool ok = !gpu_profile_write_machine(profile, sink) || sink_publish(sink, error);
    sink_close(sink);
    return ok;
}

static void read_gpu_counters(const Recording *recording, Run *run, Sink *sink) {
    (void)run;
    if (!is_wanted(recording))
        return;
    const Pass *pass = measurement_pass(recording, &gpu_counters_measurement);
    Ncu ncu;
    ncu_begin(&ncu);
    Error error = {.message = "ncu is not on PATH; load the CUDA toolkit's module, or install Nsight Compute"};
    if (pass && read_pass(pass, &ncu, recording->arena, &error)) {
        ncu_finish(&ncu);
        gpu_profile_attach(&ncu.profile, sink);
        if (getenv(OPTIONS_VARIABLE))
            sink_set(sink, "ncu_options", getenv(OPTIONS_VARIABLE));
        if (!publish_machine(&ncu.profile, recording->store_directory, &error))
            sink_note(sink, WORK_KIND, "The GPU's peaks were not stored: %s.", error.message);
    } else {
        sink_note(sink, "counters", "No GPU counts: %s.", error.message);
    }
    ncu_free(&ncu);
}

const Measurement gpu_counters_measurement = {
    .name = "gpu-counters", .plan = plan, .prepare = prepare, .read = read_gpu_counters};

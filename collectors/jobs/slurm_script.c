#include "collectors/jobs/slurm_script.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/process/spawn.h"
#include "collectors/jobs/slurm_options.h"

// The warning comes this long before the time limit, or a quarter of a shorter limit.
enum { WARNING_S = 60, WARNING_SHARE = 4 };

bool slurm_script_is_array(const SlurmRequest *request) {
    return options_given(request->options, "array") && request->part_count && request->index_option;
}

bool slurm_script_same_size(const SlurmPart *left, const SlurmPart *right) {
    return left->tasks == right->tasks && left->cpus_per_task == right->cpus_per_task;
}

void slurm_script_indices(Buffer *out, const SlurmRequest *request, const SlurmPart *like) {
    const SlurmPart *parts = request->parts;
    const char *separator = "";
    for (size_t i = 0; i < request->part_count; i++) {
        if (like && !slurm_script_same_size(&parts[i], like))
            continue;
        const size_t first = i;
        while (i + 1 < request->part_count && parts[i + 1].index == parts[i].index + 1 &&
               (!like || slurm_script_same_size(&parts[i + 1], like)))
            i++;
        buffer_format(out, "%s%d", separator, parts[first].index);
        if (i > first)
            buffer_format(out, "-%d", parts[i].index);
        separator = ",";
    }
}

void slurm_script_resources(Words *out, const Options *settings) {
    static const char *const names[] = {"account", "partition", "nodes", "gpus"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (options_given(settings, names[i]))
            words_format(out, "--%s=%s", names[i], options_text(settings, names[i]));
    if (options_given(settings, "time")) {
        const int64_t seconds = slurm_seconds(options_text(settings, "time"));
        words_format(out, "--time=%02" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60,
                     seconds % 60);
    }
}

static SlurmPart largest_part(const SlurmRequest *request) {
    SlurmPart largest = {0};
    for (size_t i = 0; i < request->part_count; i++) {
        largest.tasks = MAX_OF(largest.tasks, request->parts[i].tasks);
        largest.cpus_per_task = MAX_OF(largest.cpus_per_task, request->parts[i].cpus_per_task);
    }
    return largest;
}

static int warning_seconds(const SlurmRequest *request, const Options *settings) {
    const char *variable = options_given(request->options, "time") ? NULL : getenv("SBATCH_TIMELIMIT");
    const char *limit = variable ? variable : options_text(settings, "time");
    const int64_t seconds = limit ? slurm_seconds(limit) : 0;
    return seconds ? (int)CLAMP(seconds / WARNING_SHARE, 1, WARNING_S) : WARNING_S;
}

static void write_directives(Buffer *out, const SlurmRequest *request, const Options *settings, int64_t id) {
    Arena arena = {0};
    Words lines = {0};
    if (id)
        words_format(&lines, "--job-name=perfkin-%" PRId64, id);
    else
        words_add(&lines, "--job-name=perfkin");
    slurm_script_resources(&lines, settings);
    const SlurmPart largest = largest_part(request);
    if (largest.tasks)
        words_format(&lines, "--ntasks=%d", largest.tasks);
    if (largest.cpus_per_task)
        words_format(&lines, "--cpus-per-task=%d", largest.cpus_per_task);
    if (slurm_script_is_array(request)) {
        Buffer indices = {0};
        slurm_script_indices(&indices, request, NULL);
        words_format(&lines, "--array=%s", buffer_into_arena(&indices, &arena));
    }
    if (!options_given(settings, "scorep"))
        words_format(&lines, "--signal=B:USR1@%d", warning_seconds(request, settings));
    for (size_t i = 0; options_item(settings, "sbatch", i); i++)
        words_add(&lines, slurm_directive(options_item(settings, "sbatch", i), &arena));
    for (size_t i = 0; i < lines.count; i++)
        buffer_format(out, "#SBATCH %s\n", lines.items[i]);
    words_free(&lines);
    arena_free(&arena);
}

static void write_setup(Buffer *out, const SlurmRequest *request, const Options *settings, const Job *job) {
    buffer_add_char(out, '\n');
    if (options_given(settings, "module"))
        buffer_add(out, "type module >/dev/null 2>&1 || source /etc/profile\n");
    for (size_t i = 0; options_item(settings, "module", i); i++) {
        buffer_add(out, "module load ");
        words_quote(out, options_item(settings, "module", i));
        buffer_add(out, " || exit\n");
    }
    if (largest_part(request).cpus_per_task) // some releases of srun do not inherit it
        buffer_add(out, "export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}\n");
    buffer_format(out, "cd %s || exit\n\n", job->directory);
}

static void write_perfkin(Buffer *out, const SlurmRequest *request) {
    Words perfkin = {0};
    spawn_add_perfkin(&perfkin, request->store_directory);
    words_join(out, &perfkin);
    words_free(&perfkin);
}

static void write_measurement(Buffer *out, const SlurmRequest *request, int64_t id) {
    buffer_add(out, "# Keep the exec: perfkin must get the signal to save a partial run before the time limit.\nexec ");
    write_perfkin(out, request);
    buffer_add(out, " supervise --batch");
    if (id)
        buffer_format(out, " --job %" PRId64, id);
    buffer_add(out, " -- \\\n    ");
    words_quote(out, request->arguments->items[0]);
    if (slurm_script_is_array(request))
        buffer_format(out, " %s \"$SLURM_ARRAY_TASK_ID\"", request->index_option);
    buffer_add_char(out, ' ');
    words_join(out, &(Words){request->arguments->items + 1, request->arguments->count - 1});
    buffer_add_char(out, '\n');
}

static void write_import_options(Buffer *out, const Options *options) {
    static const char *const names[] = {"app", "set"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; options_find(options, names[i]) && options_item(options, names[i], j); j++) {
            buffer_format(out, " --%s ", names[i]);
            words_quote(out, options_item(options, names[i], j));
        }
    }
}

static void write_scorep(Buffer *out, const SlurmRequest *request) {
    buffer_add(out, "# Build the program with Score-P first, as in: make CC=\"scorep mpicc\" FC=\"scorep mpif90\"\n"
                    "export SCOREP_ENABLE_PROFILING=true\n"
                    "export SCOREP_ENABLE_TRACING=false\n"
                    "# export SCOREP_FILTERING_FILE=scorep.filter\n\n"
                    "# profile NAME COMMAND...\n"
                    "profile() {\n"
                    "    export SCOREP_EXPERIMENT_DIRECTORY=$PWD/scorep-$SLURM_JOB_ID-$1\n"
                    "    \"${@:2}\" || exit\n"
                    "    (cd \"$SCOREP_EXPERIMENT_DIRECTORY\" && scorep-score -r profile.cubex > score.txt)\n"
                    "}\n\n"
                    "# publish [OPTION...]\n"
                    "publish() {\n    ");
    write_perfkin(out, request);
    buffer_add(out, " import --publish \"$@\" \"$SCOREP_EXPERIMENT_DIRECTORY/profile.cubex\" || exit\n}\n\n");
    const bool is_array = slurm_script_is_array(request);
    buffer_add(out, is_array ? "case $SLURM_ARRAY_TASK_ID in\n" : "");
    for (size_t i = 0; i < MAX_OF(request->part_count, 1); i++) {
        const SlurmPart part = request->part_count ? request->parts[i] : (SlurmPart){0};
        if (is_array)
            buffer_format(out, "    %d) ", part.index);
        if (part.cpus_per_task)
            buffer_format(out, "OMP_NUM_THREADS=%d ", part.cpus_per_task);
        buffer_format(out, "profile %d ", part.index);
        words_join(out, part.command ? part.command : &request->options->operands);
        buffer_add(out, "; publish");
        write_import_options(out, part.options ? part.options : request->options);
        buffer_add(out, is_array ? " ;;\n" : "\n");
    }
    buffer_add(out, is_array ? "esac\n" : "");
}

void slurm_script_write(Buffer *out, const SlurmRequest *request, const Options *settings, const Job *job) {
    buffer_add(out, "#!/bin/bash\n");
    write_directives(out, request, settings, job->id);
    write_setup(out, request, settings, job);
    if (options_given(settings, "scorep"))
        write_scorep(out, request);
    else
        write_measurement(out, request, job->id);
}

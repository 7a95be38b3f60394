#include "store/jobs/slurm_client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/process/spawn.h"
#include "base/task.h"
#include "base/text.h"

enum { NAME_BYTES = 256, CLUSTER_PAUSE_S = 60 };

// The beginnings of the entries that each command must not see.
static const struct {
    const char *program;
    const char *hidden[8];
} environments[] = {
    {"sbatch",
     {"SBATCH_WAIT=", "SBATCH_SIGNAL=", "SBATCH_ARRAY_INX=", "SBATCH_OUTPUT=", "SBATCH_ERROR=", "SBATCH_OPEN_MODE=",
      "SBATCH_DEBUG="}},
    {"squeue", {"SQUEUE_", "SLURM_CLUSTERS="}},
    {"scancel", {"SCANCEL_", "SLURM_CLUSTERS="}},
    {"scontrol", {"SCONTROL_", "SLURM_CLUSTERS="}},
};

static bool is_hidden(const char *program, const char *entry) {
    for (size_t i = 0; i < COUNT_OF(environments); i++)
        for (const char *const *start = environments[i].hidden; *start; start++)
            if (text_equal(environments[i].program, program) && text_starts(entry, *start))
                return true;
    return false;
}

// The error is the command's own message, as one line.
static bool refuse_with_output(const char *name, const Buffer *output, Error *error) {
    char *text = memory_text(buffer_text(output)), *rest = NULL;
    Buffer cause = {0};
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (text_starts(line, name) && text_starts(line + strlen(name), ": error: "))
            line += strlen(name) + strlen(": error: ");
        buffer_separate(&cause, "; ");
        text_add_printable(&cause, text_trim(line));
    }
    error_raise(error, ERROR_FAILED, "%s: %s", name, cause.length ? buffer_text(&cause) : "failed without a message");
    buffer_free(&cause);
    free(text);
    return false;
}

bool slurm_client_run(const Words *command, int limit_s, Buffer *output, Error *error) {
    LIST(char *) environment = {0};
    for (char **entry = environ; *entry; entry++)
        if (!is_hidden(command->items[0], *entry))
            LIST_PUSH(&environment, *entry);
    LIST_PUSH(&environment, NULL);
    // Whether a submission or a cancellation has happened must be known, so only questions may be cut short.
    // A submission that went through although it was cancelled still needs its cluster's name.
    const bool asks =
        text_equal(command->items[0], "squeue") || (text_equal(command->items[0], "scontrol") && !task_cancelled());
    const int status =
        spawn_run(command->items, &(Spawn){.is_detached = true, limit_s, environment.items, asks}, output, error);
    free(environment.items);
    return status == 0 || (status > 0 && refuse_with_output(command->items[0], output, error));
}

const char *slurm_client_cluster(Arena *arena) {
    static _Thread_local char name[NAME_BYTES];
    static _Thread_local time_t asked;
    if (!*name && time(NULL) - asked > CLUSTER_PAUSE_S) {
        Buffer output = {0};
        const Words command = {(char *[]){"scontrol", "show", "config", NULL}, 3};
        const char *line = slurm_client_run(&command, SLURM_CLIENT_LIMIT_S, &output, &(Error){0})
                               ? strstr(buffer_text(&output), "\nClusterName")
                               : NULL;
        if (!line || sscanf(line, " ClusterName = %255s", name) != 1)
            *name = '\0';
        asked = task_cancelled() ? 0 : time(NULL);
        buffer_free(&output);
    }
    return arena_text(arena, name);
}

// --clusters needs Slurm's database, which a site with one cluster may lack; so it is given only where it must be.
static bool add_cluster(Words *command, const char *cluster, Arena *arena) {
    const bool is_needed = *cluster && !text_equal_nocase(cluster, slurm_client_cluster(arena));
    if (is_needed)
        words_format(command, "--clusters=%s", cluster);
    return is_needed;
}

bool slurm_client_list(const char *cluster, const char *ids, Buffer *lines, Arena *arena, Error *error) {
    if (!spawn_exists("squeue"))
        return error_set(error, "squeue is not on PATH");
    Words command = {0};
    words_split(&command, "squeue --noheader --all --array --states=all --format=%i|%T|%r", error);
    const bool is_elsewhere = add_cluster(&command, cluster, arena);
    if (!is_elsewhere) // in a federation, another cluster may have taken the job
        words_add(&command, "--sibling");
    words_format(&command, "--jobs=%s", ids);
    Error refusal = {0};
    const bool ok =
        slurm_client_run(&command, SLURM_CLIENT_LIMIT_S, lines, &refusal) || strstr(refusal.message, "Invalid job id");
    words_free(&command);
    if (!ok && is_elsewhere && *slurm_client_cluster(arena))
        return error_set(error, "on the cluster %s", cluster);
    return ok || error_set(error, "Slurm does not answer");
}

bool slurm_client_cancel(const char *cluster, const char *ids, Arena *arena, Error *error) {
    Words command = {0};
    words_add(&command, "scancel");
    const bool is_elsewhere = add_cluster(&command, cluster, arena);
    for (char *rest = arena_text(arena, ids); rest;)
        words_add(&command, strsep(&rest, ","));
    Buffer output = {0};
    const bool ok = slurm_client_run(&command, SLURM_CLIENT_LIMIT_S, &output, error);
    buffer_free(&output);
    words_free(&command);
    if (!ok && is_elsewhere)
        return error_context(error, "it is on the cluster %s, which does not answer here; cancel it there", cluster);
    return ok;
}

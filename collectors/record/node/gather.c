#include "collectors/record/node/gather.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/task.h"
#include "collectors/record/node/node.h"
#include "collectors/record/node/node_file.h"
#include "collectors/record/run_directory.h"

enum { POLL_US = 20000, STEP_LIMIT_S = 60 };

// How long daemons may all write nothing before they are taken for dead, and the longest that any may take.
static const double PATIENCE_S = 3, SLURM_PATIENCE_S = 0.5, LIMIT_S = 600;

static bool wait_for_nodes(const char *directory, double patience_s) {
    const double started = task_clock();
    double changed_at = started;
    for (uint64_t bytes, before = 0; node_files_pending(directory, &bytes); before = bytes) {
        changed_at = bytes > before ? task_clock() : changed_at;
        if (task_clock() - changed_at > patience_s || task_clock() - started > LIMIT_S)
            return false;
        usleep(POLL_US);
    }
    return true;
}

// Slurm kills the daemons with a step that ends badly, but the job still has its nodes.
static void fetch_through_slurm(const char *directory, const char *store_directory, const char *node_count) {
    char *self = files_own_program();
    char *const *words =
        SPAWN_WORDS("srun", "--overlap", "--immediate=10", "--mpi=none", "--job-name=perfkin-gather", "--input=none",
                    "--output=none", "--error=none", "--ntasks-per-node=1", "--nodes", node_count, "--ntasks",
                    node_count, self, "exec", "--store", store_directory, "--into", directory, "--gather");
    Buffer output = {0};
    spawn_run(words, &(Spawn){.is_detached = true, STEP_LIMIT_S}, &output, &(Error){0});
    buffer_free(&output);
    free(self);
}

void gather_nodes(const char *directory, const char *store_directory) {
    node_finish(directory);
    const char *node_count = getenv("SLURM_JOB_ID") ? getenv("SLURM_JOB_NUM_NODES") : NULL;
    if (node_count && !wait_for_nodes(directory, SLURM_PATIENCE_S))
        fetch_through_slurm(directory, store_directory, node_count);
    wait_for_nodes(directory, PATIENCE_S);
}

bool gather_left_nodes(const char *directory) {
    node_finish(directory);
    return wait_for_nodes(directory, PATIENCE_S);
}

bool gather_is_whole(const char *run_path) {
    Arena arena = {0};
    const Attempts attempts = run_directory_attempts(run_path, NO_INDEX, &arena);
    bool is_whole = true;
    for (size_t i = 0; i < attempts.count; i++)
        is_whole &= !node_files_pending(attempts.items[i].directory, &(uint64_t){0});
    arena_free(&arena);
    return is_whole;
}

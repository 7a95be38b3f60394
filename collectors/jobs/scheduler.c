#include "collectors/jobs/scheduler.h"

#include <stdlib.h>

#include "base/process/spawn.h"

static const struct {
    const char *submit, *job_variable;
} schedulers[] = {{"sbatch", "SLURM_JOB_ID"}, {"qsub", "PBS_JOBID"}, {"bsub", "LSB_JOBID"}};

bool scheduler_is_in_allocation(void) {
    for (size_t i = 0; i < COUNT_OF(schedulers); i++)
        if (getenv(schedulers[i].job_variable))
            return true;
    return false;
}

bool scheduler_is_login_node(void) {
    for (size_t i = 0; i < COUNT_OF(schedulers); i++)
        if (spawn_exists(schedulers[i].submit))
            return !scheduler_is_in_allocation();
    return false;
}

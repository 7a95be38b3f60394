#include "collectors/jobs/slurm.h"
#include "tui/cli/measure/measure.h"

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
    .run = measure_run,
};

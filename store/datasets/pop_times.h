// The raw times behind the POP efficiencies. Runs store only these, and analysis/studies/efficiency derives the rest.
#pragma once

#include "store/read.h"
#include "store/sink.h"

// The times come first, in the order in which they grow: each is at most the next.
typedef enum {
    POP_USEFUL_AVG,   // Uavg: mean useful time of a worker
    POP_RANK_MAX_AVG, // W: that of each rank's busiest thread, averaged over the workers
    POP_USEFUL_MAX,   // Umax
    POP_PROCESS_PATH, // Pmax: the longest chain of useful time inside one rank
    POP_IDEAL,        // Tideal: the longest chain of useful time through the run
    POP_OMP_IDEAL,    // Tomp: the runtime if OpenMP cost nothing
    POP_RUNTIME,      // T
    POP_WORKERS,      // N, which need not be ranks x threads
    POP_INSTRUCTIONS, // in useful time, summed over the workers
    POP_CYCLES,       // likewise
    // From here on, those of store/datasets/device_times.h.
    POP_KERNEL_AVG,       // Kavg: mean time in which a GPU runs a kernel
    POP_KERNEL_MAX,       // Kmax
    POP_ACTIVE_MAX,       // Amax: the largest time in which a GPU runs a kernel or a transfer
    POP_GPU_WINDOW,       // Tgpu: the time for which the GPUs were watched
    POP_HOST_OWN_AVG,     // Havg: a host's mean time outside MPI and the GPU runtime
    POP_HOST_OWN_MAX,     // Hmax
    POP_HOST_OUTSIDE_MPI, // Oavg: a host's mean time outside MPI
    POP_GPUS,             // G
    POP_HOSTS,            // P: the CPU side of a rank is one host
    POP_QUANTITY_COUNT,
} PopQuantity;

typedef enum {
    POP_FROM_NOTHING,
    POP_FROM_FIGURES,
    POP_FROM_PROFILE,
    POP_PROFILE_LACKS_MPI, // several ranks but no MPI call, so waiting cannot be told from work and nothing is known
} PopSource;

typedef struct {
    double of[POP_QUANTITY_COUNT]; // NaN where unknown
    PopSource source;
    Origin origin;
} PopTimes;

// An efficiency that another tool printed is the figure of this prefix and the metric's name.
#define POP_REPORTED_PREFIX "reported."

// Below 1 where the critical path covers only this share of the run.
#define POP_LOGGED_SHARE_FIGURE "pop.logged_share"

// Waiting that is suspected in the useful time but could not be measured, as a mean per worker; absent if nobody
// looked.
#define POP_UNSEEN_WAIT_FIGURE "pop.unseen_wait_s"

// A Scalasca trace analysis of an MPI run has this metric, and its profile then gives Tideal by Cube's model.
#define POP_WAIT_STATE_METRIC "mpi_latesender"

// With nothing known.
PopTimes pop_times_blank(void);
// The name of the quantity's figure, such as "pop.runtime".
const char *pop_times_figure_name(PopQuantity quantity);
void pop_times_write(Sink *sink, const char *region, const PopTimes *times, const char *model);
// An efficiency that another tool printed. A NaN is left out.
void pop_times_write_reported(Sink *sink, const char *region, const char *metric, double value, const char *model);
// From the run's figures, else from its profile, in which a region stands for itself and all that it calls.
// It fails only if a rule file of the user is faulty.
bool pop_times_read(Store *store, const Run *run, const FigureList *figures, const char *region, PopTimes *times,
                    Error *error);

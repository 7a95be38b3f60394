// Every number that two sides hold, with how it changed.
#pragma once

#include "analysis/maths/statistics.h"
#include "analysis/studies/diff/sides.h"

typedef enum { KIND_WALL, KIND_PHASE, KIND_REGION, KIND_PARADIGM, KIND_COUNTER, KIND_POP, KIND_COUNT } ChangeKind;
typedef enum {
    NOISE_UNKNOWN,
    NOISE_WITHIN,
    NOISE_BEYOND,
    NOISE_DISTURBED, // the repeats are apart, but time off the CPU could explain it
} ChangeNoise;
typedef enum {
    CHANGE_SAME,
    CHANGE_HIGHER,
    CHANGE_LOWER,
    CHANGE_NEW,
    CHANGE_GONE,
    CHANGE_UNMATCHED, // one side did not measure it, or not in this way
} ChangeStatus;

// The paradigm that stands for the whole profile.
#define CHANGES_TOTAL "all"

typedef struct {
    ChangeKind kind;
    const char *name, *group; // the group is a region's, such as "mpi.collective"; else ""
    Metric metric;            // what is measured
    uint64_t key;
    double *values[SIDE_COUNT]; // one for each run; NaN where it has none
    MedianRange spread[SIDE_COUNT];
    size_t known[SIDE_COUNT];
    double difference, relative; // of the medians; NaN unless both are known, and the last also after next to nothing
    ChangeStatus status;
    ChangeNoise noise;
    bool is_split[SIDE_COUNT]; // the side has two repeats, of which the higher is wild, so its median means little
} Change;

typedef struct {
    DiffSide sides[SIDE_COUNT];
    bool is_by_window;         // the runtime is the measured window, not the wall time
    RunList runs;              // of both, labelled
    LIST(Change) all;          // by kind, and then the largest first
    const char *region_metric; // of regions and paradigms
    double total;              // its larger total; NaN without a profile
    bool is_per_worker;        // the sides differ in scale, so a profile's sums are divided by the workers
    const char *doubt;         // why the times may be the machine's, as a clause; or NULL
} Changes;

extern const char *const changes_kind_names[KIND_COUNT];

// The caller sets `sides` and `is_by_window`. Regions are compared by `metric` where a profile has it, else by time.
bool changes_gather(const Analysis *analysis, const char *metric, Changes *changes);
bool changes_is_of_profile(const Change *change);
bool changes_is_off_cpu(const Change *change);
bool changes_is_total(const Change *change);
// The phase or region that holds the largest part, and at least a fifth, of a change in the runtime, or NULL.
const Change *changes_find_cause(const Changes *changes, const Change *runtime, ChangeKind kind);
// A fall of an efficiency, or a rise of anything else.
bool changes_is_worse(const Change *change);

// A run's output summed by step, rank or level, the growth that fits its dumps, and the MACSio command that imitates
// them.
#pragma once

#include "analysis/maths/growth.h"
#include "analysis/studies/analysis.h"
#include "store/datasets/output.h"
#include "store/datasets/steps.h"

typedef enum { IO_STEP, IO_CUMULATIVE, IO_RANK, IO_LEVEL, IO_FIT, IO_AXIS_COUNT } IoAxis;

// A fit is poor past either of these relative errors.
#define IO_POOR_ERROR 0.1
#define IO_POOR_WORST 0.25

// The output of one step, rank or level, or of all.
typedef struct {
    double key;
    double bytes, metadata; // the bytes are data alone
    double share;           // of a rank or level, in the whole
    double selected;        // the selected ranks' part of them
    double *levels;         // each level's part
    // Over the ranks; NaN where they are unknown.
    double writers, largest, busiest, imbalance;
    // Of a step.
    double cumulative;
    double fitted, error; // NaN unless it is a dump; the error is relative to its bytes
    bool has_unknown;     // so its bytes are a lower bound
} IoSum;

typedef LIST(IoSum) IoSumList;

// A number that is not given is NaN.
typedef struct {
    IoAxis axis;
    double step;             // limits the ranks or levels to one step
    const bool *is_selected; // by rank; NULL for none
    double least_bytes;      // of a dump
    double gap_s;            // between dumps
    const char *launcher;    // of MACSio
} IoChoice;

typedef struct {
    const Run *run;
    OutputList outputs;
    Steps series;                   // of a recorded run
    size_t rank_count, level_count; // 0 if unknown
    bool has_ranks;                 // the bytes are known by rank
    bool shares_files;              // or only by file, whose number stands for the rank
    const char *step_word;          // or "interval"
    // The rest is for output_growth_fit.
    IoChoice choice;
    IoSumList steps; // those with output
    double step;     // the one that the next two are of, or NaN for all
    IoSum whole;
    IoSumList sums; // along the axis
    LIST(const IoSum *) dumps;
    Growth growth;      // from dump to dump
    double step_factor; // from step to step
    double gap_s;       // the mean time between dumps, or NaN
    const char *macsio; // NULL without a dump
} IoStudy;

IoStudy *output_growth_read(const Analysis *analysis, const Run *run);
// It fails if no step has bytes.
bool output_growth_fit(const Analysis *analysis, IoStudy *study, IoChoice choice);
const char *output_growth_macsio(const Analysis *analysis, const IoStudy *study);

static inline bool output_growth_is_by_step(const IoStudy *study) {
    return study->choice.axis != IO_RANK && study->choice.axis != IO_LEVEL;
}

// What the parts of the io view share: a run's output summed along each axis, and its fitted growth.
#pragma once

#include "analysis/maths/growth.h"
#include "store/datasets/output.h"
#include "views/domain/selection.h"

typedef enum { IO_STEP, IO_CUMULATIVE, IO_RANK, IO_LEVEL, IO_FIT, IO_AXIS_COUNT } IoAxis;

// A fit is poor past either of these relative errors.
#define IO_POOR_ERROR 0.1
#define IO_POOR_WORST 0.25

// The output of one step, rank or level, or of all.
typedef struct {
    double key;
    double bytes, metadata; // the bytes are data alone
    double selected;        // the selected ranks' part of them
    double *levels;         // each level's part
    // Over the ranks; NaN where they are unknown.
    double writers, largest, busiest, imbalance;
    // Of a step.
    double cumulative;
    double fitted;    // NaN unless it is a dump
    bool has_unknown; // so its bytes are a lower bound
} IoSum;

typedef LIST(IoSum) IoSumList;

typedef struct {
    const Run *run;
    IoAxis axis;
    Selection selection;
    size_t rank_count, level_count; // 0 if unknown
    bool has_ranks;                 // the bytes are known by rank
    const char *step_word;          // or "interval"
    IoSumList steps;                // those with output
    double step;                    // the one that the next three are of, or NaN for all
    IoSum whole;
    IoSumList ranks, levels;
    LIST(const IoSum *) dumps;
    Growth growth;      // from dump to dump
    double step_factor; // from step to step
    double gap_s;       // the mean time between dumps, or NaN
    const char *macsio; // NULL without a dump
} IoStudy;

// NULL on failure.
IoStudy *io_study(Build *build, IoAxis axis);
bool io_is_poor(const IoStudy *study);
// Those along the study's axis.
const IoSumList *io_sums(const IoStudy *study);
// "step", "rank" or "level"
const char *io_key_word(const IoStudy *study);

// The command line that imitates the dumps.
const char *io_macsio(Build *build, const IoStudy *study);
void io_add_plot(Page *page, const IoStudy *study);
void io_add_table(Page *page, const IoStudy *study);

void io_detail(const IoStudy *study, const IoSum *sum, Buffer *out);
void io_explain(const IoStudy *study, const IoSum *sum, Buffer *out);
void io_link(const IoStudy *study, const IoSum *sum, Link *link);

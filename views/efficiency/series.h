// What the views of scaling series share: their options, their context and their links.
#pragma once

#include "analysis/studies/efficiency/scaling.h"
#include "views/view.h"
#include "views/widgets/table.h"

#define SERIES_LACK "POP times; record a run, or import an OTF-CPT report or a Score-P profile"

// For the option table of a view that compares scales.
// clang-format off
#define SERIES_SCALING_OPTIONS \
    {"scaling", OPTION_CHOICE, "strong|weak", "strong", \
     .help = "whether the problem is fixed, or grows with the workers; unless given, the tag `scaling` or the data decide", .key = 'w'}, \
    {"baseline", OPTION_TEXT, "SCALE", .help = "compare with this scale, such as 128 or 128x12, not the smallest"}
// clang-format on
enum { SERIES_BASELINE_KEY = 'b' };

extern const Option series_options[];

// It follows those options, --all-rows and --clock, in a view that has them.
// Also sets the page's context, and what `[` and `]` step through. NULL on failure.
const ScalingStudy *series_study(Build *build, RunList runs);
// Adds ", weak scaling (seen)" or the like to the page's context.
void series_add_kind(Page *page, const ScalingStudy *study);
// The parallel efficiency of the level that --panel names: that of MPI, of OpenMP, or else the whole.
PopFactor series_level(const Options *options);
// CSV and JSON, with the run's label and scale before these columns. Its items start with a Run, as a point does.
Table *series_new_data(Page *page, const Column *columns);
// A row that stands for the point.
void series_add_row(Table *table, const ScalePoint *point, const void *item);
// Opens a view on the whole series, with the present region, kind of scaling and baseline.
void series_link(Link *link, const char *view, const ScalingSeries *series);
// Makes the point the baseline of the present view.
void series_link_baseline(Link *link, const ScalePoint *point);
// Opens the view that shows where the factor's time is lost; false if the run lacks its data.
bool series_link_cause(Link *link, const ScalePoint *point, PopFactor factor);
// Opens the point's regions; false if it has none.
bool series_link_regions(Link *link, const ScalePoint *point);

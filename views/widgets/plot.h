// Lines and points on two axes. Left and right move the cursor from point to point, in the order they were added;
// a Spot's column is the point's index.
#pragma once

#include "views/page.h"
#include "views/widgets/cell.h"

typedef struct {
    double value;
    const char *label;
} PlotTick;

typedef struct {
    const char *title;
    Format format; // of the ticks and the point under the cursor; FORMAT_PERCENT takes fractions
    bool is_log;
    double low, high;     // the axis covers at least these; NaN, as at first, to go by the points alone
    LIST(PlotTick) ticks; // round numbers, unless given
} PlotAxis;

typedef struct {
    const char *name;    // for the legend; NULL to leave it out
    char mark;           // 0 for a guide, such as a roof or an ideal: a line whose points the cursor skips
    Style style;         // a role from look_series, or any other
    bool is_line;        // joins its points; a guide always does
    bool is_minor;       // a guide that a low plot leaves out
    bool has_dim_labels; // so that marks which are letters stand out
} PlotSeries;

typedef struct {
    size_t series;
    double x, y;       // a NaN breaks the line
    const char *label; // written beside the point where there is room; may be NULL
} PlotPoint;

typedef struct {
    Block *block;
    Arena *arena;
    PlotAxis x, y;
    LIST(PlotSeries) series;
    LIST(PlotPoint) points;
    double share; // of the lines in view that it takes; 1 at first
    size_t start; // the point that the cursor is on at first
} Plot;

Plot *plot_new(Page *page);
size_t plot_add_series(Plot *plot, const PlotSeries *series);
// Returns the point's index.
size_t plot_add_point(Plot *plot, size_t series, double x, double y, const char *label);
void plot_add_tick(Plot *plot, PlotAxis *axis, double value, const char *label);

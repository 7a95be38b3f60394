// The diagrams of the scaling view. Each adds a plot to the page, unless it would be empty.
#pragma once

#include "views/efficiency/wording.h"

// The speed-up or the runtime, against the ideal.
void scaling_plot_times(Page *page, const ScalingSeries *series, bool is_runtime);
// A line diagram of D4.1, section 2.1.2. The factors end with POP_FACTOR_COUNT.
void scaling_plot_factors(Page *page, const ScalingSeries *series, const PopFactor *factors);
// A line for each series: its factor, or with POP_FACTOR_COUNT its speed-up as a share of the ideal.
void scaling_plot_overview(Page *page, const ScalingStudy *study, PopFactor factor);
// Where a key leads.
void scaling_plot_link(Link *link, ScalingSpot spot, bool is_overview);

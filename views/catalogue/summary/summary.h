// The parts of the summary view. Each adds its block if the run has the data, and its rows of the page's CSV.
#pragma once

#include "analysis/studies/profile/locations.h"
#include "views/profile_display.h"
#include "views/widgets/table.h"

typedef struct {
    Build *build;
    const Run *run;
    const Profile *profile;
    Locations locations;
    Table *data;
} Overview;

// A row of the CSV: a number, or with NaN for that a text.
typedef struct {
    const char *section, *name, *statistic;
    double value;
    const char *unit, *origin, *text;
} OverviewFact;

void summary_record(const Overview *overview, OverviewFact fact);

// These add their clause to the finding.
void summary_add_efficiency(const Overview *overview, Buffer *finding);
void summary_add_regions(const Overview *overview, Buffer *finding);

void summary_add_phases(const Overview *overview);
// The views of its ranks that the run has data for.
void summary_add_leads(const Overview *overview);
void summary_add_activity(const Overview *overview);
void summary_add_energy(const Overview *overview);
void summary_add_metrics(const Overview *overview);
void summary_add_figures(const Overview *overview);
// Returns the number of events.
size_t summary_add_counters(const Overview *overview);

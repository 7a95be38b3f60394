// A run's numbers by name, for scopes, exports and clustering: a numeric field or tag; a stored figure of the whole
// run, such as activity.on_cpu; a POP efficiency that needs no baseline, such as parallel or mpi.transfer;
// energy_j, power_w and edp_js; or
// GROUP_share and GROUP_s, the time in a paradigm group or subgroup, such as mpi_share or mpi.collective_s.
#pragma once

#include "base/words.h"
#include "store/store.h"

// NaN where the run has no such number. It fails only if a rule file of the user is faulty.
bool figures_value(Store *store, const Run *run, const char *name, double *value, Error *error);
// scope_select, with terms on these numbers too.
bool figures_select(Store *store, const Words *scope, Arena *arena, RunList *runs, Error *error);

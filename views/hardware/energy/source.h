// OLD: call analysis/studies/energy/energy.h with an Analysis.
#pragma once

#include "analysis/studies/energy/energy.h"

#define energy_of_run(store, arena, run) energy_of_run(analysis_aside(store, arena), run)
#define energy_figure(store, arena, run, name) energy_figure(analysis_aside(store, arena), run, name)

#include "analysis/studies/runtime/counted_time.h"

#include <math.h>

#include "analysis/studies/runtime/runtime.h"

double counted_time_of(const Analysis *analysis, const Run *run) {
    return run->wall_s - fmax(runtime_phases(analysis, run).seconds[PHASE_OUTSIDE], 0);
}

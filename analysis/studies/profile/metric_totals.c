#include "analysis/studies/profile/metric_totals.h"

#include <math.h>

#include "base/task.h"

MetricTotals *metric_totals_read(const Analysis *analysis, const Profile *profile, const Locations *locations) {
    Store *store = analysis->store;
    MetricTotals *totals = ARENA_NEW(analysis->arena, MetricTotals, profile->metrics.count);
    for (size_t i = 0; i < profile->metrics.count && !task_cancelled(); i++) {
        Arena scratch = {0};
        totals[i] = (MetricTotals){profile_values(profile, store, profile->metrics.items[i].name, &scratch).total,
                                   read_summary(store, profile->run->id, i, NODE_WHOLE_RUN), NAN};
        double *values = ARENA_NEW(&scratch, double, locations->count);
        if (!isnan(totals[i].whole.total) &&
            read_values(store, profile->run->id, i, NODE_WHOLE_RUN, values, locations->count)) {
            const Statistics all = statistics_moments(values, locations->count);
            totals[i].mean = all.mean;
            for (size_t j = 0; j < locations->count; j++)
                totals[i].is_per_thread |= locations->items[j].thread > 0 && !isnan(values[j]);
            totals[i].highest = all.known ? &locations->items[all.highest] : NULL;
        }
        arena_free(&scratch);
    }
    return totals;
}

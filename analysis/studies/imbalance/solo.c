#include "analysis/studies/imbalance/solo.h"

#include <math.h>

#include "analysis/studies/profile/locations.h"

typedef struct {
    Solo solo;
    double top_s;
    double path_s; // of the present call path
    size_t location_count;
} Soloist;

Solo solo_find(const Analysis *analysis, const PathTimes *paths, bool is_by_thread, double alone, double least_s) {
    const Run *run = paths->profile->run;
    const Locations locations = locations_read(analysis, run);
    size_t *owners = ARENA_NEW(analysis->arena, size_t, locations.count), widest = 0;
    const Locations ranks = locations_by_rank(&locations, owners, analysis->arena);
    const size_t count = is_by_thread ? locations.count : ranks.count;
    Soloist *all = ARENA_NEW(analysis->arena, Soloist, count + 1);
    for (size_t i = 0; i < locations.count; i++) {
        owners[i] = is_by_thread ? MIN_OF((size_t)locations.items[i].thread, count - 1) : owners[i];
        all[owners[i]].solo.who = is_by_thread ? locations.items[i].thread : locations.items[i].rank;
        all[owners[i]].location_count++;
        widest = MAX_OF(widest, all[owners[i]].location_count);
    }
    double *values = ARENA_NEW(analysis->arena, double, locations.count);
    for (size_t node = 0; node < paths->profile->tree.nodes.count; node++) {
        const Summary *time = &paths->summaries[node];
        if (!path_times_is_code(paths, node) || !(time->maximum * (double)widest >= alone * time->total) ||
            time->maximum < least_s ||
            !read_values(analysis->store, run->id, paths->time.index, node, values, locations.count))
            continue;
        Soloist *most = all;
        for (size_t i = 0; i < count; i++)
            all[i].path_s = 0;
        for (size_t i = 0; i < locations.count; i++) {
            all[owners[i]].path_s += fmax(values[i], 0);
            most = all[owners[i]].path_s > most->path_s ? &all[owners[i]] : most;
        }
        if (most->path_s < alone * time->total)
            continue;
        const double seconds = is_by_thread ? most->path_s / (double)ranks.count : time->maximum;
        most->solo.seconds += seconds;
        if (seconds > most->top_s) {
            most->top_s = seconds;
            most->solo.top = paths->profile->entry_of_node[node];
        }
    }
    const Soloist *first = &all[count];
    double next_s = 0;
    for (const Soloist *one = all; one < all + count; one++) {
        next_s = fmax(next_s, fmin(one->solo.seconds, first->solo.seconds));
        first = one->solo.seconds > first->solo.seconds ? one : first;
    }
    return (Solo){first->solo.who, first->solo.seconds, first->solo.seconds - next_s,
                  first->top_s > 0 ? first->solo.top : NO_INDEX};
}

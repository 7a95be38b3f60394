#include "analysis/studies/host_count.h"

#include <math.h>

#include "base/names.h"
#include "base/number.h"

double host_count_of(Store *store, const Run *run) {
    Arena scratch = {0};
    double nodes = NAN;
    const char *given = read_attribute(store, &scratch, run->id, "nodes");
    if (!given || !number_parse(given, &nodes) || !(nodes > 0)) {
        const LocationList locations = read_locations(store, &scratch, run->id);
        Names hosts = {0};
        for (size_t i = 0; i < locations.count; i++)
            if (*locations.items[i].host)
                names_add(&hosts, &scratch, locations.items[i].host);
        nodes = hosts.count ? (double)hosts.count : run->ranks <= 1 ? 1 : (double)NAN;
    }
    arena_free(&scratch);
    return nodes;
}

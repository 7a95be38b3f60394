#include "analysis/studies/profile/location_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "store/imported.h"

enum { NAMED_METRICS = 50 };

#define USEFUL "useful"
#define GROUP_PREFIX "time."

static bool *choose_nodes(const Profile *profile, ProfilePart part, Arena *arena) {
    bool *is_chosen = ARENA_NEW(arena, bool, profile->tree.nodes.count);
    for (size_t node = 0; node < profile->tree.nodes.count; node++) {
        const size_t parent = profile->tree.nodes.items[node].parent;
        is_chosen[node] = part.entry == NO_INDEX || (part.is_inclusive && parent != NO_INDEX && is_chosen[parent]) ||
                          (profile->entry_of_node[node] == part.entry && (part.path == NO_INDEX || node == part.path));
    }
    return is_chosen;
}

// A row that leaves out its zeros costs only what it lists: they are joined once, at the end.
typedef struct {
    Aggregation aggregation;
    size_t node_count, location_count;
    double *values;
    size_t zero_rows; // those whose rest is 0
    size_t *listed;   // by location: how many of them list it
} RowJoin;

static void join_row(void *context, size_t node, const SparseRow *row) {
    RowJoin *join = context;
    task_progress("reading call paths", (double)node / (double)join->node_count);
    for (size_t i = 0; i < row->count; i++) {
        double *value = &join->values[row->locations[i]];
        *value = run_join(join->aggregation, *value, row->values[i]);
        join->listed[row->locations[i]] += row->rest == 0;
    }
    join->zero_rows += row->rest == 0;
    if (row->rest == 0 || isnan(row->rest))
        return;
    for (size_t i = 0, next = 0; i < join->location_count; i++)
        if (next < row->count && row->locations[next] == i)
            next++;
        else
            join->values[i] = run_join(join->aggregation, join->values[i], row->rest);
}

static double *join_nodes(const Analysis *analysis, const Profile *profile, size_t count, size_t metric,
                          const bool *is_chosen) {
    double *values = profile_unknown(count, analysis->arena);
    if (metric == NO_INDEX)
        return values;
    RowJoin join = {profile->metrics.items[metric].aggregation, profile->tree.nodes.count, count, values,
                    .listed = ARENA_NEW(analysis->arena, size_t, count)};
    read_sparse_rows(analysis->store, profile->run->id, metric, is_chosen, join.node_count, count, join_row, &join);
    for (size_t i = 0; i < count; i++)
        if (join.listed[i] < join.zero_rows)
            values[i] = run_join(join.aggregation, values[i], 0);
    const bool *gaps = imported_gaps(analysis->store, analysis->arena, profile->run->id, metric, join.node_count);
    double *terms = gaps ? profile_unknown(count, analysis->arena) : NULL;
    for (size_t node = 0; gaps && node < join.node_count; node++) {
        if (!gaps[node] || !is_chosen[node])
            continue;
        read_values(analysis->store, profile->run->id, metric, node, terms, count);
        for (size_t i = 0; i < count; i++)
            values[i] = isnan(terms[i]) ? (double)NAN : values[i];
    }
    return values;
}

double *location_values_gather(const Analysis *analysis, const Profile *profile, const Locations *locations,
                               size_t metric, ProfilePart part) {
    return join_nodes(analysis, profile, locations->count, metric, choose_nodes(profile, part, analysis->arena));
}

// Without MPI's calls in the profile of several ranks, waiting cannot be told from work.
static bool tells_useful(const Profile *profile) {
    for (size_t i = 0; i < profile->entries.count; i++)
        if (profile->entries.items[i].class.use == USE_NOT_USEFUL)
            return true;
    return profile->run->ranks <= 1;
}

static bool has_whole_run_value(const Analysis *analysis, const Profile *profile, size_t metric) {
    return metric != NO_INDEX && !isnan(read_summary(analysis->store, profile->run->id, metric, NODE_WHOLE_RUN).total);
}

static void add_group_names(const Analysis *analysis, const Profile *profile, ProfilePart part, Names *names) {
    part.is_inclusive = true;
    const bool *is_chosen = choose_nodes(profile, part, analysis->arena);
    Buffer name = {0};
    for (size_t node = 0; node < profile->tree.nodes.count; node++) {
        if (!is_chosen[node])
            continue;
        buffer_truncate(&name, 0);
        buffer_format(&name, GROUP_PREFIX "%s", profile_entry_at(profile, node)->class.group);
        names_add(names, analysis->arena, buffer_text(&name));
    }
    buffer_free(&name);
}

Names location_values_names(const Analysis *analysis, const Profile *profile, ProfilePart part) {
    const bool is_whole = part.entry == NO_INDEX;
    const size_t time = read_find_metric(&profile->metrics, "time");
    const bool has_time = time != NO_INDEX && profile_is_by_region(profile, analysis->store, time);
    Names names = {0};
    if (has_time && !is_whole)
        names_add(&names, analysis->arena, "time");
    if ((has_time && tells_useful(profile)) ||
        (is_whole && has_whole_run_value(analysis, profile, read_find_metric(&profile->metrics, USEFUL))))
        names_add(&names, analysis->arena, USEFUL);
    if (has_time) {
        names_add(&names, analysis->arena, "time");
        add_group_names(analysis, profile, part, &names);
    }
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (is_whole || profile_is_by_region(profile, analysis->store, i))
            names_add(&names, analysis->arena, profile->metrics.items[i].name);
    return names;
}

size_t location_values_choose(const Analysis *analysis, const Run *run, const Names *names, const char *wanted,
                              ProfilePart part) {
    size_t found = wanted ? names_find(names, wanted) : NO_INDEX;
    for (size_t i = 0; i < names->count && found == NO_INDEX; i++)
        if (!wanted || text_equal_nocase(names->items[i], wanted))
            found = i;
    if (found == NO_INDEX)
        error_raise(analysis->error, ERROR_FAILED, "run %" PRId64 " has no metric '%.200s'%s; it has %.1500s", run->id,
                    wanted ? wanted : "time", part.entry == NO_INDEX ? "" : " for that region",
                    names->count ? phrase_of_names(names->items, names->count, NAMED_METRICS, analysis->arena)
                                 : "none");
    return found;
}

// The time of the part and all that it calls, in useful call paths or those of one group.
static LocationValues derive(const Analysis *analysis, const Profile *profile, const Locations *locations,
                             const char *name, ProfilePart part) {
    const size_t time = read_find_metric(&profile->metrics, "time");
    const char *group = text_equal(name, USEFUL) ? NULL : name + strlen(GROUP_PREFIX);
    part.is_inclusive = true;
    bool *is_chosen = choose_nodes(profile, part, analysis->arena);
    for (size_t node = 0; node < profile->tree.nodes.count; node++)
        is_chosen[node] &=
            group ? text_equal(profile_entry_at(profile, node)->class.group, group) : profile->uses[node] == USE_USEFUL;
    return (LocationValues){
        {name, "s", AGGREGATE_SUM, profile->metrics.items[time].origin},
        arena_format(analysis->arena, "%s time", group ? group : USEFUL),
        group ? "The exclusive time of the regions of this paradigm group, start-up and shut-down included."
              : "The profile's time without MPI, OpenMP's waiting, start-up and shut-down.",
        {group ? group : "user"},
        join_nodes(analysis, profile, locations->count, time, is_chosen),
    };
}

bool location_values_read(const Analysis *analysis, const Profile *profile, const Locations *locations,
                          const char *name, ProfilePart part, LocationValues *out) {
    const Names names = location_values_names(analysis, profile, part);
    const size_t chosen = location_values_choose(analysis, profile->run, &names, name, part);
    if (chosen >= names.count)
        return false;
    name = names.items[chosen];
    const size_t index = read_find_metric(&profile->metrics, name);
    const bool is_whole = part.entry == NO_INDEX;
    if (index == NO_INDEX || (!is_whole && !profile_is_by_region(profile, analysis->store, index))) {
        *out = derive(analysis, profile, locations, name, part);
        return true;
    }
    *out = (LocationValues){profile->metrics.items[index], text_equal(name, USEFUL) ? "useful time" : name,
                            "The value that the run holds for the whole of each location.",
                            is_whole ? (RegionClass){"user"} : profile->entries.items[part.entry].class,
                            profile_unknown(locations->count, analysis->arena)};
    if (is_whole &&
        read_values(analysis->store, profile->run->id, index, NODE_WHOLE_RUN, out->values, locations->count))
        return true;
    out->values = location_values_gather(analysis, profile, locations, index, part);
    out->definition = is_whole            ? "The exclusive values of all call paths, joined by the metric's rule."
                      : part.is_inclusive ? "The value of the region and all that it calls."
                                          : "The value of the region itself, without what it calls.";
    return true;
}

double *location_values_by_rank(const Metric *metric, const double *values, const size_t *rank_of,
                                size_t location_count, size_t rank_count, Arena *arena) {
    double *joined = profile_unknown(rank_count, arena);
    size_t *known = ARENA_NEW(arena, size_t, rank_count);
    for (size_t i = 0; i < location_count; i++) {
        joined[rank_of[i]] = run_join(metric->aggregation, joined[rank_of[i]], values[i]);
        known[rank_of[i]] += isnan(values[i]) ? 0U : 1U;
    }
    for (size_t i = 0; i < rank_count && metric->aggregation == AGGREGATE_MEAN; i++)
        joined[i] /= (double)MAX_OF(known[i], 1U);
    return joined;
}

#include "views/catalogue/located.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"

enum { NAMED_METRICS = 50 };

#define USEFUL "useful"
#define GROUP_PREFIX "time."

double *located_unknown(size_t count, Arena *arena) {
    double *values = ARENA_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

static bool *choose_nodes(const Profile *profile, LocatedPart part, Arena *arena) {
    bool *is_chosen = ARENA_NEW(arena, bool, profile->tree.nodes.count);
    for (size_t node = 0; node < profile->tree.nodes.count; node++) {
        const size_t parent = profile->tree.nodes.items[node].parent;
        is_chosen[node] = part.entry == NO_INDEX || (part.is_inclusive && parent != NO_INDEX && is_chosen[parent]) ||
                          (profile->entry_of_node[node] == part.entry && (part.path == NO_INDEX || node == part.path));
    }
    return is_chosen;
}

static double *join_nodes(Build *build, const Profile *profile, size_t count, size_t metric, const bool *is_chosen) {
    double *sum = located_unknown(count, build->arena), *row = ARENA_NEW(build->arena, double, count);
    const size_t node_count = metric == NO_INDEX ? 0 : profile->tree.nodes.count;
    for (size_t node = 0; node < node_count; node++) {
        if (!is_chosen[node] || !task_progress("reading call paths", (double)node / (double)node_count) ||
            !read_values(build->store, profile->run->id, metric, node, row, count))
            continue;
        for (size_t i = 0; i < count; i++)
            sum[i] = run_join(profile->metrics.items[metric].aggregation, sum[i], row[i]);
    }
    return sum;
}

double *located_gather(Build *build, const Profile *profile, const Places *places, size_t metric, LocatedPart part) {
    return join_nodes(build, profile, places->count, metric, choose_nodes(profile, part, build->arena));
}

static const RegionClass *class_of(const Profile *profile, size_t node) {
    return &profile->entries.items[profile->entry_of_node[node]].class;
}

// Without MPI's calls in the profile of several ranks, waiting cannot be told from work.
static bool tells_useful(const Profile *profile) {
    for (size_t i = 0; i < profile->entries.count; i++)
        if (profile->entries.items[i].class.use == USE_NOT_USEFUL)
            return true;
    return profile->run->ranks <= 1;
}

static bool has_whole_run_value(Build *build, const Profile *profile, size_t metric) {
    return metric != NO_INDEX && !isnan(read_summary(build->store, profile->run->id, metric, NODE_WHOLE_RUN).total);
}

static void add_group_names(Build *build, const Profile *profile, LocatedPart part, Names *names) {
    part.is_inclusive = true;
    const bool *is_chosen = choose_nodes(profile, part, build->arena);
    Buffer name = {0};
    for (size_t node = 0; node < profile->tree.nodes.count; node++) {
        if (!is_chosen[node])
            continue;
        buffer_truncate(&name, 0);
        buffer_format(&name, GROUP_PREFIX "%s", class_of(profile, node)->group);
        names_add(names, build->arena, buffer_text(&name));
    }
    buffer_free(&name);
}

Names located_names(Build *build, const Profile *profile, LocatedPart part) {
    const bool is_whole = part.entry == NO_INDEX;
    const size_t time = read_find_metric(&profile->metrics, "time");
    const bool has_time = time != NO_INDEX && profile_is_by_region(profile, build->store, time);
    Names names = {0};
    if (has_time && !is_whole)
        names_add(&names, build->arena, "time");
    if ((has_time && tells_useful(profile)) ||
        (is_whole && has_whole_run_value(build, profile, read_find_metric(&profile->metrics, USEFUL))))
        names_add(&names, build->arena, USEFUL);
    if (has_time) {
        names_add(&names, build->arena, "time");
        add_group_names(build, profile, part, &names);
    }
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (is_whole || profile_is_by_region(profile, build->store, i))
            names_add(&names, build->arena, profile->metrics.items[i].name);
    return names;
}

size_t located_choose(Build *build, const Names *names, const char *wanted, LocatedPart part) {
    size_t found = wanted ? names_find(names, wanted) : NO_INDEX;
    for (size_t i = 0; i < names->count && found == NO_INDEX; i++)
        if (!wanted || text_equal_nocase(names->items[i], wanted))
            found = i;
    if (found == NO_INDEX)
        error_raise(build->error, ERROR_FAILED, "run %" PRId64 " has no metric '%.200s'%s; it has %.1500s",
                    build->runs.items[0].id, wanted ? wanted : "time", part.entry == NO_INDEX ? "" : " for that region",
                    names->count ? phrase_of_names(names->items, names->count, NAMED_METRICS, build->arena) : "none");
    return found;
}

// The time of the part and all that it calls, in useful call paths or those of one group.
static Located derive(Build *build, const Profile *profile, const Places *places, const char *name, LocatedPart part) {
    const size_t time = read_find_metric(&profile->metrics, "time");
    const char *group = text_equal(name, USEFUL) ? NULL : name + strlen(GROUP_PREFIX);
    part.is_inclusive = true;
    bool *is_chosen = choose_nodes(profile, part, build->arena);
    RegionClass *classes = ARENA_NEW(build->arena, RegionClass, profile->tree.regions.count);
    for (size_t node = 0; node < profile->tree.nodes.count; node++)
        classes[profile->tree.nodes.items[node].region] = *class_of(profile, node);
    const RegionUse *uses = classify_nodes(profile->tree.nodes.items, profile->tree.nodes.count, classes, build->arena);
    for (size_t node = 0; node < profile->tree.nodes.count; node++)
        is_chosen[node] &= group ? text_equal(class_of(profile, node)->group, group) : uses[node] == USE_USEFUL;
    return (Located){
        {name, "s", AGGREGATE_SUM, profile->metrics.items[time].origin},
        arena_format(build->arena, "%s time", group ? group : USEFUL),
        group ? "The exclusive time of the regions of this paradigm group, start-up and shut-down included."
              : "The profile's time without MPI, OpenMP's waiting, start-up and shut-down.",
        profile_style(&(RegionClass){group ? group : "user"}),
        join_nodes(build, profile, places->count, time, is_chosen),
    };
}

bool located_read(Build *build, const Profile *profile, const Places *places, const char *name, LocatedPart part,
                  Located *located) {
    const Names names = located_names(build, profile, part);
    const size_t chosen = located_choose(build, &names, name, part);
    if (chosen >= names.count)
        return false;
    name = names.items[chosen];
    const size_t index = read_find_metric(&profile->metrics, name);
    const bool is_whole = part.entry == NO_INDEX;
    if (index == NO_INDEX || (!is_whole && !profile_is_by_region(profile, build->store, index))) {
        *located = derive(build, profile, places, name, part);
        return true;
    }
    *located = (Located){profile->metrics.items[index], text_equal(name, USEFUL) ? "useful time" : name,
                         "The value that the run holds for the whole of each location.",
                         is_whole ? ROLE_BLUE : profile_style(&profile->entries.items[part.entry].class),
                         located_unknown(places->count, build->arena)};
    if (is_whole && read_values(build->store, profile->run->id, index, NODE_WHOLE_RUN, located->values, places->count))
        return true;
    located->values = located_gather(build, profile, places, index, part);
    located->definition = is_whole            ? "The exclusive values of all call paths, joined by the metric's rule."
                          : part.is_inclusive ? "The value of the region and all that it calls."
                                              : "The value of the region itself, without what it calls.";
    return true;
}

double *located_by_rank(const Metric *metric, const double *values, const size_t *place_of, size_t location_count,
                        size_t rank_count, Arena *arena) {
    double *joined = located_unknown(rank_count, arena);
    size_t *known = ARENA_NEW(arena, size_t, rank_count);
    for (size_t i = 0; i < location_count; i++) {
        joined[place_of[i]] = run_join(metric->aggregation, joined[place_of[i]], values[i]);
        known[place_of[i]] += isnan(values[i]) ? 0U : 1U;
    }
    for (size_t i = 0; i < rank_count && metric->aggregation == AGGREGATE_MEAN; i++)
        joined[i] /= (double)MAX_OF(known[i], 1U);
    return joined;
}

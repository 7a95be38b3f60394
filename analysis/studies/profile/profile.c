#include "analysis/studies/profile/profile.h"

#include <inttypes.h>
#include <math.h>

#include "base/hash.h"
#include "base/task.h"
#include "base/text.h"
#include "store/imported.h"

static size_t *merge_regions(Profile *profile, Classifier *classifier, Arena *arena, Arena *scratch) {
    size_t *entry_of_region = ARENA_NEW(scratch, size_t, profile->tree.regions.count);
    Names keys = {0};
    Buffer key = {0};
    profile->entries.capacity = profile->tree.regions.count;
    profile->entries.items = ARENA_NEW(arena, ProfileEntry, profile->entries.capacity);
    for (size_t i = 0; i < profile->tree.regions.count && !task_cancelled(); i++) {
        const Region *region = &profile->tree.regions.items[i];
        buffer_truncate(&key, 0);
        buffer_add(&key, region->paradigm);
        buffer_add_char(&key, '\n');
        buffer_add(&key, region->name);
        entry_of_region[i] = names_add(&keys, scratch, buffer_text(&key));
        if (entry_of_region[i] == profile->entries.count)
            ARENA_PUSH(arena, &profile->entries,
                       (ProfileEntry){region, classify_region(classifier, region), hash_of_text(buffer_text(&key))});
    }
    buffer_free(&key);
    return entry_of_region;
}

Profile *profile_load_into(const Analysis *analysis, const Run *run, Arena *arena) {
    Arena scratch = {0};
    Classifier *classifier = classify_load(arena, analysis->error);
    if (!classifier)
        return NULL;
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    profile->run = run;
    profile->metrics = read_metrics(analysis->store, arena, profile->run->id);
    profile->tree = read_call_tree(analysis->store, arena, profile->run->id);
    const size_t *entry_of_region = merge_regions(profile, classifier, arena, &scratch);
    if (!task_check(analysis->error)) {
        arena_free(&scratch);
        return NULL;
    }
    profile->entry_of_node = ARENA_NEW(arena, size_t, profile->tree.nodes.count);
    RegionClass *classes = ARENA_NEW(&scratch, RegionClass, profile->tree.regions.count);
    for (size_t i = 0; i < profile->tree.nodes.count; i++) {
        const size_t region = profile->tree.nodes.items[i].region;
        ProfileEntry *entry = &profile->entries.items[profile->entry_of_node[i] = entry_of_region[region]];
        entry->path_count++;
        classes[region] = entry->class;
    }
    profile->uses = classify_nodes(profile->tree.nodes.items, profile->tree.nodes.count, classes, arena);
    arena_free(&scratch);
    return profile;
}

Profile *profile_load(const Analysis *analysis, const Run *run) {
    return profile_load_into(analysis, run, analysis->arena);
}

bool profile_visit_runs(const Analysis *analysis, const RunList *runs, ProfileVisitor *visit, void *context) {
    bool ok = true;
    for (size_t i = 0; ok && store_next_run(analysis->store, "reading profiles", i, runs->count); i++) {
        Arena scratch = {0};
        const Profile *profile = profile_load_into(analysis, &runs->items[i], &scratch);
        if (profile)
            visit(context, profile, &scratch);
        ok = profile != NULL;
        arena_free(&scratch);
    }
    return ok && task_check(analysis->error);
}

void profile_note_origin(const Analysis *analysis, const RunList *runs, const Metric *metric) {
    if (metric->origin != ORIGIN_MEASURED)
        analysis_caveat(analysis, "%s %s.", runs->count > 1 ? "Some runs' values are" : "The values are",
                        run_origin_name(metric->origin));
}

double *profile_unknown(size_t count, Arena *arena) {
    double *values = ARENA_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

ProfileValues profile_values(const Profile *profile, Store *store, const char *metric, Arena *arena) {
    const size_t node_count = profile->tree.nodes.count, index = read_find_metric(&profile->metrics, metric);
    ProfileValues values = {index == NO_INDEX ? (Metric){metric, ""} : profile->metrics.items[index], index,
                            profile_unknown(node_count, arena), profile_unknown(profile->entries.count, arena), NAN};
    if (index == NO_INDEX)
        return values;
    read_totals(store, profile->run->id, index, values.by_node, node_count);
    for (size_t i = 0; i < node_count; i++) {
        double *entry = &values.by_entry[profile->entry_of_node[i]];
        *entry = run_join(values.metric.aggregation, *entry, values.by_node[i]);
        values.total = run_join(values.metric.aggregation, values.total, values.by_node[i]);
    }
    values.gaps = imported_gaps(store, arena, profile->run->id, index, node_count);
    for (size_t i = 0; i < node_count && values.gaps; i++)
        if (values.gaps[i])
            values.total = values.by_entry[profile->entry_of_node[i]] = NAN;
    return values;
}

bool profile_is_by_region(const Profile *profile, Store *store, size_t metric) {
    // Every stored metric has values somewhere, so the call paths need reading only if the whole run has one too.
    if (isnan(read_summary(store, profile->run->id, metric, NODE_WHOLE_RUN).total))
        return true;
    Arena scratch = {0};
    const bool has_any = !isnan(profile_values(profile, store, profile->metrics.items[metric].name, &scratch).total);
    arena_free(&scratch);
    return has_any;
}

Names profile_metric_names(const Analysis *analysis, const Profile *profile, const char *wanted) {
    const size_t time = read_find_metric(&profile->metrics, "time");
    Names names = {0};
    if (time != NO_INDEX && profile_is_by_region(profile, analysis->store, time))
        names_add(&names, analysis->arena, "time");
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const char *name = profile->metrics.items[i].name;
        if ((wanted && text_equal_nocase(name, wanted)) || profile_is_by_region(profile, analysis->store, i))
            names_add(&names, analysis->arena, name);
    }
    return names;
}

size_t profile_top(const Profile *profile, const ProfileValues *values) {
    size_t top = NO_INDEX;
    for (size_t i = 0; i < profile->entries.count; i++)
        if (!isnan(values->by_entry[i]) && (top == NO_INDEX || values->by_entry[i] > values->by_entry[top]))
            top = i;
    return top;
}

static bool has_paradigm(const Region *region, const char *paradigm) {
    return !paradigm || text_equal_nocase(*region->paradigm ? region->paradigm : "none", paradigm);
}

bool profile_find_region(const Analysis *analysis, const Profile *profile, const ProfileValues *values,
                         const char *name, const char *paradigm, size_t *entry) {
    const ProfileEntry *entries = profile->entries.items;
    size_t found = NO_INDEX, count = 0;
    for (int is_part = 0; is_part < 2 && found == NO_INDEX; is_part++) {
        for (size_t i = 0; i < profile->entries.count; i++) {
            const Region *region = entries[i].region;
            if (!has_paradigm(region, paradigm) ||
                !(is_part ? text_has_nocase(region->name, name) : text_equal(region->name, name)))
                continue;
            if (found != NO_INDEX && !text_equal(region->name, entries[found].region->name))
                return error_set(analysis->error,
                                 "'%.200s' is part of several names, such as '%.200s' and '%.200s'; "
                                 "give more of it",
                                 name, entries[found].region->name, region->name);
            if (count++ == 0 || isnan(values->by_entry[found]) || values->by_entry[i] > values->by_entry[found])
                found = i;
        }
    }
    if (found == NO_INDEX)
        return error_set(analysis->error,
                         "run %" PRId64 " has no region '%.200s'%s; `perfkin regions %" PRId64 "` lists them",
                         profile->run->id, name, paradigm ? " of that paradigm" : "", profile->run->id);
    if (count > 1)
        analysis_caveat(analysis, "%zu paradigms have a region of this name. This is that of '%s'; --paradigm chooses.",
                        count, entries[found].region->paradigm);
    *entry = found;
    return true;
}

double profile_share(const ProfileValues *values, double value) {
    const bool adds_up = values->metric.aggregation == AGGREGATE_SUM || values->metric.aggregation == AGGREGATE_MEAN;
    return adds_up && values->total > 0 ? value / values->total : (double)NAN;
}

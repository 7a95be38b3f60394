#include "analysis/studies/profile/scalasca.h"

#include <math.h>

#include "base/text.h"
#include "store/dictionary/dictionary.h"

static const char *own_type(const Dictionary *rules, const Profile *profile, const ProfileEntry *entry, Arena *arena) {
    if (text_equal(profile->run->source, CLASSIFY_SCORE_SOURCE)) {
        char *type = arena_text(arena, entry->region->paradigm);
        for (char *at = type; *at; at++)
            *at = text_upper(*at);
        return type;
    }
    const char *type = dictionary_lookup(rules, entry->class.group);
    type = type ? type : dictionary_lookup(rules, entry->region->paradigm);
    return type ? type : "USR";
}

// A USR region is COM if, on any call path, it leads to something other than user code and wrapped libraries.
static const char **find_types(const Dictionary *rules, const Profile *profile, Arena *arena) {
    const char **types = ARENA_NEW(arena, const char *, profile->entries.count);
    for (size_t i = 0; i < profile->entries.count; i++)
        types[i] = own_type(rules, profile, &profile->entries.items[i], arena);
    bool *leads_on = ARENA_NEW(arena, bool, profile->tree.nodes.count);
    for (size_t node = profile->tree.nodes.count; node-- > 0;) {
        const char **type = &types[profile->entry_of_node[node]];
        const size_t parent = profile->tree.nodes.items[node].parent;
        const bool is_plain =
            !**type || text_equal(*type, "USR") || text_equal(*type, "COM") || text_equal(*type, "LIB");
        if (leads_on[node] && text_equal(*type, "USR"))
            *type = "COM";
        if (parent != NO_INDEX)
            leads_on[parent] |= leads_on[node] || !is_plain;
    }
    return types;
}

static void add_each(double *sums, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] = run_join(AGGREGATE_SUM, sums[i], values[i]);
}

static ProfileValues add_up(const Analysis *analysis, const Profile *profile, const Dictionary *rules,
                            const char *kind) {
    ProfileValues sum = PROFILE_NO_VALUES;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const char *name = profile->metrics.items[i].name, *adds_to = dictionary_lookup(rules, name);
        if (!adds_to || !text_equal(adds_to, kind))
            continue;
        if (!sum.by_entry)
            sum = profile_values(profile, analysis->store, "", analysis->arena);
        Arena scratch = {0};
        const ProfileValues part = profile_values(profile, analysis->store, name, &scratch);
        add_each(sum.by_node, part.by_node, profile->tree.nodes.count);
        add_each(sum.by_entry, part.by_entry, profile->entries.count);
        add_each(&sum.total, &part.total, 1);
        arena_free(&scratch);
    }
    return sum;
}

bool scalasca_read(const Analysis *analysis, const Profile *profile, Scalasca *scalasca) {
    const Dictionary *types = dictionary_load("scorep-types", analysis->arena, analysis->error);
    const Dictionary *metrics = types ? dictionary_load("scalasca", analysis->arena, analysis->error) : NULL;
    if (metrics)
        *scalasca =
            (Scalasca){find_types(types, profile, analysis->arena), add_up(analysis, profile, metrics, "critical-path"),
                       add_up(analysis, profile, metrics, "delay")};
    return metrics != NULL;
}

typedef struct {
    ScalascaWaits *found;
    Arena *arena;
    CallTree tree;
    size_t location_count;
    const char *kind; // of the metric being read; NULL for the critical path
} WaitStateReader;

static const char *name_at(const CallTree *tree, size_t node) {
    return node == NO_INDEX ? "" : tree->regions.items[tree->nodes.items[node].region].name;
}

static void add_wait_states(void *context, size_t node, const SparseRow *row) {
    WaitStateReader *reader = context;
    const char *name = name_at(&reader->tree, node),
               *caller = name_at(&reader->tree, reader->tree.nodes.items[node].parent);
    const bool has_rest = row->rest > 0;
    for (size_t i = 0, next = 0; i < (has_rest ? reader->location_count : row->count); i++) {
        const size_t location = has_rest ? i : row->locations[i];
        const double value = next < row->count && row->locations[next] == location ? row->values[next++] : row->rest;
        if (value > 0 && reader->kind)
            ARENA_PUSH(reader->arena, &reader->found->waits,
                       (WaitRow){location, NO_INDEX, name, caller, value, NAN, reader->kind});
        else if (value > 0)
            ARENA_PUSH(reader->arena, &reader->found->path, (CriticalPathRow){location, name, value});
    }
}

bool scalasca_read_waits(const Analysis *analysis, const Run *run, Arena *arena, ScalascaWaits *found) {
    const Dictionary *rules = dictionary_load("scalasca", arena, analysis->error);
    const Dictionary *kinds = rules ? dictionary_load("scalasca-waits", arena, analysis->error) : NULL;
    if (!kinds)
        return false;
    const MetricList metrics = read_metrics(analysis->store, arena, run->id);
    WaitStateReader reader = {found, arena};
    for (size_t i = 0; i < metrics.count; i++) {
        const char *adds_to = dictionary_lookup(rules, metrics.items[i].name);
        reader.kind = dictionary_lookup(kinds, metrics.items[i].name);
        if (!reader.kind && !(adds_to && text_equal(adds_to, "critical-path")))
            continue;
        if (!found->is_analysis) {
            reader.tree = read_call_tree(analysis->store, arena, run->id);
            reader.location_count = read_locations(analysis->store, arena, run->id).count;
        }
        found->is_analysis = true;
        read_sparse_rows(analysis->store, run->id, i, NULL, reader.tree.nodes.count, reader.location_count,
                         add_wait_states, &reader);
    }
    return true;
}

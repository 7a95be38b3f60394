#include "store/dictionary/concept.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "store/dictionary/concept_table.h"

bool concept_load_table(Concepts *concepts, const char *path, Arena *arena, Error *error) {
    *concepts = (Concepts){0};
    if (path && *path)
        concepts->table = concept_table_load(path, arena, error);
    else
        concepts->concepts = dictionary_load("events", arena, error);
    return (concepts->table || concepts->concepts) && (concepts->roles = dictionary_load("event-roles", arena, error));
}

bool concept_load(Concepts *concepts, Arena *arena, Error *error) {
    return concept_load_table(concepts, NULL, arena, error);
}

// Privilege levels and sampling precision, as perf and libpfm write them. Counting only the kernel is another event.
static bool is_modifier(const char *text) {
    static const char *const settings[] = {"u=", "k=", "h=", "mg=", "mh=", "precise=", "period=", "freq=", "pinned="};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (text_starts_nocase(text, settings[i]))
            return true;
    return !text[strspn(text, "ukhpPGHDS")] && strpbrk(text, "uUp");
}

EventName concept_normalise(const char *event, Arena *arena) {
    char *key = text_trim(arena_text(arena, event));
    const char *pmu = "";
    // libpfm's skx::EVENT and PAPI's rapl:::EVENT, or perf's cpu_core/event/u
    char *colons = strstr(key, "::"), *slash = strchr(key, '/'), *last_slash = strrchr(key, '/');
    if (colons) {
        pmu = arena_slice(arena, key, (size_t)(colons - key));
        key = colons + strspn(colons, ":");
    } else if (slash && slash != last_slash) {
        pmu = arena_slice(arena, key, (size_t)(slash - key));
        key = slash + 1;
        if (last_slash[1] && !is_modifier(last_slash + 1))
            *last_slash = ':';
        else
            *last_slash = '\0';
    }
    for (char *colon = NULL; (colon = strrchr(key, ':')) && is_modifier(colon + 1);)
        *colon = '\0';
    for (char *at = key; *at; at++)
        *at = (char)(*at == '.' ? ':' : *at == ' ' ? '_' : toupper((unsigned char)*at));
    return (EventName){key, pmu};
}

const char *concept_of(const Concepts *concepts, const char *key) {
    return concept_match(concepts, key, 0).path;
}

ConceptMatch concept_match(const Concepts *concepts, const char *key, size_t index) {
    ConceptMatch match = {0};
    const DictionaryRule *rule = NULL;
    if (concepts->table)
        match = concept_table_match(concepts->table, key, index);
    else if (index == 0 && (rule = dictionary_match(concepts->concepts, key)))
        match = (ConceptMatch){rule->value, *rule};
    return match.path || index ? match : (ConceptMatch){.path = CONCEPT_OTHER};
}

EventRole concept_role(const Concepts *concepts, const char *key) {
    static const char *const names[] = {"hardware", "cycles", "instructions", "software"};
    const char *role = dictionary_lookup(concepts->roles, key);
    for (size_t i = 0; role && i < COUNT_OF(names); i++)
        if (text_equal_nocase(role, names[i]))
            return (EventRole)i;
    return EVENT_HARDWARE;
}

bool concept_is_miss(const Concepts *concepts, const char *key) {
    const char *role = dictionary_lookup(concepts->roles, key);
    return role && text_equal_nocase(role, "miss");
}

bool concept_is_within(const char *path, const char *group) {
    const size_t length = strlen(group);
    return text_equal(group, CONCEPT_ALL) || (text_starts(path, group) && (!path[length] || path[length] == '/'));
}

const char *concept_child(const char *path, const char *group, Arena *arena) {
    size_t length = text_equal(group, CONCEPT_ALL) ? 0 : strlen(group);
    length += path[length] == '/';
    return arena_slice(arena, path, length + strcspn(path + length, "/"));
}

const char *concept_parent(const char *group, Arena *arena) {
    const char *slash = strrchr(group, '/');
    return slash ? arena_slice(arena, group, (size_t)(slash - group)) : CONCEPT_ALL;
}

const char *concept_title(const char *group) {
    return text_equal(group, "mix") ? "instruction mix" : text_equal(group, "tlb") ? "virtual memory" : group;
}

const char *concept_typed_group(const char *path, const char *typed, Arena *arena) {
    for (const char *group = path;; group = concept_parent(group, arena)) {
        if (text_equal_nocase(typed, group) || text_equal_nocase(typed, concept_title(group)))
            return group;
        if (text_equal(group, CONCEPT_ALL))
            return NULL;
    }
}

// The groups of the ECP report first, then any others, and last what no rule knows.
static size_t rank_of(const char *group) {
    static const char *const first[] = {"cache", "branch", "pipeline", "mix", "memory", "tlb"};
    size_t rank = 0;
    while (rank < COUNT_OF(first) && !concept_is_within(group, first[rank]))
        rank++;
    return rank + concept_is_within(group, CONCEPT_OTHER);
}

int concept_compare(const char *left, const char *right) {
    const size_t left_rank = rank_of(left), right_rank = rank_of(right);
    return left_rank != right_rank ? COMPARE(left_rank, right_rank) : text_compare_natural(left, right);
}

// What a counter event is about, from events.rules, and what part it plays, from event-roles.rules.
#pragma once

#include "store/dictionary/dictionary.h"

#define CONCEPT_ALL "all"
#define CONCEPT_OTHER "other"

typedef struct ConceptTable ConceptTable;

typedef struct {
    const Dictionary *concepts, *roles;
    const ConceptTable *table; // if set, it stands in for `concepts`
} Concepts;

typedef struct {
    const char *path;
    DictionaryRule rule; // what put the event there; its pattern is NULL if nothing did
} ConceptMatch;

typedef enum {
    EVENT_HARDWARE,
    EVENT_CYCLES,       // the divisor of a measured pass
    EVENT_INSTRUCTIONS, // the divisor of a simulated pass
    EVENT_SOFTWARE,     // counted by the kernel, or a clock: never part of a fingerprint
} EventRole;

typedef struct {
    // Equal for all spellings of one event: in capitals, with ':' for '.' and '_' for a blank, without the PMU and
    // the modifiers that leave its meaning alone. This is what rules match.
    const char *key;
    const char *pmu; // "" if the name has none
} EventName;

bool concept_load(Concepts *concepts, Arena *arena, Error *error);
// With the groups of a table of events, in place of the rules; like concept_load if `path` is NULL or empty.
bool concept_load_table(Concepts *concepts, const char *path, Arena *arena, Error *error);
EventName concept_normalise(const char *event, Arena *arena);
// A path such as cache/l2, or CONCEPT_OTHER.
const char *concept_of(const Concepts *concepts, const char *key);
// A table may put an event in several groups. Index 0 is concept_of, and the path is NULL past the last.
ConceptMatch concept_match(const Concepts *concepts, const char *key, size_t index);
EventRole concept_role(const Concepts *concepts, const char *key);
// Of a cache, a TLB or a predictor. Its role is EVENT_HARDWARE.
bool concept_is_miss(const Concepts *concepts, const char *key);

// Whether the concept is the group or lies below it. Every concept is within CONCEPT_ALL.
bool concept_is_within(const char *path, const char *group);
// The subgroup of `group` that holds the concept, or the group itself if the concept lies no deeper.
const char *concept_child(const char *path, const char *group, Arena *arena);
const char *concept_parent(const char *group, Arena *arena);
// The group that holds the concept and that the user typed, by path or title, in its own spelling; or NULL.
const char *concept_typed_group(const char *path, const char *typed, Arena *arena);
// "instruction mix" for mix; most groups are their own title.
const char *concept_title(const char *group);
// The order in which groups are listed.
int concept_compare(const char *left, const char *right);

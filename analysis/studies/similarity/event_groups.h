// The concept groups of a set's events.
#pragma once

#include "analysis/studies/similarity/fingerprint.h"

// Sets `set->group` from its request. Fails if that group has no events.
bool event_groups_choose(const Analysis *analysis, FingerprintSet *set);
EventGroup event_groups_named(const FingerprintSet *set, const char *path, bool with_subgroups, Arena *arena);
// The groups just below `path` that have events, in order. It lists itself if some events lie no deeper.
LabelList event_groups_below(const FingerprintSet *set, const char *path, Arena *arena);
// The group and those down to `depth` levels below it, each followed by its subgroups.
EventGroupList event_groups_tree(const FingerprintSet *set, const char *path, int depth, Arena *arena);
// "all events", "cache", "cache/l2", ...
const char *event_groups_title(const char *path);

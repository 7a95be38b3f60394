// The options that all similarity views share, so that they all stand on the same vectors, and links that keep them.
#pragma once

#include "analysis/studies/similarity/comparison.h"
#include "views/view.h"

// What the descriptors of these views have in common.
#define SIMILARITY_VIEW                                                                                                \
    .subject = VIEW_OF_RUNS, .needs = "counters",                                                                      \
    .lack = "counters; record with --counters, or import a table of counters", .shared_options = similarity_options

extern const Option similarity_options[];

// The values of an OPTION_LIST.
LabelList settings_list(const Build *build, const char *option);
FingerprintRequest settings_request(const Build *build);
// The fingerprints of the scope; NULL on failure.
FingerprintSet *settings_load(const Build *build);
// The option's value, or else the widest angle that is similar.
double settings_degrees(const Build *build, const char *option, const FingerprintSet *set);
// Lets `[` and `]` step through the top groups, or through the siblings of a subgroup.
void settings_step_siblings(Page *page, const FingerprintSet *set);
// Or through all events, then each group and subgroup, with or without the smallest ones.
void settings_step_tree(Page *page, const FingerprintSet *set, bool with_leaves);

// Opens a view with the present similarity_options, and with the present scope or none yet.
void settings_open(Link *link, const char *view, bool keeps_scope);
// Adds the fingerprint's runs to the link's scope.
void settings_link_runs(Link *link, const Fingerprint *print);
void settings_link_group(Link *link, const char *path);
// Opens `pair` on the very vectors of the comparison, inside its group.
void settings_link_pair(Link *link, const Comparison *pair);
// Changes the page to one without this event.
void settings_link_exclusion(Link *link, const Comparison *comparison, size_t event);

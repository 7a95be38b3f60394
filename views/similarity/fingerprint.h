// Runs as vectors of event rates, on which all similarity views stand.
#pragma once

#include "analysis/maths/angle.h"
#include "store/dictionary/concept.h"
#include "views/similarity/omissions.h"
#include "views/similarity/settings.h"

typedef struct {
    const char *name;         // as the first run spells it
    const char *path;         // its concept: the first of `paths`
    const char *const *paths; // a loaded table may put it in several groups
    size_t path_count;
} FingerprintEvent;

typedef struct {
    const Run *run;
    double *rates;
} FingerprintRepeat;

typedef struct {
    const Run *run;  // the first of its repeats, labelled for them all
    double *rates;   // one for each event of the set; NaN where it is missing or left out
    const char *per; // "cycle", "instruction", ..., or "" for values that are taken as given
    bool is_simulated;
    LIST(FingerprintRepeat) repeats; // the runs whose mean it is: at least one
} Fingerprint;

typedef struct {
    LIST(Fingerprint) prints; // in the order of the runs, without those that have no fingerprint
    LIST(FingerprintEvent) events;
    Omissions omissions;
    const MatrixBand *bands; // HEAT_STEPS of them, at the chosen thresholds
    bool is_scaled;          // each event is divided by its maximum
} FingerprintSet;

typedef LIST(const char *) FingerprintGroups;

// Completes "no run in scope has ...".
#define FINGERPRINT_LACK "counters; record with --counters, or import a table of counters"

// Honours similarity_options, which the view must have. With `adds_notes`, the page is told what was left out and how
// far to trust the rest. Fails if no run has a fingerprint.
bool fingerprint_load(Build *build, const Run *runs, size_t count, bool adds_notes, FingerprintSet *set);

// The group that the option `group` names, in the dictionary's spelling; NULL, with the error set, if it has no events.
const char *fingerprint_chosen_group(Build *build, const FingerprintSet *set);
// The groups just below `group` that have events, in order. It lists itself if some events lie no deeper.
FingerprintGroups fingerprint_subgroups(const FingerprintSet *set, const char *group, Arena *arena);
// Lets `[` and `]` step through the top groups, or through the siblings of a subgroup.
void fingerprint_add_steps(Build *build, const FingerprintSet *set, const char *group);
// The events of a group, with or without those of its subgroups.
AngleColumns fingerprint_columns(const FingerprintSet *set, const char *group, bool with_subgroups, Arena *arena);
// A simulated and a measured fingerprint share nothing.
Angle fingerprint_angle(const Fingerprint *left, const Fingerprint *right, AngleColumns columns);
// The widest angle between two of its repeats; NaN for a single run.
double fingerprint_noise(const Fingerprint *print, AngleColumns columns);
// The id of the newest of its repeats.
int64_t fingerprint_newest_id(const Fingerprint *print);

// Adds the fingerprint's runs to the link's scope.
void fingerprint_link_runs(Link *link, const Fingerprint *print);
// Opens `pair` on the very vectors of the present page, inside `group`.
void fingerprint_link_pair(Link *link, const Fingerprint *left, const Fingerprint *right, const char *group);

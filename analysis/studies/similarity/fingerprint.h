// Runs as vectors of event rates, on which all studies of similarity stand.
#pragma once

#include "analysis/maths/angle.h"
#include "analysis/studies/similarity/omissions.h"
#include "store/dictionary/concept.h"

// The upper limits of all bands but the last, from the ECP report, section 5.3.1.
#define FINGERPRINT_THRESHOLDS "10,15,22,30,38,45"

#define FINGERPRINT_MAX_RATIO "2"

// Bands 0 to BAND_SIMILAR are similar, and those after BAND_BORDERLINE dissimilar.
enum { BAND_SIMILAR = 2, BAND_BORDERLINE = 3, ANGLE_BANDS = 7 };

// Studies that need the angle of every two fingerprints, one by one, refuse more than this.
enum { FINGERPRINT_PAIRWISE_LIMIT = 2000 };

typedef LIST(const char *) LabelList;

// Zero is the default of each.
typedef struct {
    const char *group, *thresholds, *max_ratio; // as typed
    const char *groups_path;                    // a table of events and their groups
    LabelList exclude;                          // events, or patterns
    bool is_scaled;                             // each event is divided by its maximum
    bool has_repeats_apart;
    bool is_quiet; // no caveats, and no reading of the runs' notes for them
} FingerprintRequest;

typedef struct {
    const char *name; // as the first run spells it
    LabelList paths;  // its concept; a loaded table may put it in several groups
    bool is_miss, is_instructions;
    size_t miss_group; // of a miss: its concept among the set's miss_groups
} FingerprintEvent;

typedef struct {
    const char *path;
    AngleColumns columns;
    int depth; // in a tree of groups
    bool is_leaf;
} EventGroup;

typedef LIST(EventGroup) EventGroupList;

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
    // For magnitudes. Counts that came without a divisor are divided by the instructions, if there are any.
    double instructions; // their count in such a run, else NaN
    double unit;         // the size of a common event: 1 for rates, else the largest count
    // These two are set by proxies_find.
    const char *parent_name; // the application that it is a proxy of, in the set or not; or NULL
    size_t parent;           // among the set's prints, or NO_INDEX
} Fingerprint;

typedef struct {
    FingerprintRequest request;
    LIST(Fingerprint) prints; // in the order of the runs, without those that have no fingerprint
    LIST(FingerprintEvent) events;
    EventGroup group;           // the chosen one, with its subgroups
    double limits[ANGLE_BANDS]; // the widest angle of each band
    double max_ratio;           // by which magnitudes may differ
    Names miss_groups;
    const double *maxima; // if it is scaled: of measured prints, then of simulated ones
    Omissions omissions;
} FingerprintSet;

// The caveats say what was left out. NULL on failure, as when no run has a fingerprint.
FingerprintSet *fingerprint_load(const Analysis *analysis, const Run *runs, size_t count, FingerprintRequest request);
// Removes the prints that are `dropped`, and names them with the reason in a caveat.
void fingerprint_drop(const Analysis *analysis, FingerprintSet *set, const bool *dropped, const char *reason);
// Fails above FINGERPRINT_PAIRWISE_LIMIT.
bool fingerprint_check_count(const Analysis *analysis, size_t count);
// The id of the newest of its repeats.
int64_t fingerprint_newest_id(const Fingerprint *print);
void fingerprint_add_runs(const Fingerprint *print, RunList *runs, Arena *arena);

// "a, b and c", or past the limit "a, b and 3 more", but never "and 1 more".
const char *labels_phrase(const LabelList *labels, size_t limit, Arena *arena);
// "a, b, c"
const char *labels_joined(const LabelList *labels, Arena *arena);
// The caveat "TEXT: a, b and c.", unless there are no labels.
void labels_note(const Analysis *analysis, const char *text, const LabelList *labels);

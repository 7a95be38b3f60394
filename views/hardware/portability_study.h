// What the files of the view portability share. portability_sources.c reads results from runs, portability_study.c
// arranges and scores them, and portability_table.c and portability_cascade.c show them.
#pragma once

#include "analysis/maths/portability.h"
#include "views/view.h"

typedef enum {
    BASIS_ROOFLINE,
    BASIS_ARCHITECTURAL,
    BASIS_APPLICATION,
    BASIS_STATED, // efficiencies of a kind that their table does not name
    BASIS_COUNT,
} Basis;

// One result of one kernel on one platform.
typedef struct {
    const Run *run;
    const char *kernel, *model, *platform;
    double value; // NaN if unknown
    double peak;  // the value at full efficiency; NaN where that is the best rival's
    const char *unit;
    bool is_supported, is_lower_better;
    bool is_tabled; // its table names the platforms to be judged on
    Basis basis;
} Outcome;

typedef struct {
    LIST(Outcome) outcomes;
    RunList undecided; // tables that do not say which way is better
} Outcomes;

typedef struct {
    const Outcome *outcome; // the first; NULL if there is none
    size_t repeats;
    double value, peak; // the median, and what it is set against
    const char *holder; // of the best result, where that is the peak
    double efficiency;  // 0 if unsupported, NaN if unknown
} Entry;

typedef enum { TIER_NONE, TIER_LOW, TIER_MIDDLE, TIER_HIGH } Tier;

typedef struct {
    const char *app, *name; // the name is the kernel and the model
    size_t contest;         // equal for rivals
    Entry *entries;         // one for each platform
    Portability score;
    Tier tier;
} Contender;

// Kernels that are judged on the same platforms, by the same kind of efficiency.
typedef struct {
    Basis basis;
    bool is_reported; // it has scores, and no platforms
    Names platforms;
    bool *is_shown, *is_counted;
    size_t counted;
    Names apps;
    LIST(Contender) rows;
} Study;

typedef LIST(Study) StudyList;

bool portability_read_outcomes(Build *build, Outcomes *found);
// Scored and clustered. Reported scores come last.
bool portability_make_studies(Build *build, const Outcomes *found, StudyList *studies);

const char *portability_basis_name(Basis basis);
// With its application, if the study has several.
const char *portability_label(const Study *study, const Contender *row, Arena *arena);
// `row` and `platform` may be NO_INDEX.
void portability_follow(const Study *study, size_t row, size_t platform, Link *link);
void portability_describe_entry(const Study *study, const Contender *row, size_t platform, Buffer *out);
void portability_explain_score(const Study *study, const Contender *row, Buffer *out);
Block *portability_add_table(Build *build, const Study *study);
void portability_add_data(Build *build, const StudyList *studies);
Block *portability_add_cascade(Build *build, const Study *study);

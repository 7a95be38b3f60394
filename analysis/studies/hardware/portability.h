// Kernels by platforms: each one's efficiencies, its performance portability, and clusters of that.
#pragma once

#include "analysis/maths/portability.h"
#include "analysis/studies/analysis.h"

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
    size_t study, row, column; // where portability_study puts it
} KernelOutcome;

typedef struct {
    const KernelOutcome *outcome; // the first; NULL if there is none
    size_t repeats;
    double value, peak; // the median, and what it is set against
    const char *holder; // of the best result, where that is the peak
    double efficiency;  // 0 if unsupported, NaN if unknown
} PlatformEfficiency;

typedef enum { TIER_NONE, TIER_LOW, TIER_MIDDLE, TIER_HIGH } Tier;

typedef struct PortabilityStudy PortabilityStudy;

typedef struct {
    const char *app, *name;      // the name is the kernel and the model
    size_t contest;              // equal for rivals
    PlatformEfficiency *entries; // one for each platform
    Portability score;
    Tier tier;
    const PortabilityStudy *study;
} Contender;

// Kernels that are judged on the same platforms, by the same kind of efficiency.
struct PortabilityStudy {
    Basis basis;
    bool is_reported; // it has scores, and no platforms
    Names platforms;
    bool *is_shown, *is_counted;
    size_t counted;
    Names apps;
    LIST(Contender) rows;
};

// Texts may be NULL. Platforms are names or globs, parted by commas.
typedef struct {
    const char *efficiency;     // the name of a basis; otherwise what the data suggests
    const char *better, *unit;  // in place of the tables' tags
    const char *platforms;      // only these
    LIST(const char *) without; // these are shown, but not counted
    bool of_regions, is_best_anywhere;
} PortabilityChoice;

typedef struct {
    LIST(KernelOutcome) outcomes;
    LIST(PortabilityStudy) studies; // those with a platform that counts, and then the reported scores
    RunList undecided;              // tables that do not say which way is better
} PortabilityResult;

bool portability_study(const Analysis *analysis, const RunList *runs, const PortabilityChoice *choice,
                       PortabilityResult *found);
// Its first step, which gives the outcomes and the undecided runs.
bool portability_read_outcomes(const Analysis *analysis, const RunList *runs, const PortabilityChoice *choice,
                               PortabilityResult *found);
const char *portability_basis_name(Basis basis);
// With its application, if the study has several.
const char *portability_label(const Contender *row, Arena *arena);

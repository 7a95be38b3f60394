// A rule is one descriptor and one line in rules/registry.def. It looks at one series, through the studies of the other
// views, and states what stands out. Its thresholds are in findings.rules, and man/metrics/findings.roff has its bound.
#pragma once

#include "analysis/studies/imbalance/solo.h"
#include "analysis/studies/runtime/endings.h"
#include "store/dictionary/dictionary.h"
#include "views/catalogue/findings/findings.h"
#include "views/efficiency/series.h"

// Two gains overlap if they draw on the same part of the runtime.
enum {
    POOL_EFFICIENCY = 1,  // the POP factors multiply, so each one's gain shrinks when another improves
    POOL_COMPUTATION = 2, // faster kernels also shorten the waiting for them
    POOL_ALL = POOL_EFFICIENCY | POOL_COMPUTATION, // the measured window
    POOL_OUTSIDE = 4,                              // and the higher bits, one for each phase around the window
};

typedef struct {
    Build *build;
    // For studies. Its arena lives until the series is examined, so a finding must copy what it keeps. Its errors and
    // caveats go nowhere: the rule just lacks its data.
    const Analysis *aside;
    const Rule *rule;
    Findings *findings;
    const ScalingSeries *series;
    const ScalePoint *point; // the largest scale
    // Efficiencies and the runtime are its medians, as in every other view.
    const PopFactors *factors;
    double runtime; // the wall time, else the window; NaN if unknown
    double window;  // what the efficiencies cover, else the runtime
    // What has no median, such as the profile and the waits, is that of its repeat nearest to the median runtime.
    const Run *run;
    double own_window;
    Endings endings;
    bool is_distorted;  // by the way in which it broke off, so that its efficiencies say nothing
    const char *lack;   // a rule may set it, where that is not its usual one
    const char *blamed; // a rule whose topic limits scaling, and so is not fine; or NULL
    double taken_s;     // of the window, by other jobs on the cores, if that is a reason for doubt; else 0
    const Dictionary *thresholds;
    const PathTimes *paths; // NULL if the run has no time by region
} Inquiry;

typedef enum {
    VERDICT_CHECKED,
    VERDICT_LACKS_DATA,
    VERDICT_BESIDE_THE_POINT, // such as late ranks, in a run of one rank
} RuleVerdict;

#define RULE_UNNAMED "(unnamed in " // how the name of code without symbols starts

// What several rules may lack.
#define RULE_MORE_SAMPLES "more samples of the program's code"
#define RULE_SPINS "workers that wait in calls, not by spinning on memory"
#define RULE_OWN_CORES "a run that has its cores to itself"
#define RULE_WHOLE_LOG "an event log that shows who waited for whom"

struct Rule {
    const char *name;  // in CSV
    const char *topic; // in the list of what was found fine; NULL to be left out
    const char *lack;  // what it takes, for the list of what was not checked; NULL likewise
    RuleVerdict (*check)(Inquiry *inquiry);
    const char *cause;   // of its loss, in the headline; NULL for "poor" and its topic
    bool rests_on_waits; // it finds nothing fine where waiting went unseen, and nothing at all in a distorted run
    const char *part_of; // the more general rule, for whose loss this one names a cause; or NULL
};

// The caller adds evidence, formula and route. The result is valid until the next finding is stated.
Finding *rule_state(Inquiry *inquiry, FindingKind kind, const char *format, ...) PRINTF_LIKE(3);
// By the clock of the series, else the time for which GPUs were watched; NaN if neither is known.
MedianRange rule_runtimes(const Inquiry *inquiry, const ScalePoint *point);
// The part of a factor under POP_MPI_PARALLEL or POP_OMP_PARALLEL. With one paradigm that is the whole factor.
double rule_factor(const Inquiry *inquiry, PopFactor whole, PopFactor parallel);
// Of a time summed over the workers, to compare it with a gain.
double rule_share_of_runtime(const Inquiry *inquiry, double total_s);
// A report may give the efficiencies between ranks, but not their number.
bool rule_has_ranks(const Inquiry *inquiry);
// Workers of a rank; 1 if unknown.
double rule_threads(const Inquiry *inquiry);
// Of an entry of the run's profile, short enough for a sentence.
const char *rule_region_name(const Inquiry *inquiry, size_t entry);
// By the present rule's threshold `alone`. Nothing, if the run has no time by region and location, or too few samples.
Solo rule_find_solo(const Inquiry *inquiry, bool is_by_thread);
// The verdict where it finds too little: not checked, if too little was sampled or has a name.
RuleVerdict rule_without_solo(Inquiry *inquiry);
// Whether it is a function or a marked region of the program.
bool rule_is_code(const ProfileEntry *entry);
// Whether a recording has too few samples, or lost too many, to tell its functions apart.
bool rule_lacks_samples(const Inquiry *inquiry);
// Waiting that the profile has as the program's code, as in a spin on memory, summed over the workers. Which functions
// hold it is not known.
double rule_spinning(const Inquiry *inquiry);
// That of the present rule, from findings.rules.
double rule_threshold(const Inquiry *inquiry, const char *name);
// NULL if the user's file is faulty.
const Dictionary *rule_load_thresholds(Arena *arena, Error *error);
// Whether a gain is a large enough share of the runtime to be stated.
bool rule_is_worthwhile(const Inquiry *inquiry, double gain_s);
// Likewise of the window, so that a long start-up does not make a poor efficiency fine.
bool rule_is_notable(const Inquiry *inquiry, double gain_s);
// Whether a loss is not notable. If it is unknown, whether that of a whole factor, of which it is a part, is not.
bool rule_is_within(const Inquiry *inquiry, double loss_s, PopFactor whole);
// What causes named before leave of a loss: nothing if they explain most of it.
double rule_rest_of(const Inquiry *inquiry, double loss_s, double named_s);
// The formula reads "gain <= ...".
void rule_bound(Inquiry *inquiry, Finding *finding, double gain_s, unsigned pools, const char *format, ...)
    PRINTF_LIKE(5);
// The largest gain that a rule before this one has stated for the run; 0 if none.
double rule_gain_of(const Inquiry *inquiry, const char *rule);
const char *rule_text(const Inquiry *inquiry, const char *format, ...) PRINTF_LIKE(2);

// These start the finding's route: a view of its run, of some runs, or of the whole series.
void rule_show_run(Inquiry *inquiry, Finding *finding, const char *view);
void rule_show_runs(Inquiry *inquiry, Finding *finding, const char *view, const Run *runs, size_t count);
void rule_show_series(Inquiry *inquiry, Finding *finding, const char *view);
// The entry's spread over the locations, or for NO_INDEX all regions.
void rule_show_region(Inquiry *inquiry, Finding *finding, size_t entry);
// NULL is the value of a flag.
void rule_show_option(Inquiry *inquiry, Finding *finding, const char *option, const char *value);

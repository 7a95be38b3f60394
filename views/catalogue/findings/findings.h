// What stands out in some runs: reasons for doubt first, then losses by the time that could be won, then advice.
#pragma once

#include "views/view.h"

typedef struct Rule Rule;

// In the order shown.
typedef enum {
    FINDING_DOUBT,  // a reason not to trust the measurement
    FINDING_LOSS,   // time that could be won
    FINDING_ADVICE, // neither
} FindingKind;

// All texts are whole sentences, or "" where there is nothing to say.
typedef struct {
    const char *rule; // its name
    FindingKind kind;
    const Run *run; // the one that it is about; of a series, the newest at its largest scale
    const char *sentence, *evidence;
    double gain_s, gain_share; // upper bounds, the share being of the run's runtime; NaN unless it is a loss
    const char *gain;          // those two in words, with the findings whose gains overlap with this one's
    const char *formula;       // the bound or the threshold, with its inputs; several lines
    const char *lead;          // what the headline may say of it: a clause, or for a loss its cause; NULL for nothing
    double lead_share;         // of the time, by which the headline chooses; above 1 for what must come first
    const char *stands_for;    // a rule whose finding of the same run has the same cause, and is left out; or NULL
    unsigned pools;            // the parts of the runtime that the gain comes from; see rule.h
    LIST(char *) route;        // the view that shows it, its scope and its options; see findings_route
} Finding;

// Rules that lacked the same data.
typedef struct {
    const char *topic; // "locks, message sizes"
    const char *lack;  // completes "needs ..."
} Unchecked;

typedef struct {
    const char *headline; // one sentence, also when nothing stands out
    LIST(Finding) found;  // numbered from 1 in this order
    const char *passed;   // the topics that were checked and are fine, or ""
    LIST(Unchecked) unchecked;
} Findings;

// Of the build's runs, in its arena; caveats become notes of its page. NULL on failure.
const Findings *findings_gather(Build *build);
// Those of a page that view_build has made for the view `findings`.
const Findings *findings_of_page(const Page *page);
// The caller frees the route.
void findings_route(const Finding *finding, Route *route);

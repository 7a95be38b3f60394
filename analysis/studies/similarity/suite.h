// Which fingerprints are proxies and which are parents, and the smallest suite of the former that covers the latter.
#pragma once

#include "analysis/maths/cover.h"
#include "analysis/studies/similarity/proxies.h"

typedef struct {
    LabelList proxies, parents; // globs; without any, the stored relation decides
    double within;              // the widest angle that covers
    bool is_by_group;           // a suite for each subgroup too, and no runs
} SuiteRequest;

typedef struct {
    EventGroup group;
    CoverProblem problem; // the proxies are its candidates, and the parents its targets
    Cover cover;
    LabelList members, gaps, unknown;
    size_t covered;
} GroupSuite;

typedef enum {
    SUITE_CHOSEN,
    SUITE_COVERED,
    SUITE_GAP,
    SUITE_UNKNOWN_PARENT,
    SUITE_REDUNDANT,
    SUITE_UNKNOWN_PROXY
} SuiteRole;

typedef struct {
    SuiteRole role;
    bool is_proxy;
    const Run *run, *nearest; // the latter is NULL if there is no angle to any run of the other side
    Comparison pair;          // of those two, the proxy first
    size_t reach;             // how many parents a proxy covers
} SuiteRun;

typedef struct {
    LIST(size_t) proxies, parents; // among the set's prints; if either is empty, so is the rest
    double within, max_ratio;
    LIST(GroupSuite) groups; // the set's own first
    LIST(SuiteRun) runs;     // each chosen proxy and the parents nearest to it, then the gaps, then the other proxies
} SuiteStudy;

bool suite_study(const Analysis *analysis, FingerprintSet *set, const SuiteRequest *request, SuiteStudy *suite);

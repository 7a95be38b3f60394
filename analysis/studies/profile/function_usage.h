// How many applications use each function or construct of one paradigm.
#pragma once

#include "analysis/studies/analysis.h"

// A function, or a kind of construct.
typedef struct {
    const char *name, *paradigm, *subgroup;
    LIST(const Run *) runs;
    size_t app_count;
    double share; // of all applications
    double visits, time;
} FunctionUse;

typedef struct {
    Names keys, apps;
    LIST(FunctionUse) uses;
} ParadigmUse;

typedef struct {
    Names apps;
    const char **paradigms; // those in the profiles, in paradigm_order
    size_t paradigm_count;
    const char *paradigm;
    const ParadigmUse *chosen; // its uses, the most widely used first and then by name; NULL if there are none
} FunctionUsage;

// Without `paradigm`, that is the first one used. NULL on failure.
const FunctionUsage *function_usage_count(const Analysis *analysis, const RunList *runs, const char *paradigm);

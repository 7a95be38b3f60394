// OLD: see analysis/studies/profile/path_times.h. What is not there belongs to the findings.
// Where a run's time went, by call path, and the POP losses by paradigm: what most rules start from.
#pragma once

#include "views/catalogue/findings/rule.h"
#include "views/catalogue/profile.h"

typedef struct Spending {
    Build *build; // borrowed
    const Profile *profile;
    ProfileValues time;
    const Summary *summaries; // of time, by node
    const RegionUse *uses;    // by node
} Spending;

// The time of some regions, start-up and shut-down left out.
typedef struct {
    double total;   // over all locations
    double longest; // at least that of the location with the most
    size_t top;     // the entry with the most; NO_INDEX if there is no time
    double top_total;
} Spent;

typedef bool SpendingFilter(const ProfileEntry *entry);

// NULL if the run has no time by region.
const Spending *spending_read(Inquiry *inquiry, const Run *run);
// `spending` may be NULL.
Spent spending_on(const Spending *spending, SpendingFilter *is_wanted);
bool spending_is_mpi(const ProfileEntry *entry);
// Whether the call path is useful code of the program, as opposed to waiting or to time off the CPU.
bool spending_is_code(const Spending *spending, size_t node);
// Short enough for a sentence.
const char *spending_name(const Spending *spending, size_t entry);
// Leads the finding to the entry's spread over the locations, or without one to all regions.
void spending_show(Inquiry *inquiry, Finding *finding, size_t entry);

// The part of a factor under POP_MPI_PARALLEL or POP_OMP_PARALLEL. With one paradigm that is the whole factor.
double spending_factor(const Inquiry *inquiry, PopFactor whole, PopFactor parallel);
// Workers of a rank; 1 if unknown.
double spending_threads(const Inquiry *inquiry);

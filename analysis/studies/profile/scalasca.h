// A profile in the terms of Score-P and Scalasca, by scorep-types.rules and scalasca.rules.
#pragma once

#include "analysis/studies/profile/profile.h"
#include "store/datasets/replay.h"

typedef struct {
    const char **types; // by entry, as scorep-score gives them: MPI, OMP, COM, USR, SCOREP, ...
    // Both are PROFILE_NO_VALUES for a run that is no trace analysis.
    ProfileValues critical_path;
    ProfileValues delay; // short-term and long-term costs of all kinds
} Scalasca;

// False if the user's rules are faulty.
bool scalasca_read(const Analysis *analysis, const Profile *profile, Scalasca *scalasca);

// As a replay would have stored them. Causes and counts are unknown; a wait's region is the one that made the call.
typedef struct {
    bool is_analysis;
    LIST(WaitRow) waits;
    LIST(CriticalPathRow) path;
} ScalascaWaits;

// Likewise.
bool scalasca_read_waits(const Analysis *analysis, const Run *run, Arena *arena, ScalascaWaits *found);

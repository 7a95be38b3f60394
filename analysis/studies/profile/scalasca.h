// A profile in the terms of Score-P and Scalasca, by scorep-types.rules and scalasca.rules.
#pragma once

#include "analysis/studies/profile/profile.h"

typedef struct {
    const char **types; // by entry, as scorep-score gives them: MPI, OMP, COM, USR, SCOREP, ...
    // Both are PROFILE_NO_VALUES for a run that is no trace analysis.
    ProfileValues critical_path;
    ProfileValues delay; // short-term and long-term costs of all kinds
} Scalasca;

// False if the user's rules are faulty.
bool scalasca_read(const Analysis *analysis, const Profile *profile, Scalasca *scalasca);

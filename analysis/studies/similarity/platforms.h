// Each application's fingerprints from several machines, end to end in one vector (ECP report, section 5.3.1).
#pragma once

#include "analysis/studies/similarity/comparison.h"

// An application on one machine.
typedef struct {
    const char *app, *machine;
    const Fingerprint *print;
    double mean, joined_mean; // of its angles to all other applications
    double difference;        // as in Table 10 of the ECP report, as a fraction
} PlatformMean;

typedef struct {
    const char *name;
    AngleColumns columns;    // its part of the joined vector
    double weight;           // that part's share of the squared norm, averaged over the applications
    double total, mean_size; // of the applications' differences; NaN if none has one
} JoinedMachine;

typedef struct {
    const char *name;
    PlatformMean *on; // by machine
    double *rates;
} JoinedApp;

typedef struct {
    const FingerprintSet *set;
    LIST(JoinedMachine) machines;
    LIST(JoinedApp) apps; // those that every machine has
    AngleColumns columns; // the whole joined vector
    size_t outlier;       // the application with the widest joined mean, or NO_INDEX
    size_t leader;        // the machine with the smallest differences, or NO_INDEX
} PlatformStudy;

// Joins the events of the set's group. Fails unless two applications remain.
bool platforms_study(const Analysis *analysis, const FingerprintSet *set, PlatformStudy *study);
// On one machine; or with NO_INDEX, on all.
Angle platforms_angle(const PlatformStudy *study, size_t left, size_t right, size_t machine);

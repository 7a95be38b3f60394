// A run's communicators. Those that were made alike and have the same members are one group, however often they were
// freed and made again. A family is a set of disjoint groups that were made together, such as the rows of a grid.
#pragma once

#include "store/read.h"
#include "store/sink.h"

#define COMMUNICATORS_DATASET "communicators" // also the kind of data, for run_has, and the topic of notes

// The makers of the groups that the program does not make.
#define COMMUNICATORS_WORLD "MPI_COMM_WORLD"
#define COMMUNICATORS_SELF "MPI_COMM_SELF"
#define COMMUNICATORS_OTHER "(other)" // whatever could not be followed

typedef struct {
    int rank; // in the world
    double time_s;
} CommunicatorMember;

// Summed over the members.
typedef struct {
    const char *name;
    double calls, time_s, bytes_sent;
} CommunicatorOperation;

typedef struct {
    size_t family;                    // numbered from 0 without gaps, in the order of the groups
    size_t parent_family;             // NO_INDEX if it has none
    const char *maker;                // such as "MPI_Comm_split"
    const char *topology;             // "2x4" if it is Cartesian, "inter" for an intercommunicator, else ""
    double made;                      // how often
    LIST(CommunicatorMember) members; // by their rank in it; in an intercommunicator, one side after the other
    LIST(CommunicatorOperation) operations;
} CommunicatorGroup;

typedef LIST(CommunicatorGroup) CommunicatorGroups;

// At most once a run. The groups must be ordered by family.
void communicators_write(Sink *sink, const CommunicatorGroups *groups);
// Members are below the run's count of ranks.
CommunicatorGroups communicators_read(Store *store, Arena *arena, const Run *run);

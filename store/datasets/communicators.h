// A run's communicators. Those that were made alike and have the same members are one group, however often they were
// freed and made again. A family is a set of disjoint groups that were made together, such as the rows of a grid.
#pragma once

#include "store/datasets/dataset.h"

#define COMMUNICATORS_DATASET "communicators" // also the kind of data, for run_has, and the topic of notes

// The makers of the groups that the program does not make.
#define COMMUNICATORS_WORLD "MPI_COMM_WORLD"
#define COMMUNICATORS_SELF "MPI_COMM_SELF"
#define COMMUNICATORS_OTHER "(other)" // whatever could not be followed

typedef struct {
    int rank; // in the world
    double time_s;
    size_t group; // set when writing, as an operation's is
} CommunicatorMember;
DATASET(communicator_members, CommunicatorMember, FIELD(CommunicatorMember, group), FIELD(CommunicatorMember, rank),
        FIELD(CommunicatorMember, time_s));

// Summed over the members.
typedef struct {
    const char *name;
    double calls, time_s, bytes_sent;
    size_t group;
} CommunicatorOperation;
DATASET(communicator_operations, CommunicatorOperation, FIELD(CommunicatorOperation, group),
        FIELD_NAMED(CommunicatorOperation, name, "operation"), FIELD(CommunicatorOperation, calls),
        FIELD(CommunicatorOperation, time_s), FIELD(CommunicatorOperation, bytes_sent));

typedef LIST(CommunicatorOperation) CommunicatorOperations;

typedef struct {
    size_t family;                    // numbered from 0 without gaps, in the order of the groups
    size_t parent_family;             // NO_INDEX if it has none
    const char *maker;                // such as "MPI_Comm_split"
    const char *topology;             // "2x4" if it is Cartesian, "inter" for an intercommunicator, else ""
    double made;                      // how often
    LIST(CommunicatorMember) members; // by their rank in it; in an intercommunicator, one side after the other
    CommunicatorOperations operations;
} CommunicatorGroup;
DATASET(communicators, CommunicatorGroup, FIELD(CommunicatorGroup, family), FIELD(CommunicatorGroup, parent_family),
        FIELD(CommunicatorGroup, made), FIELD(CommunicatorGroup, maker), FIELD(CommunicatorGroup, topology));

typedef LIST(CommunicatorGroup) CommunicatorGroups;

// Adds it to the one of its name.
void communicators_add_operation(CommunicatorOperations *sums, const CommunicatorOperation *operation, Arena *arena);
// At most once a run. The groups must be ordered by family.
void communicators_write(Sink *sink, const CommunicatorGroups *groups);
// Members are below the run's count of ranks.
CommunicatorGroups communicators_read(Store *store, Arena *arena, const Run *run);

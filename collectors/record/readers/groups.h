// The groups of communicators of all processes (collectors/spool/traffic.h), joined and put into families.
#pragma once

#include "collectors/record/spool/spool_read.h"
#include "collectors/spool/traffic.h"

typedef struct {
    size_t process;
    const TrafficGroup *record;
} GroupMember;

typedef struct {
    LIST(GroupMember) members; // in the order of their ranks in it
    size_t parent;             // an earlier group, or NO_INDEX
    size_t family;
} JoinedGroup;

typedef LIST(size_t) GroupIndices;

typedef struct {
    // The first two are TRAFFIC_WORLD and TRAFFIC_OTHER_GROUP. They list no members, and are the first two families.
    LIST(JoinedGroup) all;
    GroupIndices *by_number;     // for each process
    LIST(GroupIndices) families; // a parent's comes before its children's
} JoinedGroups;

JoinedGroups groups_read(const Spool *spool, Arena *arena);

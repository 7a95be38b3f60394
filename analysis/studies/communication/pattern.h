// Names the pattern of a communication matrix, and finds the grid of a stencil from the traffic alone.
#pragma once

#include "store/datasets/traffic.h"

typedef enum {
    PATTERN_NONE,
    PATTERN_STENCIL,
    PATTERN_RING,
    PATTERN_ALL_TO_ALL,
    PATTERN_MASTER_WORKERS,
    PATTERN_BUTTERFLY,
} PatternKind;

enum { PATTERN_AXES = 3 };

typedef struct {
    PatternKind kind;
    double share;    // of the weight between different ranks, the part on the pattern's pairs
    double coverage; // of the pattern's pairs, the part that talks
    // A stencil's grid; a ring has one too, of one periodic axis. The first axis is the one along which ranks are
    // consecutive: rank = x + size[0] * (y + size[1] * z). MPI_Cart_create lists the same axes in reverse.
    int axis_count;                 // 0 without a grid
    int size[PATTERN_AXES];         // 1 beyond axis_count
    bool is_periodic[PATTERN_AXES]; // false for an axis of 2, where it cannot be told
    bool has_corners;               // diagonal neighbours talk too
    int master;                     // of master and workers
} Pattern;

// The edges are ordered, as traffic_read gives them. They count by their bytes, or else their messages.
Pattern pattern_find(const TrafficEdges *edges, int ranks);
// "3-D stencil on a 4x4x4 grid, with corners", "ring", ...; "" for none.
const char *pattern_describe(const Pattern *pattern, Arena *arena);

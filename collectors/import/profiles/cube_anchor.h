// anchor.xml of a CUBE4 file: its metrics, regions, call tree and locations.
#pragma once

#include "collectors/import/profiles/tar.h"
#include "store/run.h"

typedef struct {
    int64_t id; // names its members
    size_t parent;
    const char *name, *type, *value_type, *unit;
} CubeMetric;

typedef struct {
    LIST(CubeMetric) metrics;
    LIST(Region) regions;
    LIST(Node) nodes;              // in document order
    LIST(Location) locations;      // in the order of the columns of a row
    const char *machine, *creator; // "" if the file does not say
    bool is_clustered;
} CubeAnchor;

// The result lives in the arena. It has at least one node and one location, and its indices are valid.
bool cube_anchor_read(CubeAnchor *anchor, const TarMember *member, Arena *arena, Error *error);

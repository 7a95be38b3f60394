// The datasets that describe a run's network.
#pragma once

#include "store/datasets/dataset.h"

// From a switch of a fat tree down to a switch or a host.
typedef struct {
    const char *parent, *child;
    bool is_host;
} NetworkCable;
DATASET(switches, NetworkCable, FIELD(NetworkCable, parent), FIELD(NetworkCable, child),
        FIELD_NAMED(NetworkCable, is_host, "is_node"));

typedef LIST(NetworkCable) NetworkCables;

typedef struct {
    const char *host, *place; // in a torus or mesh, such as "0:2:1"
} HostCoordinates;
DATASET(node_coordinates, HostCoordinates, FIELD(HostCoordinates, host), FIELD(HostCoordinates, place));

typedef struct {
    const char *from, *to;
    double bytes;
} MeasuredLink;
DATASET(link_traffic, MeasuredLink, FIELD(MeasuredLink, from), FIELD(MeasuredLink, to), FIELD(MeasuredLink, bytes));

// What the files of the view `links` share: links.c routes and lists, links_map.c draws a torus or mesh, and
// links_pairs.c lists what loads one link.
#pragma once

#include "views/domain/network.h"
#include "views/domain/selection.h"
#include "views/hardware/placement/hardware_bands.h"

typedef struct {
    RunNetwork run;
    Selection selection;
    double *loads, *selected, *measured; // by link; the last two may be NULL
    LIST(size_t) used;                   // the hottest first
    NetworkFlows pairs;                  // over --link
    size_t cells[MAP_ROWS * MAP_COLUMNS];
    bool holds_selection[MAP_ROWS * MAP_COLUMNS];
    const char *shown;
} Links;

// NO_INDEX if the network has no such link.
size_t links_find(const RunNetwork *run, const char *from, const char *to);
// "n0 to s0"
const char *links_name(const Links *links, size_t link, Arena *arena);
// The bytes that were measured, and those over the estimate; NaN where unknown.
double links_measured(const Links *links, size_t link);
double links_ratio(const Links *links, size_t link);
// These answer for the link under the cursor, which may be NO_INDEX.
void links_follow(const Links *links, size_t id, Link *link);
void links_describe(const Links *links, size_t link, Buffer *out);

void links_add_map(Build *build, Links *links);
// `name` is FROM,TO.
bool links_show_pairs(Build *build, Links *links, const char *name);

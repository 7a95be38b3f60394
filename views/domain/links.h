// What the files of the view `links` share: links.c lists the links, links_map.c draws a torus or mesh, and
// links_pairs.c lists what loads one link.
#pragma once

#include "analysis/studies/communication/link_loads.h"
#include "views/domain/selection.h"

typedef struct {
    RunNetwork net;
    LinkLoads loads;
    Selection selection;
    NetworkFlows pairs; // over --link
} Links;

// "n0 to s0"
const char *links_name(const Links *links, size_t link, Arena *arena);
// These answer for the link under the cursor, which may be NO_INDEX.
void links_follow(const Links *links, size_t id, Link *link);
void links_describe(const Links *links, size_t link, Buffer *out);

// `shown` is estimated, measured or ratio.
void links_add_map(Page *page, const Links *links, const char *shown);
// `name` is FROM,TO.
bool links_show_pairs(Build *build, Links *links, const char *name);

// What the files of the view `domain` share: domain.c reads and lays out, domain_words.c states the finding, and
// domain_cursor.c answers the keys and exports.
#pragma once

#include "analysis/studies/domain/hot_spot.h"
#include "views/domain/selection.h"
#include "views/domain/values.h"
#include "views/widgets/map.h"

enum { DOMAIN_SELECT_HOT = 'S', DOMAIN_NEXT_SLICE = '}', DOMAIN_PREVIOUS_SLICE = '{' };

// What a panel of the map shows.
typedef struct {
    const RankValues *values;
    size_t row; // of the series; NO_INDEX for the whole run
    int layer;
} DomainPanel;

typedef struct {
    RankLayout layout;
    ValueSource source;
    Selection selection;
    RankValues values, versus; // `versus` has no values unless it was asked for
    HotSpot spot;              // of `values`
    HotPath path;
    bool is_strip; // the panels are steps
    int across, down, depth;
    TileMap *map;
    LIST(DomainPanel) panels;
} Domain;

void domain_state_finding(Build *build, const Domain *domain);
// Returns the lines that they take.
int domain_add_facts(Build *build, const Domain *domain);
// "rank 5 (x 1, y 1)"
void domain_add_rank(const Domain *domain, size_t rank, Buffer *out);

void domain_link(const void *context, Spot spot, Link *link);
void domain_describe(const void *context, Spot spot, Buffer *out);
void domain_explain(const void *context, Spot spot, Buffer *out);
void domain_export(const void *context, Export *export);

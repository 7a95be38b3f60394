// Tiles on a plane, coloured by their values, in one panel or several side by side. It takes the room that there is:
// a large tile shows its number and value, and tiles too small for a character share one, which shows their largest.
#pragma once

#include "views/page.h"
#include "views/widgets/cell.h"
#include "views/widgets/print/export.h"

// Both axes are cut into intervals, at most 2^24 of them.
typedef struct {
    char name;           // 0 for none
    int first, end;      // the intervals on show
    const double *edges; // to draw them to scale; NULL if they are alike, and then they are numbered
} MapAxis;

typedef struct {
    int left, right, top, bottom; // intervals; `right` and `bottom` are past the end
} MapArea;

typedef struct {
    size_t number; // its label, and its index in the values
    MapArea area;
    bool is_marked;
} MapTile;

typedef struct {
    const char *name;
    double low, high;
    Format format;
} MapScale;

typedef struct {
    const char *title;
    const MapTile *tiles;
    size_t tile_count;
    const double *values;
    const MapScale *scale; // neighbours that share one share a legend
} MapPanel;

typedef struct {
    Block *block; // its context goes to `export` too
    MapAxis across, down;
    bool is_upward; // `down` rises towards the top
    LIST(MapPanel) panels;
    bool is_strip;   // the panels are a sequence, of which an even sample will do
    int spare_lines; // left for the blocks below
    char mark;       // of the marked tiles
    const char *mark_label;
    void (*export)(const void *context, Export *export);
} TileMap;

TileMap *map_new(Page *page);
// What is under the cursor.
MapArea map_spot_area(Spot spot);
size_t map_spot_panel(Spot spot);
bool map_overlap(const MapArea *left, const MapArea *right);

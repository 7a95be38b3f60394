// A map fitted to a pane: its intervals in bins of whole characters, and what each cell holds. Private to the widget.
#pragma once

#include "views/widgets/map.h"

enum { MAP_FRAME_GAP = 2 };

typedef struct {
    int first, end; // intervals
    int at, extent; // characters
} MapBin;

typedef struct {
    LIST(MapBin) bins; // in the order shown
    int extent;
} MapRuler;

typedef struct {
    const MapTile *tile; // NULL for none
    size_t tile_count;
    double value; // the largest that is known
    bool is_marked;
} MapCell;

typedef struct {
    size_t index;   // in the map
    MapCell *cells; // by row, then column
} MapFrame;

typedef struct {
    MapRuler across, down;
    LIST(MapFrame) frames;
    bool is_binned, has_unknown, has_marked;
} MapRaster;

MapRaster map_raster(const TileMap *map, int width, int height, Arena *arena);

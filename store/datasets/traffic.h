// Who sent how much to whom: the application's point-to-point messages and one-sided transfers, in world ranks, for the
// whole run and for each marked region. Silent pairs have no edge. An unknown amount is NaN.
#pragma once

#include "store/datasets/dataset.h"

#define TRAFFIC_DATASET "traffic" // also the kind of data, for run_has, and the topic of notes
// These detail one matrix, so a run that is given another loses them, but for the whole run's collectives.
#define TRAFFIC_PARTS "traffic_parts" // the column `part` of the next two counts its rows
#define TRAFFIC_SIZES "traffic_sizes"
#define TRAFFIC_REGIONS "traffic_regions"

// Bin 0 holds empty messages, and bin b those of 2^(b-1) to 2^b - 1 bytes.
enum { TRAFFIC_BINS = 65, TRAFFIC_RANK_LIMIT = SINK_LOCATION_LIMIT };

typedef struct {
    int src, dst;
    double bytes, messages;
} TrafficEdge;

typedef LIST(TrafficEdge) TrafficEdges;
DATASET(traffic_bytes, TrafficEdge, FIELD(TrafficEdge, src), FIELD(TrafficEdge, dst), FIELD(TrafficEdge, bytes));
DATASET(traffic_messages, TrafficEdge, FIELD(TrafficEdge, src), FIELD(TrafficEdge, dst), FIELD(TrafficEdge, messages));

typedef struct {
    TrafficEdge edge;
    size_t part;
} RegionEdge;
DATASET(traffic_regions, RegionEdge, FIELD_NAMED(RegionEdge, edge.src, "src"), FIELD_NAMED(RegionEdge, edge.dst, "dst"),
        FIELD_NAMED(RegionEdge, edge.bytes, "bytes"), FIELD_NAMED(RegionEdge, edge.messages, "messages"),
        FIELD(RegionEdge, part));

typedef struct {
    size_t part, bin;
    double messages;
} TrafficBin;
DATASET(traffic_sizes, TrafficBin, FIELD(TrafficBin, part), FIELD(TrafficBin, bin), FIELD(TrafficBin, messages));

// Summed over the ranks, so that one collective operation of 8 ranks is 8 calls.
typedef struct {
    double bytes, calls;
} TrafficTotal;

typedef struct {
    const char *region;      // REGION_ALL for the whole run
    TrafficEdges edges;      // as read: ordered by src, then dst, and each pair once
    double *sizes;           // the messages in each of TRAFFIC_BINS bins, or NULL
    TrafficTotal collective; // what the ranks gave to collective operations, which is in no edge
    TrafficTotal one_sided;  // the part of the edges that windows moved; 0 unless that is known
    // Set when reading.
    int ranks;         // 0 if the run has no traffic, or no such region
    TrafficTotal sent; // over the edges; its calls are messages
} Traffic;
DATASET(traffic, Traffic, FIELD(Traffic, ranks));
DATASET(traffic_parts, Traffic, FIELD_LATER(Traffic, region),
        FIELD_NAMED(Traffic, collective.bytes, "collective_bytes"),
        FIELD_NAMED(Traffic, collective.calls, "collective_calls"),
        FIELD_LATER_NAMED(Traffic, one_sided.bytes, "one_sided_bytes"),
        FIELD_LATER_NAMED(Traffic, one_sided.calls, "one_sided_calls"));

typedef LIST(const char *) TrafficRegions;

// With nothing known.
Traffic traffic_blank(const char *region);
size_t traffic_size_bin(uint64_t bytes);
// Orders the edges, adds up those of one pair, and drops the silent ones and those with a rank outside 0..ranks-1.
// Returns the sum of the rest.
TrafficTotal traffic_merge(TrafficEdges *edges, int ranks);
// The first of the ordered edges that is not before this pair; `count` if there is none.
size_t traffic_seek(const TrafficEdges *edges, int src, int dst);

static inline void traffic_add(TrafficTotal *total, const TrafficEdge *edge) {
    total->bytes += edge->bytes;
    total->calls += edge->messages;
}

// Call it once for a run. parts[0] is the whole run, and the rest are marked regions. It merges their edges in place.
// Bytes and messages are kept apart, so that a run that has one can be given the other later.
void traffic_write(Sink *sink, int ranks, Traffic *parts, size_t part_count);

// `region` is a marked region, or REGION_ALL or NULL for the whole run.
Traffic traffic_read(Store *store, Arena *arena, int64_t run, const char *region);
// The marked regions that have traffic of their own.
TrafficRegions traffic_regions(Store *store, Arena *arena, int64_t run);

// Who sent how much to whom, in the whole run and in each marked region with those inside it.
#include "base/names.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/traffic.h"
#include "store/datasets/traffic.h"

_Static_assert((int)TRAFFIC_SIZE_CLASSES == (int)TRAFFIC_BINS, "the probe counts into the store's bins");

typedef struct {
    Arena *arena;
    Names regions;
    LIST(Traffic) parts;  // the whole run, then one for each region
    LIST(size_t) targets; // the parts that the latest path counts for
    double foreign_messages;
} TrafficParts;

static void add_part(TrafficParts *gathering, const char *region) {
    ARENA_PUSH(gathering->arena, &gathering->parts,
               (Traffic){region, .sizes = ARENA_NEW(gathering->arena, double, TRAFFIC_BINS)});
}

// A region within itself counts once.
static void find_targets(TrafficParts *gathering, const MarkedPaths *paths, uint64_t path) {
    gathering->targets.count = 0;
    ARENA_PUSH(gathering->arena, &gathering->targets, 0);
    for (size_t at = path && path <= paths->count ? path - 1 : NO_INDEX; at != NO_INDEX; at = paths->items[at].parent) {
        const size_t part =
            names_add(&gathering->regions, gathering->arena, marked_stored_name(paths->items[at].name)) + 1;
        if (part == gathering->parts.count)
            add_part(gathering, gathering->regions.items[part - 1]);
        size_t seen = 0;
        while (seen < gathering->targets.count && gathering->targets.items[seen] != part)
            seen++;
        if (seen == gathering->targets.count)
            ARENA_PUSH(gathering->arena, &gathering->targets, part);
    }
}

static void add_cell(TrafficParts *gathering, int rank, const MarkedPaths *paths, const TrafficCell *cell) {
    const int peer = traffic_key_subject(cell->key);
    const TrafficCellKind kind = traffic_key_kind(cell->key);
    if (kind != TRAFFIC_CELL_PAIR && kind != TRAFFIC_CELL_PUT && kind != TRAFFIC_CELL_GET)
        return;
    const bool is_inward = kind == TRAFFIC_CELL_GET;
    const TrafficEdge edge = {is_inward ? peer : rank, is_inward ? rank : peer, (double)cell->bytes,
                              (double)cell->count};
    if (peer == TRAFFIC_FOREIGN_PEER) {
        gathering->foreign_messages += (double)cell->count;
        return;
    }
    find_targets(gathering, paths, traffic_key_within(cell->key));
    for (size_t i = 0; i < gathering->targets.count; i++) {
        Traffic *part = &gathering->parts.items[gathering->targets.items[i]];
        if (peer == TRAFFIC_COLLECTIVE)
            traffic_add(&part->collective, &edge);
        else
            ARENA_PUSH(gathering->arena, &part->edges, edge);
        if (kind != TRAFFIC_CELL_PAIR)
            traffic_add(&part->one_sided, &edge);
    }
}

static void add_sizes(TrafficParts *gathering, const MarkedPaths *paths, const TrafficSizes *sizes) {
    find_targets(gathering, paths, sizes->path);
    for (size_t i = 0; i < gathering->targets.count; i++)
        for (size_t bin = 0; bin < TRAFFIC_BINS; bin++)
            gathering->parts.items[gathering->targets.items[i]].sizes[bin] += (double)sizes->messages[bin];
}

static void add_thread(TrafficParts *gathering, const Process *process, size_t thread) {
    Arena scratch = {0};
    const MarkedPaths paths = marked_paths(process, thread, &scratch);
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        if (section->thread != (int)thread)
            continue;
        if (section->kind == TRAFFIC_SPOOL_SIZES && section->size == sizeof(TrafficSizes))
            add_sizes(gathering, &paths, section->bytes);
        const TrafficCell *cells = section->bytes;
        for (size_t j = 0; section->kind == TRAFFIC_SPOOL_CELLS && j < section->size / sizeof *cells; j++)
            add_cell(gathering, process->rank, &paths, &cells[j]);
    }
    arena_free(&scratch);
}

void readers_traffic(const Reading *reading) {
    const int ranks = readers_world_size(reading);
    if (!ranks)
        return;
    Arena arena = {0};
    TrafficParts gathering = {&arena};
    add_part(&gathering, REGION_ALL);
    for (size_t i = 0; i < reading->spool->processes.count; i++)
        for (size_t thread = 0; thread < reading->spool->processes.items[i].threads.count; thread++)
            add_thread(&gathering, &reading->spool->processes.items[i], thread);
    traffic_write(reading->sink, ranks, gathering.parts.items, gathering.parts.count);
    if (gathering.foreign_messages > 0)
        sink_note(reading->sink, TRAFFIC_DATASET, "Left out: %.0f messages to processes of other MPI jobs.",
                  gathering.foreign_messages);
    arena_free(&arena);
}

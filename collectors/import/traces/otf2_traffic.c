// Who sent how much to whom in a trace: in all, and in each user region with those inside it.
#ifdef HAVE_OTF2
#include "collectors/import/traces/otf2_walk.h"

// By the regions' scope, so that part 0 is the whole run.
static TraceTraffic *part_of(Trace *trace, uint32_t scope) {
    while (trace->traffic.count <= scope)
        ARENA_PUSH(trace->arena, &trace->traffic,
                   (TraceTraffic){.sizes = ARENA_NEW(trace->arena, double, TRAFFIC_BINS)});
    return &trace->traffic.items[scope];
}

static void add_to_part(Walk *walk, uint32_t scope, int receiver, uint64_t bytes) {
    Trace *trace = walk->trace;
    TraceTraffic *part = part_of(trace, scope);
    if (receiver == OTF2_TRAFFIC_COLLECTIVE) {
        part->collective.bytes += (double)bytes;
        part->collective.calls++;
        return;
    }
    const int sender = walk->location->process->rank;
    const uint64_t key = mix(mix(0, scope), (uint64_t)sender << 32 | (uint32_t)receiver);
    TrafficEdge *edge = map_get(&trace->edges, key);
    if (!edge) {
        edge = ARENA_NEW(trace->arena, TrafficEdge, 1);
        *edge = (TrafficEdge){sender, receiver, 0, 0};
        map_set(&trace->edges, key, edge);
        ARENA_PUSH(trace->arena, &part->edges, edge);
    }
    edge->bytes += (double)bytes;
    edge->messages++;
    part->sizes[traffic_size_bin(bytes)]++;
}

void otf2_traffic_count(Walk *walk, int receiver, uint64_t bytes) {
    if (walk->location->type != OTF2_LOCATION_TYPE_CPU_THREAD)
        return;
    add_to_part(walk, 0, receiver, bytes);
    const uint64_t serial = ++walk->trace->traffic_serial;
    for (size_t i = 0; i < walk->frames.count; i++) {
        const uint32_t scope = walk->frames.items[i].region->scope;
        if (!scope || part_of(walk->trace, scope)->serial == serial)
            continue;
        part_of(walk->trace, scope)->serial = serial;
        add_to_part(walk, scope, receiver, bytes);
    }
}

void otf2_traffic_store(Trace *trace, Sink *sink) {
    if (!trace->traffic.count)
        return;
    LIST(Traffic) parts = {0};
    for (size_t scope = 0; scope < trace->traffic.count; scope++) {
        const TraceTraffic *counted = &trace->traffic.items[scope];
        Traffic part = traffic_blank(scope ? trace->log.regions.items[scope] : REGION_ALL);
        part.sizes = counted->sizes;
        part.collective = counted->collective;
        for (size_t i = 0; i < counted->edges.count; i++)
            ARENA_PUSH(trace->arena, &part.edges, *counted->edges.items[i]);
        if (part.edges.count || part.collective.calls > 0)
            ARENA_PUSH(trace->arena, &parts, part);
    }
    int ranks = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        ranks = MAX_OF(ranks, trace->processes.items[i]->rank + 1);
    traffic_write(sink, ranks, parts.items, parts.count);
}
#endif

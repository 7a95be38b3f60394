// Where each rank's main thread ran most, and whether it was bound.
#include <math.h>

#include "collectors/record/readers/readers.h"
#include "collectors/spool/series.h"
#include "store/datasets/placement.h"

typedef struct {
    const SeriesCpu *cpu;
    double periods;
} CpuVisit;

static bool is_same_core(const SeriesCpu *left, const SeriesCpu *right) {
    return left->cpu == right->cpu || (left->core >= 0 && left->core == right->core && left->socket == right->socket);
}

static PlacementBinding binding_of(const MarkingActivity *activity, const SeriesCpu *cpu) {
    int allowed = 0;
    for (size_t i = 0; i < COUNT_OF(activity->allowed); i++)
        allowed += __builtin_popcountll(activity->allowed[i]);
    if (!allowed || cpu->host_cpu_count <= 0)
        return PLACEMENT_BINDING_UNKNOWN;
    return allowed < cpu->host_cpu_count ? PLACEMENT_BOUND : PLACEMENT_UNBOUND;
}

static void find_place(const Process *process, RankPlace *place, Arena *arena) {
    place->host = process->header->host;
    place->cpu = process->header->only_cpu;
    const Section *own = spool_section(process, MARKING_ACTIVITY, 0);
    if (!own || own->size < sizeof(MarkingActivity))
        return;
    const MarkingActivity *activity = own->bytes;
    const size_t cpu_count = (own->size - sizeof *activity) / sizeof *activity->periods;
    LIST(CpuVisit) visits = {0};
    double total = 0;
    for (size_t i = 0; i < process->sections.count && visits.count < MARKING_CPU_LIMIT; i++) {
        const SeriesCpu *cpu = process->sections.items[i].bytes;
        if (process->sections.items[i].kind != SERIES_CPU || process->sections.items[i].size != sizeof *cpu)
            continue;
        const double periods = (size_t)cpu->cpu < cpu_count ? activity->periods[cpu->cpu] : 0;
        ARENA_PUSH(arena, &visits, (CpuVisit){cpu, periods});
        total += periods;
    }
    const CpuVisit *best = NULL;
    double most = -1;
    for (size_t i = 0; i < visits.count; i++) {
        const CpuVisit *visit = &visits.items[i];
        double on_core = 0;
        for (size_t j = 0; j < visits.count; j++)
            on_core += is_same_core(visit->cpu, visits.items[j].cpu) ? visits.items[j].periods : 0;
        if (!best || on_core > most || (on_core == most && visit->periods > best->periods)) {
            best = visit;
            most = on_core;
        }
    }
    if (!best)
        return;
    const SeriesCpu *cpu = best->cpu;
    const double share = total > 0 ? most / total : (double)NAN;
    *place = (RankPlace){place->rank, place->host, cpu->socket, cpu->core, cpu->cpu, binding_of(activity, cpu), share};
}

void readers_placement(const Reading *reading) {
    const Spool *spool = reading->spool;
    const size_t count = readers_rank_count(reading);
    RankPlace *places = placement_blank(count, reading->arena);
    for (size_t i = 0; i < spool->processes.count; i++)
        if (readers_leads_rank(spool, i) && (size_t)spool->processes.items[i].rank < count)
            find_place(&spool->processes.items[i], &places[spool->processes.items[i].rank], reading->arena);
    if (count)
        dataset_write(reading->sink, &placement_dataset, places, count);
}

#include "analysis/studies/communication/link_loads.h"

#include <math.h>

#include "analysis/studies/profile/profile.h"
#include "base/text.h"
#include "store/datasets/network.h"
#include "store/datasets/traffic.h"

static double *read_measured(const Analysis *analysis, const RunNetwork *net) {
    LIST(MeasuredLink) rows;
    DATASET_READ(analysis->store, analysis->arena, net->run->id, &link_traffic_dataset, &rows);
    if (!rows.count || net->choice.region)
        return NULL;
    double *measured = profile_unknown(network_link_limit(&net->network), analysis->arena);
    const MeasuredLink *stray = NULL;
    size_t strays = 0;
    for (const MeasuredLink *row = rows.items; row < rows.items + rows.count; row++) {
        const size_t link = run_network_find_link(net, row->from, row->to);
        if (link != NO_INDEX && !isnan(row->bytes))
            measured[link] = fmax(measured[link], 0) + row->bytes;
        else if (link == NO_INDEX && !strays++)
            stray = row;
    }
    if (stray)
        analysis_caveat(analysis, "Left out: %zu measured link%s that %s lacks, such as %s to %s.", strays,
                        text_plural(strays), net->words, stray->from, stray->to);
    return measured;
}

LinkLoads link_loads_route(const Analysis *analysis, const RunNetwork *net) {
    double *estimated = network_loads(&net->network, &net->flows, net->vertex_of, analysis->arena);
    const LinkLoads loads = {net, estimated, read_measured(analysis, net), .hop_bytes = NAN};
    analysis_caveat(analysis, "Estimates are of point-to-point bytes on fixed routes, without collectives.");
    analysis_note_runs(analysis, net->run, 1, TRAFFIC_DATASET);
    return loads;
}

static int compare_loads(const void *left, const void *right, const void *context) {
    const double *loads = context;
    return COMPARE(loads[*(const size_t *)right], loads[*(const size_t *)left]);
}

void link_loads_rank(const Analysis *analysis, LinkLoads *loads, const bool *is_selected) {
    const RunNetwork *net = loads->net;
    NetworkFlows flows = {0};
    for (size_t i = 0; is_selected && i < net->flows.count; i++)
        if (is_selected[net->flows.items[i].from] || is_selected[net->flows.items[i].to])
            ARENA_PUSH(analysis->arena, &flows, net->flows.items[i]);
    loads->selected = is_selected ? network_loads(&net->network, &flows, net->vertex_of, analysis->arena) : NULL;
    for (size_t link = 0; link < network_link_limit(&net->network); link++)
        if (loads->estimated[link] > 0 || (loads->measured && !isnan(loads->measured[link])))
            ARENA_PUSH(analysis->arena, &loads->used, link);
    memory_sort(loads->used.items, loads->used.count, sizeof(size_t), compare_loads, loads->estimated);
    loads->hop_bytes = network_hop_bytes(&net->network, &net->flows, net->vertex_of);
}

bool link_loads_at(const LinkLoads *loads, size_t link, LinkLoad *load) {
    const double estimated = loads->estimated[link], measured = loads->measured ? loads->measured[link] : (double)NAN;
    *load = (LinkLoad){.cables = loads->net->cables ? loads->net->cables[link / 2] : 1,
                       estimated,
                       measured,
                       loads->selected ? loads->selected[link] : (double)NAN,
                       estimated / loads->hop_bytes,
                       estimated > 0 ? measured / estimated : (double)NAN};
    return network_link_ends(&loads->net->network, link, &load->ends[0], &load->ends[1]);
}

HostLoad *link_loads_by_host(const RunNetwork *net, const bool *is_selected, Arena *arena) {
    HostLoad *hosts = ARENA_NEW(arena, HostLoad, net->hosts.count);
    for (size_t rank = 0; rank < net->rank_count; rank++) {
        HostLoad *host = &hosts[net->host_of[rank]];
        *host = (HostLoad){net->hosts.items[net->host_of[rank]], host->ranks + 1, host->selected + is_selected[rank]};
    }
    for (size_t i = 0; i < net->flows.count; i++)
        hosts[net->host_of[net->flows.items[i].from]].bytes += net->flows.items[i].bytes;
    return hosts;
}

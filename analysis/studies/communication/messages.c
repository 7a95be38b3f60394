#include "analysis/studies/communication/messages.h"

#include <fnmatch.h>
#include <math.h>

#include "base/text.h"
#include "store/datasets/placement.h"

// Zeros, of the amounts that are known.
static TrafficSplit nothing_of(TrafficTotal sent) {
    const TrafficTotal none = {0 * sent.bytes, 0 * sent.calls};
    return (TrafficSplit){none, none, none};
}

TrafficSplit messages_by_host(const Analysis *analysis, const Run *run, const Traffic *traffic) {
    const Placement placement = placement_read(analysis->store, analysis->arena, run->id);
    if (!placement_has_hosts(&placement, (size_t)traffic->ranks))
        return nothing_of((TrafficTotal){NAN, NAN});
    TrafficSplit split = nothing_of(traffic->sent);
    for (size_t i = 0; i < traffic->edges.count; i++) {
        const TrafficEdge *edge = &traffic->edges.items[i];
        const bool is_local = placement.ranks[edge->src].host_index == placement.ranks[edge->dst].host_index;
        traffic_add(is_local ? &split.within : &split.leaving, edge);
    }
    return split;
}

TrafficSplit messages_by_selection(const Traffic *traffic, const bool *is_selected) {
    TrafficSplit split = nothing_of(traffic->sent);
    for (size_t i = 0; i < traffic->edges.count; i++) {
        const TrafficEdge *edge = &traffic->edges.items[i];
        const bool sends = is_selected[edge->src], receives = is_selected[edge->dst];
        if (sends || receives)
            traffic_add(sends && receives ? &split.within : sends ? &split.leaving : &split.entering, edge);
    }
    return split;
}

const double *messages_sizes(const Traffic *traffic, Arena *arena) {
    if (traffic->sizes || isnan(traffic->sent.bytes + traffic->sent.calls))
        return traffic->sizes;
    double *sizes = ARENA_NEW(arena, double, TRAFFIC_BINS);
    for (size_t i = 0; i < traffic->edges.count; i++) {
        const TrafficEdge *edge = &traffic->edges.items[i];
        if (edge->messages > 0)
            sizes[traffic_size_bin((uint64_t)CLAMP(edge->bytes / edge->messages, 0, 1e19))] += edge->messages;
    }
    return sizes;
}

bool messages_is_point_to_point(const ProfileEntry *entry) {
    return path_times_is_mpi(entry) && text_equal(entry->class.subgroup, "point-to-point");
}

static bool is_collective(const ProfileEntry *entry) {
    return path_times_is_mpi(entry) && text_equal(entry->class.subgroup, "collective");
}

static bool is_communication(const ProfileEntry *entry) {
    return is_collective(entry) || messages_is_point_to_point(entry) ||
           (path_times_is_mpi(entry) && text_equal(entry->class.subgroup, "one-sided"));
}

CollectiveShares messages_collectives(const Analysis *analysis, const Run *run, const Traffic *traffic) {
    const double bytes = traffic->sent.bytes + traffic->collective.bytes;
    CollectiveShares shares = {NAN, traffic->collective.bytes / bytes, .largest_share = NAN};
    const PathTimes *times = text_equal(traffic->region, REGION_ALL) ? path_times_read(analysis, run) : NULL;
    if (!times)
        return shares;
    const Profile *profile = times->profile;
    const TimeSpent spent = path_times_in(times, is_collective);
    shares.time_share = spent.total / path_times_in(times, is_communication).total;
    shares.longest = spent.top == NO_INDEX ? NULL : profile->entries.items[spent.top].region->name;
    const double *sent = profile_values(profile, analysis->store, "bytes_sent", analysis->arena).by_entry;
    double most = 0, to_all = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const char *name = profile->entries.items[i].region->name;
        if (!(sent[i] > 0) || !is_collective(&profile->entries.items[i]))
            continue;
        to_all += !fnmatch("MPI_Alltoall*", name, 0) || !fnmatch("MPI_Ialltoall*", name, 0) ? sent[i] : 0;
        shares.largest = sent[i] > most ? name : shares.largest;
        most = fmax(most, sent[i]);
    }
    // Another tool's profile may count a collective's bytes otherwise than its matrix does.
    if (!(most <= traffic->collective.bytes))
        shares.largest = NULL;
    shares.largest_share = shares.largest ? most / bytes : (double)NAN;
    shares.is_all_to_all = shares.largest && 2 * to_all > bytes;
    return shares;
}

static MessageCounts count_in_profile(const Analysis *analysis, const Profile *profile, double small_bytes) {
    const double *visits = profile_values(profile, analysis->store, "visits", analysis->arena).by_node;
    const double *sent = profile_values(profile, analysis->store, "bytes_sent", analysis->arena).by_node;
    MessageCounts counts = {0};
    for (size_t i = 0; i < profile->tree.nodes.count; i++) {
        if (!(sent[i] > 0 && visits[i] > 0 && messages_is_point_to_point(profile_entry_at(profile, i))))
            continue;
        counts.all += visits[i];
        counts.bytes += sent[i];
        counts.small += sent[i] / visits[i] < small_bytes ? visits[i] : 0;
    }
    return counts;
}

MessageCounts messages_count(const Analysis *analysis, const Run *run, const PathTimes *times, uint64_t small_bytes) {
    if (!run_has(run, TRAFFIC_DATASET))
        return times ? count_in_profile(analysis, times->profile, (double)small_bytes) : (MessageCounts){0};
    Arena scratch = {0};
    const Traffic traffic = traffic_read(analysis->store, &scratch, run->id, NULL);
    if (traffic.one_sided.calls > 0 && times) { // the sizes include them
        arena_free(&scratch);
        return count_in_profile(analysis, times->profile, (double)small_bytes);
    }
    const double *sizes = isnan(traffic.sent.bytes + traffic.sent.calls) ? NULL : messages_sizes(&traffic, &scratch);
    MessageCounts counts = sizes ? (MessageCounts){traffic.sent.calls, 0, traffic.sent.bytes} : (MessageCounts){0};
    for (size_t bin = 0; sizes && bin < traffic_size_bin(small_bytes); bin++)
        counts.small += sizes[bin];
    arena_free(&scratch);
    return counts;
}

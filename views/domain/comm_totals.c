// The tables below the matrix: where the traffic goes, and the sizes of the messages.
#include <math.h>

#include "base/hash.h"
#include "store/datasets/placement.h"
#include "views/domain/comm.h"
#include "views/widgets/table.h"

static void follow(const void *context, Spot spot, Link *link) {
    (void)spot;
    if (!comm_link(context, link))
        buffer_add(&link->message, "This key works in the matrix; g goes there.");
}

static Table *add_table(Page *page, const Comm *comm, const Column *columns) {
    Table *table = table_new(page, columns);
    table->is_fixed = true;
    table->block->context = comm;
    table->block->link = follow;
    return table;
}

static void total_add(TrafficTotal *total, const TrafficEdge *edge) {
    total->bytes += edge->bytes;
    total->calls += edge->messages;
}

// A zero, of the amounts that are known.
static TrafficTotal nothing_of(const Traffic *traffic) {
    return (TrafficTotal){0 * traffic->sent.bytes, 0 * traffic->sent.calls};
}

static void add_total(Table *table, const char *name, TrafficTotal total, TrafficTotal whole) {
    const double share = isnan(whole.bytes) ? total.calls / whole.calls : total.bytes / whole.bytes;
    table_row(table, hash_of_text(name));
    table_text(table, name);
    table_number(table, total.bytes);
    table_number(table, total.calls);
    table_number(table, total.calls > 0 ? total.bytes / total.calls : (double)NAN);
    table_number(table, share);
    table_number(table, share);
}

static void add_nodes(Build *build, const Traffic *traffic, Table *table, TrafficTotal whole) {
    const Placement placement = placement_read(build->store, build->arena, build->runs.items[0].id);
    bool is_placed = placement.rank_count >= (size_t)traffic->ranks;
    for (int rank = 0; is_placed && rank < traffic->ranks; rank++)
        is_placed = placement.ranks[rank].host_index != NO_INDEX;
    const TrafficTotal start = is_placed ? nothing_of(traffic) : (TrafficTotal){NAN, NAN};
    TrafficTotal within = start, between = start;
    for (size_t i = 0; is_placed && i < traffic->edges.count; i++) {
        const TrafficEdge *edge = &traffic->edges.items[i];
        const bool is_local = placement.ranks[edge->src].host_index == placement.ranks[edge->dst].host_index;
        total_add(is_local ? &within : &between, edge);
    }
    add_total(table, "  within nodes", within, whole);
    add_total(table, "  between nodes", between, whole);
}

static void add_selection(const Comm *comm, Table *table, TrafficTotal whole) {
    TrafficTotal inside = nothing_of(&comm->traffic), leaving = inside, entering = inside;
    for (size_t i = 0; i < comm->traffic.edges.count; i++) {
        const TrafficEdge *edge = &comm->traffic.edges.items[i];
        const bool sends = selection_has(&comm->selection, (size_t)edge->src);
        const bool receives = selection_has(&comm->selection, (size_t)edge->dst);
        if (sends || receives)
            total_add(sends && receives ? &inside : sends ? &leaving : &entering, edge);
    }
    add_total(table, "  within the selection", inside, whole);
    add_total(table, "  leaving the selection", leaving, whole);
    add_total(table, "  entering the selection", entering, whole);
}

void comm_add_totals(Build *build, const Comm *comm) {
    static const Column columns[] = {{"traffic", NULL, FORMAT_TEXT, COLUMN_LABEL},
                                     {"bytes", NULL, FORMAT_BYTES},
                                     {"messages", NULL, FORMAT_COUNT},
                                     {"mean_size", "mean size", FORMAT_BYTES, COLUMN_OPTIONAL},
                                     {"share", "%", FORMAT_PERCENT},
                                     {"bar", "", FORMAT_METER},
                                     {0}};
    const Traffic *traffic = &comm->traffic;
    const TrafficTotal whole = {traffic->sent.bytes + fmax(traffic->collective.bytes, 0),
                                traffic->sent.calls + fmax(traffic->collective.calls, 0)};
    Table *table = add_table(build->page, comm, columns);
    add_total(table, "point-to-point", traffic->sent, whole);
    add_nodes(build, traffic, table, whole);
    if (comm->selection.count > 0)
        add_selection(comm, table, whole);
    add_total(table, "collective calls", traffic->collective, whole);
}

// Each pair's messages in the bin of their mean size; NULL if that is unknown.
static const double *sizes_by_mean(const Traffic *traffic, Arena *arena) {
    if (isnan(traffic->sent.bytes + traffic->sent.calls))
        return NULL;
    double *sizes = ARENA_NEW(arena, double, TRAFFIC_BINS);
    for (size_t i = 0; i < traffic->edges.count; i++) {
        const TrafficEdge *edge = &traffic->edges.items[i];
        if (edge->messages > 0)
            sizes[traffic_size_bin((uint64_t)CLAMP(edge->bytes / edge->messages, 0, 1e19))] += edge->messages;
    }
    return sizes;
}

static const char *power_words(size_t exponent, Arena *arena) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    return arena_format(arena, "%d %s", 1 << exponent % 10, units[exponent / 10]);
}

void comm_add_sizes(Page *page, const Comm *comm) {
    const double *sizes = comm->traffic.sizes ? comm->traffic.sizes : sizes_by_mean(&comm->traffic, &page->arena);
    double total = 0, most = 0;
    size_t first = TRAFFIC_BINS, end = 0;
    for (size_t bin = 0; sizes && bin < TRAFFIC_BINS; bin++) {
        total += sizes[bin];
        most = fmax(most, sizes[bin]);
        first = sizes[bin] > 0 ? MIN_OF(first, bin) : first;
        end = sizes[bin] > 0 ? bin + 1 : end;
    }
    if (end == 0)
        return;
    const Column columns[] = {
        {"size", comm->traffic.sizes ? "message size" : "mean size of the pair", FORMAT_TEXT, COLUMN_LABEL},
        {"messages", NULL, FORMAT_COUNT},
        {"share", "%", FORMAT_PERCENT},
        {"bar", "", FORMAT_METER, .full = most},
        {0}};
    Table *table = add_table(page, comm, columns);
    for (size_t bin = first; bin < end; bin++) {
        table_row(table, bin);
        table_text(table, bin == 0 ? "empty"
                                   : arena_format(&page->arena, "%s to < %s", power_words(bin - 1, &page->arena),
                                                  power_words(bin, &page->arena)));
        table_number(table, sizes[bin]);
        table_number(table, sizes[bin] / total);
        table_number(table, sizes[bin]);
    }
}

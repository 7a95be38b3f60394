// The tables below the matrix: where the traffic goes, and the sizes of the messages.
#include <math.h>

#include "analysis/studies/communication/messages.h"
#include "base/hash.h"
#include "views/domain/comm.h"
#include "views/widgets/table.h"

static void follow(const void *context, Spot spot, Link *link) {
    (void)spot;
    if (!comm_link(context, link))
        buffer_add(&link->message, "This key works in the matrix; g goes there.");
}

static Table *add_table(Page *page, const CommPage *comm, const Column *columns) {
    Table *table = table_new(page, columns);
    table->is_fixed = true;
    table->block->context = comm;
    table->block->link = follow;
    return table;
}

typedef struct {
    const char *name;
    TrafficTotal total;
    double share;
} TrafficRow;

GETTER(mean_size, TrafficRow, cell_number(item->total.bytes / item->total.calls))

// Its share is of all traffic, with that of the collectives.
static void add_total(Table *table, const Traffic *traffic, const char *name, TrafficTotal total) {
    const double share = isnan(traffic->sent.bytes)
                             ? total.calls / (traffic->sent.calls + fmax(traffic->collective.calls, 0))
                             : total.bytes / (traffic->sent.bytes + fmax(traffic->collective.bytes, 0));
    table_add(table, hash_of_text(name), &(TrafficRow){name, total, share});
}

void comm_add_totals(Build *build, const CommPage *comm) {
    static const Column columns[] = {{"traffic", NULL, FORMAT_TEXT, COLUMN_LABEL, MEMBER(TrafficRow, name)},
                                     {"bytes", NULL, FORMAT_BYTES, MEMBER(TrafficRow, total.bytes)},
                                     {"messages", NULL, FORMAT_COUNT, MEMBER(TrafficRow, total.calls)},
                                     {"mean_size", "mean size", FORMAT_BYTES, COLUMN_OPTIONAL, mean_size},
                                     {"share", "%", FORMAT_PERCENT, MEMBER(TrafficRow, share)},
                                     {"bar", "", FORMAT_METER, MEMBER(TrafficRow, share)},
                                     {0}};
    const Traffic *traffic = &comm->traffic;
    const TrafficSplit hosts = messages_by_host(build->analysis, build->runs.items, traffic);
    Table *table = add_table(build->page, comm, columns);
    const TrafficTotal sent = traffic->sent, one_sided = traffic->one_sided;
    add_total(table, traffic, one_sided.calls > 0 ? "in the matrix" : "point-to-point", sent);
    if (one_sided.calls > 0) {
        add_total(table, traffic, "  point-to-point",
                  (TrafficTotal){sent.bytes - one_sided.bytes, sent.calls - one_sided.calls});
        add_total(table, traffic, "  one-sided", one_sided);
    }
    add_total(table, traffic, "  within nodes", hosts.within);
    add_total(table, traffic, "  between nodes", hosts.leaving);
    if (comm->selection.count > 0) {
        const TrafficSplit selected = messages_by_selection(traffic, comm->selection.is_selected);
        add_total(table, traffic, "  within the selection", selected.within);
        add_total(table, traffic, "  leaving the selection", selected.leaving);
        add_total(table, traffic, "  entering the selection", selected.entering);
    }
    add_total(table, traffic, "collective calls", traffic->collective);
}

static const char *power_words(size_t exponent, Arena *arena) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    return arena_format(arena, "%d %s", 1 << exponent % 10, units[exponent / 10]);
}

void comm_add_sizes(Page *page, const CommPage *comm) {
    const double *sizes = messages_sizes(&comm->traffic, &page->arena);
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
    const Column columns[] = {{"size", comm->traffic.sizes ? "message size" : "mean size of the pair", FORMAT_TEXT,
                               COLUMN_LABEL, MEMBER(TrafficRow, name)},
                              {"messages", NULL, FORMAT_COUNT, MEMBER(TrafficRow, total.calls)},
                              {"share", "%", FORMAT_PERCENT, MEMBER(TrafficRow, share)},
                              {"bar", "", FORMAT_METER, MEMBER(TrafficRow, total.calls), .full = most},
                              {0}};
    Table *table = add_table(page, comm, columns);
    for (size_t bin = first; bin < end; bin++) {
        const char *name = bin == 0 ? "empty"
                                    : arena_format(&page->arena, "%s to < %s", power_words(bin - 1, &page->arena),
                                                   power_words(bin, &page->arena));
        table_add(table, bin, &(TrafficRow){name, {NAN, sizes[bin]}, sizes[bin] / total});
    }
}

// The page of `links --link`: the pairs of ranks that load one link.
#include <string.h>

#include "base/text.h"
#include "views/domain/links.h"
#include "views/widgets/table.h"

static void follow_pair(const void *context, Spot spot, Link *link) {
    const Links *links = context;
    const size_t ranks[] = {links->pairs.items[spot.row].from, links->pairs.items[spot.row].to};
    selection_link(&links->selection, link, ranks, COUNT_OF(ranks));
}

typedef struct {
    size_t src, dst;
    Cell mark;
    const char *src_host, *dst_host;
    size_t hops;
    double bytes, share;
} RankPairRow;

bool links_show_pairs(Build *build, Links *links, const char *name) {
    const RunNetwork *net = &links->net;
    const char *comma = name + strcspn(name, ",");
    const size_t link =
        run_network_find_link(net, arena_slice(build->arena, name, (size_t)(comma - name)), comma + (*comma != 0));
    if (link == NO_INDEX)
        return error_set(build->error, "%s has no link %.80s; name its ends as FROM,TO", net->words, name);
    links->pairs = network_flows_over(&net->network, &net->flows, net->vertex_of, link, build->arena);
    build->page->title = links_name(links, link, build->arena);
    page_finding(build->page, "The link %s carries an estimated %s, from %zu pair%s of ranks.", build->page->title,
                 number_bytes(links->loads.estimated[link]).text, links->pairs.count, text_plural(links->pairs.count));
    static const Column columns[] = {
        {"src", NULL, FORMAT_INTEGER, COLUMN_ASCENDING, MEMBER(RankPairRow, src)},
        {"dst", NULL, FORMAT_INTEGER, COLUMN_ASCENDING | COLUMN_LABEL, MEMBER(RankPairRow, dst)},
        {"selected", "", .flags = COLUMN_SCREEN_ONLY | COLUMN_OPTIONAL, MEMBER(RankPairRow, mark)},
        {"src_node", "from node", MEMBER(RankPairRow, src_host)},
        {"dst_node", "to node", MEMBER(RankPairRow, dst_host)},
        {"hops", NULL, FORMAT_INTEGER, MEMBER(RankPairRow, hops)},
        {"bytes", NULL, FORMAT_BYTES, MEMBER(RankPairRow, bytes)},
        {"share", "% of link", FORMAT_PERCENT, MEMBER(RankPairRow, share)},
        {0}};
    Table *table = table_new(build->page, columns);
    table->sort = "bytes";
    table->block->context = links;
    table->block->link = follow_pair;
    for (size_t i = 0; i < links->pairs.count; i++) {
        const NetworkFlow flow = links->pairs.items[i];
        const bool is_selected =
            selection_has(&links->selection, flow.from) || selection_has(&links->selection, flow.to);
        table_add(table, (uint64_t)flow.from << 32 | flow.to,
                  &(RankPairRow){flow.from,
                                 flow.to,
                                 {NAN, is_selected ? SELECTION_MARK_TEXT : "", SELECTION_STYLE},
                                 net->hosts.items[net->host_of[flow.from]],
                                 net->hosts.items[net->host_of[flow.to]],
                                 network_hops(&net->network, net->vertex_of[flow.from], net->vertex_of[flow.to]),
                                 flow.bytes,
                                 flow.bytes / links->loads.estimated[link]});
    }
    return true;
}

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

bool links_show_pairs(Build *build, Links *links, const char *name) {
    const RunNetwork *run = &links->run;
    const char *comma = name + strcspn(name, ",");
    const size_t link = links_find(run, arena_slice(build->arena, name, (size_t)(comma - name)), comma + (*comma != 0));
    if (link == NO_INDEX)
        return error_set(build->error, "%s has no link %.80s; name its ends as FROM,TO", run->words, name);
    links->pairs = network_flows_over(&run->network, &run->flows, run->vertex_of, link, build->arena);
    build->page->title = links_name(links, link, build->arena);
    page_finding(build->page, "The link %s carries an estimated %s, from %zu pair%s of ranks.", build->page->title,
                 number_bytes(links->loads[link]).text, links->pairs.count, text_plural(links->pairs.count));
    Table *table = table_new(
        build->page, (const Column[]){{"src", .format = FORMAT_INTEGER, .flags = COLUMN_ASCENDING},
                                      {"dst", .format = FORMAT_INTEGER, .flags = COLUMN_ASCENDING | COLUMN_LABEL},
                                      {"selected", "", .flags = COLUMN_SCREEN_ONLY | COLUMN_OPTIONAL},
                                      {"src_node", "from node"},
                                      {"dst_node", "to node"},
                                      {"hops", .format = FORMAT_INTEGER},
                                      {"bytes", .format = FORMAT_BYTES},
                                      {"share", "% of link", .format = FORMAT_PERCENT},
                                      {0}});
    table->sort = "bytes";
    table->block->context = links;
    table->block->link = follow_pair;
    for (size_t i = 0; i < links->pairs.count; i++) {
        const NetworkFlow flow = links->pairs.items[i];
        const bool is_selected =
            selection_has(&links->selection, flow.from) || selection_has(&links->selection, flow.to);
        table_row(table, (uint64_t)flow.from << 32 | flow.to);
        table_number(table, flow.from);
        table_number(table, flow.to);
        table_text(table, is_selected ? SELECTION_MARK_TEXT : "")->style = SELECTION_STYLE;
        table_text(table, run->nodes.items[run->node_of[flow.from]]);
        table_text(table, run->nodes.items[run->node_of[flow.to]]);
        table_number(table, (double)network_hops(&run->network, run->vertex_of[flow.from], run->vertex_of[flow.to]));
        table_number(table, flow.bytes);
        table_number(table, flow.bytes / links->loads[link]);
    }
    return true;
}

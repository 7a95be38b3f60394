#include "views/domain/links.h"

#include "base/task.h"
#include "base/text.h"
#include "store/datasets/traffic.h"
#include "views/domain/network.h"
#include "views/widgets/table.h"

enum { FLOWS_PLACED_UNASKED = 8192 };

static void add_name(const Links *links, size_t link, const char *between, Buffer *out) {
    size_t from = 0, to = 0;
    network_link_ends(&links->net.network, link, &from, &to);
    run_network_add_name(&links->net, from, out);
    buffer_add(out, between);
    run_network_add_name(&links->net, to, out);
}

const char *links_name(const Links *links, size_t link, Arena *arena) {
    Buffer name = {0};
    add_name(links, link, " to ", &name);
    return buffer_into_arena(&name, arena);
}

void links_follow(const Links *links, size_t id, Link *link) {
    Arena scratch = {0};
    LIST(size_t) ranks = {0};
    if (link->key == SELECTION_TOGGLE && id != NO_INDEX) {
        const RunNetwork *net = &links->net;
        const NetworkFlows over = network_flows_over(&net->network, &net->flows, net->vertex_of, id, &scratch);
        for (size_t i = 0; i < 2 * over.count; i++)
            ARENA_PUSH(&scratch, &ranks, i % 2 ? over.items[i / 2].to : over.items[i / 2].from);
    }
    if (!selection_link(&links->selection, link, ranks.items, ranks.count) && id != NO_INDEX) {
        Buffer name = {0};
        add_name(links, id, ",", &name);
        link_open_here(link);
        link_set(link, "link", buffer_into_arena(&name, &scratch));
    }
    arena_free(&scratch);
}

void links_describe(const Links *links, size_t link, Buffer *out) {
    LinkLoad load;
    if (link == NO_INDEX || !link_loads_at(&links->loads, link, &load))
        return;
    add_name(links, link, " to ", out);
    buffer_format(out, ": %s estimated", number_bytes(load.estimated).text);
    if (!isnan(load.measured))
        buffer_format(out, ", %s measured", number_bytes(load.measured).text);
}

static void follow_row(const void *context, Spot spot, Link *link) {
    links_follow(context, ((const Links *)context)->loads.used.items[spot.row], link);
}

static void describe_row(const void *context, Spot spot, Buffer *out) {
    links_describe(context, ((const Links *)context)->loads.used.items[spot.row], out);
}

static Cell end_name(const void *item, const Column *column, Arena *arena) {
    Buffer name = {0};
    run_network_add_name(column->context, ((const LinkLoad *)item)->ends[column->at], &name);
    return cell_text(buffer_into_arena(&name, arena));
}

GETTER(selected_bytes, LinkLoad, cell_styled(cell_number(item->selected), SELECTION_STYLE))
GETTER(load_bar, LinkLoad, cell_styled(cell_number(item->estimated), ROLE_TEAL))

static void add_table(Page *page, const Links *links) {
    const LinkLoads *loads = &links->loads;
    const unsigned measured = loads->measured ? 0U : COLUMN_EXPORT_ONLY;
    const Column columns[] = {
        {"from", .get = end_name, .at = 0, .context = &links->net},
        {"to", .flags = COLUMN_LABEL, .get = end_name, .at = 1, .context = &links->net},
        {"cables", NULL, FORMAT_INTEGER, links->net.cables ? COLUMN_SPARE : COLUMN_EXPORT_ONLY,
         MEMBER(LinkLoad, cables)},
        {"estimated_bytes", "estimated", FORMAT_BYTES, MEMBER(LinkLoad, estimated)},
        {"share", "% of all", FORMAT_PERCENT, COLUMN_OPTIONAL, MEMBER(LinkLoad, share)},
        {"measured_bytes", "measured", FORMAT_BYTES, measured, MEMBER(LinkLoad, measured)},
        {"ratio", NULL, FORMAT_REAL, measured, MEMBER(LinkLoad, ratio)},
        {"selected_bytes", "selected", FORMAT_BYTES, loads->selected ? 0U : COLUMN_EXPORT_ONLY, selected_bytes},
        {"bar", "", FORMAT_METER, .get = load_bar,
         .full = loads->used.count ? loads->estimated[loads->used.items[0]] : 1},
        {0}};
    Table *table = table_new(page, columns);
    *table->block = (Block){table->block->widget,   table, .context = links, .link = follow_row, .detail = describe_row,
                            .explain = describe_row};
    table->block->is_hidden = loads->used.count == 0;
    page->data = table->block;
    LinkLoad load;
    for (size_t i = 0; i < loads->used.count && link_loads_at(loads, loads->used.items[i], &load); i++)
        table_add(table, loads->used.items[i], &load);
}

static void follow_host(const void *context, Spot spot, Link *link) {
    const Links *links = context;
    if (!selection_link_owned(&links->selection, link, links->net.host_of, links->net.rank_count, spot.row))
        buffer_add(&link->message, "No link carries this node's traffic; C shows it by rank.");
}

GETTER(selected_ranks, HostLoad, cell_styled(cell_number((double)item->selected), SELECTION_STYLE))

// Where no link is in use, the hosts take their place, so that there are still ranks to select and to hop with.
static void add_hosts(Page *page, const Links *links) {
    const Column columns[] = {
        {"node", .flags = COLUMN_LABEL, MEMBER(HostLoad, name)},
        {"ranks", NULL, FORMAT_INTEGER, MEMBER(HostLoad, ranks)},
        {"selected", NULL, FORMAT_INTEGER, links->selection.count ? 0U : COLUMN_EXPORT_ONLY, selected_ranks},
        {"bytes", "sent inside", FORMAT_BYTES, MEMBER(HostLoad, bytes)},
        {0}};
    const HostLoad *hosts = link_loads_by_host(&links->net, links->selection.is_selected, &page->arena);
    Table *table = table_new(page, columns);
    table->block->context = links;
    table->block->link = follow_host;
    for (size_t host = 0; host < links->net.hosts.count; host++)
        table_add(table, host, &hosts[host]);
}

static const char *suggestion(Build *build, const LinkLoads *loads) {
    if (loads->net->flows.count > FLOWS_PLACED_UNASKED && !options_given(build->options, "suggest"))
        return "--suggest looks for a better placement";
    const double suggested = run_network_improve(loads->net, build->arena).hop_bytes;
    if (suggested >= loads->hop_bytes)
        return "no better placement was found";
    return arena_format(build->arena, "`perfkin rankfile` saves %s of them",
                        number_percent(1 - suggested / loads->hop_bytes).text);
}

static bool build_links(Build *build) {
    Links *links = ARENA_NEW(build->arena, Links, 1);
    RunNetwork *net = &links->net;
    LinkLoads *loads = &links->loads;
    if (!run_network_read(build->analysis, build->runs.items, network_choice(build->options), net) ||
        !task_check(build->error) || !selection_read(build, net->rank_count, &links->selection))
        return false;
    page_context(build->page, "%s; %s", build->page->context, net->words);
    *loads = link_loads_route(build->analysis, net);
    if (options_given(build->options, "link"))
        return links_show_pairs(build, links, options_text(build->options, "link"));
    const char *shown = options_text(build->options, "show");
    if (!loads->measured && !text_equal(shown, "estimated"))
        return error_set(build->error,
                         net->choice.region
                             ? "measured traffic is that of the whole run; leave out --region or --show"
                             : "there is no measured traffic to show; import a link-traffic table with --into");
    link_loads_rank(build->analysis, loads, links->selection.count ? links->selection.is_selected : NULL);
    if (!task_check(build->error))
        return false;
    const char *warning = run_network_warning(net, build->arena);
    if (*warning && loads->hop_bytes > 0 && loads->used.count)
        page_finding(build->page, "%sOf the rest, %s carries most: %s.", warning,
                     links_name(links, loads->used.items[0], build->arena),
                     number_bytes(loads->estimated[loads->used.items[0]]).text);
    else if (*warning)
        page_finding(build->page, "%sNo other byte leaves its node.", warning);
    else if (loads->hop_bytes > 0 && loads->used.count)
        page_finding(build->page, "The hottest link, %s, carries %s. Hop-bytes are %s, %.2f hops a byte; %s.",
                     links_name(links, loads->used.items[0], build->arena),
                     number_bytes(loads->estimated[loads->used.items[0]]).text, number_bytes(loads->hop_bytes).text,
                     loads->hop_bytes / net->bytes, suggestion(build, loads));
    else
        page_finding(build->page, "No %sbyte leaves its node; --ranks-per-node shows the run spread over more nodes.",
                     net->share < 1 && net->hosts.count > 1 ? "point-to-point " : "");
    if (loads->used.count == 0)
        add_hosts(build->page, links);
    else if (net->network.dimension_count)
        links_add_map(build->page, links, shown);
    add_table(build->page, links);
    return true;
}

const View links_view = {
    .name = "links",
    .summary = "route the traffic over a torus, mesh or fat tree, and find the hot links",
    .manual = "Estimates the bytes on each directed link, and shows them beside imported measurements. A torus or mesh "
              "comes from the options or from the run's tag torus or mesh, and a fat tree from Slurm's topology.conf; "
              "without any, the nodes share one switch. Routes cross the first dimension first, by the shorter way "
              "round, and forwards at a tie. `perfkin rankfile` writes the better placement.\n\n"
              "CSV has from, to, cables, estimated_bytes, share, measured_bytes, ratio (measured / estimated) and "
              "selected_bytes. With --link it has src, dst, src_node, dst_node, hops, bytes and share.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = TRAFFIC_DATASET,
    .lack = "a communication matrix; record an MPI run, or import one",
    .options =
        (const Option[]){
            NETWORK_OPTIONS,
            {"show", OPTION_CHOICE, "estimated|measured|ratio", "estimated", "what the map shows", .key = 'v'},
            {"suggest", OPTION_FLAG, .help = "look for a better placement, however large the run", .key = 'S'},
            {"link", OPTION_TEXT, "FROM,TO", .help = "list the pairs of ranks that load this link"},
            {0},
        },
    .shared_options = selection_options,
    .keys =
        (const ViewKey[]){{LINK_ENTER, "pairs", "list the pairs of ranks that load this link"}, SELECTION_KEYS, {0}},
    .build = build_links,
};

#include "views/domain/links.h"

#include "analysis/maths/mapping.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/network.h"
#include "store/datasets/traffic.h"
#include "views/widgets/table.h"

enum { FLOWS_PLACED_UNASKED = 8192 };

static void add_name(const Links *links, size_t link, const char *between, Buffer *out) {
    size_t from = 0, to = 0;
    network_link_ends(&links->run.network, link, &from, &to);
    network_add_vertex_name(&links->run, from, out);
    buffer_add(out, between);
    network_add_vertex_name(&links->run, to, out);
}

const char *links_name(const Links *links, size_t link, Arena *arena) {
    Buffer name = {0};
    add_name(links, link, " to ", &name);
    return buffer_into_arena(&name, arena);
}

size_t links_find(const RunNetwork *run, const char *from, const char *to) {
    const size_t a = network_find_vertex(run, from), b = network_find_vertex(run, to);
    return a == NO_INDEX || b == NO_INDEX ? NO_INDEX : network_link_between(&run->network, a, b);
}

double links_measured(const Links *links, size_t link) {
    return links->measured ? links->measured[link] : (double)NAN;
}

double links_ratio(const Links *links, size_t link) {
    return links->loads[link] > 0 ? links_measured(links, link) / links->loads[link] : (double)NAN;
}

static void read_measured(Build *build, Links *links) {
    LIST(MeasuredLink) rows;
    DATASET_READ(build->store, build->arena, build->runs.items[0].id, &link_traffic_dataset, &rows);
    if (!rows.count || options_given(build->options, "region"))
        return;
    const size_t limit = network_link_limit(&links->run.network);
    links->measured = ARENA_NEW(build->arena, double, limit);
    for (size_t link = 0; link < limit; link++)
        links->measured[link] = NAN;
    size_t strays = 0, stray = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t link = links_find(&links->run, rows.items[i].from, rows.items[i].to);
        if (link != NO_INDEX && !isnan(rows.items[i].bytes))
            links->measured[link] = fmax(links->measured[link], 0) + rows.items[i].bytes;
        else if (link == NO_INDEX && !strays++)
            stray = i;
    }
    if (strays)
        page_note(build->page, "Left out: %zu measured link%s that %s lacks, such as %s to %s.", strays,
                  text_plural(strays), links->run.words, rows.items[stray].from, rows.items[stray].to);
}

void links_follow(const Links *links, size_t id, Link *link) {
    Arena scratch = {0};
    LIST(size_t) ranks = {0};
    if (link->key == SELECTION_TOGGLE && id != NO_INDEX) {
        const RunNetwork *run = &links->run;
        const NetworkFlows over = network_flows_over(&run->network, &run->flows, run->vertex_of, id, &scratch);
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
    if (link == NO_INDEX)
        return;
    add_name(links, link, " to ", out);
    buffer_format(out, ": %s estimated", number_bytes(links->loads[link]).text);
    if (!isnan(links_measured(links, link)))
        buffer_format(out, ", %s measured", number_bytes(links_measured(links, link)).text);
}

static void follow_row(const void *context, Spot spot, Link *link) {
    links_follow(context, ((const Links *)context)->used.items[spot.row], link);
}

static void describe_row(const void *context, Spot spot, Buffer *out) {
    links_describe(context, ((const Links *)context)->used.items[spot.row], out);
}

static void add_table(Build *build, const Links *links, double hop_bytes) {
    const double hottest = links->used.count ? links->loads[links->used.items[0]] : 1;
    const unsigned measured = links->measured ? 0U : COLUMN_EXPORT_ONLY;
    Table *table = table_new(
        build->page,
        (const Column[]){
            {"from"},
            {"to", .flags = COLUMN_LABEL},
            {"cables", .format = FORMAT_INTEGER, .flags = links->run.cables ? COLUMN_SPARE : COLUMN_EXPORT_ONLY},
            {"estimated_bytes", "estimated", .format = FORMAT_BYTES},
            {"share", "% of all", .format = FORMAT_PERCENT, .flags = COLUMN_OPTIONAL},
            {"measured_bytes", "measured", .format = FORMAT_BYTES, .flags = measured},
            {"ratio", .format = FORMAT_REAL, .flags = measured},
            {"selected_bytes", "selected", .format = FORMAT_BYTES, .flags = links->selected ? 0U : COLUMN_EXPORT_ONLY},
            {"bar", "", .format = FORMAT_METER, .full = hottest},
            {0}});
    *table->block = (Block){table->block->widget,   table, .context = links, .link = follow_row, .detail = describe_row,
                            .explain = describe_row};
    table->block->is_hidden = links->used.count == 0;
    build->page->data = table->block;
    for (size_t i = 0; i < links->used.count; i++) {
        const size_t link = links->used.items[i];
        size_t ends[2] = {0};
        network_link_ends(&links->run.network, link, &ends[0], &ends[1]);
        table_row(table, link);
        for (size_t end = 0; end < 2; end++) {
            Buffer name = {0};
            network_add_vertex_name(&links->run, ends[end], &name);
            table_text(table, buffer_into_arena(&name, build->arena));
        }
        const size_t cables = links->run.cables ? links->run.cables[link / 2] : 1;
        table_number(table, (double)cables);
        table_number(table, links->loads[link]);
        table_number(table, links->loads[link] / hop_bytes);
        table_number(table, links_measured(links, link));
        table_number(table, links_ratio(links, link));
        table_number(table, links->selected ? links->selected[link] : (double)NAN)->style = SELECTION_STYLE;
        table_number(table, links->loads[link])->style = ROLE_TEAL;
    }
}

static void follow_node(const void *context, Spot spot, Link *link) {
    const Links *links = context;
    Arena scratch = {0};
    LIST(size_t) ranks = {0};
    for (size_t rank = 0; rank < links->run.rank_count; rank++)
        if (links->run.node_of[rank] == spot.row)
            ARENA_PUSH(&scratch, &ranks, rank);
    if (!selection_link(&links->selection, link, ranks.items, ranks.count))
        buffer_add(&link->message, "No link carries this node's traffic; C shows it by rank.");
    arena_free(&scratch);
}

// Where no link is in use, the nodes take their place, so that there are still ranks to select and to hop with.
static void add_nodes(Build *build, const Links *links) {
    const RunNetwork *run = &links->run;
    struct {
        double ranks, selected, bytes;
    } *nodes = arena_alloc(build->arena, run->nodes.count, sizeof *nodes);
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        nodes[run->node_of[rank]].ranks++;
        nodes[run->node_of[rank]].selected += selection_has(&links->selection, rank);
    }
    for (size_t i = 0; i < run->flows.count; i++)
        nodes[run->node_of[run->flows.items[i].from]].bytes += run->flows.items[i].bytes;
    Table *table = table_new(build->page, (const Column[]){{"node", .flags = COLUMN_LABEL},
                                                           {"ranks", .format = FORMAT_INTEGER},
                                                           {"selected", .format = FORMAT_INTEGER,
                                                            .flags = links->selected ? 0U : COLUMN_EXPORT_ONLY},
                                                           {"bytes", "sent inside", .format = FORMAT_BYTES},
                                                           {0}});
    table->block->context = links;
    table->block->link = follow_node;
    for (size_t node = 0; node < run->nodes.count; node++) {
        table_row(table, node);
        table_text(table, run->nodes.items[node]);
        table_number(table, nodes[node].ranks);
        table_number(table, nodes[node].selected)->style = SELECTION_STYLE;
        table_number(table, nodes[node].bytes);
    }
}

static const char *suggestion(Build *build, const RunNetwork *run, double hop_bytes) {
    if (run->flows.count > FLOWS_PLACED_UNASKED && !options_given(build->options, "suggest"))
        return "--suggest looks for a better placement";
    const size_t *places = mapping_suggest(&run->network, &run->flows, run->vertex_of, run->rank_count, build->arena);
    const double suggested = network_hop_bytes_at(run, places, build->arena);
    if (suggested >= hop_bytes)
        return "no better placement was found";
    return arena_format(build->arena, "`perfkin rankfile` saves %s of them",
                        number_percent(1 - suggested / hop_bytes).text);
}

static int compare_loads(const void *left, const void *right, const void *context) {
    const double *loads = context;
    return COMPARE(loads[*(const size_t *)right], loads[*(const size_t *)left]);
}

static void route_selection(Build *build, Links *links) {
    const RunNetwork *run = &links->run;
    NetworkFlows flows = {0};
    for (size_t i = 0; i < run->flows.count; i++)
        if (selection_has(&links->selection, run->flows.items[i].from) ||
            selection_has(&links->selection, run->flows.items[i].to))
            ARENA_PUSH(build->arena, &flows, run->flows.items[i]);
    links->selected = network_loads(&run->network, &flows, run->vertex_of, build->arena);
}

static bool build_links(Build *build) {
    Links *links = ARENA_NEW(build->arena, Links, 1);
    const RunNetwork *run = &links->run;
    if (!network_read(build, &links->run) || !task_check(build->error) ||
        !selection_read(build, run->rank_count, &links->selection))
        return false;
    page_context(build->page, "%s; %s", build->page->context, run->words);
    links->loads = network_loads(&run->network, &run->flows, run->vertex_of, build->arena);
    read_measured(build, links);
    page_note(build->page, "Estimates are of point-to-point bytes on fixed routes, without collectives.");
    analysis_note_runs(build->analysis, build->runs.items, 1, TRAFFIC_DATASET);
    if (options_given(build->options, "link"))
        return links_show_pairs(build, links, options_text(build->options, "link"));
    links->shown = options_text(build->options, "show");
    if (!links->measured && !text_equal(links->shown, "estimated"))
        return error_set(build->error,
                         options_given(build->options, "region")
                             ? "measured traffic is that of the whole run; leave out --region or --show"
                             : "there is no measured traffic to show; import a link-traffic table with --into");
    if (links->selection.count)
        route_selection(build, links);
    for (size_t link = 0; link < network_link_limit(&run->network); link++)
        if (links->loads[link] > 0 || !isnan(links_measured(links, link)))
            ARENA_PUSH(build->arena, &links->used, link);
    memory_sort(links->used.items, links->used.count, sizeof(size_t), compare_loads, links->loads);
    const double hop_bytes = network_hop_bytes(&run->network, &run->flows, run->vertex_of);
    if (!task_check(build->error))
        return false;
    if (hop_bytes > 0 && links->used.count)
        page_finding(build->page, "The hottest link, %s, carries %s. Hop-bytes are %s, %.2f hops a byte; %s.",
                     links_name(links, links->used.items[0], build->arena),
                     number_bytes(links->loads[links->used.items[0]]).text, number_bytes(hop_bytes).text,
                     hop_bytes / run->bytes, suggestion(build, run, hop_bytes));
    else
        page_finding(build->page, "No byte leaves its node; --ranks-per-node shows the run spread over more nodes.");
    if (run->network.dimension_count && links->used.count)
        links_add_map(build, links);
    if (links->used.count == 0)
        add_nodes(build, links);
    add_table(build, links, hop_bytes);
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

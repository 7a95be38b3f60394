#include "views/domain/comm.h"

#include <math.h>

#include "analysis/studies/communication/messages.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"

enum { KEY_REGION = 'R' };

static const char *const amount_names[COMM_AMOUNTS] = {"bytes", "messages", "size"};

double comm_amount(const TrafficEdge *edge, CommAmount amount) {
    if (amount == COMM_SIZE)
        return edge->messages > 0 ? edge->bytes / edge->messages : (double)NAN;
    return amount == COMM_BYTES ? edge->bytes : edge->messages;
}

const char *comm_amount_words(const TrafficEdge *edge, Arena *arena) {
    const char *messages =
        arena_format(arena, "%s message%s", number_count(edge->messages).text, edge->messages == 1 ? "" : "s");
    if (isnan(edge->bytes))
        return messages;
    const bool has_both = !isnan(edge->messages);
    return arena_format(arena, "%s%s%s", number_bytes(edge->bytes).text, has_both ? " in " : "",
                        has_both ? messages : "");
}

bool comm_link(const CommPage *comm, Link *link) {
    if (link->key != KEY_REGION)
        return selection_link(&comm->selection, link, NULL, 0);
    size_t next = 0;
    for (size_t i = 0; i < comm->regions.count; i++)
        if (text_equal(comm->regions.items[i], comm->traffic.region))
            next = i + 1;
    if (comm->regions.count == 0) {
        buffer_add(&link->message, "This run has no marked region with traffic; perfkin.h marks regions.");
        return true;
    }
    link_change(link);
    link_set(link, "region", next < comm->regions.count ? comm->regions.items[next] : NULL);
    return true;
}

static bool read_traffic(Build *build, CommPage *comm) {
    const Run *run = &build->runs.items[0];
    const char *region = options_text(build->options, "region");
    comm->regions = traffic_regions(build->store, build->arena, run->id);
    comm->traffic = traffic_read(build->store, build->arena, run->id, region);
    if (comm->traffic.ranks > 0)
        return true;
    if (!region)
        return error_set(build->error, "the traffic of %s cannot be read; record or import it again", run->label);
    Buffer names = {0};
    for (size_t i = 0; i < comm->regions.count; i++)
        buffer_format(&names, ", %s", comm->regions.items[i]);
    return error_usage(build->error, "%s has no traffic in a region '%s'; it has " REGION_ALL "%s", run->label, region,
                       buffer_into_arena(&names, build->arena));
}

static bool choose_amount(Build *build, CommPage *comm) {
    const TrafficTotal sent = comm->traffic.sent;
    const bool is_known[COMM_AMOUNTS] = {!isnan(sent.bytes), !isnan(sent.calls), !isnan(sent.bytes + sent.calls)};
    comm->amount = is_known[COMM_BYTES] ? COMM_BYTES : COMM_MESSAGES;
    for (CommAmount amount = 0; amount < COMM_AMOUNTS; amount++) {
        if (is_known[amount])
            page_add_step(build->page, "by", amount_names[amount]);
        if (options_is(build->options, "by", amount_names[amount]))
            comm->amount = amount;
    }
    return is_known[comm->amount] || !options_given(build->options, "by") ||
           error_set(build->error, "the %s of %s are not known; add them with `perfkin import --into`",
                     is_known[COMM_BYTES] ? "message counts" : "bytes", build->runs.items[0].label);
}

static bool choose_window(Build *build, CommPage *comm) {
    const int ranks = comm->traffic.ranks;
    const double src = fmax(options_number(build->options, "src"), 0);
    const double dst = fmax(options_number(build->options, "dst"), 0);
    if (fmax(src, dst) >= ranks)
        return error_usage(build->error, "%s has only the ranks 0 to %d; lower --src and --dst",
                           build->runs.items[0].label, ranks - 1);
    const double span = options_number(build->options, "span");
    const int side = (int)(isnan(span) ? ranks - fmax(src, dst) : fmin(span, ranks));
    comm->window = (CommWindow){MIN_OF((int)src, ranks - side), MIN_OF((int)dst, ranks - side), side};
    return true;
}

// `amount` names what the matrix holds.
static void add_pattern(Buffer *out, const CommPage *comm, const char *amount, Arena *arena) {
    const Traffic *traffic = &comm->traffic;
    const Pattern *pattern = &comm->pattern;
    size_t pairs = 0;
    for (size_t i = 0; i < traffic->edges.count; i++)
        pairs += traffic->edges.items[i].src != traffic->edges.items[i].dst;
    if (pairs == 0)
        buffer_add(out, "No rank sends to another, only to itself.");
    else if (traffic->ranks == 2)
        buffer_format(out, "%s; two ranks show no pattern.",
                      pairs == 2 ? "Both ranks send to each other" : "Only one rank sends to the other");
    else if (pattern->kind == PATTERN_NONE)
        buffer_format(out, "No known pattern: a rank sends to %s of the %d ranks on average.",
                      number_fixed((double)pairs / traffic->ranks, 1).text, traffic->ranks);
    else if (pattern->share < 0.995)
        buffer_format(out, "%.0f%% of the %s follow one pattern: %s.", 100 * pattern->share, amount,
                      pattern_describe(pattern, arena));
    else
        buffer_format(out, "The pattern is %s%s.",
                      pattern->kind == PATTERN_ALL_TO_ALL || pattern->kind == PATTERN_MASTER_WORKERS ? "" : "a ",
                      pattern_describe(pattern, arena));
}

static void add_collective_bytes(Buffer *out, const CollectiveShares *shares) {
    if (shares->is_all_to_all)
        buffer_add(out, "The pattern is all-to-all: ");
    if (shares->largest)
        buffer_format(out, "%s carries %s of the bytes", shares->largest, number_percent(shares->largest_share).text);
    else
        buffer_add(out, "Most bytes go through collectives");
}

// What takes most time comes first, then what carries most bytes.
static void state_finding(Build *build, const CommPage *comm) {
    const Traffic *traffic = &comm->traffic;
    const CollectiveShares shares = messages_collectives(build->analysis, build->runs.items, traffic);
    const bool is_mostly_collective = shares.byte_share > 0.5;
    const char *amount = isnan(traffic->sent.bytes) ? "messages"
                         : shares.byte_share > 0.01 ? "matrix's bytes"
                                                    : "bytes";
    Buffer text = {0};
    if (shares.time_share > 0.5 && shares.longest)
        buffer_format(&text, "Collectives take %s of the time in communication, led by %s. ",
                      number_percent(shares.time_share).text, shares.longest);
    else if (shares.time_share < 0.5 && is_mostly_collective && traffic->edges.count)
        buffer_format(&text, "Calls between pairs take %s of the time in communication. ",
                      number_percent(1 - shares.time_share).text);
    if (is_mostly_collective)
        add_collective_bytes(&text, &shares);
    if (traffic->edges.count == 0 && is_mostly_collective)
        buffer_add(&text, "; no point-to-point message was sent.");
    else if (traffic->edges.count == 0)
        buffer_format(&text, "No point-to-point message was sent%s.",
                      traffic->collective.calls > 0 ? "; the ranks talk through collectives alone" : "");
    else if (is_mostly_collective)
        buffer_format(&text, "; the matrix holds only %s.", number_percent(1 - shares.byte_share).text);
    else
        add_pattern(&text, comm, amount, build->arena);
    if (is_mostly_collective && comm->pattern.kind != PATTERN_NONE)
        buffer_format(&text, " Its pattern: %s.", pattern_describe(&comm->pattern, build->arena));
    page_finding(build->page, "%s", buffer_into_arena(&text, build->arena));
    page_context(build->page, "%s, %s", build->runs.items[0].label,
                 comm_amount_words(&(TrafficEdge){0, 0, traffic->sent.bytes, traffic->sent.calls}, build->arena));
}

static void name_page(Build *build, const CommPage *comm) {
    const CommWindow *window = &comm->window;
    Buffer title = {0};
    if (!text_equal(comm->traffic.region, REGION_ALL))
        buffer_add(&title, comm->traffic.region);
    if (window->span < comm->traffic.ranks) {
        buffer_separate(&title, ", ");
        buffer_format(&title, "%d-%d to %d-%d", window->src, window->src + window->span - 1, window->dst,
                      window->dst + window->span - 1);
    }
    if (title.length > 0)
        build->page->title = buffer_into_arena(&title, build->arena);
}

static bool build_comm(Build *build) {
    CommPage *comm = ARENA_NEW(build->arena, CommPage, 1);
    if (!read_traffic(build, comm) || !choose_amount(build, comm) || !choose_window(build, comm) ||
        !selection_read(build, (size_t)comm->traffic.ranks, &comm->selection))
        return false;
    comm->pattern = pattern_find(&comm->traffic.edges, comm->traffic.ranks);
    if (!task_check(build->error))
        return false;
    name_page(build, comm);
    state_finding(build, comm);
    analysis_note_runs(build->analysis, build->runs.items, 1, TRAFFIC_DATASET);
    if (comm->traffic.edges.count > 0)
        comm_add_matrix(build->page, comm);
    comm_add_totals(build, comm);
    comm_add_sizes(build->page, comm);
    comm_add_edges(build->page, comm);
    return true;
}

const View comm_view = {
    .name = "comm",
    .summary = "show who sent how much to whom, and name the pattern",
    .manual =
        "The application's point-to-point messages and one-sided transfers, with the ranks that the data leave down, "
        "and those that they reach across. Where the "
        "ranks do not fit, a cell adds up a block of them and is labelled by the first. Colours, and the digits 1 to "
        "7 of narrow cells, rise on a logarithmic scale; a dot means that nothing was sent. Below the matrix are the "
        "totals (point-to-point and collective, within and between nodes, the selection's) and the message sizes.\n\n"
        "The finding names a stencil of 1 to 3 dimensions and its grid, a ring, an all-to-all, master and workers, or "
        "a butterfly. A grid's first number is the axis along which ranks are consecutive. Where collectives take most "
        "of the time or carry most of the bytes, it says that first.\n\n"
        "CSV has a row for each pair that talks, with the columns src, dst, bytes and messages; `perfkin import` "
        "reads it back.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = TRAFFIC_DATASET,
    .lack = "a communication matrix; record an MPI program, or import one",
    .tab = '9',
    .options =
        (const Option[]){
            {"by", OPTION_CHOICE, "bytes|messages|size", .help = "show bytes, messages, or their mean size"},
            {"region", OPTION_TEXT, "NAME", .help = "show only what was sent in this marked region"},
            {"src", OPTION_INTEGER, "RANK", .help = "start the rows at this sender", .maximum = INT32_MAX},
            {"dst", OPTION_INTEGER, "RANK", .help = "start the columns at this receiver", .maximum = INT32_MAX},
            {"span", OPTION_INTEGER, "N", .help = "show this many ranks each way", .minimum = 1, .maximum = INT32_MAX},
            {0},
        },
    .shared_options = selection_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "zoom", "open the block under the cursor; on one pair, the domain"},
                              {'+', "in", "zoom in by half, around the cursor"},
                              {'-', "out", "zoom out"},
                              {'0', NULL, "show the whole matrix"},
                              {KEY_REGION, "region", "show the next marked region, or the whole run again"},
                              SELECTION_KEYS,
                              {0}},
    .steps = "amount",
    .build = build_comm,
};

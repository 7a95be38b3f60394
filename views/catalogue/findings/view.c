#include "base/text.h"
#include "views/catalogue/findings/findings.h"
#include "views/efficiency/series.h"
#include "views/widgets/finding_list.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { SUMMARY_KEY = 's' };

static const Finding *finding_at(const void *context, Spot spot) {
    return &((const Findings *)context)->found.items[spot.row];
}

static void add_command(Buffer *out, const Finding *finding) {
    Route route;
    findings_route(finding, &route);
    route_add_command(out, &route);
    route_free(&route);
}

static void open_summary(const void *run, Spot spot, Link *link) {
    (void)spot;
    link_open(link, "summary");
    link_add_run(link, ((const Run *)run)->id);
}

static void follow_key(const void *context, Spot spot, Link *link) {
    const Finding *finding = finding_at(context, spot);
    if (link->key == SUMMARY_KEY) {
        open_summary(finding->run, spot, link);
        return;
    }
    link->kind = LINK_OPEN;
    findings_route(finding, &link->route);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    buffer_add(out, "Enter: ");
    add_command(out, finding_at(context, spot));
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Finding *finding = finding_at(context, spot);
    buffer_format(out, "%s\n%s\n\n%s\n\n", finding->sentence, finding->evidence, finding->formula);
    if (finding->kind == FINDING_LOSS)
        buffer_format(out,
                      "%s\nThe bound holds if the loss went away wholly and all else stayed as it is. Gains that "
                      "overlap cannot be added.\n\n",
                      finding->gain);
    buffer_format(out, "This is the rule %s of perfkin-metrics(7).", finding->rule);
}

static Cell command_cell(const void *finding, const Column *column, Arena *arena) {
    Buffer command = {0};
    (void)column;
    add_command(&command, finding);
    return cell_text(buffer_into_arena(&command, arena));
}

GETTER(order_cell, Finding, cell_number((double)(item - (const Finding *)column->context) + 1))
GETTER(run_cell, Finding, cell_text(item->run->label))
GETTER(kind_cell, Finding, cell_text((const char *const[]){"doubt", "loss", "advice"}[item->kind]))

static void add_data(Page *page, const Findings *findings) {
    const Column columns[] = {
        {"order", .format = FORMAT_INTEGER, .get = order_cell, .context = findings->found.items},
        {"run", .get = run_cell},
        {"rule", MEMBER(Finding, rule)},
        {"kind", .get = kind_cell},
        {"finding", MEMBER(Finding, sentence)},
        {"evidence", MEMBER(Finding, evidence)},
        {"gain_s", .format = FORMAT_REAL, MEMBER(Finding, gain_s)},
        {"gain_share", .format = FORMAT_REAL, MEMBER(Finding, gain_share)},
        {"command", .get = command_cell},
        {0},
    };
    Table *data = table_new_data(page, columns);
    data->block->context = findings;
    for (size_t i = 0; i < findings->found.count; i++)
        table_add(data, i, &findings->found.items[i]);
}

const Findings *findings_of_page(const Page *page) {
    return page->data->context;
}

static void add_coverage(Build *build, const Findings *findings) {
    Prose *prose = prose_new(build->page);
    if (*findings->passed)
        prose_add(prose, "Found fine", "%s", findings->passed);
    for (size_t i = 0; i < findings->unchecked.count; i++)
        prose_add(prose, i ? " " : "Not checked", "%s: needs %s", findings->unchecked.items[i].topic,
                  findings->unchecked.items[i].lack)
            ->style = ROLE_DIM;
    prose->block->is_hidden = prose->entries.count == 0;
    prose->block->context = &build->runs.items[build->runs.count - 1];
    prose->block->link = open_summary;
}

static bool build_findings(Build *build) {
    const Findings *findings = findings_gather(build);
    if (!findings)
        return false;
    page_finding(build->page, "%s", findings->headline);
    FindingList listed = {0};
    for (const Finding *finding = findings->found.items; finding < findings->found.items + findings->found.count;
         finding++)
        ARENA_PUSH(build->arena, &listed,
                   (ListedFinding){finding->sentence, finding->evidence, finding->gain, finding->kind == FINDING_DOUBT,
                                   finding->run->id});
    Block *list = finding_list_new(build->page, listed);
    list->is_hidden = findings->found.count == 0;
    list->context = findings;
    list->link = follow_key;
    list->detail = describe;
    list->explain = explain;
    add_coverage(build, findings);
    add_data(build->page, findings);
    return true;
}

const View findings_view = {
    .name = "findings",
    .summary = "say what to fix first in a run or a series",
    .manual =
        "A few sentences on what stands out, each with its evidence and the view that shows it. Reasons to doubt "
        "the measurement come first, then the losses by an upper bound on the time that could be won, then "
        "advice, such as the hot spot. Gains are shares of the wall time; those that overlap say so, and cannot be "
        "added. Below them is what was found fine, and what "
        "could not be checked for lack of data.\n\n"
        "A series is judged at its largest scale, and repeats by their medians, as in pop and scaling. "
        "perfkin-metrics(7) has each rule's bound, and the thresholds, which a file findings.rules can change.\n\n"
        "CSV has the columns order, run, rule, kind (doubt, loss or advice), finding, evidence, gain_s, "
        "gain_share and command.",
    .subject = VIEW_OF_RUNS,
    .options = (const Option[]){SERIES_SCALING_OPTIONS, {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "show", "open the view that shows the finding"},
                              {SUMMARY_KEY, "summary", "open the run's summary"},
                              {0}},
    .build = build_findings,
};

#include "views/hardware/portability/portability.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "store/datasets/portability.h"
#include "views/profile_display.h"
#include "views/widgets/table.h"

static const PageAnswer answers[] = {
    {'h', "higher is better, as for a bandwidth or a figure of merit", PORTABILITY_BETTER, "higher"},
    {'l', "lower is better, as for a time", PORTABILITY_BETTER, "lower"},
    {'p', "they are efficiencies already, in percent", PORTABILITY_UNIT, "%"},
};

static void answer(const void *context, Spot spot, Link *link) {
    const PageQuestion *question = context;
    if (link->key != LINK_ENTER)
        return;
    link->kind = LINK_COMMAND;
    words_add(&link->command, "set");
    for (size_t i = 0; i < question->runs.count; i++)
        words_format(&link->command, "%" PRId64, question->runs.items[i].id);
    words_format(&link->command, "%s=%s", answers[spot.row].key, answers[spot.row].value);
}

static void describe_answer(const void *context, Spot spot, Buffer *out) {
    (void)context;
    buffer_format(out, "Enter chooses this, and remembers it as the tag %s=%s.", answers[spot.row].key,
                  answers[spot.row].value);
}

// About one application at a time, since the answers may differ.
static void ask(Build *build, const RunList *undecided, bool is_alone) {
    Arena *arena = build->arena;
    PageQuestion *question = ARENA_NEW(arena, PageQuestion, 1);
    const char *app = undecided->items[0].app;
    for (size_t i = 0; i < undecided->count; i++)
        if (text_equal(undecided->items[i].app, app))
            ARENA_PUSH(arena, &question->runs, undecided->items[i]);
    const size_t others = undecided->count - question->runs.count;
    question->text = arena_format(arena, "Is higher or lower better in %s? Its table does not say.", app);
    question->remedy = arena_format(
        arena,
        "the table of %s%s does not say whether higher or lower is better; add --better higher, "
        "--better lower or, for percentages of a peak, --unit %%; `perfkin set %" PRId64 " better=lower` remembers it",
        app, others ? arena_format(arena, ", like %zu more,", others) : "", undecided->items[0].id);
    question->answers = answers;
    question->answer_count = COUNT_OF(answers);
    question->is_blocking = is_alone;
    build->page->question = question;
    static const Column columns[] = {{"answer", "", .flags = COLUMN_LABEL, MEMBER(PageAnswer, text)}, {0}};
    Table *table = table_new(build->page, columns);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        table_add(table, i, &answers[i]);
    table->is_fixed = true;
    table->block->context = question;
    table->block->link = answer;
    table->block->detail = table->block->explain = describe_answer;
    question->block = table->block;
    if (is_alone) {
        page_finding(build->page, "%s", question->text);
    } else {
        table->block->title = question->text;
        page_note(build->page, "Left out: %s.", question->remedy);
    }
}

static const char *title_of(const PortabilityStudy *study, Arena *arena) {
    const size_t apps = study->apps.count;
    const char *subject = apps == 1 ? study->apps.items[0] : arena_format(arena, "%zu applications", apps);
    if (study->is_reported)
        return arena_format(arena, "%s, scores as reported", subject);
    return arena_format(arena, "%s, %s efficiency on %zu platform%s", subject, portability_basis_name(study->basis),
                        study->counted, text_plural(study->counted));
}

static bool reaches_further(const Portability *score, const Portability *other) {
    return score->supported != other->supported ? score->supported > other->supported
                                                : score->pp_supported > other->pp_supported;
}

static void state_finding(Build *build, const PortabilityStudy *study) {
    Arena *arena = build->arena;
    const Contender *best = NULL, *worst = NULL, *widest = study->rows.items;
    size_t zeros = 0;
    for (const Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++) {
        best = row->score.pp > (best ? best->score.pp : 0) ? row : best;
        worst = row->score.pp <= (worst ? worst->score.pp : INFINITY) ? row : worst;
        zeros += row->score.pp == 0;
        widest = reaches_further(&row->score, &widest->score) ? row : widest;
    }
    const char *name = profile_short_name(portability_label(best ? best : widest, arena), arena);
    if (!best && widest->score.supported)
        page_finding(build->page, "None covers all %zu platforms; %s comes closest, with PP %s on %zu.", study->counted,
                     name, number_percent(widest->score.pp_supported).text, widest->score.supported);
    else if (!best || !worst)
        page_finding(build->page, "Nothing has a known efficiency on these platforms.");
    else if (worst->score.pp == best->score.pp)
        page_finding(build->page, "%s has a portability of %s.", best == worst ? name : "Every scored kernel",
                     number_percent(best->score.pp).text);
    else if (zeros > 1)
        page_finding(build->page, "%s is the most portable, with PP %s; %zu others miss a platform, and so have 0.",
                     name, number_percent(best->score.pp).text, zeros);
    else
        page_finding(build->page, "%s is the most portable, with PP %s; %s is the least, with %s.", name,
                     number_percent(best->score.pp).text, profile_short_name(portability_label(worst, arena), arena),
                     number_percent(worst->score.pp).text);
}

static bool build_portability(Build *build) {
    const Options *options = build->options;
    PortabilityChoice choice = {options_text(options, "efficiency"),
                                options_text(options, "better"),
                                options_text(options, "unit"),
                                options_text(options, "platforms"),
                                .of_regions = options_given(options, "regions"),
                                options_given(options, "best-anywhere")};
    for (const char *name; (name = options_item(options, "without", choice.without.count));)
        ARENA_PUSH(build->arena, &choice.without, name);
    PortabilityResult found = {0};
    if (!portability_study(build->analysis, &build->runs, &choice, &found))
        return false;
    const PortabilityStudy *studies = found.studies.items;
    const size_t count = found.studies.count;
    if (found.undecided.count)
        ask(build, &found.undecided, count == 0);
    if (count == 0)
        return found.undecided.count || error_usage(build->error, "no platform is left; name fewer with --without");
    const bool wants_cascade = options_given(build->options, "cascade") || options_given(build->options, "cascade-pp");
    for (const PortabilityStudy *study = studies; study < studies + count; study++) {
        Block *block =
            (wants_cascade && !study->is_reported ? portability_add_cascade : portability_add_table)(build, study);
        block->title = count > 1 || found.undecided.count ? title_of(study, build->arena) : NULL;
    }
    if (!build->is_for_screen)
        portability_add_data(build, studies, count);
    state_finding(build, studies);
    if (count == 1)
        page_context(build->page, "%s", title_of(studies, build->arena));
    else
        page_note(build->page,
                  "The %zu tables differ in platforms or kind of efficiency, so their scores do not compare; the "
                  "finding is of the first.",
                  count);
    return true;
}

const View portability_view = {
    .name = "portability",
    .summary = "kernels by platforms, with Pennycook's performance portability",
    .manual =
        "Shows each kernel's efficiency on each platform, their harmonic mean PP (0 if a platform is unsupported), the "
        "sample standard deviation over the mean, the minimum over the maximum, and clusters of high, middle and low "
        "PP.\n\n"
        "The efficiencies come from imported tables, from FLOPs and bytes on machines with ceilings, or from the times "
        "of an application's runs on several machines, where versions and configurations are the rivals. If a table "
        "does not say whether higher or lower is better, perfkin asks once and keeps the answer as a tag; without a "
        "terminal it needs --better or --unit.\n\n"
        "CSV has the columns app, kernel, pp, stddev_over_mean, min_over_max, cluster, pp_supported, platforms, "
        "supported and efficiency, then `on NAME` for each platform, where 0 is unsupported.",
    .subject = VIEW_OF_RUNS,
    .options =
        (const Option[]){
            {"efficiency", OPTION_CHOICE, "auto|roofline|architectural|application", "auto", "the kind of efficiency",
             .key = 'm'},
            {"cascade", OPTION_FLAG, .help = "plot each kernel's efficiencies from its best platform to its worst"},
            {"cascade-pp", OPTION_FLAG, .help = "plot PP over each kernel's best 1, 2, ... platforms", .key = 'C'},
            {"platforms", OPTION_TEXT, "NAMES", .help = "only these platforms: names or globs, parted by commas",
             .key = 'p'},
            {"without", OPTION_LIST, "NAME", .help = "leave this platform out of the scores"},
            {"better", OPTION_CHOICE, "higher|lower", .help = "which way the tables' numbers are better", .key = 'B'},
            {"unit", OPTION_TEXT, "UNIT", .help = "of the tables' numbers: %, fraction, or a rate such as MB/s"},
            {"regions", OPTION_FLAG, .help = "compare the times of regions, instead of wall times", .key = 'R'},
            {"best-anywhere", OPTION_FLAG, .help = "set results against the best on any platform, not on their own",
             .key = 'A'},
            {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open the run behind the cell, or choose the answer"},
                              {'c', "cascade", "switch between the table and the cascade plot"},
                              {'x', "platform", "leave out the platform under the cursor, or count it again"},
                              {'s', "supported", "count only the platforms that this row supports"},
                              {'a', "all", "count all platforms"},
                              {0}},
    .build = build_portability,
};

// Where the time went: the summary's phases, efficiencies, paradigm groups and top regions.
#include "analysis/studies/profile/profile_rows.h"
#include "analysis/studies/runtime/disturbance.h"
#include "analysis/studies/runtime/runtime.h"
#include "views/catalogue/summary/summary.h"
#include "views/catalogue/usage/paradigms.h"
#include "views/efficiency/wording.h"

enum { TOP_REGIONS = 5 };

static const PopFactor shown_factors[] = {POP_PARALLEL, POP_LOAD_BALANCE, POP_COMMUNICATION};

static const double LEAST_PHASE_SHARE = 0.0005; // a smaller one would show as 0.0%
static const double WHOLE_SHARE = 0.95;         // a window with this share of the run stands for it

typedef struct {
    const char *words;
    double seconds, share;
} SummaryPhase;

GETTER(get_phase_meter, SummaryPhase, cell_styled(cell_number(item->share), ROLE_TEAL))

static void explain_phases(const void *context, Spot spot, Buffer *out) {
    (void)context, (void)spot;
    buffer_add(out,
               "The wall time, as the rank with the longest window saw it. Efficiencies cover the measured window, "
               "from MPI_Init to MPI_Finalize. Groups and regions cover the whole life of every thread.");
}

void summary_add_phases(const Overview *overview) {
    static const Column columns[] = {{"phase", "wall time", .flags = COLUMN_LABEL, MEMBER(SummaryPhase, words)},
                                     {"time_s", "time s", FORMAT_SECONDS, MEMBER(SummaryPhase, seconds)},
                                     {"share", "%", FORMAT_PERCENT, MEMBER(SummaryPhase, share)},
                                     {"meter", "", FORMAT_METER, 0, get_phase_meter},
                                     {0}};
    const RunPhases phases = runtime_phases(overview->build->analysis, overview->run);
    if (phases.queued_s >= 1)
        page_note(overview->build->page, "The wall time leaves out %s of waiting for the allocation.",
                  number_seconds(phases.queued_s).text);
    if (!(phases.window_share < 1 - LEAST_PHASE_SHARE))
        return;
    Table *table = table_new(overview->build->page, columns);
    table->is_fixed = true;
    table->block->explain = explain_phases;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        const double share = phases.seconds[phase] / overview->run->wall_s;
        if (share >= LEAST_PHASE_SHARE)
            table_add(table, phase, &(SummaryPhase){runtime_phase_words(phase), phases.seconds[phase], share});
    }
}

static void open_pop(const void *context, Spot spot, Link *link) {
    (void)spot;
    link_open(link, "pop");
    link_add_run(link, ((const ScalePoint *)context)->run.id);
}

static void describe_factor(const void *context, Spot spot, Buffer *out) {
    wording_detail(out, context, shown_factors[spot.row]);
}

static void explain_factor(const void *context, Spot spot, Buffer *out) {
    wording_explain(out, context, shown_factors[spot.row]);
}

typedef struct {
    const char *words;
    double value;
} SummaryFactor;

GETTER(get_factor_meter, SummaryFactor, cell_styled(cell_number(item->value), ROLE_TEAL))

void summary_add_efficiency(const Overview *overview, Buffer *finding) {
    static const Column columns[] = {{"efficiency", .flags = COLUMN_LABEL, MEMBER(SummaryFactor, words)},
                                     {"percent", "%", FORMAT_PERCENT, MEMBER(SummaryFactor, value)},
                                     {"meter", "", FORMAT_METER, 0, get_factor_meter},
                                     {0}};
    const Build *build = overview->build;
    const ScalingStudy *study =
        run_has(overview->run, POP_KINDS)
            ? scaling_study(analysis_aside(build->store, build->arena), build->runs, (ScalingChoice){0})
            : NULL;
    if (!study)
        return;
    const ScalePoint *point = study->points.items;
    Page *page = build->page;
    const double parallel = point->factors.of[POP_PARALLEL];
    if (isnan(parallel)) {
        page_note(page, "Parallel efficiency is n/a: %s.", scaling_reason(point, POP_PARALLEL));
        return;
    }
    Table *table = table_new(page, columns);
    table->is_fixed = true;
    table->block->context = point;
    table->block->link = open_pop;
    table->block->detail = describe_factor;
    table->block->explain = explain_factor;
    for (size_t i = 0; i < COUNT_OF(shown_factors); i++) {
        const PopFactor factor = shown_factors[i];
        const double value = point->factors.of[factor];
        const Origin origin = point->reporters[factor] ? ORIGIN_REPORTED : point->times.origin;
        table_add(
            table, factor,
            &(SummaryFactor){arena_format(table->arena, "%s%s", i ? "  " : "", pop_definition(factor)->words), value});
        summary_record(overview, (OverviewFact){"efficiency", pop_definition(factor)->name, .value = value,
                                                .origin = run_origin_name(origin)});
    }
    disturbance_note(build->analysis, overview->run);
    if (point->reporters[POP_PARALLEL])
        page_note(page, "The efficiencies are as %s printed them.", point->reporters[POP_PARALLEL]);
    // One worker is always efficient, which is no finding.
    if (point->times.of[POP_WORKERS] <= 1)
        return;
    const RunPhases phases = runtime_phases(build->analysis, overview->run);
    buffer_format(finding, "parallel efficiency is %s", number_percent(parallel).text);
    if (!(phases.window_share < WHOLE_SHARE))
        return;
    buffer_format(finding, " in the measured %s", number_seconds(point->times.of[POP_RUNTIME]).text);
    if (phases.seconds[PHASE_INIT] > 0)
        page_note(page,
                  "The efficiencies cover only the window from MPI_Init to MPI_Finalize, %s of the wall time. "
                  "Groups and regions also hold those two calls, and what ran before and after them.",
                  number_percent(phases.window_share).text);
}

typedef struct {
    const Profile *profile;
    ProfileValues time;
    ProfileRow rows[TOP_REGIONS];
} TopRegions;

static void open_paradigms(const void *context, Spot spot, Link *link) {
    (void)spot;
    link_open(link, "paradigms");
    link_add_run(link, ((const ParadigmTimes *)context)->run->id);
}

static void record_time(const Overview *overview, const ProfileValues *time, OverviewFact fact) {
    const double share = profile_share(time, fact.value);
    const char *origin = run_origin_name(time->metric.origin);
    summary_record(overview, (OverviewFact){fact.section, fact.name, "time", fact.value, "s", origin, fact.text});
    summary_record(overview, (OverviewFact){fact.section, fact.name, "share", share, "", origin, fact.text});
}

static void add_groups(const Overview *overview, const ProfileValues *time) {
    ParadigmTimes *times = ARENA_NEW(overview->build->arena, ParadigmTimes, 1);
    *times = paradigm_times_add_up(overview->profile, time, overview->build->arena);
    paradigms_add_tree(overview->build->page, times, true)->block->link = open_paradigms;
    for (const ParadigmTime *group = times->groups.items; group < times->groups.items + times->groups.count; group++)
        record_time(overview, time,
                    (OverviewFact){*group->class.subgroup ? "subgroup" : "group", group->name, .value = group->time});
}

static void open_spread(const void *context, Spot spot, Link *link) {
    const TopRegions *top = context;
    link_open(link, "regions");
    link_add_run(link, top->profile->run->id);
    profile_link_entry(top->profile, top->rows[spot.row].entry, link);
}

static void describe_region(const void *context, Spot spot, Buffer *out) {
    buffer_add(out, ((const TopRegions *)context)->rows[spot.row].of->region->name);
}

static void explain_region(const void *context, Spot spot, Buffer *out) {
    const TopRegions *top = context;
    paradigms_explain_share(out, top->rows[spot.row].of->region->name, top->rows[spot.row].inclusive, top->time.total);
}

GETTER(get_region, ProfileRow, cell_text(item->of->region->name))
GETTER(get_group, ProfileRow,
       cell_styled(cell_text(item->of->class.group), profile_style(&item->of->class) | STYLE_LINE))
GETTER(get_share, ProfileRow, cell_number(profile_share(column->context, item->inclusive)))
GETTER(get_meter, ProfileRow, cell_styled(get_share(item, column, arena), profile_style(&item->of->class)))

static void add_top_regions(const Overview *overview, TopRegions *listed) {
    const Column columns[] = {{"region", "top regions", FORMAT_NAME, COLUMN_LABEL, get_region},
                              {"group", .get = get_group},
                              {"time_s", "time s", FORMAT_SECONDS, MEMBER(ProfileRow, inclusive)},
                              {"share", "%", FORMAT_PERCENT, 0, get_share, .context = &listed->time},
                              {"meter", "", FORMAT_METER, 0, get_meter, .context = &listed->time},
                              {0}};
    const Profile *profile = listed->profile;
    Table *table = table_new(overview->build->page, columns);
    table->block->context = listed;
    table->block->link = open_spread;
    table->block->detail = describe_region;
    table->block->explain = explain_region;
    ProfileValues *left = &listed->time;
    for (size_t i = 0, top = 0; i < TOP_REGIONS && (top = profile_top(profile, left)) != NO_INDEX; i++) {
        const ProfileEntry *entry = &profile->entries.items[top];
        listed->rows[i] = (ProfileRow){entry, top, NO_INDEX, NO_INDEX, left->by_entry[top]};
        table_add(table, entry->key, &listed->rows[i]);
        record_time(
            overview, left,
            (OverviewFact){"region", entry->region->name, .value = left->by_entry[top], .text = entry->class.group});
        left->by_entry[top] = NAN;
    }
}

void summary_add_regions(const Overview *overview, Buffer *finding) {
    Build *build = overview->build;
    TopRegions *top = ARENA_NEW(build->arena, TopRegions, 1);
    *top = (TopRegions){overview->profile, profile_values(overview->profile, build->store, "time", build->arena)};
    if (!(top->time.total > 0))
        return;
    add_groups(overview, &top->time);
    add_top_regions(overview, top);
    buffer_separate(finding, ", and ");
    buffer_format(finding, "%s takes %s of the time", profile_short_name(top->rows->of->region->name, build->arena),
                  number_percent(profile_share(&top->time, top->rows->inclusive)).text);
}

#include "views/efficiency/scaling_regions.h"

#include <math.h>

#include "analysis/studies/efficiency/region_scaling.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/efficiency/wording.h"
#include "views/profile_display.h"

typedef struct {
    const RegionScaling *regions;
    const Table *table;
} RegionGrid;

static const ScaledRegion *row_at(const RegionGrid *grid, Spot spot) {
    return &grid->regions->rows.items[spot.row];
}

// A scale's column has its point as context.
static const ScalePoint *point_at(const RegionGrid *grid, Spot spot) {
    const ScalePoint *point = grid->table->columns.items[spot.column].context;
    return point ? point : grid->regions->subject;
}

static size_t index_of(const ScalePoint *point) {
    return (size_t)(point - point->series->points);
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const ScaledRegion *row = row_at(context, spot);
    const ScalePoint *point = point_at(context, spot);
    const size_t at = index_of(point);
    if (isnan(row->mean_s[at]))
        buffer_format(out, "%s: it has no time here", point->title);
    else
        buffer_format(out, "%s: %s a worker", point->title, number_seconds(row->mean_s[at]).text);
    if (!isnan(row->max_s[at]))
        buffer_format(out, ", and %s on the one with most", number_seconds(row->max_s[at]).text);
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    const ScalePoint *subject = ((const RegionGrid *)context)->regions->subject;
    buffer_format(out, "%s\n", row_at(context, spot)->name);
    describe_cell(context, spot, out);
    buffer_format(out,
                  ".\n\nt = the region's own time, without what it calls, over all workers / their number\n"
                  "lost = t - t0%s\nshare = lost / the sum of the losses of all rows that lose",
                  !subject->is_weak              ? " x N0 / N"
                  : subject->series->is_per_step ? " x steps / steps0"
                                                 : "");
    if (subject->speedup.baseline)
        buffer_format(out, "\nThe loss is that at %s; 0 marks the baseline, %s.", subject->title,
                      subject->speedup.baseline->title);
}

static void open_cell(const void *context, Spot spot, Link *link) {
    const ScaledRegion *row = row_at(context, spot);
    const ScalePoint *point = point_at(context, spot);
    if (link->key == SERIES_BASELINE_KEY) {
        series_link_baseline(link, point);
        return;
    }
    const bool has_regions = row->is_region && run_has(point->typical, "profile");
    link_open(link, has_regions ? "regions" : "summary");
    link_add_run(link, point->typical->id);
    if (has_regions && row->mean_s[index_of(point)] > 0 && run_has(point->typical, "spread"))
        link_set(link, "region", row->name);
}

GETTER(name_cell, ScaledRegion, cell_styled(cell_text(item->name), item->is_region ? ROLE_PLAIN : ROLE_DIM))
GETTER(mean_cell, ScaledRegion, (Cell){item->mean_s[column->at], isnan(item->mean_s[column->at]) ? "-" : NULL})
GETTER(loss_cell, ScaledRegion,
       item->lost_s > 0 && item->share > 0 ? column_double(item, column, arena) : cell_text(""))
GETTER(meter_cell, ScaledRegion, cell_styled(cell_number(item->share), profile_style(&item->class)))

static void add_grid(Build *build, const RegionScaling *regions) {
    const ScalingSeries *series = regions->series;
    Table *table =
        table_new(build->page, (const Column[]){{"region", NULL, FORMAT_NAME, COLUMN_LABEL, name_cell}, {0}});
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        table_add_column(table, &(Column){point->title, NULL, FORMAT_TIME, 0, mean_cell, index_of(point), point});
    table_add_column(table,
                     &(Column){"lost_s", "lost", FORMAT_TIME, COLUMN_SPARE, loss_cell, offsetof(ScaledRegion, lost_s)});
    table_add_column(table,
                     &(Column){"loss_share", "% of loss", FORMAT_PERCENT, 0, loss_cell, offsetof(ScaledRegion, share)});
    table_add_column(table, &(Column){"meter", "", FORMAT_METER, COLUMN_SPARE, meter_cell});
    table->has_cell_cursor = true;
    table->block->context = arena_copy(build->arena, &(RegionGrid){regions, table}, 1, sizeof(RegionGrid));
    table->block->link = open_cell;
    table->block->detail = describe_cell;
    table->block->explain = explain_cell;
    for (size_t i = 0; i < regions->rows.count; i++)
        table_add(table, hash_of_text(regions->rows.items[i].name), &regions->rows.items[i]);
}

typedef struct {
    const char *region, *run;
    Cell ranks, threads;
    double mean_s, max_s, lost_s, share;
} RegionExportRow;

static const Column data_columns[] = {
    {"region", .flags = COLUMN_LABEL, MEMBER(RegionExportRow, region)},
    {"ranks", .format = FORMAT_INTEGER, MEMBER(RegionExportRow, ranks)},
    {"threads", .format = FORMAT_INTEGER, MEMBER(RegionExportRow, threads)},
    {"mean_s", .format = FORMAT_SECONDS, MEMBER(RegionExportRow, mean_s)},
    {"max_s", .format = FORMAT_SECONDS, MEMBER(RegionExportRow, max_s)},
    {"lost_s", .format = FORMAT_SECONDS, MEMBER(RegionExportRow, lost_s)},
    {"loss_share", .format = FORMAT_REAL, MEMBER(RegionExportRow, share)},
    {"run", MEMBER(RegionExportRow, run)},
    {0},
};

static void add_data(Table *data, const RegionScaling *regions) {
    const ScalingSeries *series = regions->series;
    for (const ScaledRegion *row = regions->rows.items; row < regions->rows.items + regions->rows.count; row++) {
        for (size_t at = 0; at < series->count; at++) {
            const Run *run = &series->points[at].run;
            const bool is_subject = at == index_of(regions->subject);
            if (!isnan(row->mean_s[at]))
                table_add(data, data->rows.count,
                          &(RegionExportRow){row->name, run->label, cell_count(run->ranks), cell_count(run->threads),
                                             row->mean_s[at], row->max_s[at], is_subject ? row->lost_s : (double)NAN,
                                             is_subject ? row->share : (double)NAN});
        }
    }
}

static void state_finding(Build *build, const RegionScaling *regions) {
    const ScalePoint *subject = regions->subject, *baseline = subject->speedup.baseline;
    const ScaledRegion *top = regions->rows.items;
    const char *name = profile_short_name(top->name, build->arena);
    const NumberText now = number_seconds(fmax(top->mean_s[index_of(subject)], 0));
    if (!baseline)
        page_finding(build->page, "There is no loss to share out: %s.", speedup_reason(subject));
    else if (isnan(top->lost_s))
        page_finding(build->page, "The loss cannot be shared out: %s and %s do not both have times by region.",
                     baseline->title, subject->title);
    else if (isnan(top->share))
        page_finding(build->page, "Nothing is lost from %s to %s%s; %s takes most there, %s a worker.", baseline->title,
                     subject->title, wording_condition(subject->series), name, now.text);
    else if (regions->has_moved)
        page_finding(
            build->page,
            "From %s to %s, %s loses most (%s a worker), but other regions gain %s, so work may only have moved.",
            baseline->title, subject->title, name, number_seconds(top->lost_s).text,
            number_seconds(regions->gained_s).text);
    else
        page_finding(build->page, "Of the loss from %s to %s, %s shows in %s: %s a worker, where %s would be ideal%s.",
                     baseline->title, subject->title, number_percent(top->share).text, name, now.text,
                     number_seconds(fmax(top->mean_s[index_of(subject)] - top->lost_s, 0)).text,
                     subject->series->is_per_step ? " for so many steps" : wording_condition(subject->series));
}

bool scaling_regions_build(Build *build, const ScalingStudy *study, const ScalePoint *subject) {
    Table *data = table_new_data(build->page, data_columns);
    const RegionScaling *shown = NULL;
    for (const ScalingSeries *series = study->series.items; series < study->series.items + study->series.count;
         series++) {
        const bool is_subject = series == subject->series;
        if (!is_subject && shown && build->is_for_screen)
            continue;
        const RegionScaling *regions =
            region_scaling_study(build->analysis, series->furthest ? series->furthest : series->largest,
                                 study->choice.region, REGIONS_AT_ALL_SCALES);
        if (!regions)
            return false;
        if (regions->rows.count && (is_subject || !shown))
            shown = regions;
        if (!build->is_for_screen)
            add_data(data, regions);
    }
    if (!shown)
        return error_set(build->error, "no run in scope has times by region and a number of ranks; record some, or "
                                       "import profiles such as .cubex files");
    add_grid(build, shown);
    state_finding(build, shown);
    build->page->title = "by region";
    if (study->series.count > 1)
        page_note(build->page, "This is the series of %s; a scope chooses another.", shown->subject->run.label);
    const ScalingStudy part = scaling_of_series(study, shown->series, build->arena);
    series_add_kind(build->page, &part);
    scaling_note_speedups(build->analysis, &part);
    if (!shown->series->is_by_wall && run_has(&shown->subject->run, "phase") &&
        text_equal(study->choice.region, REGION_ALL))
        page_note(build->page, "A recorded region's time includes what it ran before and after the window.");
    return true;
}

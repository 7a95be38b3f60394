// The text of scorep-score, as a flat profile whose groups add up to the tool's totals.
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/profiles/score_table.h"
#include "store/dictionary/classify.h"

// Times are printed with two decimals.
#define ROUNDING_S 0.005

typedef struct {
    Sink *sink;
    Arena *arena;
    Origin origin; // of the times
    double unlisted_s;
    bool is_cut;
} Score;

typedef struct {
    double time_s, visits, hits;
    size_t count;
} ScoreSum;

static Sniff sniff_score(const Input *input) {
    return input_has_line(input, score_table_is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

static void store_value(const Score *score, Metric metric, size_t node, double value) {
    if (doubts_is_given(value))
        sink_add(score->sink, sink_metric(score->sink, &metric), node, NO_INDEX, value);
}

static void store_region(const Score *score, const ScoreRow *row, const char *role) {
    const Region region = {row->name, text_lower_all(arena_text(score->arena, row->type)), role};
    const size_t node = sink_new_node(score->sink, NO_INDEX, sink_region(score->sink, &region));
    store_value(score, (Metric){"time", "s", .origin = score->origin}, node, row->time_s);
    store_value(score, (Metric){"visits", ""}, node, row->visits);
    store_value(score, (Metric){"hits", "", .origin = ORIGIN_SAMPLED}, node, row->hits);
    store_value(score, (Metric){"max_buf", "bytes", AGGREGATE_MAX, ORIGIN_REPORTED}, node, row->buffer_bytes);
}

static void store_totals(const Score *score, const ScoreRow *group) {
    const struct {
        const char *name;
        double value;
    } totals[] = {
        {"time_s", group->time_s}, {"visits", group->visits}, {"hits", group->hits}, {"max_buf", group->buffer_bytes}};
    const char *type = text_lower_all(arena_text(score->arena, group->type));
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        sink_figure(score->sink, &(Figure){REGION_ALL, arena_format(score->arena, "score.%s.%s", type, totals[i].name),
                                           totals[i].value, ORIGIN_REPORTED, "scorep-score"});
}

static void add_to_sum(ScoreSum *sum, const ScoreRow *row) {
    *sum = (ScoreSum){sum->time_s + row->time_s, sum->visits + row->visits, sum->hits + row->hits, sum->count + 1};
}

// What the listed parts leave of their whole becomes one region, so that the totals stay true.
static void store_remainder(Score *score, const ScoreRow *whole, const ScoreSum *parts, const char *name) {
    const double time_s = round((whole->time_s - parts->time_s) * 100) / 100, visits = whole->visits - parts->visits;
    const double slack_s = ROUNDING_S * (double)(parts->count + 1);
    if (visits < 0 || time_s < -slack_s) {
        sink_note(
            score->sink, "",
            "The file contradicts itself: the rows of %s add up to more than its total (%.2f s against %.2f s%s).",
            whole->type, parts->time_s, whole->time_s, visits < 0 ? ", and too many visits" : "");
    } else if (parts->count == 0 || visits > 0 || time_s > slack_s) {
        const ScoreRow rest = {whole->type, name, NAN, visits, whole->hits - parts->hits, time_s < 0 ? 0 : time_s, NAN};
        store_region(score, &rest, CLASSIFY_ROLE_UNLISTED);
        score->unlisted_s += rest.time_s;
        score->is_cut = true;
    }
}

static void store_group(Score *score, const ScoreTable *table, const ScoreRow *group) {
    ScoreSum listed = {0};
    for (size_t i = 0; i < table->regions.count && sink_ok(score->sink); i++) {
        if (!text_equal(table->regions.items[i].type, group->type))
            continue;
        store_region(score, &table->regions.items[i], "");
        add_to_sum(&listed, &table->regions.items[i]);
    }
    store_remainder(score, group, &listed,
                    arena_format(score->arena, "(%s %s regions)", listed.count ? "other" : "all", group->type));
    store_totals(score, group);
}

static void store_notes(const Score *score, const ScoreTable *table) {
    if (table->regions.count == 0)
        sink_note(score->sink, "profile", "The file has group totals only; scorep-score -r lists the regions.");
    else if (score->is_cut)
        sink_note(
            score->sink, "profile",
            "The region list is cut short or incomplete; the rows in brackets hold the other %s of the group totals.",
            number_seconds(score->unlisted_s).text);
    sink_note(score->sink, "profile", "From scorep-score: times are rounded to 0.01 s, and have no ranks.");
    if (table->filtered.type)
        sink_note(score->sink, "profile", "The times are those before the filter, whose regions take %s.",
                  number_seconds(table->filtered.time_s).text);
    if (score->origin == ORIGIN_SAMPLED)
        sink_note(score->sink, "profile", "Score-P sampled the functions, so their times and visits are estimates.");
}

static void store_table(Sink *sink, Arena *arena, const ScoreTable *table) {
    const ScoreRow *all = &table->all;
    Score score = {sink, arena, isnan(all->hits) ? ORIGIN_MEASURED : ORIGIN_SAMPLED};
    sink_begin_run(sink, CLASSIFY_SCORE_SOURCE);
    ScoreSum groups = {0};
    for (size_t i = 0; i < table->groups.count; i++) {
        store_group(&score, table, &table->groups.items[i]);
        add_to_sum(&groups, &table->groups.items[i]);
    }
    const double listed_groups_s = score.unlisted_s;
    store_remainder(&score, all, &groups, "(regions of unlisted groups)");
    if (score.unlisted_s > listed_groups_s)
        sink_note(sink, "", "The list of groups is cut short: %s of the total is in none of them.",
                  number_seconds(score.unlisted_s - listed_groups_s).text);
    store_totals(&score, all);
    if (table->filtered.type)
        store_totals(&score, &table->filtered);
    store_notes(&score, table);
    sink_end_run(sink);
}

static bool read_score(Input *input, Sink *sink, Error *error) {
    ScoreTables tables = {0};
    if (!score_table_read(input, &tables, error))
        return false;
    for (size_t i = 0; i < tables.count && sink_ok(sink); i++)
        store_table(sink, &input->arena, &tables.items[i]);
    return sink_check(sink, error);
}

const Importer scorep_score_importer = {
    .name = "scorep-score",
    .summary = "the text of scorep-score, with or without -r",
    .manual = "Each table becomes a run with a flat profile: time, visits, hits and max_buf for each region, as far as "
              "the layout has them. The columns are taken from the line that starts with flt, so the old layout with "
              "max_tbc is read too. Job output around and between the rows is passed over. The file names no program, "
              "ranks or wall time; give them when importing. A region's paradigm is its type in lower case.\n\n"
              "The group totals are kept as the reported figures score.TYPE.time_s, visits, hits and max_buf. Where "
              "the regions are missing or their list is cut short, what they leave of a group's total becomes one "
              "region, such as (other MPI regions), with a note. Rows that exceed their total get a warning. Times are "
              "printed to 0.01 s, so a full list may miss its total by the rounding.\n\n"
              "With a filter (-f) the times are those before it, and score.flt.time_s is what it matches. Successive "
              "tables with the same totals are one run.",
    .sniff = sniff_score,
    .read = read_score,
};

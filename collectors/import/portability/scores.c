// Portability scores that were computed elsewhere, without the efficiencies behind them.
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/portability/heading.h"
#include "store/datasets/portability.h"

#define SCORE_NAMES "pp pp_percent ppm"

enum { ROW_LIMIT = 100000, SCORE_COUNT = 3 };

static const char *const names[SCORE_COUNT] = {"pp", "stddev_over_mean", "min_over_max"};

typedef LIST(ReportedScore) ReportedScores;

static bool is_header(const Sheet *sheet) {
    return heading_find(&sheet->header, SCORE_NAMES) != NO_INDEX &&
           heading_find(&sheet->header, names[2]) != NO_INDEX &&
           heading_find(&sheet->header, HEADING_KERNEL) != NO_INDEX;
}

static double read_score(Sheet *sheet, size_t column, size_t score) {
    const bool is_percent = sheet_is_named(sheet_cell(&sheet->header, column), "pp_percent") ||
                            text_equal(heading_unit(sheet, column, &sheet->input->arena), "%");
    const double value =
        sheet_amount(sheet, column) / (is_percent && !text_ends(sheet_text(sheet, column), "%") ? 100 : 1);
    if (score == 0 && value > 2)
        sheet_fail(sheet, "'%.40s' in column %zu is no %s; give fractions, or add (%%) to its name",
                   sheet->row.cells[column], column + 1, names[score]);
    return value;
}

static bool read_scores(Sheet *sheet, Sink *sink, Error *error) {
    Arena *arena = &sheet->input->arena;
    const size_t app = heading_find(&sheet->header, HEADING_APP), kernel = heading_find(&sheet->header, HEADING_KERNEL);
    size_t columns[SCORE_COUNT], count = 0;
    for (size_t i = 0; i < SCORE_COUNT; i++)
        columns[i] = heading_find(&sheet->header, i ? names[i] : SCORE_NAMES);
    Names apps = {0};
    LIST(ReportedScores) of_apps = {0};
    while (sheet_next(sheet)) {
        if (++count > ROW_LIMIT)
            return sheet_fail(sheet, "more than the limit of %d rows; split the table", ROW_LIMIT);
        const size_t index = names_add(&apps, arena, sheet_text(sheet, app));
        if (index >= of_apps.count)
            ARENA_PUSH(arena, &of_apps, (ReportedScores){0});
        double scores[SCORE_COUNT];
        for (size_t i = 0; i < SCORE_COUNT; i++)
            scores[i] = read_score(sheet, columns[i], i);
        ARENA_PUSH(arena, &of_apps.items[index],
                   (ReportedScore){heading_text(sheet, kernel, arena), scores[0], scores[1], scores[2]});
    }
    for (size_t i = 0; i < apps.count; i++) {
        sink_begin_run(sink, "portability-scores")->app = apps.items[i];
        dataset_write(sink, &portability_scores_dataset, of_apps.items[i].items, of_apps.items[i].count);
        sink_end_run(sink);
    }
    return sink_check(sink, error);
}

const Importer portability_scores_importer = {
    .name = "portability-scores",
    .summary = "a CSV table of portability scores that were computed elsewhere",
    .manual =
        "The columns are app, kernel, pp (or pp_percent), stddev_over_mean and min_over_max, as in the CSV of the "
        "view portability. That view shows them as reported, for kernels whose efficiencies are not in scope.",
    .table = {"kernel, pp and min_over_max", .test = is_header},
    .read_table = read_scores,
};

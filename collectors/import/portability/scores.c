// Portability scores that were computed elsewhere, without the efficiencies behind them.
#include <math.h>

#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/portability/heading.h"
#include "store/datasets/portability.h"

#define SCORE_NAMES "pp pp_percent ppm"

enum { ROW_LIMIT = 100000, SCORE_COUNT = 3 };

static const char *const names[SCORE_COUNT] = {"pp", "stddev_over_mean", "min_over_max"};

typedef LIST(ReportedScore) ReportedScores;

typedef struct {
    Sheet sheet;
    size_t app, kernel, columns[SCORE_COUNT], count;
    Names apps;
    LIST(ReportedScores) of_apps;
} ScoreReader;

static bool is_header(const SheetRow *header, const SheetRow *next, const void *context) {
    (void)next, (void)context;
    return heading_find(header, SCORE_NAMES) != NO_INDEX && heading_find(header, names[2]) != NO_INDEX &&
           heading_find(header, HEADING_KERNEL) != NO_INDEX;
}

static Sniff sniff(const Input *input) {
    return sheet_sniff(input, is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

static bool read_row(ScoreReader *reader, Arena *arena, Error *error) {
    Sheet *sheet = &reader->sheet;
    if (++reader->count > ROW_LIMIT)
        return sheet_fail(sheet, error, "more than the limit of %d rows; split the table", ROW_LIMIT);
    const size_t app = names_add(&reader->apps, arena, heading_text(sheet, reader->app, arena));
    if (app == reader->of_apps.count)
        ARENA_PUSH(arena, &reader->of_apps, (ReportedScores){0});
    double scores[SCORE_COUNT];
    for (size_t i = 0; i < SCORE_COUNT; i++) {
        const size_t column = reader->columns[i];
        double value = NAN;
        if (column != NO_INDEX && !sheet_number(sheet, column, &value, error))
            return false;
        const bool is_percent = sheet_is_named(sheet_cell(&sheet->header, column), "pp_percent") ||
                                text_equal(heading_unit(sheet, column, arena), "%");
        value /= is_percent && !text_ends(sheet_cell(&sheet->row, column), "%") ? 100 : 1;
        if (value < 0 || (i == 0 && value > 2))
            return sheet_fail(sheet, error, "'%.40s' in column %zu is no %s; give fractions, or add (%%) to its name",
                              sheet->row.cells[column], column + 1, names[i]);
        scores[i] = value;
    }
    ARENA_PUSH(arena, &reader->of_apps.items[app], (ReportedScore){heading_text(sheet, reader->kernel, arena), scores[0], scores[1], scores[2]});
    return true;
}

static bool read_scores(Input *input, Sink *sink, const Options *options, Error *error) {
    (void)options;
    ScoreReader reader = {0};
    const SheetRow *header = &reader.sheet.header;
    bool ok = sheet_open(&reader.sheet, input, is_header, NULL, "kernel, pp and min_over_max", error);
    reader.app = heading_find(header, HEADING_APP);
    reader.kernel = heading_find(header, HEADING_KERNEL);
    for (size_t i = 0; i < SCORE_COUNT; i++)
        reader.columns[i] = heading_find(header, i ? names[i] : SCORE_NAMES);
    while (ok && sink_ok(sink) && sheet_next(&reader.sheet))
        ok = read_row(&reader, &input->arena, error);
    ok = ok && importer_check_rows(&reader.sheet, reader.count, error);
    for (size_t i = 0; ok && i < reader.apps.count; i++) {
        sink_begin_run(sink, "portability-scores")->app = reader.apps.items[i];
        dataset_write(sink, &portability_scores_dataset, reader.of_apps.items[i].items, reader.of_apps.items[i].count);
sink_end_run(sink);
    }
    sheet_close(&reader.sheet);
    return ok;
}

const Importer portability_scores_importer = {
    .name = "portability-scores",
    .summary = "a CSV table of portability scores that were computed elsewhere",
    .manual =
        "The columns are app, kernel, pp (or pp_percent), stddev_over_mean and min_over_max, as in the CSV of the "
        "view portability. That view shows them as reported, for kernels whose efficiencies are not in scope.",
    .sniff = sniff,
    .read = read_scores,
};

// Portability scores that were computed elsewhere, without the efficiencies behind them.
#include <math.h>

#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/portability/heading.h"
#include "store/datasets/portability.h"

#define SCORE_NAMES "pp pp_percent ppm"

enum { ROW_LIMIT = 100000, SCORE_COUNT = 3 };

static const char *const names[SCORE_COUNT] = {"pp", "stddev_over_mean", "min_over_max"};

typedef struct {
    LIST(const char *) kernels;
    LIST(double) scores[SCORE_COUNT];
} Scores;

typedef struct {
    Sheet sheet;
    size_t app, kernel, columns[SCORE_COUNT], count;
    Names apps;
    LIST(Scores) of_apps;
} Reader;

static bool is_header(const SheetRow *header, const SheetRow *next, const void *context) {
    (void)next, (void)context;
    return heading_find(header, SCORE_NAMES) != NO_INDEX && heading_find(header, names[2]) != NO_INDEX &&
           heading_find(header, HEADING_KERNEL) != NO_INDEX;
}

static Sniff sniff(const Input *input) {
    return sheet_sniff(input, is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

static bool read_row(Reader *reader, Arena *arena, Error *error) {
    Sheet *sheet = &reader->sheet;
    if (++reader->count > ROW_LIMIT)
        return sheet_fail(sheet, error, "more than the limit of %d rows; split the table", ROW_LIMIT);
    const size_t app = names_add(&reader->apps, arena, heading_text(sheet, reader->app, arena));
    if (app == reader->of_apps.count)
        ARENA_PUSH(arena, &reader->of_apps, (Scores){0});
    Scores *scores = &reader->of_apps.items[app];
    ARENA_PUSH(arena, &scores->kernels, heading_text(sheet, reader->kernel, arena));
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
        ARENA_PUSH(arena, &scores->scores[i], value);
    }
    return true;
}

static bool read_scores(Input *input, Sink *sink, const Options *options, Error *error) {
    (void)options;
    Reader reader = {0};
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
        const Scores *scores = &reader.of_apps.items[i];
        DataColumn columns[1 + SCORE_COUNT] = {{"kernel", .texts = scores->kernels.items}};
        for (size_t j = 0; j < SCORE_COUNT; j++)
            columns[1 + j] = (DataColumn){names[j], scores->scores[j].items};
        sink_begin_run(sink, "portability-scores")->app = reader.apps.items[i];
        sink_dataset(sink, PORTABILITY_SCORES, &(Dataset){columns, COUNT_OF(columns), scores->kernels.count});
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

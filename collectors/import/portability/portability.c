// Long and wide tables of kernels or programming models by platforms.
#include <math.h>

#include "base/text.h"
#include "collectors/import/counters/counter_header.h"
#include "collectors/import/portability/layout.h"
#include "store/datasets/portability.h"

enum { VALUE_LIMIT = 1000 * 1000, PLATFORM_LIMIT = 1000 };
// No efficiency is this many times its peak, so a larger one is in percent.
#define LARGEST_FRACTION 2.0

typedef LIST(PlatformResult) PlatformResults;

typedef struct {
    Sheet sheet;
    PortabilityLayout layout;
    Arena *arena;
    Error *error;
    Names apps, folded_apps, platforms, folded_platforms;
    LIST(PlatformResults) results; // of each application
    const char **titles;           // of the columns, without their unit
    const char *app, *unit_remark;

    size_t count, numbers, percents;
    double largest;
} PortabilityReader;

static bool fits(const Sheet *sheet) {
    return layout_fit(&sheet->header, &sheet->row) >= *(const Sniff *)sheet->form.context;
}

#define WANTED "a column such as platform, kernel or model"
static const SheetForm forms[] = {
    [SNIFF_NO] = {WANTED, {HEADING_APP " " HEADING_KERNEL " " HEADING_MODEL " " HEADING_PLATFORM}},
    [SNIFF_MAYBE] = {WANTED, .test = fits, .context = &(const Sniff){SNIFF_MAYBE}},
    [SNIFF_YES] = {WANTED, .test = fits, .context = &(const Sniff){SNIFF_YES}},
};

static Sniff sniff(const Input *input) {
    if (!sheet_sniff(input, &forms[SNIFF_MAYBE]))
        return SNIFF_NO;
    return sheet_sniff(input, &forms[SNIFF_YES]) ? SNIFF_YES : SNIFF_MAYBE;
}

static bool read_titles(PortabilityReader *reader) {
    Sheet *sheet = &reader->sheet;
    PortabilityLayout *layout = &reader->layout;
    Names taken = {0};
    reader->titles = ARENA_NEW(reader->arena, const char *, sheet->header.count);
    if (layout->value != NO_INDEX && layout->platform == NO_INDEX)
        return error_set(reader->error, "line %zu: no column names the platform; head one with platform",
                         sheet->header.line);
    for (size_t i = 0; i < sheet->header.count; i++) {
        const bool is_key = i == layout->app || i == layout->kernel || i == layout->model || i == layout->platform ||
                            i == layout->problem;
        sheet->is_text[i] =
            !layout_holds_values(layout, &sheet->header, i) ||
            (layout->value == NO_INDEX && layout_is_remark(sheet->header.cells[i], sheet->row.cells[i]));
        if (sheet->is_text[i] && !is_key)
            doubts_unread(&sheet->input->doubts, sheet->header.cells[i]);
        if (sheet->is_text[i])
            continue;
        const char *unit = heading_unit(sheet, i, reader->arena), *name = sheet_unguarded(sheet->header.cells[i]);
        const Heading heading = heading_split(name);
        // In a wide table, brackets may as well belong to the name: A100 (40 GB).
        if (layout->value == NO_INDEX && !*layout_better_of_unit(unit))
            unit = "";
        reader->titles[i] = arena_text(reader->arena, *unit ? heading.stem : name);
        if (*unit && *layout->unit && layout->value == NO_INDEX && !text_equal(unit, layout->unit))
            return error_set(reader->error,
                             "line %zu: column %zu is in %.20s, and an earlier one in %.20s; use one unit",
                             sheet->header.line, i + 1, unit, layout->unit);
        layout->unit = *unit ? unit : layout->unit;
        const size_t known = taken.count;
        if (names_add(&taken, reader->arena, reader->titles[i]) < known)
            return error_set(reader->error, "line %zu: %.80s is given twice; remove or rename one", sheet->header.line,
                             reader->titles[i]);
    }
    return taken.count ||
           error_set(reader->error, "line %zu: no column holds values; add one such as efficiency", sheet->header.line);
}

static bool read_value(PortabilityReader *reader, size_t column, PlatformResult *result) {
    Sheet *sheet = &reader->sheet;
    const char *cell = sheet->row.cells[column];
    result->value = NAN;
    if (!*cell || layout_says_unsupported(cell))
        return true;
    result->value = sheet_amount(sheet, column);
    result->supported = result->value != 0;
    result->value = result->supported ? result->value : NAN;
    if (!(result->value > 0))
        return true;
    reader->numbers++;
    reader->percents += text_ends(cell, "%");
    reader->largest = fmax(reader->largest, result->value);
    return reader->percents == 0 || reader->percents == reader->numbers ||
           sheet_fail(sheet, "only some values have a %% sign, see '%.40s' in column %zu; write all alike", cell,
                      column + 1);
}

static bool read_row(PortabilityReader *reader) {
    Sheet *sheet = &reader->sheet;
    const PortabilityLayout *layout = &reader->layout;
    Arena *arena = reader->arena;
    const char *app = heading_text(sheet, layout->app, arena), *platform = heading_text(sheet, layout->platform, arena);
    const char *kernel = heading_text(sheet, layout->kernel, arena), *model = heading_text(sheet, layout->model, arena);
    const char *problem = heading_text(sheet, layout->problem, arena);
    if (counter_header_is_total(sheet->row.cells[0]))
        return true;
    if (layout->platform != NO_INDEX && !*platform)
        return sheet_fail(sheet, "the row has no platform; name it in column %zu", layout->platform + 1);
    if (*problem)
        kernel = *kernel ? arena_format(arena, "%s %s", kernel, problem) : problem;
    reader->app = *app ? app : reader->app; // merged cells name an application once
    const size_t index = heading_intern(&reader->folded_apps, &reader->apps, reader->app, arena);
    if (index == reader->results.count)
        ARENA_PUSH(arena, &reader->results, (PlatformResults){0});
    for (size_t i = 0; i < sheet->header.count; i++) {
        if (!reader->titles[i])
            continue;
        const bool names_model = layout->value == NO_INDEX && *platform;
        PlatformResult result = {kernel, !names_model ? model
                                         : *model     ? arena_format(arena, "%s %s", model, reader->titles[i])
                                                      : reader->titles[i]};
        const size_t known = heading_intern(&reader->folded_platforms, &reader->platforms,
                                            *platform ? platform : reader->titles[i], arena);
        result.platform = reader->platforms.items[known];
        if (reader->platforms.count > PLATFORM_LIMIT || ++reader->count > VALUE_LIMIT ||
            reader->platforms.count * reader->apps.count > VALUE_LIMIT)
            return sheet_fail(sheet, "more than the limit of %d platforms or %d values; split the table",
                              PLATFORM_LIMIT, VALUE_LIMIT);
        if (!read_value(reader, i, &result))
            return false;
        ARENA_PUSH(arena, &reader->results.items[index], result);
    }
    return true;
}

static void settle_unit(PortabilityReader *reader) {
    PortabilityLayout *layout = &reader->layout;
    if (reader->percents) {
        layout->unit = "fraction";
        layout->better = "higher";
    } else if (layout->is_efficiency && !text_equal(layout->unit, "%")) {
        const bool is_percent = reader->largest > LARGEST_FRACTION;
        layout->unit = is_percent ? "%" : "fraction";
        reader->unit_remark = is_percent
                                  ? "The efficiencies have no unit; as some exceed 2, they were read as percentages."
                                  : "The efficiencies have no unit; as none exceeds 2, they were read as fractions.";
    } else if (!*layout->better) {
        layout->better = layout_better_of_unit(layout->unit);
    }
}

static void write_results(const PortabilityReader *reader, PlatformResults *results, Sink *sink) {
    Arena scratch = {0};
    bool *is_named = ARENA_NEW(&scratch, bool, reader->platforms.count);
    for (size_t i = 0; i < results->count; i++)
        is_named[names_find(&reader->platforms, results->items[i].platform)] = true;
    for (size_t i = 0; i < reader->platforms.count; i++)
        if (!is_named[i])
            ARENA_PUSH(reader->arena, results,
                       (PlatformResult){results->items[0].kernel, results->items[0].model, reader->platforms.items[i],
                                        NAN, true});
    dataset_write(sink, &portability_dataset, results->items, results->count);
    arena_free(&scratch);
}

static void write_runs(PortabilityReader *reader, Sink *sink) {
    const PortabilityLayout *layout = &reader->layout;
    const Attribute tags[] = {{PORTABILITY_BETTER, layout->better},
                              {PORTABILITY_UNIT, layout->unit},
                              {PORTABILITY_EFFICIENCY, layout->efficiency}};
    for (size_t i = 0; i < reader->apps.count && sink_ok(sink); i++) {
        sink_begin_run(sink, "portability")->app = reader->apps.items[i];
        for (size_t j = 0; j < COUNT_OF(tags); j++)
            if (*tags[j].value)
                sink_set(sink, tags[j].key, tags[j].value);
        write_results(reader, &reader->results.items[i], sink);
        if (reader->unit_remark)
            sink_note(sink, "portability", "%s", reader->unit_remark);
        importer_note_open_end(reader->sheet.input, sink, "");
        sink_end_run(sink);
    }
}

static bool read_table(Input *input, Sink *sink, Error *error) {
    PortabilityReader reader = {.arena = &input->arena, .error = error, .app = ""};
    bool ok = sheet_open(&reader.sheet, input, &forms[sniff(input)]);
    if (ok)
        reader.layout = layout_of(&reader.sheet.header);
    while (ok && sink_ok(sink) && sheet_next(&reader.sheet))
        ok = (reader.titles || read_titles(&reader)) && read_row(&reader);
    ok = ok && sheet_check_rows(&reader.sheet);
    if (ok) {
        settle_unit(&reader);
        write_runs(&reader, sink);
    }
    return sheet_close(&reader.sheet, error) && ok;
}

const Importer portability_importer = {
    .name = "portability",
    .summary = "a CSV table of kernels or programming models by platforms, long or wide",
    .manual =
        "Each application becomes a run, for the view portability. The columns that name things are app (application, "
        "benchmark, name), kernel (region, function), problem, model (language, implementation, backend) and platform "
        "(device, arch, machine, system, gpu). The models of one kernel are rivals for the best result on a platform. "
        "With only problem and application, as the P3 Analysis Library has them, the application is the model.\n\n"
        "Long: a row for each result, in a column such as efficiency, efficiency_percent, roofline_efficiency, arch "
        "eff, app eff, fom, time, bandwidth or gflops. Other columns are left out.\n\n"
        "Wide: a row for each platform and a column for each model; or, without a column of platforms, a row for each "
        "kernel or model and a column for each platform. Use --as portability if it is taken for another table.\n\n"
        "X, 0 or an empty cell means that it does not run there. NA, ? or - means unknown, as does a missing row.\n\n"
        "A name such as time, a unit in brackets or a % sign says whether higher or lower is better. Otherwise the "
        "view asks, unless you import with --set better=higher, --set better=lower, or for percentages of a peak --set "
        "unit=%. A table has at most 1000 platforms and a million values.",
    .sniff = sniff,
    .read = read_table,
};

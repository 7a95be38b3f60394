// The roofline table of the CARM tool: a row for each instruction set, precision, thread count and access pattern.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/ceilings/ceiling_text.h"
#include "collectors/import/importer.h"

// The first header row has the machine's facts and the levels, and the second the other names and the units.
static bool is_header(const Sheet *sheet) {
    return text_equal_nocase(sheet_cell(&sheet->header, 0), "Name:") &&
           sheet_find_column(&sheet->row, "isa") != NO_INDEX && sheet_find_column(&sheet->row, "threads") != NO_INDEX;
}

typedef struct {
    size_t isa, precision, threads, loads, stores;
    const char **units; // "" for a column that holds no ceiling
} CarmColumns;

static CarmColumns read_layout(Sheet *sheet, Arena *arena) {
    const SheetRow *names = &sheet->row;
    CarmColumns layout = {sheet_find_column(names, "isa"),     sheet_find_column(names, "precision"),
                          sheet_find_column(names, "threads"), sheet_find_column(names, "loads"),
                          sheet_find_column(names, "stores"),  ARENA_NEW(arena, const char *, sheet->header.count)};
    for (size_t i = 0; i < sheet->header.count; i++) {
        const char *unit = sheet_cell(names, i);
        layout.units[i] = sheet_is_named(unit, "gb/s gflop/s") ? arena_text(arena, unit) : "";
        sheet->is_text[i] = !*layout.units[i];
    }
    return layout;
}

static bool read_row(Sheet *sheet, const CarmColumns *layout, CeilingList *list, Error *error) {
    Arena *arena = &sheet->input->arena;
    const SheetRow *row = &sheet->row;
    Ceiling ceiling = {.origin = ORIGIN_REPORTED};
    double threads = NAN;
    if (!number_parse(sheet_cell(row, layout->threads), &threads))
        return sheet_fail(sheet, "'%.40s' is no number of threads; correct it", sheet_cell(row, layout->threads));
    for (size_t i = 0; i < sheet->header.count; i++) {
        const double value = *layout->units[i] ? sheet_number(sheet, i) : (double)NAN;
        if (isnan(value) || fpclassify(value) == FP_ZERO) // CARM writes 0 for a test left out
            continue;
        const char *level = sheet_cell(&sheet->header, i), *isa = sheet_cell(row, layout->isa);
        const bool is_peak = text_starts_nocase(level, "FP");
        ceiling.how = is_peak ? arena_format(arena, "CARM %s %s", isa, level)
                              : arena_format(arena, "CARM %s, loads:stores %s:%s", isa, sheet_cell(row, layout->loads),
                                             sheet_cell(row, layout->stores));
        if (!ceiling_text_threads(threads, &ceiling.threads, error) ||
            !ceiling_text_add(list, is_peak ? sheet_cell(row, layout->precision) : level, value, layout->units[i],
                              &ceiling, sheet->input, error))
            return error_context(error, "line %zu", row->line);
    }
    return true;
}

static void keep_cache_sizes(const SheetRow *header, Sink *sink, Arena *arena) {
    for (int level = 1; level <= 3; level++) {
        const size_t column = sheet_find_column(header, arena_format(arena, "l%d_size:", level));
        double kib = NAN;
        if (column != NO_INDEX && number_parse(sheet_cell(header, column + 1), &kib) && kib > 0)
            sink_set(sink, arena_format(arena, "l%d_bytes", level), number_fixed(kib * 1024, 0).text);
    }
}

static bool read_table(Sheet *sheet, Sink *sink, Error *error) {
    Arena *arena = &sheet->input->arena;
    CeilingList list = {0};
    sheet_ignore_columns(sheet); // its first row holds the machine's facts, and names few columns
    const CarmColumns layout = sheet_next(sheet) ? read_layout(sheet, arena) : (CarmColumns){0};
    while (layout.units && sheet_next(sheet))
        if (!sheet_is_named(sheet_cell(&sheet->row, layout.isa), "isa") && !read_row(sheet, &layout, &list, error))
            return false;

    if (list.count == 0)
        return error_set(error, "it has no results below its two header rows; let CARM finish");
    const char *name = sheet_cell(&sheet->header, 1);
    ceiling_text_begin_run(sink, sheet->input->options, "carm", text_equal_nocase(name, "unnamed") ? "" : name, &list);
    keep_cache_sizes(&sheet->header, sink, arena);
    sink_end_run(sink);
    return sink_check(sink, error);
}

const Importer carm_importer = {
    .name = "carm",
    .summary = "the roofline table of the CARM tool",
    .manual = "Two header rows, the first starting with 'Name:', and a row for each test. For each thread count, a "
              "ceiling is the highest value over all instruction sets and mixes of loads and stores. The machine has "
              "the name in the table, or that of the file if it is 'unnamed', unless --app is given.",
    .table = {"Name: and DRAM, above ISA and Threads", {"dram"}, is_header, .mark = "Name:"},
    .read_table = read_table,
};

// A typed table of ceilings, in the shape of the machine view's CSV.
#include <math.h>

#include "base/names.h"
#include "base/parse/sheet.h"
#include "collectors/import/ceilings/ceiling_text.h"
#include "collectors/import/importer.h"

typedef struct {
    Names names;
    LIST(CeilingList) lists;
} Machines;

static bool is_header(const SheetRow *header, const SheetRow *next, const void *context) {
    (void)next;
    (void)context;
    return sheet_find_column(header, "ceiling") != NO_INDEX && sheet_find_column(header, "value") != NO_INDEX;
}

static Sniff sniff_table(const Input *input) {
    return input_is_text(input) && sheet_sniff(input, is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

static const char *text_under(const Sheet *sheet, const char *names) {
    return sheet_unguarded(sheet_cell(&sheet->row, sheet_find_column(&sheet->header, names)));
}

static bool read_row(Sheet *sheet, Machines *machines, Error *error) {
    Arena *arena = &sheet->input->arena;
    const size_t threads_column = sheet_find_column(&sheet->header, "threads");
    double value = NAN, threads = NAN;
    if (!sheet_number(sheet, sheet_find_column(&sheet->header, "value"), &value, error) ||
        (threads_column != NO_INDEX && !sheet_number(sheet, threads_column, &threads, error)))
        return false;
    const size_t machine = names_add(&machines->names, arena, text_under(sheet, "machine platform"));
    if (machine == machines->lists.count)
        ARENA_PUSH(arena, &machines->lists, (CeilingList){0});
    CeilingList *list = &machines->lists.items[machine];
    const size_t count = list->count;
    Ceiling ceiling = {.origin = ORIGIN_TYPED, .how = arena_text(arena, text_under(sheet, "how"))};
    if (!ceiling_text_threads(threads, &ceiling.threads, error) ||
        !ceiling_text_add(list, text_under(sheet, "ceiling"), value, text_under(sheet, "unit units"), &ceiling, arena,
                           error))
        return error_context(error, "line %zu", sheet->row.line);
    return list->count > count ||
           sheet_fail(sheet, error, "%.40s is given twice; tell them apart by machine or threads", ceiling.name);
}

static bool read_table(Input *input, Sink *sink, const Options *options, Error *error) {
    Sheet sheet;
    Machines machines = {0};
    bool ok = sheet_open(&sheet, input, is_header, NULL, "ceiling and value", error);
    while (ok && sheet_next(&sheet))
        ok = read_row(&sheet, &machines, error);
    ok = ok && sheet_check(&sheet, error) &&
         (machines.lists.count || error_set(error, "it has no rows; add one for each ceiling"));
    sheet_close(&sheet);
    if (ok && machines.lists.count > 1 && options_given(options, "app"))
        return error_set(error, "it has several machines, which cannot share one name; leave out --app");
    for (size_t i = 0; ok && i < machines.lists.count; i++) {
        ceiling_text_begin_run(sink, options, "ceilings", machines.names.items[i], &machines.lists.items[i]);
        sink_end_run(sink);
    }
    return ok && sink_check(sink, error);
}

const Importer ceiling_table_importer = {
    .name = "ceilings",
    .summary = "a table of machines' ceilings",
    .manual = "The columns ceiling and value, and optionally unit, threads and machine, as `perfkin machine --format "
              "csv` writes them. Without a unit, fp64 and fp32 are in GFLOP/s, and l1, l2, l3 and dram in GB/s. "
              "Without threads a ceiling is the whole machine's. Without a machine, --app or the file names it.",
    .sniff = sniff_table,
    .read = read_table,
};

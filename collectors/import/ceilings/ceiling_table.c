// A typed table of ceilings, in the shape of the machine view's CSV.
#include <math.h>

#include "base/names.h"
#include "collectors/import/ceilings/ceiling_text.h"
#include "collectors/import/importer.h"

typedef struct {
    Names names;
    LIST(CeilingList) lists;
} Machines;

static const char *text_under(const Sheet *sheet, const char *names) {
    return sheet_text(sheet, sheet_find_column(&sheet->header, names));
}

static bool read_row(Sheet *sheet, Machines *machines, Error *error) {
    Arena *arena = &sheet->input->arena;
    const double value = sheet_number(sheet, sheet_find_column(&sheet->header, "value"));
    const double threads = sheet_number(sheet, sheet_find_column(&sheet->header, "threads"));
    const size_t machine = names_add(&machines->names, arena, text_under(sheet, "machine platform"));
    if (machine == machines->lists.count)
        ARENA_PUSH(arena, &machines->lists, (CeilingList){0});
    CeilingList *list = &machines->lists.items[machine];
    const size_t count = list->count;
    Ceiling ceiling = {.origin = ORIGIN_TYPED, .how = arena_text(arena, text_under(sheet, "how"))};
    if (!ceiling_text_threads(threads, &ceiling.threads, error) ||
        !ceiling_text_add(list, text_under(sheet, "ceiling"), value, text_under(sheet, "unit units"), &ceiling,
                          sheet->input, error))
        return error_context(error, "line %zu", sheet->row.line);
    return list->count > count || !ceiling.name ||
           sheet_fail(sheet, "%.40s is given twice; tell them apart by machine or threads", ceiling.name);
}

static bool read_table(Sheet *sheet, Sink *sink, Error *error) {
    Machines machines = {0};
    while (sheet_next(sheet))
        if (!read_row(sheet, &machines, error))
            return false;

    for (size_t i = 0; i < machines.lists.count; i++)
        ceiling_text_choose_roofs(&machines.lists.items[i], NULL, sheet->input);
    if (machines.lists.count > 1 && options_given(sheet->input->options, "app"))
        return error_set(error, "it has several machines, which cannot share one name; leave out --app");
    for (size_t i = 0; i < machines.lists.count; i++) {
        ceiling_text_begin_run(sink, sheet->input->options, "ceilings", machines.names.items[i],
                               &machines.lists.items[i]);
        sink_end_run(sink);
    }
    return true;
}

const Importer ceiling_table_importer = {
    .name = "ceilings",
    .summary = "a table of machines' ceilings",
    .manual = "The columns ceiling and value, and optionally unit, threads and machine, as `perfkin machine --format "
              "csv` writes them. Without a unit, fp64 and fp32 are in GFLOP/s, and l1, l2, l3 and dram in GB/s. "
              "Without threads a ceiling is the whole machine's. Without a machine, --app or the file names it.",
    .table = {"ceiling and value", {"ceiling", "value"}},
    .read_table = read_table,
};

// The roofline.csv of ROCm Compute Profiler (Omniperf): a row for each GPU.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "collectors/import/ceilings/ceiling_text.h"
#include "collectors/import/importer.h"

// The unit of a column such as L2Bw or MFMAF64Flops, with its ceiling's name; NULL for the others, such as L2BwLow.
static const char *unit_of(const char *title, const char **name, Arena *arena) {
    static const char *const endings[][2] = {{"bw", "GB/s"}, {"flops", "GFLOP/s"}, {"ops", "GOP/s"}};
    const size_t length = strlen(title);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t ending = strlen(endings[i][0]);
        if (length <= ending || !text_equal_nocase(title + length - ending, endings[i][0]))
            continue;
        *name = arena_slice(arena, title, length - ending);
        if (text_starts_nocase(*name, "MFMA") && (*name)[4] != '_')
            *name = arena_format(arena, "mfma_%s", *name + 4);
        return endings[i][1];
    }
    return NULL;
}

static bool read_device(Sheet *sheet, CeilingList *list, Error *error) {
    Arena *arena = &sheet->input->arena;
    const char *device = sheet_cell(&sheet->row, sheet_find_column(&sheet->header, "device"));
    Ceiling ceiling = {.origin = ORIGIN_REPORTED, .how = arena_format(arena, "rocprof, device %s", device)};
    for (size_t i = 0; i < sheet->header.count; i++) {
        const char *name = NULL, *unit = unit_of(sheet_cell(&sheet->header, i), &name, arena);
        const double value = unit ? sheet_number(sheet, i) : (double)NAN;
        if (isnan(value) || fpclassify(value) == FP_ZERO) // 0 is what the device lacks
            continue;
        if (!ceiling_text_add(list, name, value, unit, &ceiling, sheet->input, error))
            return error_context(error, "line %zu", sheet->row.line);
    }
    return true;
}

static bool read_roofline(Sheet *sheet, Sink *sink, Error *error) {
    CeilingList list = {0};
    size_t devices = 0;
    for (; sheet_next(sheet); devices++)
        if (!read_device(sheet, &list, error))
            return false;
    if (!list.count)
        return error_set(error, "it has no device's ceilings; run the roofline benchmark again");
    ceiling_text_begin_run(sink, sheet->input->options, "rocprof-roofline", "", &list);
    if (devices > 1)
        sink_note(sink, ceilings_dataset.name, "Each ceiling is that of one device, the best of %zu.", devices);
    sink_end_run(sink);
    return sink_check(sink, error);
}

const Importer rocprof_roofline_importer = {
    .name = "rocprof-roofline",
    .summary = "the roofline.csv of ROCm Compute Profiler",
    .manual = "A row for each GPU, with columns such as HBMBw and FP64Flops, which become the ceilings of one device: "
              "the best, if there are several. HBM is dram, and the matrix units are mfma_f64 and so on; integer "
              "operations are shown in GFLOP/s too. The Low and High columns are not read. The machine is named after "
              "the file unless --app is given.",
    .table = {"HBMBw and FP32Flops", {"hbmbw", "fp32flops"}, .mark = "HBMBw"},
    .read_table = read_roofline,
};

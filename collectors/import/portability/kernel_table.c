// A table of kernels with their arithmetic intensity and rate, and perhaps the ceilings of their platforms.
#include <math.h>

#include "base/text.h"
#include "collectors/import/counters/counter_header.h"
#include "collectors/import/importer.h"
#include "collectors/import/portability/peaks.h"
#include "store/datasets/work.h"

#define INTENSITY_NAMES "intensity ai ai_k $ai_k$ arithmetic_intensity operational_intensity oi flop/byte flops/byte"
#define RATE_NAMES "rate performance perf fr fr_k $fr_k$ flops gflops gflop/s gf/s tflops tflop/s mflops mflop/s"

enum { ROW_LIMIT = 1000 * 1000 };

typedef struct {
    const char *app, *model;
    size_t platform;
    Names kernels;
    WorkList works;
} KernelGroup;

typedef struct {
    Sheet *sheet;
    Arena *arena;
    size_t app, kernel, model, platform, intensity, count;
    RateColumn rate;
    Peaks peaks;
    const char *last_app, *last_platform; // merged cells name them once
    Names keys;
    LIST(KernelGroup) groups;
} KernelTableReader;

static bool is_header(const Sheet *sheet) {
    return heading_find(&sheet->header, INTENSITY_NAMES) != NO_INDEX &&
           heading_find(&sheet->header, HEADING_KERNEL " " HEADING_APP) != NO_INDEX &&
           peaks_find_rate(sheet, RATE_NAMES, true).column != NO_INDEX;
}

static bool read_header(KernelTableReader *reader, Error *error) {
    Sheet *sheet = reader->sheet;
    const SheetRow *header = &sheet->header;
    reader->kernel = heading_find(header, HEADING_KERNEL);
    reader->kernel = reader->kernel == NO_INDEX ? heading_find(header, "name") : reader->kernel;
    reader->app = heading_find(header, HEADING_APP);
    reader->app = reader->app == reader->kernel ? NO_INDEX : reader->app;
    reader->model = heading_find(header, HEADING_MODEL " version");
    reader->platform = heading_find(header, HEADING_PLATFORM);
    reader->intensity = heading_find(header, INTENSITY_NAMES);
    reader->rate = peaks_find_rate(sheet, RATE_NAMES, true);
    reader->peaks = peaks_find(sheet);
    const size_t last = header->count - 1;
    sheet->may_end_empty = last != reader->kernel && last != reader->intensity && last != reader->rate.column;
    for (size_t i = 0; i < header->count; i++)
        sheet->is_text[i] = i == reader->app || i == reader->kernel || i == reader->model || i == reader->platform;
    return peaks_check_unit(sheet, &reader->rate, true, error) && peaks_check_units(&reader->peaks, sheet, error);
}

static bool read_row(KernelTableReader *reader) {
    Sheet *sheet = reader->sheet;
    Arena *arena = reader->arena;
    const char *app = heading_text(sheet, reader->app, arena), *platform = heading_text(sheet, reader->platform, arena);
    const char *kernel = reader->kernel == NO_INDEX ? REGION_ALL : heading_text(sheet, reader->kernel, arena);
    reader->last_app = *app ? app : reader->last_app;
    reader->last_platform = *platform ? platform : reader->last_platform;
    KernelGroup group = {reader->last_app, heading_text(sheet, reader->model, arena)};
    KernelWork work = work_blank(kernel, ORIGIN_REPORTED, "a table");
    if (counter_header_is_total(sheet->row.cells[0]))
        return true;
    if (++reader->count > ROW_LIMIT)
        return sheet_fail(sheet, "more than the limit of %d rows; split the table", ROW_LIMIT);
    if (!*kernel)
        return sheet_fail(sheet, "the row has no kernel; name it in column %zu", reader->kernel + 1);
    group.platform = peaks_read_row(&reader->peaks, sheet, reader->last_platform);
    work.intensity = peaks_read_positive(sheet, (RateColumn){reader->intensity, 1});
    work.rate = peaks_read_positive(sheet, reader->rate);
    const size_t index =
        names_add(&reader->keys, arena, arena_format(arena, "%s\n%s\n%zu", group.app, group.model, group.platform));
    if (index == reader->groups.count)
        ARENA_PUSH(arena, &reader->groups, group);
    KernelGroup *known = &reader->groups.items[index];
    if (names_add(&known->kernels, arena, kernel) < known->works.count)
        return sheet_fail(sheet, "%.80s is given twice for one platform; remove or rename one", kernel);
    ARENA_PUSH(arena, &known->works, work);
    return true;
}

static bool read_kernels(Sheet *sheet, Sink *sink, Error *error) {
    KernelTableReader reader = {sheet, &sheet->input->arena, .last_app = "", .last_platform = ""};
    bool ok = read_header(&reader, error);
    while (ok && sheet_next(sheet))
        ok = read_row(&reader);
    if (!ok || !sheet_ok(sheet))
        return false;
    for (size_t i = 0; i < reader.groups.count && sink_ok(sink); i++) {
        const KernelGroup *group = &reader.groups.items[i];
        Run *run = sink_begin_run(sink, "kernel-table");
        run->app = group->app;
        run->version = group->model;
        run->machine = reader.peaks.platforms.items[group->platform];
        for (size_t j = 0; j < group->works.count; j++)
            work_write(sink, &group->works.items[j]);
        importer_note_open_end(sheet->input, sink, "");
        sink_end_run(sink);
    }
    peaks_write(&reader.peaks, sink, "kernel-table", NULL);
    return true;
}

const Importer kernel_table_importer = {
    .name = "kernel-table",
    .summary = "a CSV table of kernels with their intensity and rate",
    .manual = "For the views roofline and portability. The columns are kernel, intensity (ai) in FLOP/byte, and rate "
              "(performance, gflops), with its unit in brackets, as in rate (GFLOP/s). With app, model (version) and "
              "platform (gpu, device, machine), the rows that agree in those are one run; an empty app or platform "
              "repeats the one above.\n\n"
              "The columns peak (GFLOP/s) and bandwidth (GB/s), in these or other units, give the platform's ceilings "
              "fp64 and dram, and make it a machine. One row of each platform needs them.",
    .table = {"kernel, intensity and rate", .test = is_header},
    .read_table = read_kernels,
};

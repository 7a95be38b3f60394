#include "collectors/import/portability/peaks.h"

#include <math.h>
#include <string.h>

#include "base/parse/units.h"
#include "store/datasets/ceilings.h"

enum { PLATFORM_LIMIT = 10000 };

RateColumn peaks_find_rate(const Sheet *sheet, const char *names, bool is_flops) {
    const UnitKind kind = is_flops ? UNIT_FLOPS_PER_SECOND : UNIT_BYTES_PER_SECOND;
    for (size_t i = 0; i < sheet->header.count; i++) {
        Heading heading = heading_split(sheet->header.cells[i]);
        const double given = units_scale(*heading.unit ? heading.unit : sheet_cell(&sheet->units, i), kind);
        // A bare FLOPs does not say that it has no prefix.
        if (sheet_is_named(heading.stem, names))
            return (RateColumn){i, given > 0 || units_scale(heading.stem, kind) <= 1 ? given
                                                                                     : units_scale(heading.stem, kind)};
        for (char *gap = heading.stem; (gap = strpbrk(gap, "_ ")); *gap++ = '_') {
            *gap = '\0';
            if (sheet_is_named(heading.stem, names) && units_scale(gap + 1, kind) > 1)
                return (RateColumn){i, units_scale(gap + 1, kind)};
        }
    }
    return (RateColumn){NO_INDEX, 0};
}

bool peaks_check_unit(const Sheet *sheet, const RateColumn *rate, bool is_flops, Error *error) {
    return rate->column == NO_INDEX || rate->scale > 0 ||
           error_set(error, "line %zu: column %zu (%.80s) has no known unit; add one to its name, such as (%s)",
                     sheet->header.line, rate->column + 1, sheet->header.cells[rate->column],
                     is_flops ? "GFLOP/s" : "GB/s");
}

double peaks_read_positive(Sheet *sheet, RateColumn rate) {
    const double value = sheet_amount(sheet, rate.column) * rate.scale;
    if (value != 0 && !isinf(value))
        return value;
    doubts_add(&sheet->input->doubts, DOUBT_RANGE, sheet->header.cells[rate.column], sheet->row.line);
    return NAN;
}

Peaks peaks_find(const Sheet *sheet) {
    return (Peaks){
        {peaks_find_rate(sheet, "peak peak_rate peak_flops peak_fp64 fp64 fp64_peak dp_flops flop_rate", true),
         peaks_find_rate(sheet, "bandwidth peak_bandwidth memory_bandwidth bw peak_bw mem_bw dram hbm", false)}};
}

bool peaks_check_units(const Peaks *peaks, const Sheet *sheet, Error *error) {
    return peaks_check_unit(sheet, &peaks->columns[PEAK_FLOPS], true, error) &&
           peaks_check_unit(sheet, &peaks->columns[PEAK_BANDWIDTH], false, error);
}

size_t peaks_read_row(Peaks *peaks, Sheet *sheet, const char *platform) {
    Arena *arena = &sheet->input->arena;
    const size_t index = heading_intern(&peaks->folded, &peaks->platforms, platform, arena);
    if (index >= PLATFORM_LIMIT)
        sheet_fail(sheet, "more than the limit of %d platforms; split the table", PLATFORM_LIMIT);
    if (index == peaks->of_platforms.count)
        ARENA_PUSH(arena, &peaks->of_platforms, (Peak){{NAN, NAN}});
    for (size_t i = 0; i < PEAK_COUNT; i++) {
        const double value = peaks_read_positive(sheet, peaks->columns[i]);
        double *known = &peaks->of_platforms.items[index].values[i];
        if (isnan(value))
            continue;
        if (!*platform)
            sheet_fail(sheet, "the ceilings belong to no platform; name it in a column platform");
        if (!isnan(*known) && value != *known)
            sheet_fail(sheet, "%.80s has another %.80s in an earlier row; give a platform one value", platform,
                       sheet->header.cells[peaks->columns[i].column]);
        *known = value;
    }
    return index;
}

void peaks_write(const Peaks *peaks, Sink *sink, const char *source, const char *remark) {
    for (size_t i = 0; i < peaks->platforms.count && sink_ok(sink); i++) {
        Ceiling ceilings[PEAK_COUNT];
        size_t count = 0;
        for (size_t j = 0; j < PEAK_COUNT; j++) {
            const double value = peaks->of_platforms.items[i].values[j] / 1e9;
            if (!isnan(value))
                ceilings[count++] = (Ceiling){
                    j == PEAK_FLOPS ? "fp64" : "dram", 0, value, j == PEAK_FLOPS, ORIGIN_REPORTED, "from a table"};
        }
        if (count == 0)
            continue;
        ceilings_begin_run(sink, source, peaks->platforms.items[i], ceilings, count);
        if (remark)
            sink_note(sink, "", "%s", remark);
        sink_end_run(sink);
    }
}

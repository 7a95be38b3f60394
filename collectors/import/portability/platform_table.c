// A table of platforms with their peak rate and memory bandwidth.
#include <math.h>

#include "collectors/import/importer.h"
#include "collectors/import/portability/peaks.h"

enum { WORD_BYTES = 8 };
#define BALANCE_TOLERANCE 0.1

static bool is_header(const Sheet *sheet) {
    const Peaks peaks = peaks_find(sheet);
    return peaks.columns[PEAK_FLOPS].column != NO_INDEX && peaks.columns[PEAK_BANDWIDTH].column != NO_INDEX &&
           heading_find(&sheet->header, HEADING_PLATFORM) != NO_INDEX &&
           heading_find(&sheet->header, HEADING_KERNEL " app application benchmark") == NO_INDEX;
}

// Without units, the balance in FLOPs a word or a byte shows whether the rate is in TFLOP/s or GFLOP/s beside GB/s.
static const char *infer_units(Peaks *peaks, Sheet *sheet) {
    RateColumn *rate = &peaks->columns[PEAK_FLOPS], *bandwidth = &peaks->columns[PEAK_BANDWIDTH];
    if (rate->scale > 0 || bandwidth->scale > 0)
        return NULL;
    const double flops = peaks_read_positive(sheet, (RateColumn){rate->column, 1});
    const double bytes = peaks_read_positive(sheet, (RateColumn){bandwidth->column, 1});
    const double balance = peaks_read_positive(sheet, (RateColumn){heading_find(&sheet->header, "balance"), 1});
    const double ratio = balance * bytes / (1000 * flops);
    if (!(fabs(ratio - 1) < BALANCE_TOLERANCE || fabs(ratio / WORD_BYTES - 1) < BALANCE_TOLERANCE))
        return NULL;
    rate->scale = 1e12;
    bandwidth->scale = 1e9;
    return "The table has no units; TFLOP/s and GB/s were taken, since they agree with its balance.";
}

static bool read_platforms(Sheet *sheet, Sink *sink, Error *error) {
    if (!sheet_next(sheet))
        return sheet_check_rows(sheet);
    Peaks peaks = peaks_find(sheet);
    const char *remark = infer_units(&peaks, sheet);
    const size_t column = heading_find(&sheet->header, HEADING_PLATFORM);
    if (!peaks_check_units(&peaks, sheet, error))
        return false;
    do
        peaks_read_row(&peaks, sheet, sheet_text(sheet, column));
    while (sheet_next(sheet));
    if (sheet_ok(sheet))
        peaks_write(&peaks, sink, "platform-table", remark);
    return true;
}

const Importer platform_table_importer = {
    .name = "platform-table",
    .summary = "a CSV table of platforms with their peak rate and bandwidth",
    .manual = "Each row becomes a machine with the ceilings fp64 and dram. The columns are platform (device, "
              "architecture, machine, gpu), peak (fp64, dp flops) and bandwidth (bw, mem bw, dram); others are left "
              "out. Units go in brackets, as in peak (TFLOP/s) and bandwidth (GB/s). A table without units is read in "
              "those two if its column balance agrees, and is otherwise refused.",
    .table = {"platform, peak and bandwidth", .test = is_header},
    .read_table = read_platforms,
};

// Columns of rates with their units, and the ceilings that a table gives for its platforms.
#pragma once

#include "collectors/import/portability/heading.h"
#include "store/sink.h"

typedef struct {
    size_t column; // or NO_INDEX
    double scale;  // to FLOP/s or bytes a second; 0 if the unit is not given
} RateColumn;

enum { PEAK_FLOPS, PEAK_BANDWIDTH, PEAK_COUNT };

typedef struct {
    double values[PEAK_COUNT]; // NaN if unknown
} Peak;

typedef struct {
    RateColumn columns[PEAK_COUNT];
    Names platforms, folded;
    LIST(Peak) of_platforms;
} Peaks;

// The unit is in brackets, in the row of units, or the end of the name, as in peak_gflops.
RateColumn peaks_find_rate(const Sheet *sheet, const char *names, bool is_flops);
// Refuses a column that has no unit.
bool peaks_check_unit(const Sheet *sheet, const RateColumn *rate, bool is_flops, Error *error);
// The present row's number times its scale; NaN without the column, and unless it is positive.
double peaks_read_positive(Sheet *sheet, RateColumn rate);

Peaks peaks_find(const Sheet *sheet);
// Refuses a column of ceilings that has no unit.
bool peaks_check_units(const Peaks *peaks, const Sheet *sheet, Error *error);
// Takes the present row's ceilings, and gives the platform's index.
size_t peaks_read_row(Peaks *peaks, Sheet *sheet, const char *platform);
// A machine for each platform that has a ceiling. `remark` may be NULL.
void peaks_write(const Peaks *peaks, Sink *sink, const char *source, const char *remark);

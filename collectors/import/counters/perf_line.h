// One line of perf stat's output, in any of its forms.
#pragma once

#include "base/arena.h"

typedef enum {
    PERF_LINE_OTHER,
    PERF_LINE_COUNT,
    PERF_LINE_REMARK, // only something that perf derived
} PerfLineKind;

typedef struct {
    PerfLineKind kind;
    double time;       // the end of the interval, with -I; else NaN
    const char *place; // CPU3, S0-D0-C1 or a thread; "" when added up
    const char *event, *unit;
    double value;   // NaN if it was not counted
    double running; // the percentage of the time that it was counted
    double remark;  // NaN if there is none
    const char *remark_label;
    const char *cgroup; // with -G; else ""
} PerfLine;

// The texts of the result live in the arena.
PerfLine perf_line_text(const char *line, Arena *arena);
PerfLine perf_line_separated(const char *line, char separator, Arena *arena);
// The separator with which the line is a count of -x, or 0.
char perf_line_separator(const char *line, Arena *arena);
bool perf_line_is_json(const char *line);
// False if the line is no valid JSON.
bool perf_line_json(const char *line, PerfLine *out, Arena *arena);

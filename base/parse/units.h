// The one reader of units, and of quantities that have one. Case is ignored.
// kB, MB and GB are powers of 1000, as tools and data sheets mean them, and KiB, MiB and GiB are powers of 1024.
#pragma once

typedef enum {
    UNIT_SECONDS,          // ms, usecond, min
    UNIT_BYTES,            // B, Kbyte, MB, GiB
    UNIT_BYTES_PER_SECOND, // GB/s, MBytes/sec, GiB/s
    UNIT_FLOPS_PER_SECOND, // GF/s, TFLOPS, MFLOP/s
    UNIT_EVENTS,           // Ghz, Kcycle, Minst
} UnitKind;

// How many seconds, bytes and so on the unit is; 0 unless it is of this kind.
double units_scale(const char *unit, UnitKind kind);
// The inverse for a unit of time, since dividing by 1000 is exact where multiplying by 0.001 is not.
double units_per_second(const char *unit);
// The scale of a unit of any kind, or of a ratio such as Gbyte/second. What is unknown counts as 1.
double units_factor(const char *unit);

// 2us, 10 GB/s or 0.5MiB in seconds, bytes and so on; NaN for anything else. A number alone is in those already.
// In a size, K, M, G and T alone are powers of 1024, as for Slurm and dd.
double units_parse(const char *text, UnitKind kind);
// A size from /proc or /sys, where kB is 1024 bytes too.
double units_parse_kernel_size(const char *text);

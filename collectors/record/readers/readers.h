// The steps that turn the first pass's spool into a run, one file each.
#pragma once

#include "collectors/record/measurement.h"
#include "collectors/record/symbols/symbols.h"

typedef struct {
    const Pass *pass;
    const Spool *spool;
    Run *run;
    Sink *sink;
    Arena *arena;
    size_t time_metric, visits_metric;
    Words *warnings;
    const char *program;     // its path, where that was found
    const char *host;        // that of `record`
    size_t later_pass_count; // those that follow `pass` in memory
    SymbolCache *symbols;
} Reading;

enum { READERS_FIELD_LIMIT = 256 }; // names that the ranks give their fields, together

// The status, wall time, attributes and caveats of the run. False if efficiencies would be untrue.
bool readers_outcome(const Reading *reading);

// Sets it, and stores its phases. Of a process that was killed, the end is not known.
void readers_wall_time(const Reading *reading, bool is_end_known);

// The outcome, and then every step.
void readers_all(Reading *reading);

#define READER(name) void name(const Reading *reading);
#define EFFICIENCY_READER READER
#include "collectors/record/readers/readers.def"
#undef READER
#undef EFFICIENCY_READER

// Gives a location a value for the whole run. Locations without one are unknown, even in a sum, once readers_flush has
// written them.
void readers_add(Sink *sink, const Metric *metric, size_t location, double value);
void readers_flush(Sink *sink);

// What lies at an address of a process.
typedef struct {
    const char *library; // its path, or a name such as [vdso]; NULL for generated code
    uint64_t offset;     // in the library
    const Symbols *symbols;
    Symbol *symbol; // NULL if it is in no known function
} CodePlace;

CodePlace readers_code_at(const Reading *reading, const Process *process, uint64_t address);
// The region that a sample's time goes to. A function, with its full name and without its source, has the role
// "function".
Region readers_sampled_region(const Reading *reading, const CodePlace *place, uint64_t address);

// A note for every page of the run, which `record` also says on standard error.
void readers_warn(const Reading *reading, const char *format, ...) PRINTF_LIKE(2);
// Why the waiting of OpenMP's threads is unknown, as a clause; NULL if it is known or there were none.
const char *readers_openmp_obstacle(const Reading *reading);
// The size of MPI_COMM_WORLD; 0 unless there is just one, of an MPI whose handles are known.
int readers_world_size(const Reading *reading);
// Of an MpiFunctionId.
const char *readers_mpi_name(uint32_t function);
// The name under which a field of the program is stored: not that of a measured metric. NULL for another section.
const char *readers_field_name(const Reading *reading, const Section *section);
// NaN if unknown.
double readers_bytes_written(const Process *process);
// Above every process's rank, unless that is past the sink's limit.
size_t readers_rank_count(const Reading *reading);
// Whether that process is the first, and so the busiest, of its rank.
bool readers_leads_rank(const Spool *spool, size_t process);

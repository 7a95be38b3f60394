// What TALP says about one run, whichever of its three formats it came in.
#pragma once

#include "base/names.h"
#include "base/parse/input.h"
#include "store/sink.h"

#define TALP_HEADING "# Monitoring Region POP Metrics #"
#define TALP_RAW_HEADING "# Monitoring Region POP Raw Data #"

// Times are in nanoseconds. Those from TALP_USEFUL to TALP_GPU_RUNTIME are sums over the CPUs.
typedef enum {
    TALP_CPUS,
    TALP_RANKS,
    TALP_NODES,
    TALP_GPUS,
    TALP_CYCLES,
    TALP_INSTRUCTIONS,
    TALP_ELAPSED,
    TALP_USEFUL,
    TALP_MPI,
    TALP_IMBALANCE,
    TALP_SCHEDULING,
    TALP_SERIAL,
    TALP_GPU_RUNTIME,
    TALP_MAX_USEFUL,
    TALP_MIN_MPI,
    TALP_KERNELS,
    TALP_MAX_KERNELS,
    TALP_MAX_ACTIVE,
    TALP_PARALLEL, // the efficiencies start here
    TALP_MPI_PARALLEL,
    TALP_MPI_COMMUNICATION,
    TALP_MPI_BALANCE,
    TALP_MPI_BALANCE_IN,
    TALP_MPI_BALANCE_OUT,
    TALP_OMP_PARALLEL,
    TALP_OMP_BALANCE,
    TALP_OMP_SCHEDULING,
    TALP_OMP_SERIALISATION,
    TALP_OFFLOAD,
    TALP_GPU_PARALLEL,
    TALP_GPU_BALANCE,
    TALP_GPU_COMMUNICATION,
    TALP_GPU_ORCHESTRATION,
    TALP_FIELD_COUNT,
} TalpField;

typedef struct {
    double of[TALP_FIELD_COUNT]; // NaN where unknown, and infinite where TALP printed nan
} TalpRegion;

// A zeroed report, given an arena and doubts, is ready for use.
typedef struct {
    Arena *arena;
    Names names;
    LIST(TalpRegion) regions; // as the names
    Doubts *doubts;           // of the file
    const char *dlb_version;
    bool has_lost_times;                  // some were impossible, so the rest do not add up
    double process_useful, process_total; // of the whole run, summed over the per-process records
} TalpReport;

// The field's name in JSON and CSV.
const char *talp_report_key(TalpField field);
// By that name or an older one. TALP_FIELD_COUNT for another, which is then named as unread.
TalpField talp_report_field(TalpReport *report, const char *key);
TalpRegion talp_report_blank(void);
// Whether TALP gives this name to the whole run.
bool talp_report_is_whole(const char *name);
// A name that comes again starts the next run, since TALP appends to its files.
bool talp_report_add(TalpReport *report, const char *name, const TalpRegion *region, Sink *sink, Error *error);
// Fills in what that region lacks, or adds it. DLB 3.4 gives the raw times apart.
bool talp_report_complete(TalpReport *report, const char *name, const TalpRegion *region, Sink *sink, Error *error);
// Stores the run, if it has a region, and empties the report.
bool talp_report_store(TalpReport *report, Sink *sink, Error *error);

// In talp_text.c: the summary that TALP prints on standard error, among a job's other output.
bool talp_text_read(Input *input, TalpReport *report, Sink *sink, Error *error);

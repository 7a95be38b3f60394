// The bytes that each rank wrote to files in the whole run.
#include <math.h>

#include "collectors/record/readers/readers.h"
#include "collectors/spool/series.h"
#include "store/datasets/steps.h"

static const SeriesWritten *record_of(const Process *process) {
    const Section *section = spool_section(process, SERIES_WRITTEN, SPOOL_NO_THREAD);
    return section && section->size == sizeof(SeriesWritten) ? section->bytes : NULL;
}

// NaN under an MPI library whose types the probe cannot measure.
static double mpi_bytes(const Process *process) {
    double bytes = 0;
    for (size_t i = 0; i < process->sections.count; i++) {
        const SpoolCall *calls = process->sections.items[i].bytes;
        for (uint32_t id = 0; process->sections.items[i].kind == SPOOL_MPI_CALLS && id < FUNCTION_COUNT; id++)
            if (calls[id].calls && series_writes_file(id))
                bytes += process->header->mpi_size > 0 ? (double)calls[id].bytes_sent : (double)NAN;
    }
    return bytes;
}

double readers_bytes_written(const Process *process) {
    const SeriesWritten *record = record_of(process);
    return record ? (double)record->bytes + mpi_bytes(process) : (double)NAN;
}

void readers_written(const Reading *reading) {
    const Spool *spool = reading->spool;
    const Metric metric = {STEPS_BYTES_WRITTEN, "bytes", AGGREGATE_SUM, ORIGIN_MEASURED};
    double *values = ARENA_NEW(reading->arena, double, spool->location_count), *own = values;
    for (size_t i = 0; i < spool->location_count; i++)
        values[i] = NAN;
    bool misses_stdio = false, misses_pauses = false;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        if (readers_leads_rank(spool, i)) {
            own = &values[process->first_location];
            *own = 0;
        }
        *own += readers_bytes_written(process);
        const SeriesWritten *record = record_of(process);
        misses_stdio |= record && record->misses_stdio;
        misses_pauses |= (process->header->gaps || process->header->gap_begin) && spool->uses_mpi;
    }
    sink_values(reading->sink, sink_metric(reading->sink, &metric), NODE_WHOLE_RUN, values);
    if (misses_stdio)
        sink_note(reading->sink, "io", "Bytes written leave out stdio, which cannot be seen under this C library.");
    if (misses_pauses)
        sink_note(reading->sink, "io", "Bytes written leave out any MPI-IO while the measurement was paused.");
}

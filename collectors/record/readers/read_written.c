// The bytes that each rank wrote to files in the whole run.
#include <math.h>

#include "base/number.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/log_buffer.h"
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

static double seen_bytes(const Process *process) {
    const SeriesWritten *record = record_of(process);
    return record ? (double)record->bytes + mpi_bytes(process) : (double)NAN;
}

// What a process wrote past the probe, as by stores into a mapped file or with io_uring; 0 unless it matters.
// The probe's own mapped files count again each time that the kernel has flushed them.
static double missed_bytes(const Process *process) {
    static const double mib = 1 << 20, flush_s = 30, least_share = 0.1;
    const SeriesWritten *record = record_of(process);
    if (!record || !record->bypassed_mib)
        return 0;
    double mapped = (double)(process->threads.count * sizeof(LogBuffer));
    for (size_t i = 0; i < process->sections.count; i++)
        mapped += (double)process->sections.items[i].size;
    const double life_s = spool_seconds(process, process->header->start.ticks, process->end);
    const double missed = record->bypassed_mib * mib - mapped * (1 + life_s / flush_s);
    return missed > fmax(SERIES_LEAST_BYPASSED, least_share * seen_bytes(process)) ? missed : 0;
}

double readers_bytes_written(const Process *process) {
    return missed_bytes(process) > 0 ? (double)NAN : seen_bytes(process);
}

void readers_written(const Reading *reading) {
    const Spool *spool = reading->spool;
    const Metric metric = {STEPS_BYTES_WRITTEN, "bytes", AGGREGATE_SUM, ORIGIN_MEASURED};
    double *values = ARENA_NEW(reading->arena, double, spool->location_count), *own = values;
    for (size_t i = 0; i < spool->location_count; i++)
        values[i] = NAN;
    double missed = 0, seen = 0;
    bool misses_stdio = false, misses_pauses = false;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        if (readers_leads_rank(spool, i)) {
            own = &values[process->first_location];
            *own = 0;
        }
        *own += readers_bytes_written(process);
        missed += missed_bytes(process);
        seen += seen_bytes(process);
        const SeriesWritten *record = record_of(process);
        misses_stdio |= record && record->misses_stdio;
        misses_pauses |= (process->header->gaps || process->header->gap_begin) && spool->uses_mpi;
    }
    sink_values(reading->sink, sink_metric(reading->sink, &metric), NODE_WHOLE_RUN, values);
    if (missed > 0)
        sink_note(reading->sink, "io",
                  "Bytes written are unknown where ranks bypassed the calls that write, as through a mapped file or "
                  "io_uring: the kernel counted about %s more than the %s seen.",
                  number_bytes(missed).text, number_bytes(seen).text);
    if (misses_stdio)
        sink_note(reading->sink, "io", "Bytes written leave out stdio, which cannot be seen under this C library.");
    if (misses_pauses)
        sink_note(reading->sink, "io", "Bytes written leave out any MPI-IO while the measurement was paused.");
}

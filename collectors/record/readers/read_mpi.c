#include "collectors/record/readers/readers.h"
#include "collectors/spool/mpi_function.h"

static const char *const names[FUNCTION_COUNT] = {
#define MPI_FUNCTION(name, ...) "MPI_" #name,
#define MPI_COUNTED(name, ...) "MPI_" #name, "MPI_" #name "_c",
#include "collectors/spool/mpi_functions.def"
};

const char *readers_mpi_name(uint32_t function) {
    return function < FUNCTION_COUNT ? names[function] : "?";
}

int readers_world_size(const Reading *reading) {
    const Spool *spool = reading->spool;
    int size = 0;
    for (size_t i = 0; spool->uses_mpi && !spool->has_several_worlds && i < spool->processes.count; i++)
        size = MAX_OF(size, spool->processes.items[i].header->mpi_size);
    return size;
}

// One function, by location.
typedef struct {
    double *calls, *seconds, *sent, *received;
    bool is_called;
} Totals;

static void gather(const Spool *spool, uint32_t function, Totals *totals) {
    totals->is_called = false;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        for (size_t j = 0; j < process->sections.count; j++) {
            const Section *section = &process->sections.items[j];
            if (section->kind != SPOOL_MPI_CALLS)
                continue;
            const SpoolCall *call = (const SpoolCall *)section->bytes + function;
            const SpoolThread *thread = process->threads.items[section->thread];
            const size_t location = process->first_location + (size_t)section->thread;
            totals->calls[location] = (double)call->calls;
            totals->seconds[location] = spool_seconds(process, 0, call->ticks);
            if (thread->entered && thread->mpi_function == function && !process->header->gap_begin)
                totals->seconds[location] += spool_seconds(process, thread->entered, process->end);
            totals->sent[location] = (double)call->bytes_sent;
            totals->received[location] = (double)call->bytes_received;
            totals->is_called |= call->calls > 0;
        }
    }
}

void readers_mpi_calls(const Reading *reading) {
    if (!reading->spool->uses_mpi)
        return;
    Sink *sink = reading->sink;
    const size_t sent_metric = sink_metric(sink, &(Metric){"bytes_sent", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED});
    const size_t received_metric =
        sink_metric(sink, &(Metric){"bytes_received", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED});
    const bool knows_bytes = reading->spool->processes.items[0].header->mpi_size > 0;
    Totals totals = {readers_new_values(reading, 0), readers_new_values(reading, 0), readers_new_values(reading, 0),
                     readers_new_values(reading, 0)};
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++) {
        gather(reading->spool, function, &totals);
        if (!totals.is_called)
            continue;
        const size_t node = sink_new_node(sink, NO_INDEX, sink_region(sink, &(Region){names[function], "mpi"}));
        sink_values(sink, reading->time_metric, node, totals.seconds);
        sink_values(sink, reading->visits_metric, node, totals.calls);
        if (knows_bytes) {
            sink_values(sink, sent_metric, node, totals.sent);
            sink_values(sink, received_metric, node, totals.received);
        }
    }
}

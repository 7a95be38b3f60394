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

void readers_mpi_calls(const Reading *reading) {
    const Spool *spool = reading->spool;
    if (!spool->uses_mpi)
        return;
    Sink *sink = reading->sink;
    const size_t metrics[] = {reading->time_metric, reading->visits_metric,
                              sink_metric(sink, &(Metric){"bytes_sent", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED}),
                              sink_metric(sink, &(Metric){"bytes_received", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED})};
    // Bytes are unknown where the handles of this MPI are.
    const size_t metric_count = spool->processes.items[0].header->mpi_size > 0 ? COUNT_OF(metrics) : 2;
    bool is_called[FUNCTION_COUNT] = {0}, is_untold[FUNCTION_COUNT] = {0};
    EACH_PROCESS (process, spool)
        EACH_SECTION (section, process, SPOOL_MPI_CALLS, 0)
            for (size_t function = 0; function < FUNCTION_COUNT; function++) {
                const SpoolCall *call = (const SpoolCall *)section->bytes + function;
                is_called[function] |= call->calls > 0;
                is_untold[function] |= call->bytes_received >= BYTES_UNKNOWN;
            }
    for (size_t function = 0; function < FUNCTION_COUNT; function++) {
        if (!is_called[function])
            continue;
        if (is_untold[function])
            sink_note(sink, "profile", "The bytes that %s received are unknown, since MPI gave no status for some.",
                      names[function]);
        const size_t known_count = MIN_OF(metric_count, COUNT_OF(metrics) - is_untold[function]);
        const size_t node = sink_node(sink, NO_INDEX, sink_region(sink, &(Region){names[function], "mpi"}));
        EACH_PROCESS (process, spool) {
            EACH_SECTION (section, process, SPOOL_MPI_CALLS, 0) {
                const SpoolCall *call = (const SpoolCall *)section->bytes + function;
                const double values[] = {spool_call_seconds(process, section, function), (double)call->calls,
                                         (double)call->bytes_sent, (double)call->bytes_received};
                for (size_t i = 0; (call->calls || call->bytes_received || values[0] > 0) && i < known_count; i++)
                    sink_add(sink, metrics[i], node, process->first_location + (size_t)section->thread, values[i]);
            }
        }
    }
}

#include <math.h>

#include "collectors/record/readers/readers.h"
#include "collectors/spool/gpu.h"

typedef enum { USAGE_USER, USAGE_SYSTEM, USAGE_RSS, USAGE_FAULTS, USAGE_SWITCHES } UsageKind;

static const Metric usage_metrics[] = {
    [USAGE_USER] = {"cpu_user", "s", AGGREGATE_SUM, ORIGIN_MEASURED},
    [USAGE_SYSTEM] = {"cpu_system", "s", AGGREGATE_SUM, ORIGIN_MEASURED},
    [USAGE_RSS] = {"max_rss", "bytes", AGGREGATE_MAX, ORIGIN_MEASURED},
    [USAGE_FAULTS] = {"page_faults", "", AGGREGATE_SUM, ORIGIN_MEASURED},
    [USAGE_SWITCHES] = {"context_switches", "", AGGREGATE_SUM, ORIGIN_MEASURED},
};

double *readers_new_values(const Reading *reading, double value) {
    double *values = ARENA_NEW(reading->arena, double, reading->spool->location_count);
    for (size_t i = 0; i < reading->spool->location_count; i++)
        values[i] = value;
    return values;
}

static double usage_value(const SpoolUsage *usage, UsageKind kind) {
    switch (kind) {
    case USAGE_USER:
        return (double)usage->user_us * 1e-6;
    case USAGE_SYSTEM:
        return (double)usage->system_us * 1e-6;
    case USAGE_RSS:
        return (double)usage->max_rss_kib * 1024;
    case USAGE_FAULTS:
        return (double)usage->page_faults;
    default:
        return (double)usage->context_switches;
    }
}

// A process's usage is stored with its main thread.
static void add_usage(const Reading *reading, UsageKind kind) {
    double *values = readers_new_values(reading, NAN);
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        if (!process->is_replaced)
            values[process->first_location] = usage_value(&process->header->usage, kind);
    }
    sink_values(reading->sink, sink_metric(reading->sink, &usage_metrics[kind]), NODE_WHOLE_RUN, values);
}

// They are numbered after the threads of any rank, so that no two locations look alike.
static void add_devices(const Reading *reading) {
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        int number = reading->run->threads;
        for (size_t j = 0; j < process->sections.count; j++)
            if (process->sections.items[j].kind == GPU_SPOOL_DEVICE)
                sink_location(reading->sink, &(Location){process->rank, number++, "device", process->header->host, -1});
    }
}

void readers_locations(const Reading *reading) {
    const Spool *spool = reading->spool;
    double *wall = readers_new_values(reading, NAN);
    int thread = 0; // the processes of one rank number their threads in sequence
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        if (i > 0 && process[-1].rank != process->rank)
            thread = 0;
        for (size_t j = 0; j < process->threads.count; j++) {
            const SpoolProcess *header = process->header;
            sink_location(reading->sink,
                          &(Location){process->rank, thread++, "thread", header->host, header->only_cpu});
            wall[process->first_location + j] = spool_thread_seconds(process, j);
        }
        reading->run->threads = MAX_OF(reading->run->threads, (int)process->threads.count);
    }
    add_devices(reading);
    const size_t metric = sink_metric(reading->sink, &(Metric){"wall", "s", AGGREGATE_MAX, ORIGIN_MEASURED});
    sink_values(reading->sink, metric, NODE_WHOLE_RUN, wall);
    for (size_t kind = 0; kind < COUNT_OF(usage_metrics); kind++)
        add_usage(reading, (UsageKind)kind);
}

size_t readers_rank_count(const Reading *reading) {
    const Spool *spool = reading->spool;
    const size_t highest = (size_t)spool->processes.items[spool->processes.count - 1].rank;
    return MIN_OF(MAX_OF((size_t)spool->rank_count, highest + 1), (size_t)SINK_LOCATION_LIMIT);
}

bool readers_leads_rank(const Spool *spool, size_t process) {
    return process == 0 || spool->processes.items[process - 1].rank != spool->processes.items[process].rank;
}

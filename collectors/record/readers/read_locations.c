#include "collectors/record/readers/readers.h"
#include "collectors/spool/gpu.h"

static const Metric max_rss = {"max_rss", "bytes", AGGREGATE_MAX, ORIGIN_MEASURED};

// A process's usage is stored with its main thread.
static void add_usage(Sink *sink, const SpoolUsage *usage, size_t location) {
    const struct {
        Metric metric;
        double value;
    } amounts[] = {
        {{"cpu_user", "s", AGGREGATE_SUM, ORIGIN_MEASURED}, (double)usage->user_us * 1e-6},
        {{"cpu_system", "s", AGGREGATE_SUM, ORIGIN_MEASURED}, (double)usage->system_us * 1e-6},
        {max_rss, (double)usage->max_rss_kib * 1024},
        {{"page_faults", "", AGGREGATE_SUM, ORIGIN_MEASURED}, (double)usage->page_faults},
        {{"context_switches", "", AGGREGATE_SUM, ORIGIN_MEASURED}, (double)usage->context_switches},
    };
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        readers_add(sink, &amounts[i].metric, location, amounts[i].value);
}

void readers_locations(const Reading *reading) {
    static const Metric wall = {"wall", "s", AGGREGATE_MAX, ORIGIN_MEASURED};
    Sink *sink = reading->sink;
    int rank = -1, thread = 0; // the processes of one rank number their threads in sequence
    EACH_PROCESS (process, reading->spool) {
        const SpoolProcess *header = process->header;
        thread = process->rank == rank ? thread : 0;
        rank = process->rank;
        for (size_t i = 0; i < process->threads.count; i++) {
            const size_t location =
                sink_location(sink, &(Location){rank, thread++, "thread", header->host, header->only_cpu});
            readers_add(sink, &wall, location, spool_thread_seconds(process, i));
        }
        if (!process->is_replaced)
            add_usage(sink, &header->usage, process->first_location);
        else if (header->usage.max_rss_kib) // the image that replaced it has the other amounts
            readers_add(sink, &max_rss, process->first_location, (double)header->usage.max_rss_kib * 1024);
        reading->run->threads = MAX_OF(reading->run->threads, (int)process->threads.count);
    }
    // Devices are numbered after the threads of any rank, so that no two locations look alike.
    EACH_PROCESS (process, reading->spool) {
        int number = reading->run->threads;
        EACH_SECTION (device, process, GPU_SPOOL_DEVICE, 0)
            sink_location(sink, &(Location){process->rank, number++, "device", process->header->host, -1});
    }
}

size_t readers_rank_count(const Reading *reading) {
    const Spool *spool = reading->spool;
    const size_t highest = (size_t)spool->processes.items[spool->processes.count - 1].rank;
    return MIN_OF(MAX_OF((size_t)spool->rank_count, highest + 1), (size_t)SINK_LOCATION_LIMIT);
}

bool readers_leads_rank(const Spool *spool, size_t process) {
    return process == 0 || spool->processes.items[process - 1].rank != spool->processes.items[process].rank;
}

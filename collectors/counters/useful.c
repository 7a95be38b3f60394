#include "collectors/counters/useful.h"

#include "collectors/spool/counters.h"

static const CountingUseful *useful_of(const Process *process) {
    const Section *section = spool_section(process, COUNTING_SPOOL_USEFUL, SPOOL_NO_THREAD);
    return section && section->size == sizeof(CountingUseful) ? section->bytes : NULL;
}

static const char *obstacle(const Spool *spool, const Process *process) {
    if (!useful_of(process) || useful_of(process)->has_failed || !process->header->has_ended)
        return "not every rank was counted to its end";
    bool has_threads = process->header->window_thread != 0 || spool->processes.count > (size_t)spool->rank_count;
    for (size_t thread = 1; thread < process->threads.count; thread++)
        has_threads |= spool_is_worker(process, thread);
    return has_threads ? "the counters cannot tell the work of a rank's threads from their waiting" : NULL;
}

bool useful_store(const Pass *pass, Sink *sink) {
    const Spool *spool = &pass->spool;
    const char *reason = NULL;
    bool is_counted = false;
    double instructions = 0, cycles = 0;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const CountingUseful *useful = useful_of(&spool->processes.items[i]);
        reason = reason ? reason : obstacle(spool, &spool->processes.items[i]);
        is_counted |= useful != NULL;
        instructions += useful ? (double)useful->work.instructions : 0;
        cycles += useful ? (double)useful->work.cycles : 0;
    }
    if (is_counted && reason) {
        sink_note(sink, "pop", "No instruction, IPC or frequency scalability: %s.", reason);
    } else if (instructions > 0 && cycles > 0) {
        sink_figure(sink, &(Figure){REGION_ALL, "pop.instructions", instructions, ORIGIN_MEASURED});
        sink_figure(sink, &(Figure){REGION_ALL, "pop.cycles", cycles, ORIGIN_MEASURED});
    }
    return is_counted;
}

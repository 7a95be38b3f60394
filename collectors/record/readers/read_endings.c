// The calls that were open when a run broke off.
#include <math.h>

#include "collectors/record/readers/readers.h"
#include "collectors/spool/mpi_function.h"
#include "collectors/spool/threading.h"
#include "store/datasets/endings.h"

// A thread whose latest call was a poll is taken to be between two, if polls took this long, and this share
// of its window.
static const double POLLING_S = 0.1, POLLING_SHARE = 0.1;

static const char *open_construct(const Process *process, size_t thread) {
#define NAME_OF(id, call, name, ...) [CONSTRUCT_##id] = (name),
    static const char *const names[CONSTRUCT_COUNT] = {CONSTRUCTS(NAME_OF)};
    EACH_SECTION (section, process, SPOOL_CONSTRUCTS, 0) {
        const SpoolConstruct *constructs = section->bytes;
        for (size_t i = 0; section->thread == (int)thread && i < section->size / sizeof *constructs; i++)
            if (constructs[i].is_open && constructs[i].kind < CONSTRUCT_COUNT)
                return names[constructs[i].kind];
    }
    return NULL;
}

static double life_seconds(const Process *process) {
    return spool_seconds(process, process->header->start.ticks, process->end);
}

// A process that sleeps gives no sign of life. A stop ends all at once, so the others tell how long it lived, and so
// does the elapsed time where it was the whole command.
static double life_until_stop(const Reading *reading) {
    const Spool *spool = reading->spool;
    double life_s = 0;
    if (!reading->pass->was_stopped)
        return 0;
    EACH_PROCESS (process, spool)
        life_s = fmax(life_s, life_seconds(process));
    const bool is_alone = spool->processes.count == 1 && !spool->bystanders.count;
    return is_alone && !reading->pass->was_queued && spool->processes.items[0].header->launcher_rank < 0
               ? fmax(life_s, reading->pass->elapsed_s)
           : spool->uses_mpi && !spool->has_several_worlds ? life_s
                                                           : 0;
}

// 0 unless the thread was in a loop of polls.
static double polling_seconds(const Process *process, size_t thread) {
    const uint32_t function = process->threads.items[thread]->mpi_function;
    const Section *calls = spool_section(process, SPOOL_MPI_CALLS, (int)thread);
    if (!calls || process->header->has_ended || function >= FUNCTION_COUNT ||
        !function_polls(function_of((MpiFunctionId)function)))
        return 0;
    const double seconds = spool_call_seconds(process, calls, function);
    return seconds >= fmax(POLLING_S, POLLING_SHARE * spool_window_seconds(process)) ? seconds : 0;
}

static EndingRow ending_of(const Process *process, size_t thread, double life_s) {
    const SpoolThread *record = process->threads.items[thread];
    const double polling_s = polling_seconds(process, thread);
    if (polling_s > 0)
        return (EndingRow){process->rank, (int)thread, readers_mpi_name(record->mpi_function), polling_s, true, true};
    const bool is_mpi = record->entered && record->mpi_function != SPOOL_NOT_MPI;
    const bool has_exited = process->header->has_ended;
    const char *call = is_mpi                           ? readers_mpi_name(record->mpi_function)
                       : record->entered && !has_exited ? open_construct(process, thread)
                                                        : NULL;
    const double until_s = has_exited ? life_seconds(process) : fmax(life_seconds(process), life_s);
    const double call_s = fmax(until_s - spool_seconds(process, process->header->start.ticks, record->entered), 0);
    return (EndingRow){process->rank, (int)thread, call, call ? call_s : 0, is_mpi, false, has_exited};
}

void readers_endings(const Reading *reading) {
    const Spool *spool = reading->spool;
    if (reading->run->status == RUN_COMPLETE)
        return;
    const double life_s = life_until_stop(reading);
    LIST(EndingRow) rows = {0};
    EACH_PROCESS (process, spool) {
        const bool leads = readers_leads_rank(spool, (size_t)(process - spool->processes.items));
        for (size_t i = 0; leads && i < process->threads.count; i++)
            if (i == 0 || (process->threads.items[i]->started && spool_is_worker(process, i)))
                ARENA_PUSH(reading->arena, &rows, ending_of(process, i, life_s));
    }
    dataset_write(reading->sink, &endings_dataset, rows.items, rows.count);
}

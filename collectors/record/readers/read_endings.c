// The calls that were open when a run broke off.
#include <math.h>

#include "collectors/record/log/read_log_file.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/mpi_function.h"
#include "collectors/spool/threading.h"
#include "store/datasets/endings.h"

// A thread whose latest call was a poll is taken to be between two, if it had polled in vain for this long.
static const double POLLING_S = 0.1;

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

static bool is_poll(uint32_t function) {
    return function < FUNCTION_COUNT && function_polls(function_of((MpiFunctionId)function));
}

// The time since the log last shows anything but polls that found nothing, less the work between those.
static double fruitless_seconds(const Spool *spool, const Process *process, size_t thread) {
    Arena scratch = {0};
    LogFile file = log_file_open(spool, process, thread, &scratch);
    LogRecord records[1024];
    uint64_t now = process->header->start.ticks, since = now;
    bool is_in_poll = false;
    for (size_t count = 0; (count = log_file_read(&file, false, records, COUNT_OF(records)));)
        for (const LogRecord *record = records; record < records + count; record++) {
            const uint64_t before = now;
            now = record->kind && record->kind <= LOG_LAST_TIMED ? record->ticks : now;
            const bool enters = record->kind == LOG_ENTER && is_poll(record->call);
            if (enters && !is_in_poll)
                since += now - before;
            else if (!enters && !(record->kind == LOG_LEAVE && is_in_poll))
                since = now;
            is_in_poll = enters;
        }
    arena_free(&scratch);
    return spool_seconds(process, since, process->end);
}

// 0 unless the thread was in a loop of polls. Where the log has ended early, all its polls are the bound.
static double polling_seconds(const Spool *spool, const Process *process, size_t thread) {
    const uint32_t function = process->threads.items[thread]->mpi_function;
    const Section *calls = spool_section(process, SPOOL_MPI_CALLS, (int)thread);
    if (!calls || process->header->has_ended || !is_poll(function))
        return 0;
    const double seconds =
        fmin(spool_call_seconds(process, calls, function), fruitless_seconds(spool, process, thread));
    return seconds >= POLLING_S ? seconds : 0;
}

static EndingRow ending_of(const Spool *spool, const Process *process, size_t thread, double life_s) {
    const SpoolThread *record = process->threads.items[thread];
    const double polling_s = polling_seconds(spool, process, thread);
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
                ARENA_PUSH(reading->arena, &rows, ending_of(spool, process, i, life_s));
    }
    dataset_write(reading->sink, &endings_dataset, rows.items, rows.count);
}

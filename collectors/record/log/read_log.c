#include "collectors/record/log/read_log.h"

#include <string.h>

#include "collectors/record/log/read_log_file.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/log_buffer.h"
#include "collectors/spool/mpi_function.h"

enum { REGION_ID_LIMIT = 1024 * 1024 };

// From a process's own ids to the run's.
typedef LIST(uint32_t) RegionIds;

typedef struct {
    LogFile log; // zeroed for a thread that is left out
    const RegionIds *region_ids;
} ThreadLog;

static size_t read_events(void *context, size_t location, uint64_t position, LogRecord *events, size_t capacity) {
    ThreadLog *file = (ThreadLog *)context + location;
    const size_t count = log_file_read(&file->log, position == 0, events, capacity);
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == LOG_REGION_BEGIN || events[i].kind == LOG_REGION_END)
            events[i].id = events[i].id < file->region_ids->count ? file->region_ids->items[events[i].id] : UINT32_MAX;
    return count;
}

static const RegionIds *read_region_names(const Process *process, Names *regions, Arena *arena) {
    RegionIds *ids = ARENA_NEW(arena, RegionIds, 1);
    EACH_SECTION (section, process, LOG_SECTION_REGION_NAME, sizeof(LogRegionName) + 1) {
        const LogRegionName *region = section->bytes;
        if (!memchr(region->name, '\0', section->size - sizeof *region) || region->id >= REGION_ID_LIMIT)
            continue;
        while (ids->count <= region->id)
            ARENA_PUSH(arena, ids, UINT32_MAX);
        ids->items[region->id] = (uint32_t)names_add(regions, arena, marked_stored_name(region->name)) - 1;
    }
    return ids;
}

static ReplayProcess describe(const Process *process) {
    const SpoolProcess *header = process->header;
    return (ReplayProcess){.thread_count = process->threads.count,
                           .tick_s = process->tick_s,
                           .window_begin = header->window_begin ? header->window_begin : header->start.ticks,
                           .window_end = header->window_end ? header->window_end : process->end,
                           .is_partial = !header->window_end && !header->has_ended,
                           .host = header->host};
}

ReplayedRun read_log(const Spool *spool, Arena *arena) {
    ReplayedRun log = {.threads = ARENA_NEW(arena, ReplayThread, spool->location_count)};
    names_add(&log.regions, arena, "");
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++)
        names_add(&log.mpi_calls, arena, readers_mpi_name(function));
    ReplayProcess *processes = ARENA_NEW(arena, ReplayProcess, spool->processes.count);
    ThreadLog *files = ARENA_NEW(arena, ThreadLog, spool->location_count);
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        const RegionIds *ids = read_region_names(process, &log.regions, arena);
        processes[i] = describe(process);
        for (size_t j = 0, location = process->first_location; j < process->threads.count; j++, location++) {
            log.threads[location] = (ReplayThread){i, spool_is_worker(process, j)};
            if (log.threads[location].is_worker)
                files[location] = (ThreadLog){log_file_open(spool, process, j, arena), ids};
        }
    }
    const ReplaySource source = {processes, spool->processes.count, log.regions.count - 1, read_events, files};
    log.replay = replay_run(&source, arena);
    if (log.replay.has_gaps)
        log.windows = replay_run_windows(&source, arena);
    return log;
}

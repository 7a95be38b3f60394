// usage: replay DIRECTORY PATTERN RANKS EVENTS
// Writes the logs of a made-up job and replays them as `record` does. Prints the events, the CPU seconds of the
// replay and of only reading the files, and the peak kilobytes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "collectors/record/log/read_log.h"
#include "collectors/spool/log_buffer.h"
#include "collectors/spool/log_packing.h"

enum { STEP_TICKS = 1000, EVENTS_PER_STEP = 18 };

static FILE *open_log(const char *directory, int rank, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/" LOG_FILE_FORMAT, directory, "host", rank, UINT64_C(0), 0);
    FILE *file = fopen(path, mode);
    if (!file)
        exit(1);
    return file;
}

static LogRecord pending[LOG_BUFFER_RECORDS];
static size_t pending_count;

static void save(FILE *file) {
    static uint8_t packed[1 + LOG_BUFFER_RECORDS * LOG_PACKED_MOST];
    fwrite(packed, log_pack(pending, pending_count, packed), 1, file);
    pending_count = 0;
}

static void put(FILE *file, LogRecord record) {
    pending[pending_count++] = record;
    if (pending_count == LOG_BUFFER_RECORDS)
        save(file);
}

static void call(FILE *file, uint64_t ticks, LogRecord record) {
    put(file, (LogRecord){LOG_ENTER, .ticks = ticks});
    put(file, record);
    put(file, (LogRecord){LOG_LEAVE, .ticks = ticks + 1});
}

// An exchange with both neighbours in a ring, and an MPI_Allreduce; the slowest rank changes from step to step.
static void write_step(FILE *file, int rank, int ranks, uint64_t step, bool has_wildcards) {
    const uint64_t ticks = step * STEP_TICKS + 1 + mix(step, (uint64_t)rank) % (STEP_TICKS / 2);
    const int peers[] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
    for (uint32_t i = 0; i < 2; i++)
        call(file, ticks + 2 * i,
             (LogRecord){LOG_RECEIVE, .id = i + 1, .peer = has_wildcards ? LOG_ANY : peers[i], .tag = (int)i});
    for (uint32_t i = 0; i < 2; i++)
        call(file, ticks + 4 + 2 * i, (LogRecord){LOG_SEND, .peer = peers[!i], .tag = (int)i});
    for (uint32_t i = 0; i < 2; i++)
        put(file, (LogRecord){LOG_DONE, .id = i + 1, .peer = peers[i], .tag = (int)i});
    put(file, (LogRecord){LOG_ENTER, .ticks = ticks + 10});
    put(file, (LogRecord){LOG_COLLECTIVE});
    put(file, (LogRecord){LOG_LEAVE, .ticks = (step + 1) * STEP_TICKS});
    put(file, (LogRecord){LOG_STEP, .ticks = (step + 1) * STEP_TICKS});
}

static void add_rank(Spool *spool, int rank, uint64_t steps, Arena *arena) {
    static const SpoolThread thread = {0};
    SpoolProcess *header = ARENA_NEW(arena, SpoolProcess, 1);
    *header = (SpoolProcess){.host = "host", .pid = rank, .window_end = steps * STEP_TICKS};
    Process process = {.header = header, .rank = rank, .tick_s = 1e-9, .first_location = spool->location_count++};
    ARENA_PUSH(arena, &process.threads, &thread);
    ARENA_PUSH(arena, &spool->processes, process);
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(int count, char **arguments) {
    if (count != 5)
        return 2;
    const int ranks = (int)strtol(arguments[3], NULL, 10);
    const uint64_t steps = strtoull(arguments[4], NULL, 10) / EVENTS_PER_STEP / (uint64_t)ranks;
    Arena arena = {0};
    Spool spool = {0};
    double reading_s = 0;
    for (int rank = 0; rank < ranks; rank++) {
        FILE *file = open_log(arguments[1], rank, "w+");
        put(file, (LogRecord){LOG_COMM_SIZE, .peer = ranks});
        put(file, (LogRecord){LOG_COMM, .id = (uint32_t)rank});
        for (uint64_t step = 0; step < steps; step++)
            write_step(file, rank, ranks, step, strcmp(arguments[2], "wildcard") == 0);
        save(file);
        rewind(file);
        static char block[65536];
        const double start_s = cpu_seconds();
        while (fread(block, 1, sizeof block, file) == sizeof block)
            continue;
        reading_s += cpu_seconds() - start_s;
        fclose(file);
        add_rank(&spool, rank, steps, &arena);
    }
    spool.files = spool_files_list(arguments[1], &arena);
    const double start_s = cpu_seconds();
    const ReplayedRun log = read_log(&spool, &arena);
    const double replay_s = cpu_seconds() - start_s;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%" PRIu64 " %f %f %ld\n", log.replay.event_count, replay_s, reading_s, usage.ru_maxrss);
    arena_free(&arena);
    return log.replay.unmatched_count || log.replay.is_cut;
}

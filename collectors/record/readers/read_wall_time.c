// The command's elapsed time, and its phases. Hosts have no common clock, so only durations are compared between them.
#include <math.h>

#include "base/names.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/mpi_function.h"
#include "store/datasets/phases.h"

typedef struct {
    double start_s, end_s;
} HostActivity;

typedef struct {
    Names hosts;
    LIST(HostActivity) spans;
    double longest_s, longest_process_s;
} HostActivities;

static double life_seconds(const Process *process) {
    return spool_seconds(process, process->header->start.ticks, process->end);
}

// From the start of a host's first process to the end of its last.
static void extend_spans(HostActivities *all, const Process *processes, size_t count, Arena *arena) {
    for (size_t i = 0; i < count; i++) {
        const double start_s = (double)processes[i].header->start.nanoseconds * 1e-9;
        const double life_s = life_seconds(&processes[i]);
        const size_t host = names_add(&all->hosts, arena, processes[i].header->host);
        if (host == all->spans.count)
            ARENA_PUSH(arena, &all->spans, (HostActivity){start_s, start_s});
        HostActivity *span = &all->spans.items[host];
        *span = (HostActivity){fmin(span->start_s, start_s), fmax(span->end_s, start_s + life_s)};
        all->longest_s = fmax(all->longest_s, span->end_s - span->start_s);
        all->longest_process_s = fmax(all->longest_process_s, life_s);
    }
}

static double seconds_in(const Process *process, size_t first, size_t second, size_t third) {
    const Section *calls = spool_section(process, SPOOL_MPI_CALLS, process->header->window_thread);
    return calls ? spool_call_seconds(process, calls, first) + spool_call_seconds(process, calls, second) +
                       (third < FUNCTION_COUNT ? spool_call_seconds(process, calls, third) : 0)
                 : 0;
}

static void divide_life(const Process *process, bool uses_mpi, double *seconds) {
    const SpoolProcess *header = process->header;
    const uint64_t begin = header->window_begin ? header->window_begin : uses_mpi ? process->end : header->start.ticks;
    const uint64_t end = header->window_end ? header->window_end : process->end;
    const double before_s = spool_seconds(process, header->start.ticks, begin);
    const double after_s = spool_seconds(process, end, process->end), between_s = spool_seconds(process, begin, end);
    seconds[PHASE_INIT] =
        fmin(before_s, seconds_in(process, FUNCTION_Init, FUNCTION_Init_thread, FUNCTION_Session_init));
    seconds[PHASE_BEFORE] = before_s - seconds[PHASE_INIT];
    seconds[PHASE_WINDOW] = fmin(between_s, spool_window_seconds(process));
    seconds[PHASE_PAUSED] = between_s - seconds[PHASE_WINDOW];
    seconds[PHASE_FINALIZE] =
        fmin(after_s, seconds_in(process, FUNCTION_Finalize, FUNCTION_Session_finalize, NO_INDEX));
    seconds[PHASE_AFTER] = after_s - seconds[PHASE_FINALIZE];
}

// MPI_Init waits for the last rank to reach it, and the launcher for the last to exit. That time is the program's.
static void add_stragglers(const Spool *spool, double *seconds) {
    EACH_PROCESS (process, spool) {
        double own[PHASE_COUNT];
        divide_life(process, true, own);
        const double waited_s =
            fmax(fmin(seconds[PHASE_INIT] - own[PHASE_INIT], own[PHASE_BEFORE] - seconds[PHASE_BEFORE]), 0);
        const double stayed_s = fmax(fmin(own[PHASE_AFTER] - seconds[PHASE_AFTER], seconds[PHASE_OUTSIDE]), 0);
        seconds[PHASE_INIT] -= waited_s;
        seconds[PHASE_BEFORE] += waited_s;
        seconds[PHASE_OUTSIDE] -= stayed_s;
        seconds[PHASE_AFTER] += stayed_s;
    }
}

static void store_phases(const Reading *reading, double program_s) {
#define PHASE_FIGURE(id, name, words) PHASE_PREFIX name,
    static const char *const names[] = {PHASES(PHASE_FIGURE)};
    const Spool *spool = reading->spool;
    const Process *longest = spool->processes.items;
    EACH_PROCESS (process, spool)
        longest = spool_window_seconds(process) > spool_window_seconds(longest) ? process : longest;
    double seconds[PHASE_COUNT] = {0}, inside_s = life_seconds(longest);
    divide_life(longest, spool->uses_mpi, seconds);
    // Processes that are not the ranks of one job may follow each other, and all of them are the program.
    if (!spool->uses_mpi || spool->has_several_worlds) {
        seconds[PHASE_WINDOW] += program_s - inside_s;
        inside_s = program_s;
    }
    seconds[PHASE_OUTSIDE] = fmax(reading->run->wall_s - inside_s, 0);
    if (spool->uses_mpi && !spool->has_several_worlds)
        add_stragglers(spool, seconds);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        sink_figure(reading->sink, &(Figure){REGION_ALL, names[phase], seconds[phase], ORIGIN_MEASURED});
}

void readers_wall_time(const Reading *reading, bool is_end_known) {
    const Spool *spool = reading->spool;
    const double elapsed_s = reading->pass->elapsed_s;
    HostActivities spans = {0};
    extend_spans(&spans, spool->processes.items, spool->processes.count, reading->arena);
    const HostActivities program = spans;
    extend_spans(&spans, spool->bystanders.items, spool->bystanders.count, reading->arena);
    // The wait for an allocation says nothing about the program. If nobody saw the command end, no time has elapsed.
    const bool was_queued = reading->pass->was_queued && spans.longest_s > 0;
    const double wall_s = reading->run->wall_s = was_queued ? spans.longest_s : fmax(elapsed_s, spans.longest_s);
    if (was_queued)
        sink_figure(reading->sink, &(Figure){REGION_ALL, QUEUED_FIGURE, fmax(elapsed_s - wall_s, 0), ORIGIN_MEASURED});
    const double process_s = !is_end_known ? wall_s : (spool->uses_mpi ? program : spans).longest_process_s;
    sink_figure(reading->sink, &(Figure){REGION_ALL, LONGEST_PROCESS_FIGURE, process_s, ORIGIN_MEASURED});
    if (spool->processes.count)
        store_phases(reading, program.longest_s);
}

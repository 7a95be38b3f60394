#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "collectors/record/child.h"
#include "collectors/record/launchers/launcher.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/readers/unmeasured.h"
#include "collectors/spool/mpi_function.h"

static const double NOTABLE_SHARE = 0.1;

typedef struct {
    size_t ended, cut_off, finalised, aborted;
    int world_size;
    double sampled_s;
} ProcessCensus;

void readers_warn(const Reading *reading, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(reading->arena, format, arguments);
    va_end(arguments);
    sink_note(reading->sink, "", "%s", text);
    words_add(reading->warnings, text);
}

static ProcessCensus take_census(const Process *processes, size_t count) {
    ProcessCensus census = {0};
    for (size_t i = 0; i < count; i++) {
        const Process *process = &processes[i];
        const SpoolProcess *header = process->header;
        const Section *calls = spool_section(process, SPOOL_MPI_CALLS, header->window_thread);
        census.ended += header->has_ended != 0;
        census.cut_off += !header->has_ended && !process->is_replaced;
        census.finalised += header->window_end || !header->window_begin;
        census.aborted += calls && ((const SpoolCall *)calls->bytes)[FUNCTION_Abort].calls;
        census.world_size = MAX_OF(census.world_size, header->mpi_size);
        census.sampled_s += spool_sampled_seconds(process, SPOOL_NO_THREAD);
    }
    return census;
}

// Why the run is partial, or NULL.
static const char *shortfall(const Reading *reading, const ProcessCensus *census) {
    const Spool *spool = reading->spool;
    const int status = reading->pass->status;
    if (reading->pass->was_stopped)
        return "the recording was stopped";
    if (census->aborted)
        return "the program called MPI_Abort";
    if (status > CHILD_SIGNALLED && status < CHILD_SIGNALLED + 65 && census->ended < MAX_OF(spool->processes.count, 1))
        return arena_format(reading->arena, "the program was killed by signal %d (%s)", status - CHILD_SIGNALLED,
                            strsignal(status - CHILD_SIGNALLED));
    // MPICH's launcher exits with the bare number of the signal, which could also be a rank's own status.
    if (status && spool->uses_mpi && !census->ended)
        return "the program was killed";
    if (status && spool->uses_mpi && census->finalised < spool->processes.count)
        return arena_format(reading->arena, "the program ended with exit status %d, without MPI_Finalize", status);
    if (status)
        return NULL;
    if (unmeasured_program(reading->program))
        return "only the wall time is known";
    const char *unmeasured = unmeasured_processes(reading);
    if (unmeasured)
        return unmeasured;
    if (!spool->processes.count)
        return "the probe saw nothing. The program is static or set-user-id, or cannot write to the spool directory";
    if (spool->rank_count < reading->run->ranks)
        return arena_format(reading->arena, "only %d of %d ranks left data; every host must see the store and perfkin",
                            spool->rank_count, reading->run->ranks);
    return census->finalised < spool->processes.count ? "the program did not call MPI_Finalize, or left a session open"
                                                      : NULL;
}

static void set_status(const Reading *reading, const ProcessCensus *census) {
    const char *reason = shortfall(reading, census);
    const int status = reading->pass->status;
    reading->run->status = reason ? RUN_PARTIAL : status ? RUN_FAILED : RUN_COMPLETE;
    if (reason)
        readers_warn(reading, "Partial: %s.", reason);
    else if (status)
        readers_warn(reading, "The command failed with exit status %d.", status);
    sink_set(reading->sink, "exit_status", arena_format(reading->arena, "%d", status));
}

// After the process that called MPI, whatever wrapped it, and for an interpreter after its script.
static void name_run(const Reading *reading, const Process *first) {
    const Section *section = spool_section(first, SPOOL_COMMAND, SPOOL_NO_THREAD);
    const char *words =
        section && section->size && !((const char *)section->bytes)[section->size - 1] ? section->bytes : NULL;
    Words command = {0};
    for (size_t at = 0; words && at < section->size; at += strlen(words + at) + 1)
        words_add(&command, words + at);
    if (command.count && command.items[0][0])
        reading->run->app = arena_text(reading->arena, launcher_name(&command));
    else if (!reading->run->app || !*reading->run->app)
        reading->run->app = first->header->program;
    words_free(&command);
}

static void describe_host(const Reading *reading) {
    const Process *first = reading->spool->processes.count ? reading->spool->processes.items : NULL;
    sink_set(reading->sink, "host", first ? first->header->host : reading->host);
    if (!first)
        return;
    name_run(reading, first);
    const char *library = spool_text(spool_section(first, SPOOL_MPI_LIBRARY, SPOOL_NO_THREAD));
    if (library[0])
        sink_set(reading->sink, "mpi_library", library);
    if (first->header->processor[0])
        sink_set(reading->sink, "processor", first->header->processor);
    if (first->header->cpu_count > 0)
        sink_set(reading->sink, "cpus_per_rank", arena_format(reading->arena, "%d", first->header->cpu_count));
}

static void note_failures(const Reading *reading) {
    Names texts = {0};
    for (size_t i = 0; i < reading->spool->files.troubles.count; i++)
        readers_warn(reading, "%s", reading->spool->files.troubles.items[i]);
    EACH_PROCESS (process, reading->spool) {
        if (process->header->is_full)
            names_add(&texts, reading->arena, "The spool ran out of room, so data is missing; see --spool.");
        EACH_SECTION (section, process, SPOOL_FAILURE, 0)
            names_add(&texts, reading->arena, spool_text(section));
    }
    for (size_t i = 0; i < texts.count; i++)
        readers_warn(reading, "%s", texts.items[i]);
    if (reading->spool->damaged_count)
        readers_warn(reading, "Spool files that could not be read: %zu.", reading->spool->damaged_count);
}

// A program that cannot talk to its launcher starts a world of its own in each process.
static void note_several_worlds(const Reading *reading, const ProcessCensus *census) {
    const Spool *spool = reading->spool;
    bool has_later_rank = false;
    for (size_t i = 0; i < spool->processes.count; i++)
        has_later_rank |= spool->processes.items[i].header->launcher_rank > 0;
    const char *library = spool_text(spool_section(spool->processes.items, SPOOL_MPI_LIBRARY, SPOOL_NO_THREAD));
    if (census->world_size == 1 && has_later_rank)
        readers_warn(reading,
                     "Wrong launcher: it started %zu separate one-rank jobs, not one job of %zu ranks. Use the "
                     "launcher of the program's own MPI (%s), or srun's --mpi option.",
                     spool->processes.count, spool->processes.count, library);
    else
        readers_warn(reading, "These ranks belong to several MPI jobs; record one at a time.");
}

// True if what the probe saw is not the whole program.
static bool note_unmeasured(const Reading *reading) {
    const char *program = reading->spool->uses_mpi ? NULL : unmeasured_program(reading->program);
    const char *mpi = program ? NULL : unmeasured_mpi(reading);
    if (program)
        readers_warn(reading, "%s %s, so it ignores the probe. Only a plain, dynamically linked program is measured.",
                     files_base_name(reading->program), program);
    else if (mpi)
        readers_warn(reading,
                     "%s, but its calls were not intercepted, so there are no efficiencies. Link MPI dynamically, and "
                     "load only one MPI library.",
                     mpi);
    return program || mpi || (!reading->pass->status && unmeasured_processes(reading));
}

bool readers_outcome(const Reading *reading) {
    const Spool *spool = reading->spool;
    const ProcessCensus own = take_census(spool->processes.items, spool->processes.count);
    const ProcessCensus others = take_census(spool->bystanders.items, spool->bystanders.count);
    Run *run = reading->run;
    run->ranks = MAX_OF(spool->rank_count, own.world_size);
    set_status(reading, &own);
    readers_wall_time(reading, own.ended && (!own.cut_off || own.aborted));
    describe_host(reading);
    note_failures(reading);
    if (spool->has_several_worlds)
        note_several_worlds(reading, &own);
    if (others.sampled_s > NOTABLE_SHARE * MAX_OF(own.sampled_s, 1))
        sink_note(reading->sink, "profile", "Scripts and helper processes used %s of CPU time, which is left out.",
                  number_seconds(others.sampled_s).text);
    return !note_unmeasured(reading);
}

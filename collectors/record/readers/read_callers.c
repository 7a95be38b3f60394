// Which functions made the MPI calls. A thread's exact time in an MPI function is divided among the callers in the
// proportions of its samples.
#include "base/files.h"
#include "base/text.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"
#include "collectors/spool/mpi_function.h"
#include "store/datasets/replay.h"
#include "store/dictionary/dictionary.h"

static const char fortran_caller[] = "(Fortran code)";

typedef struct {
    const Reading *reading;
    const Dictionary *libraries;
    Names keys;
    LIST(CallerRow) rows; // by key
    bool has_binding;
} CallerTimes;

static void add_time(CallerTimes *table, size_t function, const char *caller, double seconds) {
    Arena *arena = table->reading->arena;
    if (function == FUNCTION_Init || function == FUNCTION_Init_thread || function == FUNCTION_Finalize ||
        function == FUNCTION_Session_init || function == FUNCTION_Session_finalize)
        return; // outside the window
    const size_t row = names_add(&table->keys, arena, arena_format(arena, "%zu %s", function, caller));
    if (row == table->rows.count)
        ARENA_PUSH(arena, &table->rows, (CallerRow){readers_mpi_name((uint32_t)function), caller});
    table->rows.items[row].time_s += seconds;
    table->has_binding |= caller == fortran_caller;
}

static const char *caller_at(const CallerTimes *table, const Process *process, uint64_t address) {
    const CodePlace place = readers_code_at(table->reading, process, address);
    const char *kind = place.library ? dictionary_lookup(table->libraries, files_base_name(place.library)) : NULL;
    if (kind && text_equal(kind, "mpi-fortran")) // walking the stack past it is not safe in a signal handler
        return fortran_caller;
    return readers_sampled_region(table->reading, &place, address).name;
}

static void add_thread(CallerTimes *table, const Process *process, const Section *calls) {
    const SpoolSamples samples = spool_samples(process, MARKING_CALLERS, (size_t)calls->thread, table->reading->arena);
    for (size_t i = 0; i < samples.count; i++)
        if (samples.items[i].address >> MARKING_ADDRESS_BITS >= FUNCTION_COUNT)
            return; // damaged
    double periods[FUNCTION_COUNT] = {0};
    for (size_t i = 0; i < samples.count; i++)
        periods[samples.items[i].address >> MARKING_ADDRESS_BITS] += (double)samples.items[i].periods;
    for (const SpoolSample *sample = samples.items; sample < samples.items + samples.count; sample++) {
        const size_t function = (size_t)(sample->address >> MARKING_ADDRESS_BITS);
        const uint64_t address = sample->address & ((UINT64_C(1) << MARKING_ADDRESS_BITS) - 1);
        add_time(table, function, caller_at(table, process, address),
                 spool_call_seconds(process, calls, function) * (double)sample->periods / periods[function]);
    }
    for (size_t function = 0; function < FUNCTION_COUNT; function++)
        if (((const SpoolCall *)calls->bytes)[function].calls && periods[function] <= 0)
            add_time(table, function, "(not sampled)", spool_call_seconds(process, calls, function));
}

void readers_callers(const Reading *reading) {
    Error error = {0};
    CallerTimes table = {reading, dictionary_load("libraries", reading->arena, &error)};
    if (!table.libraries)
        readers_warn(reading, "The callers of MPI calls are not named: %s.", error.message);
    EACH_PROCESS (process, reading->spool)
        EACH_SECTION (calls, process, SPOOL_MPI_CALLS, 0)
            if (table.libraries && process->header->sample_period_ns)
                add_thread(&table, process, calls);
    if (table.rows.count)
        dataset_write(reading->sink, &callers_dataset, table.rows.items, table.rows.count);
    if (table.has_binding)
        sink_note(reading->sink, "waits",
                  "The Fortran routine behind a call is not known: MPI's binding lies between.");
}

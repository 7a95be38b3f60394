// A thread's exact time in an MPI function is divided among the callers in the proportions of its samples.
#include "collectors/record/readers/callers.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "collectors/record/readers/samples.h"
#include "collectors/spool/markers.h"
#include "collectors/spool/mpi_function.h"

static const char fortran_caller[] = "(Fortran code)";

typedef struct {
    const Reading *reading;
    CallerNamer *namer;
    void *context;
    Names keys;
    LIST(const char *) calls, callers; // by key
    LIST(double) seconds;
    bool has_binding;
} Table;

static void add_time(Table *table, size_t function, const char *caller, double seconds) {
    Arena *arena = table->reading->arena;
    if (function == FUNCTION_Init || function == FUNCTION_Init_thread || function == FUNCTION_Finalize ||
        function == FUNCTION_Session_init || function == FUNCTION_Session_finalize)
        return; // outside the window
    const size_t row = names_add(&table->keys, arena, arena_format(arena, "%zu %s", function, caller));
    if (row == table->seconds.count) {
        ARENA_PUSH(arena, &table->calls, readers_mpi_name((uint32_t)function));
        ARENA_PUSH(arena, &table->callers, caller);
        ARENA_PUSH(arena, &table->seconds, 0);
    }
    table->seconds.items[row] += seconds;
    table->has_binding |= caller == fortran_caller;
}

// Walking the stack past it is not safe in a signal handler.
static bool is_fortran_binding(const char *file) {
    return text_starts(file, "libmpi") && (strstr(file, "fort") || strstr(file, "mpif") || strstr(file, "usempi"));
}

static const char *caller_at(Table *table, const Process *process, uint64_t address) {
    if (address == MARKING_SAMPLE_PAUSED)
        return "(paused)";
    const char *file = "", *name = table->namer(table->context, process, address, &file);
    return is_fortran_binding(file) ? fortran_caller : name;
}

static double call_seconds(const Process *process, size_t thread, const SpoolCall *calls, size_t function) {
    const SpoolThread *record = process->threads.items[thread];
    const bool is_unfinished = record->entered && record->mpi_function == function;
    return spool_seconds(process, 0, calls[function].ticks) +
           (is_unfinished ? spool_seconds(process, record->entered, process->end) : 0);
}

static void add_thread(Table *table, const Process *process, size_t thread, const SpoolCall *calls) {
    const Samples samples = samples_of(process, MARKING_CALLERS, thread, table->reading->arena);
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
                 call_seconds(process, thread, calls, function) * (double)sample->periods / periods[function]);
    }
    for (size_t function = 0; function < FUNCTION_COUNT; function++)
        if (calls[function].calls && periods[function] <= 0)
            add_time(table, function, "(not sampled)", call_seconds(process, thread, calls, function));
}

void callers_store(const Reading *reading, CallerNamer *namer, void *context) {
    Table table = {reading, namer, context};
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        for (size_t j = 0; process->header->sample_period_ns && j < process->sections.count; j++) {
            const Section *section = &process->sections.items[j];
            if (section->kind == SPOOL_MPI_CALLS)
                add_thread(&table, process, (size_t)section->thread, section->bytes);
        }
    }
    if (!table.seconds.count)
        return;
    const DataColumn columns[] = {{"call", .texts = table.calls.items},
                                  {"caller", .texts = table.callers.items},
                                  {"time_s", table.seconds.items}};
    sink_dataset(reading->sink, "callers", &(Dataset){columns, COUNT_OF(columns), table.seconds.count});
    if (table.has_binding)
        sink_note(reading->sink, "waits",
                  "The Fortran routine behind a call is not known: MPI's binding lies between.");
}

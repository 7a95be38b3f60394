// `record --counters sim`: runs the program once more under valgrind. That pass gives counts, and never times.
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/process/spawn.h"
#include "collectors/counters/callgrind.h"
#include "collectors/counters/events.h"
#include "collectors/record/measurement.h"
#include "store/jobs/listing.h"

#define PROFILE_PREFIX "callgrind."
#define LOG_PREFIX "valgrind."
#define PROCESS_END "+"

enum { LOG_LIMIT = 16 * 1024 * 1024 };

// Runs on each rank's node. It takes the probe out, whose MPI wrappers would toggle counting a second time, and names
// the rank's files. Idle OpenMP threads would spin, and hwloc would complain about valgrind.
static const char launch_script[] =
    MEASUREMENT_WITHOUT_PROBE "export PERFKIN_SIMULATED=\"$node.$$\" OMP_WAIT_POLICY=\"${OMP_WAIT_POLICY:-passive}\" "
                              "HWLOC_COMPONENTS=\"${HWLOC_COMPONENTS:--x86}\"; exec \"$@\"";

extern const Measurement simulation_measurement;

static bool plan(Recording *recording, Error *error) {
    (void)error;
    if (events_is_simulation(options_text(recording->options, "counters")))
        measurement_add_tool_pass(recording, &simulation_measurement, "valgrind", "simulating caches and branches");
    return true;
}

static bool prepare(const Recording *recording, Pass *pass, Error *error) {
    (void)error;
    SPAWN_ADD(&pass->wrapper, "/bin/sh", "-c", launch_script, "perfkin", pass->plan);
    callgrind_add_options(&pass->wrapper, recording->passes.items[0].spool.uses_mpi);
    const char *const directory = "%q{" SPOOL_DIRECTORY_VARIABLE "}", *const process = "%q{PERFKIN_SIMULATED}.%p";
    words_format(&pass->wrapper, "--callgrind-out-file=%s/" PROFILE_PREFIX "%s" PROCESS_END, directory, process);
    words_format(&pass->wrapper, "--log-file=%s/" LOG_PREFIX "%s", directory, process);
    words_add(&pass->wrapper, "--");
    return true;
}

// Valgrind writes a whole profile even when it has killed the program, so only its log tells.
static bool check_log(const char *path, Error *error) {
    Buffer log = {0};
    const char *text = files_read(path, LOG_LIMIT, &log, error) ? buffer_text(&log) : "";
    const bool was_killed = strstr(text, "default action of signal 4") != NULL;
    const bool is_evex = strstr(text, "amd64->IR: unhandled instruction bytes: 0x62") != NULL;
    const bool is_unknown = strstr(text, "Unrecognised instruction") != NULL;
    const bool is_unreadable = strstr(text, "Possibly corrupted debuginfo") != NULL;
    buffer_free(&log);
    if (is_unreadable)
        return error_set(error, "valgrind cannot read the program's debugging information; "
                                "build it with -gdwarf-4, or use a newer valgrind");
    if (is_evex)
        return error_set(error, "the program uses AVX-512, which valgrind cannot run (SIGILL); "
                                "build it with -march=haswell or -mno-avx512f");
    if (was_killed && is_unknown)
        return error_set(error, "the program uses an instruction that valgrind cannot run (SIGILL); "
                                "build it for an older processor, without SVE or AVX-512");
    return true;
}

static bool read_profile(const char *path, CallgrindProfile *profile, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(error, "cannot open %s", path);
    // Beside those of its threads, each process leaves an empty file.
    const bool is_empty = ungetc(fgetc(file), file) == EOF;
    const bool ok =
        is_empty || callgrind_read(file, profile, error) || error_context(error, "%s", files_base_name(path));
    fclose(file);
    return ok;
}

// The files of one process differ only after the mark that follows its id.
static const char *process_of(const char *path, Arena *arena) {
    const char *name = files_base_name(path), *mark = strrchr(name, PROCESS_END[0]);
    return arena_slice(arena, name, mark ? (size_t)(mark - name) : 0);
}

// A forked child reports again what its parent's other threads had counted, so only the forking thread counts there.
static bool sum_profiles(const PathList *paths, Arena *arena, double *counts, Error *error) {
    CallgrindProfile *profiles = ARENA_NEW(arena, CallgrindProfile, paths->count);
    Names programs = {0};
    for (size_t i = 0; i < paths->count; i++) {
        if (!read_profile(paths->items[i], &profiles[i], error))
            return false;
        if (profiles[i].is_from_start)
            names_add(&programs, arena, process_of(paths->items[i], arena));
    }
    for (size_t i = 0; i < paths->count; i++)
        if (profiles[i].has_forked || names_find(&programs, process_of(paths->items[i], arena)) != NO_INDEX)
            for (size_t event = 0; event < CALLGRIND_EVENT_COUNT; event++)
                counts[event] += profiles[i].counts[event];
    return true;
}

static bool read_pass(const Pass *pass, Arena *arena, double *counts, Error *error) {
    if (!pass->has_run)
        return error_set(error, "the program did not succeed in the timing pass");
    const PathList logs = listing_of(pass->directory, LOG_PREFIX "*", arena);
    for (size_t i = 0; pass->status != 0 && i < logs.count; i++)
        if (!check_log(logs.items[i], error))
            return false;
    if (pass->status != 0)
        return error_set(error, "under valgrind the program ended with status %d", pass->status);
    const PathList profiles = listing_of(pass->directory, PROFILE_PREFIX "*", arena);
    return sum_profiles(&profiles, arena, counts, error) &&
           (counts[0] > 0 || error_set(error, "valgrind left no counts"));
}

static void read_simulation(const Recording *recording, Run *run, Sink *sink) {
    (void)run;
    if (!events_is_simulation(options_text(recording->options, "counters")))
        return;
    const Pass *pass = measurement_pass(recording, &simulation_measurement);
    double counts[CALLGRIND_EVENT_COUNT] = {0};
    Error error = {.message = "valgrind is not on PATH; install it or load its module"};
    if (!pass || !read_pass(pass, recording->arena, counts, &error)) {
        sink_note(sink, "counters", "No simulated counts: %s.", error.message);
        return;
    }
    for (size_t i = 0; i < CALLGRIND_EVENT_COUNT; i++)
        counts[i] /= MAX_OF(recording->passes.items[0].spool.rank_count, 1);
    sink_counter_pass(sink, &(CounterPass){callgrind_event_names, counts, CALLGRIND_EVENT_COUNT, ORIGIN_SIMULATED, ""});
    sink_set(sink, "simulated_caches", callgrind_caches);
    sink_note(sink, "counters", "Valgrind simulated the application's code only, in a pass that is not timed.");
}

const Measurement simulation_measurement = {
    .name = "simulation", .plan = plan, .prepare = prepare, .read = read_simulation};

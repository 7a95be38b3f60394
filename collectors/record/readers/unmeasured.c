#include "collectors/record/readers/unmeasured.h"

#include <inttypes.h>

#include "base/number.h"
#include "collectors/spool/kernel_files.h"
#include "collectors/spool/markers.h"
#include "collectors/spool/mpi_function.h"

// The CPU time, and its share, that may go unmeasured where a program is known to have escaped the probe, and
// elsewhere.
static const double KNOWN_FLOOR_S = 0.02, KNOWN_SHARE = 0.02, UNKNOWN_FLOOR_S = 0.1, UNKNOWN_SHARE = 0.2;

static const char *const causes[] = {
    [ACCOUNT_PRELOAD_DROPPED] = "was started without the probe in LD_PRELOAD",
    [ACCOUNT_STATIC] = "is statically linked",
    [ACCOUNT_SET_USER_ID] = "is set-user-id",
};

const char *unmeasured_program(const char *program) {
    return causes[kernel_files_preload_obstacle(program)];
}

static bool has_spawned(const Process *process) {
    EACH_SECTION (section, process, SPOOL_MPI_CALLS, 0) {
        const SpoolCall *calls = section->bytes;
        if (calls[FUNCTION_Comm_spawn].calls || calls[FUNCTION_Comm_spawn_multiple].calls)
            return true;
    }
    return false;
}

static double cpu_of_unended(const Process *processes, size_t count) {
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        if (!processes[i].header->has_ended && !processes[i].is_replaced)
            seconds += (double)(processes[i].header->usage.user_us + processes[i].header->usage.system_us) * 1e-6;
    return seconds;
}

// What the processes that `perfkin exec` became have waited for, less what the probe saw of it. A script may well run a
// static helper for a moment, which is no loss.
const char *unmeasured_processes(const Reading *reading) {
    const Spool *spool = reading->spool;
    const NodeAccount *account = &spool->account;
    const char *cause = account->unmeasured_cause < COUNT_OF(causes) ? causes[account->unmeasured_cause] : NULL;
    const double seen_s = (double)account->ended_cpu_us * 1e-6 +
                          cpu_of_unended(spool->processes.items, spool->processes.count) +
                          cpu_of_unended(spool->bystanders.items, spool->bystanders.count);
    const bool is_launched = spool->processes.count && spool->processes.items[0].header->launcher_rank >= 0;
    const double total_s = spool->running_root_count && !is_launched ? reading->pass->cpu_s : spool->root_cpu_s,
                 unmeasured_s = total_s - seen_s;
    const bool has_work = spool->uses_mpi || seen_s > KNOWN_FLOOR_S * (double)MAX_OF(spool->rank_count, 1);
    // Beside MPI ranks, what goes unmeasured is mostly the launcher's daemons.
    const bool is_much = unmeasured_s > MAX_OF(UNKNOWN_SHARE * total_s, UNKNOWN_FLOOR_S);
    const bool is_some = !spool->uses_mpi && unmeasured_s > MAX_OF(KNOWN_SHARE * total_s, KNOWN_FLOOR_S);
    if (cause && (account->has_unmeasured_root || !has_work || is_some || is_much))
        return arena_format(reading->arena, "%s %s, so it was not measured%s", account->unmeasured_name, cause,
                            account->unmeasured_cause == ACCOUNT_PRELOAD_DROPPED
                                ? ". A script should add to LD_PRELOAD and keep the PERFKIN_ variables"
                                : "");
    if (is_much)
        return arena_format(
            reading->arena,
            "%s of the command's CPU time went to processes that the probe did not reach, such as static ones",
            number_seconds(unmeasured_s).text);
    if (account->dropped_count)
        return arena_format(reading->arena, "%" PRIu32 " processes found no room for their data; see --spool",
                            account->dropped_count);
    for (size_t i = 0; !spool->has_several_worlds && i < spool->processes.count; i++)
        if (has_spawned(&spool->processes.items[i]))
            return "the processes that MPI_Comm_spawn started were not measured";
    return NULL;
}

// The stubs that serial builds link have no profiling names.
static bool holds_mpi(const Reading *reading) {
    const Symbols *symbols = symbols_of(reading->symbols, reading->program, reading->arena);
    return symbols && (symbols_define(symbols, "PMPI_Init") || symbols_define(symbols, "PMPI_Init_thread"));
}

const char *unmeasured_mpi(const Reading *reading) {
    const Spool *spool = reading->spool;
    if (spool->uses_mpi || !spool->processes.count)
        return NULL;
    EACH_PROCESS (process, spool) {
        const char *library = spool_text(spool_section(process, MARKING_MPI_UNWRAPPED, SPOOL_NO_THREAD));
        if (library[0])
            return arena_format(reading->arena, "MPI (%s) was used", library);
    }
    return holds_mpi(reading) ? "MPI is linked statically into the program" : NULL;
}

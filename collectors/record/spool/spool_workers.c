#include "collectors/record/spool/spool_workers.h"

// A thread that is on a CPU for less than this share of its life may be a helper.
static const double HELPER_SHARE = 0.02;
// A main thread that only leads waits for all but this share of the time in which there are workers.
static const double LEADING_SHARE = 0.05;

SpoolUnseen spool_unseen(const Process *process, size_t thread) {
    SpoolUnseen sum = {0};
    EACH_SECTION (section, process, SPOOL_UNSEEN, sizeof sum) {
        if (section->thread != (int)thread)
            continue;
        const SpoolUnseen *part = section->bytes;
        sum.judged_ns += part->judged_ns;
        sum.spinning_ns += part->spinning_ns;
        sum.circling_ns += part->circling_ns;
        sum.plain_ns += part->plain_ns;
        sum.blocked_ns += part->blocked_ns;
        sum.unordered += part->unordered;
        sum.has_deadlines |= part->has_deadlines;
    }
    return sum;
}

// A thread of the program's own that never gets work is a loss, unless it wakes by the clock, as a watchdog does.
bool spool_is_worker(const Process *process, size_t thread) {
    const SpoolThread *record = process->threads.items[thread];
    if ((record->roles != SPOOL_ROLE_LIBRARY && record->roles != SPOOL_ROLE_PROGRAM) ||
        spool_section(process, SPOOL_MPI_CALLS, (int)thread))
        return true;
    const double life_s = spool_thread_seconds(process, thread);
    if (record->roles == SPOOL_ROLE_PROGRAM)
        return life_s - spool_runtime_seconds(process, thread) > HELPER_SHARE * life_s ||
               !spool_unseen(process, thread).has_deadlines;
    const double sampled_s = spool_sampled_seconds(process, (int)thread);
    return MAX_OF((double)record->cpu_ns * 1e-9, sampled_s) > HELPER_SHARE * life_s;
}

// Its time in constructs, which are all waits for a thread that was never in a team.
static double main_wait_seconds(const Process *process) {
    double seconds = 0;
    EACH_SECTION (section, process, SPOOL_CONSTRUCTS, 0) {
        const SpoolConstruct *constructs = section->bytes;
        for (size_t i = 0; section->thread == 0 && i < section->size / sizeof *constructs; i++)
            seconds +=
                spool_seconds(process, 0, constructs[i].ticks) +
                (constructs[i].is_open ? spool_seconds(process, process->threads.items[0]->entered, process->end) : 0);
    }
    return seconds;
}

// Beside a single worker, a main thread that works before or after it takes turns with it.
bool spool_only_leads(const Process *process) {
    const double wait_s = main_wait_seconds(process);
    if (wait_s <= 0 || process->threads.items[0]->roles & SPOOL_ROLE_OPENMP)
        return false;
    size_t worker_count = 0;
    for (size_t thread = 1; thread < process->threads.count; thread++) {
        if (!spool_is_worker(process, thread))
            continue;
        if (wait_s < (1 - LEADING_SHARE) * spool_thread_seconds(process, thread))
            return false;
        worker_count++;
    }
    return worker_count > 1 || (worker_count == 1 && spool_useful_seconds(process, 0) < LEADING_SHARE * wait_s);
}

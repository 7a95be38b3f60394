#include "views/catalogue/jobs/describe.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/text.h"

double describe_elapsed(const Job *job) {
    const int64_t end = job->state == JOB_RUNNING ? time(NULL) : job->ended;
    return job->started && end && job->state != JOB_QUEUED ? fmax((double)end - (double)job->started, 0) : NAN;
}

const char *describe_clock(double seconds, Arena *arena) {
    if (isnan(seconds))
        return "n/a";
    const double minutes = floor(seconds / 60);
    return minutes < 60
               ? arena_format(arena, "%.0f:%02.0f", minutes, fmod(seconds, 60))
               : arena_format(arena, "%.0f:%02.0f:%02.0f", floor(minutes / 60), fmod(minutes, 60), fmod(seconds, 60));
}

const char *describe_outcome(const Job *job, Arena *arena) {
    const double seconds = describe_elapsed(job);
    const char *elapsed = isnan(seconds) ? "an unknown time"
                          : seconds < 1  ? "under a second"
                          : seconds < 60 ? arena_format(arena, "%.0f s", seconds)
                                         : describe_clock(seconds, arena);
    switch (job->state) {
    case JOB_QUEUED:
        if (job->is_stopping)
            return "is being taken out of the queue";
        return *job->reason ? arena_format(arena, "waits in Slurm's queue: %s", job->reason) : "waits in Slurm's queue";
    case JOB_RUNNING:
        if (job->is_stopping)
            return "is stopping";
        return arena_format(arena, "has been running for %s%s%s", elapsed, *job->progress ? ": " : "", job->progress);
    case JOB_SUSPENDED:
        return arena_format(arena, "is suspended: %s", job->reason);
    case JOB_DONE:
        return arena_format(arena, "finished in %s", elapsed);
    case JOB_FAILED:
        if (text_equal(job->reason, JOBS_TIMED_OUT))
            return arena_format(arena, "timed out after %s", elapsed);
        if (*job->reason)
            return arena_format(arena, "failed: %s", job->reason);
        if (job->signal)
            return arena_format(arena, "was ended by signal %" PRId64 " after %s", job->signal, elapsed);
        if (job->exit_status < 0)
            return "could not start";
        return arena_format(arena, "failed with exit status %" PRId64 " after %s", job->exit_status, elapsed);
    case JOB_CANCELLED:
        return isnan(seconds) ? "was cancelled" : arena_format(arena, "was cancelled after %s", elapsed);
    case JOB_LOST:
        return arena_format(arena, "is lost: %s",
                            *job->reason ? job->reason : "its supervisor was killed, or the host restarted");
    default:
        if (*job->reason)
            return arena_format(arena, "cannot be checked from here: %s", job->reason);
        return arena_format(arena, "was started on %s, and cannot be checked from here", job->host);
    }
}

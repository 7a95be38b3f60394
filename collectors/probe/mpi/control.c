// MPI_Pcontrol: level 0 pauses the measured window, and level 1 resumes it (MPI 4.0, section 15.2.4).
// Calls go on being logged meanwhile, since a message may be sent in a pause and received after it.

#include "collectors/probe/log.h"
#include "collectors/probe/mpi/path.h"

Word path_control(Word level) {
    const ProbeThread *thread = probe_thread();
    if (!thread || thread->in_runtime)
        return level;
    if ((int)level == 0 && !probe_is_paused) {
        probe_pause();
        log_timed(thread, LOG_PAUSE, probe_ticks());
    } else if ((int)level == 1 && probe_is_paused) {
        probe_resume();
        if (!probe_process->window_end)
            log_timed(thread, LOG_RESUME, probe_ticks());
    }
    return level;
}

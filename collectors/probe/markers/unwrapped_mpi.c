// Records an MPI library whose calls went past the probe, as those of a second one in the process do.
#include <stdio.h>
#include <string.h>

#include "collectors/probe/loader/library.h"
#include "collectors/probe/probe.h"
#include "collectors/spool/markers.h"

// MPI_Initialized may be called at any time.
static int take_library(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    const Library library = library_read(object);
    int (*initialized)(int *) = (int (*)(int *))library_address(&library, "PMPI_Initialized");
    int flag = 0;
    if (!object->dlpi_name[0] || !initialized || initialized(&flag) != 0 || !flag)
        return 0;
    const char *slash = strrchr(object->dlpi_name, '/');
    probe_spool_text(MARKING_MPI_UNWRAPPED, slash ? slash + 1 : object->dlpi_name);
    return 1;
}

// Not in a forked child, which inherits its parent's MPI, and in which another thread may have left the list of
// libraries locked.
static bool start_process(void) {
    static bool has_started;
    const bool is_first = !has_started;
    has_started = true;
    return is_first;
}

static void end_process(void) {
    if (!probe_process->window_begin)
        dl_iterate_phdr(take_library, NULL);
}

const ProbeModule unwrapped_mpi_module = {
    .name = "unwrapped MPI", .process_start = start_process, .process_end = end_process};

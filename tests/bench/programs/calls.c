// On two ranks, or on one that talks to itself, with 8-byte messages.
//   calls time SECONDS     under the probe: nanoseconds a call, straight to the library, through the bare wrapper and
//                          through the probe, for each batch; the three take turns, so that they meet the same load
//   calls memory BATCHES   the peak resident memory in KiB after that many batches
#include "tests/bench/programs/calls.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every batch fills the probe's buffer at least once, so that the best one too pays for saving it.
enum { BATCH = 11000, WAY_COUNT = 3 };

static int rank, peer;

static void ping_pong(const Calls *calls) {
    double value = 0;
    if (rank == 0)
        calls->send(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    calls->recv(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        calls->send(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
}

static void exchange(const Calls *calls) {
    double in, out = 0;
    MPI_Request requests[2];
    calls->irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    calls->isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    calls->waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void allreduce(const Calls *calls) {
    double in = 1, out;
    calls->allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static const struct {
    const char *name;
    void (*step)(const Calls *calls);
    int call_count; // of one rank in one step
} patterns[] = {{"ping-pong", ping_pong, 2}, {"Irecv/Isend/Waitall", exchange, 3}, {"Allreduce", allreduce, 1}};

enum { PATTERN_COUNT = sizeof patterns / sizeof patterns[0] };

static double time_batch(int pattern, const Calls *calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < BATCH; i++)
        patterns[pattern].step(calls);
    return (MPI_Wtime() - start) * 1e9 / BATCH / patterns[pattern].call_count;
}

// A second copy of the library, in a namespace without the probe, tells where its functions lie.
static Calls library_calls(void) {
    Dl_info info;
    struct link_map *map;
    void *copy =
        dladdr(dlsym(RTLD_NEXT, "PMPI_Comm_rank"), &info) ? dlmopen(LM_ID_NEWLM, info.dli_fname, RTLD_LAZY) : NULL;
    if (!copy || dlinfo(copy, RTLD_DI_LINKMAP, &map) != 0)
        abort();
#define REAL(name) (void *)((char *)info.dli_fbase + ((uintptr_t)dlsym(copy, "PMPI_" #name) - map->l_addr))
    return (Calls){REAL(Send), REAL(Recv), REAL(Isend), REAL(Irecv), REAL(Waitall), REAL(Allreduce)};
}

static int has_time(double end) {
    int has = MPI_Wtime() < end;
    MPI_Bcast(&has, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return has;
}

static void compare(const Calls *probe, long seconds) {
    const Calls library = library_calls(), ways[WAY_COUNT] = {library, bare_wrappers(library), *probe};
    const double end = MPI_Wtime() + (double)seconds;
    for (long round = 0; has_time(end); round++) {
        for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            double times[WAY_COUNT];
            for (int turn = 0; turn < WAY_COUNT; turn++)
                times[(round + turn) % WAY_COUNT] = time_batch(pattern, &ways[(round + turn) % WAY_COUNT]);
            if (rank == 0)
                printf("%s %.2f %.2f %.2f\n", patterns[pattern].name, times[0], times[1], times[2]);
        }
    }
}

static void print_peak_memory(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%ld\n", strtol(line + 6, NULL, 10));
    if (status)
        fclose(status);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    peer = size - 1 - rank;
    const Calls usual = {MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv, MPI_Waitall, MPI_Allreduce};
    const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count && strcmp(argv[1], "time") == 0) {
        compare(&usual, count);
    } else {
        for (long i = 0; i < count; i++)
            time_batch((int)(i % PATTERN_COUNT), &usual);
        print_peak_memory();
    }
    MPI_Finalize();
    return 0;
}

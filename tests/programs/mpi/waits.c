// waits WAY..., on two ranks. Each way is a marked region in which rank 1 works four units and then lets rank 0 go on,
// which has waited in that way, and works one unit. So the load balance is 62.5%, and the ideal runtime five units.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include <mpi.h>
#include <string.h>

#include "collectors/probe/include/perfkin.h"
#include "tests/programs/work.h"

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(way, name) == 0)
#define HAS_MPI_4 (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)
#define HAS_MPI_4_1 (MPI_VERSION * 10 + MPI_SUBVERSION >= 41)

enum { TAG = 7, LARGE = 1 << 20 };

static const char *way;
static int rank, unit_ms = 50;
static char out[LARGE], in[LARGE];
static MPI_Request *requests; // not an array, on which clang-tidy 14 crashes
static double own_useful;

static void work(int units) {
    rest((long)units * unit_ms);
}

typedef int Poll(void);

#define POLL(name, call)                                                                                               \
    static int poll_##name(void) {                                                                                     \
        int flag = 0, index[2];                                                                                        \
        (void)index;                                                                                                   \
        call;                                                                                                          \
        return flag;                                                                                                   \
    }
POLL(test, MPI_Test(requests, &flag, MPI_STATUS_IGNORE))
POLL(testall, MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE))
POLL(testany, MPI_Testany(2, requests, index, &flag, MPI_STATUS_IGNORE))
POLL(testsome, MPI_Testsome(2, requests, &flag, index, MPI_STATUSES_IGNORE))
POLL(each, MPI_Test(&requests[1], index, MPI_STATUS_IGNORE); MPI_Test(requests, &flag, MPI_STATUS_IGNORE))
POLL(status, MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE))
POLL(waitall, flag = !MPI_Waitall(2, requests, MPI_STATUSES_IGNORE))
#if HAS_MPI_4_1
POLL(status_all, MPI_Request_get_status_all(2, requests, &flag, MPI_STATUSES_IGNORE))
POLL(status_any, MPI_Request_get_status_any(2, requests, index, &flag, MPI_STATUS_IGNORE))
POLL(status_some, MPI_Request_get_status_some(2, requests, &flag, index, MPI_STATUSES_IGNORE))
#endif

// The one way in which rank 0 works meanwhile, 100 microseconds at a time. It keeps its own account of that.
static int poll_overlap(void) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    double now = start;
    while (now < start + 100e-6)
        now = seconds_on(CLOCK_MONOTONIC);
    own_useful += now - start;
    return poll_test();
}

static Poll *chosen_poll(void) {
#define CHOOSE(name) IS(#name) ? poll_##name:
    return CHOOSE(test) CHOOSE(testall) CHOOSE(testany) CHOOSE(testsome) CHOOSE(each) CHOOSE(status) CHOOSE(waitall)
#if HAS_MPI_4_1
        CHOOSE(status_all) CHOOSE(status_any) CHOOSE(status_some)
#endif
            CHOOSE(overlap) NULL;
}

static void receive(void) {
    MPI_Message message;
    Poll *poll = chosen_poll();
    int flag = 0;
    if (poll)
        MPI_Irecv(in, 8, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests);
    if (poll) {
        while (!poll())
            continue;
    } else if (IS("iprobe")) {
        while (!flag)
            MPI_Iprobe(1, TAG, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Irecv(in, 8, MPI_CHAR, 1, TAG, WORLD, requests);
    } else if (IS("improbe")) {
        while (!flag)
            MPI_Improbe(1, TAG, WORLD, &flag, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, 8, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    } else {
        MPI_Abort(WORLD, 2);
    }
    work(1);
    MPI_Wait(requests, MPI_STATUS_IGNORE); // too late to be taken for the wait
}

static void window(void) {
    MPI_Win made;
    MPI_Group everyone, other;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &(void *){0}, &made);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_incl(everyone, 1, &(int){1 - rank}, &other);
    if (rank == 1) {
        work(4);
        MPI_Win_start(other, 0, made);
        MPI_Win_complete(made);
    } else {
        MPI_Win_post(other, 0, made);
        for (int flag = 0; !flag;)
            MPI_Win_test(made, &flag);
        work(1);
    }
    MPI_Win_free(&made);
}

#if HAS_MPI_4
// In the first round nobody waits. An ordinary message with the same tag must not be taken for a partition.
static void partitions(void) {
    if (rank == 1)
        MPI_Psend_init(out, 4, 250, MPI_CHAR, 0, TAG, WORLD, MPI_INFO_NULL, requests);
    else
        MPI_Precv_init(in, 4, 250, MPI_CHAR, 1, TAG, WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests);
    if (rank == 1)
        MPI_Pready_range(0, 3, requests[0]);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Start(requests);
    if (rank == 1) {
        MPI_Isend(out, 8, MPI_CHAR, 0, TAG, WORLD, &requests[1]);
        work(IS("first_partition") ? 4 : 0);
        MPI_Pready(2, requests[0]);
        work(IS("first_partition") ? 0 : 4);
        MPI_Pready_list(3, (int[]){0, 3, 1}, requests[0]);
    } else {
        const int awaited = IS("first_partition") ? 1 : IS("all_partitions") ? 4 : 0;
        for (int i = 0, flag; i < awaited; i += flag)
            MPI_Parrived(requests[0], (i + 2) % 4, &flag);
        if (!awaited)
            MPI_Wait(requests, MPI_STATUS_IGNORE);
        work(1);
        MPI_Irecv(in + 1000, 8, MPI_CHAR, 1, TAG, WORLD, &requests[1]);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(requests);
}

static void exchange(void) {
    work(rank == 1 ? 4 : 0);
    MPI_Isendrecv(out, 8, MPI_CHAR, 1 - rank, TAG, in, 8, MPI_CHAR, IS("isendrecv_source") ? MPI_ANY_SOURCE : 1 - rank,
                  MPI_ANY_TAG, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    work(rank == 0);
}
#endif

#if HAS_MPI_4_1
static void flush(void) {
    static char buffer[2 * LARGE];
    void *detached;
    if (rank == 1) {
        work(4);
        MPI_Recv(in, LARGE, MPI_CHAR, 0, TAG, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    IS("flush") ? MPI_Buffer_attach(buffer, sizeof buffer) : MPI_Comm_attach_buffer(WORLD, buffer, sizeof buffer);
    MPI_Bsend(out, LARGE, MPI_CHAR, 1, TAG, WORLD);
    if (!IS("flush_detach"))
        IS("flush") ? MPI_Buffer_flush() : MPI_Comm_flush_buffer(WORLD);
    IS("flush") ? MPI_Buffer_detach(&detached, &(int){0}) : MPI_Comm_detach_buffer(WORLD, &detached, &(int){0});
    work(1);
}
#endif

static void play(void) {
    if (IS("win_test")) {
        window();
#if HAS_MPI_4
    } else if (strstr(way, "partition")) {
        partitions();
    } else if (strstr(way, "isendrecv")) {
        exchange();
#endif
#if HAS_MPI_4_1
    } else if (strstr(way, "flush")) {
        flush();
#endif
    } else if (rank == 0) {
        receive();
    } else {
        work(4);
        MPI_Send(out, 8, MPI_CHAR, 0, TAG, WORLD);
    }
}

// A number among the ways sets the unit, in milliseconds.
int main(int argc, char **argv) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    requests = malloc(2 * sizeof(MPI_Request));
    for (int i = 1; i < argc; i++) {
        way = argv[i];
        if (atoi(way)) {
            unit_ms = atoi(way);
            continue;
        }
        requests[0] = requests[1] = MPI_REQUEST_NULL;
        MPI_Barrier(WORLD);
        perfkin_begin(way);
        play();
        perfkin_end(way);
    }
    MPI_Barrier(WORLD);
    MPI_Finalize();
    if (own_useful > 0)
        printf("%f\n", own_useful);
    return 0;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

// Runs a script, whose lines are "RANK ACTION PEER NUMBER": the number is a tag and names a request, or is a count.
// For each `work`, it prints "RANK SECONDS" by its own clock.
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "tests/programs/work.h"

enum { LIMIT = 1000, LARGE = 1 << 20 };

static MPI_Request *requests[LIMIT]; // pointers, since clang-tidy 14 crashes on an array of requests
static int values[LIMIT][4], one = 1;
static MPI_Win window;
static MPI_Comm other;

#define IS(name) (strcmp(action, name) == 0)

static int point_to_point(const char *action, int peer, int tag) {
    const MPI_Comm world = MPI_COMM_WORLD;
    MPI_Message message;
    if (IS("send"))
        return MPI_Send(&one, 1, MPI_INT, peer, tag, world);
    if (IS("ssend"))
        return MPI_Ssend(&one, 1, MPI_INT, peer, tag, world);
    if (IS("issend"))
        return MPI_Issend(&one, 1, MPI_INT, peer, tag, world, requests[tag]);
    if (IS("recv"))
        return MPI_Recv(values[tag], 1, MPI_INT, peer, tag, world, MPI_STATUS_IGNORE);
    if (IS("irecv") || IS("irecv_any"))
        return MPI_Irecv(values[tag], 1, MPI_INT, IS("irecv") ? peer : MPI_ANY_SOURCE, tag, world, requests[tag]);
    if (IS("start_recv"))
        return MPI_Recv_init(values[tag], 1, MPI_INT, peer, tag, world, requests[tag]) || MPI_Start(requests[tag]);
    if (IS("mrecv"))
        return MPI_Mprobe(peer, tag, world, &message, MPI_STATUS_IGNORE) ||
               MPI_Mrecv(values[tag], 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    if (IS("sendrecv"))
        return MPI_Sendrecv(&one, 1, MPI_INT, peer, tag, values[tag], 1, MPI_INT, peer, tag, world, MPI_STATUS_IGNORE);
    for (int flag = 0; IS("test") && !flag;)
        MPI_Test(requests[tag], &flag, MPI_STATUS_IGNORE);
    if (IS("wait") || IS("test"))
        return MPI_Wait(requests[tag], MPI_STATUS_IGNORE);
    return MPI_Abort(world, 2);
}

// With a message that no MPI buffers unasked.
static int large(const char *action, int peer, int tag) {
    static char out[LARGE], in[LARGE], room[2 * LARGE];
    const MPI_Comm world = MPI_COMM_WORLD;
    if (IS("send"))
        return MPI_Send(out, LARGE, MPI_CHAR, peer, tag, world);
    if (IS("bsend"))
        return MPI_Buffer_attach(room, sizeof room) || MPI_Bsend(out, LARGE, MPI_CHAR, peer, tag, world);
    if (IS("detach"))
        return MPI_Buffer_detach(&(void *){0}, &(int){0});
    if (IS("irecv"))
        return MPI_Irecv(in, LARGE, MPI_CHAR, peer, tag, world, requests[tag]);
    if (IS("iallreduce"))
        return MPI_Iallreduce(out, in, LARGE / sizeof(int), MPI_INT, MPI_SUM, world, requests[tag]);
    if (IS("isend"))
        return MPI_Isend(out, LARGE, MPI_CHAR, peer, tag, world, requests[tag]);
    if (IS("start_send"))
        return MPI_Send_init(out, LARGE, MPI_CHAR, peer, tag, world, requests[tag]) || MPI_Start(requests[tag]);
    if (IS("sendrecv"))
        return MPI_Sendrecv(out, LARGE, MPI_CHAR, peer, tag, in, LARGE, MPI_CHAR, peer, tag, world, MPI_STATUS_IGNORE);
    if (IS("bcast"))
        return MPI_Bcast(in, LARGE, MPI_CHAR, peer, world);
    if (IS("reduce"))
        return MPI_Reduce(out, in, LARGE / sizeof(int), MPI_INT, MPI_SUM, peer, world);
    return MPI_Recv(in, LARGE, MPI_CHAR, peer, tag, world, MPI_STATUS_IGNORE);
}

// The ranks work in turn, for some microseconds each.
static int take_turns(int microseconds, int count) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < count; i++) {
        const double end = seconds_on(CLOCK_MONOTONIC) + (i % 2 == rank ? microseconds * 1e-6 : 0);
        while (microseconds && seconds_on(CLOCK_MONOTONIC) < end)
            continue;
        MPI_Allreduce(&one, values[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_SUCCESS;
}

// Each rank sends an int to the next, but the last sends nothing.
static int pass_on(void) {
    static int sent[LIMIT], received[LIMIT], places[LIMIT];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sent[rank + 1] = 1;
    if (rank)
        received[rank - 1] = 1;
    return MPI_Alltoallv(&one, sent, places, MPI_INT, values[0], received, places, MPI_INT, MPI_COMM_WORLD);
}

static void yield_often(int signal) {
    (void)signal;
    for (int i = 0; i < 4; i++)
        sched_yield();
}

static int act(const char *action, int peer, int number) {
    const MPI_Comm world = MPI_COMM_WORLD;
    if (IS("echoes")) {
        for (int i = 0; i < number; i++)
            MPI_Sendrecv(&one, 1, MPI_INT, 0, 0, values[0], 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        return MPI_SUCCESS;
    }
    if (strncmp(action, "large_", 6) == 0)
        return large(action + 6, peer, number);
    if (IS("turns"))
        return take_turns(peer, number);
    if (IS("lock"))
        return MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window) ||
               MPI_Put(&one, 1, MPI_INT, peer, 0, 1, MPI_INT, window) || MPI_Win_flush(peer, window);
    if (IS("alarms")) // every so many microseconds
        return sigaction(SIGALRM, &(struct sigaction){.sa_handler = yield_often, .sa_flags = SA_RESTART}, NULL) ||
               setitimer(ITIMER_REAL, &(struct itimerval){{0, number}, {0, number}}, NULL);
    if (IS("nap"))
        return rest(number), MPI_SUCCESS;
    if (IS("pass_on"))
        return pass_on();
    if (IS("unlock"))
        return MPI_Win_unlock(peer, window);
    if (IS("barrier"))
        return MPI_Barrier(world);
    if (IS("ibarrier"))
        return MPI_Ibarrier(world, requests[number]);
    if (IS("allreduce"))
        return MPI_Allreduce(&one, values[number], 1, MPI_INT, MPI_SUM, world);
    if (IS("bcast"))
        return MPI_Bcast(values[number], 1, MPI_INT, peer, world);
    if (IS("reduce"))
        return MPI_Reduce(&one, values[number], 1, MPI_INT, MPI_SUM, peer, world);
    if (IS("scan"))
        return MPI_Scan(&one, values[number], 1, MPI_INT, MPI_SUM, world);
    if (IS("dup"))
        return MPI_Comm_dup(world, &other) || MPI_Comm_free(&other);
    if (IS("window"))
        return MPI_Win_allocate(8, 1, MPI_INFO_NULL, world, &(void *){0}, &window);
    if (IS("fence"))
        return MPI_Win_fence(0, window);
    if (IS("free_window"))
        return MPI_Win_free(&window);
    return point_to_point(action, peer, number);
}

int main(int count, char **arguments) {
    static double worked[LIMIT];
    int own, rank, peer, number, work_count = 0;
    char action[32];
    for (int i = 0; i < LIMIT; i++)
        requests[i] = malloc(sizeof(MPI_Request));
    FILE *script = fopen(arguments[1], "r");
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    while (fscanf(script, "%d %31s %d %d", &rank, action, &peer, &number) == 4) {
        if (rank == own && IS("work")) {
            const double start = seconds_on(CLOCK_MONOTONIC);
            rest(number);
            worked[work_count++] = seconds_on(CLOCK_MONOTONIC) - start;
        } else if (rank == own && act(action, peer, number) != MPI_SUCCESS) {
            return 3;
        }
    }
    MPI_Finalize();
    for (int i = 0; i < work_count; i++)
        printf("%d %.6f\n", own, worked[i]);
    return 0;
}

// polling WAY..., on two ranks. Each way is a marked region of two rounds, in which rank 0 works for 75 ms and then
// sends, and rank 1 works for 15 ms and then polls in that way: a load balance of 60%. A way with a number, such as
// 20+usleep, works for so many microseconds after each test. Each rank prints how long it worked, by its own clock.
// In `turns` the ranks work in turn instead: a serialisation of 50%.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include <mpi.h>
#include <sys/timerfd.h>

#include "collectors/probe/include/perfkin.h"
#include "tests/programs/sleeps.h"

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(way, name) == 0)

static const char *way;
static int rank, token;
static double worked;
static MPI_Comm other;
static MPI_Win window;
static MPI_Request *requests; // not an array, on which clang-tidy 14 crashes

static int test(MPI_Request *request) {
    int flag;
    MPI_Test(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

static int probe(MPI_Comm comm) {
    int flag;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &flag, MPI_STATUS_IGNORE);
    return flag;
}

// Blocks as a slow disk would.
static void read_slowly(void) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    const int file = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(file, 0, &(struct itimerspec){.it_value = {0, 500000}}, NULL);
    if (read(file, &(long long){0}, sizeof(long long)) < 0 || close(file) != 0)
        MPI_Abort(WORLD, 3);
    worked += seconds_on(CLOCK_MONOTONIC) - start;
}

static void work_asleep(long milliseconds) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    rest(milliseconds);
    worked += seconds_on(CLOCK_MONOTONIC) - start;
}

static void test_until_done(void) {
    if (IS("backoff")) {
        for (unsigned length = 1; !test(requests); length *= length < 2000 ? 2 : 1)
            usleep(length);
    } else if (IS("yields")) {
        for (int count = 1; !test(requests); count *= count < 500 ? 2 : 1)
            for (int i = 0; i < count; i++)
                sched_yield();
    } else if (IS("trailing")) {
        for (int flag = 0; !flag; usleep(7000))
            flag = test(requests);
    } else if (IS("leading")) {
        do
            usleep(7000);
        while (!test(requests));
    } else if (IS("several")) {
        while (test(&requests[1]) + test(requests) + test(&requests[1]) < 3)
            usleep(2500);
    } else if (IS("wtime")) {
        for (const double deadline = MPI_Wtime() + 60; !test(requests) && MPI_Wtime() < deadline;)
            continue;
    } else if (IS("lone")) {
        test(requests);
        work_asleep(30);
        while (!test(requests))
            continue;
    } else {
        const char *plus = strchr(way, '+');
        Sleep *sleep = sleep_named(plus ? plus + 1 : way);
        const double seconds = atoi(way) * 1e-6;
        const bool reads = strstr(way, "disk");
        while (!test(requests)) {
            if (seconds > 0)
                worked += spin(seconds);
            if (reads)
                read_slowly();
            if (sleep)
                sleep();
        }
    }
}

static void receive(void) {
    if (IS("iprobe") || IS("communicators")) {
        const bool has_two = IS("communicators");
        while (!probe(WORLD))
            if (has_two && !probe(other))
                usleep(100);
        MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Irecv(&token, 1, MPI_INT, !rank, 0, WORLD, requests);
    test_until_done();
}

static void play(int round) {
    const bool takes_turns = strstr(way, "turns");
    if (takes_turns && rank != round) {
        receive();
        return;
    }
    worked += spin(rank == 0 || takes_turns ? 0.075 : 0.015);
    if (IS("ibarrier")) {
        MPI_Ibarrier(WORLD, requests);
        test_until_done();
    } else if (rank == 0 || takes_turns) {
        MPI_Send(&token, 1, MPI_INT, !rank, 0, WORLD);
    } else {
        receive();
    }
}

// Rank 1 watches a flag in shared memory.
static void play_in_window(bool sleeps) {
    volatile int *flag;
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, (void *)&flag);
    for (int round = 1; round <= 2; round++) {
        worked += spin(rank == 0 ? 0.075 : 0.015);
        if (rank == 0)
            *flag = round;
        for (MPI_Win_sync(window); *flag < round; MPI_Win_sync(window))
            if (sleeps)
                usleep(100);
    }
    MPI_Barrier(WORLD);
    *flag = 0;
}

int main(int argc, char **argv) {
    int *shared;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_dup(WORLD, &other);
    MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, WORLD, (void *)&shared, &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    *shared = 0;
    requests = malloc(2 * sizeof(MPI_Request));
    requests[1] = MPI_REQUEST_NULL;
    for (int i = 1; i < argc; i++) {
        way = argv[i];
        worked = 0;
        MPI_Barrier(WORLD);
        perfkin_begin(way);
        if (strstr(way, "window"))
            play_in_window(IS("window+usleep"));
        else
            for (int round = 0; round < 2; round++)
                play(round);
        perfkin_end(way);
        printf("%s %f\n", way, worked);
        fflush(stdout);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

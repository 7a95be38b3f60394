// Two ranks, or two threads, with one fault of known size or none:
//
//   planted FAULT WAY STEPS EVEN-SECONDS FAULTY-SECONDS CULPRIT
//
// Both workers work for the even seconds. The fault adds the others, and WAY is how they wait for each other. Work ends
// by the clock, so that a busy host changes its length only where it interrupts the end.
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "tests/programs/work.h"

#define WORK(name)                                                                                                     \
    __attribute__((noinline)) void name(double seconds) {                                                              \
        const double end = seconds_on(CLOCK_MONOTONIC) + seconds;                                                      \
        for (volatile double sum = __LINE__; seconds_on(CLOCK_MONOTONIC) < end;)                                       \
            for (int i = 0; i < 5000; i++)                                                                             \
                sum = sum * 0.5 + __LINE__;                                                                            \
    }
WORK(compute)
WORK(prepare)

static const char *fault, *way;
static int steps, culprit;
static cpu_set_t allowed;
static double even_s, faulty_s; // of a step

static bool is(const char *word, const char *name) {
    return strcmp(word, name) == 0;
}

// Beside other load, the kernel may leave both workers on one CPU for a long time.
static void take_own_cpu(int worker) {
    cpu_set_t own;
    CPU_ZERO(&own);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE && CPU_COUNT(&allowed) > 1; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == worker)
            CPU_SET(cpu, &own);
    if (CPU_COUNT(&own))
        sched_setaffinity(0, sizeof own, &own);
}

static void say_hanging(void) {
    puts("hanging");
    fflush(stdout);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that a test completes a request
static void complete(MPI_Request *request) {
    int is_done = 0;
    if (is(way, "wait"))
        MPI_Wait(request, MPI_STATUS_IGNORE);
    while (MPI_Test(request, &is_done, MPI_STATUS_IGNORE), !is_done) {
        if (is(way, "yield"))
            sched_yield();
        if (is(way, "sleep"))
            usleep(100);
    }
}

static bool blocks(void) {
    return is(way, "block") || is(way, "probe");
}

static void receive(int from) {
    MPI_Request request = MPI_REQUEST_NULL;
    for (int has_come = 0; is(way, "probe") && !has_come;)
        MPI_Iprobe(from, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    if (blocks())
        MPI_Recv(NULL, 0, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Irecv(NULL, 0, MPI_INT, from, 0, MPI_COMM_WORLD, &request);
    complete(&request);
}

static void signal_to(int rank) {
    MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
}

static char bulk[1 << 18]; // too large to be sent before it is received

static void send_bulk(int to) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (blocks())
        MPI_Send(bulk, sizeof bulk, MPI_CHAR, to, 1, MPI_COMM_WORLD);
    else
        MPI_Isend(bulk, sizeof bulk, MPI_CHAR, to, 1, MPI_COMM_WORLD, &request);
    complete(&request);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void rank_step(int rank, int step) {
    const bool is_culprit = rank == culprit;
    compute(even_s + ((is(fault, "imbalance") || is(fault, "deadlock")) && is_culprit ? faulty_s : 0));
    if (is(fault, "sleep") && is_culprit)
        usleep((useconds_t)(faulty_s * 1e6));
    if (is(fault, "serial_rank") && is_culprit)
        prepare(faulty_s);
    if (is(fault, "setup") && is_culprit && step == 0)
        prepare(faulty_s * steps);
    if (is(fault, "pipeline") || is(fault, "late_receiver")) {
        if (!is_culprit)
            is(fault, "pipeline") ? receive(culprit) : send_bulk(culprit);
        compute(faulty_s / 2);
        if (is_culprit && is(fault, "pipeline"))
            signal_to(!rank);
        else if (is_culprit)
            MPI_Recv(bulk, sizeof bulk, MPI_CHAR, !rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    signal_to(!rank);
    receive(!rank);
}

static pthread_barrier_t barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t crossed[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static sem_t arrivals[2];

static void meet(int thread) {
    if (is(way, "openmp")) {
#pragma omp barrier
    } else if (is(way, "semaphore")) {
        sem_post(&arrivals[thread]);
        sem_wait(&arrivals[!thread]);
    } else if (is(way, "spin")) {
        static volatile int rounds[2];
        for (const int round = ++rounds[thread]; rounds[!thread] < round;)
            continue;
    } else {
        pthread_barrier_wait(&barrier);
    }
}

static void hold_lock(double seconds) {
    if (is(way, "openmp")) {
#pragma omp critical
        compute(seconds);
    } else {
        pthread_mutex_lock(&mutex);
        compute(seconds);
        pthread_mutex_unlock(&mutex);
    }
}

static void *thread_steps(void *is_second) {
    const int thread = is_second != NULL;
    take_own_cpu(thread);
    if (is(fault, "lock_once")) {
        hold_lock(faulty_s * steps / 2);
        meet(thread);
    }
    for (int step = 0; step < steps; step++) {
        compute(even_s + (is(fault, "uneven_threads") && thread == culprit ? faulty_s : 0));
        if (is(fault, "serial_thread") && thread == culprit)
            prepare(faulty_s);
        if (is(fault, "lock"))
            hold_lock(faulty_s / 2);
        meet(thread);
    }
    if (is(fault, "deadlock")) {
        pthread_mutex_lock(&crossed[thread]);
        meet(thread);
        say_hanging();
        pthread_mutex_lock(&crossed[!thread]);
    }
    return NULL;
}

static void run_threads(void) {
    if (is(way, "openmp")) {
#pragma omp parallel num_threads(2)
        thread_steps(omp_get_thread_num() ? &steps : NULL);
        return;
    }
    pthread_t second;
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&arrivals[0], 0, 0);
    sem_init(&arrivals[1], 0, 0);
    pthread_create(&second, NULL, thread_steps, &steps);
    thread_steps(NULL);
    pthread_join(second, NULL);
}

// Nobody sends what they wait for.
static void hang(int rank) {
    if (rank == culprit && is(fault, "crash"))
        abort();
    say_hanging();
    if (rank == culprit && is(fault, "mismatch"))
        MPI_Barrier(MPI_COMM_WORLD);
    receive(!rank);
}

int main(int argc, char **argv) {
    if (argc != 7)
        return 2;
    fault = argv[1];
    way = argv[2];
    steps = atoi(argv[3]);
    even_s = atof(argv[4]) / steps;
    faulty_s = atof(argv[5]) / steps;
    culprit = atoi(argv[6]);
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (is(way, "openmp") || is(way, "pthread") || is(way, "semaphore") || is(way, "spin")) {
        run_threads();
        return 0;
    }
    const char *launched_as = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
    int rank = launched_as ? atoi(launched_as) : 0;
    take_own_cpu(rank);
    if (is(fault, "before_init") && (rank == culprit || steps % 2))
        prepare(faulty_s * steps);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < steps; step++)
        rank_step(rank, step);
    if (is(fault, "deadlock") || is(fault, "mismatch") || is(fault, "crash"))
        hang(rank);
    MPI_Finalize();
    if (is(fault, "after_finalize") && (rank == culprit || steps % 2))
        prepare(faulty_s * steps);
    return 0;
}

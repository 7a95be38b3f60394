// usage: gates WAY MILLISECONDS. One worker does 5 units of work and then opens a gate, at which the other waits to do
// 1. The workers are threads, or ranks if built with MPI. Work is sleep, or CPU time where the wait is a spin.
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "tests/programs/work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

typedef struct {
    pthread_mutex_t mutex;
    pthread_barrier_t barrier;
    pthread_rwlock_t rwlock;
    pthread_spinlock_t spin;
    sem_t semaphore;
    mtx_t c11_mutex;
    cnd_t c11_condition;
    int set, pipe[2];
    volatile int is_open;
} Gate;

static const double UNEVEN = 1.0618; // so that no step keeps pace with the kernel's tick

static Gate own_gate, *gate = &own_gate;
static const char *way;
static long unit;
static struct timespec never;
static volatile long turns;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static int starts(const char *prefix) {
    return strncmp(way, prefix, strlen(prefix)) == 0;
}

static void work(double units) {
    if (!starts("spin") && !starts("busy"))
        rest((long)(units * (double)unit));
    else
        for (const double end = seconds_on(CLOCK_MONOTONIC) + units * 1e-3 * (double)unit;
             seconds_on(CLOCK_MONOTONIC) < end;)
            for (volatile int i = 0; i < 2000; i++)
                continue;
}

static void close_gate(void) {
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&gate->barrier, &shared, 2);
    sem_init(&gate->semaphore, 1, 0);
    pthread_spin_init(&gate->spin, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&gate->spin);
    pthread_rwlock_wrlock(&gate->rwlock);
    pthread_mutex_lock(&gate->mutex);
    mtx_init(&gate->c11_mutex, mtx_timed);
    cnd_init(&gate->c11_condition);
    if (is("mtx_lock"))
        mtx_lock(&gate->c11_mutex);
    gate->set = starts("semop") ? semget(IPC_PRIVATE, 1, 0600) : -1;
    if (pipe(gate->pipe) != 0)
        abort();
}

static void open_gate(void) {
    if (!is("mtx_lock"))
        mtx_lock(&gate->c11_mutex);
    gate->is_open = 1;
    cnd_signal(&gate->c11_condition);
    mtx_unlock(&gate->c11_mutex);
    pthread_mutex_unlock(&gate->mutex);
    pthread_rwlock_unlock(&gate->rwlock);
    pthread_spin_unlock(&gate->spin);
    sem_post(&gate->semaphore);
    syscall(SYS_futex, &gate->is_open, FUTEX_WAKE, 1);
    if (gate->set >= 0)
        semop(gate->set, &(struct sembuf){.sem_op = 1}, 1);
    if (is("barrier"))
        pthread_barrier_wait(&gate->barrier);
    if (write(gate->pipe[1], "", 1) != 1)
        abort();
}

static void spin(void) {
    long count = 0;
    if (is("spin"))
        while (!gate->is_open)
            continue;
    if (is("spin_counting"))
        while (!gate->is_open)
            count++;
    if (is("spin_exchanging"))
        while (!__atomic_exchange_n(&gate->is_open, 0, __ATOMIC_ACQUIRE))
            continue;
    if (is("spin_timing"))
        while (!gate->is_open && seconds_on(CLOCK_REALTIME) < (double)never.tv_sec)
            continue;
    if (is("spin_trying"))
        while (sem_trywait(&gate->semaphore) != 0)
            continue;
    if (is("spin_storing"))
        while (!gate->is_open)
            turns++;
    turns = count;
}

static int pass_gate(void) {
    if (is("cnd_wait")) {
        mtx_lock(&gate->c11_mutex);
        while (!gate->is_open)
            cnd_wait(&gate->c11_condition, &gate->c11_mutex);
        return mtx_unlock(&gate->c11_mutex);
    }
    spin();
    return is("sem_wait")        ? sem_wait(&gate->semaphore)
           : is("sem_timedwait") ? sem_timedwait(&gate->semaphore, &never)
           : is("timedlock")     ? pthread_mutex_timedlock(&gate->mutex, &never)
           : is("rdlock")        ? pthread_rwlock_rdlock(&gate->rwlock)
           : is("timedwrlock")   ? pthread_rwlock_timedwrlock(&gate->rwlock, &never)
           : is("spin_lock")     ? pthread_spin_lock(&gate->spin)
           : is("mtx_lock")      ? mtx_lock(&gate->c11_mutex)
           : is("barrier")       ? pthread_barrier_wait(&gate->barrier) > 0
           : is("futex")         ? (int)syscall(SYS_futex, &gate->is_open, FUTEX_WAIT, 0, NULL)
           : is("semop")         ? semop(gate->set, &(struct sembuf){.sem_op = -1}, 1) + semctl(gate->set, 0, IPC_RMID)
           : is("busy_pipe")     ? read(gate->pipe[0], &(char){0}, 1) != 1
                                 : 0;
}

static int follow(void *unused) {
    (void)unused;
    if (pass_gate() != 0)
        abort();
    work(1);
    return 0;
}

static int work_evenly(void *unused) {
    (void)unused;
    work(4);
    return 0;
}

// Only the stack shows that this gets on.
__attribute__((optimize("O0"))) static int count_in_memory(void *unused) {
    (void)unused;
    for (const double end = seconds_on(CLOCK_MONOTONIC) + 3e-3 * (double)unit; seconds_on(CLOCK_MONOTONIC) < end;)
        for (int i = 0; i < 50000000; i++)
            continue;
    return 0;
}

static int watch(void *unused) {
    (void)unused;
    while (is("heartbeat") && !gate->is_open)
        rest(2);
    return sem_timedwait(&gate->semaphore, &never);
}

// Waits that are shorter than the time between two samples.
static int follow_closely(void *unused) {
    (void)unused;
    const int polls = is("spin_polling_briefly");
    for (int step = 1; step <= 500; step++) {
        work(0.002 * UNEVEN);
        while (polls && gate->is_open < step)
            poll(&(struct pollfd){gate->pipe[0], POLLIN}, 1, 0);
        while (gate->is_open < step)
            continue;
    }
    return 0;
}

static void *wait_though_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    sem_wait(&gate->semaphore);
    return unused;
}

// Calls that fail, or that need not wait.
static void print_results(void) {
    const struct timespec bad = {0, -1}, past = {0};
#define SHOW(call) (errno = EDOM, result = (call), printf(#call " %ld %d\n", result, errno))
    long result;
    SHOW(sem_timedwait(&gate->semaphore, &past));
    SHOW(sem_post(&gate->semaphore));
    SHOW(sem_timedwait(&gate->semaphore, &bad));
    pthread_t other;
    void *value;
    pthread_create(&other, NULL, wait_though_cancelled, NULL);
    SHOW(pthread_timedjoin_np(other, &value, &never));
    SHOW(value == PTHREAD_CANCELED);
    SHOW(sem_wait(&gate->semaphore));
    SHOW(pthread_mutex_timedlock(&gate->mutex, &past));
    SHOW(pthread_rwlock_rdlock(&gate->rwlock));
    SHOW(pthread_rwlock_unlock(&gate->rwlock));
    SHOW(pthread_rwlock_timedrdlock(&gate->rwlock, &bad));
    SHOW(syscall(SYS_futex, &gate->is_open, FUTEX_WAIT, 1, NULL));
    SHOW(syscall(SYS_futex, NULL, FUTEX_WAIT, 1, NULL));
    SHOW(syscall(SYS_futex, &gate->is_open, FUTEX_WAIT_BITSET, 0, &past, NULL, FUTEX_BITSET_MATCH_ANY));
    SHOW(syscall(-1));
    SHOW(semop(-1, NULL, 1));
    thrd_t c11;
    int status;
    SHOW(thrd_create(&c11, watch, NULL));
    SHOW(sem_post(&gate->semaphore) + thrd_join(c11, &status));
    SHOW(status);
}

static void run_threads(void) {
    thrd_t other, third;
    close_gate();
    if (is("results")) {
        print_results();
    } else if (is("join") || is("busy_join") || is("prepare_and_join")) {
        work(is("prepare_and_join") ? 2 : 0);
        thrd_create(&other, work_evenly, NULL);
        thrd_create(&third, work_evenly, NULL);
        thrd_join(other, NULL);
        thrd_join(third, NULL);
    } else if (is("count")) {
        thrd_create(&other, count_in_memory, NULL);
        count_in_memory(NULL);
        thrd_join(other, NULL);
    } else if (is("spin_briefly") || is("spin_polling_briefly")) {
        thrd_create(&other, follow_closely, NULL);
        for (; gate->is_open < 500; gate->is_open++)
            work(0.01 * UNEVEN);
        thrd_join(other, NULL);
    } else {
        thrd_create(&other, is("watchdog") || is("heartbeat") ? watch : follow, NULL);
        work(5);
        open_gate();
        thrd_join(other, NULL);
    }
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    way = arguments[1];
    unit = strtol(arguments[2], NULL, 10);
    never.tv_sec = time(NULL) + 1000;
#ifdef WITH_MPI
    int rank, size;
    MPI_Aint bytes;
    MPI_Win window;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate_shared(sizeof *gate, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &gate, &window);
    MPI_Win_shared_query(window, 0, &bytes, &size, &gate);
    if (rank == 0) {
        memset(gate, 0, sizeof *gate);
        close_gate();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        work(5);
        open_gate();
    } else {
        follow(NULL);
    }
    MPI_Win_free(&window);
    MPI_Finalize();
#else
    run_threads();
#endif
}

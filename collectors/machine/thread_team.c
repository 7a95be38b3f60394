// The leader sets `benchmark`, posts each thread's `go`, and waits on `done` once for each. Only between those two does
// a thread read `benchmark` or write its times, so the semaphores order everything but `arrived`.
#include "collectors/machine/thread_team.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "base/number.h"
#include "base/task.h"

enum { HUGE_PAGE_BYTES = 2 << 20, STACK_BYTES = 1 << 20 };

typedef struct {
    ThreadTeam *team;
    pthread_t thread;
    sem_t go;
    void *mapping;
    double start, end, cpu_seconds;
} TeamMember;

struct ThreadTeam {
    TeamMember *members;
    size_t count, bytes;
    sem_t done;
    const Microbenchmark *benchmark; // NULL ends the threads
    atomic_size_t arrived;
};

static double cpu_clock(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void work(TeamMember *member, double *array, const Microbenchmark *benchmark) {
    // Threads wake one after another, so they wait here for the last.
    atomic_fetch_add(&member->team->arrived, 1);
    while (atomic_load(&member->team->arrived) < member->team->count)
        continue;
    const double cpu_start = cpu_clock();
    member->start = task_clock();
    if (benchmark->stream)
        benchmark->stream(array, benchmark->bytes, benchmark->repeats);
    for (size_t i = 0; benchmark->compute && i < benchmark->repeats; i++)
        benchmark->compute(COMPUTE_STEPS);
    member->end = task_clock();
    member->cpu_seconds = cpu_clock() - cpu_start;
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *serve(void *context) {
    TeamMember *member = context;
    double *array = (double *)((char *)member->mapping + -(uintptr_t)member->mapping % HUGE_PAGE_BYTES);
    // The first touch, from the thread's own CPU, puts each page on its NUMA node.
    for (size_t i = 0, count = member->team->bytes / sizeof *array; i < count; i++)
        array[i] = 1;
    for (;;) {
        sem_post(&member->team->done);
        await(&member->go);
        if (!member->team->benchmark)
            return NULL;
        work(member, array, member->team->benchmark);
    }
}

static int start_thread(TeamMember *member, size_t cpu) {
    const size_t size = CPU_ALLOC_SIZE(cpu + 1);
    cpu_set_t *place = memory_alloc(1, size);
    CPU_SET_S(cpu, size, place);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_attr_setaffinity_np(&attributes, size, place);
    failure = failure ? failure : pthread_create(&member->thread, &attributes, serve, member);
    pthread_attr_destroy(&attributes);
    free(place);
    return failure;
}

static bool add_member(ThreadTeam *team, int cpu, Error *error) {
    TeamMember *member = &team->members[team->count];
    const size_t size = team->bytes + HUGE_PAGE_BYTES;
    *member =
        (TeamMember){team, .mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    if (member->mapping == MAP_FAILED)
        return error_errno(error, "cannot get %s of memory for each thread; see `ulimit -v`",
                           number_bytes((double)size).text);
    madvise(member->mapping, size, MADV_HUGEPAGE);
    sem_init(&member->go, 0, 0);
    const int failure = start_thread(member, (size_t)cpu);
    if (failure) {
        munmap(member->mapping, size);
        errno = failure;
        return error_errno(error, "cannot start a thread on CPU %d; see `ulimit -u`", cpu);
    }
    team->count++;
    return true;
}

static void await_all(ThreadTeam *team) {
    for (size_t i = 0; i < team->count; i++)
        await(&team->done);
}

ThreadTeam *thread_team_start(const CpuList *cpus, size_t bytes_each, Error *error) {
    ThreadTeam *team = memory_alloc(1, sizeof *team);
    team->members = memory_alloc(cpus->count, sizeof *team->members);
    team->bytes = bytes_each;
    sem_init(&team->done, 0, 0);
    bool ok = true;
    for (size_t i = 0; ok && i < cpus->count; i++)
        ok = add_member(team, cpus->items[i].id, error);
    await_all(team);
    if (!ok)
        thread_team_stop(team);
    return ok ? team : NULL;
}

static void order(ThreadTeam *team, const Microbenchmark *benchmark) {
    team->benchmark = benchmark;
    atomic_store(&team->arrived, 0);
    for (size_t i = 0; i < team->count; i++)
        sem_post(&team->members[i].go);
}

TeamTiming thread_team_time(ThreadTeam *team, const Microbenchmark *benchmark) {
    order(team, benchmark);
    await_all(team);
    double start = INFINITY, end = -INFINITY, cpu_seconds = 0, own_seconds = 0;
    for (const TeamMember *member = team->members; member < team->members + team->count; member++) {
        start = fmin(start, member->start);
        end = fmax(end, member->end);
        cpu_seconds += member->cpu_seconds;
        own_seconds += member->end - member->start;
    }
    return (TeamTiming){fmax(end - start, 1e-9), fmin(cpu_seconds / own_seconds, 1)};
}

void thread_team_stop(ThreadTeam *team) {
    order(team, NULL);
    for (size_t i = 0; i < team->count; i++) {
        pthread_join(team->members[i].thread, NULL);
        munmap(team->members[i].mapping, team->bytes + HUGE_PAGE_BYTES);
        sem_destroy(&team->members[i].go);
    }
    sem_destroy(&team->done);
    free(team->members);
    free(team);
}

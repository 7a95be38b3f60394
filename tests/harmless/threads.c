// OpenMP programs that look for what their runtime has, or lean on its locks.
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harmless/cases.h"

static void looks_at_its_runtime(void) {
    static const char *const names[] = {"GOMP_parallel",   "GOMP_task",     "GOMP_loop_ull_ordered_static_next",
                                        "omp_set_lock",    "omp_test_lock", "ompt_start_tool",
                                        "__kmpc_fork_call"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        Dl_info info = {0};
        const void *function = dlsym(RTLD_DEFAULT, names[i]);
        printf("%s: %s\n", names[i], function && dladdr(function, &info) ? basename(info.dli_fname) : "none");
    }
    printf("one address: %d\n", dlsym(RTLD_DEFAULT, "omp_test_lock") == (void *)omp_test_lock);
}

static void counts_under_locks(void) {
    omp_lock_t lock;
    omp_nest_lock_t nested;
    long plain = 0, twice = 0, tested = 0, named = 0, unnamed = 0;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nested);
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 30000; i++) {
        omp_set_lock(&lock);
        plain++;
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nested);
        twice += omp_test_nest_lock(&nested);
        omp_unset_nest_lock(&nested);
        omp_unset_nest_lock(&nested);
        while (!omp_test_lock(&lock))
            sched_yield();
        tested++;
        omp_unset_lock(&lock);
#pragma omp critical(name)
        named++;
#pragma omp critical
        unnamed++;
    }
    printf("%ld %ld %ld %ld %ld\n", plain, twice, tested, named, unnamed);
}

static void checks_mutexes(void) {
    pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    printf("%d", pthread_mutex_lock(&mutex));
    printf(" %d", pthread_mutex_lock(&mutex));
    printf(" %d", pthread_mutex_unlock(&mutex));
    printf(" %d\n", pthread_mutex_unlock(&mutex));
}

static void forks_in_a_region(void) {
    int failures = 0;
#pragma omp parallel num_threads(2) reduction(+ : failures)
    for (int i = 0; i < 10; i++) {
        int status;
        const pid_t pid = fork();
        if (pid == 0) {
            burn(0.006);
            _exit(0);
        }
        failures += waitpid(pid, &status, 0) < 0 || status;
    }
    printf("%d failures\n", failures);
}

CASES(CASE(looks_at_its_runtime), CASE(counts_under_locks), CASE(checks_mutexes), CASE(forks_in_a_region))

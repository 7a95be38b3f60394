// Programs that look at their own process, start others, or fill a disk.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harmless/cases.h"

__attribute__((weak)) int MPI_Init(int *argc, char ***argv);
__attribute__((weak)) int PMPI_Barrier(int comm);
__attribute__((weak)) void GOMP_barrier(void);
__attribute__((weak)) void omp_set_lock(void *lock);

static void looks_for_runtimes(void) {
    static const char *const names[] = {"MPI_Initialized",
                                        "MPI_Init",
                                        "PMPI_Init",
                                        "MPI_Allreduce_c",
                                        "MPI_Pcontrol",
                                        "GOMP_parallel",
                                        "omp_test_lock",
                                        "ompt_start_tool",
                                        "InitializeInjection",
                                        "close_range",
                                        "closefrom",
                                        "pthread_cond_clockwait",
                                        "aio_write",
                                        "sem_clockwait",
                                        "pthread_clockjoin_np",
                                        "pthread_mutex_clocklock",
                                        "pthread_rwlock_clockrdlock",
                                        "pthread_rwlock_clockwrlock"};
    printf("weak: %d %d %d %d\n", !!MPI_Init, !!PMPI_Barrier, !!GOMP_barrier, !!omp_set_lock);
    printf("an error at the start: %d, errno %d\n", dlerror() != NULL, errno);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        printf("%s: %d %d\n", names[i], dlsym(RTLD_DEFAULT, names[i]) != NULL, dlsym(RTLD_NEXT, names[i]) != NULL);
}

static void opens_a_runtime_privately(void) {
    for (int i = 0; i < 12; i++) {
        void *library = dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL);
        void (*barrier)(void) = (void (*)(void))dlsym(library, "GOMP_barrier");
        Dl_info info;
        dladdr((void *)barrier, &info);
        barrier();
        printf("%s in %s; global: %d\n", info.dli_sname, basename(info.dli_fname),
               dlsym(RTLD_DEFAULT, "GOMP_barrier") != NULL);
        dlclose(library);
    }
}

static int count_entries(const char *path) {
    int count = 0;
    DIR *directory = opendir(path);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void has_nothing_more(void) {
    burn(0.05);
    printf("descriptors %d, threads %d, children %d\n", count_entries("/proc/self/fd"),
           count_entries("/proc/self/task"), wait(NULL));
}

static void closes_everything(void) {
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    clearenv();
    burn(0.05);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    burn(0.05);
    printf("errno %d\n", errno);
}

static void *nothing(void *unused) {
    return unused;
}

static void starts_others(void) {
    pthread_t thread;
    pid_t pid;
    int status;
    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
    if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        _exit(3);
    printf("vfork %d\n", wait(&status) > 0 ? status : -1);
    printf("system %d\n", system("exit 4")); // NOLINT(cert-env33-c)
    printf("spawn %d\n", posix_spawnp(&pid, "no-such-program", NULL, NULL, (char *[]){"x", NULL}, environ));
    printf("exec %d %d\n", execvp("no-such-program", (char *[]){"x", NULL}), errno);
}

static void fork_many(int count, double seconds, int threads) {
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            pthread_t thread;
            if (threads && pthread_create(&thread, NULL, nothing, NULL) == 0)
                pthread_join(thread, NULL);
            if (seconds > 0)
                burn(seconds);
            exit(0);
        }
        wait(NULL);
    }
}

static void forks_idlers(void) {
    fork_many(400, 0, 0);
    fork_many(100, 0, 1);
}

static void forks_workers(void) {
    fork_many(20, 0.025, 0);
}

CASES(CASE(looks_for_runtimes), CASE(opens_a_runtime_privately), CASE(has_nothing_more), CASE(closes_everything),
      CASE(starts_others), CASE(forks_idlers), CASE(forks_workers))

// What a program may expect of locks, semaphores and futexes, and of the memory around its code and stack.
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/harmless/cases.h"

enum { PAGE = 4096 };

static pthread_mutex_t mutex;
static sem_t there, back;
static volatile int count, is_over;

static void run_in_thread(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, routine, argument);
    pthread_join(thread, NULL);
}

static void *lock_and_end(void *unused) {
    struct timespec limit = {time(NULL) + 2};
    printf("%d\n", pthread_mutex_timedlock(&mutex, &limit));
    return unused;
}

static void a_mutex_beyond_recovery(void) {
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    run_in_thread(lock_and_end, NULL);
    printf("%d\n", pthread_mutex_lock(&mutex));
    pthread_mutex_unlock(&mutex);
    printf("%d\n", pthread_mutex_lock(&mutex));
    run_in_thread(lock_and_end, NULL);
    run_in_thread(lock_and_end, NULL);
}

static void keeps_dlerror(void) {
    char text[64];
    pid_t pid;
    dlopen("no-such-library", RTLD_NOW);
    confstr(_CS_PATH, text, sizeof text);
    posix_spawn(&pid, "/no/such/program", NULL, NULL, (char *[]){"x", NULL}, environ);
    sem_post(&there);
    usleep(1);
    printf("%d\n", dlerror() != NULL);
}

#ifdef __x86_64__
// What a program gets that was linked before glibc 2.3.2, or 2.15 for the last, or without naming versions.
#define OLD(name)                                                                                                      \
    extern __typeof__(name) old_##name;                                                                                \
    __asm__(".symver old_" #name ", " #name "@GLIBC_2.2.5");
OLD(pthread_cond_init)
OLD(pthread_cond_timedwait)
OLD(pthread_cond_signal)
OLD(pthread_cond_destroy)
OLD(posix_spawn)

static void old_versions(void) {
    pthread_cond_t condition;
    memset(&condition, 1, sizeof condition);
    old_pthread_cond_init(&condition, NULL);
    pthread_mutex_lock(&mutex);
    printf("%d\n", old_pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0}));
    printf("%d\n", old_pthread_cond_signal(&condition));
    printf("%d\n", old_pthread_cond_destroy(&condition));
    FILE *script = fopen("script", "w");
    fputs("exit 3\n", script);
    fclose(script);
    chmod("script", 0700);
    pid_t pid;
    int status = 0;
    printf("%d\n", old_posix_spawn(&pid, "./script", NULL, NULL, (char *[]){"script", NULL}, environ));
    wait(&status);
    printf("%d\n", status);
}
#else
static void old_versions(void) {
}
#endif

static void *echo(void *unused) {
    for (;; sem_post(&back))
        sem_wait(&there);
    return unused;
}

static void wait_briefly(void) {
    static int word;
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
}

static void wake_and_wait(int number) {
    const int saved_errno = errno;
    sem_post(&there);
    for (int i = 0; i < 9; i++) {
        wait_briefly();
        sched_yield();
    }
    count += number == SIGALRM;
    errno = saved_errno;
}

// As a garbage collector's does.
static void in_a_handler(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, echo, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake_and_wait, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (count < 1000) {
        wait_briefly();
        sem_post(&there);
    }
}

// No handler of pthread_atfork runs, so the child goes on with all that its parent had mapped.
static void forks_by_system_call(void) {
    run_in_thread(lock_and_end, NULL);
    const long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    for (int i = 0; i < 1000; i++)
        wait_briefly();
    int status = 0;
    if (child == 0)
        exit(5);
    wait(&status);
    printf("%d\n", status);
}

static void *flicker(void *page) {
    for (int i = 0; i < 20000; i++) {
        mprotect(page, PAGE, PROT_NONE);
        mprotect(page, PAGE, PROT_READ);
    }
    is_over = 1;
    return NULL;
}

static void doze(void) {
    while (!is_over)
        select(-1, NULL, NULL, NULL, NULL);
}

static void beside_a_page_that_comes_and_goes(void) {
    enum { SIZE = 16 * PAGE };
    static ucontext_t own, other;
    char *stack = mmap(NULL, SIZE + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, flicker, stack + SIZE);
    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    other.uc_link = &own;
    makecontext(&other, doze, 0);
    swapcontext(&own, &other);
    pthread_join(thread, NULL);
}

__attribute__((noinline)) static void count_down(volatile long *left) {
    while (--*left > 0)
        continue;
}

static void in_code_that_cannot_be_read(void) {
    void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (void *)count_down, 256);
    __builtin___clear_cache(code, (char *)code + PAGE);
    mprotect(code, PAGE, PROT_EXEC);
    ((__typeof__(&count_down))code)(&(volatile long){20000000});
}

#ifdef __x86_64__
// As UCX does when it is loaded: while it replaces a function's code, any caller spins on the first instruction.
static void while_its_memory_functions_are_patched(void) {
    static const char *const names[] = {"mmap", "munmap", "mremap", "madvise", "brk", "sbrk"};
    enum { COUNT = sizeof names / sizeof *names, JUMP_TO_ITSELF = 0xfeeb };
    volatile unsigned short *code[COUNT];
    unsigned short saved[COUNT];
    for (int i = 0; i < COUNT; i++) {
        char *function = dlsym(RTLD_DEFAULT, names[i]);
        if (mprotect(function - (size_t)function % PAGE, 2UL * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            exit(9);
        code[i] = (volatile unsigned short *)function;
        saved[i] = *code[i];
        *code[i] = JUMP_TO_ITSELF;
    }
    for (int i = 0; i < 1000; i++) {
        sched_yield();
        sched_yield();
        wait_briefly();
    }
    burn(0.05);
    for (int i = 0; i < COUNT; i++)
        *code[i] = saved[i];
}
#else
static void while_its_memory_functions_are_patched(void) {
}
#endif

CASES(CASE(a_mutex_beyond_recovery), CASE(keeps_dlerror), CASE(old_versions), CASE(in_a_handler),
      CASE(forks_by_system_call), CASE(beside_a_page_that_comes_and_goes), CASE(in_code_that_cannot_be_read),
      CASE(while_its_memory_functions_are_patched))

// Programs that would notice a signal of the sampler's, or one that is sent twice.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harmless/cases.h"

static volatile sig_atomic_t counts[NSIG];

static void count(int number) {
    counts[number]++;
}

static void print_counts(void) {
    for (int number = 1; number < NSIG; number++)
        if (counts[number])
            printf("signal %d came %d times\n", number, counts[number]);
}

static sigset_t block_all(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    return all;
}

static void catch_all(void) {
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = count}, NULL);
    burn(0.1);
    print_counts();
}

static void reset_all(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    burn(0.1);
}

static void dispositions(void) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        const int result = sigaction(number, NULL, &action);
        printf("%d: %d %d %d\n", number, result,
               action.sa_handler == SIG_DFL   ? 0
               : action.sa_handler == SIG_IGN ? 1
                                              : 2,
               sigismember(&mask, number));
    }
}

static void waits_for_any(void) {
    const sigset_t all = block_all();
    burn(0.05);
    sigset_t pending;
    sigpending(&pending);
    printf("none pending: %d\n", sigisemptyset(&pending));
    printf("timed wait: %d\n", sigtimedwait(&all, NULL, &(struct timespec){0}));
    raise(SIGTERM);
    int number;
    sigwait(&all, &number);
    printf("got %d\n", number);
}

static void reads_signals(void) {
    const sigset_t all = block_all();
    const int descriptor = signalfd(-1, &all, SFD_NONBLOCK);
    burn(0.05);
    printf("read %zd\n", read(descriptor, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)));
}

static void unblocks_while_waiting(void) {
    block_all();
    sigset_t none;
    sigemptyset(&none);
    const int poller = epoll_create(1);
    const struct timespec moment = {.tv_nsec = 1000000};
    int interrupted = 0;
    for (int i = 0; i < 5; i++) {
        burn(0.006);
        interrupted += pselect(0, NULL, NULL, NULL, &moment, &none) != 0;
        burn(0.006);
        interrupted += ppoll(NULL, 0, &moment, &none) != 0;
        burn(0.006);
        interrupted += epoll_pwait(poller, &(struct epoll_event){0}, 1, 1, &none) != 0;
    }
    printf("interrupted %d times\n", interrupted);
}

static void blocking_calls(void) {
    enum { SIZE = 32 << 20 };
    sem_t never;
    sem_init(&never, 0, 0);
    int interrupted = 0;
    for (int i = 0; i < 200; i++) {
        burn(0.0005);
        interrupted +=
            usleep(20) != 0 || poll(NULL, 0, 0) != 0 || select(0, NULL, NULL, NULL, &(struct timeval){0, 20}) != 0;
        interrupted += sem_timedwait(&never, &(struct timespec){1}) != 0 && errno == EINTR;
    }
    char *bytes = malloc(SIZE);
    printf("interrupted %d times; read %zd\n", interrupted, read(open("/dev/urandom", O_RDONLY), bytes, SIZE));
    free(bytes);
}

static void own_urgent_signal(void) {
    signal(SIGURG, count);
    burn(0.05);
    raise(SIGURG);
    print_counts();
}

static void own_timers(void) {
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    burn(0.06);
    print_counts();
}

static sem_t fired;

static void post(union sigval value) {
    sem_post(value.sival_ptr);
}

// glibc runs these with the sampler's own signal.
static void thread_timer(void) {
    timer_t timer;
    sem_init(&fired, 0, 0);
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){
                     .sigev_notify = SIGEV_THREAD, .sigev_notify_function = post, .sigev_value.sival_ptr = &fired},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20000000}}, NULL);
    burn(0.05);
    sem_wait(&fired);
    printf("fired once: %d\n", sem_trywait(&fired) != 0);
}

static void say_cleanup(void *text) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("cleaned up %s; SIGTERM blocked: %d\n", (const char *)text, sigismember(&mask, SIGTERM));
}

static void *until_cancelled(void *how) {
    pthread_cleanup_push(say_cleanup, how);
    if (strcmp(how, "spinning") == 0)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c)
    sem_post(&fired);
    while (strcmp(how, "spinning") != 0)
        pause();
    for (volatile int spins = 1; spins;)
        continue;
    pthread_cleanup_pop(0);
    return NULL;
}

// And these.
static void cancels_threads(void) {
    sem_init(&fired, 0, 0);
    for (int i = 0; i < 6; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, until_cancelled, i % 2 ? "spinning" : "asleep");
        sem_wait(&fired);
        burn(0.01);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        printf("cancelled: %d\n", result == PTHREAD_CANCELED);
    }
}

static sigjmp_buf back;

static void jump(int number) {
    siglongjmp(back, number);
}

static void jumps_from_handlers(void) {
    signal(SIGALRM, jump);
    for (volatile int i = 0; i < 50; i++)
        if (!sigsetjmp(back, 1) && ualarm(1500, 0) == 0)
            burn(10);
    puts("back");
}

// A timer's signal that is pending at exec would kill the new program.
static void execs_while_busy(void) {
    int failures = 0;
    for (int i = 0; i < 30; i++) {
        int status;
        if (fork() == 0) {
            burn(0.0003 * i);
            execl("/bin/true", "true", NULL);
            _exit(1);
        }
        failures += wait(&status) < 0 || status != 0;
    }
    printf("%d failures\n", failures);
}

// Says that it is ready, and counts what comes until `finish` exists and half a second has brought nothing more.
static void counts_arrivals(void) {
    for (int number = 1; number < NSIG; number++)
        if (number != SIGCHLD && number != SIGCONT)
            sigaction(number, &(struct sigaction){.sa_handler = count}, NULL);
    close(creat("ready", 0600));
    while (access("finish", F_OK) != 0)
        usleep(2000);
    while (usleep(500000) != 0)
        continue;
    print_counts();
}

CASES(CASE(catch_all), CASE(reset_all), CASE(dispositions), CASE(waits_for_any), CASE(reads_signals),
      CASE(unblocks_while_waiting), CASE(blocking_calls), CASE(own_urgent_signal), CASE(own_timers), CASE(thread_timer),
      CASE(cancels_threads), CASE(jumps_from_handlers), CASE(execs_while_busy), CASE(counts_arrivals))

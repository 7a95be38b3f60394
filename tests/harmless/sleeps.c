// What a program may expect of sleeps and yields.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "tests/harmless/cases.h"
#include "tests/programs/sleeps.h"

#define NAME(name, call) #name,
static const char *const names[] = {SLEEPS(NAME) NULL};
static sigjmp_buf back;
static volatile int count;

static void ring(void (*handler)(int), long microseconds, bool repeats) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, repeats ? microseconds : 0}, {0, microseconds}}, NULL);
}

static void ignore(int number) {
    (void)number;
}

static void report(long result) {
    printf("%ld %d\n", result, errno);
    errno = 0;
}

static void interrupted(void) {
    struct timespec length = {50, 0}, rest = {0}, rest_on_clock = {0};
    struct timeval timeout = {50, 0};
    ring(ignore, 5000, true);
    report(nanosleep(&length, &rest));
    report(clock_nanosleep(CLOCK_MONOTONIC, 0, &length, &rest_on_clock));
    report(thrd_sleep(&length, NULL));
    report(select(0, NULL, NULL, NULL, &timeout));
    report(pselect(0, NULL, NULL, NULL, &length, NULL));
    report(poll(NULL, 0, -1));
    report(ppoll(NULL, 0, NULL, NULL));
    report(usleep(50000000));
    report(sleep(50) > 40);
    printf("%d %d %d\n", rest.tv_sec > 40, rest_on_clock.tv_sec > 40, timeout.tv_sec > 40 && timeout.tv_sec < 50);
}

static void keeps_errno(void) {
    for (const char *const *name = names; *name; name++) {
        errno = EDOM;
        for (count = 0; count < 5; count++)
            sleep_named (*name)();
        report(0);
    }
}

static void bad_arguments(void) {
    report(nanosleep((void *)8, NULL));
    report(nanosleep(&(struct timespec){0, -1}, NULL));
    report(clock_nanosleep(12345, 0, SHORT, NULL));
    report(select(-1, NULL, NULL, NULL, NULL));
    report(poll((void *)8, 1, 0));
}

static void with_descriptors(void) {
    int ends[2];
    fd_set files = {0};
    pipe(ends);
    FD_SET(ends[1], &files);
    struct pollfd file = {ends[1], POLLOUT};
    report(select(ends[1] + 1, NULL, &files, NULL, NULL));
    report(poll(&file, 1, -1));
    report(file.revents);
}

static void say_cleaned(void *name) {
    printf("%s is cancelled\n", (char *)name);
}

static void *cancel_itself(void *name) {
    pthread_cleanup_push(say_cleaned, name);
    for (count = 0; count < 6; count++) {
        if (count == 3)
            pthread_cancel(pthread_self());
        sleep_named(name)();
    }
    pthread_cleanup_pop(false);
    return NULL;
}

// A sleep is a point of cancellation, and a yield is none.
static void cancelled(void) {
    for (const char *const *name = names; *name; name++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, cancel_itself, (void *)*name);
        pthread_join(thread, &result);
        printf("%d\n", result == PTHREAD_CANCELED);
    }
}

static void jump(int number) {
    siglongjmp(back, number);
}

static void jumps_out(void) {
    if (!sigsetjmp(back, true)) {
        ring(jump, 20000, false);
        for (;;)
            usleep(1000);
    }
    burn(0.1);
}

static void sleep_too(int number) {
    for (int i = 0; i < 3; i++)
        sched_yield();
    poll(NULL, 0, 0);
    count += number == SIGALRM;
}

static void in_a_handler(void) {
    ring(sleep_too, 100, true);
    while (count < 1000)
        sched_yield();
}

static void sleep_thrice(void) {
    for (count = 0; count < 3; count++)
        usleep(1);
}

static void at_the_end_of_a_stack(void) {
    enum { SIZE = 1 << 16 };
    static ucontext_t own, other;
    char *stack = mmap(NULL, 2 * SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, SIZE, PROT_READ | PROT_WRITE);
    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    other.uc_link = &own;
    makecontext(&other, sleep_thrice, 0);
    report(swapcontext(&own, &other));
}

static void looks_for_symbols(void) {
    printf("%d %d %d\n", !dlsym(RTLD_DEFAULT, "pthread_yield"), !dlvsym(RTLD_DEFAULT, "pthread_yield", OLD_GLIBC),
           !dlvsym(RTLD_DEFAULT, "clock_nanosleep", OLD_GLIBC));
}

CASES(CASE(interrupted), CASE(keeps_errno), CASE(bad_arguments), CASE(with_descriptors), CASE(cancelled),
      CASE(jumps_out), CASE(in_a_handler), CASE(at_the_end_of_a_stack), CASE(looks_for_symbols))

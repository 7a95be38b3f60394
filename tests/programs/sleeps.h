// The ways in which a loop can give up its core.
#pragma once

#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

#include "collectors/probe/old_glibc.h"
#include "tests/programs/work.h"

// As a program has it that was linked before glibc 2.34.
int old_pthread_yield(void);
__asm__(".symver old_pthread_yield, pthread_yield@" OLD_GLIBC);

typedef void Sleep(void);

#define SHORT (&(struct timespec){0, 200000})
#define SLEEPS(ROW)                                                                                                    \
    ROW(sched_yield, sched_yield())                                                                                    \
    ROW(pthread_yield, old_pthread_yield())                                                                            \
    ROW(thrd_yield, thrd_yield())                                                                                      \
    ROW(sleep, sleep(0))                                                                                               \
    ROW(usleep, usleep(100))                                                                                           \
    ROW(nanosleep, nanosleep(SHORT, NULL))                                                                             \
    ROW(clock_nanosleep, clock_nanosleep(CLOCK_MONOTONIC, 0, SHORT, NULL))                                             \
    ROW(thrd_sleep, thrd_sleep(SHORT, NULL))                                                                           \
    ROW(select, select(0, NULL, NULL, NULL, &(struct timeval){0, 200}))                                                \
    ROW(pselect, pselect(0, NULL, NULL, NULL, SHORT, NULL))                                                            \
    ROW(poll, poll(NULL, 0, 1))                                                                                        \
    ROW(ppoll, ppoll(NULL, 0, SHORT, NULL))

#define DEFINE_SLEEP(name, call)                                                                                       \
    static void by_##name(void) {                                                                                      \
        (void)(call);                                                                                                  \
    }
SLEEPS(DEFINE_SLEEP)

// NULL if there is none of that name.
static inline Sleep *sleep_named(const char *wanted) {
#define CHOOSE_SLEEP(name, call) strcmp(wanted, #name) == 0 ? by_##name:
    return SLEEPS(CHOOSE_SLEEP) NULL;
}

// Keeps the core busy for that long, and returns how long it really took.
__attribute__((always_inline)) static inline double spin(double seconds) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    double now = start;
    while (now < start + seconds)
        now = seconds_on(CLOCK_MONOTONIC);
    return now - start;
}

// Functions of known CPU time, in steps that are short beside a kernel's tick.
#pragma once

#include "tests/programs/work.h"

#define WORKS(name)                                                                                                    \
    __attribute__((noinline)) void name(double seconds) {                                                              \
        const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;                                              \
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)                                                              \
            for (volatile int i = __COUNTER__; i < 40000; i++)                                                         \
                continue;                                                                                              \
    }

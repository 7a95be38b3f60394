// Wraps the functions that start POSIX and C11 threads.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "collectors/probe/core.h"
#include "collectors/probe/threading/blocking.h"
#include "collectors/spool/tool.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

typedef void Routine(void);

typedef struct {
    Routine *routine;
    void *argument;
    SpoolRole role;
} Start;

static Start begin_thread(void *context) {
    const Start start = *(Start *)context;
    ProbeThread *thread = probe_thread();
    if (thread) {
        thread->record->roles |= start.role;
        thread->record->routine = mappings_record((uintptr_t)start.routine);
        wait_switch(thread, start.role == SPOOL_ROLE_OPENMP ? wait_construct(thread, CONSTRUCT_IDLE, 0) : NULL);
        if (start.role != SPOOL_ROLE_OPENMP)
            wait_acquire(thread, (uintptr_t)context, LOG_LAST);
    }
    free(context);
    return start;
}

static void *run_thread(void *context) {
    const Start start = begin_thread(context);
    return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_c11_thread(void *context) {
    const Start start = begin_thread(context);
    return ((thrd_start_t)start.routine)(start.argument);
}

// One that the program has loaded, or one that comes before the probe's in the runtime's list.
static bool has_other_tool(void) {
    const char *libraries = getenv(TOOL_OMPT_VARIABLE);
    return code_has_ompt_tool() || (libraries && strchr(libraries, ':'));
}

// 0 for a thread that is not measured: one that an OpenMP runtime starts for itself.
static SpoolRole role_of(const ProbeThread *parent, uintptr_t routine) {
    if (parent->in_runtime)
        return SPOOL_ROLE_OPENMP;
    const Code *code = code_at(routine);
    if (!code || code->kind != CODE_OPENMP)
        return code && code->kind == CODE_LIBRARY ? SPOOL_ROLE_LIBRARY : SPOOL_ROLE_PROGRAM;
    if (wait_has_noted(OPENMP_REPORTED))
        return 0;
    wait_note(OPENMP_UNREPORTED);
    if (has_other_tool())
        wait_note(OPENMP_OTHER_TOOL);
    return SPOOL_ROLE_PROGRAM;
}

// NULL for a thread that is not measured. Those that MPI starts for itself, and theirs, are not the program's.
static Start *announce(Routine *routine, void *argument) {
    ProbeThread *parent = wait_outside_mpi(probe_current_thread);
    const SpoolRole role = parent ? role_of(parent, (uintptr_t)routine) : 0;
    Start *start = role ? malloc(sizeof *start) : NULL;
    if (!start)
        return NULL;
    *start = (Start){routine, argument, role};
    spool_keep(false); // while no other thread is storing into it
    if (role != SPOOL_ROLE_OPENMP) {
        wait_moment(parent);
        wait_release(parent, (uintptr_t)start, LOG_FRESH);
    }
    return start;
}

PROBE_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                                void *argument) {
    Start *start = announce((Routine *)routine, argument);
    const int result =
        PROBE_NEXT(pthread_create)(handle, attributes, start ? run_thread : routine, start ? start : argument);
    if (result != 0)
        free(start);
    return result;
}

PROBE_EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    Start *start = announce((Routine *)routine, argument);
    const int result = PROBE_NEXT(thrd_create)(handle, start ? run_c11_thread : routine, start ? start : argument);
    if (result != thrd_success)
        free(start);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

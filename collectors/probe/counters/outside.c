#include "collectors/probe/counters/outside.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct Thread {
    struct Thread *next;
    pid_t id;
    bool is_in_mpi;
    CounterSet *set;
    CounterReading last[BACKEND_EVENT_LIMIT];
} Thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const CounterBackend *backend;
static CounterRequest request;
static Thread process; // has the inherited set, and heads the list of threads
static _Thread_local __attribute__((tls_model("initial-exec"))) Thread *own;
static CounterReading total[BACKEND_EVENT_LIMIT];
static char failure[256]; // the first

static bool check(const char *reason) {
    if (reason && !*failure)
        snprintf(failure, sizeof failure, "not every thread was counted: %s", reason);
    return !reason;
}

// A count that has gone backwards spoils the total for good. Only an estimate may shrink.
static void add_step(CounterReading *sum, const CounterReading *last, const CounterReading *now) {
    const bool is_estimate = request.is_multiplexed && !now->enabled;
    if (now->count < 0 || last->count < 0 || sum->count < 0 || (now->count < last->count && !is_estimate) ||
        __builtin_add_overflow(sum->count, now->count - last->count, &sum->count))
        sum->count = -1;
    sum->enabled += now->enabled - last->enabled;
    sum->running += now->running - last->running;
}

static void catch_up(Thread *thread) {
    CounterReading now[BACKEND_EVENT_LIMIT];
    if (!thread->set || !check(backend->read(thread->set, now)))
        return;
    for (size_t i = 0; i < request.count && !thread->is_in_mpi; i++)
        add_step(&total[i], &thread->last[i], &now[i]);
    memcpy(thread->last, now, request.count * sizeof *now);
}

static void attach(Thread *thread) {
    request.thread = thread->id;
    check(backend->start(&request, &thread->set));
}

static void detach(Thread *thread) {
    catch_up(thread);
    if (thread->set)
        backend->stop(thread->set);
    thread->set = NULL;
}

void outside_begin(const CounterBackend *source, const CounterRequest *events, CounterSet *set) {
    backend = source;
    request = *events;
    process.set = set;
}

void outside_thread_start(void) {
    if (!backend)
        return;
    own = calloc(1, sizeof *own);
    pthread_mutex_lock(&lock);
    if (own) {
        own->id = (pid_t)syscall(SYS_gettid);
        own->next = process.next;
        process.next = own;
        if (backend->thread_start)
            check(backend->thread_start());
        if (!process.set)
            attach(own);
    } else {
        check(strerror(ENOMEM));
    }
    pthread_mutex_unlock(&lock);
}

void outside_thread_end(void) {
    if (!own)
        return;
    pthread_mutex_lock(&lock);
    detach(own);
    if (backend->thread_end)
        backend->thread_end();
    Thread *before = &process;
    while (before->next != own)
        before = before->next;
    before->next = own->next;
    pthread_mutex_unlock(&lock);
    free(own);
    own = NULL;
}

static void cross_edge(bool is_in_mpi) {
    if (!own)
        return;
    pthread_mutex_lock(&lock);
    if (process.set) {
        detach(&process);
        for (Thread *thread = process.next; thread; thread = thread->next)
            attach(thread);
    }
    catch_up(own);
    own->is_in_mpi = is_in_mpi;
    pthread_mutex_unlock(&lock);
}

void outside_mpi_enter(void) {
    cross_edge(true);
}

void outside_mpi_leave(void) {
    cross_edge(false);
}

const char *outside_total(CounterReading *readings) {
    pthread_mutex_lock(&lock);
    for (Thread *thread = &process; thread; thread = thread->next)
        catch_up(thread);
    memcpy(readings, total, request.count * sizeof *total);
    const bool has_failed = *failure;
    pthread_mutex_unlock(&lock);
    return has_failed ? failure : NULL;
}

const char *outside_read_own(CounterReading *readings) {
    pthread_mutex_lock(&lock);
    CounterSet *set = own && own->set ? own->set : process.set;
    const char *reason = set ? backend->read(set, readings) : "the thread has no counters";
    pthread_mutex_unlock(&lock);
    return reason;
}

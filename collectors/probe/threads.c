// Gives each thread its state, from its start until it ends in any way.
#include <pthread.h>

#include "collectors/probe/core.h"

PROBE_THREAD_LOCAL ProbeThread *probe_current_thread;
static PROBE_THREAD_LOCAL bool is_left_out;

static ProbeThread threads[PROBE_THREAD_LIMIT];
static int thread_count;
static bool has_overflowed;
static PROBE_NEAR pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t ending_key;

static ProbeThread *free_place(void) {
    for (int i = 1; i < thread_count; i++)
        if (!threads[i].record->started)
            return &threads[i];
    if (thread_count == PROBE_THREAD_LIMIT) {
        if (!has_overflowed)
            probe_fail("Only %d threads of a process are measured at a time.", PROBE_THREAD_LIMIT);
        has_overflowed = true;
        return NULL;
    }
    ProbeThread *thread = &threads[thread_count];
    *thread = (ProbeThread){.index = thread_count};
    thread->record = probe_spool_add(SPOOL_THREAD, thread, sizeof *thread->record);
    if (!thread->record)
        return NULL;
    thread_count++;
    return thread;
}

static ProbeThread *start_current(void) {
    pthread_mutex_lock(&lock);
    ProbeThread *thread = free_place();
    if (thread) {
        thread->in_runtime = false;
        pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
        thread->record->started = thread->index ? probe_ticks() : probe_process->start.ticks;
        probe_useful_start(thread->record, thread->record->started);
    }
    pthread_mutex_unlock(&lock);
    is_left_out = !thread;
    if (!thread)
        return NULL;
    probe_current_thread = thread;
    pthread_setspecific(ending_key, thread);
    thread->has_stacks = stacks_start_thread(thread);
    modules_thread_start(thread);
    return thread;
}

// For a thread that started unseen, such as one of a library's constructor.
ProbeThread *probe_thread_adopt(void) {
    if (!probe_process || !thread_count || is_left_out)
        return NULL;
    spool_keep(false);
    return start_current();
}

ProbeThread *probe_thread_at(int index) {
    return &threads[index];
}

static void add_cpu_time(const ProbeThread *thread) {
    struct timespec used;
    if (clock_gettime(thread->cpu_clock, &used) == 0)
        thread->record->cpu_ns += (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

void threads_end_all(void) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < thread_count; i++)
        if (threads[i].record->started)
            add_cpu_time(&threads[i]);
    pthread_mutex_unlock(&lock);
}

void threads_end_current(void) {
    ProbeThread *thread = probe_current_thread;
    if (!thread)
        return;
    modules_thread_end(thread);
    probe_current_thread = NULL;
    is_left_out = true;
}

static void on_thread_end(void *unused) {
    (void)unused;
    ProbeThread *thread = probe_current_thread;
    if (!thread)
        return;
    threads_end_current();
    stacks_end_thread();
    SpoolThread *record = thread->record;
    pthread_mutex_lock(&lock);
    const uint64_t now = probe_ticks();
    record->lifetime += now - record->started;
    add_cpu_time(thread);
    probe_useful_stop(record, now);
    record->started = record->entered = 0;
    pthread_mutex_unlock(&lock);
}

void threads_start(void) {
    static bool has_key;
    has_key = has_key || pthread_key_create(&ending_key, on_thread_end) == 0;
    pthread_mutex_init(&lock, NULL);
    thread_count = 0;
    if (has_key)
        start_current();
}

static bool is_window_open(void) {
    return !probe_is_paused && !probe_process->window_end;
}

static bool move_window(WindowEdge edge, uint64_t now) {
    SpoolProcess *process = probe_process;
    switch (edge) {
    case WINDOW_BEGIN:
        process->window_begin = now;
        process->window_end = process->gaps = 0;
        process->gap_begin = probe_is_paused ? now : 0;
        for (int i = 0; i < thread_count; i++)
            threads[i].record->window_useful = 0;
        return true;
    case WINDOW_END:
        if (!process->window_begin || process->window_end)
            return false;
        process->window_end = now;
        return true;
    case WINDOW_REOPEN:
        if (!process->window_end)
            return false;
        process->gaps += now - (process->gap_begin ? process->gap_begin : process->window_end);
        process->gap_begin = probe_is_paused ? now : 0;
        process->window_end = 0;
        return true;
    default:
        if (probe_is_paused == (edge == WINDOW_PAUSE))
            return false;
        probe_is_paused = edge == WINDOW_PAUSE;
        if (!process->window_end) {
            process->gaps += probe_is_paused ? 0 : now - process->gap_begin;
            process->gap_begin = probe_is_paused ? now : 0;
        }
        return true;
    }
}

bool threads_mark_window(WindowEdge edge) {
    pthread_mutex_lock(&lock);
    const uint64_t now = probe_ticks();
    const bool was_open = edge != WINDOW_BEGIN && is_window_open();
    const bool has_moved = move_window(edge, now);
    const int64_t sign = (int64_t)was_open - (int64_t)is_window_open();
    for (int i = 0; i < thread_count; i++)
        threads[i].record->window_useful += sign * (int64_t)probe_useful(&threads[i], now);
    pthread_mutex_unlock(&lock);
    return has_moved;
}

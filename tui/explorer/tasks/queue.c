#include "tui/explorer/tasks/queue.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/task.h"

enum { STOP_PATIENCE_S = 3 };

static TaskQueue *current;

static void report_progress(const char *activity, double fraction) {
    pthread_mutex_lock(&current->progress_lock);
    if (isnan(fraction))
        snprintf(current->progress, sizeof current->progress, "%s", activity);
    else
        snprintf(current->progress, sizeof current->progress, "%.0f%% %s", 100 * fraction, activity);
    pthread_mutex_unlock(&current->progress_lock);
    eventfd_write(current->wake, 1);
}

static void *serve(void *context) {
    TaskQueue *queue = context;
    for (;;) {
        if (sem_wait(&queue->start) != 0)
            continue;
        ExplorerTask *task = queue->running;
        if (!task)
            break;
        task_listen(report_progress, 0.2);
        task->run(task, &queue->store);
        if (queue->store.open)
            store_check(queue->store.open, &task->error);
        atomic_store(&queue->is_done, true);
        eventfd_write(queue->wake, 1);
    }
    task_listen(NULL, 0);
    store_close(queue->store.open);
    return NULL;
}

TaskQueue *queue_start(Explorer *explorer, const char *store_directory, Error *error) {
    TaskQueue *queue = current = memory_alloc(1, sizeof *queue);
    queue->explorer = explorer;
    queue->store = (WatchedStore){store_directory, NULL, inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    queue->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    sem_init(&queue->start, 0, 0);
    pthread_mutex_init(&queue->progress_lock, NULL);
    // Signals from outside belong to the UI thread.
    static const int outside[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP, SIGCONT};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        sigaddset(&blocked, outside[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const bool ok = queue->wake >= 0 && pthread_create(&queue->thread, NULL, serve, queue) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (ok)
        return queue;
    error_raise(error, ERROR_FAILED, "cannot start a thread; check `ulimit -u` and `ulimit -n`");
    free(queue);
    return current = NULL;
}

bool queue_stop(TaskQueue *queue) {
    for (queue_cancel(queue); queue->running; queue_cancel(queue))
        if (!queue_collect(queue, STOP_PATIENCE_S))
            return false;
    sem_post(&queue->start);
    const struct timespec deadline = {.tv_sec = time(NULL) + STOP_PATIENCE_S};
    if (pthread_timedjoin_np(queue->thread, NULL, &deadline) != 0)
        return false;
    close(queue->wake);
    if (queue->store.watch >= 0)
        close(queue->store.watch);
    free(queue);
    current = NULL;
    return true;
}

void queue_drop(const TaskQueue *queue, ExplorerTask *task) {
    if (!task)
        return;
    error_raise(&task->error, ERROR_CANCELLED, "cancelled");
    task->finish(task, queue->explorer);
    free(task);
}

void queue_cancel(TaskQueue *queue) {
    for (ExplorerTask *waiting; (waiting = queue->waiting);) { // finishing one may submit another
        queue->waiting = NULL;
        queue_drop(queue, waiting);
    }
    if (queue->running) {
        queue->running->is_cancelled = true;
        task_cancel();
    }
}

static void start_next(TaskQueue *queue) {
    if (queue->running || !queue->waiting)
        return;
    queue->running = queue->waiting;
    queue->waiting = NULL;
    queue->progress[0] = '\0';
    sem_post(&queue->start);
}

void queue_submit(TaskQueue *queue, ExplorerTask *task) {
    if (task->is_quiet && queue_awaited(queue)) {
        queue_drop(queue, task);
        return;
    }
    queue_cancel(queue);
    queue->waiting = task;
    queue->awaited_since = task_clock();
    start_next(queue);
}

bool queue_collect(TaskQueue *queue, double patience_s) {
    const double deadline = task_clock() + patience_s;
    for (;;) {
        eventfd_read(queue->wake, &(eventfd_t){0});
        if (atomic_exchange(&queue->is_done, false))
            break;
        const double left_s = deadline - task_clock();
        if (!queue->running || left_s <= 0)
            return false;
        poll(&(struct pollfd){queue->wake, POLLIN}, 1, (int)ceil(1000 * left_s));
    }
    ExplorerTask *task = queue->running;
    queue->running = NULL;
    if (!task->has_effects)
        task_check(&task->error);
    task_reset();
    task->finish(task, queue->explorer);
    free(task);
    start_next(queue);
    return true;
}

const ExplorerTask *queue_awaited(const TaskQueue *queue) {
    const ExplorerTask *newest = queue->waiting ? queue->waiting : queue->running;
    return newest && !newest->is_quiet ? newest : NULL;
}

double queue_waited_s(const TaskQueue *queue) {
    return queue_awaited(queue) ? task_clock() - queue->awaited_since : 0;
}

void queue_add_progress(TaskQueue *queue, Buffer *out) {
    pthread_mutex_lock(&queue->progress_lock);
    buffer_add(out, queue->progress);
    pthread_mutex_unlock(&queue->progress_lock);
}

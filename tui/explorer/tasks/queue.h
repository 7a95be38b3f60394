// The explorer's background work: one thread, which runs one task at a time, so that the UI thread touches no file and
// answers every key at once.
//
// The protocol
// - Only the UI thread calls these functions, and only it touches the queue. It lends one task to the thread by posting
//   a semaphore, and gets it back when the thread sets `is_done` and writes to `wake`. Meanwhile `run` has the
//   task's own data and its `error` to itself, and only the progress line needs a lock.
// - Every task that is submitted is finished exactly once, on the UI thread, and then freed. It may never have run.
// - A new task cancels all older ones, so at most one waits, for one that is stopping. The exception is a quiet task,
//   which gives way to one that the user waits for.
// - Cancelling sets the flag of base/task.h, which `run` polls. The UI thread clears it between two tasks, so it cannot
//   reach the wrong one.
// - `run` changes nothing that is painted. It leaves its result in the task for `finish` to put in place, so the old
//   screen stays valid, however far a cancelled task got.
// - While a task with `reads_browser` runs, both threads only read the top frame's browser: keys wait, and painting
//   does not lay it out again.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/buffer.h"
#include "store/store.h"

typedef struct Explorer Explorer;

// It belongs to the thread.
typedef struct {
    const char *directory;
    Store *open; // from the first page on
    int watch;   // inotify, which tells the UI thread that the store may have changed; or -1
} WatchedStore;

// The first member of each kind's own struct, which both functions are given.
typedef struct {
    void (*run)(void *task, WatchedStore *store);
    // Takes the result unless there is an error, and frees what the task holds. It may submit another.
    void (*finish)(void *task, Explorer *explorer);
    const char *activity; // such as "Sorting": said at once, where other tasks get a moment to end unseen
    bool is_quiet;        // the user did not ask for it, so keys do not wait for it
    bool reads_browser;
    bool has_effects; // once it has begun, only `run` can tell whether cancelling came in time
    bool is_cancelled;
    Error error; // ERROR_CANCELLED for a task that was cancelled
} ExplorerTask;

#define TASK_NEW(Type, ...) ((Type *)memcpy(memory_alloc(1, sizeof(Type)), &(Type){__VA_ARGS__}, sizeof(Type)))

typedef struct {
    Explorer *explorer;
    ExplorerTask *running, *waiting; // it is idle when none is running
    double awaited_since;
    int wake; // readable when a task has ended or has new progress

    WatchedStore store;
    pthread_t thread;
    sem_t start; // posted without a task, it ends the thread
    atomic_bool is_done;
    pthread_mutex_t progress_lock;
    char progress[256];
} TaskQueue;

// There is one at a time, since it takes over base/task.h.
TaskQueue *queue_start(Explorer *explorer, const char *store_directory, Error *error);
// Cancels all. False if the thread is stuck in a file system: it is left behind, with whatever it uses.
bool queue_stop(TaskQueue *queue);

void queue_submit(TaskQueue *queue, ExplorerTask *task);
// Finishes as cancelled a task that was not submitted. It may be NULL.
void queue_drop(const TaskQueue *queue, ExplorerTask *task);
void queue_cancel(TaskQueue *queue);
// Finishes the running task if it ends within this time, and starts the next. Returns whether it did.
bool queue_collect(TaskQueue *queue, double patience_s);

// The newest that the user waits for, or NULL.
const ExplorerTask *queue_awaited(const TaskQueue *queue);
// For how long; 0 if there is none.
double queue_waited_s(const TaskQueue *queue);
// What the running task last said of its progress; it may add nothing.
void queue_add_progress(TaskQueue *queue, Buffer *out);

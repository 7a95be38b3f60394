// What the files of the probe's core share, and modules do not need.
#pragma once

#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

#define SAMPLE_SIGNAL 32
#define SAMPLE_SIGNAL_BIT (UINT64_C(1) << (SAMPLE_SIGNAL - 1))
enum { SPOOL_PATH_SIZE = 4096 + 256 };

extern char *spool_directory, *spool_shared_directory;
extern bool spool_is_shared; // the two are the same, and another host reads the files themselves

// Whether this is the process that `perfkin exec` became.
bool probe_is_root(void);
// Writes the texts, up to a NULL, one after another. Unlike snprintf it is safe in a signal handler.
void probe_join(char *path, ...);
// The digits of a number, in `room`.
const char *probe_digits(uint64_t number, unsigned base, char room[24]);
void probe_sleep(long nanoseconds);

bool node_is_this_host(const char *host);
void node_prepare(const char *directory);
bool node_has_daemon(void);
// The last thing that a process does. Safe in a signal handler.
void node_leave(void);

// Starts this process's spool in memory, and returns its header; NULL on failure.
SpoolProcess *spool_create(void);
// Makes it a file, unless it is one. One that is not worth keeping by the process's end is removed again. Safe in a
// signal handler, but no other thread may be storing into the spool.
bool spool_keep(bool is_worth_keeping);
bool spool_is_worth_keeping(void);
// In a forked child: makes the parent's file unreachable, though pointers into it stay valid.
void spool_abandon(void);
void spool_finish(void);
// Removes the process's logs.
void log_discard(void);

// Runs `work` on the thread's second stack. Signals must be blocked.
void stacks_switch(ProbeWork *work, void *context);
// Runs `work` so that it can open files, though the program has used up its descriptors. Signals must be blocked.
void stacks_run_with_files(ProbeWork *work, void *context);
// False if the thread has no stacks of the probe's.
bool stacks_start_thread(const ProbeThread *thread);
void stacks_end_thread(void);
// Has a timer's SAMPLE_SIGNAL call `sample` with the ucontext_t, on the thread's second stack.
void sample_signal_take(ProbeWork *sample);

// What a process leaves that is not worth a spool. Both are safe in a signal handler.
void short_process_sample(uint64_t address, uint32_t periods);
void short_process_end(uint64_t cpu_us);
void short_process_forget(void);

// Forgets all threads, and starts the caller as the main one.
void threads_start(void);
void threads_end_current(void);
// At exit: records the CPU time of the threads that are still there.
void threads_end_all(void);

typedef enum { WINDOW_BEGIN, WINDOW_END, WINDOW_REOPEN, WINDOW_PAUSE, WINDOW_RESUME } WindowEdge;

// Notes the moment in the header and in every thread's record. False if it changes nothing.
bool threads_mark_window(WindowEdge edge);

void modules_thread_start(ProbeThread *thread);
void modules_thread_end(ProbeThread *thread);

// Fills in what the header says about the process and its host.
void describe_process(SpoolProcess *process, const char *host);
// The rest of that, which only a spool that is kept needs.
void describe_further(SpoolProcess *process);

#pragma GCC visibility pop

// What the files of the probe's core share, and modules do not need.
#pragma once

#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

extern char spool_directory[];
extern bool spool_is_shared; // another host reads the files themselves

bool node_is_this_host(void);
void node_prepare(const char *directory);
// The last thing that a process does. Safe in a signal handler.
void node_leave(void);

// Creates this process's file, and returns its header; NULL, with errno, on failure.
SpoolProcess *spool_create(const char *directory);
// In a forked child: makes the parent's file unreachable, though pointers into it stay valid.
void spool_abandon(void);
void spool_flush(void);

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
void describe_process(SpoolProcess *process);

#pragma GCC visibility pop

// What importers of call stacks share, over the profile builder:
//
//   sink_begin_run, { stacks_node, sink_thread, sink_metric, sink_add }..., stacks_end_run
#pragma once

#include "store/sink.h"

// The unit that makes a metric a part of the run's counter pass.
#define STACKS_EVENTS "events"

// Finds or adds a call path. MPI calls get their standard name, and they and all below them paradigm mpi.
size_t stacks_node(Sink *sink, size_t parent, Region region);
// Fills in the wall time if that is unknown, from the locations whose times are all known. If the values are of all
// locations together, `extremes` may give each node's least and greatest time on a rank.
void stacks_end_run(Sink *sink, Run *run, const Summary *extremes);

// False unless the number can be a rank or a thread.
bool stacks_is_index(double number);
// The program of a command line, without its directory.
const char *stacks_program(Arena *arena, const char *command);

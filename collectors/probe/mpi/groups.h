// Gives each communicator its group (traffic_format.h), so that one that is freed and made again costs no memory.
#pragma once

#include "collectors/probe/mpi/comm.h"

#pragma GCC visibility push(hidden)

// Call both after comm.h has added the communicators. `parent` may be NULL.
void groups_start(void);
void groups_add(const MpiCall *call, const ProbeComm *parent);

#pragma GCC visibility pop

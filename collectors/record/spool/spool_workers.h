// Which threads count in the efficiencies, and what is known of their waiting beyond the log.
#pragma once

#include "collectors/record/spool/spool_read.h"
#include "collectors/spool/threading.h"

// Zeros if the thread has none.
SpoolUnseen spool_unseen(const Process *process, size_t thread);
// Whether the main thread only starts the workers and waits for them. It then needs no core of its own.
bool spool_only_leads(const Process *process);

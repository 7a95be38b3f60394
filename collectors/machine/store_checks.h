// The checks of a store's content and access. Each finds nothing where there is no store yet.
#pragma once

#include "collectors/machine/checks.h"

Diagnosis store_checks_format(const Host *host);
Diagnosis store_checks_integrity(const Host *host);
Diagnosis store_checks_arrays(const Host *host);
Diagnosis store_checks_inbox(const Host *host);
Diagnosis store_checks_waiting(const Host *host);
Diagnosis store_checks_reclaim(const Host *host);
Diagnosis store_checks_access(const Host *host);
Diagnosis store_checks_locks(const Host *host);

// What they share, for Host.store.
const StoreExamination *store_checks_examine(const char *directory, Arena *arena);

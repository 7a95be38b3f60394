// The store: a directory with store.db, inbox/ and jobs/. One thread uses a Store at a time.
#pragma once

#include "store/run.h"

typedef struct Store Store;

// The directory, absolute: `chosen` if not NULL, else $PERFKIN_STORE, else under $XDG_DATA_HOME. The caller frees it.
char *store_locate(const char *chosen, Error *error);
// Creates the store if there is none, and upgrades an older one. One that is damaged, foreign or newer is refused and
// left alone. One that cannot be written or locked opens for reading, and refuses changes with the reason.
Store *store_open(const char *directory, Error *error);
// Neither creates nor upgrades it; for reading only.
Store *store_open_as_it_is(const char *directory, Error *error);
// Something to tell the user about the opening, once; else NULL.
const char *store_take_notice(Store *store);
void store_close(Store *store);
const char *store_directory(const Store *store);

// The condition of a loop that reads many runs. It reports progress, and is false at the end or once the task is
// cancelled. The loop's reads share their locks, each of which is a round trip on a network file system.
bool store_next_run(Store *store, const char *activity, size_t index, size_t count);
// Reads do not report failure: they give nothing, and the first cause is kept until this hands it over.
bool store_check(Store *store, Error *error);
// Differs from its last value if any process has changed the runs since.
int64_t store_revision(Store *store);

typedef enum { ADOPTED_NEW, ADOPTED_KNOWN, ADOPTED_RESTORED } AdoptionKind;

typedef struct {
    int64_t id;
    AdoptionKind kind;
} Adoption;

typedef LIST(Adoption) AdoptionList;

// Copies all runs of a sealed file into the store, or none. A run with a known UUID or content is not added again.
// A new run removes the unfinished ones whose UUIDs its attribute `resumes` lists.
bool store_adopt(Store *store, const char *sealed_path, Arena *arena, AdoptionList *adopted, Error *error);
// Adopts what jobs have published. A file that cannot be adopted stays in the inbox, and the rest go on.
// A store that cannot be changed fails once, to say that runs are waiting.
bool store_adopt_inbox(Store *store, Error *error);

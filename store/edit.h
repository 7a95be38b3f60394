// Changes to runs that are in the store. Each is one transaction: it happens for all the runs or for none.
#pragma once

#include "store/store.h"

// Sets fields and attributes. An empty value clears one.
bool edit_assign(Store *store, const RunList *runs, const Attribute *assignments, size_t count, Error *error);
// A removed run is hidden from every read but read_removed_runs, and stays whole.
bool edit_mark_removed(Store *store, const RunList *runs, bool is_removed, Error *error);
// Something that belongs to the store rather than to a run. NULL deletes it.
bool edit_setting(Store *store, const char *key, const char *value, Error *error);

// Adds the data of all runs in a sealed file to an existing run. Counter passes and notes are appended unless it has
// them; figures and datasets replace those of the same name; attributes and scale fill what it lacks. It keeps its own
// profile if it has one, and `kept_profile` then says so. Doing it twice changes nothing more.
// The assignments follow, as in edit_assign.
bool edit_attach(Store *store, const char *sealed_path, int64_t run, const Attribute *assignments, size_t count,
                 bool *kept_profile, Error *error);
// The same, but the file gives the profile, wall time and source in place of the run's own.
bool edit_take_over(Store *store, const char *sealed_path, int64_t run, const Attribute *assignments, size_t count,
                    bool *kept_profile, Error *error);

// Writes the runs whole to a new file with the store's tables, which sink_copy_file reads back.
bool edit_export(Store *store, const RunList *runs, const char *path, Error *error);

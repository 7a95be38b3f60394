// Creating, opening and upgrading store.db. Whatever is wrong with it, it is never replaced.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "store/db/access.h"
#include "store/db/backup.h"
#include "store/db/locks/link_lock.h"
#include "store/db/locks/locking.h"
#include "store/db/locks/vfs.h"
#include "store/db/private.h"
#include "store/db/schema.h"
#include "store/db/snapshot.h"

// It appears whole, so an empty store.db is always one that has lost its content.
static bool create(Store *store, Error *error) {
    const char *inbox = arena_format(&store->arena, "%s/inbox", store->directory);
    const char *draft = owner_draft_path(inbox, &store->arena);
    if (!files_make_directory(inbox, error))
        return false;
    access_claim(store->directory);
    const char *fault = locking_fault_of_mount(store->directory, &store->arena);
    if (fault) // before any host can have begun without it; opening tries again, and says why if it fails
        locking_switch(store->directory, fault, &(Error){0});
    Sql sql;
    schema_open_draft(&sql, draft, store->path);
    sql_end(&sql);
    sql_close(&sql);
    const bool ok = sql_take_error(&sql, error) &&
                    (files_publish(draft, store->path, error) || errno == EEXIST); // another process was first
    unlink(draft);
    if (ok)
        error->kind = ERROR_NONE;
    return ok;
}

static bool find_or_create(Store *store, bool may_create, Error *error) {
    struct stat status;
    if (stat(store->path, &status) == 0)
        return status.st_size > 0 ||
               error_set(error,
                         "%s is empty, so it is damaged, and was left as it is; restore it from a backup, or "
                         "remove it to start anew",
                         store->path);
    if (errno == EACCES)
        return error_set(error, "%s is private to its owner, who can run `perfkin store --share GROUP`",
                         store->directory);
    if (!may_create || (errno != ENOENT && errno != ENOTDIR))
        return error_errno(error, "cannot read %s", store->path);
    // SQLite would play the journal back into the new file.
    if (locking_has_journal(store->directory) && !files_exists(store->path))
        return error_set(error, "%s is missing, but its journal is there; put it back, or remove %s-journal",
                         store->path, store->path);
    return create(store, error);
}

// Returns whether it needs an upgrade.
static bool open_database(Store *store, const char *path, const char *parameters) {
    sql_close(&store->sql);
    sql_open(&store->sql, path, parameters, store->path);
    store->found_format = schema_check(&store->sql, "main", store->path);
    return sql_ok(&store->sql) && store->found_format < schema_format();
}

static void open_snapshot(Store *store) {
    Sql *sql = &store->sql;
    sql_close(sql);
    *sql = (Sql){0};
    store->is_snapshot = true;
    store->stamp = snapshot_stamp(store->path);
    const char *copy = snapshot_make(store->path, &store->arena, &sql->error);
    if (copy && open_database(store, copy, "nolock=1"))
        schema_upgrade_file(sql);
    snapshot_remove(copy);
}

static void migrate(Store *store) {
    Sql *sql = &store->sql;
    sql_begin(sql);
    const int64_t format = schema_check(sql, "main", store->path); // another process may have been first
    const char *backup = sql_ok(sql) && format < schema_format() ? backup_before_migration(store, format) : NULL;
    if (backup)
        schema_upgrade(sql, format);
    sql_end(sql);
    if (!sql_ok(sql))
        error_add_context(&sql->error, "cannot upgrade the store to format %" PRId64, schema_format());
    else if (backup)
        store->notice = arena_format(
            &store->arena, "upgraded the store from format %" PRId64 " to %" PRId64 "; it is kept as it was in %s",
            format, schema_format(), backup);
}

// NULL if it can be written.
static const char *write_refusal(Store *store) {
    if (access(store->path, W_OK) == 0 && access(store->directory, W_OK) == 0)
        return NULL;
    return arena_format(&store->arena, ACCESS_READ_ONLY, store->directory, strerror(errno));
}

// Opens store.db under a lock that holds on all hosts, and takes up the link lock if only that will. Otherwise it sets
// `lock_trouble`. Returns whether the store needs an upgrade.
static bool open_locked(Store *store, bool may_switch) {
    Arena *arena = &store->arena;
    const Sql *sql = &store->sql;
    const char *fault = locking_fault_of_mount(store->directory, arena);
    const bool is_local = fault != NULL;
    if (!link_lock_is_used(store->directory)) {
        if (!is_local) {
            const bool is_older = open_database(store, store->path, "mode=rw");
            if (sql->status != SQLITE_IOERR_LOCK)
                return is_older;
            fault = locking_fault_of_failure(sql->system_error, arena);
        }
        Error error = {0};
        if (!may_switch || !locking_switch(store->directory, fault, &error)) {
            if (may_switch && is_local && errno == EOPNOTSUPP) {
                store->notice = arena_format(arena, "%s, and there can be no link lock; use one host at a time", fault);
                return open_database(store, store->path, "mode=rw");
            }
            store->lock_trouble = may_switch ? arena_format(arena, "%s, and %s", fault, error.message) : fault;
            return false;
        }
    }
    const bool is_older = open_database(store, store->path, is_local ? "mode=rw&" VFS_NEEDS_LINK "=1" : "mode=rw");
    if (sql->status == SQLITE_IOERR_LOCK)
        store->lock_trouble = arena_format(arena, "the link lock cannot be made in %s/" LINK_LOCK_DIRECTORY " (%s)",
                                           store->directory, strerror(sql->system_error));
    return is_older;
}

static void open_existing(Store *store, bool may_change) {
    Sql *sql = &store->sql;
    const char *refusal = write_refusal(store);
    const bool is_older = open_locked(store, may_change && !refusal);
    if (store->lock_trouble && !refusal)
        store->notice = refusal =
            arena_format(&store->arena, "only a snapshot of the store can be read: %s", store->lock_trouble);
    // Without the right to write, the journal of a killed writer can be played back only into a copy.
    if (store->lock_trouble || (refusal && !sql_ok(sql) && locking_has_journal(store->directory)) ||
        (is_older && (refusal || !may_change))) {
        open_snapshot(store);
    } else {
        // A commit must be on disk, the journal's removal included, before the inbox's copy of a run goes.
        sql_execute(sql, "PRAGMA synchronous = EXTRA");
        if (is_older)
            migrate(store);
    }
    sql->refusal = refusal;
}

static Store *open_store(const char *directory, bool may_change, Error *error) {
    Store *store = memory_alloc(1, sizeof *store);
    store->directory = memory_text(directory);
    store->path = arena_format(&store->arena, "%s/store.db", directory);
    if (find_or_create(store, may_change, &store->sql.error))
        open_existing(store, may_change);
    if (store_check(store, error))
        return store;
    store_close(store);
    return NULL;
}

Store *store_open(const char *directory, Error *error) {
    return open_store(directory, true, error);
}

Store *store_open_as_it_is(const char *directory, Error *error) {
    return open_store(directory, false, error);
}

int64_t store_revision(Store *store) {
    Sql *sql = &store->sql;
    if (store->is_snapshot && sql_ok(sql) && (!sql->database || snapshot_stamp(store->path) != store->stamp)) {
        const char *refusal = sql->refusal;
        open_snapshot(store);
        sql->refusal = refusal;
    }
    if (store->is_snapshot)
        return (int64_t)store->stamp;
    return sql_scalar(sql, sql_query(sql, "PRAGMA data_version", "")) << 32 ^ sqlite3_total_changes(sql->database);
}

#include "store/db/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/task.h"
#include "base/text.h"
#include "store/db/private.h"
#include "store/jobs/owner.h"

// Reads through SQLite's own descriptor, since closing a second one would drop the lock.
static bool copy_bytes(Sql *sql, int descriptor, const char *directory, Hash *content, Error *error) {
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    sqlite3_file_control(sql->database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (!file || file->pMethods->xFileSize(file, &size) != SQLITE_OK)
        return error_errno(error, "cannot read %s", sql->path);
    char block[65536];
    for (sqlite3_int64 at = 0; at < size; at += (int)sizeof block) {
        const int length = (int)MIN_OF(size - at, (sqlite3_int64)sizeof block);
        if (!task_progress("backing up the store", (double)at / (double)size))
            return task_check(error);
        if (file->pMethods->xRead(file, block, length, at) != SQLITE_OK)
            return error_errno(error, "cannot read %s", sql->path);
        if (!files_write_all(descriptor, block, (size_t)length))
            return error_errno(error, "cannot write a backup in %s", directory);
        hash_add(content, block, (size_t)length);
    }
    return true;
}

// The caller holds a lock, and removes the draft.
static bool write_draft(Sql *sql, const char *directory, const char *draft, Hash *content, Error *error) {
    owner_remove_stale_drafts(directory);
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return error_errno(error, "cannot write a backup in %s", directory);
    const bool ok = copy_bytes(sql, descriptor, directory, content, error);
    return (close(descriptor) == 0 || !ok || error_errno(error, "cannot write a backup in %s", directory)) && ok;
}

static const char *dated_name(const char *directory, Arena *arena) {
    char moment[32];
    const time_t now = time(NULL);
    strftime(moment, sizeof moment, "%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){0}));
    const char *separator = text_ends(directory, "/") ? "" : "/";
    const char *path = arena_format(arena, "%s%sperfkin-%s.db", directory, separator, moment);
    for (int number = 2; files_exists(path); number++)
        path = arena_format(arena, "%s%sperfkin-%s-%d.db", directory, separator, moment, number);
    return path;
}

const char *backup_make(Store *store, const char *target, Arena *arena, Error *error) {
    const bool is_directory = files_is_directory(target) || text_ends(target, "/");
    if (is_directory && !files_make_directory(target, error))
        return NULL;
    const char *path = is_directory ? dated_name(target, arena) : target;
    if (files_exists(path)) {
        error_raise(error, ERROR_FAILED, "%s exists, and a backup replaces nothing; choose another name", path);
        return NULL;
    }
    char *directory = files_parent(path);
    const char *draft = owner_draft_path(directory, arena);
    Sql *sql = &store->sql;
    sql_execute(sql, "BEGIN; SELECT count(*) FROM sqlite_master"); // writers wait from here
    if (sql_ok(sql))
        write_draft(sql, directory, draft, &(Hash){0}, &sql->error);
    sql_end(sql);
    const bool ok = store_check(store, error) && files_publish(draft, path, error);
    unlink(draft);
    free(directory);
    return ok ? path : NULL;
}

// It is named after its content, so a migration that fails again and again keeps one copy.
const char *backup_before_migration(Store *store, int64_t format) {
    Sql *sql = &store->sql;
    const char *directory = arena_format(&store->arena, "%s/backups", store->directory);
    const char *draft = owner_draft_path(directory, &store->arena), *path = NULL;
    Hash content = {0};
    if (files_make_directory(directory, &sql->error) && write_draft(sql, directory, draft, &content, &sql->error)) {
        path =
            arena_format(&store->arena, "%s/format-%" PRId64 "-%.12s.db", directory, format, hash_hex(&content).text);
        files_follow_directory(draft);
        if (!files_exists(path))
            files_publish(draft, path, &sql->error);
    }
    unlink(draft);
    return path;
}

#include "store/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/db/formats.h"
#include "store/db/private.h"
#include "store/db/schema.h"
#include "store/jobs/owner.h"

char *store_locate(const char *chosen, Error *error) {
    chosen = chosen ? chosen : getenv("PERFKIN_STORE");
    char *directory = chosen && *chosen ? memory_text(chosen) : files_xdg_directory("XDG_DATA_HOME", ".local/share");
    if (!directory) {
        error_raise(error, ERROR_FAILED, "HOME is not set; name a store with --store DIR");
        return NULL;
    }
    for (size_t length = strlen(directory); length > 1 && directory[length - 1] == '/'; length--)
        directory[length - 1] = '\0';
    char *current = *directory == '/' ? NULL : getcwd(NULL, 0);
    if (!current)
        return directory;
    char *absolute = memory_format("%s/%s", current, directory);
    free(current);
    free(directory);
    return absolute;
}

void store_close(Store *store) {
    if (!store)
        return;
    sql_close(&store->sql);
    arena_free(&store->arena);
    free(store->directory);
    free(store);
}

const char *store_directory(const Store *store) {
    return store->directory;
}

bool store_next_run(Store *store, const char *activity, size_t index, size_t count) {
    const bool goes_on = index < count && task_progress(activity, (double)index / (double)count);
    (goes_on ? sql_hold : sql_release)(&store->sql);
    return goes_on;
}

bool store_check(Store *store, Error *error) {
    sql_release(&store->sql);
    return sql_take_error(&store->sql, error);
}

const char *store_take_notice(Store *store) {
    const char *notice = store->notice;
    store->notice = NULL;
    return notice;
}

static Adoption adopt_run(Sql *sql, int64_t sealed_id) {
    const int64_t known =
        sql_scalar(sql, sql_query(sql,
                                  "SELECT held.id FROM sealed.run AS new, main.run AS held WHERE"
                                  " new.id = ? AND (held.uuid = new.uuid OR held.hash = new.hash OR held.fingerprint = "
                                  "CASE WHEN new.fingerprint IS NULL THEN " FORMAT_FINGERPRINT("sealed", "new") " END)",
                                  "i", sealed_id));
    if (!known) {
        // A run that completes partial ones takes their place; the job that made it could not remove them.
        sql_run(sql,
                "UPDATE main.run SET removed = (SELECT ifnull(max(removed), 0) + 1 FROM main.run) WHERE id IN (SELECT"
                " held.id FROM sealed.attribute CROSS JOIN main.run AS held WHERE run = ? AND key = 'resumes' AND"
                " held.status != 'complete' AND held.removed IS NULL AND instr(value, held.uuid))",
                "i", sealed_id);
        return (Adoption){schema_copy_run(sql, "sealed", sealed_id, "main"), ADOPTED_NEW};
    }
    sql_run(sql, "UPDATE main.run SET removed = NULL WHERE id = ? AND removed IS NOT NULL", "i", known);
    return (Adoption){known, sqlite3_changes(sql->database) ? ADOPTED_RESTORED : ADOPTED_KNOWN};
}

bool store_adopt(Store *store, const char *sealed_path, Arena *arena, AdoptionList *adopted, Error *error) {
    Sql *sql = &store->sql;
    const SchemaIds ids = schema_attach_sealed(sql, sealed_path, arena);
    const size_t before = adopted->count;
    sql_begin(sql);
    for (size_t i = 0; i < ids.count && sql_ok(sql); i++)
        ARENA_PUSH(arena, adopted, adopt_run(sql, ids.items[i]));
    sql_end(sql);
    sql_detach(sql, "sealed");
    if (!sql_ok(sql))
        adopted->count = before;
    return store_check(store, error);
}

static int compare_age(const void *left, const void *right, const void *context) {
    (void)context;
    struct stat first = {0}, second = {0};
    stat(*(const char *const *)left, &first);
    stat(*(const char *const *)right, &second);
    const int order = COMPARE(first.st_mtim.tv_sec, second.st_mtim.tv_sec);
    return order ? order : COMPARE(first.st_mtim.tv_nsec, second.st_mtim.tv_nsec);
}

bool store_adopt_inbox(Store *store, Error *error) {
    Arena arena = {0};
    const char *inbox = arena_format(&arena, "%s/inbox", store->directory);
    Words names = {0}, paths = {0};
    bool ok = access(inbox, R_OK) != 0 || files_list(inbox, &names, error);
    for (size_t i = 0; i < names.count; i++)
        if (text_ends(names.items[i], ".run"))
            words_format(&paths, "%s/%s", inbox, names.items[i]);
    if (store->sql.refusal || (paths.count && access(inbox, W_OK) != 0)) {
        if (paths.count && !store->has_told_of_inbox)
            ok = error_set(error,
                           "the runs of %zu file%s in %s are not shown until a command that can write adopts them",
                           paths.count, text_plural(paths.count), inbox);
        store->has_told_of_inbox |= !ok;
        words_free(&paths);
    } else {
        owner_remove_stale_drafts(inbox);
    }
    memory_sort(paths.items, paths.count, sizeof *paths.items, compare_age, NULL);
    for (size_t i = 0; i < paths.count; i++) {
        AdoptionList adopted = {0};
        Error cause = {0};
        if (store_adopt(store, paths.items[i], &arena, &adopted, &cause)) {
            unlink(paths.items[i]);
        } else if (ok && files_exists(paths.items[i])) { // if it is gone, another process adopted it
            *error = cause;
            ok = error_context(error, "%s stays in the inbox", paths.items[i]);
        }
    }
    words_free(&names);
    words_free(&paths);
    arena_free(&arena);
    return ok;
}

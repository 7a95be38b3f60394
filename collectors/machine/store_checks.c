#include "collectors/machine/store_checks.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/phrase.h"
#include "base/text.h"
#include "collectors/record/recover.h"
#include "store/db/access.h"
#include "store/db/health.h"
#include "store/db/locks/locking.h"

enum { NAMED_RUNS = 8 };

struct StoreExamination {
    bool exists, is_open;
    Error error; // why it did not open
    Health health;
    StoreAccess access;
    Leftovers leftovers;
};

const StoreExamination *store_checks_examine(const char *directory, Arena *arena) {
    StoreExamination *found = ARENA_NEW(arena, StoreExamination, 1);
    found->exists = access(arena_format(arena, "%s/store.db", directory), F_OK) == 0 || errno == EACCES;
    found->leftovers = recover_list(directory, arena);
    if (!found->exists)
        return found;
    found->access = access_of(directory, arena);
    Store *store = store_open_as_it_is(directory, &found->error);
    found->is_open = store != NULL;
    if (store)
        found->health = health_examine(store, arena);
    store_close(store);
    return found;
}

Diagnosis store_checks_format(const Host *host) {
    const Health *health = &host->store->health;
    if (!host->store->is_open)
        return (Diagnosis){VERDICT_BROKEN, host->store->exists ? host->store->error.message : NULL};
    const char *found = arena_format(host->arena, "format %" PRId64, health->format);
    if (health->format < health->current_format)
        return (Diagnosis){VERDICT_LIMITED, found, "the next command that can write backs it up and upgrades it"};
    return (Diagnosis){VERDICT_OK, found};
}

Diagnosis store_checks_integrity(const Host *host) {
    const Health *health = &host->store->health;
    if (!host->store->is_open)
        return (Diagnosis){0};
    if (health->damage)
        return (Diagnosis){VERDICT_BROKEN, arena_format(host->arena, "store.db is damaged: %s", health->damage),
                           "restore a backup, or save what can be read with `perfkin export`, a run at a time"};
    return (Diagnosis){VERDICT_OK, arena_format(host->arena, "%" PRId64 " run%s and %" PRId64 " removed, in %s",
                                                health->runs, text_plural((size_t)health->runs), health->removed_runs,
                                                number_bytes((double)health->bytes).text)};
}

Diagnosis store_checks_arrays(const Host *host) {
    const Health *health = &host->store->health;
    if (!host->store->is_open)
        return (Diagnosis){0};
    const size_t count = health->damaged.count;
    if (!count)
        return (Diagnosis){VERDICT_OK, arena_format(host->arena, "%zu unpacked, none damaged", health->arrays)};
    Phrase runs = {NAMED_RUNS};
    for (size_t i = 0; i < count; i++)
        phrase_add(&runs, "%" PRId64, health->damaged.items[i]);
    return (Diagnosis){
        VERDICT_BROKEN,
        arena_format(host->arena, "damaged in run%s %s", text_plural(count), phrase_end(&runs, host->arena)),
        "restore a backup, or export the other runs and import them into a new store"};
}

Diagnosis store_checks_inbox(const Host *host) {
    const Health *health = &host->store->health;
    if (!host->store->is_open)
        return (Diagnosis){0};
    if (health->unreadable)
        return (Diagnosis){VERDICT_LIMITED,
                           arena_format(host->arena, "%zu file%s cannot be adopted: %s", health->unreadable,
                                        text_plural(health->unreadable), health->inbox_trouble),
                           "move what cannot be mended out of the inbox; other runs are adopted meanwhile"};
    return (Diagnosis){VERDICT_OK, health->waiting
                                       ? arena_format(host->arena, "%zu file%s for the next command to adopt",
                                                      health->waiting, text_plural(health->waiting))
                                       : "empty"};
}

static bool is_read_only(const Host *host) {
    return access(arena_format(host->arena, "%s/store.db", host->store_directory), W_OK) != 0;
}

static const char *list_leftovers(const Host *host, const Leftovers *leftovers, LeftoverKind kind) {
    Phrase places = {NAMED_RUNS};
    double bytes = 0;
    for (size_t i = 0; i < leftovers->count; i++) {
        const Leftover *leftover = &leftovers->items[i];
        if (leftover->kind != kind)
            continue;
        bytes += leftover->bytes;
        if (leftover->job_id)
            phrase_add(&places, "%s of job %" PRId64, files_base_name(leftover->path), leftover->job_id);
        else
            phrase_add(&places, "%s", leftover->path);
    }
    const char *list = phrase_end(&places, host->arena);
    return places.count ? arena_format(host->arena, "%s in %s", number_bytes(bytes).text, list) : NULL;
}

Diagnosis store_checks_waiting(const Host *host) {
    const char *waiting = list_leftovers(host, &host->store->leftovers, LEFTOVER_WAITING);
    const char *running = list_leftovers(host, &host->store->leftovers, LEFTOVER_RUNNING);
    if (waiting)
        return (Diagnosis){VERDICT_LIMITED,
                           arena_format(host->arena, "recordings that are not stored yet: %s", waiting),
                           "`perfkin runs` stores them, if the store has room"};
    return (Diagnosis){VERDICT_OK, running ? arena_format(host->arena, "still being recorded: %s", running)
                                   : host->store->exists ? "no recording"
                                                         : NULL};
}

Diagnosis store_checks_reclaim(const Host *host) {
    const char *spare = list_leftovers(host, &host->store->leftovers, LEFTOVER_RECLAIMABLE);
    if (!spare)
        return (Diagnosis){VERDICT_OK, host->store->exists ? "nothing to reclaim" : NULL};
    return (Diagnosis){VERDICT_OK, arena_format(host->arena, "raw data that only --resume could use: %s", spare),
                       "`perfkin doctor --reclaim` removes them"};
}

Diagnosis store_checks_access(const Host *host) {
    const StoreAccess *found = &host->store->access;
    if (!host->store->is_open)
        return (Diagnosis){0};
    if (is_read_only(host))
        return (Diagnosis){VERDICT_LIMITED, "store.db is read-only here", "it can be browsed, but not changed"};
    if (found->is_exposed)
        return (Diagnosis){VERDICT_LIMITED, "other users can read or replace the store's files",
                           "unless that is meant, run `perfkin store --private` or `perfkin store --share GROUP`"};
    if (!found->is_shared)
        return (Diagnosis){VERDICT_OK, "private"};
    const char *shared = arena_format(host->arena, "shared with the group %s", found->group_name);
    if (found->barrier)
        return (Diagnosis){VERDICT_LIMITED, shared,
                           arena_format(host->arena, "let the group enter %s, or move the store", found->barrier)};
    return (Diagnosis){VERDICT_OK, shared};
}

Diagnosis store_checks_locks(const Host *host) {
    const char *trouble = host->store->health.lock_trouble;
    if (!host->store->is_open)
        return (Diagnosis){0};
    if (!trouble)
        return (Diagnosis){VERDICT_OK,
                           arena_format(host->arena, "it %s", locking_describe(host->store_directory, host->arena))};
    if (is_read_only(host))
        return (Diagnosis){VERDICT_LIMITED, trouble, "it is browsed in a snapshot, which needs room in TMPDIR"};
    if (!host->store->access.has_link_lock)
        return (Diagnosis){VERDICT_LIMITED, trouble,
                           "the next command that can write takes up a link lock, or says why not"};
    return (Diagnosis){VERDICT_NO, trouble, "check its permissions and the free space; only a snapshot can be read"};
}

// A process is named by its pid, its start time, and its place: a hash of host, boot and pid namespace. The name goes
// into whatever it creates, in the one step that creates it, so nothing exists without an owner.
//
// Others remove or take over what a dead process owns, so "dead" must never be said wrongly, and once true it stays
// true: a pid that is used again has another start time. It is said only in the same place, if the pid is gone, is a
// zombie or has another start. A process that /proc hides counts as alive, and one of another place as unknown; only
// its drafts are ever given up, after a month without a change. "Alive" may be stale at once, which only delays
// cleaning.
#include "store/jobs/owner.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/identity.h"
#include "store/jobs/jobs_process.h"

#define DRAFT_PREFIX ".perfkin-"
#define DRAFT_SUFFIX ".part"

enum { PLACE_LENGTH = 16, ABANDONED_S = 30 * 24 * 3600 };

// Within one place, process ids mean the same.
Owner owner_named(int64_t pid, int64_t start, const char *host, const char *boot, ino_t pid_space) {
    char *name = memory_format("%.*s", (int)MIN_OF(strcspn(host, "/"), 64), host), *line = memory_format("%s\n", boot);
    Hash place = {0};
    hash_add_text(&place, name);
    hash_add_text(&place, line);
    hash_add(&place, &pid_space, sizeof pid_space);
    Owner owner;
    snprintf(owner.text, sizeof owner.text, "%" PRId64 "-%" PRId64 "-%.*s@%s", pid, start, PLACE_LENGTH,
             hash_hex(&place).text, name);
    free(name);
    free(line);
    return owner;
}

Owner owner_of(pid_t pid) {
    Arena arena = {0};
    char host[65] = "";
    struct stat space = {0};
    JobsProcess process;
    gethostname(host, sizeof host - 1);
    stat("/proc/self/ns/pid", &space);
    jobs_process_read(pid, &process);
    const Owner owner = owner_named(
        pid, process.start, host, text_trim(files_text("/proc/sys/kernel/random/boot_id", 4096, &arena)), space.st_ino);
    arena_free(&arena);
    return owner;
}

const Owner *owner_self(void) {
    static _Thread_local Owner self;
    static _Thread_local pid_t known;
    if (known != getpid())
        self = owner_of(known = getpid());
    return &self;
}

OwnerState owner_state(const char *owner) {
    char *at = NULL;
    const long pid = strtol(owner, &at, 10);
    const int64_t start = *at == '-' ? strtoll(at + 1, &at, 10) : 0;
    const char *here = strchr(owner_self()->text, '@') - PLACE_LENGTH;
    if (pid <= 0 || pid > INT32_MAX || *at != '-' || strncmp(at + 1, here, PLACE_LENGTH) != 0)
        return OWNER_ELSEWHERE;
    if (kill((pid_t)pid, 0) != 0) // /proc may hide the processes of other users
        return errno == ESRCH ? OWNER_DEAD : OWNER_ALIVE;
    JobsProcess process;
    const bool is_running = jobs_process_read(pid, &process);
    return process.start && (!is_running || process.start != start) ? OWNER_DEAD : OWNER_ALIVE;
}

const char *owner_draft_path(const char *directory, Arena *arena) {
    return arena_format(arena, "%s/" DRAFT_PREFIX "%s.%s" DRAFT_SUFFIX, directory, owner_self()->text,
                        identity_new_uuid(arena));
}

static OwnerState judge_draft(const char *path, const char *owner) {
    const OwnerState state = owner_state(owner);
    return state == OWNER_ELSEWHERE && time(NULL) - files_usage(path).changed >= ABANDONED_S ? OWNER_DEAD : state;
}

// Returns whether any is left.
static bool walk_drafts(const char *directory, bool removes_stale) {
    DIR *stream = opendir(directory);
    bool has_live = false;
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        if (!text_starts(entry->d_name, DRAFT_PREFIX) || !text_ends(entry->d_name, DRAFT_SUFFIX))
            continue;
        char *path = memory_format("%s/%s", directory, entry->d_name);
        if (judge_draft(path, entry->d_name + strlen(DRAFT_PREFIX)) != OWNER_DEAD)
            has_live = true;
        else if (removes_stale)
            files_is_own_directory(path) ? files_remove_tree(path) : (void)unlink(path);
        free(path);
    }
    if (stream)
        closedir(stream);
    return has_live;
}

void owner_remove_stale_drafts(const char *directory) {
    walk_drafts(directory, true);
}

bool owner_has_live_draft(const char *directory) {
    return walk_drafts(directory, false);
}

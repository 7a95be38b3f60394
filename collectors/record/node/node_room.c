// The daemon's part in giving way; collectors/spool/account.h has the states. It happens at most once for a directory.
//
//   1. The daemon or a process sets ACCOUNT_CRAMPED. Only the first compare-and-swap counts.
//   2. The daemon, holding the directory's lock so that nobody publishes meanwhile, copies each log and each ended
//      process's file to the store, where it appears by rename, and only then unlinks it. A death in between leaves two
//      copies, and readers take the store's. A log that cannot be moved is dropped: its buffer says how long it was, so
//      the reader sees that it is cut. Running processes keep their files, which they have mapped.
//   3. It sets ACCOUNT_CLEARED. A process waits for that only while the daemon's lock is held, so never for a dead one.
#include "collectors/record/node/node_room.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/node/node.h"
#include "collectors/record/node/node_file.h"
#include "collectors/spool/spool.h"
#include "store/jobs/listing.h"

static NodeAccount *map_account(const char *files) {
    char *path = memory_format("%s/%s" ACCOUNT_SUFFIX, files, node_name());
    const int file = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    if (file < 0)
        return NULL;
    void *mapped = mmap(NULL, sizeof(NodeAccount), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static uint64_t free_bytes(const char *path) {
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_bsize : UINT64_MAX;
}

bool node_room_is_needed(NodeRoom *room, const char *files) {
    NodeAccount *account = room->account = room->account ? room->account : map_account(files);
    if (!account || room->has_given_way)
        return false;
    if (free_bytes(files) < account_margin(account))
        __sync_bool_compare_and_swap(&account->state, ACCOUNT_ROOMY, ACCOUNT_CRAMPED);
    return __atomic_load_n(&account->state, __ATOMIC_ACQUIRE) != ACCOUNT_ROOMY;
}

static bool has_ended(const char *path) {
    SpoolProcess header;
    return spool_files_read(&(SpoolFile){.path = path, .size = sizeof header}, 0, &header, sizeof header) ==
               sizeof header &&
           kill(header.pid, 0) != 0;
}

void node_room_give_way(NodeRoom *room, const char *files, const char *shared) {
    struct stat status;
    const bool can_move = shared && stat(shared, &status) == 0 && status.st_dev != room->account->device &&
                          free_bytes(shared) / 4 > room->account->spent;
    Arena arena = {0};
    const PathList paths = listing_of(files, "*", &arena);
    for (size_t i = 0; i < paths.count; i++) {
        const char *from = paths.items[i];
        const bool is_log = text_ends(from, ".log");
        if ((is_log || (text_ends(from, SPOOL_SUFFIX) && has_ended(from))) &&
            ((can_move && node_file_copy(from, arena_format(&arena, "%s/%s", shared, files_base_name(from)))) ||
             is_log))
            unlink(from);
    }
    arena_free(&arena);
    room->has_given_way = true;
    __atomic_store_n(&room->account->state, ACCOUNT_CLEARED, __ATOMIC_RELEASE);
}

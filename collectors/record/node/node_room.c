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
    Words names = {0};
    files_list(files, &names, &(Error){0});
    for (size_t i = 0; i < names.count; i++) {
        char *from = memory_format("%s/%s", files, names.items[i]),
             *to = memory_format("%s/%s", shared ? shared : "", names.items[i]);
        const bool is_log = text_ends(from, ".log");
        if ((is_log || (text_ends(from, SPOOL_SUFFIX) && has_ended(from))) &&
            ((can_move && node_file_copy(from, to)) || is_log))
            unlink(from);
        free(from);
        free(to);
    }
    words_free(&names);
    room->has_given_way = true;
    __atomic_store_n(&room->account->state, ACCOUNT_CLEARED, __ATOMIC_RELEASE);
}

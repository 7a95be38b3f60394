#include "collectors/record/spool/spool_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/phrase.h"
#include "base/text.h"
#include "collectors/record/node/node.h"
#include "collectors/record/node/node_file.h"
#include "collectors/spool/spool.h"
#include "store/jobs/listing.h"

enum { TROUBLE_LIMIT = 3 };

static void add_directory(SpoolFiles *files, const char *directory, Arena *arena) {
    const PathList paths = listing_of(directory, "*", arena);
    struct stat status;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (!text_ends(path, NODE_FILE_SUFFIX) && !text_ends(path, ".part") && lstat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            ARENA_PUSH(arena, &files->all,
                       (SpoolFile){files_base_name(path), path, 0, (uint64_t)status.st_size, status.st_ino});
    }
}

static void add_nodes(SpoolFiles *files, const char *directory, Arena *arena) {
    const PathList paths = listing_of(directory, "*" NODE_FILE_SUFFIX, arena);
    Phrase silent = {1};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *name = files_base_name(path);
        const NodeHeader header = node_file_header(path);
        const char *local = header.state == NODE_WHOLE ? NULL : node_local_files(header.local, arena);
        if (local) {
            add_directory(files, local, arena);
            continue;
        }
        if (!node_file_list(path, files, arena))
            ARENA_PUSH(arena, &files->troubles,
                       arena_format(arena, "Part of a node's data is lost: %s is damaged.", path));
        if (header.trouble[0] && files->troubles.count < TROUBLE_LIMIT)
            ARENA_PUSH(arena, &files->troubles, arena_text(arena, header.trouble));
        if (header.state == NODE_SNAPSHOT)
            phrase_add(&silent, "%.*s", (int)strcspn(name, "."), name);
    }
    const char *hosts = phrase_end(&silent, arena);
    if (*hosts)
        ARENA_PUSH(arena, &files->troubles,
                   arena_format(arena,
                                "The spool of %s never came, so its totals are those of its last snapshot, if any.",
                                hosts));
}

static int compare_files(const void *left, const void *right, const void *context) {
    (void)context;
    return text_compare_natural(((const SpoolFile *)left)->name, ((const SpoolFile *)right)->name);
}

// A process's file that was moved to the store is newer than its copy in a snapshot, and is listed before that.
SpoolFiles spool_files_list(const char *directory, Arena *arena) {
    SpoolFiles files = {0};
    add_directory(&files, directory, arena);
    add_nodes(&files, directory, arena);
    memory_sort(files.all.items, files.all.count, sizeof *files.all.items, compare_files, NULL);
    files.by_name = ARENA_NEW(arena, size_t, files.all.count);
    size_t kept = 0;
    for (size_t i = 0; i < files.all.count; i++) {
        const size_t known = files.names.count, index = names_add(&files.names, arena, files.all.items[i].name);
        if (index == known)
            files.by_name[index] = kept;
        if (index == known || !text_ends(files.all.items[i].name, SPOOL_SUFFIX))
            files.all.items[kept++] = files.all.items[i];
    }
    files.all.count = kept;
    return files;
}

const SpoolFile *spool_files_find(const SpoolFiles *files, const char *name) {
    const size_t index = names_find(&files->names, name);
    return index == NO_INDEX ? NULL : &files->all.items[files->by_name[index]];
}

// It is open only while it is read, so any number of them will do.
size_t spool_files_read(const SpoolFile *file, uint64_t offset, void *bytes, size_t size) {
    const int descriptor = file && offset < file->size ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return 0;
    const ssize_t length = pread(descriptor, bytes, MIN_OF(size, file->size - offset), (off_t)(file->offset + offset));
    close(descriptor);
    return (size_t)MAX_OF(length, 0);
}

bool spool_files_are_unchanged(const SpoolFiles *files) {
    struct stat status;
    for (const SpoolFile *file = files->all.items; file && file < files->all.items + files->all.count; file++)
        if ((file == files->all.items || file[-1].path != file->path) &&
            (stat(file->path, &status) != 0 || status.st_ino != file->inode))
            return false;
    return true;
}

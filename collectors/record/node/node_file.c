#include "collectors/record/node/node_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/node/node.h"
#include "collectors/spool/account.h"
#include "collectors/spool/code_file.h"
#include "collectors/spool/energy.h"
#include "collectors/spool/spool.h"
#include "store/jobs/listing.h"

typedef struct {
    uint64_t size;
    char name[NAME_MAX + 1];
} Trailer;

// `*size` becomes how much there was to copy.
static bool copy(int from, off_t start, uint64_t *size, int to) {
    static char chunk[256 * 1024];
    uint64_t done = 0;
    for (ssize_t got = 1; got && done < *size; done += (uint64_t)got) {
        got = pread(from, chunk, MIN_OF(sizeof chunk, *size - done), start + (off_t)done);
        if (got < 0 || !files_write_all(to, chunk, (size_t)got))
            return false;
    }
    *size = done;
    return true;
}

static bool add_file(int out, const char *spool, const char *name) {
    char *path = memory_format("%s/%s", spool, name);
    const int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (file < 0)
        return errno == ENOENT;
    Trailer trailer = {.size = UINT64_MAX};
    snprintf(trailer.name, sizeof trailer.name, "%s", name);
    const bool ok = copy(file, 0, &trailer.size, out) && files_write_all(out, &trailer, sizeof trailer);
    close(file);
    return ok;
}

static bool holds_totals(const char *name) {
    return text_ends(name, SPOOL_SUFFIX) || text_ends(name, METER_SUFFIX) || text_ends(name, ACCOUNT_SUFFIX) ||
           text_ends(name, SPOOL_SHORT_SUFFIX);
}

// Once for all nodes, and ahead of the first snapshot that needs them. Without them a run only lacks some names.
static void share_symbols(const char *spool, const char *name, const char *path) {
    char *directory = files_parent(path), *from = memory_format("%s/%s", spool, name);
    char *to = memory_format("%s/%s", directory, name);
    if (!files_exists(to))
        node_file_copy(from, to);
    free(to);
    free(from);
    free(directory);
}

static bool write_file(const char *spool, const char *path, const NodeHeader *header, bool with_logs, Error *error) {
    char *part = memory_format("%s.part", path);
    Words names = {0};
    const int out = files_list(spool, &names, error) ? open(part, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
    bool ok = out >= 0 && files_write_all(out, header, sizeof *header);
    for (size_t i = 0; ok && i < names.count; i++) {
        if (text_ends(names.items[i], CODE_FILE_SUFFIX))
            share_symbols(spool, names.items[i], path);
        else if (with_logs || holds_totals(names.items[i]))
            ok = add_file(out, spool, names.items[i]);
    }
    ok = ok && (!with_logs || fsync(out) == 0);
    ok = out >= 0 && close(out) == 0 && ok && rename(part, path) == 0;
    if (!ok) {
        error_raise_errno(error, "cannot write %s", path);
        unlink(part);
    }
    words_free(&names);
    free(part);
    return ok;
}

bool node_file_publish(const char *local, const char *spool, const char *path, bool is_final) {
    NodeHeader header = {.state = is_final ? NODE_WHOLE : NODE_SNAPSHOT};
    Error error = {0};
    snprintf(header.local, sizeof header.local, "%s", local);
    if (write_file(spool, path, &header, is_final, &error) || !is_final)
        return is_final;
    header.state = NODE_WITHOUT_LOGS;
    snprintf(header.trouble, sizeof header.trouble,
             "A node's event log did not reach the store: %.400s. Lower --log-budget.", error.message);
    if (node_file_header(path).state != NODE_WITHOUT_LOGS)
        write_file(spool, path, &header, false, &error);
    return false;
}

void node_file_complain(const char *directory, const char *host, const char *trouble) {
    NodeHeader header = {.state = NODE_WHOLE};
    snprintf(header.trouble, sizeof header.trouble, "%s", trouble);
    char *path = memory_format("%s/%s" NODE_FILE_SUFFIX, directory, host);
    if (!files_exists(path))
        files_replace(path, &header, sizeof header, &(Error){0});
    free(path);
}

bool node_file_copy(const char *from, const char *to) {
    char *part = memory_format("%s.part", to);
    const int in = open(from, O_RDONLY | O_CLOEXEC),
              out = in < 0 ? -1 : open(part, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
    bool ok = out >= 0 && copy(in, 0, &(uint64_t){UINT64_MAX}, out);
    ok = out >= 0 && close(out) == 0 && ok && rename(part, to) == 0;
    const int cause = errno;
    if (in >= 0)
        close(in);
    unlink(part);
    free(part);
    errno = cause;
    return ok;
}

NodeHeader node_file_header(const char *path) {
    NodeHeader header;
    if (spool_files_read(&(SpoolFile){.path = path, .size = sizeof header}, 0, &header, sizeof header) != sizeof header)
        header = (NodeHeader){0};
    header.trouble[sizeof header.trouble - 1] = header.local[sizeof header.local - 1] = '\0';
    return header;
}

bool node_files_pending(const char *directory, uint64_t *bytes) {
    Arena arena = {0};
    const PathList parts = listing_of(directory, "*" NODE_FILE_SUFFIX ".part", &arena);
    const PathList paths = listing_of(directory, "*" NODE_FILE_SUFFIX, &arena);
    *bytes = 0;
    for (size_t i = 0; i < parts.count; i++)
        *bytes += files_usage(parts.items[i]).bytes;
    bool is_pending = false;
    for (size_t i = 0; i < paths.count && !is_pending; i++) {
        const NodeHeader header = node_file_header(paths.items[i]);
        is_pending = header.state == NODE_SNAPSHOT && !node_local_files(header.local, &arena);
    }
    arena_free(&arena);
    return is_pending;
}

bool node_file_list(const char *path, SpoolFiles *files, Arena *arena) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status = {0};
    bool ok = file >= 0 && fstat(file, &status) == 0;
    Trailer trailer;
    for (off_t end = status.st_size; ok && end > (off_t)sizeof(NodeHeader);) {
        end -= (off_t)sizeof trailer;
        ok = end >= (off_t)sizeof(NodeHeader) &&
             pread(file, &trailer, sizeof trailer, end) == (ssize_t)sizeof trailer &&
             trailer.size <= (uint64_t)end - sizeof(NodeHeader) && !trailer.name[NAME_MAX];
        if (!ok)
            break;
        end -= (off_t)trailer.size;
        ARENA_PUSH(arena, &files->all,
                   (SpoolFile){arena_text(arena, trailer.name), path, (uint64_t)end, trailer.size, status.st_ino});
    }
    if (file >= 0)
        close(file);
    return ok;
}

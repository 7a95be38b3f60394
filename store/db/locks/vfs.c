#include "store/db/locks/vfs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "store/db/locks/link_lock.h"

// It follows the system layer's own record of an open file.
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *system;
    const char *path;            // SQLite's, which lasts until the file is closed
    char *directory, *lock_path; // NULL except for store.db
    bool needs_link, is_locked, holds_link, lacks_fcntl;
} Extension;

static sqlite3_vfs layer, *system_layer;
static size_t extension_offset;
static _Thread_local int failure;

static Extension *extension_of(sqlite3_file *file) {
    return (Extension *)((char *)file + extension_offset);
}

static int noted(int status) {
    if (status != SQLITE_OK && !failure)
        failure = errno;
    return status;
}

int vfs_take_failure(void) {
    const int taken = failure;
    failure = 0;
    return taken;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    const Extension *own = extension_of(file);
    return noted(own->system->xWrite(file, bytes, size, offset));
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size) {
    const Extension *own = extension_of(file);
    return noted(own->system->xTruncate(file, size));
}

static int sync_file(sqlite3_file *file, int flags) {
    const Extension *own = extension_of(file);
    return noted(own->system->xSync(file, flags));
}

static int unlock_file(sqlite3_file *file, int level) {
    Extension *own = extension_of(file);
    const int status = own->lacks_fcntl ? SQLITE_OK : own->system->xUnlock(file, level);
    if (level == SQLITE_LOCK_NONE) {
        if (own->holds_link)
            link_lock_release(own->lock_path);
        own->is_locked = own->holds_link = own->lacks_fcntl = false;
    }
    return status;
}

static int lock_with_system(sqlite3_file *file, int level) {
    errno = 0;
    const int status = extension_of(file)->system->xLock(file, level);
    return status == SQLITE_BUSY && errno == ENOLCK ? SQLITE_IOERR_LOCK : status; // a lock that can never come
}

// The link lock excludes everybody, readers too. Where fcntl works it is used as well, for the sake of sqlite3, and
// comes second, since it is what makes NFS drop the pages that another host may have changed.
static int lock_with_link(sqlite3_file *file, int level) {
    Extension *own = extension_of(file);
    own->holds_link = link_lock_take(own->lock_path);
    if (!own->holds_link)
        return errno == EEXIST ? SQLITE_BUSY : SQLITE_IOERR_LOCK;
    files_refresh(own->directory); // for the journal of a writer that died
    const int status = lock_with_system(file, level);
    if (status == SQLITE_BUSY) {
        unlock_file(file, SQLITE_LOCK_NONE);
        return status;
    }
    own->lacks_fcntl = status != SQLITE_OK;
    if (own->lacks_fcntl)
        files_refresh(own->path);
    return SQLITE_OK;
}

// The choice is made for each transaction, so a process that was open before the store took up the link lock follows.
static int lock_file(sqlite3_file *file, int level) {
    Extension *own = extension_of(file);
    if (own->lacks_fcntl)
        return SQLITE_OK;
    const bool takes_link = !own->is_locked && own->directory && (own->needs_link || link_lock_is_used(own->directory));
    const int status = takes_link ? lock_with_link(file, level) : lock_with_system(file, level);
    own->is_locked |= status == SQLITE_OK;
    return status == SQLITE_BUSY ? status : noted(status);
}

// SQLite asks this even of a file opened with nolock=1.
static int check_reserved(sqlite3_file *file, int *is_reserved) {
    const Extension *own = extension_of(file);
    *is_reserved = 0;
    return own->lacks_fcntl || !own->is_locked ? SQLITE_OK : own->system->xCheckReservedLock(file, is_reserved);
}

static int close_file(sqlite3_file *file) {
    Extension *own = extension_of(file);
    unlock_file(file, SQLITE_LOCK_NONE);
    free(own->directory);
    free(own->lock_path);
    return own->system->xClose(file);
}

// Whether the store has taken up the link lock since this transaction began without it.
static bool is_overtaken(const char *journal) {
    if (!text_ends(journal, "/store.db-journal"))
        return false;
    char *directory = files_parent(journal), *lock = memory_format("%s/" LINK_LOCK_FILE, directory);
    const bool is_so = link_lock_is_used(directory) && !link_lock_is_mine(lock);
    free(lock);
    free(directory);
    return is_so;
}

// SQLite hides why it could not create a journal. And O_CREAT may be refused on another user's file in a sticky
// directory.
static int prepare_journal(const char *path, int *flags) {
    if (is_overtaken(path))
        return SQLITE_BUSY;
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        close(descriptor);
    else if (errno == EEXIST)
        *flags &= ~SQLITE_OPEN_CREATE;
    else
        return SQLITE_CANTOPEN;
    return SQLITE_OK;
}

static int open_file(sqlite3_vfs *self, const char *path, sqlite3_file *file, int flags, int *granted) {
    (void)self;
    file->pMethods = NULL;
    int status = (flags & SQLITE_OPEN_MAIN_JOURNAL) && (flags & SQLITE_OPEN_CREATE) && path
                     ? prepare_journal(path, &flags)
                     : SQLITE_OK;
    if (status == SQLITE_OK)
        status = system_layer->xOpen(system_layer, path, file, flags, granted);
    if (status != SQLITE_OK || !file->pMethods)
        return noted(status);
    Extension *own = extension_of(file);
    *own = (Extension){*file->pMethods, file->pMethods, path};
    if (path && text_ends(path, "/store.db")) {
        own->directory = files_parent(path);
        own->lock_path = memory_format("%s/" LINK_LOCK_FILE, own->directory);
        own->needs_link = (flags & SQLITE_OPEN_MAIN_DB) && sqlite3_uri_boolean(path, VFS_NEEDS_LINK, 0);
    }
    own->methods.xWrite = write_file;
    own->methods.xTruncate = truncate_file;
    own->methods.xSync = sync_file;
    own->methods.xLock = lock_file;
    own->methods.xUnlock = unlock_file;
    own->methods.xCheckReservedLock = check_reserved;
    own->methods.xClose = close_file;
    file->pMethods = &own->methods;
    return SQLITE_OK;
}

// A shared store is sticky, so no user could remove the journal of another. An empty journal counts as none.
static int delete_file(sqlite3_vfs *self, const char *path, int syncs_directory) {
    (void)self;
    if (!text_ends(path, "/store.db-journal") || (files_parent_mode(path) & FILES_SHARED_MODE) != FILES_SHARED_MODE)
        return noted(system_layer->xDelete(system_layer, path, syncs_directory));
    const int descriptor = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    const bool ok = descriptor >= 0 && ftruncate(descriptor, 0) == 0 && fsync(descriptor) == 0;
    const int status = noted(ok ? SQLITE_OK : SQLITE_IOERR_DELETE);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static void register_layer(void) {
    system_layer = sqlite3_vfs_find(NULL);
    extension_offset = ((size_t)system_layer->szOsFile + 7) / 8 * 8;
    layer = *system_layer;
    layer.zName = "perfkin";
    layer.szOsFile = (int)(extension_offset + sizeof(Extension));
    layer.xOpen = open_file;
    layer.xDelete = delete_file;
    sqlite3_vfs_register(&layer, 0);
}

const char *vfs_name(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_layer);
    return layer.zName;
}

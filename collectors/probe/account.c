// All processes of a host map one account, and change it with atomic operations only. There is no lock, so any of them
// may be killed at any point.
//
//   Creating     Each process that finds none writes a whole draft and links it to the name; the first link wins. Where
//                there are no links it is renamed, and a process that has mapped an earlier one then counts by itself.
//   Spending     Add first, and take it back if the sum is over the limit. Two that race may both be refused, but never
//                both get the same room. What a killed process has added stays spent, which errs on the safe side.
//   Giving way   See collectors/spool/account.h. A process that is about to write waits only while the daemon lives,
//   and
//                at most WAIT_STEPS; then it sets ACCOUNT_CLEARED itself, so that later writes do not wait again.
#include "collectors/probe/account.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "collectors/probe/core.h"
#include "collectors/spool/kernel_files.h"
#include "collectors/spool/log_buffer.h"

enum {
    DISK_SHARE = 4,   // perfkin takes at most this part of the free space
    MEMORY_SHARE = 8, // and of the host's memory, where the directory is in RAM
    WAIT_STEP_NS = 5 * 1000 * 1000,
    WAIT_STEPS = 4000,
};
static const uint64_t TOTALS_ROOM = UINT64_C(1) << 30;

NodeAccount *account;

static uint64_t least(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

// A file system that tells no size is taken to have room.
static uint64_t free_bytes(const struct statfs *disk) {
    return disk->f_blocks ? (uint64_t)disk->f_bavail * (uint64_t)disk->f_bsize : INT64_MAX;
}

static bool describe_node(const char *directory, int file, NodeAccount *made) {
    struct statfs disk;
    KernelFile status;
    if (statfs(directory, &disk) != 0 || !kernel_files_status(file, &status))
        return false;
    const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    const uint64_t budget = probe_number_in(LOG_BUDGET_VARIABLE, LOG_DEFAULT_BUDGET);
    *made = (NodeAccount){.limit = least(free_bytes(&disk) / DISK_SHARE, 2 * (budget + TOTALS_ROOM)),
                          .device = status.device,

                          .is_clock_counter = kernel_files_clock_is_counter(),
                          .configured_cpus = (int32_t)sysconf(_SC_NPROCESSORS_CONF),
                          .online_cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN)};
    if (disk.f_type == TMPFS_MAGIC || (uint32_t)disk.f_type == RAMFS_MAGIC)
        made->limit = least(made->limit, memory / MEMORY_SHARE);
    kernel_files_name_processor(made->processor, sizeof made->processor);
    return true;
}

// It gets its name only when whole, and the first process to give it one wins.
static bool create(const char *directory, const char *path) {
    static char draft[SPOOL_PATH_SIZE + 16];
    snprintf(draft, sizeof draft, "%s.%d", path, (int)getpid());
    const int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    NodeAccount made;
    bool ok = describe_node(directory, file, &made) && probe_write(file, &made, sizeof made, 0);
    ok = close(file) == 0 && ok && (link(draft, path) == 0 || errno == EEXIST || rename(draft, path) == 0);
    const int cause = errno;
    unlink(draft);
    errno = cause;
    return ok;
}

bool account_open(const char *directory, const char *host) {
    char path[SPOOL_PATH_SIZE];
    probe_join(path, directory, "/", host, ACCOUNT_SUFFIX, NULL);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0 && errno == ENOENT && create(directory, path))
        file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return false;
    void *mapped = mmap(NULL, sizeof *account, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    account = mapped == MAP_FAILED ? NULL : mapped;
    return account != NULL;
}

bool account_spend(AccountPurpose purpose, uint64_t size) {
    if (purpose <= ACCOUNT_FOR_LOG) {
        account_before_write(-1, size);
        if (__atomic_load_n(&account->state, __ATOMIC_RELAXED) != ACCOUNT_ROOMY)
            return false;
    }
    if (purpose == ACCOUNT_FOR_LOG)
        __atomic_add_fetch(&account->logged, size, __ATOMIC_RELAXED);
    if (__atomic_add_fetch(&account->spent, size, __ATOMIC_RELAXED) <= account->limit / ACCOUNT_FOR_TOTALS * purpose)
        return true;
    account_refund(purpose, size);
    errno = ENOSPC;
    return false;
}

void account_refund(AccountPurpose purpose, uint64_t size) {
    __atomic_sub_fetch(&account->spent, size, __ATOMIC_RELAXED);
    if (purpose == ACCOUNT_FOR_LOG)
        __atomic_sub_fetch(&account->logged, size, __ATOMIC_RELAXED);
}

static void give_way(bool waits) {
    __sync_bool_compare_and_swap(&account->state, ACCOUNT_ROOMY, ACCOUNT_CRAMPED);
    for (int i = 0; waits && i < WAIT_STEPS && __atomic_load_n(&account->state, __ATOMIC_ACQUIRE) == ACCOUNT_CRAMPED &&
                    node_has_daemon();
         i++)
        probe_sleep(WAIT_STEP_NS);
    if (waits)
        __atomic_store_n(&account->state, ACCOUNT_CLEARED, __ATOMIC_RELEASE);
}

// Looks again when half of what can be spared may be gone, so a roomy disk is hardly ever asked.
void account_check_room(int descriptor, uint64_t size) {
    const int saved_errno = errno;
    struct statfs disk;
    KernelFile target;
    const uint64_t room = statfs(spool_directory, &disk) == 0 ? free_bytes(&disk) : INT64_MAX;
    const uint64_t spare = room - least(room, account_margin(account));
    const bool is_here = descriptor < 0 || (kernel_files_status(descriptor, &target) && target.is_regular &&
                                            target.device == account->device);
    if (is_here && size >= spare)
        give_way(descriptor >= 0);
    __atomic_store_n(&account->allowance, (int64_t)((spare - (is_here ? least(spare, size) : 0)) / 2),
                     __ATOMIC_RELAXED);
    errno = saved_errno;
}

// A node's account: one small file in the spool directory, which all its processes and its daemon map. It holds the
// one bound on what perfkin writes there, and what is known of the processes that leave no file of their own.
//
// Giving way: whoever finds the disk nearly full moves `state` from ACCOUNT_ROOMY to ACCOUNT_CRAMPED. From then on no
// log grows, and new spool files go to the store. The daemon moves what it can off the disk, and sets ACCOUNT_CLEARED,
// for which a process that is about to write waits.
#pragma once

#include <stdint.h>

#define ACCOUNT_SUFFIX ".account" // after the host's name

enum { ACCOUNT_SHORT_CPU_US = 100 };

typedef enum { ACCOUNT_ROOMY, ACCOUNT_CRAMPED, ACCOUNT_CLEARED } AccountState;
// What may be taken, in quarters of the limit: symbols and the samples of short processes stop first,
// then logs, and the totals of running processes last.
typedef enum {
    ACCOUNT_FOR_SPARE = 1,
    ACCOUNT_FOR_LOG = 2,
    ACCOUNT_FOR_PROCESS = 3,
    ACCOUNT_FOR_TOTALS = 4
} AccountPurpose;
typedef enum { ACCOUNT_PRELOAD_DROPPED = 1, ACCOUNT_STATIC, ACCOUNT_SET_USER_ID } AccountCause;

typedef struct {
    uint64_t limit, spent, logged; // in bytes; the last is part of the second
    uint64_t device;               // of the spool directory
    int64_t allowance;             // what the job may write before the free space is looked at again
    uint32_t state;                // an AccountState
    uint32_t is_clock_counter;
    int32_t configured_cpus, online_cpus;
    uint32_t dropped_count; // processes that were worth keeping, and found no room
    uint32_t short_cpu;     // of the processes that ended without a file, in ACCOUNT_SHORT_CPU_US
    uint64_t ended_cpu_us;  // of all measured processes that have ended, with or without a file
    // The first program that was started beyond the probe's reach, and whether it replaced a rank's first process.
    uint32_t unmeasured_cause, has_unmeasured_root;
    char unmeasured_name[64];
    char processor[152];
} NodeAccount;

// The job gets its way when less than this would stay free.
static inline uint64_t account_margin(const NodeAccount *account) {
    return account->limit / 4;
}

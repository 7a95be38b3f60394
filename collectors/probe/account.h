// The probe's side of account_format.h. All but account_open are safe in a signal handler.
#pragma once

#include <stdbool.h>

#include "collectors/spool/account.h"

#pragma GCC visibility push(hidden)

extern NodeAccount *account; // never NULL while the probe is on

// Maps the account of this host, which its first process makes. False, with errno, on failure.
bool account_open(const char *directory, const char *host);
bool account_spend(AccountPurpose purpose, uint64_t size);
void account_refund(AccountPurpose purpose, uint64_t size);
// Gives way if writing that much to the descriptor would leave the disk nearly full. -1 is a file of the probe's.
void account_check_room(int descriptor, uint64_t size);

// Call before the job makes a file that much longer.
static inline void account_before_write(int descriptor, uint64_t size) {
    if (account && __atomic_load_n(&account->state, __ATOMIC_RELAXED) != ACCOUNT_CLEARED &&
        __atomic_sub_fetch(&account->allowance, (int64_t)(size & INT64_MAX >> 8), __ATOMIC_RELAXED) < 0)
        account_check_room(descriptor, size);
}

#pragma GCC visibility pop

#include "analysis/studies/profile/time_account.h"

#include <math.h>

#include "base/text.h"

bool time_account_is_off_cpu(const ProfileEntry *entry) {
    return text_equal(entry->region->name, "(off CPU)");
}

double time_account_window_lost(Store *store, const Run *run) {
    const double cpu_s = read_figure(store, run->id, "activity.active_threads") * run->wall_s / run->ranks;
    return run->ranks < 2 || run->threads > 1 ? 0 : fmax(1 - cpu_s / read_figure(store, run->id, "pop.runtime"), 0);
}

TimeAccount time_account(const Analysis *analysis, const Profile *profile) {
    Arena scratch = {0};
    const double on_cpu = read_figure(analysis->store, profile->run->id, "activity.on_cpu");
    TimeAccount account = {NAN, NAN, NAN, NAN, NAN};
    if (!isnan(on_cpu)) {
        const ProfileValues time = profile_values(profile, analysis->store, "time", &scratch);
        const ProfileValues sampled = profile_values(profile, analysis->store, "sampled_time", &scratch);
        double off_s = 0, unsampled_s = 0;
        for (size_t i = 0; i < profile->entries.count; i++) {
            const ProfileEntry *entry = &profile->entries.items[i];
            off_s += time_account_is_off_cpu(entry) ? fmax(time.by_entry[i], 0) : 0;
            if (sampled.index != NO_INDEX && text_equal(entry->class.group, "user"))
                unsampled_s += fmax(time.by_entry[i], 0) - fmax(sampled.by_entry[i], 0);
        }
        // The samples and the kernel's clock differ a little, and the region's share is the one that other pages show.
        const double off = off_s / time.total, on = fmin(on_cpu, 1 - off);
        const double marked = fmin(fmax(unsampled_s / time.total, 0), 1 - off - on);
        account = (TimeAccount){time.total, on, off, marked, 1 - off - on - marked};
    }
    arena_free(&scratch);
    return account;
}

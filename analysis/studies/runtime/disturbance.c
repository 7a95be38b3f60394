#include "analysis/studies/runtime/disturbance.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/studies/profile/time_account.h"
#include "base/number.h"
#include "store/datasets/pop_times.h"
#include "store/dictionary/dictionary.h"

static double limit_of(const Dictionary *thresholds, const char *name) {
    double value = NAN;
    return number_parse(dictionary_lookup(thresholds, name), &value) ? value : (double)NAN;
}

bool disturbance_limits(const Analysis *analysis, DisturbanceLimits *limits) {
    const Dictionary *thresholds = dictionary_load("findings", analysis->arena, analysis->error);
    if (thresholds)
        *limits =
            (DisturbanceLimits){limit_of(thresholds, "off_cpu.share"), limit_of(thresholds, "noisy_repeats.range"),
                                limit_of(thresholds, "off_cpu.seconds")};
    return thresholds != NULL;
}

const char *disturbance_shared_cores(const Analysis *analysis, const Run *run) {
    const NoteList notes =
        run_has(run, "notes") ? read_notes(analysis->store, analysis->arena, run->id) : (NoteList){0};
    for (size_t i = 0; i < notes.count; i++)
        if (!*notes.items[i].topic && strstr(notes.items[i].text, DISTURBANCE_SHARING))
            return notes.items[i].text;
    return NULL;
}

// Other jobs take the core from a rank's own code too. One that is off the CPU only while it waits sleeps between
// polls.
static bool is_own_code_hit(const Analysis *analysis, const Profile *profile, const TimeAccount *account, double lost) {
    const ProfileValues time = profile_values(profile, analysis->store, "time", analysis->arena);
    double own_s = 0;
    for (size_t i = 0; i < profile->entries.count; i++)
        own_s += profile->entries.items[i].class.use == USE_USEFUL ? fmax(time.by_entry[i], 0) : 0;
    return (account->off_cpu + account->off_cpu_marked) * account->total_s >= lost * own_s / 3;
}

double disturbance_off_cpu(const Analysis *analysis, const Profile *profile, const DisturbanceLimits *limits) {
    const TimeAccount account = time_account(analysis, profile);
    const double lost = time_account_window_lost(analysis->store, profile->run);
    const bool is_taken = lost > 0 && is_own_code_hit(analysis, profile, &account, lost);
    return account.total_s / MAX_OF(profile->run->ranks, 1) >= limits->least_s
               ? fmax(account.off_cpu + account.off_cpu_marked, is_taken ? lost : 0)
               : (double)NAN;
}

double disturbance_taken(const Analysis *analysis, const Run *run) {
    const double window_s = read_figure(analysis->store, run->id, "pop.runtime");
    const double lost = time_account_window_lost(analysis->store, run);
    const double taken = lost - read_figure(analysis->store, run->id, POP_UNSEEN_WAIT_FIGURE) / window_s;
    DisturbanceLimits limits;
    if (!(taken > 0) || disturbance_shared_cores(analysis, run) || !disturbance_limits(analysis, &limits) ||
        taken < limits.off_cpu_share || window_s < limits.least_s)
        return 0;
    const Profile *profile = profile_load(analysis, run);
    return profile && disturbance_off_cpu(analysis, profile, &limits) >= lost ? taken : 0;
}

void disturbance_note(const Analysis *analysis, const Run *run) {
    if (disturbance_taken(analysis_aside(analysis->store, analysis->arena), run) > 0)
        analysis_caveat(analysis,
                        "Other jobs may have had the cores of run %" PRId64
                        ". What looks like transfer, or waiting in turn, may be time without a core.",
                        run->id);
}

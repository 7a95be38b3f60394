#include "analysis/studies/runtime/disturbance.h"

#include <math.h>
#include <string.h>

#include "analysis/studies/profile/time_account.h"
#include "base/number.h"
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
static bool is_own_code_hit(const Analysis *analysis, const Profile *profile, const TimeAccount *account) {
    const ProfileValues time = profile_values(profile, analysis->store, "time", analysis->arena);
    double own_s = 0;
    for (size_t i = 0; i < profile->entries.count; i++)
        own_s += profile->entries.items[i].class.use == USE_USEFUL ? fmax(time.by_entry[i], 0) : 0;
    return (account->off_cpu + account->off_cpu_marked) * account->total_s >= account->window_lost * own_s / 3;
}

double disturbance_off_cpu(const Analysis *analysis, const Profile *profile, const DisturbanceLimits *limits) {
    const TimeAccount account = time_account(analysis, profile);
    const bool is_taken = account.window_lost > 0 && is_own_code_hit(analysis, profile, &account);
    return account.total_s / MAX_OF(profile->run->ranks, 1) >= limits->least_s
               ? fmax(account.off_cpu + account.off_cpu_marked, is_taken ? account.window_lost : 0)
               : (double)NAN;
}

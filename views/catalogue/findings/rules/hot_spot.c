// The functions that take the time. They may do just what is needed, so this is no loss and has no gain.
#include <string.h>

#include "base/number.h"
#include "base/phrase.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"

enum { NAMED_FUNCTIONS = 3 };
// A function may be nothing but a spin, unless it takes this much longer than all spinning is estimated to.
static const double SPIN_MARGIN = 1.25;

typedef struct {
    size_t top[NAMED_FUNCTIONS]; // entries, the largest first
    size_t count;
} HotEntries;

static HotEntries find_hot(const Profile *profile, const ProfileValues *time, double least_share, double spinning_s) {
    HotEntries hot = {0};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        if (!rule_is_code(entry) || !(profile_share(time, time->by_entry[i]) >= least_share) ||
            time->by_entry[i] < SPIN_MARGIN * spinning_s)
            continue;
        size_t at = hot.count;
        for (; at > 0 && time->by_entry[hot.top[at - 1]] < time->by_entry[i]; at--)
            if (at < NAMED_FUNCTIONS)
                hot.top[at] = hot.top[at - 1];
        if (at < NAMED_FUNCTIONS)
            hot.top[at] = i;
        hot.count += hot.count < NAMED_FUNCTIONS;
    }
    return hot;
}

static void add_rest(const Inquiry *inquiry, const HotEntries *hot, Buffer *out) {
    const ProfileValues *time = &inquiry->paths->time;
    Phrase rest = {.limit = NAMED_FUNCTIONS};
    for (size_t i = 1; i < hot->count; i++)
        phrase_add(&rest, "%s (%s)", rule_region_name(inquiry, hot->top[i]),
                   number_percent(profile_share(time, time->by_entry[hot->top[i]])).text);
    if (hot->count > 1)
        buffer_format(out, " Next %s %s.", hot->count > 2 ? "come" : "comes", phrase_end(&rest, inquiry->aside->arena));
}

// Marked regions hold the time of their functions.
static void add_sampled(const Inquiry *inquiry, size_t top, Buffer *out) {
    const Profile *profile = inquiry->paths->profile;
    const ProfileValues sampled = profile_values(profile, inquiry->aside->store, "sampled_time", inquiry->aside->arena);
    const HotEntries hot = sampled.index == NO_INDEX
                               ? (HotEntries){0}
                               : find_hot(profile, &sampled, rule_threshold(inquiry, "share"), rule_spinning(inquiry));
    if (hot.count && hot.top[0] != top)
        buffer_format(out, " The function with the most samples is %s.", rule_region_name(inquiry, hot.top[0]));
}

// NULL for a function, or a region that the program marked.
static const char *unnamed_words(const Inquiry *inquiry, size_t entry) {
    static const char stripped[] = RULE_UNNAMED;
    const char *name = inquiry->paths->profile->entries.items[entry].region->name;
    if (text_starts(name, stripped))
        return rule_text(inquiry, "Code without symbols in %.*s", (int)(strlen(name) - sizeof stripped),
                         name + strlen(stripped));
    return text_equal(name, ".TAU application") ? "Code that TAU did not instrument" : NULL;
}

static RuleVerdict check(Inquiry *inquiry) {
    if (!inquiry->paths)
        return VERDICT_LACKS_DATA;
    const ProfileValues *time = &inquiry->paths->time;
    const double least = rule_threshold(inquiry, "share"), spinning_s = rule_spinning(inquiry);
    const HotEntries hot = find_hot(inquiry->paths->profile, time, least, spinning_s);
    if (rule_lacks_samples(inquiry)) {
        inquiry->lack = RULE_MORE_SAMPLES;
        return VERDICT_LACKS_DATA;
    }
    inquiry->lack = RULE_SPINS;
    if (hot.count == 0)
        return profile_share(time, SPIN_MARGIN * spinning_s) > least ? VERDICT_LACKS_DATA : VERDICT_BESIDE_THE_POINT;
    const double seconds = time->by_entry[hot.top[0]], share = profile_share(time, seconds);
    const char *unnamed = unnamed_words(inquiry, hot.top[0]), *name = rule_region_name(inquiry, hot.top[0]);
    const char *lead =
        rule_text(inquiry, "%s takes %s of the time", unnamed ? unnamed : name, number_percent(share).text);
    Finding *finding = unnamed ? rule_state(inquiry, FINDING_ADVICE, "%s, and may be one function or many.", lead)
                               : rule_state(inquiry, FINDING_ADVICE, "The hot spot is %s, with %s of the time.", name,
                                            number_percent(share).text);
    Buffer evidence = {0};
    buffer_format(&evidence, "That is %s of the %s that all %s took together.", number_seconds(seconds).text,
                  number_seconds(time->total).text,
                  !inquiry->run->ranks                                   ? "regions"
                  : rule_threads(inquiry) > 1 || inquiry->run->ranks < 2 ? "threads"
                                                                         : "ranks");
    add_rest(inquiry, &hot, &evidence);
    add_sampled(inquiry, hot.top[0], &evidence);
    finding->evidence = buffer_into_arena(&evidence, inquiry->build->arena);
    finding->lead = lead;
    finding->lead_share = rule_share_of_runtime(inquiry, seconds);
    finding->formula = rule_text(inquiry,
                                 "Useful code is named if its exclusive time is at least %g of that of all regions. "
                                 "Whether it could be faster is not known.",
                                 rule_threshold(inquiry, "share"));
    rule_show_region(inquiry, finding, NO_INDEX);
    return VERDICT_CHECKED;
}

const Rule hot_spot_rule = {"hot_spot", "hot spots", "time by region", check};

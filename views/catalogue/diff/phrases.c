#include "views/catalogue/diff/phrases.h"

#include "base/text.h"
#include "views/profile_display.h"

NumberText changes_text(const Change *change, double value) {
    if (change->kind == KIND_COUNTER && !text_equal(change->metric.unit, "count"))
        return number_real(value);
    return change->kind == KIND_POP ? number_percent(value) : profile_text(&change->metric, value);
}

static const char *subject(const Change *change, Arena *arena) {
    const char *prefix = change->metric.origin == ORIGIN_SIMULATED ? "simulated " : "";
    if (changes_is_total(change))
        return arena_format(arena, "total %s%s", prefix, change->metric.name);
    if (changes_is_of_profile(change))
        return arena_format(arena, "%s%s in %s", prefix, change->metric.name, profile_short_name(change->name, arena));
    return arena_format(arena, "%s%s", prefix, change->metric.name);
}

const char *changes_phrase(const Change *change, Arena *arena) {
    static const char *const noises[] = {"; the noise is unknown", ", within the noise", ", beyond the noise"};
    const NumberText before = changes_text(change, change->spread[SIDE_BEFORE].median);
    const NumberText after = changes_text(change, change->spread[SIDE_AFTER].median);
    const char *what = subject(change, arena);
    switch (change->status) {
    case CHANGE_SAME:
        return arena_format(arena, "%s stayed at %s", what, after.text);
    case CHANGE_NEW:
        return arena_format(arena, "%s is new, at %s", what, after.text);
    case CHANGE_GONE:
        return arena_format(arena, "%s is gone; it was %s", what, before.text);
    case CHANGE_UNMATCHED:
        return arena_format(arena, "%s is known only %s", what, change->known[SIDE_AFTER] ? "after" : "before");
    default:
        return arena_format(
            arena, "%s %s%s from %s to %s%s", what, change->status == CHANGE_HIGHER ? "rose" : "fell",
            isnan(change->relative) ? "" : arena_format(arena, " %s", number_percent(fabs(change->relative)).text),
            before.text, after.text, noises[change->noise]);
    }
}

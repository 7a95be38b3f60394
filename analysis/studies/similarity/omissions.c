#include "analysis/studies/similarity/omissions.h"

#include "base/text.h"

const OmissionWords omission_reasons[OMITTED_REASON_COUNT] = {
    {"excluded", "Left out on request", "--exclude names it"},
    {"negative", "Left out as negative or wrapped", "its count is below zero, as multiplexing can make it"},
    {"wrapped", "Left out as negative or wrapped", "its count is at least 2^63: the counter went backwards"},
    {"unstable", "Left out as unstable across repeats", "its standard deviation over repeats is above half its mean"},
    {"dead", "Left out as dead, giving no count", "it gave no count, or its pass counted no cycle or instruction"},
    {"software", "Software events are left out", "the kernel counts it, not the processor"},
};

Omission *omissions_add(Omissions *omissions, Arena *arena, const char *event, OmissionReason reason, const Run *run) {
    Buffer key = {0};
    buffer_add_char(&key, (char)('0' + reason));
    buffer_add(&key, event);
    const size_t index = names_add(&omissions->keys, arena, buffer_text(&key));
    buffer_free(&key);
    if (index == omissions->list.count)
        ARENA_PUSH(arena, &omissions->list, (Omission){omissions->keys.items[index] + 1, reason, run});
    Omission *omission = &omissions->list.items[index];
    omission->run_count += omission->last != run;
    omission->last = run;
    return omission;
}

static void add_runs(Buffer *out, const Omission *omission) {
    if (omission->run_count > 2)
        buffer_format(out, "%s and %zu others", omission->first->label, omission->run_count - 1);
    else if (omission->run_count == 2)
        buffer_format(out, "%s and %s", omission->first->label, omission->last->label);
    else
        buffer_add(out, omission->first->label);
}

// Reasons that share a note give the same text, which is kept once.
static void add_note(const Analysis *analysis, const Omissions *omissions, OmissionReason reason) {
    enum { LISTED_LIMIT = 4 };
    Buffer items = {0};
    size_t count = 0;
    for (size_t i = 0; i < omissions->list.count; i++) {
        const Omission *omission = &omissions->list.items[i];
        if (!text_equal(omission_reasons[omission->reason].note, omission_reasons[reason].note) ||
            count++ >= LISTED_LIMIT)
            continue;
        buffer_separate(&items, ", ");
        buffer_add(&items, omission->event);
        if (reason != OMITTED_EXCLUDED && reason != OMITTED_SOFTWARE) {
            buffer_add(&items, " of ");
            add_runs(&items, omission);
        }
    }
    if (count > LISTED_LIMIT)
        buffer_format(&items, " and %zu more; `angles --left-out` lists them", count - LISTED_LIMIT);
    if (count)
        analysis_caveat(analysis, "%s: %s.", omission_reasons[reason].note, buffer_text(&items));
    buffer_free(&items);
}

void omissions_add_notes(const Analysis *analysis, const Omissions *omissions) {
    for (int reason = 0; reason < OMITTED_REASON_COUNT; reason++)
        add_note(analysis, omissions, (OmissionReason)reason);
}

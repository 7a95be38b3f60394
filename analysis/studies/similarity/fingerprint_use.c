// What studies do with a loaded set, and with the labels of its runs.
#include "analysis/studies/similarity/fingerprint.h"
#include "base/phrase.h"

enum { DROPPED_NAME_LIMIT = 4, NOTE_NAME_LIMIT = 12 };

void fingerprint_drop(const Analysis *analysis, FingerprintSet *set, const bool *dropped, const char *reason) {
    Phrase names = {DROPPED_NAME_LIMIT};
    for (size_t i = 0; i < set->prints.count; i++)
        if (dropped[i])
            phrase_add(&names, "%s", set->prints.items[i].run->label);
        else
            set->prints.items[i - names.count] = set->prints.items[i];
    set->prints.count -= names.count;
    if (names.count)
        analysis_caveat(analysis, "Left out, %s: %s.", reason, phrase_end(&names, analysis->arena));
}

bool fingerprint_check_count(const Analysis *analysis, size_t count) {
    return count <= FINGERPRINT_PAIRWISE_LIMIT ||
           error_set(analysis->error, "%zu fingerprints exceed this view's limit of %d; narrow the scope", count,
                     FINGERPRINT_PAIRWISE_LIMIT);
}

int64_t fingerprint_newest_id(const Fingerprint *print) {
    int64_t id = 0;
    for (size_t i = 0; i < print->repeats.count; i++)
        id = MAX_OF(id, print->repeats.items[i].run->id);
    return id;
}

void fingerprint_add_runs(const Fingerprint *print, RunList *runs, Arena *arena) {
    for (size_t i = 0; i < print->repeats.count; i++)
        ARENA_PUSH(arena, runs, *print->repeats.items[i].run);
}

const char *labels_phrase(const LabelList *labels, size_t limit, Arena *arena) {
    return phrase_of_names(labels->items, labels->count, labels->count - 1 == limit ? labels->count : limit, arena);
}

const char *labels_joined(const LabelList *labels, Arena *arena) {
    Buffer text = {0};
    for (size_t i = 0; i < labels->count; i++)
        buffer_format(&text, "%s%s", i ? ", " : "", labels->items[i]);
    return buffer_into_arena(&text, arena);
}

void labels_note(const Analysis *analysis, const char *text, const LabelList *labels) {
    if (labels->count)
        analysis_caveat(analysis, "%s: %s.", text, labels_phrase(labels, NOTE_NAME_LIMIT, analysis->arena));
}

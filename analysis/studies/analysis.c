#include "analysis/studies/analysis.h"

#include "base/text.h"

Analysis *analysis_aside(Store *store, Arena *arena) {
    Analysis *analysis = ARENA_NEW(arena, Analysis, 1);
    *analysis = (Analysis){store, arena, ARENA_NEW(arena, Error, 1), ARENA_NEW(arena, Names, 1)};
    return analysis;
}

void analysis_caveat(const Analysis *analysis, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    names_add(analysis->caveats, analysis->arena, arena_vformat(analysis->arena, format, arguments));
    va_end(arguments);
}

void analysis_gather(SharedCaveats *shared, Arena *arena, const char *holder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t index = names_add(&shared->texts, arena, arena_vformat(arena, format, arguments));
    va_end(arguments);
    if (index == shared->holders.count)
        ARENA_PUSH(arena, &shared->holders, (CaveatHolders){.first = holder});
    CaveatHolders *holders = &shared->holders.items[index];
    if (++holders->count == 2)
        holders->second = holder;
}

void analysis_note_shared(const Analysis *analysis, const SharedCaveats *shared, size_t holder_count) {
    enum { NOTE_LIMIT = 40 };
    for (size_t i = 0; i < MIN_OF(shared->holders.count, (size_t)NOTE_LIMIT); i++) {
        const CaveatHolders *holders = &shared->holders.items[i];
        const char *text = shared->texts.items[i];
        if (holders->count >= holder_count)
            analysis_caveat(analysis, "%s", text);
        else if (holders->count > 2)
            analysis_caveat(analysis, "%s and %zu others: %s", holders->first, holders->count - 1, text);
        else
            analysis_caveat(analysis, "%s%s%s: %s", holders->first, holders->second ? " and " : "",
                            holders->second ? holders->second : "", text);
    }
    if (shared->holders.count > NOTE_LIMIT)
        analysis_caveat(analysis, "%zu more notes are in the runs' summaries.", shared->holders.count - NOTE_LIMIT);
}

void analysis_note_runs(const Analysis *analysis, const Run *runs, size_t count, const char *topic) {
    Arena *arena = analysis->arena;
    SharedCaveats shared = {0};
    for (const Run *run = runs; run < runs + count; run++) {
        if (run->status != RUN_COMPLETE)
            analysis_gather(&shared, arena, run->label,
                            run->status == RUN_PARTIAL ? "The run is partial: its numbers cover only what was saved."
                                                       : "The program failed, so its numbers may mislead.");
        const NoteList notes = run_has(run, "notes") ? read_notes(analysis->store, arena, run->id) : (NoteList){0};
        for (size_t i = 0; i < notes.count; i++)
            if (!topic || !*notes.items[i].topic || text_equal(notes.items[i].topic, topic))
                analysis_gather(&shared, arena, run->label, "%s", notes.items[i].text);
    }
    analysis_note_shared(analysis, &shared, count);
}

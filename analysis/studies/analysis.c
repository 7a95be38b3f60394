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

typedef struct {
    const char *first, *second;
    size_t count;
} Holders;

typedef struct {
    Names texts;
    LIST(Holders) holders;
} Caveats;

static void add_caveat(Caveats *caveats, Arena *arena, const Run *run, const char *text) {
    const size_t index = names_add(&caveats->texts, arena, text);
    if (index == caveats->holders.count)
        ARENA_PUSH(arena, &caveats->holders, (Holders){.first = run->label});
    Holders *holders = &caveats->holders.items[index];
    if (++holders->count == 2)
        holders->second = run->label;
}

void analysis_note_runs(const Analysis *analysis, const Run *runs, size_t count, const char *topic) {
    enum { NOTE_LIMIT = 40 };
    Arena *arena = analysis->arena;
    Caveats caveats = {0};
    for (const Run *run = runs; run < runs + count; run++) {
        if (run->status != RUN_COMPLETE)
            add_caveat(&caveats, arena, run,
                       run->status == RUN_PARTIAL ? "The run is partial: its numbers cover only what was saved."
                                                  : "The program failed, so its numbers may mislead.");
        const NoteList notes = run_has(run, "notes") ? read_notes(analysis->store, arena, run->id) : (NoteList){0};
        for (size_t i = 0; i < notes.count; i++)
            if (!topic || !*notes.items[i].topic || text_equal(notes.items[i].topic, topic))
                add_caveat(&caveats, arena, run, notes.items[i].text);
    }
    for (size_t i = 0; i < MIN_OF(caveats.holders.count, (size_t)NOTE_LIMIT); i++) {
        const Holders *holders = &caveats.holders.items[i];
        const char *text = caveats.texts.items[i];
        if (holders->count >= count)
            analysis_caveat(analysis, "%s", text);
        else if (holders->count > 2)
            analysis_caveat(analysis, "%s and %zu others: %s", holders->first, holders->count - 1, text);
        else
            analysis_caveat(analysis, "%s%s%s: %s", holders->first, holders->second ? " and " : "",
                            holders->second ? holders->second : "", text);
    }
    if (caveats.holders.count > NOTE_LIMIT)
        analysis_caveat(analysis, "%zu more notes are in the runs' summaries.", caveats.holders.count - NOTE_LIMIT);
}

#include "collectors/counters/survey.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "collectors/counters/events.h"

static char *run_survey(const char *request, Arena *arena) {
    char *program = files_installed("perfkin-survey");
    if (!program)
        return NULL;
    const char *directory = arena_slice(arena, program, (size_t)(files_base_name(program) - program));
    char *text = spawn_output(SPAWN_WORDS(program, directory, request), arena);
    free(program);
    return text;
}

bool survey_events(const char *options, const Words *events, Arena *arena, Answer *answer) {
    const char *text = run_survey(arena_format(arena, "%s%s", options, events_request(events, arena)), arena);
    return text && answer_parse(text, events->count, arena, answer);
}

bool survey_default_events(Arena *arena, Answer *answer) {
    Words events = {0};
    const bool ok = events_parse("default", &events, &(Error){0}) && survey_events("", &events, arena, answer);
    words_free(&events);
    return ok;
}

void survey_list(Arena *arena, Words *events) {
    for (char *rest = run_survey(NULL, arena); rest;) {
        const char *name = strsep(&rest, "\n");
        if (*name && events_check_name(name, &(Error){0}))
            words_add(events, name);
    }
}

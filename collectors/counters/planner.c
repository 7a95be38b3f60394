#include "collectors/counters/planner.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "base/text.h"
#include "collectors/counters/events.h"
#include "collectors/counters/survey.h"
#include "store/dictionary/concept.h"
#include "store/dictionary/work_rules.h"

// How many events one survey is offered: at first a few more than are likely to fit.
enum { SPARE_OFFER = 3, LATER_OFFER = 24 };
// How many different events, their unit masks aside, must be refused in a row for a pass to be taken as full.
enum { REFUSALS_AT_FULL_SIZE = 2, REFUSALS_AT_ANY_SIZE = 24 };

typedef struct {
    const char *name;
    bool is_named, is_settled;
    size_t order, family, rank; // its place in the list, its event without the unit mask, and its place among those
    double position;
} PlannedEvent;

typedef struct {
    Arena *arena;
    Schedule *schedule;
    const char *options; // of each request
    LIST(PlannedEvent) waiting;
    size_t full_size; // of the last pass that nothing more fitted into
} Planner;

static void leave_out(Planner *planner, const char *name, const char *reason) {
    ARENA_PUSH(planner->arena, &planner->schedule->left_out, (Uncounted){name, reason});
}

static void add_named(Planner *planner, const char *name) {
    ARENA_PUSH(planner->arena, &planner->waiting, (PlannedEvent){arena_text(planner->arena, name), .is_named = true});
}

static int compare_positions(const void *left, const void *right) {
    const PlannedEvent *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position) : COMPARE(a->order, b->order);
}

static const char *family_of(const char *event, Arena *arena) {
    const char *key = concept_normalise(event, arena).key;
    return arena_slice(arena, key, strcspn(key, ":"));
}

// The unit masks of one event often share a register, as off-core responses do. Left side by side they would end up in
// passes of their own, so each event's masks are spread evenly over the list.
static void spread_families(PlannedEvent *candidates, size_t count, Arena *arena) {
    Names families = {0};
    size_t *sizes = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        candidates[i].order = i;
        candidates[i].family = names_add(&families, arena, family_of(candidates[i].name, arena));
        candidates[i].rank = sizes[candidates[i].family]++;
    }
    for (size_t i = 0; i < count; i++)
        candidates[i].position = ((double)candidates[i].rank + (double)candidates[i].family / (double)families.count) /
                                 (double)sizes[candidates[i].family];
    if (count)
        qsort(candidates, count, sizeof *candidates, compare_positions);
}

// Why a set has no members.
static const char *explain_emptiness(const char *set, Arena *arena) {
    Answer answer;
    if (survey_events("", &(Words){0}, arena, &answer) && answer.items[COUNTING_CYCLES_LINE].state == COUNTING_FAILED)
        return answer.items[COUNTING_CYCLES_LINE].reason;
    if (text_equal(set, EVENTS_ROOFLINE))
        return "work.rules knows none of the node's events as FLOPs; declare them with perfkin_work";
    return text_equal(set, CONCEPT_ALL) ? "no events are known here" : "none of the node's events is in such a group";
}

// Marks the listed events that lie within a group. False if there are none.
static bool choose_group(const char *group, const char *const *paths, size_t count, bool *is_chosen) {
    bool is_group = false;
    for (size_t i = 0; i < count; i++)
        if (paths[i] && concept_is_within(paths[i], group))
            is_group = is_chosen[i] = true;
    return is_group;
}

// Marks the listed events that work.rules would turn into FLOPs and bytes.
static bool choose_roofline(Planner *planner, const Words *listed, bool *is_chosen, Error *error) {
    Arena *arena = planner->arena;
    const Dictionary *rules = work_rules_load(arena, error);
    WorkTerms terms;
    if (!rules || !work_rules_choose(rules, (const char *const *)listed->items, listed->count, arena, &terms, error))
        return false;
    for (size_t i = 0; i < terms.count; i++)
        is_chosen[terms.items[i].event] = true;
    if (!terms.count || terms.items[0].quantity > TERM_FLOPS)
        leave_out(planner, EVENTS_ROOFLINE, explain_emptiness(EVENTS_ROOFLINE, arena));
    return true;
}

// Whether no event that is waiting already is this one in another spelling.
static bool is_new(Names *seen, const char *event, Arena *arena) {
    const size_t count = seen->count;
    return names_add(seen, arena, concept_normalise(event, arena).key) == count;
}

static void add_members(Planner *planner, const Words *listed, const bool *is_chosen) {
    Arena *arena = planner->arena;
    Names seen = {0};
    const size_t named_count = planner->waiting.count;
    for (size_t i = 0; i < named_count; i++)
        for (char *rest = arena_text(arena, planner->waiting.items[i].name); rest;)
            is_new(&seen, strsep(&rest, "|"), arena);
    for (size_t i = 0; i < listed->count; i++)
        if (is_chosen[i] && is_new(&seen, listed->items[i], arena))
            ARENA_PUSH(arena, &planner->waiting, (PlannedEvent){arena_text(arena, listed->items[i])});
    if (planner->waiting.count)
        spread_families(planner->waiting.items + named_count, planner->waiting.count - named_count, arena);
}

static bool gather(Planner *planner, const Words *wanted, Error *error) {
    Arena *arena = planner->arena;
    Words listed = {0};
    Concepts concepts = {0};
    if (events_may_have_sets(wanted)) {
        if (!concept_load(&concepts, arena, error))
            return false;
        survey_list(arena, &listed);
    }
    const char **paths = ARENA_NEW(arena, const char *, listed.count);
    bool *is_chosen = ARENA_NEW(arena, bool, listed.count);
    for (size_t i = 0; i < listed.count; i++) {
        const char *key = concept_normalise(listed.items[i], arena).key;
        paths[i] = concept_role(&concepts, key) == EVENT_SOFTWARE ? NULL : concept_of(&concepts, key);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < wanted->count; i++) {
        const char *word = arena_text(arena, wanted->items[i]);
        if (text_equal(word, EVENTS_ROOFLINE)) {
            ok = choose_roofline(planner, &listed, is_chosen, error);
            continue;
        }
        if (events_may_be_set(word) && choose_group(word, paths, listed.count, is_chosen))
            continue;
        if (events_may_be_set(word) && (text_equal(word, CONCEPT_ALL) || strchr(word, '/')))
            leave_out(planner, word, explain_emptiness(word, arena));
        else
            add_named(planner, word);
    }
    add_members(planner, &listed, is_chosen);
    words_free(&listed);
    return ok;
}

// A pass in the making.
typedef struct {
    EventList events;
    Words counted; // without those that take no counter: software events, and named ones that fail
    Names refused; // the families that did not fit, since the last event that did
} PassDraft;

static void settle(Planner *planner, PassDraft *draft, PlannedEvent *candidate, const AnswerLine *line,
                   const char *cycles) {
    if (line->state == COUNTING_DEFERRED) {
        names_add(&draft->refused, planner->arena, family_of(candidate->name, planner->arena));
        return;
    }
    if (line->state == COUNTING_HARDWARE)
        draft->refused = (Names){0};
    candidate->is_settled = true;
    if (!candidate->is_named && line->state == COUNTING_FAILED) {
        leave_out(planner, candidate->name, line->reason);
    } else if (candidate->is_named || !text_equal(line->name, cycles)) { // every pass has the cycles anyway
        ARENA_PUSH(planner->arena, &draft->events, candidate->name);
        if (line->state == COUNTING_HARDWARE)
            words_add(&draft->counted, candidate->name);
    }
}

// False if the survey died, which one bad event can cause.
static bool offer(Planner *planner, PassDraft *draft, PlannedEvent *candidates, size_t count) {
    Words request = {0};
    words_add_all(&request, &draft->counted);
    const size_t first_line = COUNTING_FIRST_EVENT_LINE + request.count;
    for (size_t i = 0; i < count; i++)
        words_add(&request, candidates[i].name);
    Answer answer;
    const bool ok = survey_events(planner->options, &request, planner->arena, &answer);
    for (size_t i = 0; ok && i < count; i++)
        settle(planner, draft, &candidates[i], &answer.items[first_line + i], answer.items[COUNTING_CYCLES_LINE].name);
    words_free(&request);
    return ok;
}

static void offer_with_care(Planner *planner, PassDraft *draft, PlannedEvent *candidates, size_t count) {
    if (offer(planner, draft, candidates, count))
        return;
    for (size_t i = 0; i < count; i++) {
        if (offer(planner, draft, &candidates[i], 1))
            continue;
        candidates[i].is_settled = true;
        leave_out(planner, candidates[i].name, "trying it crashed or hung the counter library");
    }
}

// Trying every event for every pass would take minutes. Even so the first pass meets all named events, since those
// that take no counter belong there.
static bool is_full(const Planner *planner, const PassDraft *draft, const PlannedEvent *next) {
    if (!planner->schedule->passes.count && next->is_named)
        return false;
    const bool has_full_size = planner->full_size && draft->counted.count >= planner->full_size;
    return draft->refused.count >= (has_full_size ? REFUSALS_AT_FULL_SIZE : REFUSALS_AT_ANY_SIZE);
}

// First fit. What did not fit is first in line for the next pass.
static void plan_pass(Planner *planner) {
    PassDraft draft = {0};
    const size_t count = planner->waiting.count;
    size_t at = 0, kept = 0;
    while (at < count && !is_full(planner, &draft, &planner->waiting.items[at])) {
        const bool is_nearly_full = planner->full_size && draft.counted.count >= planner->full_size;
        const size_t most = !at ? planner->full_size + SPARE_OFFER : is_nearly_full ? SPARE_OFFER : LATER_OFFER;
        const size_t size = MIN_OF(most, count - at);
        offer_with_care(planner, &draft, planner->waiting.items + at, size);
        at += size;
    }
    if (at == count || draft.refused.count >= REFUSALS_AT_ANY_SIZE)
        planner->full_size = draft.counted.count;
    for (size_t i = 0; i < count; i++)
        if (!planner->waiting.items[i].is_settled)
            planner->waiting.items[kept++] = planner->waiting.items[i];
    planner->waiting.count = kept;
    if (kept == count)
        leave_out(planner, planner->waiting.items[--planner->waiting.count].name, "it fits into no pass");
    if (draft.events.count)
        ARENA_PUSH(planner->arena, &planner->schedule->passes, draft.events);
    words_free(&draft.counted);
}

bool planner_plan(const Words *wanted, bool multiplexes, Arena *arena, Schedule *schedule, Error *error) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    *schedule = (Schedule){.host = arena_text(arena, host)};
    Planner planner = {arena, schedule, multiplexes ? COUNTING_MULTIPLEX "," : ""};
    if (!gather(&planner, wanted, error))
        return false;
    while (planner.waiting.count)
        plan_pass(&planner);
    return true;
}

void planner_write(const Schedule *schedule, Buffer *out) {
    buffer_format(out, "host\t%s\n", schedule->host);
    for (size_t i = 0; i < schedule->passes.count; i++) {
        buffer_add(out, "pass");
        for (size_t k = 0; k < schedule->passes.items[i].count; k++)
            buffer_format(out, "\t%s", schedule->passes.items[i].items[k]);
        buffer_add_char(out, '\n');
    }
    for (size_t i = 0; i < schedule->left_out.count; i++)
        buffer_format(out, "out\t%s\t%s\n", schedule->left_out.items[i].name, schedule->left_out.items[i].reason);
}

void planner_read(const char *text, Arena *arena, Schedule *schedule) {
    *schedule = (Schedule){.host = ""};
    for (char *rest = arena_text(arena, text); rest;) {
        char *line = strsep(&rest, "\n");
        const char *kind = strsep(&line, "\t");
        if (line && text_equal(kind, "host")) {
            schedule->host = line;
        } else if (line && text_equal(kind, "out")) {
            const char *name = strsep(&line, "\t");
            ARENA_PUSH(arena, &schedule->left_out, (Uncounted){name, line ? line : ""});
        } else if (line && text_equal(kind, "pass")) {
            EventList events = {0};
            while (line)
                ARENA_PUSH(arena, &events, strsep(&line, "\t"));
            ARENA_PUSH(arena, &schedule->passes, events);
        }
    }
}

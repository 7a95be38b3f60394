#include "collectors/counters/event_totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

typedef struct {
    const Process *process;
    const char *answer;    // "" if it has none
    const char *ancestors; // their ids, from the nearest; NULL unless it has begun to count
    bool is_program, is_added;
    bool is_above_program;
} TreeProcess;

// A process is known by its host and pid, since an exec leaves two files for it.
typedef struct {
    Names keys;
    LIST(TreeProcess) members;
    Arena *arena;
} ProcessTree;

static const char *key_of(const ProcessTree *family, const Process *process, int pid) {
    return arena_format(family->arena, "%d %.*s", pid, (int)sizeof process->header->host, process->header->host);
}

static void add_member(ProcessTree *family, const Process *process, bool is_program) {
    const Section *section = spool_section(process, COUNTING_SPOOL_ANSWER, SPOOL_NO_THREAD);
    const size_t index = names_add(&family->keys, family->arena, key_of(family, process, process->header->pid));
    if (index == family->members.count)
        ARENA_PUSH(family->arena, &family->members, (TreeProcess){process, ""});
    TreeProcess *member = &family->members.items[index];
    const Section *begun = spool_section(process, COUNTING_SPOOL_BEGUN, SPOOL_NO_THREAD);
    if (begun)
        member->ancestors = spool_text(begun);
    member->is_program |= is_program;
    if (is_program && !process->is_replaced)
        member->process = process;
    if (section)
        member->answer = spool_text(section);
}

// The nearest ancestor that has left a spool.
static TreeProcess *parent_of(const ProcessTree *family, const TreeProcess *member) {
    char *rest = (char *)(member->ancestors ? member->ancestors : "");
    for (int id = member->process->header->parent_pid; id > 0; id = (int)strtol(rest, &rest, 10)) {
        const size_t parent = names_find(&family->keys, key_of(family, member->process, id));
        if (parent != NO_INDEX)
            return &family->members.items[parent];
    }
    return NULL;
}

// Counts include those of children. So a process is covered by its oldest counting ancestor within the program;
// and failing that by itself, or if it was forked by the nearest that counted.
static TreeProcess *counter_of(const ProcessTree *family, TreeProcess *member) {
    TreeProcess *found = NULL;
    for (size_t depth = 0; member && depth < family->members.count; depth++, member = parent_of(family, member))
        if (member->ancestors && (!found || member->is_program || member->is_added))
            found = member;
    return found;
}

// Without MPI, a process that is too short to be a location is still part of the program, unless it only wraps that.
static void adopt_short_processes(const ProcessTree *family, size_t program_count) {
    TreeProcess *members = family->members.items;
    for (size_t i = 0; i < program_count; i++)
        for (TreeProcess *above = &members[i]; (above = parent_of(family, above)) && !above->is_above_program;)
            above->is_above_program = true;
    for (size_t i = program_count; i < family->members.count; i++)
        members[i].is_program = members[i].process->rank >= 0 && *members[i].answer && !members[i].is_above_program;
}

// One that has none of its own takes its rank's first.
static size_t location_of(const Spool *spool, const Process *process) {
    const Process *first = spool->processes.items, *end = first + spool->processes.count;
    if (process >= first && process < end)
        return process->first_location;
    while (first + 1 < end && first->rank != process->rank)
        first++;
    return first->first_location;
}

static void add_line(CountedEvent *event, const AnswerLine *line, size_t location, Arena *arena) {
    if (!event->name)
        *event = (CountedEvent){line->state, line->name, line->reason};
    else if (event->state == COUNTING_FAILED)
        return;
    const char *reason = line->state == COUNTING_FAILED ? line->reason : NULL;
    if (line->state == COUNTING_DEFERRED)
        reason =
            "the node that ran the program had too few free counters; it is unlike the one that planned the passes";
    else if (!reason && !text_equal(event->name, line->name))
        reason = "the ranks ran on processors with different events";
    // A caveat on one rank holds for the sum.
    if (!reason && line->state != COUNTING_FAILED && line->reason[0] && !strstr(event->reason, COUNTING_ONE_KIND))
        event->reason = line->reason;
    event->total += line->count;
    ARENA_PUSH(arena, &event->shares, (ProcessCount){location, line->count});
    if (reason)
        *event = (CountedEvent){COUNTING_FAILED, event->name, reason, NAN};
}

bool event_totals_is_exact(const CountedEvent *event) {
    return event->state == COUNTING_HARDWARE && !strstr(event->reason, COUNTING_ESTIMATED) &&
           !strstr(event->reason, COUNTING_ONE_KIND);
}

const CountedEvent *event_totals_of(const Spool *spool, size_t event_count, Arena *arena) {
    ProcessTree family = {.arena = arena};
    for (size_t i = 0; i < spool->processes.count; i++)
        add_member(&family, &spool->processes.items[i], true);
    const size_t program_count = family.members.count;
    for (size_t i = 0; i < spool->bystanders.count; i++)
        add_member(&family, &spool->bystanders.items[i], false);
    adopt_short_processes(&family, program_count);
    CountedEvent *totals = NULL;
    for (TreeProcess *member = family.members.items; member < family.members.items + family.members.count; member++) {
        TreeProcess *counter = member->is_program ? counter_of(&family, member) : NULL;
        Answer answer;
        if (!counter) // a shell, or a bystander
            continue;
        if (!answer_parse(counter->answer, event_count, arena, &answer))
            return NULL;
        totals = totals ? totals : ARENA_NEW(arena, CountedEvent, answer.count);
        for (size_t line = 0; !counter->is_added && line < answer.count; line++)
            add_line(&totals[line], &answer.items[line], location_of(spool, member->process), arena);
        counter->is_added = true;
    }
    return totals;
}

#include "collectors/counters/event_totals.h"

#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

typedef struct {
    const Process *process;
    const char *answer; // "" if it has none
    bool has_begun, is_program, is_added;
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
    member->has_begun |= spool_section(process, COUNTING_SPOOL_BEGUN, SPOOL_NO_THREAD) != NULL;
    member->is_program |= is_program;
    if (is_program && !process->is_replaced)
        member->process = process;
    if (section)
        member->answer = spool_text(section);
}

// Counts include those of children. So a process is covered by its oldest counting ancestor within the program;
// and failing that by itself, or if it was forked by the nearest that counted.
static TreeProcess *counter_of(const ProcessTree *family, TreeProcess *member) {
    TreeProcess *found = NULL;
    for (size_t depth = 0; member && depth < family->members.count; depth++) {
        if (member->has_begun && (!found || member->is_program))
            found = member;
        const Process *process = member->process;
        const size_t parent = names_find(&family->keys, key_of(family, process, process->header->parent_pid));
        member = parent == NO_INDEX ? NULL : &family->members.items[parent];
    }
    return found;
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
    CountedEvent *totals = NULL;
    for (size_t i = 0; i < program_count; i++) {
        TreeProcess *counter = counter_of(&family, &family.members.items[i]);
        Answer answer;
        if (!counter) // a shell
            continue;
        if (!answer_parse(counter->answer, event_count, arena, &answer))
            return NULL;
        totals = totals ? totals : ARENA_NEW(arena, CountedEvent, answer.count);
        for (size_t line = 0; !counter->is_added && line < answer.count; line++)
            add_line(&totals[line], &answer.items[line], family.members.items[i].process->first_location, arena);
        counter->is_added = true;
    }
    return totals;
}

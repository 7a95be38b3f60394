#include "analysis/studies/runtime/endings.h"

#include <math.h>

#include "base/text.h"
#include "store/datasets/endings.h"
#include "store/datasets/replay.h"

static void add_member(Endings *endings, const EndingRow *row, Arena *arena) {
    const bool has_exited = row->has_exited && !*row->call;
    size_t at = 0;
    while (at < endings->groups.count && !(text_equal(endings->groups.items[at].call, row->call) &&
                                           endings->groups.items[at].has_exited == has_exited))
        at++;
    if (at == endings->groups.count)
        ARENA_PUSH(arena, &endings->groups, (EndingGroup){row->call, has_exited, .shortest_s = row->call_s});
    EndingGroup *group = &endings->groups.items[at];
    ARENA_PUSH(arena, &group->members, endings->is_by_thread ? row->thread : row->rank);
    group->shortest_s = fmin(group->shortest_s, row->call_s);
    group->longest_s = fmax(group->longest_s, row->call_s);
    group->is_polling |= row->is_polling;
    endings->member_count++;
    endings->is_cut_off |= !has_exited;
    endings->open_s = fmax(endings->open_s, row->call_s);
}

// The callers are those of the whole run. One is certain if all others together are too brief for any open call.
static void add_callers(const Analysis *analysis, const Run *run, Endings *endings) {
    LIST(CallerRow) callers;
    DATASET_READ(analysis->store, analysis->arena, run->id, &callers_dataset, &callers);
    for (size_t i = 0; i < endings->groups.count; i++) {
        EndingGroup *group = &endings->groups.items[i];
        const CallerRow *top = NULL;
        double total_s = 0;
        for (const CallerRow *row = callers.items; row < callers.items + callers.count; row++) {
            if (!text_equal(row->call, group->call))
                continue;
            total_s += row->time_s;
            top = top && top->time_s >= row->time_s ? top : row;
        }
        if (top && top->caller[0] != '(' && total_s - top->time_s < group->shortest_s / 2)
            group->caller = top->caller;
    }
}

static int compare_groups(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const EndingGroup *)right)->members.count, ((const EndingGroup *)left)->members.count);
}

Endings endings_read(const Analysis *analysis, const Run *run) {
    Endings endings = {.is_by_thread = run->ranks < 2};
    if (!run_has(run, endings_dataset.name))
        return endings;
    LIST(EndingRow) rows;
    DATASET_READ(analysis->store, analysis->arena, run->id, &endings_dataset, &rows);
    for (size_t i = 0; i < rows.count;) {
        // A rank is where its longest MPI call is, or else its first thread.
        const EndingRow *chosen = &rows.items[i];
        for (i++; !endings.is_by_thread && i < rows.count && rows.items[i].rank == chosen->rank; i++)
            if (rows.items[i].is_mpi && (!chosen->is_mpi || rows.items[i].call_s > chosen->call_s))
                chosen = &rows.items[i];
        if (!text_equal(chosen->call, "(idle)") || !endings.is_by_thread)
            add_member(&endings, chosen, analysis->arena);
    }
    memory_sort(endings.groups.items, endings.groups.count, sizeof(EndingGroup), compare_groups, NULL);
    add_callers(analysis, run, &endings);
    return endings;
}

#include "store/datasets/communicators.h"

#include <stdlib.h>

#include "base/text.h"

void communicators_add_operation(CommunicatorOperations *sums, const CommunicatorOperation *operation, Arena *arena) {
    size_t at = 0;
    while (at < sums->count && !text_equal(sums->items[at].name, operation->name))
        at++;
    if (at == sums->count)
        ARENA_PUSH(arena, sums, (CommunicatorOperation){operation->name});
    sums->items[at].calls += operation->calls;
    sums->items[at].time_s += operation->time_s;
    sums->items[at].bytes_sent += operation->bytes_sent;
}

void communicators_write(Sink *sink, const CommunicatorGroups *groups) {
    if (!groups->count)
        return;
    LIST(CommunicatorMember) members = {0};
    CommunicatorOperations operations = {0};
    for (size_t group = 0; group < groups->count; group++) {
        for (size_t i = 0; i < groups->items[group].members.count; i++) {
            LIST_PUSH(&members, groups->items[group].members.items[i]);
            members.items[members.count - 1].group = group;
        }
        for (size_t i = 0; i < groups->items[group].operations.count; i++) {
            LIST_PUSH(&operations, groups->items[group].operations.items[i]);
            operations.items[operations.count - 1].group = group;
        }
    }
    dataset_write(sink, &communicators_dataset, groups->items, groups->count);
    dataset_write(sink, &communicator_members_dataset, members.items, members.count);
    if (operations.count)
        dataset_write(sink, &communicator_operations_dataset, operations.items, operations.count);
    free(members.items);
    free(operations.items);
}

CommunicatorGroups communicators_read(Store *store, Arena *arena, const Run *run) {
    CommunicatorGroups groups;
    LIST(CommunicatorMember) members;
    CommunicatorOperations operations;
    DATASET_READ(store, arena, run->id, &communicators_dataset, &groups);
    DATASET_READ(store, arena, run->id, &communicator_members_dataset, &members);
    DATASET_READ(store, arena, run->id, &communicator_operations_dataset, &operations);
    // Numbered anew, so that a damaged store cannot leave gaps.
    for (size_t i = 0, number = 0, stored = 0; i < groups.count; i++) {
        CommunicatorGroup *group = &groups.items[i];
        number += i && group->family != stored;
        stored = group->family;
        group->family = number;
        group->parent_family = group->parent_family < number ? group->parent_family : NO_INDEX;
    }
    for (const CommunicatorMember *member = members.items; member < members.items + members.count; member++)
        if (member->group < groups.count && member->rank >= 0 && member->rank < run->ranks)
            ARENA_PUSH(arena, &groups.items[member->group].members, *member);
    for (size_t i = 0; i < operations.count; i++)
        if (operations.items[i].group < groups.count)
            ARENA_PUSH(arena, &groups.items[operations.items[i].group].operations, operations.items[i]);
    return groups;
}

#include "collectors/record/readers/groups.h"

#include <stdlib.h>

#include "analysis/replay/pool.h"
#include "base/map.h"

typedef struct {
    Arena *arena;
    size_t process_count;
    JoinedGroups groups;
    Map by_key;                // a group's index
    Map by_birth;              // a GroupIndices
    LIST(uint8_t *) occupants; // by family: a bit for each process; NULL if it takes no more groups
} GroupJoiner;

static const TrafficGroup *record_of(const JoinedGroup *group) {
    return group->members.items[0].record;
}

static size_t add_group(GroupJoiner *joining, const TrafficGroup *record, size_t parent) {
    size_t *index = ARENA_NEW(joining->arena, size_t, 1);
    *index = joining->groups.all.count;
    ARENA_PUSH(joining->arena, &joining->groups.all, (JoinedGroup){.parent = parent, .family = NO_INDEX});
    map_set(&joining->by_key, record->key, index);
    GroupIndices *siblings = map_get(&joining->by_birth, record->birth);
    if (!siblings)
        map_set(&joining->by_birth, record->birth, siblings = ARENA_NEW(joining->arena, GroupIndices, 1));
    ARENA_PUSH(joining->arena, siblings, *index);
    return *index;
}

static void add_process(GroupJoiner *joining, const Process *process, size_t process_index) {
    GroupIndices *numbers = &joining->groups.by_number[process_index];
    for (size_t number = 0; number < TRAFFIC_FIRST_GROUP; number++)
        ARENA_PUSH(joining->arena, numbers, number);
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        const TrafficGroup *record = section->bytes;
        if (section->kind != TRAFFIC_SPOOL_GROUP || section->size != sizeof *record ||
            record->number != numbers->count || record->parent >= record->number)
            continue;
        const size_t *known = map_get(&joining->by_key, record->key);
        const size_t parent = record->parent == TRAFFIC_OTHER_GROUP ? NO_INDEX : numbers->items[record->parent];
        const size_t index = known ? *known : add_group(joining, record, parent);
        ARENA_PUSH(joining->arena, &joining->groups.all.items[index].members, (GroupMember){process_index, record});
        ARENA_PUSH(joining->arena, numbers, index);
    }
}

static size_t parent_family(const JoinedGroups *groups, const JoinedGroup *group) {
    return group->parent == NO_INDEX ? NO_INDEX : groups->all.items[group->parent].family;
}

static bool has_room(const GroupJoiner *joining, size_t family, const GroupIndices *siblings) {
    const JoinedGroups *groups = &joining->groups;
    const JoinedGroup *first = &groups->all.items[groups->families.items[family].items[0]];
    const JoinedGroup *added = &groups->all.items[siblings->items[0]];
    if (record_of(first)->function != record_of(added)->function ||
        parent_family(groups, first) != parent_family(groups, added))
        return false;
    for (size_t i = 0; i < siblings->count; i++) {
        const JoinedGroup *group = &groups->all.items[siblings->items[i]];
        for (size_t j = 0; j < group->members.count; j++)
            if (joining->occupants.items[family][group->members.items[j].process / 8] >>
                    group->members.items[j].process % 8 &
                1)
                return false;
    }
    return true;
}

// What one call made stays together. It joins the first family that was made alike and shares no member with it, as
// when a program makes one row after another, or splits each of its planes.
static void add_to_family(GroupJoiner *joining, const GroupIndices *siblings) {
    JoinedGroups *groups = &joining->groups;
    size_t family = TRAFFIC_FIRST_GROUP;
    while (family < groups->families.count && !has_room(joining, family, siblings))
        family++;
    if (family == groups->families.count) {
        ARENA_PUSH(joining->arena, &groups->families, (GroupIndices){0});
        ARENA_PUSH(joining->arena, &joining->occupants,
                   ARENA_NEW(joining->arena, uint8_t, joining->process_count / 8 + 1));
    }
    for (size_t i = 0; i < siblings->count; i++) {
        JoinedGroup *group = &groups->all.items[siblings->items[i]];
        group->family = family;
        ARENA_PUSH(joining->arena, &groups->families.items[family], siblings->items[i]);
        for (size_t j = 0; j < group->members.count; j++)
            joining->occupants.items[family][group->members.items[j].process / 8] |=
                (uint8_t)(1 << group->members.items[j].process % 8);
    }
}

static int compare_members(const void *left, const void *right, const void *context) {
    (void)context;
    const TrafficGroup *a = ((const GroupMember *)left)->record, *b = ((const GroupMember *)right)->record;
    return a->is_second_group != b->is_second_group ? COMPARE(a->is_second_group, b->is_second_group)
                                                    : COMPARE(a->rank, b->rank);
}

JoinedGroups groups_read(const Spool *spool, Arena *arena) {
    GroupJoiner joining = {
        arena, spool->processes.count, {.by_number = ARENA_NEW(arena, GroupIndices, spool->processes.count)}};
    JoinedGroups *groups = &joining.groups;
    for (size_t i = 0; i < TRAFFIC_FIRST_GROUP; i++) {
        ARENA_PUSH(arena, &groups->all, (JoinedGroup){.parent = NO_INDEX, .family = i});
        ARENA_PUSH(arena, &groups->families, (GroupIndices){0});
        ARENA_PUSH(arena, &groups->families.items[i], i);
        ARENA_PUSH(arena, &joining.occupants, NULL);
    }
    for (size_t i = 0; i < spool->processes.count; i++)
        add_process(&joining, &spool->processes.items[i], i);
    for (size_t i = TRAFFIC_FIRST_GROUP; i < groups->all.count; i++)
        if (groups->all.items[i].family == NO_INDEX)
            add_to_family(&joining, map_get(&joining.by_birth, record_of(&groups->all.items[i])->birth));
    for (size_t i = TRAFFIC_FIRST_GROUP; i < groups->all.count; i++)
        memory_sort(groups->all.items[i].members.items, groups->all.items[i].members.count, sizeof(GroupMember),
                    compare_members, NULL);
    free(joining.by_key.slots);
    free(joining.by_birth.slots);
    return *groups;
}

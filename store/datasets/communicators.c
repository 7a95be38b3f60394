#include "store/datasets/communicators.h"

#include <math.h>

#define MEMBERS_DATASET "communicator_members"
#define OPERATIONS_DATASET "communicator_operations"

static void write_groups(Sink *sink, const CommunicatorGroups *groups, Arena *arena) {
    const size_t count = groups->count;
    double *family = ARENA_NEW(arena, double, 3 * count), *parent = family + count, *made = parent + count;
    const char **maker = ARENA_NEW(arena, const char *, 2 * count), **topology = maker + count;
    for (size_t i = 0; i < count; i++) {
        const CommunicatorGroup *group = &groups->items[i];
        family[i] = (double)group->family;
        parent[i] = group->parent_family == NO_INDEX ? NAN : (double)group->parent_family;
        made[i] = group->made;
        maker[i] = group->maker;
        topology[i] = group->topology;
    }
    const DataColumn columns[] = {{"family", family},
                                  {"parent_family", parent},
                                  {"made", made},
                                  {"maker", NULL, maker},
                                  {"topology", NULL, topology}};
    sink_dataset(sink, COMMUNICATORS_DATASET, &(Dataset){columns, COUNT_OF(columns), count});
}

static void write_members(Sink *sink, const CommunicatorGroups *groups, Arena *arena) {
    size_t count = 0, row = 0;
    for (size_t i = 0; i < groups->count; i++)
        count += groups->items[i].members.count;
    double *group = ARENA_NEW(arena, double, 3 * count), *rank = group + count, *time = rank + count;
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t j = 0; j < groups->items[i].members.count; j++, row++) {
            group[row] = (double)i;
            rank[row] = groups->items[i].members.items[j].rank;
            time[row] = groups->items[i].members.items[j].time_s;
        }
    }
    const DataColumn columns[] = {{"group", group}, {"rank", rank}, {"time_s", time}};
    sink_dataset(sink, MEMBERS_DATASET, &(Dataset){columns, COUNT_OF(columns), count});
}

static void write_operations(Sink *sink, const CommunicatorGroups *groups, Arena *arena) {
    size_t count = 0, row = 0;
    for (size_t i = 0; i < groups->count; i++)
        count += groups->items[i].operations.count;
    double *group = ARENA_NEW(arena, double, 4 * count), *calls = group + count, *time = calls + count;
    double *bytes = time + count;
    const char **name = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t j = 0; j < groups->items[i].operations.count; j++, row++) {
            const CommunicatorOperation *operation = &groups->items[i].operations.items[j];
            group[row] = (double)i;
            name[row] = operation->name;
            calls[row] = operation->calls;
            time[row] = operation->time_s;
            bytes[row] = operation->bytes_sent;
        }
    }
    const DataColumn columns[] = {
        {"group", group}, {"operation", NULL, name}, {"calls", calls}, {"time_s", time}, {"bytes_sent", bytes}};
    if (count)
        sink_dataset(sink, OPERATIONS_DATASET, &(Dataset){columns, COUNT_OF(columns), count});
}

void communicators_write(Sink *sink, const CommunicatorGroups *groups) {
    if (!groups->count)
        return;
    Arena arena = {0};
    write_groups(sink, groups, &arena);
    write_members(sink, groups, &arena);
    write_operations(sink, groups, &arena);
    arena_free(&arena);
}

static bool is_index(double value, size_t count) {
    return value >= 0 && value < (double)count;
}

static CommunicatorGroups read_groups(const Dataset *data, Arena *arena) {
    const double *family = run_dataset_numbers(data, "family"), *parent = run_dataset_numbers(data, "parent_family");
    const double *made = run_dataset_numbers(data, "made");
    const char *const *maker = run_dataset_texts(data, "maker"), *const *topology = run_dataset_texts(data, "topology");
    CommunicatorGroups groups = {0};
    size_t number = 0;
    for (size_t i = 0; family && parent && made && maker && topology && i < data->row_count; i++) {
        number += i && family[i] != family[i - 1];
        ARENA_PUSH(arena, &groups,
                   (CommunicatorGroup){number, is_index(parent[i], number) ? (size_t)parent[i] : NO_INDEX, maker[i],
                                       topology[i], made[i]});
    }
    return groups;
}

static void read_members(const Dataset *data, size_t rank_count, CommunicatorGroups *groups, Arena *arena) {
    const double *group = run_dataset_numbers(data, "group"), *rank = run_dataset_numbers(data, "rank");
    const double *time = run_dataset_numbers(data, "time_s");
    for (size_t i = 0; group && rank && time && i < data->row_count; i++)
        if (is_index(group[i], groups->count) && is_index(rank[i], rank_count))
            ARENA_PUSH(arena, &groups->items[(size_t)group[i]].members, (CommunicatorMember){(int)rank[i], time[i]});
}

static void read_operations(const Dataset *data, CommunicatorGroups *groups, Arena *arena) {
    const double *group = run_dataset_numbers(data, "group"), *calls = run_dataset_numbers(data, "calls");
    const double *time = run_dataset_numbers(data, "time_s"), *bytes = run_dataset_numbers(data, "bytes_sent");
    const char *const *name = run_dataset_texts(data, "operation");
    for (size_t i = 0; group && calls && time && bytes && name && i < data->row_count; i++)
        if (is_index(group[i], groups->count))
            ARENA_PUSH(arena, &groups->items[(size_t)group[i]].operations,
                       (CommunicatorOperation){name[i], calls[i], time[i], bytes[i]});
}

CommunicatorGroups communicators_read(Store *store, Arena *arena, const Run *run) {
    const Dataset heads = read_dataset(store, arena, run->id, COMMUNICATORS_DATASET);
    const Dataset members = read_dataset(store, arena, run->id, MEMBERS_DATASET);
    const Dataset operations = read_dataset(store, arena, run->id, OPERATIONS_DATASET);
    CommunicatorGroups groups = read_groups(&heads, arena);
    read_members(&members, (size_t)MAX_OF(run->ranks, 0), &groups, arena);
    read_operations(&operations, &groups, arena);
    return groups;
}

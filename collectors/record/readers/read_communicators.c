// The communicators with the time of each operation on them, and the Cartesian grid.
#include <math.h>

#include "base/buffer.h"
#include "collectors/record/readers/groups.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/mpi_function.h"
#include "store/datasets/communicators.h"
#include "store/datasets/decomposition.h"

_Static_assert((int)TRAFFIC_DIMENSION_LIMIT == (int)DECOMPOSITION_GRID_AXES, "a grid's axes are copied one by one");

typedef struct {
    const Spool *spool;
    Arena *arena;
    JoinedGroups groups;
    CommunicatorGroup *results; // by group
    double **seconds;           // by process, and its number for the group
} CommunicatorTimes;

static void add_operation(CommunicatorTimes *gathering, size_t process, size_t number, uint32_t function,
                          SpoolCall call) {
    CommunicatorGroup *group = &gathering->results[gathering->groups.by_number[process].items[number]];
    const double seconds = spool_seconds(&gathering->spool->processes.items[process], 0, call.ticks);
    const CommunicatorOperation operation = {readers_mpi_name(function), (double)call.calls, seconds,
                                             (double)call.bytes_sent};
    communicators_add_operation(&group->operations, &operation, gathering->arena);
    gathering->seconds[process][number] += seconds;
}

// A call in progress has been counted, but not yet for its group.
static void add_finished_calls(const Process *process, const Section *section, SpoolCall *totals) {
    const SpoolThread *thread = process->threads.items[section->thread];
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++) {
        const SpoolCall *call = (const SpoolCall *)section->bytes + function;
        totals[function].calls += call->calls - (call->calls && thread->entered && thread->mpi_function == function);
        totals[function].ticks += call->ticks;
        totals[function].bytes_sent += call->bytes_sent;
    }
}

static void add_cell(CommunicatorTimes *gathering, size_t process, const TrafficCell *cell, SpoolCall *world) {
    const uint32_t function = (uint32_t)traffic_key_subject(cell->key), number = traffic_key_within(cell->key);
    if (traffic_key_kind(cell->key) != TRAFFIC_CELL_OPERATION || function >= FUNCTION_COUNT ||
        number >= gathering->groups.by_number[process].count)
        return;
    add_operation(gathering, process, number, function, (SpoolCall){cell->count, cell->ticks, cell->bytes});
    world[function].calls -= MIN_OF(cell->count, world[function].calls);
    world[function].ticks -= MIN_OF(cell->ticks, world[function].ticks);
    world[function].bytes_sent -= MIN_OF(cell->bytes, world[function].bytes_sent);
}

static void add_process(CommunicatorTimes *gathering, size_t index) {
    const Process *process = &gathering->spool->processes.items[index];
    const Section *first = process->sections.items, *end = first + process->sections.count;
    SpoolCall world[FUNCTION_COUNT] = {{0}};
    gathering->seconds[index] = ARENA_NEW(gathering->arena, double, gathering->groups.by_number[index].count);
    for (const Section *section = first; section < end; section++)
        if (section->kind == SPOOL_MPI_CALLS)
            add_finished_calls(process, section, world);
    for (const Section *section = first; section < end; section++)
        for (size_t i = 0; section->kind == TRAFFIC_SPOOL_CELLS && i < section->size / sizeof(TrafficCell); i++)
            add_cell(gathering, index, (const TrafficCell *)section->bytes + i, world);
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++)
        if (world[function].calls && function_has_group(function_of(function)))
            add_operation(gathering, index, TRAFFIC_WORLD, function, world[function]);
    for (size_t number = 0; number < TRAFFIC_FIRST_GROUP; number++)
        if (number == TRAFFIC_WORLD || gathering->seconds[index][number] > 0)
            ARENA_PUSH(gathering->arena, &gathering->results[number].members,
                       (CommunicatorMember){process->rank, gathering->seconds[index][number]});
}

// 0 unless its extents multiply to its size.
static int dimension_count(const TrafficGroup *record) {
    double size = 1;
    if (record->dimension_count < 1 || record->dimension_count > TRAFFIC_DIMENSION_LIMIT)
        return 0;
    for (int i = 0; i < record->dimension_count; i++)
        size *= MAX_OF(record->extents[i], 0);
    return size > 0 && size == record->size ? record->dimension_count : 0;
}

static const char *topology_of(const TrafficGroup *record, Arena *arena) {
    Buffer text = {0};
    for (int i = 0; i < dimension_count(record); i++)
        buffer_format(&text, "%s%d", i ? "x" : "", record->extents[i]);
    if (record->remote_size)
        buffer_add(&text, "inter");
    return buffer_into_arena(&text, arena);
}

static void describe(const CommunicatorTimes *gathering, const JoinedGroup *group, CommunicatorGroup *result) {
    const TrafficGroup *record = group->members.items[0].record;
    result->maker = record->function == FUNCTION_Init ? COMMUNICATORS_SELF : readers_mpi_name(record->function);
    result->topology = topology_of(record, gathering->arena);
    for (size_t i = 0; i < group->members.count; i++) {
        const GroupMember *member = &group->members.items[i];
        result->made = fmax(result->made, (double)member->record->made);
        ARENA_PUSH(gathering->arena, &result->members,
                   (CommunicatorMember){gathering->spool->processes.items[member->process].rank,
                                        gathering->seconds[member->process][member->record->number]});
    }
}

// The families that the program did not make are left out unless it used them.
static bool is_wanted(const CommunicatorTimes *gathering, size_t family) {
    const GroupIndices *indices = &gathering->groups.families.items[family];
    for (size_t i = 0; i < indices->count; i++) {
        const JoinedGroup *group = &gathering->groups.all.items[indices->items[i]];
        if (gathering->results[indices->items[i]].operations.count ||
            (group->members.count && group->members.items[0].record->function != FUNCTION_Init))
            return true;
    }
    return family == TRAFFIC_WORLD;
}

static CommunicatorGroups by_family(const CommunicatorTimes *gathering) {
    const JoinedGroups *groups = &gathering->groups;
    size_t *numbers = ARENA_NEW(gathering->arena, size_t, groups->families.count), count = 0;
    for (size_t family = 0; family < groups->families.count; family++)
        numbers[family] = is_wanted(gathering, family) ? count++ : NO_INDEX;
    CommunicatorGroups ordered = {0};
    for (size_t family = 0; family < groups->families.count; family++) {
        for (size_t i = 0; numbers[family] != NO_INDEX && i < groups->families.items[family].count; i++) {
            const size_t index = groups->families.items[family].items[i], parent = groups->all.items[index].parent;
            CommunicatorGroup result = gathering->results[index];
            result.family = numbers[family];
            result.parent_family = parent == NO_INDEX ? NO_INDEX : numbers[groups->all.items[parent].family];
            ARENA_PUSH(gathering->arena, &ordered, result);
        }
    }
    return ordered;
}

// The most ranks win, and then the most axes along which there are several.
static double grid_merit(const TrafficGroup *record) {
    if (record->function != FUNCTION_Cart_create || !dimension_count(record))
        return 0;
    double merit = (double)record->size * (TRAFFIC_DIMENSION_LIMIT + 1);
    for (int i = 0; i < record->dimension_count; i++)
        merit += record->extents[i] > 1;
    return merit;
}

static void write_grid(const Reading *reading, const JoinedGroups *groups, Arena *arena) {
    const JoinedGroup *best = NULL;
    size_t count = 0;
    for (const JoinedGroup *group = groups->all.items + TRAFFIC_FIRST_GROUP;
         group < groups->all.items + groups->all.count; group++) {
        const double merit = grid_merit(group->members.items[0].record);
        count += merit > 0;
        if (merit > (best ? grid_merit(best->members.items[0].record) : 0))
            best = group;
    }
    if (!best)
        return;
    const TrafficGroup *record = best->members.items[0].record;
    DecompositionPoint *points = ARENA_NEW(arena, DecompositionPoint, best->members.count);
    DecompositionGrid grid = {record->dimension_count, points, best->members.count};
    for (int axis = 0; axis < grid.axis_count; axis++)
        grid.axes[axis] = (DecompositionAxis){record->extents[axis], record->is_periodic[axis], "MPI_Cart_create"};
    for (size_t i = 0; i < grid.count; i++) {
        points[i].rank = reading->spool->processes.items[best->members.items[i].process].rank;
        for (int axis = grid.axis_count - 1, rest = best->members.items[i].record->rank; axis >= 0;
             rest /= grid.axes[axis--].size)
            points[i].at[axis] = rest % grid.axes[axis].size;
    }
    decomposition_write_grid(reading->sink, &grid);
    if (count > 1)
        sink_note(reading->sink, DECOMPOSITION_GRID,
                  "The program made %zu Cartesian grids; the run's is the largest, %s.", count,
                  topology_of(record, arena));
}

void readers_communicators(const Reading *reading) {
    if (!readers_world_size(reading))
        return;
    Arena arena = {0};
    CommunicatorTimes gathering = {reading->spool, &arena, groups_read(reading->spool, &arena)};
    const JoinedGroups *groups = &gathering.groups;
    gathering.results = ARENA_NEW(&arena, CommunicatorGroup, groups->all.count);
    gathering.seconds = ARENA_NEW(&arena, double *, reading->spool->processes.count);
    gathering.results[TRAFFIC_WORLD] = (CommunicatorGroup){.maker = COMMUNICATORS_WORLD, .topology = "", .made = 1};
    gathering.results[TRAFFIC_OTHER_GROUP] =
        (CommunicatorGroup){.maker = COMMUNICATORS_OTHER, .topology = "", .made = NAN};
    for (size_t i = 0; i < reading->spool->processes.count; i++)
        add_process(&gathering, i);
    for (size_t i = TRAFFIC_FIRST_GROUP; i < groups->all.count; i++)
        describe(&gathering, &groups->all.items[i], &gathering.results[i]);
    const CommunicatorGroups ordered = by_family(&gathering);
    communicators_write(reading->sink, &ordered);
    if (gathering.results[TRAFFIC_OTHER_GROUP].operations.count)
        sink_note(reading->sink, COMMUNICATORS_DATASET,
                  COMMUNICATORS_OTHER
                  " holds calls that failed, that reach other MPI jobs, or whose group came after a "
                  "rank's first %d.",
                  TRAFFIC_GROUP_LIMIT);
    write_grid(reading, groups, &arena);
    arena_free(&arena);
}

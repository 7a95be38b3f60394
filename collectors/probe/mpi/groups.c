#include "collectors/probe/mpi/groups.h"

#include "collectors/spool/traffic.h"

typedef struct {
    TableEntry entry;
    TrafficGroup *record;
} RankGroup;

static HandleTable table = TABLE_EMPTY(table); // by key
static RankGroup groups[TRAFFIC_GROUP_LIMIT];

static uint32_t count_making(const TrafficGroup *model) {
    table_lock(&table);
    RankGroup *group = (RankGroup *)*table_find(&table, (Word)model->key);
    TrafficGroup *record = group ? group->record : NULL;
    if (!group && table.count < TRAFFIC_GROUP_LIMIT &&
        (record = probe_spool_add(TRAFFIC_SPOOL_GROUP, NULL, sizeof *record))) {
        *record = *model;
        record->number = TRAFFIC_FIRST_GROUP + (uint32_t)table.count;
        group = &groups[table.count];
        *group = (RankGroup){{.handle = (Word)model->key}, record};
        table_add(&table, &group->entry);
    }
    if (record)
        record->made++;
    table_unlock(&table);
    return record ? record->number : TRAFFIC_OTHER_GROUP;
}

// Open MPI searches the whole world for each rank that it translates, so only some members of a large group count.
static uint64_t hash_members(GroupQuery *get_group, Word handle, int size) {
    int ranks[TRAFFIC_COMPARED_MEMBERS], world_ranks[TRAFFIC_COMPARED_MEMBERS];
    const int count = size < TRAFFIC_COMPARED_MEMBERS ? size : TRAFFIC_COMPARED_MEMBERS;
    for (int i = 0; i < count; i++)
        ranks[i] = i ? (int)((int64_t)i * (size - 1) / (count - 1)) : 0;
    uint64_t hash = mix(0, (uint64_t)size);
    if (count > 0 && comm_translate(get_group, handle, count, ranks, world_ranks))
        for (int i = 0; i < count; i++)
            hash = mix(hash, (uint64_t)world_ranks[i]);
    return hash;
}

static uint64_t members_of(const ProbeComm *comm, Word handle) {
    const uint64_t local = hash_members(mpi.comm_group, handle, comm->size);
    return comm->remote_size ? local + hash_members(mpi.comm_remote_group, handle, comm->remote_size) : local;
}

static void add_topology(TrafficGroup *model, Word handle) {
    int count = 0, coordinates[TRAFFIC_DIMENSION_LIMIT];
    if (mpi.cartdim_get(handle, &count) != 0 || count < 1 || count > TRAFFIC_DIMENSION_LIMIT ||
        mpi.cart_get(handle, count, model->extents, model->is_periodic, coordinates) != 0)
        return;
    model->dimension_count = count;
    for (int i = 0; i < count; i++)
        model->key = mix(model->key, 2 * (uint64_t)model->extents[i] + (model->is_periodic[i] != 0));
}

static TrafficGroup describe(const ProbeComm *comm, MpiFunctionId function, const ProbeComm *parent) {
    return (TrafficGroup){.key = mix(mix(comm->members, function), parent ? parent->members : 0),
                          .birth = comm->key,
                          .parent = parent ? parent->group : TRAFFIC_OTHER_GROUP,
                          .function = function,
                          .rank = comm->rank,
                          .size = comm->size,
                          .remote_size = comm->remote_size,
                          .is_second_group = comm->is_second_group};
}

void groups_start(void) {
    ProbeComm *self = comm_find(abi.self);
    if (!comm_is_known(self))
        return;
    self->members = self->key;
    const TrafficGroup model = describe(self, FUNCTION_Init, NULL);
    self->group = count_making(&model);
}

void groups_add(const MpiCall *call, const ProbeComm *parent) {
    const MpiFunctionId id = call->id;
    const Word handle = call_handle(call, call->function->new_comm);
    ProbeComm *comm = comm_find(handle);
    if (!comm_is_known(comm))
        return;
    if (id == FUNCTION_Intercomm_create) // its two sides have different parents
        parent = NULL;
    // Nothing may be asked of a copy that is not yet complete.
    const bool is_copy = id == FUNCTION_Comm_dup || id == FUNCTION_Comm_dup_with_info || call->function->request;
    comm->members = is_copy && parent ? parent->members : members_of(comm, handle);
    comm->has_world_ranks = is_copy && parent && parent->has_world_ranks;
    TrafficGroup model = describe(comm, id, parent);
    if (parent && id != FUNCTION_Comm_create_group)
        model.birth = mix(parent->key, parent->child_count);
    if (id == FUNCTION_Cart_create || id == FUNCTION_Cart_sub)
        add_topology(&model, handle);
    comm->group = count_making(&model);
}

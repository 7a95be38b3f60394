#include "collectors/probe/mpi/partitions.h"

#include <stdlib.h>

enum { TAG_PAIRS = 1 << 29 };

static bool is_sender(const Partitions *partitions) {
    return partitions->messages[0].kind == LOG_SEND;
}

// Requests match once, in the order in which they were made, so each pair of them gets tags of its own.
Partitions *partitions_new(const MpiCall *call, const ProbeComm *comm, LogRecord message) {
    const int count = call_integer(call, call->function->partitions);
    const uint64_t route = (uint64_t)(uint32_t)message.peer << 32 | (uint32_t)message.tag;
    const uint64_t order = comm_count_use(mix(mix(comm->key, message.kind), route));
    const int pair = (int)(mix(mix(0, (uint32_t)message.tag), order) % TAG_PAIRS);
    Partitions *partitions = calloc(1, sizeof *partitions + (message.kind == LOG_SEND ? 0 : (size_t)count));
    if (!partitions)
        return NULL;
    partitions->count = count;
    for (int i = 0; i < PARTITIONS_MESSAGES; i++) {
        partitions->messages[i] = message;
        partitions->messages[i].tag = LOG_TAG_PARTITIONED - PARTITIONS_MESSAGES * pair - i;
    }
    return partitions;
}

// The sender counts on through all rounds, since a thread may note its last partition after the next round began.
void partitions_start(const MpiCall *call, Partitions *partitions) {
    if (is_sender(partitions) && partitions->count)
        return;
    partitions->done_count = 0;
    memset(partitions->has_arrived, 0, (size_t)partitions->count);
    for (int i = 0; i < PARTITIONS_MESSAGES; i++)
        log_add(call->thread, partitions->messages[i]);
}

static int64_t newly_done(const MpiCall *call, Partitions *partitions) {
    if (is_sender(partitions) == (call->id == FUNCTION_Parrived))
        return 0;
    if (call->id == FUNCTION_Pready_range)
        return (int64_t)call_integer(call, 2) - call_integer(call, 1) + 1;
    if (call->id != FUNCTION_Parrived)
        return call->id == FUNCTION_Pready_list ? call_integer(call, 1) : 1;
    const int index = call_integer(call, 2);
    if (!call_answer(call, call->function->flag) || index < 0 || index >= partitions->count ||
        partitions->has_arrived[index])
        return 0;
    partitions->has_arrived[index] = true;
    return 1;
}

bool partitions_log(const MpiCall *call, Partitions *partitions) {
    const int64_t added = newly_done(call, partitions);
    if (added <= 0 || !partitions->count)
        return false;
    const int64_t before = partitions->done_count % partitions->count;
    const bool is_due[PARTITIONS_MESSAGES] = {before == 0, before + added >= partitions->count};
    partitions->done_count += added;
    if (!is_due[0] && !is_due[1])
        return false;
    log_enter(call->thread, call->id, call->entered);
    for (int i = 0; i < PARTITIONS_MESSAGES; i++)
        if (is_due[i] && is_sender(partitions))
            log_add(call->thread, partitions->messages[i]);
    log_leave(call->thread, call->left);
    for (int i = 0; i < PARTITIONS_MESSAGES; i++)
        if (is_due[i] && !is_sender(partitions))
            log_add(call->thread, (LogRecord){LOG_DONE, .id = partitions->messages[i].id});
    return true;
}

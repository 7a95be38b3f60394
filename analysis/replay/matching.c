// Pairs sends with receives, and the members of a collective with each other, by the ordering rules of the MPI
// standard: messages of one sender, communicator and tag do not overtake, and collectives are called in one order.
#include <stdlib.h>

#include "analysis/replay/engine.h"

// Holds only sends, or only receives and probes. An empty one is forgotten.
typedef struct {
    Operation *first, *last;
} Channel;

typedef struct {
    Stamp *stamp;
    Operation *waiting;
    uint32_t arrived;
    bool is_open;
} Gate;

// One collective call.
typedef struct {
    Gate groups[2], root;
    Stamp *prefix; // of the ranks below `next_rank`
    uint32_t next_rank;
    Track *first_to_arrive;
} Meeting;

void matching_start(Engine *engine) {
    engine->channels = (Pool){&engine->arena, sizeof(Channel)};
    engine->meetings = (Pool){&engine->arena, sizeof(Meeting)};
}

static uint64_t member_key(const Communicator *comm, uint32_t rank) {
    return mix(mix(0, comm->key), rank);
}

void matching_define(Engine *engine, Track *track, const LogRecord *record) {
    const LogRecord *size = &track->communicator_size;
    while (track->communicators.count <= record->comm)
        ARENA_PUSH(&engine->arena, &track->communicators, (Communicator){0});
    Communicator *comm = &track->communicators.items[record->comm];
    const uint64_t collective_count = comm->key == record->object ? comm->collective_count : 0;
    map_set(&engine->member_map, member_key(comm, comm->rank), NULL);
    *comm = (Communicator){record->object, collective_count, .rank = record->id};
    map_set(&engine->member_map, member_key(comm, comm->rank), track);
    if (size->peer <= 0 || size->tag < 0 || record->id >= (uint32_t)size->peer)
        return;
    comm->group = size->tag && size->flags & LOG_SECOND_GROUP;
    comm->sizes[comm->group] = (uint32_t)size->peer;
    comm->sizes[!comm->group] = (uint32_t)size->tag;
}

// NULL, and counted, if it is unknown.
static Communicator *communicator_of(Engine *engine, Track *track, const LogRecord *record) {
    if (record->comm < track->communicators.count && track->communicators.items[record->comm].sizes[0])
        return &track->communicators.items[record->comm];
    engine->result.unmatched_count++;
    return NULL;
}

static uint32_t peer_group(const Communicator *comm) {
    return comm->sizes[1] ? !comm->group : 0;
}

// False, and counted, if the record names nobody.
static bool find_envelope(Engine *engine, Track *track, const LogRecord *record, MessageEnvelope *envelope) {
    const Communicator *comm = communicator_of(engine, track, record);
    if (!comm)
        return false;
    const bool is_send = record->kind == LOG_SEND,
               is_untold = record->kind == LOG_RECEIVE && record->flags & LOG_UNTOLD;
    const bool has_peer = (uint32_t)record->peer < comm->sizes[peer_group(comm)];
    if (is_untold ? !has_peer && record->peer != LOG_ANY : !has_peer || record->tag == LOG_ANY) {
        engine->result.unmatched_count++;
        return false;
    }
    const uint32_t own = comm->group << 31 | comm->rank, peer = peer_group(comm) << 31 | (uint32_t)record->peer;
    *envelope = (MessageEnvelope){mix(mix(0, comm->key), is_send ? peer : own), is_send ? own : peer, record->tag};
    return true;
}

static uint64_t channel_key(const MessageEnvelope *envelope) {
    return mix(envelope->inbox, (uint64_t)envelope->sender << 32 | (uint32_t)envelope->tag);
}

// Returns the channel, or NULL if that left it empty.
static Channel *remove_first(Engine *engine, Channel *channel) {
    const uint64_t key = channel->first->channel;
    channel->first = channel->first->next_in_queue;
    if (channel->first)
        return channel;
    map_set(&engine->channel_map, key, NULL);
    pool_give(&engine->channels, channel);
    return NULL;
}

static void append(Engine *engine, Channel *channel, Operation *operation) {
    if (channel) {
        channel->last->next_in_queue = operation;
    } else {
        channel = pool_take(&engine->channels);
        channel->first = operation;
        map_set(&engine->channel_map, operation->channel, channel);
    }
    channel->last = operation;
}

// Each gets the other's stamp, which matters to a send only if it may wait.
static void pair(Engine *engine, Operation *send, Operation *receive) {
    Stamp *sent = send->stamp, *posted = receive->stamp;
    send->stamp = receive->stamp = NULL;
    send->track->backlog--;
    if (send->needs_partner) {
        send->partner_return = &receive->track->latest_return;
        receive->partner_return = &send->track->latest_return;
    }
    operation_fulfil(engine, receive, sent);
    operation_fulfil(engine, send, posted);
}

void matching_send(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    const LogRecord request = record->flags & LOG_NAMED ? *record : thread->send_request;
    thread->send_request = (LogRecord){0};
    if (record->flags & LOG_NAMED)
        operation_drop_request(engine, thread, request.id);
    MessageEnvelope envelope;
    if (request.flags & LOG_WITHDRAWN || !find_envelope(engine, thread->track, record, &envelope))
        return;
    const uint64_t key = channel_key(&envelope);
    Operation *send = log_send_may_wait(record->flags, record->id)
                          ? operation_start(engine, thread, OPERATION_SEND, request.id)
                          : operation_start_alone(engine, thread, OPERATION_SEND);
    send->needs_partner = !send->is_abandoned;
    send->is_optional = !(record->flags & LOG_SYNCHRONOUS);
    send->channel = key;
    send->envelope = envelope;
    send->order = engine->result.event_count;
    thread->track->backlog++;
    Channel *channel = map_get(&engine->channel_map, key);
    while (channel && channel->first->kind != OPERATION_SEND) {
        Operation *other = channel->first;
        channel = remove_first(engine, channel);
        if (other->kind == OPERATION_RECEIVE) {
            pair(engine, send, other);
            return;
        }
        operation_fulfil(engine, other, clocks_share(send->stamp));
    }
    append(engine, channel, send);
}

void matching_receive(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    MessageEnvelope envelope;
    if (record->flags & LOG_CANCELLED || !find_envelope(engine, thread->track, record, &envelope))
        return;
    const bool is_probe = record->kind == LOG_PROBE;
    Operation *receive =
        operation_start(engine, thread, is_probe ? OPERATION_PROBE : OPERATION_RECEIVE, is_probe ? 0 : record->id);
    if (!is_probe && record->flags & LOG_UNTOLD) {
        ARENA_PUSH(&engine->arena, &engine->untold, (Untold){receive, .envelope = envelope});
        return;
    }
    const uint64_t key = receive->channel = channel_key(&envelope);
    receive->may_not_wait = record->tag < LOG_ANY;
    if (record->tag == LOG_TAG_NEIGHBOUR || record->tag == LOG_TAG_POST)
        receive->wait_kind = record->tag == LOG_TAG_POST ? WAIT_LATE_RECEIVER : WAIT_COLLECTIVE;
    Channel *channel = map_get(&engine->channel_map, key);
    if (!channel || channel->first->kind != OPERATION_SEND) {
        append(engine, channel, receive);
    } else if (is_probe) {
        operation_fulfil(engine, receive, clocks_share(channel->first->stamp));
    } else {
        Operation *send = channel->first;
        remove_first(engine, channel);
        pair(engine, send, receive);
    }
}

void matching_target(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    const Communicator *window = communicator_of(engine, thread->track, record);
    const Track *target = window ? map_get(&engine->member_map, member_key(window, (uint32_t)record->peer)) : NULL;
    if (target)
        holds_judge_return(engine, thread, target->latest_return, WAIT_LATE_RECEIVER);
    thread->has_targets = !thread->holder;
    thread->is_unfollowed = false;
}

// No wildcard matches the tags that stand for other dependencies.
static bool fits(const MessageEnvelope *wanted, const MessageEnvelope *sent) {
    return (wanted->sender == (uint32_t)LOG_ANY || wanted->sender == sent->sender) &&
           (wanted->tag == LOG_ANY ? sent->tag >= 0 : wanted->tag == sent->tag);
}

// On an ideal network, since two processes need not share a clock.
static bool is_earlier(const Operation *send, const Operation *other) {
    const double ideal = send->stamp->chains[REPLAY_WHOLE].ideal,
                 other_ideal = other->stamp->chains[REPLAY_WHOLE].ideal;
    return send->track == other->track || ideal == other_ideal ? send->order < other->order : ideal < other_ideal;
}

// Offers the first send of each channel to the first receive that it fits.
static void offer_sends(Engine *engine) {
    Map inboxes = {0};
    for (size_t i = engine->untold.count; i-- > 0;) {
        Untold *untold = &engine->untold.items[i];
        untold->next_in_inbox = map_get(&inboxes, untold->envelope.inbox);
        map_set(&inboxes, untold->envelope.inbox, untold);
    }
    for (size_t i = 0; i < engine->channel_map.capacity; i++) {
        const Channel *channel = engine->channel_map.slots[i].value;
        Operation *send = channel && channel->first->kind == OPERATION_SEND ? channel->first : NULL;
        Untold *untold = send ? map_get(&inboxes, send->envelope.inbox) : NULL;
        while (untold && !fits(&untold->envelope, &send->envelope))
            untold = untold->next_in_inbox;
        if (untold && (!untold->choice || is_earlier(send, untold->choice)))
            untold->choice = send;
    }
    free(inboxes.slots);
}

void matching_choose(Engine *engine) {
    for (size_t before = 0; engine->untold.count && engine->untold.count != before && !engine->ready.first;) {
        offer_sends(engine);
        before = engine->untold.count;
        engine->untold.count = 0;
        for (size_t i = 0; i < before; i++) {
            const Untold untold = engine->untold.items[i];
            if (!untold.choice) {
                engine->untold.items[engine->untold.count++] = untold;
                continue;
            }
            remove_first(engine, map_get(&engine->channel_map, untold.choice->channel));
            pair(engine, untold.choice, untold.receive);
        }
    }
}

// A send that is only late, as after a call that did not really wait, still needs its receive.
void matching_withdraw(Engine *engine, Operation *operation) {
    if (operation->kind != OPERATION_RECEIVE && operation->kind != OPERATION_PROBE)
        return;
    Channel *channel = map_get(&engine->channel_map, operation->channel);
    if (!channel || channel->first != operation || operation->may_not_wait)
        return;
    remove_first(engine, channel);
    operation_fulfil(engine, operation, NULL);
}

static void arrive(Engine *engine, Gate *gate, Stamp *stamp, uint32_t expected) {
    clocks_join(engine, &gate->stamp, stamp);
    if (++gate->arrived < expected)
        return;
    gate->is_open = true;
    while (gate->waiting) {
        Operation *operation = gate->waiting;
        gate->waiting = operation->next_in_queue;
        operation_fulfil(engine, operation, clocks_share(gate->stamp));
    }
}

static void wait_at(Engine *engine, Gate *gate, Operation *operation) {
    if (!gate || gate->is_open) {
        operation_fulfil(engine, operation, gate ? clocks_share(gate->stamp) : NULL);
        return;
    }
    operation->next_in_queue = gate->waiting;
    gate->waiting = operation;
}

static void join_prefix(Engine *engine, Meeting *meeting, uint64_t key, uint32_t rank, Operation *operation) {
    if (rank != meeting->next_rank) {
        map_set(&engine->prefix_map, mix(key, rank), operation);
        return;
    }
    while (operation) {
        clocks_join(engine, &meeting->prefix, operation->stamp);
        operation_fulfil(engine, operation, clocks_share(meeting->prefix));
        const uint64_t next = mix(key, ++meeting->next_rank);
        operation = map_get(&engine->prefix_map, next);
        map_set(&engine->prefix_map, next, NULL);
    }
}

// NULL if the caller waits for nobody.
static Gate *gate_for(Meeting *meeting, const Communicator *comm, const LogRecord *record, bool is_root) {
    if (record->flags == LOG_ALL_TO_ALL || record->flags == LOG_SOME_TO_ALL ||
        (record->flags == LOG_ALL_TO_ROOT && is_root))
        return &meeting->groups[peer_group(comm)];
    return record->flags == LOG_ROOT_TO_ALL && !is_root && record->peer != LOG_ROOT_NONE ? &meeting->root : NULL;
}

static void wait_if_held(Engine *engine, ThreadCursor *thread, Gate *gate, uint32_t request) {
    Operation *operation = operation_start(engine, thread, OPERATION_COLLECTIVE, request);
    operation->is_optional = true;
    wait_at(engine, gate, operation);
}

// Large data may have to be taken by its receivers, which may pass it on to the rest.
static void add_holds(Engine *engine, ThreadCursor *thread, Meeting *meeting, const Communicator *comm,
                      const LogRecord *record, bool is_root) {
    const bool only_sends = record->flags == LOG_ALL_TO_ROOT && !is_root;
    if (record->tag != LOG_LARGE || record->peer == LOG_ROOT_NONE)
        return;
    if (only_sends)
        wait_if_held(engine, thread, &meeting->root, record->id);
    if (only_sends || record->flags == LOG_ROOT_TO_ALL || record->flags == LOG_PREFIX)
        wait_if_held(engine, thread, &meeting->groups[peer_group(comm)], record->id);
}

static void end_meeting(Engine *engine, Meeting *meeting, uint64_t key) {
    Stamp *stamps[] = {meeting->groups[0].stamp, meeting->groups[1].stamp, meeting->root.stamp, meeting->prefix};
    for (size_t i = 0; i < COUNT_OF(stamps); i++)
        clocks_drop(engine, stamps[i]);
    meeting->first_to_arrive->backlog--;
    map_set(&engine->meeting_map, key, NULL);
    pool_give(&engine->meetings, meeting);
}

void matching_collective(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    Communicator *comm = communicator_of(engine, thread->track, record);
    if (!comm)
        return;
    const uint64_t key = mix(mix(0, comm->key), comm->collective_count++);
    Meeting *meeting = map_get(&engine->meeting_map, key);
    if (!meeting) {
        meeting = pool_take(&engine->meetings);
        *meeting = (Meeting){.first_to_arrive = thread->track};
        thread->track->backlog++;
        map_set(&engine->meeting_map, key, meeting);
    }
    const bool is_root = comm->sizes[1] ? record->peer == LOG_ROOT_SELF : (uint32_t)record->peer == comm->rank;
    add_holds(engine, thread, meeting, comm, record, is_root);
    Operation *operation = operation_start(engine, thread, OPERATION_COLLECTIVE, record->id);
    if (record->id && comm->sizes[0] == engine->track_count)
        operation->partner_return = &engine->latest_return;
    operation->is_optional = record->flags == LOG_SOME_TO_ALL;
    operation->arrivals = operation->is_optional ? &meeting->groups[peer_group(comm)].stamp : NULL;
    arrive(engine, &meeting->groups[comm->group], operation->stamp, comm->sizes[comm->group]);
    if (is_root)
        arrive(engine, &meeting->root, operation->stamp, 1);
    if (record->flags == LOG_PREFIX)
        join_prefix(engine, meeting, key, comm->rank, operation);
    else
        wait_at(engine, gate_for(meeting, comm, record, is_root), operation);
    if (meeting->groups[0].is_open && (!comm->sizes[1] || meeting->groups[1].is_open))
        end_meeting(engine, meeting, key);
}

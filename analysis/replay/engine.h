// What the parts of the replay share. There is one rule (POP3 deliverable D4.1, section 2.1): when B cannot happen
// before A, a stamp carries A's clocks to B, whose clocks become the larger of the two.
#pragma once

#include "analysis/replay/path.h"
#include "analysis/replay/stream.h"
#include "analysis/replay/windows.h"

typedef enum { STAMP_LOCAL, STAMP_REMOTE } StampReach;

// A remote stamp has no process path, and its omp_ideal is relative to the sender's present, so that it means the
// same on any clock: minus the time lost to OpenMP.
typedef struct {
    uint32_t references;
    uint32_t cause; // the location with the longest ideal chain
    Path path;
    double real_s;         // when it was made, as by engine_real_s; of several, the latest
    ReplayChains chains[]; // by scope
} Stamp;

typedef struct {
    ReplayChains chains;
    double elapsed_s, useful_s;
} Clocks;

typedef struct Track Track;
typedef struct Operation Operation;

typedef enum { OPERATION_SEND, OPERATION_RECEIVE, OPERATION_PROBE, OPERATION_COLLECTIVE } OperationKind;

// What tells the messages of two ranks apart. A rank has its group in the top bit.
typedef struct {
    uint64_t inbox; // a hash of the communicator and the receiver
    uint32_t sender;
    int32_t tag;
} MessageEnvelope;

// Something that a call has started, and that may have to wait for another process.
struct Operation {
    Operation *next_in_queue, *next_in_request;
    Track *track;
    Stamp *stamp; // its own until it is ready, and then what it waited for, if anything
    // The latest return to MPI of whoever must be there for it to end, and who has come to its collective so far.
    Stamp *const *partner_return, *const *arrivals;
    uint64_t channel;
    MessageEnvelope envelope; // of a send
    uint64_t order;           // likewise: the number of its event
    OperationKind kind;
    bool is_ready, is_abandoned;
    bool may_not_wait;  // it stands for a synchronisation that MPI is free to skip
    bool needs_partner; // a send that MPI may move only while both sides are in MPI
    bool is_optional;   // it waits only if it really was held; see holds.c
    WaitKind wait_kind;
};

typedef struct {
    Track *track;
    uint32_t location;
    ReplayState state;
    bool has_begun;
    double at_s;    // how far its clocks have run
    Clocks *clocks; // by scope
    Path path;
    size_t bin;
    // The latest call.
    uint16_t call;
    double entered_s, call_s, wait_s;
    uint32_t cause;
    WaitKind wait_kind;
    bool is_empty_call, is_unfollowed; // it started and completed nothing; what it waited for is unknown
    double blocked_s;                  // its time, and that of the empty calls just before, such as failed tests
    Stamp *holder;                     // what held its optional operations
    WaitKind holder_kind;
    bool has_targets; // and none has held it
    double unfollowed_s;
    double lock_s; // in calls that have targets, and did not wait for those
    // The time in calls that no wait accounts for yet, and the longest call since the last wait.
    double unbooked_s, longest_call_s;
    uint16_t longest_call;
    Operation *blocking;
    LogRecord send_request; // the LOG_REQUEST for the next send
} ThreadCursor;

// As one process sees it. The groups of an intercommunicator are 0 and 1; any other has only group 0.
typedef struct {
    uint64_t key, collective_count;
    uint32_t sizes[2], group, rank;
} Communicator;

// The replay of one process.
struct Track {
    const ReplayProcess *process;
    size_t index;
    EventStream stream;
    size_t next_event;
    bool is_retrying; // that event has blocked before
    bool is_ordered;  // by holds_keep_order
    ThreadCursor *threads;
    double now_s, end_s;     // since the window began
    double origin_s;         // when that was, on the clock of engine_real_s
    double crossed_s;        // when a thread last entered or left MPI
    double wake_s, listed_s; // until when it is postponed, and the time of its item on the agenda
    Stamp *latest_return;    // to MPI, after a long absence
    double weight;           // as in windows.h
    uint64_t epoch;
    size_t next_change;
    uint32_t balance;
    bool is_paused, has_ended;
    bool is_postponed, is_on_agenda; // it may still be on the agenda when it is no longer postponed
    uint16_t *open_scopes;           // outermost first
    size_t open_count;
    uint32_t *depths; // by scope
    LIST(Communicator) communicators;
    LogRecord communicator_size;
    size_t backlog; // its sends and collectives that others have yet to meet
    Operation *blocked_on;
    Track *next_in_queue;
};

typedef struct {
    Track *first, *last;
} TrackQueue;

typedef struct {
    double real_s;
    Track *track;
} AgendaItem;

// A wildcard receive whose message the log does not name.
typedef struct Untold {
    Operation *receive, *choice;
    MessageEnvelope envelope; // the sender and the tag may be LOG_ANY
    struct Untold *next_in_inbox;
} Untold;

typedef struct {
    Replay result;
    Arena *result_arena, arena;
    Track *tracks;
    size_t track_count;
    TrackQueue ready;
    LIST(AgendaItem) agenda; // a heap
    size_t ordered_count;    // of the processes that holds_keep_order has postponed
    bool has_lost_events;    // a process was cut short, so a missing partner is no surprise
    Stamp *latest_return;    // of any process
    WindowPlan plan;
    Paths paths;
    LIST(Untold) untold; // in the order of posting
    Pool stamps, operations, channels, meetings, objects;
    Map channel_map, meeting_map, prefix_map, request_map, object_map, wait_map, wait_times_map, member_map;
} Engine;

static inline uint16_t engine_innermost_scope(const Track *track) {
    return track->open_scopes[track->open_count - 1];
}

static inline void engine_enqueue(TrackQueue *queue, Track *track) {
    track->next_in_queue = NULL;
    *(queue->first ? &queue->last->next_in_queue : &queue->first) = track;
    queue->last = track;
}

// The process's present on a clock that all share as nearly as holds.c can make it.
static inline double engine_real_s(const Track *track) {
    return track->origin_s + track->now_s;
}

// agenda.c
// The process runs again when no other can, and all that were postponed until an earlier time have.
void agenda_postpone(Engine *engine, Track *track, double until_s);
// NULL if none is postponed.
Track *agenda_next(Engine *engine);

// holds.c
void holds_align_clocks(Engine *engine);
// The process has got past something that could not happen before the stamp was made.
void holds_correct_clock(Track *track, const Stamp *stamp);
// Whether the thread's latest call was long enough to have been held.
bool holds_are_possible(const ThreadCursor *thread);
// How long after the end of that call a partner may seem to come.
double holds_doubt_s(const ThreadCursor *thread);
// These two are for what that call has completed. The stamp, which may be NULL, is of a partner's arrival at the
// operation, or of its return to MPI.
void holds_judge(Engine *engine, ThreadCursor *thread, Stamp *arrival, WaitKind kind);
void holds_judge_return(Engine *engine, ThreadCursor *thread, Stamp *latest, WaitKind kind);
// For a LOG_ENTER or LOG_LEAVE whose time has passed, or a record that is always played in order.
// False if the process is postponed, and must ask again.
bool holds_keep_order(Engine *engine, ThreadCursor *thread, const LogRecord *record);
// Merges `holder`, once all else that the call waited for is known.
void holds_settle(Engine *engine, ThreadCursor *thread);

// booking.c
// Books the waiting of the thread's latest call.
void booking_add(Engine *engine, ThreadCursor *thread);

// clocks.c
void clocks_raise(ReplayChains *chains, const ReplayChains *other, double omp_offset_s);
void clocks_advance(Engine *engine, ThreadCursor *thread);
void clocks_advance_all(Engine *engine, Track *track);
Stamp *clocks_stamp(Engine *engine, const ThreadCursor *thread, StampReach reach);
// These three take NULL for no stamp.
void clocks_drop(Engine *engine, Stamp *stamp);
void clocks_join(Engine *engine, Stamp **into, Stamp *from);
void clocks_merge(Engine *engine, ThreadCursor *thread, const Stamp *stamp, WaitKind kind);
void clocks_release(Engine *engine, ThreadCursor *thread, const LogRecord *record);
void clocks_acquire(Engine *engine, ThreadCursor *thread, const LogRecord *record);

static inline Stamp *clocks_share(Stamp *stamp) {
    if (stamp)
        stamp->references++;
    return stamp;
}

// operations.c
// With request 0, the thread's call waits for it.
Operation *operation_start(Engine *engine, ThreadCursor *thread, OperationKind kind, uint32_t request);
// One that nobody waits for.
Operation *operation_start_alone(Engine *engine, ThreadCursor *thread, OperationKind kind);
// Takes over the reference to the stamp.
void operation_fulfil(Engine *engine, Operation *operation, Stamp *stamp);
// These return false, with `blocked_on` set, if another process must go first.
bool operation_finish_call(Engine *engine, ThreadCursor *thread);
bool operation_finish_request(Engine *engine, ThreadCursor *thread, const LogRecord *done);
// Forgets a request that nobody was seen to complete.
void operation_drop_request(Engine *engine, ThreadCursor *thread, uint32_t request);
// Lets a blocked process go on without what it waits for.
void operation_give_up(Engine *engine, ThreadCursor *thread, const LogRecord *record);

// matching.c
void matching_start(Engine *engine);
void matching_define(Engine *engine, Track *track, const LogRecord *record);
void matching_send(Engine *engine, ThreadCursor *thread, const LogRecord *record);
void matching_receive(Engine *engine, ThreadCursor *thread, const LogRecord *record);
void matching_collective(Engine *engine, ThreadCursor *thread, const LogRecord *record);
void matching_target(Engine *engine, ThreadCursor *thread, const LogRecord *record);
// Gives untold receives the earliest messages that fit. Call when all senders have gone as far as they can.
void matching_choose(Engine *engine);
// Takes back a receive whose message will never come, lest it get the next.
void matching_withdraw(Engine *engine, Operation *operation);

// What clocks_release and clocks_acquire work on.
typedef struct {
    Stamp *stamp;
    ThreadCursor *owner; // of a lock
} SyncObject;

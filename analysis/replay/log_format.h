// The event log: what the probe writes for the replay. docs/replay.md describes it. It is private to one build.
//
// Each thread index of each process has one file in the spool directory: its records, packed as in log_packing.h.
// A thread that takes over an index appends. The log ends at a record of kind 0, at LOG_CUT or with the file.
//
// A TIMED record has `ticks`, which never fall within a file. Every other record happens at the moment of the timed
// record before it. A call is therefore
//
//   LOG_ENTER, what the call starts or releases..., LOG_LEAVE, what it completed or acquired...
//
// and all of it may be written after the call has returned. Fields that a kind does not name are ignored.
#pragma once

#include <stdbool.h>

#include "base/mix.h"

typedef struct {
    uint8_t kind, flags;
    union {
        uint16_t call; // an MpiFunctionId or a LogCall
        uint16_t comm; // the process's own number for a communicator, window or file; may be defined anew
    };
    uint32_t id;
    union {
        uint64_t ticks, object;
        struct {
            int32_t peer, tag; // the peer is a rank of `comm`, and of the remote group in an intercommunicator
        };
    };
} LogRecord;

_Static_assert(sizeof(LogRecord) == 16, "a record is two stores");

typedef enum {
    LOG_NOTHING,

    // TIMED. A thread is useful from LOG_THREAD_BEGIN or LOG_LEAVE to LOG_ENTER or LOG_THREAD_END. Calls do not nest:
    // a second LOG_ENTER changes the call, and a task that runs inside a barrier is LOG_LEAVE ... LOG_ENTER.
    // A worker is in LOG_CALL_IDLE until it is given work. A log without LOG_THREAD_BEGIN is useful from its first
    // record, and that of thread 0 from the start of the process.
    LOG_ENTER, // call
    LOG_LEAVE,
    LOG_THREAD_BEGIN,
    LOG_THREAD_END,
    LOG_MOMENT,       // only dates the records after it, such as a release outside any call
    LOG_REGION_BEGIN, // id: that of a LogRegionName. A region is open for the process while any thread has it open
    LOG_REGION_END,   // id
    LOG_STEP,         // a time step begins
    LOG_PAUSE,        // MPI_Pcontrol(0), for the whole process. The window's own ends are in SpoolProcess
    LOG_RESUME,
    LOG_CUT, // the budget or the disk is spent: the replay of the whole process ends here. Keep room for it.
             // With the flag LOG_GAP_BEGIN or LOG_GAP_END, the log goes on
    LOG_LAST_TIMED = LOG_CUT,

    // After LOG_ENTER. A request is any number but 0 that no other pending request of the process has; request 0 is
    // completed by the LOG_LEAVE. Several records may share a request. A persistent request logs at each MPI_Start.
    // Nothing is logged for MPI_PROC_NULL or for a call that failed.
    LOG_SEND,       // comm, peer, tag; id: log_bytes(); flags: LOG_SYNCHRONOUS, LOG_BUFFERED, LOG_NAMED
    LOG_REQUEST,    // id: the request of the LOG_SEND that follows, if that has one and is not LOG_NAMED
    LOG_RECEIVE,    // comm, peer, tag; id: request. In the order of posting. With request 0, the actual peer and tag;
                    // else either may be LOG_ANY. A matched probe is a receive with request 0, and MPI_Mrecv is nothing
    LOG_PROBE,      // comm, and the actual peer and tag, of a plain probe that found a message
    LOG_COLLECTIVE, // comm; flags: a LogPattern; peer: the root; id: request; tag: LOG_LARGE, LOG_MEETS_ALL or 0.
                    // Every member logs it, in the same order
    LOG_UNORDERED,  // a wait whose cause no log shows, such as an exclusive MPI_Win_lock. It is counted and reported

    // After LOG_LEAVE. It may be left out for a send without a LOG_REQUEST; an unknown request is ignored.
    LOG_DONE, // id: request; peer, tag: from the status, read only for LOG_ANY; flags: LOG_CANCELLED, LOG_FREED or
              // LOG_UNTOLD

    // Anywhere before the first use of `comm`, MPI_COMM_WORLD and MPI_COMM_SELF included, as a pair in this order.
    // Creating, and any other collective call on a window or file, is also a LOG_COLLECTIVE: on the parent if all of
    // that take part, else on the new one. A use of a number that was never defined is counted as unmatched.
    LOG_COMM_SIZE, // peer: size of the local group; tag: of the remote group, or 0; flags: LOG_SECOND_GROUP
    LOG_COMM,      // comm; id: own rank in the local group; object: a key that all members, and only they, compute
                   // alike, such as mix() over the parent's key, the members' world ranks and how many such
                   // communicators came before

    // Between the threads of one process, in the order of their ticks: an acquire follows every earlier release of
    // its object. So read the clock before really releasing, and after really acquiring. A barrier alternates between
    // two objects, lest a slow thread acquire a fast one's arrival at the next.
    LOG_RELEASE, // object; flags: LOG_FRESH, LOG_EXCLUSIVE
    LOG_ACQUIRE, // object; flags: LOG_LAST, LOG_EXCLUSIVE

    // After LOG_LEAVE of a long call on a window, which could not end unless this rank let it.
    LOG_TARGET, // comm, peer

    LOG_KIND_COUNT,
} LogKind;

enum {
    LOG_SYNCHRONOUS = 1,  // completes only once the receive is posted
    LOG_BUFFERED = 2,     // never waits for the receive
    LOG_NAMED = 4,        // its id is its request, from log_name(), which it takes from any earlier send
    LOG_WITHDRAWN = 8,    // set by the replay on a send, or its LOG_REQUEST, that will be cancelled
    LOG_LARGE = 1,        // it moves more than LOG_EAGER_BYTES
    LOG_MEETS_ALL = 2,    // a blocking call in which every rank of the job waits for every other: it ends an epoch
    LOG_CANCELLED = 1,    // MPI_Test_cancelled says so
    LOG_FREED = 2,        // by MPI_Request_free: it goes on, but nobody waits for it
    LOG_UNTOLD = 4,       // it got a message, but no status tells which: the replay chooses
    LOG_SECOND_GROUP = 1, // set by exactly one group of an intercommunicator: that with the higher first world rank
    LOG_FRESH = 1,        // forgets the object's earlier releases, as when an address is used again
    LOG_LAST = 1,         // nobody else will acquire it, so the replay may forget it
    LOG_EXCLUSIVE = 2,    // a lock, on both records: its release may be logged after the next owner's acquire
};

// A gap stands for records that were dropped. Between its ends are only the definitions of communicators, what
// changed of regions and pauses, and the state in which it left the thread.
enum {
    LOG_GAP_BEGIN = 1, // id: the number of epochs that ended in it
    LOG_GAP_END = 2,   // id: the sum of log_balance()
};

// Who waits for whom. In an intercommunicator "all" is the other group.
typedef enum {
    LOG_ALL_TO_ALL,
    LOG_ROOT_TO_ALL,
    LOG_ALL_TO_ROOT,
    LOG_PREFIX,      // each rank for those below it: MPI_Scan and MPI_Exscan
    LOG_NO_WAIT,     // nobody, as when the count is 0
    LOG_SOME_TO_ALL, // this rank receives nothing from some, so it waits only for those that came before it left
} LogPattern;

enum {
    LOG_ANY = -1,       // source or tag
    LOG_ROOT_SELF = -2, // MPI_ROOT, in an intercommunicator
    LOG_ROOT_NONE = -3, // MPI_PROC_NULL, likewise
    // Dependencies between pairs are logged as a LOG_SEND and a LOG_RECEIVE with a tag that no message has.
    LOG_TAG_NEIGHBOUR = -10,   // a neighbourhood collective: to each destination, from each source; no LOG_COLLECTIVE
    LOG_TAG_POST = -11,        // MPI_Win_post sends to each origin; MPI_Win_complete receives from each target
    LOG_TAG_COMPLETE = -12,    // MPI_Win_complete sends to each target; MPI_Win_wait or _test receives from each origin
    LOG_TAG_PARTITIONED = -16, // and all below it: two for each pair of partitioned requests
};

// The calls that are not MPI's, with their names in the `waits` view. Their time is the OpenMP runtime's.
#define LOG_CALLS(CALL)                                                                                                \
    CALL(IDLE, "omp idle")                                                                                             \
    CALL(PARALLEL, "omp parallel")                                                                                     \
    CALL(IMPLICIT_BARRIER, "omp implicit barrier")                                                                     \
    CALL(BARRIER, "omp barrier")                                                                                       \
    CALL(CRITICAL, "omp critical")                                                                                     \
    CALL(ATOMIC, "omp atomic")                                                                                         \
    CALL(ORDERED, "omp ordered")                                                                                       \
    CALL(LOCK, "omp lock")                                                                                             \
    CALL(WORKSHARE, "omp workshare")                                                                                   \
    CALL(TASK, "omp task")                                                                                             \
    CALL(TASKWAIT, "omp taskwait")                                                                                     \
    CALL(TASKGROUP, "omp taskgroup")                                                                                   \
    CALL(PTHREAD_CREATE, "pthread_create")                                                                             \
    CALL(PTHREAD_JOIN, "pthread_join")                                                                                 \
    CALL(PTHREAD_MUTEX, "pthread_mutex_lock")                                                                          \
    CALL(PTHREAD_CONDITION, "pthread_cond_wait")                                                                       \
    CALL(PTHREAD_BARRIER, "pthread_barrier_wait")                                                                      \
    CALL(YIELD_LOOP, "(yield loop)")                                                                                   \
    CALL(SLEEP_LOOP, "(sleep loop)")                                                                                   \
    CALL(READ_LOCK, "pthread_rwlock_rdlock")                                                                           \
    CALL(WRITE_LOCK, "pthread_rwlock_wrlock")                                                                          \
    CALL(SPIN_LOCK, "pthread_spin_lock")                                                                               \
    CALL(SEMAPHORE, "sem_wait")                                                                                        \
    CALL(SEMOP, "semop")                                                                                               \
    CALL(FUTEX, "futex wait")

typedef enum {
    LOG_LAST_MPI_CALL = 0x3fff,
#define LOG_CALL_ID(id, name) LOG_CALL_##id,
    LOG_CALLS(LOG_CALL_ID)
#undef LOG_CALL_ID
        LOG_CALL_END,
} LogCall;

// Every MPI sends this much without the receiver's help. Open MPI's shared memory sends no more.
enum { LOG_EAGER_BYTES = 256 };

static inline bool log_send_may_wait(unsigned flags, uint64_t bytes) {
    return flags & LOG_SYNCHRONOUS || (bytes > LOG_EAGER_BYTES && !(flags & LOG_BUFFERED));
}

// A shorter call was not held, and need not say that it completed a LOG_NAMED send. A shorter stay outside MPI holds
// nobody up, and a shorter call needs no LOG_TARGET.
enum { LOG_SHORTEST_HOLD_NS = 2000, LOG_SHORTEST_ABSENCE_NS = 50000 };

// A request that costs the writer no memory, from what tells the send from others under way. As a size it is large.
static inline uint32_t log_name(uint64_t handle) {
    return mix_cheaply(handle) | UINT32_C(1) << 31;
}

static inline bool log_ends_epoch(const LogRecord *record) {
    return record->kind == LOG_COLLECTIVE && record->tag == LOG_MEETS_ALL;
}

// How many epochs end with the record.
static inline uint32_t log_epochs(const LogRecord *record) {
    return record->kind == LOG_CUT && record->flags == LOG_GAP_BEGIN ? record->id : log_ends_epoch(record);
}

// Sends less receives, modulo 2^32. Over all processes it adds up to 0 when no message lacks its partner.
static inline uint32_t log_balance(const LogRecord *record) {
    if (record->kind == LOG_CUT)
        return record->flags == LOG_GAP_END ? record->id : 0;
    if (record->kind == LOG_RECEIVE)
        return UINT32_MAX;
    return record->kind == LOG_SEND || (record->kind == LOG_DONE && record->flags & LOG_CANCELLED);
}

// Exact below 2 GiB; above, the top bit is set and the rest counts units of 64 KiB.
static inline uint32_t log_bytes(uint64_t bytes) {
    return bytes >> 31 ? (uint32_t)(bytes >> 16) | UINT32_C(1) << 31 : (uint32_t)bytes;
}

// libgomp runs tasks inside barriers and other waits. To see them start and end, the probe puts an envelope in front
// of each task's data, and has libgomp run the envelope.
#include <stdlib.h>
#include <string.h>

#include "collectors/probe/openmp/gomp.h"
#include "collectors/probe/threading/code.h"

// From GCC's gomp-constants.h.
enum { FLAG_DEPEND = 1 << 3, FLAG_NO_GROUP = 1 << 11, FLAG_REDUCTION = 1 << 12, FLAG_DETACH = 1 << 13, DEPEND_IN = 1 };
enum { SMALL_BYTES = 512 };

typedef void Body(void *data);
typedef void Copier(void *to, void *from);

typedef struct {
    // libgomp uses the start of the data: it stores a taskloop's bounds or a detached task's event there, and reads a
    // taskloop's reductions from the third word.
    uint64_t head[3];
    size_t stored_before_copy, stored_after_copy; // how many bytes of the head
    size_t offset;                                // of the task's data
    Body *body;
    Copier *copy;
    void *original;
    TaskSeed seed;
} Envelope;

// The first five arguments of GOMP_task and GOMP_taskloop.
typedef struct {
    Body *body;
    void *data;
    Copier *copy;
    long size, alignment;
} TaskWork;

typedef struct {
    ProbeThread *thread; // NULL if the work goes as it came
    SpoolConstruct *outer;
    Envelope *envelope;
    char *allocated;
    char small[SMALL_BYTES];
} Parcel;

static void run_envelope(void *context) {
    Envelope *envelope = context;
    void *data = (char *)envelope + envelope->offset;
    if (envelope->stored_after_copy)
        memcpy(data, envelope->head, envelope->stored_after_copy);
    ProbeThread *thread = wait_outside_mpi(probe_thread());
    if (!thread) {
        envelope->body(data);
        return;
    }
    Task task = {.seed = envelope->seed}, *outer = team_task();
    task_switch(thread, &task, false);
    envelope->body(data);
    task_switch(thread, outer, true);
}

static void copy_envelope(void *to, void *from) {
    const Envelope *envelope = from;
    if (envelope->stored_before_copy)
        memcpy(envelope->original, envelope->head, envelope->stored_before_copy);
    memcpy(to, envelope, sizeof *envelope);
    envelope->copy((char *)to + envelope->offset, envelope->original);
}

// NOLINTBEGIN(performance-no-int-to-ptr): arguments come as words
// Work without a copier must not get one: libgomp would then run it even after its group was cancelled.
static void pack(Parcel *parcel, const GompCall *call) {
    GompWord *arguments = call->arguments;
    const TaskWork *work = &(TaskWork){(Body *)arguments[0], (void *)arguments[1], (Copier *)arguments[2],
                                       (long)arguments[3], (long)arguments[4]};
    const uintptr_t place = call->place;
    parcel->thread = call->thread;
    const size_t size = (size_t)work->size, wanted = (size_t)work->alignment;
    const size_t alignment = wanted > _Alignof(Envelope) ? wanted : _Alignof(Envelope);
    const size_t offset = (sizeof(Envelope) + alignment - 1) & ~(alignment - 1);
    const size_t needed = alignment + offset + (work->copy ? 0 : size);
    parcel->allocated = needed > SMALL_BYTES ? malloc(needed) : NULL;
    char *room = needed > SMALL_BYTES ? parcel->allocated : parcel->small;
    if (!room) {
        parcel->thread = NULL;
        return;
    }
    parcel->outer = wait_switch(parcel->thread, wait_visit(parcel->thread, CONSTRUCT_CREATE_TASK, place));
    Envelope *envelope = parcel->envelope = (void *)(room + (-(uintptr_t)room & (alignment - 1)));
    *envelope = (Envelope){.offset = offset, .body = work->body, .copy = work->copy, .original = work->data};
    task_create(parcel->thread, &envelope->seed, place);
    if (!work->copy && size)
        memcpy((char *)envelope + offset, work->data, size);
    const GompWord packed[] = {(GompWord)run_envelope, (GompWord)envelope, work->copy ? (GompWord)copy_envelope : 0,
                               offset + size, alignment};
    memcpy(arguments, packed, sizeof packed);
}

static void unpack(Parcel *parcel) {
    if (!parcel->thread)
        return;
    free(parcel->allocated);
    wait_switch(parcel->thread, parcel->outer);
}

// Either {count, writers, addresses...} or, since GCC 9, {0, count, writers, mutexes, readers, addresses...,
// pointers to {address, kind}...}.
void gomp_add_dependences(TaskSeed *seed, void *const *depend) {
    const uintptr_t *counts = (const uintptr_t *)depend;
    const bool is_new = counts[0] == 0;
    const size_t count = counts[is_new];
    if (!count)
        return;
    const size_t writers = is_new ? counts[2] + counts[3] : counts[1], plain = is_new ? writers + counts[4] : count;
    void *const *items = depend + (is_new ? 5 : 2);
    for (size_t i = 0; i < count && i < TASK_DEPENDENCE_LIMIT; i++) {
        void *const *object = items[i];
        if (i < plain)
            task_add_dependence(seed, items[i], i < writers);
        else
            task_add_dependence(seed, object[0], (uintptr_t)object[1] != DEPEND_IN);
    }
}

static void forward(const GompCall *call) {
    const GompWord *a = call->arguments;
    ((void (*)(GompWord, ...))call->gomp->functions[call->id])(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                                               a[9], a[10]);
}

// After the work come may_defer, flags and depend. Older compilers pass fewer, and no flag that would have them read.
GompWord gomp_run_task(GompCall *call) {
    const GompWord data = call->arguments[1], copy = call->arguments[2], flags = call->arguments[6];
    Parcel parcel;
    pack(&parcel, call);
    if (parcel.thread && flags & FLAG_DEPEND)
        gomp_add_dependences(&parcel.envelope->seed, (void *const *)call->arguments[7]);
    if (parcel.thread && flags & FLAG_DETACH && data) {
        memcpy(parcel.envelope->head, (const void *)data, sizeof(void *));
        *(copy ? &parcel.envelope->stored_before_copy : &parcel.envelope->stored_after_copy) = sizeof(void *);
    }
    forward(call);
    unpack(&parcel);
    return 0;
}

// After the work come the flags. Both kinds of bound are words.
GompWord gomp_run_taskloop(GompCall *call) {
    const GompWord data = call->arguments[1], flags = call->arguments[5];
    if (!(flags & FLAG_NO_GROUP))
        task_group_begin();
    Parcel parcel;
    pack(&parcel, call);
    if (parcel.thread) {
        parcel.envelope->seed.is_one_of_many = true;
        parcel.envelope->stored_after_copy = 2 * sizeof(GompWord);
        if (flags & FLAG_REDUCTION)
            memcpy(parcel.envelope->head, (const void *)data, sizeof parcel.envelope->head);
    }
    forward(call);
    unpack(&parcel);
    if (!(flags & FLAG_NO_GROUP))
        task_group_end(call->thread);
    return 0;
}
// NOLINTEND(performance-no-int-to-ptr)

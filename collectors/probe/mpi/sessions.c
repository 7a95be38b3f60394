#include "collectors/probe/mpi/sessions.h"

#include <pthread.h>
#include <stdlib.h>

#include "collectors/probe/mpi/groups.h"

// Each has its own group of the whole job, since that must be freed before the session ends.
typedef struct Session {
    struct Session *next;
    Word handle, world_group;
} Session;

// Sessions may begin and end in any thread, whatever their level of thread support.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Session *sessions;
static bool has_begun;
static Word world_group; // that of the newest session, or 0
static int translator_count;

static Word handle_at(Word session) {
    return session && abi.family != ABI_UNKNOWN ? abi_handle_at(session, 0) : session != 0;
}

static void choose_world_group(void) {
    __atomic_store_n(&world_group, sessions ? sessions->world_group : 0, __ATOMIC_SEQ_CST);
}

static void ask_world_group(Session *session) {
    if (session->handle || abi_is_thread_multiple())
        abi.is_concurrent = true;
    if (!session->handle)
        mpi.comm_group(abi.world, &session->world_group);
    else if (mpi.group_from_session_pset)
        mpi.group_from_session_pset(session->handle, "mpi://WORLD", &session->world_group);
}

static void describe_job(const ProbeThread *thread) {
    probe_process->mpi_rank = abi_ask(mpi.group_rank, world_group);
    probe_process->mpi_size = abi_ask(mpi.group_size, world_group);
    comm_start(thread, probe_process->mpi_rank, probe_process->mpi_size);
    groups_start();
}

bool sessions_begin(ProbeThread *thread, Word session) {
    Session *added = calloc(1, sizeof *added);
    if (!added)
        return false;
    pthread_mutex_lock(&lock);
    if (!has_begun)
        abi_detect();
    *added = (Session){sessions, handle_at(session)};
    if (abi.family != ABI_UNKNOWN)
        ask_world_group(added);
    sessions = added;
    choose_world_group();
    if (!has_begun && world_group)
        describe_job(thread);
    has_begun = true;
    const bool is_alone = !added->next;
    pthread_mutex_unlock(&lock);
    return is_alone;
}

void sessions_open_window(ProbeThread *thread) {
    if (!probe_process->window_begin) {
        probe_window_begin(thread);
        return;
    }
    probe_window_reopen(thread);
    if (!probe_is_paused)
        log_timed(thread, LOG_RESUME, probe_ticks());
}

bool sessions_end(ProbeThread *thread, Word session) {
    pthread_mutex_lock(&lock);
    const Word handle = handle_at(session);
    Session **link = &sessions;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    Session *ended = *link;
    if (ended)
        *link = ended->next;
    choose_world_group();
    if (ended && !sessions && thread) {
        probe_window_end(thread);
        log_timed(thread, LOG_PAUSE, probe_ticks()); // for the replay, in case another session follows
    }
    pthread_mutex_unlock(&lock);
    if (!ended)
        return false;
    while (__atomic_load_n(&translator_count, __ATOMIC_SEQ_CST))
        continue;
    if (ended->world_group)
        mpi.group_free(&ended->world_group);
    free(ended);
    return true;
}

void sessions_forget_library(void) {
    abi = (MpiAbi){0};
    has_begun = false;
    sessions = NULL;
    choose_world_group();
}

bool sessions_are_open(void) {
    return __atomic_load_n(&world_group, __ATOMIC_RELAXED) != 0;
}

// The group may belong to another session. Open MPI and MPICH compare only the processes.
bool sessions_translate(Word group, int count, const int *ranks, int *world_ranks) {
    __atomic_add_fetch(&translator_count, 1, __ATOMIC_SEQ_CST);
    const Word whole = __atomic_load_n(&world_group, __ATOMIC_SEQ_CST);
    const bool ok = whole && mpi.translate_ranks(group, count, ranks, whole, world_ranks) == 0;
    __atomic_sub_fetch(&translator_count, 1, __ATOMIC_SEQ_CST);
    return ok;
}

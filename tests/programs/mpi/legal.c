// legal MODE: legal MPI that the probe's own queries could trip over. Any error ends it, and rank 0 prints its results.
//   ignored    on three ranks: arguments that the standard says are ignored
//   callbacks  on two: how often MPI calls the program back, and handles that are freed there
//   freed      on two: a type and a communicator that another thread frees during a call
//   spawn      on one: it starts another
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#include "tests/programs/work.h"

#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL
#define SAY(...) (rank == 0 ? printf(__VA_ARGS__) : 0)

enum { ANY_COUNT = 77 };

static int rank;
static const int ones[] = {1, 1, 1}, places[] = {0, 1, 2}, offsets[] = {0, 4, 8};

static void no_operation(void) {
    int *cell, fetched[3];
    MPI_Win window;
    MPI_Request request;
    MPI_Win_allocate(64, sizeof *cell, MPI_INFO_NULL, WORLD, &cell, &window);
    *cell = 40 + rank;
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Get_accumulate(NULL, ANY_COUNT, NO_TYPE, &fetched[0], 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_NO_OP, window);
    MPI_Rget_accumulate(NULL, ANY_COUNT, MPI_INT, &fetched[1], 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_NO_OP, window,
                        &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Fetch_and_op(NULL, &fetched[2], MPI_INT, 0, 0, MPI_NO_OP, window);
    MPI_Put(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, window);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Win_free(&window);
    SAY("fetched %d %d %d\n", fetched[0], fetched[1], fetched[2]);
}

static void in_place(void) {
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    int all[3] = {0}, own = rank + 1;
    all[rank] = own;
    if (rank == 0) {
        MPI_Gatherv(MPI_IN_PLACE, ANY_COUNT, NO_TYPE, all, ones, places, MPI_INT, 0, WORLD);
        MPI_Scatterv(all, ones, places, MPI_INT, MPI_IN_PLACE, ANY_COUNT, NO_TYPE, 0, WORLD);
        MPI_Scatter(all, 1, MPI_INT, MPI_IN_PLACE, ANY_COUNT, NO_TYPE, 0, WORLD);
    } else {
        MPI_Gatherv(&own, 1, MPI_INT, NULL, NULL, NULL, NO_TYPE, 0, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, &own, 1, MPI_INT, 0, WORLD);
        MPI_Scatter(NULL, ANY_COUNT, NO_TYPE, &own, 1, MPI_INT, 0, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, ANY_COUNT, NO_TYPE, all, 1, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, ANY_COUNT, NO_TYPE, all, ones, places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, ANY_COUNT, NO_TYPE, all, 1, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, all, ones, places, MPI_INT, WORLD);
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, all, ones, offsets, types, WORLD);
    MPI_Bcast(NULL, 0, MPI_INT, 1, WORLD);
    SAY("in place %d %d %d\n", all[0], all[1], all[2]);
}

// Ranks 0 and 1 face rank 2. Rank 0 is the root, and rank 1 takes no part.
static void across(void) {
    MPI_Comm side, bridge;
    int value = rank;
    MPI_Comm_split(WORLD, rank == 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 0, &bridge);
    if (rank == 0) {
        MPI_Gatherv(NULL, ANY_COUNT, NO_TYPE, &value, ones, places, MPI_INT, MPI_ROOT, bridge);
        MPI_Scatterv(&value, ones, places, MPI_INT, NULL, ANY_COUNT, NO_TYPE, MPI_ROOT, bridge);
    } else if (rank == 1) {
        MPI_Gatherv(NULL, ANY_COUNT, NO_TYPE, NULL, NULL, NULL, NO_TYPE, MPI_PROC_NULL, bridge);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, NULL, ANY_COUNT, NO_TYPE, MPI_PROC_NULL, bridge);
    } else {
        MPI_Gatherv(&value, 1, MPI_INT, NULL, NULL, NULL, NO_TYPE, 0, bridge);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, &value, 1, MPI_INT, 0, bridge);
    }
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
    SAY("across %d\n", value);
}

static void neighbours(void) {
    MPI_Comm line, point, chain;
    int out[2] = {rank, rank}, in[2] = {-1, -1}, before = rank - 1, after = rank + 1;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, line);
    MPI_Cart_sub(line, (int[]){0}, &point);
    MPI_Dist_graph_create_adjacent(WORLD, rank > 0, &before, MPI_UNWEIGHTED, rank < 2, &after, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &chain);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, chain);
    if (point != MPI_COMM_NULL)
        MPI_Comm_free(&point);
    MPI_Comm_free(&chain);
    MPI_Comm_free(&line);
    SAY("neighbours %d %d\n", in[0], in[1]);
}

// MPI_Type_get_envelope is an error for a type that was made with large counts.
static void large_type(void) {
    MPI_Datatype pair;
    int values[2] = {rank, rank};
#if MPI_VERSION >= 4
    MPI_Type_contiguous_c(2, MPI_INT, &pair);
#else
    MPI_Type_contiguous(2, MPI_INT, &pair);
#endif
    MPI_Type_commit(&pair);
    MPI_Bcast(values, 1, pair, 2, WORLD);
    MPI_Type_free(&pair);
    SAY("large %d\n", values[1]);
}

static int copies, deletions, queries;
static MPI_Comm inner;
static MPI_Datatype doomed;

static int copy_attribute(MPI_Comm comm, int key, void *state, void *in, void *out, int *is_copied) {
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    copies++;
    *is_copied = 0;
    return MPI_SUCCESS;
}

// As libraries do that keep a communicator of their own with the caller's.
static int delete_attribute(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    deletions++;
    MPI_Barrier(inner);
    MPI_Type_free(&doomed);
    return MPI_Comm_free(&inner);
}

static void attach(MPI_Comm comm, int key) {
    int bytes[4] = {0};
    MPI_Comm_split(WORLD, 0, -rank, &inner);
    MPI_Type_contiguous(4, MPI_INT, &doomed);
    MPI_Type_commit(&doomed);
    MPI_Bcast(bytes, 1, doomed, 0, inner);
    MPI_Comm_set_attr(comm, key, NULL);
}

static int query_request(void *state, MPI_Status *status) {
    (void)state;
    queries++;
    MPI_Status_set_cancelled(status, 0);
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_request(void *state) {
    return state ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int cancel_request(void *state, int is_complete) {
    return state || is_complete ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static void callbacks(void) {
    MPI_Comm outer, copy;
    MPI_Request requests[2];
    int key, value;
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, NULL);
    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(WORLD, &outer);
        attach(outer, key);
        MPI_Comm_dup(outer, &copy);
        MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, copy);
        MPI_Comm_free(&copy);
        MPI_Comm_free(&outer);
    }
    MPI_Grequest_start(query_request, free_request, cancel_request, NULL, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    attach(MPI_COMM_SELF, key); // MPI_Finalize deletes it
}

static MPI_Comm shared;

static void *send_and_block(void *unused) {
    const int values[3] = {1, 2, 3};
    MPI_Ssend(values, 1, doomed, 0, 0, shared);
    return unused;
}

// Rank 1 sees the message, and so tells rank 0 that its thread is inside the call.
static void freed(void) {
    pthread_t sender;
    int values[3] = {0};
    MPI_Comm_split(WORLD, 0, -rank, &shared);
    MPI_Type_contiguous(3, MPI_INT, &doomed);
    MPI_Type_commit(&doomed);
    if (rank == 0)
        pthread_create(&sender, NULL, send_and_block, NULL);
    else
        MPI_Probe(1, 0, shared, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Type_free(&doomed);
    if (rank == 0)
        MPI_Comm_free(&shared);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        pthread_join(sender, NULL);
    } else {
        MPI_Recv(values, 3, MPI_INT, 1, 0, shared, MPI_STATUS_IGNORE);
        MPI_Comm_free(&shared);
    }
    MPI_Bcast(values, 3, MPI_INT, 1, WORLD);
    SAY("received %d\n", values[2]);
}

static void spawn(char **argv) {
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

int main(int argc, char **argv) {
    const int has_threads = strcmp(argv[1], "freed") == 0;
    MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    if (has_threads) {
        freed();
    } else if (strcmp(argv[1], "callbacks") == 0) {
        callbacks();
    } else if (strcmp(argv[1], "spawn") == 0) {
        spawn(argv);
    } else {
        no_operation();
        in_place();
        across();
        neighbours();
        large_type();
    }
    MPI_Finalize();
    SAY("%d copies, %d deletions, %d queries\n", copies, deletions, queries);
    return 0;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

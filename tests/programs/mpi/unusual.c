// On two ranks: legal MPI of every kind that carries a dependency, much of it rarely seen. It checks its own results.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only the usual
#include <mpi.h>
#include <string.h>

#include "tests/programs/work.h"

#define WORLD MPI_COMM_WORLD
#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                                    \
            MPI_Abort(WORLD, 3);                                                                                       \
        }                                                                                                              \
    } while (0)

enum { MANY = 300 };

static int rank, other;

static void null_requests(void) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int index, flag, count, indices[2];
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    EXPECT(index == MPI_UNDEFINED);
    MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
    EXPECT(flag && index == MPI_UNDEFINED);
    MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    EXPECT(count == MPI_UNDEFINED);
    MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    EXPECT(count == MPI_UNDEFINED);
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void nobody(void) {
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Status status;
    int value = 5;
    MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    EXPECT(value == 5);
    MPI_Sendrecv(&rank, 1, MPI_INT, rank ? MPI_PROC_NULL : 1, 0, &value, 1, MPI_INT, rank ? 0 : MPI_PROC_NULL, 0, WORLD,
                 MPI_STATUS_IGNORE);
    EXPECT(value == (rank ? 0 : 5));
}

static void sendrecv_against_recv(void) {
    int value = rank;
    if (rank == 0) {
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1, 1, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Ssend(&rank, 1, MPI_INT, 0, 2, WORLD);
    }
    EXPECT(value == other);
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 3, &value, 1, MPI_INT, 0, 3, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT(value == rank);
}

// Returns how many requests are done.
static int complete(int way, MPI_Request *requests) {
    int flag = 1, index, count = 0, indices[2 * MANY];
    switch (way) {
    case 0:
        MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
        return 2 * MANY;
    case 1:
        MPI_Testall(2 * MANY, requests, &flag, MPI_STATUSES_IGNORE);
        return flag ? 2 * MANY : 0;
    case 2:
        MPI_Waitany(2 * MANY, requests, &index, MPI_STATUS_IGNORE);
        return 1;
    case 3:
        MPI_Testany(2 * MANY, requests, &index, &flag, MPI_STATUS_IGNORE);
        return flag;
    case 4:
        MPI_Waitsome(2 * MANY, requests, &count, indices, MPI_STATUSES_IGNORE);
        return count;
    default:
        MPI_Testsome(2 * MANY, requests, &count, indices, MPI_STATUSES_IGNORE);
        return count;
    }
}

static void wildcards(void) {
    for (int way = 0; way < 6; way++) {
        MPI_Request requests[2 * MANY];
        int in[MANY], out[MANY];
        for (int i = 0; i < MANY; i++) {
            out[i] = i;
            MPI_Irecv(&in[i], 1, MPI_INT, i % 2 ? other : MPI_ANY_SOURCE, i % 3 ? i : MPI_ANY_TAG, WORLD, &requests[i]);
        }
        for (int i = 0; i < MANY; i++)
            (i % 5 ? MPI_Isend : MPI_Issend)(&out[i], 1, MPI_INT, other, i, WORLD, &requests[MANY + i]);
        for (int done = 0; done < 2 * MANY;)
            done += complete(way, requests);
        EXPECT(memcmp(in, out, sizeof in) == 0);
    }
}

static void persistent(void) {
    MPI_Request requests[2];
    int in, out;
    MPI_Recv_init(&in, 1, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &requests[0]);
    (rank ? MPI_Send_init : MPI_Ssend_init)(&out, 1, MPI_INT, other, 4, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // they are inactive
    for (out = 0; out < 3; out++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        EXPECT(in == out);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void cancelled_and_freed(void) {
    MPI_Request request;
    MPI_Status status;
    int value, flag;
    MPI_Irecv(&value, 1, MPI_INT, other, 5, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    EXPECT(flag);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Isend(&rank, 1, MPI_INT, other, 5, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Irecv(&value, 1, MPI_INT, other, 5, WORLD, &request);
    do
        MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    while (!flag);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    EXPECT(flag && value == other);
}

static void probes(void) {
    MPI_Request sends[3], request;
    MPI_Message first, second;
    int values[3], flag;
    for (int i = 0; i < 3; i++)
        MPI_Isend(&rank, 1, MPI_INT, other, 6, WORLD, &sends[i]);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, MPI_STATUS_IGNORE);
    do
        MPI_Improbe(other, 6, WORLD, &flag, &second, MPI_STATUS_IGNORE);
    while (!flag);
    MPI_Probe(MPI_ANY_SOURCE, 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(other, MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(&values[2], 1, MPI_INT, other, 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Imrecv(&values[1], 1, MPI_INT, &second, &request);
    MPI_Mrecv(&values[0], 1, MPI_INT, &first, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    EXPECT(flag && values[0] == other && values[1] == other && values[2] == other);
}

static void collectives(MPI_Comm comm) {
    int value = 1, pair[2] = {1, 1}, place;
    MPI_Request requests[3];
    MPI_Comm_rank(comm, &place);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    MPI_Reduce(place ? &value : MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, 0, comm);
    MPI_Bcast(&value, 1, MPI_INT, 0, comm);
    MPI_Scan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    EXPECT(value == 4 * (place + 1));
    MPI_Exscan(&rank, &value, 1, MPI_INT, MPI_SUM, comm);
    MPI_Gather(&rank, 1, MPI_INT, pair, 1, MPI_INT, 1, comm);
    MPI_Scatter(pair, 1, MPI_INT, &value, 1, MPI_INT, 1, comm);
    EXPECT(value == rank);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, pair, 1, MPI_INT, comm);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, pair, 1, MPI_INT, comm);
    MPI_Reduce_scatter_block(pair, &value, 1, MPI_INT, MPI_SUM, comm);
    MPI_Ibarrier(comm, &requests[0]);
    MPI_Ibcast(&value, 1, MPI_INT, 1, comm, &requests[1]);
    MPI_Ireduce(&rank, pair, 1, MPI_INT, MPI_SUM, 0, comm, &requests[2]);
    for (int i = 0; i < 3; i++)
        MPI_Wait(&requests[rank ? i : 2 - i], MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
    MPI_Allreduce_init(&rank, &value, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
#endif
}

static void communicators(void) {
    MPI_Comm made[5], none;
    MPI_Request request;
    MPI_Group everyone;
    int pair[2];
    MPI_Comm_split(WORLD, 0, other, &made[0]);
    MPI_Comm_idup(made[0], &made[1], &request);
    MPI_Comm_dup(WORLD, &made[2]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(WORLD, rank ? MPI_UNDEFINED : 0, 0, &none);
    if (none != MPI_COMM_NULL)
        MPI_Comm_free(&none);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Comm_create_group(WORLD, everyone, 7, &made[3]);
    MPI_Group_free(&everyone);
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &made[4]);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, pair, 1, MPI_INT, made[4]);
    EXPECT(pair[other] == other);
    // The receive outlives its communicator.
    MPI_Irecv(pair, 1, MPI_INT, MPI_ANY_SOURCE, 0, made[1], &request);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, made[1]);
    for (int i = 0; i < 5; i++) {
        collectives(made[i]);
        MPI_Comm_free(&made[i]);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(pair[0] == other);
}

static void intercommunicators(void) {
    MPI_Comm bridge, copy, merged;
    int value = rank, sum;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 8, &bridge);
    MPI_Comm_dup(bridge, &copy);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, bridge);
    EXPECT(sum == other);
    MPI_Bcast(&value, 1, MPI_INT, rank ? MPI_ROOT : 0, copy);
    EXPECT(value == 1);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, rank ? 0 : MPI_ROOT, bridge);
    MPI_Barrier(bridge);
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, MPI_STATUS_IGNORE);
    EXPECT(value == other);
    MPI_Intercomm_merge(bridge, other, &merged);
    collectives(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&bridge);
}

static void windows(void) {
    MPI_Win window;
    MPI_Group everyone, peer;
    MPI_Request request;
    int *cell, value, flag;
    MPI_Win_allocate(64, sizeof *cell, MPI_INFO_NULL, WORLD, &cell, &window); // MPICH 4.0 misplaces a smaller one
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EXPECT(*cell == other);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_incl(everyone, 1, &other, &peer);
    for (int polls = 0; polls < 2; polls++) {
        MPI_Win_post(peer, 0, window);
        MPI_Win_start(peer, 0, window);
        MPI_Accumulate(&rank, 1, MPI_INT, other, 0, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_complete(window);
        for (flag = !polls; !flag;)
            MPI_Win_test(window, &flag);
        if (!polls)
            MPI_Win_wait(window);
    }
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Rget(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(1, window);
    MPI_Win_lock_all(0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush_all(window);
    MPI_Win_unlock_all(window);
    EXPECT(value == 3);
    MPI_Group_free(&peer);
    MPI_Group_free(&everyone);
    MPI_Win_free(&window);
}

static void files(void) {
    MPI_File file;
    MPI_Request request;
    int value;
    MPI_File_open(WORLD, "unusual.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * 4, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_iread_at(file, other * 4, &value, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(value == other);
    MPI_File_close(&file);
}

static void errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EXPECT(MPI_Send(&rank, 1, MPI_INT, 99, 0, WORLD) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv) {
    void (*const parts[])(void) = {
        null_requests, nobody,        sendrecv_against_recv, wildcards, persistent, cancelled_and_freed,
        probes,        communicators, intercommunicators,    windows,   files,      errors};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        parts[i]();
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
    fputs("done\n", stdout); // one write, even unbuffered
    return 0;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

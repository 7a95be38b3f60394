// Receives with far more room than their messages need, cancellations, short reads and one-sided transfers.
//   arrivals receives [threads]   on two ranks
//   arrivals cancels              on one; prints how many sends were not cancelled
//   arrivals reads                on one
//   arrivals transposes           on three; few messages, and a family of single ranks
//   arrivals windows              on three
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#define WORLD MPI_COMM_WORLD

enum { ROOM = 4096, MANY = 20, WAYS = 9 };

static char out[1 << 20], in[MANY][ROOM];
static int rank;

static void complete(int way, int count, MPI_Request *requests, int has_statuses) {
    MPI_Status room[MANY], *one = has_statuses ? room : MPI_STATUS_IGNORE,
                           *all = has_statuses ? room : MPI_STATUSES_IGNORE;
    for (int done = 0, indices[MANY]; done < count;) {
        int found = 1;
        if (way == 0)
            MPI_Wait(&requests[done], one);
        else if (way == 1)
            MPI_Test(&requests[done], &found, one);
        else if (way == 2)
            MPI_Waitany(count, requests, indices, one);
        else if (way == 3)
            MPI_Testany(count, requests, indices, &found, one);
        else if (way == 4)
            MPI_Waitsome(count, requests, &found, indices, all);
        else if (way == 5)
            MPI_Testsome(count, requests, &found, indices, all);
        else if (way == 6)
            MPI_Waitall(count, requests, all);
        else if (way == 7)
            MPI_Testall(count, requests, &found, all);
        else if (MPI_Request_get_status(requests[done], &found, one) == MPI_SUCCESS && found)
            MPI_Wait(&requests[done], one);
        done += way == 6 || way == 7 ? found * count : found;
    }
}

static void send(int count, int size) {
    for (int i = 0; i < count; i++)
        MPI_Send(out, size, MPI_CHAR, 0, 0, WORLD);
}

// Messages of 3 bytes go to MPI_Irecv, of 5 to persistent requests, and of 7 to MPI_Imrecv.
static void receive(int way, int count, int has_statuses) {
    MPI_Request requests[MANY];
    for (int i = 0; i < count; i++)
        MPI_Irecv(in[i], ROOM, MPI_CHAR, i % 2 ? MPI_ANY_SOURCE : 1, 0, WORLD, &requests[i]);
    complete(way, count, requests, has_statuses);
    for (int i = 0; i < count; i++)
        MPI_Recv_init(in[i], ROOM, MPI_CHAR, 1, 0, WORLD, &requests[i]);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < count; i++)
            MPI_Start(&requests[i]);
        complete(way, count, requests, has_statuses);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE); // they are inactive
    for (int i = 0; i < count; i++) {
        MPI_Message message;
        MPI_Request_free(&requests[i]);
        MPI_Mprobe(1, 0, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(in[i], ROOM, MPI_CHAR, &message, &requests[i]);
    }
    complete(way, count, requests, has_statuses);
}

static void receives(int has_threads) {
    for (int way = 0; way < 2 * WAYS; way++) {
        const int count = way % WAYS == 6 ? MANY : 2;
        if (rank == 0) {
            receive(way % WAYS, count, way >= WAYS);
            continue;
        }
        send(count, 3);
        send(2 * count, 5);
        send(count, 7);
    }
    if (has_threads)
        return;
    if (rank == 1) {
        send(2, 11);
        return;
    }
    MPI_Request mixed[2];
    MPI_Recv_init(in[0], ROOM, MPI_CHAR, 1, 0, WORLD, &mixed[0]);
    MPI_Startall(1, mixed);
    MPI_Irecv(in[1], ROOM, MPI_CHAR, 1, 0, WORLD, &mixed[1]);
    MPI_Waitall(2, mixed, MPI_STATUSES_IGNORE);
    MPI_Request_free(&mixed[0]);
}

// A send that MPI will not cancel is received.
static int cancel_send(MPI_Request *request, MPI_Comm comm) {
    static char sink[sizeof out];
    int is_done;
    MPI_Cancel(request);
    MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    if (is_done)
        return 0;
    MPI_Recv(sink, sizeof sink, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return 1;
}

static void cancels(void) {
    MPI_Request request;
    for (int way = 0; way <= WAYS; way++) {
        MPI_Irecv(in[0], ROOM, MPI_CHAR, 0, 0, WORLD, &request);
        MPI_Cancel(&request);
        if (way < WAYS)
            complete(way, 1, &request, 0);
        else
            MPI_Request_free(&request);
    }
    MPI_Irecv(in[0], ROOM, MPI_CHAR, 0, 0, WORLD, &request);
    MPI_Ssend(out, 13, MPI_CHAR, 0, 0, WORLD);
    MPI_Cancel(&request); // too late
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isend(out, sizeof out, MPI_CHAR, 0, 0, WORLD, &request);
    int kept = cancel_send(&request, WORLD);
    MPI_Issend(out, sizeof out, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
    kept += cancel_send(&request, MPI_COMM_SELF);
    MPI_Send_init(out, sizeof out, MPI_CHAR, 0, 0, WORLD, &request);
    MPI_Start(&request);
    kept += cancel_send(&request, WORLD);
    MPI_Request_free(&request);
    printf("%d\n", kept);
}

#ifdef OPEN_MPI // where a request to read past the end never completes
#define PAST_THE_END(rest) (rest)
#else
#define PAST_THE_END(rest) ROOM
#endif

// The file has 100 bytes.
static void reads(void) {
    MPI_File file;
    MPI_Request request;
    MPI_Status status;
    MPI_File_open(WORLD, "short.bin", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_read_at(file, 90, in[0], ROOM, MPI_CHAR, MPI_STATUS_IGNORE);
    memset(&status, 0x11, sizeof status);
    MPI_File_read(file, in[0], 0, MPI_CHAR, &status);
    MPI_File_read(file, in[0], ROOM, MPI_CHAR, &status);
    MPI_File_iread_at(file, 0, in[0], 30, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 80, in[0], PAST_THE_END(20), MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, 60, in[0], PAST_THE_END(40), MPI_CHAR);
    MPI_File_read_at_all_end(file, in[0], MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

// The window's ranks are the world's in reverse. World rank 0 works on world rank 2, with sizes that are powers of two.
static void windows(void) {
    MPI_Comm reversed;
    MPI_Win window;
    MPI_Request requests[4];
    int *memory, mine[64] = {0}, theirs[5][64];
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Win_allocate(4096, sizeof(int), MPI_INFO_NULL, reversed, &memory, &window);
    MPI_Comm_free(&reversed);
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        MPI_Put(mine, 2, MPI_INT, 0, 0, 2, MPI_INT, window);
        MPI_Put(mine, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, window);
        MPI_Rput(mine, 4, MPI_INT, 0, 64, 4, MPI_INT, window, &requests[0]);
        MPI_Accumulate(mine, 8, MPI_INT, 0, 128, 8, MPI_INT, MPI_SUM, window);
        MPI_Raccumulate(mine, 16, MPI_INT, 0, 128, 16, MPI_INT, MPI_SUM, window, &requests[1]);
        MPI_Get_accumulate(mine, 32, MPI_INT, theirs[0], 32, MPI_INT, 0, 128, 32, MPI_INT, MPI_SUM, window);
        MPI_Rget_accumulate(0, 0, MPI_INT, theirs[1], 64, MPI_INT, 0, 128, 64, MPI_INT, MPI_NO_OP, window,
                            &requests[2]);
        MPI_Fetch_and_op(mine, theirs[2], MPI_INT, 0, 256, MPI_SUM, window);
        MPI_Get(theirs[3], 3, MPI_INT, 1, 0, 3, MPI_INT, window);
        MPI_Rget(theirs[4], 5, MPI_INT, 1, 0, 5, MPI_INT, window, &requests[3]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Win_allocate(4096, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    if (rank == 1)
        MPI_Put(out, 1000, MPI_CHAR, 2, 0, 1000, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    if (rank == 1)
        MPI_Send(out, 24, MPI_CHAR, 2, 0, WORLD);
    if (rank == 2)
        MPI_Recv(in[0], ROOM, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void transposes(void) {
    MPI_Comm all, alone;
    MPI_Comm_split(WORLD, 0, rank, &all);
    MPI_Comm_split(WORLD, rank, 0, &alone);
    MPI_Barrier(alone);
    for (int i = 0; i < 10; i++) {
        if (rank == 0)
            nanosleep(&(struct timespec){0, 20000000}, NULL);
        MPI_Alltoall(out, 110, MPI_CHAR, in, 110, MPI_CHAR, all);
    }
    if (rank == 1)
        send(1, 100);
    if (rank == 0)
        MPI_Recv(in[0], ROOM, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    if (strcmp(argv[1], "receives") == 0)
        receives(argc > 2);
    else if (strcmp(argv[1], "cancels") == 0)
        cancels();
    else if (strcmp(argv[1], "reads") == 0)
        reads();
    else if (strcmp(argv[1], "transposes") == 0)
        transposes();
    else
        windows();
    MPI_Finalize();
    return 0;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

// erroneous returning|counting|forgiving, on two ranks: calls that fail, under that kind of error handler.
// Rank 0 prints what each returned, and how often the handler ran.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SHOW(call) show(#call, call)

static const char *mode;
static int rank, handled;

// Open MPI returns the code that a handler leaves.
static void count_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    handled++;
    if (strcmp(mode, "forgiving") == 0)
        *code = MPI_SUCCESS;
}

static void show(const char *call, int code) {
    int class = -1;
    MPI_Error_class(code, &class);
    if (rank == 0)
        printf("%s: class %d, handled %d\n", call, class, handled);
    handled = 0;
}

static void point_to_point(MPI_Comm comm) {
    int value = 0, flag;
    MPI_Request request;
    MPI_Datatype loose;
    MPI_Type_contiguous(2, MPI_CHAR, &loose);
    SHOW(MPI_Send(&value, 1, MPI_INT, 2, 0, comm));
    SHOW(MPI_Send(&value, 1, MPI_INT, -77, 0, comm));
    SHOW(MPI_Send(&value, 1, MPI_INT, 0, -5, comm));
    SHOW(MPI_Send(&value, -1, MPI_INT, 0, 0, comm));
    SHOW(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, comm));
    SHOW(MPI_Send(&value, 1, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, comm));
    SHOW(MPI_Send(&value, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, comm));
    SHOW(MPI_Send(&value, 1, loose, 0, 0, comm));
    SHOW(MPI_Isend(&value, 1, MPI_INT, 0, 0, comm, NULL));
    SHOW(MPI_Irecv(&value, 1, MPI_INT, 2, 0, comm, &request));
    SHOW(MPI_Recv(&value, 1, MPI_INT, 2, 0, comm, MPI_STATUS_IGNORE));
    SHOW(MPI_Send_init(&value, 1, MPI_INT, 2, 0, comm, &request));
    SHOW(MPI_Iprobe(2, 0, comm, &flag, MPI_STATUS_IGNORE));
    SHOW(MPI_Sendrecv(&value, 1, MPI_INT, 2, 0, &flag, 1, MPI_INT, 2, 0, comm, MPI_STATUS_IGNORE));
    MPI_Type_free(&loose);
}

static void collectives(MPI_Comm comm) {
    int in[2] = {0}, out[2];
    MPI_Comm made = MPI_COMM_NULL;
    SHOW(MPI_Bcast(in, 1, MPI_INT, 2, comm));
    SHOW(MPI_Bcast(in, 1, MPI_DATATYPE_NULL, 0, comm));
    SHOW(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, comm));
    SHOW(MPI_Alltoall(in, 1, MPI_DATATYPE_NULL, out, 1, MPI_INT, comm));
    SHOW(MPI_Cart_create(comm, 1, (int[]){3}, (int[]){0}, 0, &made));
    SHOW(MPI_Comm_dup(comm, NULL));
}

static void handles(void) {
    MPI_Comm none = MPI_COMM_NULL, world = WORLD;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL, predefined = MPI_INT;
    MPI_Win window = MPI_WIN_NULL;
    MPI_File file = MPI_FILE_NULL;
    int value = 0;
    SHOW(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    SHOW(MPI_Barrier(MPI_COMM_NULL));
    SHOW(MPI_Comm_free(&none));
    SHOW(MPI_Comm_free(&world));
    SHOW(MPI_Type_commit(&type));
    SHOW(MPI_Type_free(&type));
    SHOW(MPI_Type_free(&predefined));
    SHOW(MPI_Win_free(&window));
    SHOW(MPI_Win_fence(0, MPI_WIN_NULL));
    SHOW(MPI_File_open(MPI_COMM_SELF, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    SHOW(MPI_Cancel(&request));
    SHOW(MPI_Request_free(&request));
    SHOW(MPI_Start(&request));
    SHOW(MPI_Wait(NULL, MPI_STATUS_IGNORE));
    SHOW(MPI_Test(&request, NULL, MPI_STATUS_IGNORE));
    SHOW(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
    SHOW(MPI_Sendrecv(&rank, 1, MPI_INT, rank, 0, &value, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE));
}

static int complete(int way, MPI_Request *requests) {
    int flag, index, indices[2];
    switch (way) {
    case 0:
        return MPI_Wait(requests, MPI_STATUS_IGNORE);
    case 1:
        return MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
    case 2:
        return MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    case 3:
        return MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
    case 4:
        return MPI_Waitsome(2, requests, &index, indices, MPI_STATUSES_IGNORE);
    case 5:
        return MPI_Testsome(2, requests, &index, indices, MPI_STATUSES_IGNORE);
    case 6:
        return MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    case 7:
        return MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
    default:
        return MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE);
    }
}

// The first of two wildcard receives gets too long a message. The program ignores all statuses, which the probe wants.
static void overflow(int way, int is_persistent) {
    int values[2] = {0};
    MPI_Request requests[2];
    for (int tag = 0; rank == 0 && tag < 2; tag++)
        if (is_persistent)
            MPI_Recv_init(&values[tag], 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[tag]);
        else
            MPI_Irecv(&values[tag], 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[tag]);
    if (rank == 0 && is_persistent)
        MPI_Startall(2, requests);
    MPI_Barrier(WORLD);
    for (int tag = 0; rank == 1 && tag < 3; tag++)
        MPI_Send(values, tag ? 1 : 2, MPI_INT, 0, tag, WORLD);
    if (rank == 1)
        return;
    MPI_Recv(&(int){0}, 1, MPI_INT, 1, 2, WORLD, MPI_STATUS_IGNORE);
    const int code = complete(way, requests);
    printf("way %d, persistent %d, null %d %d", way, is_persistent, requests[0] == MPI_REQUEST_NULL,
           requests[1] == MPI_REQUEST_NULL);
    show("", code);
    for (int i = 0; i < 2; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
}

static void truncations(int has_threads) {
    int values[2] = {0};
    for (int way = 0; way < 9; way++) {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
        if (way == 6 && has_threads) // its MPI_Waitall hangs
            continue;
#endif
        overflow(way, 0);
        overflow(way, 1);
    }
    if (rank == 1)
        MPI_Send(values, 2, MPI_INT, 0, 0, WORLD);
    else
        SHOW(MPI_Recv(values, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE));
}

int main(int argc, char **argv) {
    MPI_Errhandler handler;
    MPI_Comm reversed;
    int provided;
    mode = argv[1];
    const int is_quiet = strcmp(mode, "returning") == 0, has_threads = strcmp(mode, "forgiving") == 0;
    MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, is_quiet ? MPI_ERRORS_RETURN : handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, is_quiet ? MPI_ERRORS_RETURN : handler);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    point_to_point(WORLD);
    point_to_point(reversed);
    collectives(reversed);
    handles();
    truncations(has_threads);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return 0;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

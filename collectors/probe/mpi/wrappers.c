// The wrappers of all of functions.def, under both the names MPI_ and PMPI_, which Fortran bindings call directly.
#include "collectors/probe/mpi/path.h"

// These get a path of their own, compiled for their arguments. All others share one, which keeps the library small.
#define IS_HOT(id)                                                                                                     \
    ((id) == FUNCTION_Send || (id) == FUNCTION_Recv || (id) == FUNCTION_Isend || (id) == FUNCTION_Irecv ||             \
     (id) == FUNCTION_Sendrecv || (id) == FUNCTION_Iprobe || (id) == FUNCTION_Wait || (id) == FUNCTION_Waitall ||      \
     (id) == FUNCTION_Waitany || (id) == FUNCTION_Test || (id) == FUNCTION_Testany || (id) == FUNCTION_Barrier ||      \
     (id) == FUNCTION_Bcast || (id) == FUNCTION_Allreduce)

__attribute__((noinline)) static void shared_begin(MpiCall *call, MpiFunctionId id, const MpiFunction *function,
                                                   Word *arguments, const void *caller) {
    path_begin(call, id, function, arguments, caller);
}

__attribute__((noinline)) static int shared_end(MpiCall *call, const MpiFunction *function, int result) {
    return path_end(call, function, result);
}

#define BEGIN(id) __builtin_choose_expr(IS_HOT(id), path_begin, shared_begin)
#define END(id) __builtin_choose_expr(IS_HOT(id), path_end, shared_end)

// EACH_n(f, none) is f(1), ..., f(n).
#define EACH_0(f, none) none
#define EACH_1(f, none) f(1)
#define EACH_2(f, none) EACH_1(f, none), f(2)
#define EACH_3(f, none) EACH_2(f, none), f(3)
#define EACH_4(f, none) EACH_3(f, none), f(4)
#define EACH_5(f, none) EACH_4(f, none), f(5)
#define EACH_6(f, none) EACH_5(f, none), f(6)
#define EACH_7(f, none) EACH_6(f, none), f(7)
#define EACH_8(f, none) EACH_7(f, none), f(8)
#define EACH_9(f, none) EACH_8(f, none), f(9)
#define EACH_10(f, none) EACH_9(f, none), f(10)
#define EACH_11(f, none) EACH_10(f, none), f(11)
#define EACH_12(f, none) EACH_11(f, none), f(12)
#define EACH_13(f, none) EACH_12(f, none), f(13)

#define PARAMETER(position) Word argument_##position // NOLINT(bugprone-macro-parentheses)
#define GIVEN(position) argument_##position
#define PASSED(position) arguments[position]

// The library's PMPI_ functions, and its MPI_ functions where those are not the same.
static MpiEntry *entries[2][FUNCTION_COUNT];

#define WRAPPER(which, name, arity)                                                                                    \
    static int wrapper_##which##_##name(EACH_##arity(PARAMETER, void)) {                                               \
        Word arguments[] = {0, EACH_##arity(GIVEN, )};                                                                 \
        MpiCall call;                                                                                                  \
        const MpiFunction *function = function_of(FUNCTION_##name);                                                    \
        BEGIN(FUNCTION_##name)(&call, FUNCTION_##name, function, arguments, __builtin_return_address(0));              \
        const int result =                                                                                             \
            ((__typeof__(&wrapper_##which##_##name))entries[which][FUNCTION_##name])(EACH_##arity(PASSED, ));          \
        return END(FUNCTION_##name)(&call, function, result);                                                          \
    }
#define MPI_FUNCTION(name, arity, ...) WRAPPER(0, name, arity) WRAPPER(1, name, arity)
#define MPI_COUNTED(name, arity, ...) MPI_FUNCTION(name, arity, ) MPI_FUNCTION(name##_c, arity, )
#include "collectors/spool/mpi_functions.def"
#undef MPI_FUNCTION

// MPICH lets the threads of such a communicator call it at once, whatever the level of thread support.
static Word expect_threads(Word comm) {
    abi.is_concurrent = true;
    return comm;
}

// These are not measured. Their first argument only passes through a function.
#define FILTERED(FILTER)                                                                                               \
    FILTER(MPI_Pcontrol, path_control)                                                                                 \
    FILTER(MPI_Errhandler_create, handlers_relay)                                                                      \
    FILTER(MPI_Comm_create_errhandler, handlers_relay)                                                                 \
    FILTER(MPI_Win_create_errhandler, handlers_relay)                                                                  \
    FILTER(MPI_File_create_errhandler, handlers_relay)                                                                 \
    FILTER(MPI_Session_create_errhandler, handlers_relay)                                                              \
    FILTER(MPIX_Comm_create_errhandler_x, handlers_relay)                                                              \
    FILTER(MPIX_Win_create_errhandler_x, handlers_relay)                                                               \
    FILTER(MPIX_File_create_errhandler_x, handlers_relay)                                                              \
    FILTER(MPIX_Session_create_errhandler_x, handlers_relay)                                                           \
    FILTER(MPIX_Threadcomm_init, expect_threads)

#define FILTERING_WRAPPER(which, name, filter)                                                                         \
    static int wrapper_##which##_##name(Word first, Word second, Word third, Word fourth) {                            \
        return ((int (*)(Word, ...))entries_##name[which])(filter(first), second, third, fourth);                      \
    }
#define FILTERING_WRAPPERS(name, filter)                                                                               \
    static MpiEntry *entries_##name[2];                                                                                \
    FILTERING_WRAPPER(0, name, filter) FILTERING_WRAPPER(1, name, filter)
FILTERED(FILTERING_WRAPPERS)

// Two names for one function stay that.
__attribute__((noinline)) static void wrap(const Library *library, const char *name, MpiEntry *wrapper,
                                           MpiEntry *other_wrapper, MpiEntry **entry, MpiEntry **other_entry) {
    const bool is_alias = library_address(library, name) == library_address(library, name + 1);
    redirect_function(library, name, wrapper, entry);
    redirect_function(library, name + 1, is_alias ? wrapper : other_wrapper, other_entry);
}

// Tools such as Darshan define some PMPI_ functions too, and the stubs that serial builds link define none.
void mpi_adopt(const Library *library) {
    if (abi_runtime.is_loaded || !library_find(library, "PMPI_Comm_rank"))
        return;
    sessions_forget_library();
#define WRAP(symbol, name, entry, other_entry)                                                                         \
    wrap(library, symbol, (MpiEntry *)wrapper_0_##name, (MpiEntry *)wrapper_1_##name, entry, other_entry);
#define MPI_FUNCTION(name, ...) WRAP("PMPI_" #name, name, &entries[0][FUNCTION_##name], &entries[1][FUNCTION_##name])
#include "collectors/spool/mpi_functions.def"
#define WRAP_FILTERED(name, filter) WRAP("P" #name, name, &entries_##name[0], &entries_##name[1])
    FILTERED(WRAP_FILTERED)
    redirect_finish(library, &abi_runtime);
}

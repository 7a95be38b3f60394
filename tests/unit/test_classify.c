#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "store/dictionary/classify.h"
#include "tests/unit/support.h"

typedef struct {
    const char *name, *paradigm, *role;
    RegionClass expected;
} Example;

static void check(Scratch *scratch, const Example *examples, size_t count) {
    setenv("XDG_CONFIG_HOME", scratch->directory, 1);
    Classifier *classifier = classify_load(&scratch->arena, &scratch->error);
    assert_non_null(classifier);
    for (const Example *example = examples; example < examples + count; example++) {
        const RegionClass class =
            classify_region(classifier, &(Region){example->name, example->paradigm, example->role});
        if (strcmp(class.group, example->expected.group) != 0 ||
            strcmp(class.subgroup, example->expected.subgroup) != 0 || class.use != example->expected.use)
            fail_msg("%s is %s/%s, use %d", example->name, class.group, class.subgroup, (int)class.use);
    }
}

static void regions_fall_into_the_groups_of_the_thesis(void **state) {
    static const Example examples[] = {
        {"MPI_Waitall", "mpi", "", {"mpi", "point-to-point", USE_NOT_USEFUL}},
        {"mpi_issend", "", "", {"mpi", "point-to-point", USE_NOT_USEFUL}},
        {"MPI_Iallreduce", "mpi", "function", {"mpi", "collective", USE_NOT_USEFUL}},
        {"MPI_Get", "mpi", "", {"mpi", "one-sided", USE_NOT_USEFUL}},
        {"MPI_Get_processor_name", "mpi", "", {"mpi", "other", USE_NOT_USEFUL}},
        {"MPI_Alloc_mem", "mpi", "allocate", {"mpi", "other", USE_NOT_USEFUL}},
        {"MPI_Initialized", "mpi", "", {"mpi", "other", USE_NOT_USEFUL}},
        {"MPI_Init_thread", "mpi", "function", {"mpi", "other", USE_OUTSIDE}},
        {"MPI_Bcast", "sampling", "function", {"user", "", USE_USEFUL}},
        {"!$omp do @a.f:1", "openmp", "loop", {"openmp", "work-sharing", USE_USEFUL}},
        {"!$omp master @a.f:1", "openmp", "master", {"openmp", "synchronisation", USE_USEFUL}},
        {"!$omp critical @a.f:1", "openmp", "critical", {"openmp", "synchronisation", USE_NOT_USEFUL}},
        {"!$omp critical sblock @a.f:1", "openmp", "critical sblock", {"openmp", "synchronisation", USE_USEFUL}},
        {"!$omp implicit barrier @a.f:1", "", "", {"openmp", "synchronisation", USE_NOT_USEFUL}},
        {"!$omp task @a.c:1", "openmp", "task", {"openmp", "tasking", USE_USEFUL}},
        {"omp_set_lock", "openmp", "wrapper", {"openmp", "other", USE_NOT_USEFUL}},
        {"pthread_join", "pthread", "", {"pthreads", "", USE_NOT_USEFUL}},
        {"pthread_mutex_unlock", "pthread", "wrapper", {"pthreads", "", USE_USEFUL}},
        {"THREADS", "measurement_system", "artificial", {"measurement", "", USE_USEFUL}},
        {"malloc", "memory", "", {"user", "", USE_USEFUL}},
        {"main", NULL, NULL, {"user", "", USE_USEFUL}},
    };
    check(*state, examples, COUNT_OF(examples));
}

static void other_tools_spellings_fall_into_the_same_groups(void **state) {
    static const Example examples[] = {
        {"MPI_Send()  ", "", "", {"mpi", "point-to-point", USE_NOT_USEFUL}},
        {"MPI_Get()", "", "", {"mpi", "one-sided", USE_NOT_USEFUL}},
        {"MPI_Get_count()", "", "", {"mpi", "other", USE_NOT_USEFUL}},
        {" MPI_Init() ", "", "", {"mpi", "other", USE_OUTSIDE}},
        {"MPI_Finalize ", "mpi", "", {"mpi", "other", USE_OUTSIDE}},
        {"mpi_init_", "", "", {"mpi", "other", USE_OUTSIDE}},
        {"PMPI_Allreduce", "", "", {"mpi", "collective", USE_NOT_USEFUL}},
        {"int MPI_Bcast(void *, int) C", "", "", {"mpi", "collective", USE_NOT_USEFUL}},
        {"void *shmem_malloc(size_t) C  ", "", "", {"shmem", "", USE_NOT_USEFUL}},
        {"int main(int, char **) C", "", "", {"user", "", USE_USEFUL}},
        {"OpenMP_Sync_Region_Barrier main", "", "", {"openmp", "synchronisation", USE_NOT_USEFUL}},
        {"barrier enter/exit [OpenMP]", "", "", {"openmp", "synchronisation", USE_NOT_USEFUL}},
        {"OpenMP_Parallel_Region main", "", "", {"openmp", "work-sharing", USE_USEFUL}},
        {"(all MPI regions)", "mpi", CLASSIFY_ROLE_UNLISTED, {"mpi", "unlisted", USE_NOT_USEFUL}},
        {"accumulate", "", "", {"user", "", USE_USEFUL}},
        {"clean_up()", "", "", {"user", "", USE_USEFUL}},
    };
    check(*state, examples, COUNT_OF(examples));
}

static void each_paradigm_is_known_by_its_word_and_by_its_names(void **state) {
    static const struct {
        const char *group, *word, *name;
    } paradigms[] = {{"shmem", "SHMEM", "shmem_long_put"},    {"pthreads", "Pthread", "pthread_mutex_init"},
                     {"cuda", "CUDA", "cudaMemcpyAsync()"},   {"cuda", "cuda", "cuEventRecord"},
                     {"hip", "HIP", "hipModuleLaunchKernel"}, {"opencl", "OpenCL", "clFinish() "},
                     {"opencl", "opencl", "clSetKernelArg"},  {"openacc", "OpenACC", "acc_launch_kernel@a.c:3"}};
    for (size_t i = 0; i < COUNT_OF(paradigms); i++) {
        const RegionClass class = {paradigms[i].group, "", i == 0 ? USE_NOT_USEFUL : USE_USEFUL};
        const Example examples[] = {{"kernel", paradigms[i].word, "", class}, {paradigms[i].name, "", "", class}};
        check(*state, examples, COUNT_OF(examples));
    }
}

static void write_rules(Scratch *scratch, const char *name, const char *text) {
    const char *directory = arena_format(&scratch->arena, "%s/perfkin", scratch->directory);
    assert_true(files_make_directory(directory, &scratch->error));
    assert_true(
        files_replace(arena_format(&scratch->arena, "%s/%s", directory, name), text, strlen(text), &scratch->error));
}

static void the_users_rules_win(void **state) {
    write_rules(*state, "paradigms.rules", "blas *:dgemm*\n");
    write_rules(*state, "useful.rules", "outside user:read_input:*\nuseful mpi:MPI_Pack:*\n");
    static const Example examples[] = {
        {"dgemm_", "compiler", "function", {"blas", "", USE_USEFUL}},
        {"read_input", "compiler", "function", {"user", "", USE_OUTSIDE}},
        {"MPI_Pack", "mpi", "", {"mpi", "other", USE_USEFUL}},
    };
    check(*state, examples, COUNT_OF(examples));
}

static void all_below_an_outside_node_is_outside(void **state) {
    Scratch *scratch = *state;
    const RegionClass classes[] = {{.use = USE_USEFUL}, {.use = USE_OUTSIDE}, {.use = USE_NOT_USEFUL}};
    const Node nodes[] = {{NO_INDEX, 0}, {0, 1}, {1, 2}, {2, 0}, {0, 2}, {4, 0}};
    const RegionUse expected[] = {USE_USEFUL, USE_OUTSIDE, USE_OUTSIDE, USE_OUTSIDE, USE_NOT_USEFUL, USE_USEFUL};
    assert_memory_equal(classify_nodes(nodes, COUNT_OF(nodes), classes, &scratch->arena), expected, sizeof expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(regions_fall_into_the_groups_of_the_thesis),
        scratch_test(other_tools_spellings_fall_into_the_same_groups),
        scratch_test(each_paradigm_is_known_by_its_word_and_by_its_names),
        scratch_test(the_users_rules_win),
        scratch_test(all_below_an_outside_node_is_outside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

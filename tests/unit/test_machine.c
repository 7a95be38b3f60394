#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "collectors/machine/thread_team.h"
#include "store/datasets/ceilings.h"
#include "tests/unit/support.h"

enum { KIB = 1024, BYTES = 4 * KERNEL_BLOCK_BYTES, COUNT = BYTES / sizeof(double), PASSES = 3 };

static void compute_kernels_do_the_operations_that_are_counted(void **state) {
    (void)state;
    const KernelSet *set = NULL;
    for (size_t i = 0; (set = kernels_at(i)); i++) {
        const double bytes = (double)(set->chains * set->vector_bytes);
        assert_near(set->fp64(COMPUTE_STEPS), COMPUTE_STEPS * bytes / 8, 0);
        assert_near(set->fp32(COMPUTE_STEPS), COMPUTE_STEPS * bytes / 4, 0);
        assert_near(set->fp32(7), 7 * bytes / 4, 0);
    }
}

// Element i starts as i, and a block beyond the array must stay so.
static void check_stream(const KernelSet *set, StreamKind kind) {
    _Alignas(KERNEL_BLOCK_BYTES) static double array[2 * COUNT];
    for (size_t i = 0; i < COUNT_OF(array); i++)
        array[i] = (double)i;
    const double result = set->streams[kind](array, BYTES, PASSES);
    size_t eighths = 0;
    for (size_t i = 0; i < COUNT_OF(array); i++) {
        const size_t added = kind == STREAM_UPDATE                   ? i < COUNT
                             : kind == STREAM_DAXPY && i < COUNT / 2 ? i + COUNT / 2
                                                                     : 0;
        assert_near(array[i], (double)(i + PASSES * added), 0);
        eighths += i < COUNT && i * sizeof(double) / set->vector_bytes % 8 == 7 ? i : 0;
    }
    assert_near(result, kind == STREAM_LOAD ? (double)(PASSES * eighths) : array[0], 0);
}

static void stream_kernels_cover_their_array_and_no_more(void **state) {
    (void)state;
    for (size_t i = 0; kernels_at(i); i++)
        for (StreamKind kind = 0; kind < STREAM_KIND_COUNT; kind++)
            check_stream(kernels_at(i), kind);
}

static void write_fact(Scratch *scratch, int cpu, const char *folder, const char *name, const char *text) {
    const char *directory = arena_format(&scratch->arena, "%s/cpu%d/%s", scratch->directory, cpu, folder);
    assert_true(files_make_directory(directory, &scratch->error));
    assert_true(
        files_replace(arena_format(&scratch->arena, "%s/%s", directory, name), text, strlen(text), &scratch->error));
}

// Two sockets of two cores, where CPU n + 4 is the sibling of CPU n.
static Cpu fake_cpu(Scratch *scratch, int cpu) {
    static const char *const caches[][4] = {{"cache/index0", "1", "Data", "32K"},
                                            {"cache/index1", "1", "Instruction", "64K"},
                                            {"cache/index2", "2", "Unified", "1024K"},
                                            {"cache/index3", "3", "Unified", "2816K"}};
    const int socket = cpu % 4 / 2;
    const char *siblings = arena_format(&scratch->arena, "%d,%d\n", cpu % 4, cpu % 4 + 4);
    write_fact(scratch, cpu, "topology", "thread_siblings_list", siblings);
    write_fact(scratch, cpu, "topology", "physical_package_id", socket ? "1\n" : "0\n");
    write_fact(scratch, cpu, socket ? "node1" : "node0", "cpulist", "");
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        write_fact(scratch, cpu, caches[i][0], "level", caches[i][1]);
        write_fact(scratch, cpu, caches[i][0], "type", caches[i][2]);
        write_fact(scratch, cpu, caches[i][0], "size", caches[i][3]);
        write_fact(scratch, cpu, caches[i][0], "shared_cpu_list", i < 3 ? siblings : socket ? "2-3,6-7" : "0-1,4-5");
    }
    return topology_read_cpu(scratch->directory, cpu, &scratch->arena);
}

static void threads_divide_the_caches_that_they_share(void **state) {
    Scratch *scratch = *state;
    CpuList cpus = {0};
    for (int cpu = 0; cpu < 8; cpu++)
        ARENA_PUSH(&scratch->arena, &cpus, fake_cpu(scratch, cpu));
    assert_true(cpus.items[6].core == 2 && cpus.items[6].socket == 1 && cpus.items[6].numa_node == 1);
    const CpuList cores = topology_cores(&cpus, &scratch->arena), one = {cpus.items, 1};
    assert_int_equal(cores.count, 4);
    assert_int_equal(topology_working_set(&one, 0), 16 * KIB);
    assert_int_equal(topology_working_set(&cpus, 0), 8 * KIB);
    assert_int_equal(topology_working_set(&cores, 1), 128 * KIB);
    assert_int_equal(topology_cache_share(&cpus, 2), 704 * KIB);
    assert_int_equal(topology_working_set(&cores, 2), (1024 + 704) * KIB);
    Cpu unknown = topology_read_cpu(scratch->directory, 9, &scratch->arena);
    assert_int_equal(unknown.core, 9);
    assert_int_equal(topology_working_set(&(CpuList){&unknown, 1}, 0), 0);
}

static void add_dram(Scratch *scratch, const char *machine, int threads, double value) {
    ceilings_begin_run(scratch->sink, "test", machine, &(Ceiling){"dram", threads, value}, 1);
    sink_end_run(scratch->sink);
    scratch_adopt(scratch);
}

static double dram_for(Scratch *scratch, int threads) {
    const CeilingList all = ceilings_of(scratch->store, &scratch->arena, "OAK");
    return ceilings_choose(&all, "dram", threads)->value;
}

static void the_newest_ceiling_for_enough_threads_holds(void **state) {
    Scratch *scratch = *state;
    add_dram(scratch, "oak", 0, 500);
    add_dram(scratch, "oak", 1, 10);
    assert_near(dram_for(scratch, 2), 500, 0);
    add_dram(scratch, "oak", 8, 80);
    add_dram(scratch, "oak", 1, 9);
    add_dram(scratch, "elm", 1, 7);
    assert_near(dram_for(scratch, 1), 9, 0);
    assert_near(dram_for(scratch, 2), 80, 0);
    assert_near(dram_for(scratch, 0), 80, 0);
    add_dram(scratch, "oak", 0, 90);
    assert_near(dram_for(scratch, 64), 90, 0);
    const RunList runs = ceilings_runs(scratch->store, &scratch->arena, "oak");
    assert_true(isnan(ceilings_attribute(scratch->store, &scratch->arena, &runs, CEILINGS_TDP)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(compute_kernels_do_the_operations_that_are_counted),
                                       cmocka_unit_test(stream_kernels_cover_their_array_and_no_more),
                                       scratch_test(threads_divide_the_caches_that_they_share),
                                       scratch_test(the_newest_ceiling_for_enough_threads_holds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Targets for the readers of /proc and /sys. The linker's --wrap leads them to the input's files proc/* and sys/*.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/machine/topology.h"
#include "collectors/record/node/powercap.h"
#include "collectors/spool/kernel_files.h"
#include "store/jobs/jobs_process.h"
#include "tests/fuzz/fuzz.h"

enum { CPU_COUNT = 2, MAPPED_ADDRESS = 0x401000 };

static bool is_diverting;

static const char *diverted(const char *path) {
    return is_diverting && (text_starts(path, "/proc/") || text_starts(path, "/sys/")) ? path + 1 : path;
}

typedef int OpenFile(const char *path, int flags, ...);
typedef FILE *OpenStream(const char *path, const char *mode);
typedef bool ListFiles(const char *path, Words *names, Error *error);

OpenFile real_open_file __asm__("__real_open64"), open_file __asm__("__wrap_open64");
OpenStream real_open_stream __asm__("__real_fopen64"), open_stream __asm__("__wrap_fopen64");
ListFiles real_list_files __asm__("__real_files_list"), list_files __asm__("__wrap_files_list");

int open_file(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return real_open_file(diverted(path), flags, mode);
}

FILE *open_stream(const char *path, const char *mode) {
    return real_open_stream(diverted(path), mode);
}

bool list_files(const char *path, Words *names, Error *error) {
    return real_list_files(diverted(path), names, error);
}

// A reader that got the real files would pass on any input, so each way of opening is tried first.
static void divert(const FuzzInput *input, const char *unnamed) {
    FUZZ_REQUIRE(fuzz_write("sys/diverted/number", "7\n", 2));
    FUZZ_REQUIRE(fuzz_write("sys/diverted/cpu0/topology/physical_package_id", "7\n", 2));
    is_diverting = true;
    Words names = {0};
    FUZZ_REQUIRE(files_list("/sys/diverted", &names, &(Error){0}) && names.count == 2);
    words_free(&names);
    FUZZ_REQUIRE(kernel_files_number("/sys/diverted/number") == 7);
    FUZZ_REQUIRE(topology_read_cpu("/sys/diverted", 0, input->arena).socket == 7);
    fuzz_write_files(input, ".", unnamed);
}

static void check_mapping(const KernelMapping *mapping, void *context) {
    const FuzzInput *input = context;
    FUZZ_REQUIRE(mapping->start <= MAPPED_ADDRESS && MAPPED_ADDRESS < mapping->end);
    FUZZ_REQUIRE(memmem(input->bytes, input->size, mapping->path, strlen(mapping->path)));
}

void fuzz_proc_files(const FuzzInput *input) {
    divert(input, "proc/self/maps");
    FuzzInput searched = *input;
    kernel_files_find_mapping(MAPPED_ADDRESS, check_mapping, &searched);
    char processor[16] = "";
    kernel_files_name_processor(processor, sizeof processor);
    FUZZ_REQUIRE(memchr(processor, 0, sizeof processor));
    topology_spare_memory(input->arena);
    jobs_process_read(1, &(JobsProcess){0});
    is_diverting = false;
}

void fuzz_sys_files(const FuzzInput *input) {
    divert(input, "sys/devices/system/cpu/cpu0/cache/index0/size");
    CpuList cpus = {0};
    for (int id = 0; id < CPU_COUNT; id++)
        ARENA_PUSH(input->arena, &cpus, topology_read_cpu("/sys/devices/system/cpu", id, input->arena));
    const CpuList cores = topology_cores(&cpus, input->arena);
    FUZZ_REQUIRE(cores.count >= 1 && cores.count <= cpus.count);
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        topology_working_set(&cores, level);
    FUZZ_REQUIRE(kernel_files_number("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list") >= -1);
    kernel_files_clock_is_counter();
    Meter meter;
    Error error = {0};
    if (powercap_start(&meter, &error) == POWERCAP_READABLE)
        FUZZ_REQUIRE(meter_advance(&meter));
    else
        FUZZ_REQUIRE(*error.message);
    is_diverting = false;
}

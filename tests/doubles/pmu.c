// A pretended PMU under the real libpapi, which calls libc's syscall(). Preloaded, it turns every hardware event into
// the kernel's count of page faults, which a test can know; and cycles, which must move at once, into the task's clock.
//
//   DOUBLE_PMU_COUNTERS=N   a group holds N events at most
//   DOUBLE_PMU_MODE=denied  every event is refused with EACCES, as under perf_event_paranoid=4
//   DOUBLE_PMU_MODE=absent  hardware events do not exist
//   DOUBLE_PMU_MODE=dead    hardware events open and start, but never count
//   DOUBLE_PMU_MODE=wrapped every count but that of the cycles has gone below zero
//   DOUBLE_PMU_MODE=rdpmc   an event's page offers rdpmc, with a counter that no processor has, so that using it faults
//   DOUBLE_PMU_CONFLICTS=d1:24,c4:c4  events with these codes (the config's low byte) never share a group
//   DOUBLE_PMU_WEIGHTED=1   an event counts each page fault 1 + its code times
//   DOUBLE_PMU_TURNS=N      events whose times are read had a counter for one Nth of the time
//   DOUBLE_PMU_DEVICES=GLOB stands for the PMUs in /sys. That of type 100 + N counts on CPU N only.
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ARGUMENT_COUNT = 6,
    DESCRIPTOR_LIMIT = 4096,
    GROUP_LIMIT = 128,
    FIRST_HYBRID_TYPE = 100,
    NO_SUCH_COUNTER = 1000
};

typedef long Syscall(long number, ...);

typedef struct {
    bool is_pretended, is_cycles;
    unsigned code;
    uint64_t format;
    int size, members[GROUP_LIMIT]; // of the group that it leads, itself first
} Event;

static Event events[DESCRIPTOR_LIMIT];

static bool is_mode(const char *name) {
    const char *mode = getenv("DOUBLE_PMU_MODE");
    return mode && strcmp(mode, name) == 0;
}

static long refuse(int cause) {
    errno = cause;
    return -1;
}

static long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

static bool conflict(unsigned one, unsigned other) {
    const char *rest = getenv("DOUBLE_PMU_CONFLICTS");
    while (rest && *rest) {
        char *end = NULL;
        const unsigned long first = strtoul(rest, &end, 16), second = strtoul(end + (*end != 0), &end, 16);
        if ((first == one && second == other) || (first == other && second == one))
            return true;
        rest = end + (*end != 0);
    }
    return false;
}

static bool fits(const Event *leader, unsigned code) {
    for (int i = 0; i < leader->size; i++)
        if (conflict(events[leader->members[i]].code, code))
            return false;
    return leader->size < setting("DOUBLE_PMU_COUNTERS", GROUP_LIMIT);
}

// The generic event, Intel's or AMD's.
static bool is_cycles(const struct perf_event_attr *attributes) {
    const uint32_t config = (uint32_t)attributes->config;
    if (attributes->type == PERF_TYPE_HARDWARE)
        return config == PERF_COUNT_HW_CPU_CYCLES;
    return attributes->type == PERF_TYPE_RAW && ((config & 0xffff) == 0x3c || (config & 0xffff) == 0x76);
}

static long open_event(Syscall *real, struct perf_event_attr attributes, const long *arguments) {
    const int group = (int)arguments[3];
    Event *leader = group >= 0 && group < DESCRIPTOR_LIMIT ? &events[group] : NULL;
    const Event event = {attributes.type != PERF_TYPE_SOFTWARE, is_cycles(&attributes), attributes.config & 0xff,
                         attributes.read_format};
    long cpu = arguments[2];
    if (is_mode("denied"))
        return refuse(EACCES);
    if (event.is_pretended) {
        if (is_mode("absent"))
            return refuse(ENOENT);
        if (leader && !fits(leader, event.code))
            return refuse(EINVAL);
        if (getenv("DOUBLE_PMU_DEVICES") && attributes.config >> 32)
            cpu = (long)(attributes.config >> 32) - FIRST_HYBRID_TYPE;
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = event.is_cycles ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
        if (is_mode("dead"))
            attributes.config = PERF_COUNT_SW_DUMMY;
    }
    attributes.size = sizeof attributes;
    const long descriptor = real(SYS_perf_event_open, &attributes, arguments[1], cpu, arguments[3], arguments[4]);
    if (descriptor < 0 || descriptor >= DESCRIPTOR_LIMIT)
        return descriptor;
    events[descriptor] = event;
    leader = leader ? leader : &events[descriptor];
    if (leader->size < GROUP_LIMIT)
        leader->members[leader->size++] = (int)descriptor;
    return descriptor;
}

static uint64_t pretend(const Event *event, uint64_t count) {
    if (!event->is_pretended || event->is_cycles)
        return count;
    if (is_mode("wrapped"))
        return ~count;
    return setting("DOUBLE_PMU_WEIGHTED", 0) ? count * (1 + event->code) : count;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names for the parameters are reserved
ssize_t read(int descriptor, void *buffer, size_t size) {
    const ssize_t length = syscall(SYS_read, (long)descriptor, buffer, size);
    if (length <= 0 || descriptor >= DESCRIPTOR_LIMIT || !events[descriptor].is_pretended)
        return length;
    const Event *event = &events[descriptor];
    uint64_t *values = buffer;
    if (event->format == PERF_FORMAT_GROUP)
        for (uint64_t i = 0; i < values[0]; i++)
            values[1 + i] = pretend(&events[event->members[i]], values[1 + i]);
    else if (!(event->format & PERF_FORMAT_GROUP))
        values[0] = pretend(event, values[0]);
    if (event->format == (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)) {
        values[0] /= (uint64_t)setting("DOUBLE_PMU_TURNS", 1);
        values[2] /= (uint64_t)setting("DOUBLE_PMU_TURNS", 1);
    }
    return length;
}

// Without _FILE_OFFSET_BITS, as in libpapi, the name is plain mmap.
void *map(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) __asm__("mmap");

void *map(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    if (descriptor < 0 || descriptor >= DESCRIPTOR_LIMIT || !events[descriptor].is_pretended || !is_mode("rdpmc"))
        return mmap(address, size, protection, flags, descriptor, offset);
    struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = (struct perf_event_mmap_page){.index = NO_SUCH_COUNTER, .cap_user_rdpmc = 1, .pmc_width = 48};
    return page;
}

int close(int descriptor) {
    if (descriptor >= 0 && descriptor < DESCRIPTOR_LIMIT)
        events[descriptor].is_pretended = false;
    return (int)syscall(SYS_close, (long)descriptor);
}

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    __typeof__(glob) *real = (__typeof__(glob) *)dlsym(RTLD_NEXT, "glob");
    const char *devices = getenv("DOUBLE_PMU_DEVICES");
    return real(devices && strstr(pattern, "/event_source/") ? devices : pattern, flags, on_error, found);
}

long syscall(long number, ...) {
    static Syscall *real;
    if (!real)
        real = (Syscall *)dlsym(RTLD_NEXT, "syscall");
    long arguments[ARGUMENT_COUNT];
    va_list list;
    va_start(list, number);
    const void *first = va_arg(list, const void *);
    for (int i = 1; i < ARGUMENT_COUNT; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    if (number != SYS_perf_event_open)
        return real(number, first, arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    struct perf_event_attr attributes = {0};
    const size_t size = ((const struct perf_event_attr *)first)->size;
    memcpy(&attributes, first, !size ? PERF_ATTR_SIZE_VER0 : size < sizeof attributes ? size : sizeof attributes);
    return open_event(real, attributes, arguments);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

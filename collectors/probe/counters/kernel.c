#include "collectors/probe/counters/kernel.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/spool/kernel_files.h"

enum { PMU_LIMIT = 8, PMU_TYPE_SHIFT = 32 };

typedef struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} GenericEvent;

typedef struct {
    int descriptor;
    uint64_t id;
} Counter;

// Each PMU has all the events, and counts while a thread is on its kind of core.
struct CounterSet {
    size_t event_count, counter_count;
    Counter counters[];
};

static const GenericEvent generic_events[] = {
#define GENERIC_EVENT(name, type, config) {name, type, config},
#include "collectors/probe/counters/generic.def"
};
enum { GENERIC_COUNT = sizeof generic_events / sizeof *generic_events };

static const char prefix[] = "perf::";
static uint64_t pmu_types[PMU_LIMIT];
static cpu_set_t pmu_cpus[PMU_LIMIT];
static size_t pmu_count;

static bool is_named(const char *name, size_t length, const char *known) {
    return strlen(known) == length && strncasecmp(name, known, length) == 0;
}

// Takes perf's spelling too, and the first of several alternatives.
static const GenericEvent *find_event(const char *name) {
    if (strncasecmp(name, prefix, strlen(prefix)) == 0)
        name += strlen(prefix);
    size_t length = strcspn(name, "|");
    if (length > 2 && strncmp(name + length - 2, ":u", 2) == 0) // only user space is counted anyway
        length -= 2;
    if (is_named(name, length, "cpu-cycles"))
        return find_event("cycles");
    if (is_named(name, length, "branch-instructions"))
        return find_event("branches");
    for (size_t i = 0; i < GENERIC_COUNT; i++)
        if (is_named(name, length, generic_events[i].name + strlen(prefix)))
            return &generic_events[i];
    return NULL;
}

bool kernel_knows(const char *alternatives) {
    const char *next = strchr(alternatives, '|');
    return find_event(alternatives) || (next && kernel_knows(next + 1));
}

static uint64_t read_type(const char *cpus_path) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*stype", (int)(strlen(cpus_path) - strlen("cpus")), cpus_path);
    const int type = kernel_files_number(path);
    return type < 0 ? 0 : (uint64_t)type;
}

// A list such as 0-7,16.
static void read_cpus(const char *path, cpu_set_t *cpus) {
    char text[1024] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char *at = fgets(text, sizeof text, file); at && *at >= '0' && *at <= '9'; at += *at == ',') {
        const unsigned long first = strtoul(at, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
    }
    fclose(file);
}

// Only the PMUs of cores have a file `cpus`: cpu_core and cpu_atom, or Arm's. Type 0 is the kernel's default PMU.
static void find_pmus(void) {
    glob_t found;
    if (pmu_count)
        return;
    if (glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && pmu_count < PMU_LIMIT; i++)
            if ((pmu_types[pmu_count] = read_type(found.gl_pathv[i])))
                read_cpus(found.gl_pathv[i], &pmu_cpus[pmu_count++]);
        globfree(&found);
    }
    if (pmu_count < 2) {
        pmu_count = 1;
        pmu_types[0] = 0;
    }
}

bool kernel_is_hybrid(void) {
    find_pmus();
    return pmu_count > 1;
}

bool kernel_keeps_one_kind(void) {
    static cpu_set_t allowed;
    cpu_set_t cpus;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return false;
    for (const struct dirent *entry; (entry = readdir(threads));)
        if (sched_getaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof cpus, &cpus) == 0)
            CPU_OR(&allowed, &allowed, &cpus);
    closedir(threads);
    for (size_t i = 0; i < pmu_count; i++) {
        CPU_AND(&cpus, &allowed, &pmu_cpus[i]);
        if (CPU_COUNT(&cpus) && CPU_EQUAL(&cpus, &allowed))
            return true;
    }
    return false;
}

const char *kernel_explain(int cause) {
    if (cause == EACCES || cause == EPERM)
        return "the kernel denies access; see kernel.perf_event_paranoid and `perfkin doctor`";
    if (cause == ENOENT || cause == ENODEV || cause == EOPNOTSUPP)
        return "the kernel has no such counter on this host; `--counters sim` needs none";
    return cause == EINVAL ? "the processor cannot count it" : strerror(cause);
}

// The program may have closed the descriptor and opened something of its own, which must be left alone.
static bool is_ours(const Counter *counter) {
    uint64_t id = 0;
    return ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id;
}

static void stop_counting(CounterSet *set) {
    while (set->counter_count--)
        if (is_ours(&set->counters[set->counter_count]))
            close(set->counters[set->counter_count].descriptor);
    free(set);
}

// Events that are in no group take turns on the counters.
static const char *add_counter(CounterSet *set, const CounterRequest *request) {
    const size_t slot = set->counter_count % request->count, pmu = set->counter_count / request->count;
    const GenericEvent *event = find_event(request->events[slot]);
    if (!event)
        return "without PAPI only the kernel's generic events count, such as cache-misses; see `perfkin doctor`";
    const long leader = slot && !request->is_multiplexed ? set->counters[set->counter_count - slot].descriptor : -1;
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = event->type,
        .config = event->config | pmu_types[pmu] << PMU_TYPE_SHIFT,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
        .inherit = !request->thread,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    Counter *counter = &set->counters[set->counter_count];
    counter->descriptor =
        (int)syscall(SYS_perf_event_open, &attributes, (long)request->thread, -1L, leader, PERF_FLAG_FD_CLOEXEC);
    if (counter->descriptor < 0)
        return kernel_explain(errno);
    if (ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &counter->id) != 0) {
        close(counter->descriptor);
        return "the kernel is older than 3.12";
    }
    set->counter_count++;
    return NULL;
}

static const char *start_counting(const CounterRequest *request, CounterSet **started) {
    find_pmus();
    const size_t total = request->count * pmu_count;
    CounterSet *set = calloc(1, sizeof *set + total * sizeof *set->counters);
    if (!set)
        return strerror(ENOMEM);
    set->event_count = request->count;
    const char *reason = NULL;
    while (!reason && set->counter_count < total)
        reason = add_counter(set, request);
    for (size_t i = 0; !reason && i < total; i += request->is_multiplexed ? 1 : request->count)
        if (ioctl(set->counters[i].descriptor, PERF_EVENT_IOC_ENABLE, 0) != 0)
            reason = kernel_explain(errno);
    if (reason)
        stop_counting(set);
    else
        *started = set;
    return reason;
}

// One counter at a time, since older kernels cannot read an inherited group at once.
static const char *read_counts(CounterSet *set, CounterReading *readings) {
    memset(readings, 0, set->event_count * sizeof *readings);
    for (size_t i = 0; i < set->counter_count; i++) {
        CounterReading part, *sum = &readings[i % set->event_count];
        if (!is_ours(&set->counters[i]))
            return "the program closed the counter's descriptor";
        if (read(set->counters[i].descriptor, &part, sizeof part) != sizeof part)
            return "the kernel took the counter away";
        if (part.count < 0 || sum->count < 0 || __builtin_add_overflow(sum->count, part.count, &sum->count))
            sum->count = -1;
        sum->running += part.running;
        if (part.enabled > sum->enabled)
            sum->enabled = part.enabled;
    }
    return NULL;
}

static void list_events(FILE *out) {
    for (size_t i = 0; i < GENERIC_COUNT; i++)
        fprintf(out, "%s\n", generic_events[i].name);
}

const CounterBackend kernel_backend = {
    .list = list_events, .start = start_counting, .read = read_counts, .stop = stop_counting};

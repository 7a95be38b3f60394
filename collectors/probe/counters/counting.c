#include "collectors/probe/counters/counting.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/counters/kernel.h"
#include "collectors/probe/counters/outside.h"
#include "collectors/probe/counters/software.h"
#include "collectors/spool/counters.h"

enum { TRIAL_STEPS = 20000, GROUP_LIMIT = 16 };

// With less of its time on a counter, a count is scaled up. A hybrid processor's times never add up exactly.
static const double whole_share = 0.99;

// The events of one component, which are counted together.
typedef struct {
    CounterComponent component;
    const CounterBackend *backend;
    CounterRequest request;
    CounterSet *set;
} CounterGroup;

typedef struct {
    CountingState state;
    char *name; // at first, the alternatives
    char reason[256];
    int descriptor;            // of a software event
    const CounterGroup *group; // of a hardware event
    size_t slot;
    int64_t count;
} Line;

static Line *lines;
static size_t line_count;
static const CounterBackend *papi; // also if only its other components work
static CounterGroup groups[GROUP_LIMIT];
static CounterGroup *const processor = &groups[0]; // its first event is the cycle counter
static size_t group_count = 1;
static size_t instructions_slot; // 0, that of the cycles, if they are not counted
static bool excludes_mpi;
static bool is_part_counted; // the process may have run on a kind of core that PAPI does not see
static bool has_choice;      // on a hybrid processor, both backends count the cycles

static void fail(Line *line, const char *reason) {
    line->state = COUNTING_FAILED;
    snprintf(line->reason, sizeof line->reason, "%s", reason);
    for (char *at = line->reason; (at = strpbrk(at, "\t\n"));)
        *at = ' ';
}

// PAPI runs one event set at a time, so ours would make the program's own fail, or take its counters.
static bool program_has_papi(void) {
    return dlsym(RTLD_DEFAULT, "PAPI_library_init") != NULL;
}

static void open_papi(Line *line, const char *directory) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" BACKEND_LIBRARY, directory);
    const char *wanted = getenv(COUNTING_BACKEND_VARIABLE), *reason = NULL;
    void *library = NULL;
    if (program_has_papi())
        reason = "the program uses PAPI itself";
    else if (access(path, F_OK) != 0)
        reason = COUNTING_NO_LIBRARY;
    else if (wanted && strcmp(wanted, "perf") == 0)
        reason = COUNTING_NOT_WANTED;
    else if (!(library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) || !(papi = dlsym(library, BACKEND_SYMBOL)))
        reason = dlerror();
    if (papi) {
        line->name = strdup(papi->version());
        reason = papi->open();
    }
    line->state = COUNTING_HARDWARE;
    if (reason)
        fail(line, reason);
}

// PAPI lists, and sometimes adds, events that never count. If the cycles have moved, the group was on the hardware.
static const char *try_events(const CounterGroup *group, const CounterRequest *request) {
    CounterReading readings[BACKEND_EVENT_LIMIT] = {{0}};
    CounterSet *set = NULL;
    const char *reason = group->backend->start(request, &set);
    if (reason)
        return reason;
    for (volatile int step = 0; step < TRIAL_STEPS; step++)
        continue;
    reason = group->backend->read(set, readings);
    group->backend->stop(set);
    return reason || group != processor || readings[0].count > 0 ? reason : "it starts, but does not count";
}

static const char *try_alone(const CounterGroup *group, const char *name) {
    CounterRequest request = {.count = 0};
    if (group == processor && group->request.count)
        request.events[request.count++] = group->request.events[0];
    request.events[request.count++] = name;
    return try_events(group, &request);
}

// Leaves the first alternative that counts as the line's name, else the first one and its failure.
static bool resolve(const CounterGroup *group, Line *line) {
    char *rest = line->name;
    for (char *name = NULL; (name = strsep(&rest, "|"));) {
        const char *reason = try_alone(group, name);
        if (!reason) {
            line->name = name;
            return true;
        }
        if (name == line->name || (group->backend == &kernel_backend && kernel_knows(name)))
            fail(line, reason);
    }
    return false;
}

static bool fits(CounterGroup *group, const char *name) {
    CounterRequest *request = &group->request;
    if (request->count == (request->is_multiplexed ? 1 + COUNTING_MULTIPLEX_LIMIT : BACKEND_EVENT_LIMIT))
        return false;
    request->events[request->count++] = name;
    // The group's first event has just been tried, so every pass makes progress.
    const bool is_first = request->count <= (group == processor ? 2U : 1U);
    if (is_first || request->is_multiplexed || !try_events(group, request))
        return true;
    request->count--;
    return false;
}

static bool plan_hardware(CounterGroup *group, Line *line) {
    if (!resolve(group, line))
        return false;
    line->reason[0] = '\0';
    line->group = group;
    line->slot = group->request.count;
    line->state = fits(group, line->name) ? COUNTING_HARDWARE : COUNTING_DEFERRED;
    return true;
}

static bool plan_cycles(Line *line, const CounterBackend *backend) {
    static char names[sizeof COUNTING_CYCLES];
    line->name = memcpy(names, COUNTING_CYCLES, sizeof names);
    processor->backend = backend;
    processor->request.count = 0;
    return plan_hardware(processor, line);
}

// Leaves the cycles in the processor's group, if anything counts them.
static void choose_backend(Line *library, Line *cycles) {
    const bool has_papi = library->state != COUNTING_FAILED;
    if (program_has_papi()) {
        fail(cycles, library->reason);
        return;
    }
    const bool has_all_kinds = has_papi && kernel_is_hybrid() && plan_cycles(cycles, &kernel_backend);
    if (has_papi && plan_cycles(cycles, papi))
        has_choice = has_all_kinds;
    else if (plan_cycles(cycles, &kernel_backend) && has_papi)
        fail(library, "PAPI finds no events on this processor");
}

static bool counts_one_kind(const CounterGroup *group) {
    return group == processor && group->backend == papi && kernel_is_hybrid();
}

static bool has_processor_event(void) {
    for (size_t i = COUNTING_FIRST_EVENT_LINE; i < line_count; i++)
        if (lines[i].state == COUNTING_HARDWARE && lines[i].group == processor)
            return true;
    return false;
}

// Only the kernel counts on every kind of core, so PAPI is left with what is asked for by a name that only it knows.
// The first event that counts decides for the pass. False if this one is not for it.
static bool suit_backend(Line *line) {
    const CounterBackend *wanted = kernel_knows(line->name) ? &kernel_backend : papi;
    if (wanted == papi && strchr(line->name, '|')) {
        fail(line, "the kernel has no such event for all kinds of this processor's cores");
        return false;
    }
    if (wanted != processor->backend && has_processor_event()) {
        line->state = COUNTING_DEFERRED;
        return false;
    }
    if (wanted != processor->backend)
        plan_cycles(&lines[COUNTING_CYCLES_LINE], wanted);
    return true;
}

static CounterGroup *group_of(const char *name) {
    const CounterComponent component = papi ? papi->component(name) : processor->component;
    for (size_t i = 0; i < group_count; i++)
        if (groups[i].component.number == component.number)
            return &groups[i];
    if (group_count == GROUP_LIMIT)
        return NULL;
    groups[group_count] = (CounterGroup){.component = component, .backend = papi};
    return &groups[group_count++];
}

static void plan_event(Line *line) {
    const Line *cycles = &lines[COUNTING_CYCLES_LINE];
    CounterGroup *group = group_of(line->name);
    if (group == processor && has_choice && !suit_backend(line))
        return;
    if (!group)
        line->state = COUNTING_DEFERRED;
    else if (group == processor && cycles->state == COUNTING_FAILED)
        fail(line, cycles->reason);
    else if (strcasecmp(line->name, cycles->name) == 0)
        *line = *cycles;
    else
        plan_hardware(group, line);
}

static void start_software(Line *line) {
    line->state = COUNTING_SOFTWARE;
    line->descriptor = software_open(line->name);
    if (line->descriptor < 0)
        fail(line, kernel_explain(errno));
}

static void fail_group(const CounterGroup *group, const char *reason) {
    for (size_t i = COUNTING_CYCLES_LINE; i < line_count; i++)
        if (lines[i].state == COUNTING_HARDWARE && lines[i].group == group)
            fail(&lines[i], reason);
}

static bool parse_request(const char *request) {
    static char *names; // the lines point into it
    size_t most = COUNTING_FIRST_EVENT_LINE + 1;
    for (const char *at = request; *at; at++)
        most += *at == ',';
    if (asprintf(&names, "%s,%s", COUNTING_CYCLES, request) < 0 || !(lines = calloc(most, sizeof *lines)))
        return false;
    line_count = COUNTING_CYCLES_LINE;
    char *position = NULL;
    for (char *name = strtok_r(names, ",", &position); name; name = strtok_r(NULL, ",", &position)) {
        processor->request.is_multiplexed |= strcmp(name, COUNTING_MULTIPLEX) == 0;
        excludes_mpi |= strcmp(name, COUNTING_EXCLUDE_MPI) == 0;
        if (*name != '+')
            lines[line_count++].name = name;
    }
    return true;
}

static void find_instructions(void) {
    static const char *const names[] = {"PAPI_TOT_INS",         "perf::INSTRUCTIONS",   "INSTRUCTIONS",
                                        "INSTRUCTIONS_RETIRED", "RETIRED_INSTRUCTIONS", "INST_RETIRED:ANY_P"};
    for (size_t slot = 1; slot < processor->request.count; slot++)
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (strcasecmp(processor->request.events[slot], names[i]) == 0)
                instructions_slot = slot;
}

static bool is_partial(const CounterReading *reading) {
    return (double)reading->running < whole_share * (double)reading->enabled;
}

// Estimates over stretches as short as those between MPI calls would be noise.
bool counting_read_work(CountingWork *work) {
    CounterReading readings[BACKEND_EVENT_LIMIT];
    if (!instructions_slot || !processor->set || processor->request.is_multiplexed || counts_one_kind(processor))
        return false;
    if (excludes_mpi ? outside_read_own(readings) : processor->backend->read(processor->set, readings))
        return false;
    *work = (CountingWork){readings[instructions_slot].count, readings[0].count};
    return work->instructions >= 0 && work->cycles >= 0 && (kernel_is_hybrid() || !is_partial(&readings[0]));
}

size_t counting_line_count(void) {
    return line_count && processor->set && !processor->request.is_multiplexed ? line_count : 0;
}

void counting_read_lines(int64_t *counts) {
    CounterReading readings[BACKEND_EVENT_LIMIT] = {{0}};
    const bool has_failed = excludes_mpi ? outside_total(readings) : processor->backend->read(processor->set, readings);
    for (size_t i = 0; i < line_count; i++) {
        const bool is_read = !has_failed && lines[i].state == COUNTING_HARDWARE && lines[i].group == processor;
        counts[i] = is_read ? readings[lines[i].slot].count : -1;
    }
}

void counting_start(const char *request, const char *directory) {
    if (!parse_request(request))
        return;
    open_papi(&lines[COUNTING_LIBRARY_LINE], directory);
    choose_backend(&lines[COUNTING_LIBRARY_LINE], &lines[COUNTING_CYCLES_LINE]);
    for (Line *line = lines + COUNTING_FIRST_EVENT_LINE; line < lines + line_count; line++)
        if (!software_is_event(line->name))
            plan_event(line);
    if (has_choice && processor->backend == &kernel_backend)
        fail(&lines[COUNTING_LIBRARY_LINE], "PAPI counts on only one kind of this processor's cores");
    is_part_counted = counts_one_kind(processor) && !kernel_keeps_one_kind();
    // The processor's come last, so as not to count the start of the others.
    for (size_t i = group_count; i--;) {
        CounterGroup *group = &groups[i];
        const char *reason = group->request.count ? group->backend->start(&group->request, &group->set) : NULL;
        if (reason)
            fail_group(group, reason);
    }
    if (excludes_mpi && processor->set)
        outside_begin(processor->backend, &processor->request, processor->set);
    find_instructions();
    for (Line *line = lines + COUNTING_FIRST_EVENT_LINE; line < lines + line_count; line++)
        if (software_is_event(line->name))
            start_software(line);
}

bool counting_excludes_mpi(void) {
    return excludes_mpi && processor->set;
}

// The program may have closed the descriptor and opened something of its own, which must not be read.
static bool read_software(int descriptor, int64_t *count) {
    char path[64], target[32] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return readlink(path, target, sizeof target - 1) > 0 && strstr(target, ":[perf_event]") &&
           read(descriptor, count, sizeof *count) == sizeof *count;
}

// The estimate is count * enabled / running, as in perf_event_open(2).
static void take_reading(Line *line, const CounterReading *reading) {
    if (reading->enabled && !reading->running) {
        fail(line, "it never had its turn on a counter");
        return;
    }
    const double share = is_partial(reading) ? (double)reading->running / (double)reading->enabled : 1;
    const double estimate = (double)reading->count / share;
    if (estimate < 0 || estimate >= (double)COUNTING_IMPLAUSIBLE) {
        fail(line, "its count is negative or has wrapped around");
        return;
    }
    line->count = is_partial(reading) ? (int64_t)estimate : reading->count;
    if (is_partial(reading))
        snprintf(line->reason, sizeof line->reason, COUNTING_ESTIMATED " from %.0f%% of the time", 100 * share);
    else if (line->group->request.is_multiplexed)
        snprintf(line->reason, sizeof line->reason, COUNTING_ESTIMATED);
    else if (line->group->component.is_node_wide)
        snprintf(line->reason, sizeof line->reason, COUNTING_NODE_WIDE);
    const size_t length = strlen(line->reason);
    if (is_part_counted && line->group == processor)
        snprintf(line->reason + length, sizeof line->reason - length, "%s" COUNTING_ONE_KIND, length ? "; " : "");
}

static void read_group(const CounterGroup *group) {
    CounterReading readings[BACKEND_EVENT_LIMIT] = {{0}};
    const char *reason =
        group == processor && excludes_mpi ? outside_total(readings) : group->backend->read(group->set, readings);
    if (reason)
        fail_group(group, reason);
    for (size_t i = COUNTING_CYCLES_LINE; i < line_count; i++)
        if (lines[i].state == COUNTING_HARDWARE && lines[i].group == group)
            take_reading(&lines[i], &readings[lines[i].slot]);
}

void counting_report(FILE *out) {
    is_part_counted |= counts_one_kind(processor) && !kernel_keeps_one_kind();
    for (size_t i = 0; i < group_count; i++)
        if (groups[i].set)
            read_group(&groups[i]);
    for (size_t i = 0; i < line_count; i++) {
        Line *line = &lines[i];
        if (line->state == COUNTING_SOFTWARE && !read_software(line->descriptor, &line->count))
            fail(line, "the program closed the counter's descriptor");
        const char *name = line->name ? line->name : "";
        fprintf(out, "%c\t%.*s\t%lld\t%s\n", line->state, (int)strcspn(name, "|"), name, (long long)line->count,
                line->reason);
    }
}

void counting_list(const char *directory, FILE *out) {
    static Line library, cycles;
    open_papi(&library, directory);
    choose_backend(&library, &cycles);
    (library.state == COUNTING_FAILED ? &kernel_backend : papi)->list(out);
}

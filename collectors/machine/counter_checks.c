#include "collectors/machine/counter_checks.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/counters/survey.h"

// 0, or the errno of the kernel's refusal.
static int try_event(unsigned type, unsigned config) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes, .type = type, .config = config, .exclude_kernel = 1, .exclude_hv = 1};
    const long descriptor = syscall(SYS_perf_event_open, &attributes, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return errno;
    close((int)descriptor);
    return 0;
}

Diagnosis counter_checks_permission(const Host *host) {
    const char *text = text_trim(files_text("/proc/sys/kernel/perf_event_paranoid", 64, host->arena));
    const char *level = *text ? text : "unknown";
    const int cause = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    if (!cause)
        return (Diagnosis){VERDICT_OK,
                           arena_format(host->arena, "you may count events (perf_event_paranoid is %s)", level)};
    return (Diagnosis){
        VERDICT_NO,
        arena_format(host->arena, "perf_event_open: %s (perf_event_paranoid is %s)", strerror(cause), level),
        "ask an administrator for `sysctl kernel.perf_event_paranoid=2`; a container must also allow perf_event_open"};
}

Diagnosis counter_checks_pmu(const Host *host) {
    const int cause = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (!cause)
        return (Diagnosis){VERDICT_OK, "the kernel opens the processor's cycle counter"};
    if (cause == ENOENT || cause == ENODEV || cause == EOPNOTSUPP)
        return (Diagnosis){VERDICT_NO, "the kernel offers no hardware counters, as in most virtual machines",
                           "run on a compute node, or give the virtual machine a PMU"};
    return (Diagnosis){VERDICT_NO, arena_format(host->arena, "the cycle counter does not open: %s", strerror(cause))};
}

Diagnosis counter_checks_papi(const Host *host) {
    Answer answer;
    if (!survey_events("", &(Words){0}, host->arena, &answer))
        return (Diagnosis){VERDICT_NO, "perfkin-survey, which tries PAPI, is missing or crashed",
                           "load the PAPI that perfkin was built with, or install perfkin again"};
    const AnswerLine *library = &answer.items[COUNTING_LIBRARY_LINE];
    if (library->state != COUNTING_FAILED)
        return (Diagnosis){VERDICT_OK, arena_format(host->arena, "PAPI %s loads", library->name)};
    const char *remedy = "install PAPI's development files (libpapi-dev, papi-devel) and build perfkin again";
    const bool has_fallback = answer.items[COUNTING_CYCLES_LINE].state != COUNTING_FAILED;
    if (text_equal(library->reason, COUNTING_NOT_WANTED))
        remedy = "unset " COUNTING_BACKEND_VARIABLE;
    else if (has_fallback && *library->name)
        remedy = "for this processor's own events, build perfkin with a newer PAPI";
    else if (!text_equal(library->reason, COUNTING_NO_LIBRARY))
        remedy = *library->name ? "papi_component_avail tells more; PAPI needs perf_event_paranoid at 2 or less"
                                : "load the PAPI module that perfkin was built with";
    if (!has_fallback)
        return (Diagnosis){VERDICT_NO, library->reason, remedy};
    return (Diagnosis){VERDICT_LIMITED,
                       arena_format(host->arena, "%s; the kernel's generic events are read instead", library->reason),
                       remedy};
}

Diagnosis counter_checks_events(const Host *host) {
    static const char simulate[] = "`record --counters sim` gives a simulated fingerprint instead";
    Answer answer;
    const bool is_surveyed = survey_default_events(host->arena, &answer);
    Buffer names = {0};
    size_t count = 0;
    for (size_t i = COUNTING_FIRST_EVENT_LINE; is_surveyed && i < answer.count; i++) {
        if (answer.items[i].state == COUNTING_FAILED)
            continue;
        buffer_format(&names, " %s", answer.items[i].name);
        count++;
    }
    const char *list = buffer_into_arena(&names, host->arena);
    if (!count)
        return (Diagnosis){VERDICT_NO, "no hardware event adds, starts and counts", simulate};
    const char *way = answer.items[COUNTING_LIBRARY_LINE].state == COUNTING_FAILED ? " through perf_event_open" : "";
    return (Diagnosis){VERDICT_OK, arena_format(host->arena, "%zu of %zu default events count%s:%s", count,
                                                answer.count - COUNTING_FIRST_EVENT_LINE, way, list)};
}

Diagnosis counter_checks_valgrind(const Host *host) {
    static const char install[] = "install valgrind, or load its module";
    if (!spawn_exists("valgrind"))
        return (Diagnosis){VERDICT_NO, "valgrind is not on PATH", install};
    char *version = spawn_output(SPAWN_WORDS("valgrind", "--tool=callgrind", "--version"), host->arena);
    if (!version)
        return (Diagnosis){VERDICT_NO, "valgrind cannot start callgrind", install};
    return (Diagnosis){VERDICT_OK,
                       arena_format(host->arena, "%s; it cannot run AVX-512 or SVE code", text_trim(version))};
}

Diagnosis counter_checks_ncu(const Host *host) {
    static const char install[] =
        "for `record --counters gpu`, load the CUDA toolkit's module or install Nsight Compute";
    if (!spawn_exists("ncu"))
        return (Diagnosis){VERDICT_NO, "ncu is not on PATH", install};
    char *output = spawn_output(SPAWN_WORDS("ncu", "--version"), host->arena);
    char *version = output && strstr(output, "Nsight Compute") ? strstr(output, "Version ") : NULL;
    if (!version)
        return (Diagnosis){VERDICT_NO, "the ncu on PATH does not answer as Nsight Compute does", install};
    version += strlen("Version ");
    version[strcspn(version, " \n")] = '\0';
    return (Diagnosis){VERDICT_OK,
                       arena_format(host->arena, "Nsight Compute %s, for `record --counters gpu`", version)};
}

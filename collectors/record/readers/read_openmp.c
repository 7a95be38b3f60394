// The constructs of OpenMP and POSIX threads as regions, and what could not be seen of them.
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/spool/spool_workers.h"
#include "collectors/spool/threading.h"

static const Region kinds[CONSTRUCT_COUNT] = {
#define REGION_OF(id, call, name, paradigm, role) [CONSTRUCT_##id] = {name, paradigm, role},
    CONSTRUCTS(REGION_OF)};

// NULL for Clang's bodies of regions before version 17, .omp_outlined.N, and for libomp's own functions, which it
// sometimes reports as the caller.
static const char *name_at(const Reading *reading, const Process *process, uint64_t address) {
    const Symbol *symbol = readers_code_at(reading, process, address).symbol;
    return symbol && symbol->name[0] != '.' && !text_starts(symbol->name, "__kmp") ? symbol->shown_owner : NULL;
}

static const char *place_name(const Reading *reading, const Process *process, const SpoolConstruct *construct) {
    const char *name = name_at(reading, process, construct->place);
    if (!name)
        name = name_at(reading, process, construct->region);
    const SpoolMapping *mapping = spool_mapping(process, construct->place);
    return name || !mapping ? name : files_base_name(mapping->path);
}

static void add(const Reading *reading, ConstructKind kind, const char *place, size_t location, double seconds,
                double visits) {
    Region region = kinds[kind];
    if (place)
        region.name = arena_format(reading->arena, "%s @%s", region.name, place);
    const size_t node = sink_node(reading->sink, NO_INDEX, sink_region(reading->sink, &region));
    sink_add(reading->sink, reading->time_metric, node, location, seconds);
    if (kind != CONSTRUCT_IDLE || place)
        sink_add(reading->sink, reading->visits_metric, node, location, visits);
}

static void add_construct(const Reading *reading, const Process *process, size_t thread, bool is_worker,
                          const SpoolConstruct *construct) {
    const SpoolThread *record = process->threads.items[thread];
    const size_t location = process->first_location + thread;
    double seconds = spool_seconds(process, 0, construct->ticks);
    if (construct->is_open && record->entered) {
        const bool is_dismissed = construct->kind == CONSTRUCT_IMPLICIT_BARRIER && record->dismissed > record->entered;
        seconds += spool_seconds(process, record->entered, is_dismissed ? record->dismissed : process->end);
        if (is_dismissed)
            add(reading, CONSTRUCT_IDLE, NULL, location, spool_seconds(process, record->dismissed, process->end), 0);
    }
    if (!is_worker)
        add(reading, CONSTRUCT_IDLE, NULL, location, seconds, 0);
    else
        add(reading, construct->kind, place_name(reading, process, construct), location, seconds,
            (double)construct->visits);
}

static void add_process(const Reading *reading, const Process *process) {
    EACH_SECTION (section, process, SPOOL_CONSTRUCTS, 0) {
        if (section->thread < 0)
            continue;
        const size_t thread = (size_t)section->thread;
        const bool is_worker = thread ? spool_is_worker(process, thread) : !spool_only_leads(process);
        const SpoolConstruct *constructs = section->bytes;
        for (size_t i = 0; i < section->size / sizeof *constructs; i++)
            if (constructs[i].kind != CONSTRUCT_NONE && constructs[i].kind < CONSTRUCT_COUNT)
                add_construct(reading, process, thread, is_worker, &constructs[i]);
    }
}

static bool has_fact(const Spool *spool, OpenmpFact fact) {
    EACH_PROCESS (process, spool)
        EACH_SECTION (section, process, SPOOL_OPENMP_FACT, sizeof(uint32_t))
            if (*(const uint32_t *)section->bytes == fact)
                return true;
    return false;
}

// A runtime that is linked into the program is known by the function that its threads start in.
static bool has_static_runtime(const Reading *reading) {
    EACH_PROCESS (process, reading->spool) {
        for (size_t i = 1; i < process->threads.count; i++) {
            const SpoolThread *record = process->threads.items[i];
            const Symbol *start =
                record->roles & SPOOL_ROLE_OPENMP ? NULL : readers_code_at(reading, process, record->routine).symbol;
            if (start && (text_starts(start->name, "gomp_thread_start") || strstr(start->name, "__kmp_launch_worker")))
                return true;
        }
    }
    return false;
}

typedef struct {
    const char *word, *obstacle;
} OpenmpStatus;

static OpenmpStatus status_of(const Reading *reading) {
    const Spool *spool = reading->spool;
    if (has_fact(spool, OPENMP_UNREPORTED)) {
        if (has_fact(spool, OPENMP_SWITCHED_OFF))
            return (OpenmpStatus){"switched off", "OpenMP's tool interface is switched off; unset OMP_TOOL"};
        if (has_fact(spool, OPENMP_OTHER_TOOL))
            return (OpenmpStatus){"other tool", "another OMPT tool has the OpenMP runtime; run without it"};
        return (OpenmpStatus){"not supported", "this OpenMP runtime is not supported: it does not report through OMPT"};
    }
    if (has_static_runtime(reading))
        return (OpenmpStatus){"not supported",
                              "a statically linked OpenMP runtime is not supported; link it dynamically"};
    const bool is_wrapped = has_fact(spool, OPENMP_WRAPPED), is_reported = has_fact(spool, OPENMP_REPORTED);
    if (is_wrapped || is_reported)
        return (OpenmpStatus){!is_reported ? "libgomp" : is_wrapped ? "libgomp and OMPT" : "OMPT"};
    return (OpenmpStatus){has_fact(spool, OPENMP_LOADED) ? "not used" : NULL};
}

const char *readers_openmp_obstacle(const Reading *reading) {
    return status_of(reading).obstacle;
}

static void add_notes(const Reading *reading) {
    const OpenmpStatus status = status_of(reading);
    if (status.word)
        sink_set(reading->sink, "openmp", status.word);
    if (status.obstacle)
        readers_warn(reading, "The waiting of threads is not measured: %s.", status.obstacle);
    else if (status.word && text_equal(status.word, "not used"))
        sink_note(reading->sink, "profile", "An OpenMP runtime was loaded but not used.");
}

void readers_openmp(const Reading *reading) {
    EACH_PROCESS (process, reading->spool)
        add_process(reading, process);
    add_notes(reading);
}

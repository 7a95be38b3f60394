// The constructs of OpenMP and POSIX threads as regions, and what could not be seen of them.
#include "collectors/record/readers/read_openmp.h"

#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/text.h"
#include "collectors/record/symbols/demangle.h"
#include "collectors/record/symbols/symbols.h"
#include "collectors/spool/threading.h"

static const Region kinds[CONSTRUCT_COUNT] = {
#define REGION_OF(id, call, name, paradigm, role) [CONSTRUCT_##id] = {name, paradigm, role},
    CONSTRUCTS(REGION_OF)};

typedef struct {
    Arena *arena;
    Names paths;
    LIST(Symbols *) objects; // by path
} Code;

typedef struct {
    Region region;
    double *seconds, *visits; // by location
} Totals;

typedef struct {
    const Reading *reading;
    Code code;
    Names names;
    LIST(Totals) totals; // by name
    bool has_pthreads;
} Constructs;

// NULL if the address is in no known function.
static const char *symbol_at(Code *code, const Process *process, uint64_t address) {
    const SpoolMapping *mapping = spool_mapping(process, address);
    if (!mapping || mapping->path[0] != '/')
        return NULL;
    const size_t index = names_add(&code->paths, code->arena, mapping->path);
    if (index == code->objects.count)
        ARENA_PUSH(code->arena, &code->objects, symbols_open(mapping->path));
    const Symbols *object = code->objects.items[index];
    const Symbol *symbol = object ? symbols_find(object, address - mapping->start + mapping->offset) : NULL;
    return symbol ? symbol->name : NULL;
}

static void close_code(const Code *code) {
    for (size_t i = 0; i < code->objects.count; i++)
        symbols_close(code->objects.items[i]);
}

// GCC calls a region's body F._omp_fn.N, and Clang F.omp_outlined or, before version 17, .omp_outlined.N.
// NULL for those without an F, and for libomp's own functions, which it sometimes reports as the caller.
static const char *function_name(const char *symbol, Arena *arena) {
    const char *gcc = strstr(symbol, "._omp_"), *suffix = gcc ? gcc : strstr(symbol, ".omp_");
    if (suffix == symbol || text_starts(symbol, "__kmp"))
        return NULL;
    const char *own = suffix ? arena_format(arena, "%.*s", (int)(suffix - symbol), symbol) : symbol;
    return demangle_shorten(demangle_symbol(own, arena), arena);
}

static const char *name_at(Constructs *all, const Process *process, uint64_t address) {
    const char *symbol = symbol_at(&all->code, process, address);
    return symbol ? function_name(symbol, all->code.arena) : NULL;
}

static const char *place_name(Constructs *all, const Process *process, const SpoolConstruct *construct) {
    const char *name = name_at(all, process, construct->place);
    if (!name)
        name = name_at(all, process, construct->region);
    const SpoolMapping *mapping = spool_mapping(process, construct->place);
    return name || !mapping ? name : files_base_name(mapping->path);
}

static void add(Constructs *all, ConstructKind kind, const char *place, size_t location, double seconds,
                double visits) {
    Arena *arena = all->reading->arena;
    Region region = kinds[kind];
    if (place)
        region.name = arena_format(arena, "%s @%s", region.name, place);
    const size_t index = names_add(&all->names, arena, region.name);
    if (index == all->totals.count)
        ARENA_PUSH(arena, &all->totals,
                   (Totals){region, readers_new_values(all->reading, 0), readers_new_values(all->reading, 0)});
    all->totals.items[index].seconds[location] += seconds;
    all->totals.items[index].visits[location] += visits;
}

static void add_construct(Constructs *all, const Process *process, size_t thread, const SpoolConstruct *construct) {
    const SpoolThread *record = process->threads.items[thread];
    const size_t location = process->first_location + thread;
    double seconds = spool_seconds(process, 0, construct->ticks);
    if (construct->is_open && record->entered) {
        const bool is_dismissed = construct->kind == CONSTRUCT_IMPLICIT_BARRIER && record->dismissed > record->entered;
        seconds += spool_seconds(process, record->entered, is_dismissed ? record->dismissed : process->end);
        if (is_dismissed)
            add(all, CONSTRUCT_IDLE, NULL, location, spool_seconds(process, record->dismissed, process->end), 0);
    }
    if (!spool_is_worker(process, thread))
        add(all, CONSTRUCT_IDLE, NULL, location, seconds, 0);
    else
        add(all, construct->kind, place_name(all, process, construct), location, seconds, (double)construct->visits);
}

static void add_process(Constructs *all, const Process *process) {
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        if (section->kind != SPOOL_CONSTRUCTS || section->thread < 0)
            continue;
        const SpoolConstruct *constructs = section->bytes;
        for (size_t j = 0; j < section->size / sizeof *constructs; j++)
            if (constructs[j].kind != CONSTRUCT_NONE && constructs[j].kind < CONSTRUCT_COUNT)
                add_construct(all, process, (size_t)section->thread, &constructs[j]);
    }
    for (size_t i = 1; i < process->threads.count; i++)
        all->has_pthreads |= !(process->threads.items[i]->roles & SPOOL_ROLE_OPENMP) && spool_is_worker(process, i);
}

static bool has_fact(const Spool *spool, OpenmpFact fact) {
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        for (size_t j = 0; j < process->sections.count; j++) {
            const Section *section = &process->sections.items[j];
            if (section->kind == SPOOL_OPENMP_FACT && section->size == sizeof(uint32_t) &&
                *(const uint32_t *)section->bytes == fact)
                return true;
        }
    }
    return false;
}

// A runtime that is linked into the program is known by the function that its threads start in.
static bool has_static_runtime(const Spool *spool) {
    Arena arena = {0};
    Code code = {.arena = &arena};
    bool is_found = false;
    for (size_t i = 0; i < spool->processes.count && !is_found; i++) {
        const Process *process = &spool->processes.items[i];
        for (size_t j = 1; j < process->threads.count && !is_found; j++) {
            const SpoolThread *record = process->threads.items[j];
            const char *symbol = record->roles & SPOOL_ROLE_OPENMP ? NULL : symbol_at(&code, process, record->routine);
            is_found = symbol && (text_starts(symbol, "gomp_thread_start") || strstr(symbol, "__kmp_launch_worker"));
        }
    }
    close_code(&code);
    arena_free(&arena);
    return is_found;
}

typedef struct {
    const char *word, *obstacle;
} Status;

static Status status_of(const Spool *spool) {
    if (has_fact(spool, OPENMP_UNSEEN)) {
        if (has_fact(spool, OPENMP_SWITCHED_OFF))
            return (Status){"switched off", "OpenMP's tool interface is switched off; unset OMP_TOOL"};
        if (has_fact(spool, OPENMP_OTHER_TOOL))
            return (Status){"other tool", "another OMPT tool has the OpenMP runtime; run without it"};
        return (Status){"not supported", "this OpenMP runtime is not supported: it does not report through OMPT"};
    }
    if (has_static_runtime(spool))
        return (Status){"not supported", "a statically linked OpenMP runtime is not supported; link it dynamically"};
    const bool is_wrapped = has_fact(spool, OPENMP_WRAPPED), is_reported = has_fact(spool, OPENMP_REPORTED);
    if (is_wrapped || is_reported)
        return (Status){!is_reported ? "libgomp" : is_wrapped ? "libgomp and OMPT" : "OMPT"};
    return (Status){has_fact(spool, OPENMP_LOADED) ? "not used" : NULL};
}

const char *read_openmp_obstacle(const Spool *spool) {
    return status_of(spool).obstacle;
}

static void add_notes(const Reading *reading, bool has_pthreads) {
    const Status status = status_of(reading->spool);
    if (status.word)
        sink_set(reading->sink, "openmp", status.word);
    if (status.obstacle)
        readers_warn(reading, "The waiting of threads is not measured: %s.", status.obstacle);
    else if (status.word && text_equal(status.word, "not used"))
        sink_note(reading->sink, "profile", "An OpenMP runtime was loaded but not used.");
    if (has_pthreads && !status.obstacle)
        sink_note(reading->sink, "pop",
                  "Threads that wait by spinning, on a semaphore, a read-write lock or a bare futex count as useful.");
}

void readers_openmp(const Reading *reading) {
    Constructs all = {reading, {.arena = reading->arena}};
    for (size_t i = 0; i < reading->spool->processes.count; i++)
        add_process(&all, &reading->spool->processes.items[i]);
    close_code(&all.code);
    for (size_t i = 0; i < all.totals.count; i++) {
        const Totals *totals = &all.totals.items[i];
        const size_t node = sink_new_node(reading->sink, NO_INDEX, sink_region(reading->sink, &totals->region));
        sink_values(reading->sink, reading->time_metric, node, totals->seconds);
        if (totals->region.name != kinds[CONSTRUCT_IDLE].name)
            sink_values(reading->sink, reading->visits_metric, node, totals->visits);
    }
    add_notes(reading, all.has_pthreads);
}

// A thread's life divides into runtime calls and marked regions, which are timed, its samples outside those, and the
// rest, which it spent off the CPU.
#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/record/readers/callers.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/readers/samples.h"
#include "collectors/record/symbols/demangle.h"
#include "collectors/record/symbols/symbols.h"
#include "collectors/spool/markers.h"

static const double FEW_SAMPLES_S = 0.2;

typedef struct {
    size_t location;
    double seconds;
    double marked_s; // besides that, inside marked regions, whose time it is
} Share;

typedef struct {
    Region region;
    bool is_function;
    LIST(Share) shares;
} Function;

typedef struct {
    Arena *arena;
    Names paths, symbol_names, names;
    LIST(Symbols *) objects;       // by path
    LIST(size_t) symbol_functions; // by symbol name
    LIST(Function) functions;      // by name
    double total_s, unnamed_s, marked_s;
} Profile;

static size_t add_function(Profile *profile, Region region, bool is_function) {
    const size_t index = names_add(&profile->names, profile->arena, region.name);
    if (index == profile->functions.count)
        ARENA_PUSH(profile->arena, &profile->functions, (Function){region, is_function});
    return index;
}

static Symbols *object_at(Profile *profile, const char *path) {
    const size_t index = names_add(&profile->paths, profile->arena, path);
    if (index == profile->objects.count)
        ARENA_PUSH(profile->arena, &profile->objects, path[0] == '/' ? symbols_open(path) : NULL);
    return profile->objects.items[index];
}

static size_t named_function(Profile *profile, const Symbols *object, const Symbol *symbol) {
    const size_t index = names_add(&profile->symbol_names, profile->arena, symbol->name);
    if (index == profile->symbol_functions.count) {
        Region region = {demangle_symbol(symbol->name, profile->arena), "sampling", "function"};
        region.file = symbols_source(object, symbol, &region.line);
        const size_t function = add_function(profile, region, true);
        ARENA_PUSH(profile->arena, &profile->symbol_functions, function);
    }
    return profile->symbol_functions.items[index];
}

static Function *function_at(Profile *profile, const Process *process, uint64_t address) {
    const SpoolMapping *mapping = spool_mapping(process, address);
    const char *path = mapping && mapping->path[0] ? mapping->path : "generated code", *file = files_base_name(path);
    const Symbols *object = mapping ? object_at(profile, path) : NULL;
    const uint64_t offset = mapping ? address - mapping->start + mapping->offset : 0;
    const Symbol *symbol = object ? symbols_find(object, offset) : NULL;
    size_t index;
    if (address == MARKING_SAMPLE_PAUSED) {
        index = add_function(profile, (Region){"(paused)", "measurement"}, false);
    } else if (text_starts(file, "libperfkin-")) {
        index = add_function(profile, (Region){"(perfkin)", "measurement"}, false);
    } else if (symbol) {
        index = named_function(profile, object, symbol);
    } else {
        // Where the file could not be read, the offset is what lets a user find the function.
        const char *name = object || path[0] != '/' ? arena_format(profile->arena, "(unnamed in %s)", file)
                                                    : arena_format(profile->arena, "%s+0x%" PRIx64, file, offset);
        index = add_function(profile, (Region){name, "sampling"}, false);
    }
    return &profile->functions.items[index];
}

static void add_share(Profile *profile, Function *function, Share share) {
    Share *last = function->shares.count ? &function->shares.items[function->shares.count - 1] : NULL;
    if (last && last->location == share.location)
        *last = (Share){share.location, last->seconds + share.seconds, last->marked_s + share.marked_s};
    else
        ARENA_PUSH(profile->arena, &function->shares, share);
}

static double unmarked_seconds(const Process *process, size_t thread, Arena *arena) {
    double seconds = spool_thread_seconds(process, thread) - spool_runtime_seconds(process, thread);
    const MarkedPaths paths = marked_paths(process, thread, arena);
    for (size_t i = 0; i < paths.count; i++)
        seconds -= paths.items[i].useful_s;
    return MAX_OF(seconds, 0);
}

static void add_thread(Profile *profile, const Process *process, size_t thread) {
    Arena scratch = {0};
    const size_t location = process->first_location + thread;
    const Samples samples = samples_of(process, SPOOL_SAMPLES, thread, &scratch);
    const double period_s = process->header->sample_period_ns * 1e-9;
    const double outside_s = unmarked_seconds(process, thread, &scratch);
    double sampled_s = 0;
    for (size_t i = 0; i < samples.count; i++)
        sampled_s += samples.items[i].address & MARKING_SAMPLE_INSIDE ? 0 : (double)samples.items[i].periods * period_s;
    // By chance the samples can stand for more time than there was.
    const double scale = sampled_s > outside_s ? outside_s / sampled_s : 1;
    for (size_t i = 0; i < samples.count; i++) {
        const uint64_t address = samples.items[i].address & ~MARKING_SAMPLE_INSIDE;
        const bool is_marked = address != samples.items[i].address;
        Function *function = function_at(profile, process, address);
        const double seconds = (double)samples.items[i].periods * period_s * (is_marked ? 1 : scale);
        add_share(profile, function, is_marked ? (Share){location, 0, seconds} : (Share){location, seconds});
        profile->total_s += seconds;
        profile->marked_s += is_marked ? seconds : 0;
        profile->unnamed_s += function->is_function || address == MARKING_SAMPLE_PAUSED ? 0 : seconds;
    }
    arena_free(&scratch);
    if (outside_s <= sampled_s)
        return;
    const Region rest = process->header->sample_period_ns ? (Region){"(off CPU)", "idle"} : (Region){"(not sampled)"};
    const size_t index = add_function(profile, rest, false);
    add_share(profile, &profile->functions.items[index], (Share){location, outside_s - sampled_s});
}

static void shorten_names(Profile *profile) {
    DemangledName *names = ARENA_NEW(profile->arena, DemangledName, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++)
        names[i] = (DemangledName){&profile->functions.items[i].region.name, profile->functions.items[i].is_function};
    demangle_shorten_all(names, profile->functions.count, profile->arena);
}

static void store_functions(const Reading *reading, const Profile *profile) {
    double *values = readers_new_values(reading, 0);
    const Metric sampled = {"sampled_time", "s", AGGREGATE_SUM, ORIGIN_SAMPLED};
    const size_t sampled_metric = profile->marked_s > 0 ? sink_metric(reading->sink, &sampled) : NO_INDEX;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        memset(values, 0, reading->spool->location_count * sizeof *values);
        bool has_time = false; // a function that ran only inside marked regions must not seem to take none
        for (size_t j = 0; j < function->shares.count; j++) {
            values[function->shares.items[j].location] = function->shares.items[j].seconds;
            has_time |= function->shares.items[j].seconds > 0;
        }
        const size_t node = sink_new_node(reading->sink, NO_INDEX, sink_region(reading->sink, &function->region));
        if (has_time)
            sink_values(reading->sink, reading->time_metric, node, values);
        if (sampled_metric == NO_INDEX || text_equal(function->region.name, "(off CPU)"))
            continue;
        for (size_t j = 0; j < function->shares.count; j++)
            values[function->shares.items[j].location] += function->shares.items[j].marked_s;
        sink_values(reading->sink, sampled_metric, node, values);
    }
}

static const char *name_caller(void *context, const Process *process, uint64_t address, const char **file) {
    Profile *profile = context;
    const SpoolMapping *mapping = spool_mapping(process, address);
    *file = mapping ? files_base_name(mapping->path) : "";
    const Function *function = function_at(profile, process, address);
    return function->is_function ? demangle_shorten(function->region.name, profile->arena) : function->region.name;
}

static void add_notes(const Reading *reading, const Profile *profile) {
    sink_note(reading->sink, "profile", "Function times are sampled%s; (off CPU) is sleep, I/O or waiting for a core.",
              reading->spool->uses_mpi ? ", MPI times exact" : "");
    if (profile->marked_s > 0)
        sink_note(reading->sink, "profile",
                  "Marked regions are exact, and hold their functions' time; --metric sampled_time shows those.");
    if (profile->total_s < FEW_SAMPLES_S)
        sink_note(reading->sink, "profile", "Only %s of CPU time was sampled, too little to rank functions.",
                  number_seconds(profile->total_s).text);
#ifdef HAVE_LIBDW
    if (profile->total_s >= FEW_SAMPLES_S && profile->unnamed_s > profile->total_s / 4)
        sink_note(reading->sink, "profile", "%s of the sampled time is in code without symbols; do not strip it.",
                  number_percent(profile->unnamed_s / profile->total_s).text);
#else
    sink_note(reading->sink, "profile", "Functions show as addresses, since perfkin was built without libdw.");
#endif
}

void readers_samples(const Reading *reading) {
    Profile profile = {.arena = reading->arena};
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        for (size_t thread = 0; thread < process->threads.count; thread++)
            add_thread(&profile, process, thread);
    }
    shorten_names(&profile);
    store_functions(reading, &profile);
    if (reading->spool->processes.items[0].header->sample_period_ns)
        add_notes(reading, &profile);
    callers_store(reading, name_caller, &profile);
    for (size_t i = 0; i < profile.objects.count; i++)
        symbols_close(profile.objects.items[i]);
}

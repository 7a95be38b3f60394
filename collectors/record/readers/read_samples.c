// A thread's life divides into runtime calls and marked regions, which are timed, its samples outside those, CPU
// time that no sample stands for, and the rest, which it spent off the CPU.
#include <inttypes.h>

#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "base/phrase.h"
#include "base/text.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/spool/spool_workers.h"
#include "collectors/spool/markers.h"

static const double FEW_SAMPLES_S = 0.2;
// Samples that miss no more than this share of a thread's CPU time stand for all of it.
static const double CHANCE_SHARE = 0.05;

static const Region off_cpu = {"(off CPU)", "idle", ""}, not_sampled = {"(not sampled)", "", ""},
                    for_children = {"(waiting for children)", "idle", ""};

typedef struct {
    size_t location;
    double seconds;
    double marked_s; // besides that, inside marked regions, whose time it is
} FunctionTime;

typedef struct {
    Region region;
    LIST(FunctionTime) times;
} SampledFunction;

typedef struct {
    const Reading *reading;
    Names names;
    LIST(SampledFunction) functions; // by name
    double total_s, unnamed_s, marked_s, missed_s;
    Names lost_files;
} SampledFunctions;

static bool is_unread(const CodePlace *place) {
    return place->library && place->library[0] == '/' && !place->symbols;
}

Region readers_sampled_region(const Reading *reading, const CodePlace *place, uint64_t address) {
    const char *file = place->library ? files_base_name(place->library) : "generated code";
    if (address == MARKING_SAMPLE_PAUSED)
        return (Region){"(paused)", "measurement", ""};
    if (text_starts(file, "libperfkin-"))
        return (Region){"(perfkin)", "measurement", ""};
    if (place->symbol)
        return (Region){place->symbol->shown, "sampling", "function", .library = place->library};
    // Where the file could not be read, the offset is what lets a user find the function.
    const char *name = is_unread(place) ? arena_format(reading->arena, "%s+0x%" PRIx64, file, place->offset)
                                        : arena_format(reading->arena, "(unnamed in %s)", file);
    return (Region){name, "sampling", "", .library = place->library};
}

static bool is_function(const Region *region) {
    return text_equal(region->role, "function");
}

static void add_time(SampledFunctions *all, Region region, const CodePlace *place, FunctionTime time) {
    Arena *arena = all->reading->arena;
    const size_t index = names_add(&all->names, arena, region.name);
    if (index == all->functions.count) {
        region.file = is_function(&region) ? symbols_source(place->symbols, place->symbol, &region.line) : NULL;
        ARENA_PUSH(arena, &all->functions, (SampledFunction){region});
    }
    SampledFunction *function = &all->functions.items[index];
    FunctionTime *last = function->times.count ? &function->times.items[function->times.count - 1] : NULL;
    if (last && last->location == time.location)
        *last = (FunctionTime){time.location, last->seconds + time.seconds, last->marked_s + time.marked_s};
    else
        ARENA_PUSH(arena, &function->times, time);
}

static double unmarked_seconds(const Process *process, size_t thread, Arena *arena) {
    double seconds = spool_thread_seconds(process, thread) - spool_runtime_seconds(process, thread);
    const MarkedPaths paths = marked_paths(process, thread, arena);
    for (size_t i = 0; i < paths.count; i++)
        seconds -= paths.items[i].useful_s;
    return MAX_OF(seconds, 0);
}

// The share of a thread's CPU time that its samples stand for, those inside runtimes included, and the seconds of the
// rest that were spent outside them.
static double coverage_of(const Process *process, size_t thread, double *missed_s) {
    const Section *section = spool_section(process, MARKING_ACTIVITY, (int)thread);
    const MarkingActivity *activity = section && section->size >= sizeof *activity ? section->bytes : NULL;
    double periods = 0;
    for (size_t cpu = 0; activity && cpu < (section->size - sizeof *activity) / sizeof(uint32_t); cpu++)
        periods += activity->periods[cpu];
    const double own_s = spool_sampled_seconds(process, (int)thread),
                 cpu_s = activity ? (double)activity->cpu_ns * 1e-9 : 0;
    const double all_s = MAX_OF(periods * process->header->sample_period_ns * 1e-9, own_s);
    *missed_s = MAX_OF(cpu_s - all_s, 0);
    if (all_s > own_s)
        *missed_s = MAX_OF(*missed_s * own_s / all_s, cpu_s - own_s - spool_runtime_seconds(process, thread));
    return cpu_s > 0 && all_s > 0 ? all_s / cpu_s : cpu_s <= 0;
}

// How long a process was blocked while others of its rank ran, which began after it and ended before it. Their parents
// do not tell, since a shell between them leaves no trace.
static double seconds_for_children(const Spool *spool, const Process *process) {
    const double blocked_s = spool->uses_mpi ? 0 : (double)spool_unseen(process, 0).blocked_ns * 1e-9;
    double lives_s = 0;
    EACH_PROCESS (other, spool) {
        if (lives_s >= blocked_s)
            return blocked_s;
        if (other->rank == process->rank && other->header->start.ticks > process->header->start.ticks &&
            other->end <= process->end && text_equal(other->header->host, process->header->host))
            lives_s += spool_seconds(other, other->header->start.ticks, other->end);
    }
    return MIN_OF(lives_s, blocked_s);
}

static void add_thread(SampledFunctions *all, const Process *process, size_t thread) {
    Arena scratch = {0};
    const size_t location = process->first_location + thread;
    const SpoolSamples samples = spool_samples(process, SPOOL_SAMPLES, thread, &scratch);
    const double period_s = process->header->sample_period_ns * 1e-9;
    const double outside_s = unmarked_seconds(process, thread, &scratch);
    double sampled_s = 0;
    for (size_t i = 0; i < samples.count; i++)
        sampled_s += samples.items[i].address & MARKING_SAMPLE_INSIDE ? 0 : (double)samples.items[i].periods * period_s;
    double missed_s;
    const double coverage = coverage_of(process, thread, &missed_s);
    const bool is_covered = coverage >= 1 - CHANCE_SHARE;
    const double weight = is_covered ? 1 / coverage : 1;
    // By chance the samples can stand for more time than there was.
    const double scale = sampled_s * weight > outside_s ? outside_s / sampled_s : weight;
    for (size_t i = 0; i < samples.count; i++) {
        const uint64_t address = samples.items[i].address & ~MARKING_SAMPLE_INSIDE;
        const bool is_marked = address != samples.items[i].address;
        const CodePlace place = readers_code_at(all->reading, process, address);
        const Region region = readers_sampled_region(all->reading, &place, address);
        const double seconds = (double)samples.items[i].periods * period_s * (is_marked ? weight : scale);
        add_time(all, region, &place, (FunctionTime){location, is_marked ? 0 : seconds, is_marked ? seconds : 0});
        all->total_s += seconds;
        all->marked_s += is_marked ? seconds : 0;
        all->unnamed_s += is_function(&region) || is_unread(&place) || address == MARKING_SAMPLE_PAUSED ? 0 : seconds;
        if (is_unread(&place) && region.library)
            names_add(&all->lost_files, all->reading->arena, files_base_name(place.library));
    }
    arena_free(&scratch);
    const double rest_s = outside_s - sampled_s * scale;
    missed_s = period_s <= 0 ? rest_s : is_covered ? 0 : MIN_OF(missed_s, rest_s);
    all->missed_s += MAX_OF(missed_s, 0);
    if (missed_s > 0)
        add_time(all, not_sampled, &(CodePlace){0}, (FunctionTime){location, missed_s});
    const double children_s = thread ? 0 : seconds_for_children(all->reading->spool, process);
    const double off_s = rest_s - missed_s - children_s;
    if (children_s > 0)
        add_time(all, for_children, &(CodePlace){0}, (FunctionTime){location, MIN_OF(children_s, rest_s - missed_s)});
    if (off_s > 1e-9)
        add_time(all, off_cpu, &(CodePlace){0}, (FunctionTime){location, off_s});
}

static void store_function(const Reading *reading, const SampledFunction *function, size_t sampled_metric) {
    Sink *sink = reading->sink;
    const size_t node = sink_node(sink, NO_INDEX, sink_region(sink, &function->region));
    const bool is_sampled = sampled_metric != NO_INDEX && !text_equal(function->region.paradigm, "idle");
    for (size_t i = 0; i < function->times.count; i++) {
        const FunctionTime *time = &function->times.items[i];
        if (time->seconds > 0) // a function that ran only inside marked regions must not seem to take none
            sink_add(sink, reading->time_metric, node, time->location, time->seconds);
        if (is_sampled)
            sink_add(sink, sampled_metric, node, time->location, time->seconds + time->marked_s);
    }
}

static void add_notes(const Reading *reading, const SampledFunctions *all) {
    sink_note(reading->sink, "profile", "Function times are sampled%s; (off CPU) is sleep, I/O or waiting for a core.",
              reading->spool->uses_mpi ? ", MPI times exact" : "");
    if (all->marked_s > 0)
        sink_note(reading->sink, "profile",
                  "Marked regions are exact, and hold their functions' time; --metric sampled_time shows those.");
    if (all->total_s < FEW_SAMPLES_S)
        sink_note(reading->sink, "profile", "Only %s of CPU time was sampled, too little to rank functions.",
                  number_seconds(all->total_s).text);
    if (all->missed_s > CHANCE_SHARE * MAX_OF(all->total_s + all->missed_s, FEW_SAMPLES_S))
        sink_note(reading->sink, "profile",
                  "Too little was sampled: %s of the CPU time in functions is (not sampled), so they may take more "
                  "than shown. "
                  "Short threads or processes, blocked signals or other jobs on the cores cause this.",
                  number_percent(all->missed_s / (all->total_s + all->missed_s)).text);
#ifdef HAVE_LIBDW
    Phrase lost = {3};
    for (size_t i = 0; i < all->lost_files.count; i++)
        phrase_add(&lost, "%s", all->lost_files.items[i]);
    const char *files = phrase_end(&lost, reading->arena);
    if (*files)
        sink_note(reading->sink, "profile", "Functions of %s show as offsets: what ran has changed, or cannot be read.",
                  files);
    if (all->total_s >= FEW_SAMPLES_S && all->unnamed_s > all->total_s / 4)
        sink_note(reading->sink, "profile", "%s of the sampled time is in code without symbols; do not strip it.",
                  number_percent(all->unnamed_s / all->total_s).text);
#else
    sink_note(reading->sink, "profile", "Functions show as addresses, since perfkin was built without libdw.");
#endif
}

void readers_samples(const Reading *reading) {
    static const Metric sampled = {"sampled_time", "s", AGGREGATE_SUM, ORIGIN_SAMPLED};
    SampledFunctions all = {reading};
    EACH_PROCESS (process, reading->spool)
        for (size_t thread = 0; thread < process->threads.count; thread++)
            add_thread(&all, process, thread);
    const size_t sampled_metric = all.marked_s > 0 ? sink_metric(reading->sink, &sampled) : NO_INDEX;
    for (size_t i = 0; i < all.functions.count; i++)
        store_function(reading, &all.functions.items[i], sampled_metric);
    if (reading->spool->processes.items[0].header->sample_period_ns)
        add_notes(reading, &all);
}

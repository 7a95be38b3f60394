// The global definitions of an OTF2 archive. Each comes after those that it refers to.
#ifdef HAVE_OTF2
#include "collectors/import/traces/otf2_trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "store/sink.h"

// The library dictates the callbacks' parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

// Every call path of the location being read has room for each counter.
enum { COUNTER_LIMIT = 256 };
enum { UNRANKED = INT32_MAX };

#define DEFINE(trace, kind, id, Type, ...) define_copy(trace, kind, id, &(Type){__VA_ARGS__}, sizeof(Type))

// By their numbers in OTF2, in the words of Score-P's profiles.
static const char *const PARADIGMS[] = {
    "unknown", "user",     "compiler", "openmp",   "mpi",   "cuda",      "measurement", "pthread",   "hmpp",
    "ompss",   "hardware", "gaspi",    "upc",      "shmem", "winthread", "qtthread",    "acethread", "tbbthread",
    "openacc", "opencl",   "mtapi",    "sampling", "none",  "hip",       "kokkos"};
static const char *const ROLES[] = {"unknown",
                                    "function",
                                    "wrapper",
                                    "loop",
                                    "code",
                                    "parallel",
                                    "sections",
                                    "section",
                                    "workshare",
                                    "single",
                                    "single sblock",
                                    "master",
                                    "critical",
                                    "critical sblock",
                                    "atomic",
                                    "barrier",
                                    "implicit barrier",
                                    "flush",
                                    "ordered",
                                    "ordered sblock",
                                    "task",
                                    "task create",
                                    "taskwait",
                                    "one2all",
                                    "all2one",
                                    "all2all",
                                    "other collective",
                                    "file io",
                                    "point2point",
                                    "rma",
                                    "data transfer",
                                    "artificial",
                                    "thread create",
                                    "thread wait",
                                    "task untied",
                                    "allocate",
                                    "deallocate",
                                    "reallocate",
                                    "file io metadata"};

void *otf2_trace_find(const Trace *trace, TraceKind kind, uint64_t id) {
    return map_get(&trace->defined[kind], mix(0, id));
}

void otf2_trace_define(Trace *trace, TraceKind kind, uint64_t id, void *definition) {
    map_set(&trace->defined[kind], mix(0, id), definition);
}

const char *otf2_trace_text(const Trace *trace, OTF2_StringRef id) {
    const char *text = otf2_trace_find(trace, DEFINED_STRING, id);
    return text ? text : "";
}

const TraceLocation *otf2_trace_member(const Trace *trace, const TraceGroup *group, uint32_t rank) {
    if (!group || rank >= group->count)
        return NULL;
    const uint64_t member = group->members[rank];
    if (group->type != OTF2_GROUP_TYPE_COMM_GROUP)
        return otf2_trace_find(trace, DEFINED_LOCATION, member);
    const TraceGroup *world = otf2_trace_find(trace, DEFINED_WORLD, group->paradigm);
    return world && member < world->count ? otf2_trace_find(trace, DEFINED_LOCATION, world->members[member]) : NULL;
}

bool otf2_trace_damaged(const Trace *trace, const char *ending) {
    const char *path = arena_format(trace->arena, "%s%s", trace->stem, ending);
    return error_set(trace->error, "%s%s is %s; copy the whole archive again, or check that the measurement finished",
                     files_base_name(trace->stem), ending, files_exists(path) ? "truncated or unreadable" : "missing");
}

uint64_t otf2_trace_most_records(const Trace *trace, const char *ending) {
    struct stat status;
    const bool is_file = stat(arena_format(trace->arena, "%s%s", trace->stem, ending), &status) == 0;
    return is_file ? (uint64_t)status.st_size : UINT64_MAX;
}

static OTF2_CallbackCode define_copy(Trace *trace, TraceKind kind, uint64_t id, const void *definition, size_t size) {
    otf2_trace_define(trace, kind, id, arena_copy(trace->arena, definition, 1, size));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset,
                                  uint64_t length SINCE_OTF2_3(uint64_t date)) {
    ((Trace *)data)->tick_s = resolution ? 1 / (double)resolution : 0;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef self, const char *text) {
    return define_copy(data, DEFINED_STRING, self, text, strlen(text) + 1);
}

static OTF2_CallbackCode on_host(void *data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name, OTF2_StringRef kind,
                                 OTF2_SystemTreeNodeRef parent) {
    Trace *trace = data;
    const char *text = otf2_trace_text(trace, name);
    // "Linux" is what Score-P says when nobody has named the machine.
    if (text_equal(otf2_trace_text(trace, kind), "machine") && !text_equal(text, "Linux"))
        trace->machine = text;
    return define_copy(trace, DEFINED_HOST, self, text, strlen(text) + 1);
}

static OTF2_CallbackCode on_process(void *data, OTF2_LocationGroupRef self, OTF2_StringRef name,
                                    OTF2_LocationGroupType type,
                                    OTF2_SystemTreeNodeRef host SINCE_OTF2_3(OTF2_LocationGroupRef creator)) {
#if OTF2_VERSION_MAJOR >= 3
    TraceProcess *owner = otf2_trace_find(data, DEFINED_PROCESS, creator);
    if (owner && type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR) {
        otf2_trace_define(data, DEFINED_PROCESS, self, owner);
        return OTF2_CALLBACK_SUCCESS;
    }
#endif
    return DEFINE(data, DEFINED_PROCESS, self, TraceProcess, otf2_trace_find(data, DEFINED_HOST, host), self, UNRANKED);
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name, OTF2_LocationType type,
                                     uint64_t event_count, OTF2_LocationGroupRef group) {
    Trace *trace = data;
    TraceProcess *process = otf2_trace_find(trace, DEFINED_PROCESS, group);
    if (!process || otf2_trace_find(trace, DEFINED_LOCATION, self))
        return OTF2_CALLBACK_INTERRUPT;
    DEFINE(trace, DEFINED_LOCATION, self, TraceLocation, self, event_count, type, process);
    ARENA_PUSH(trace->arena, &trace->locations, otf2_trace_find(trace, DEFINED_LOCATION, self));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef self, OTF2_StringRef name, OTF2_StringRef canonical,
                                   OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line, uint32_t last_line) {
    const Region region = {otf2_trace_text(data, name), PARADIGMS[paradigm < COUNT_OF(PARADIGMS) ? paradigm : 0],
                           ROLES[role < COUNT_OF(ROLES) ? role : 0], otf2_trace_text(data, file),
                           line <= INT32_MAX ? (int)line : 0};
    return DEFINE(data, DEFINED_REGION, self, TraceRegion, region, paradigm, role);
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef self, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                  const uint64_t *members) {
    Trace *trace = data;
    DEFINE(trace, DEFINED_GROUP, self, TraceGroup, type, paradigm, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS, count,
           count ? arena_copy(trace->arena, members, count, sizeof *members) : NULL);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        otf2_trace_define(trace, DEFINED_WORLD, paradigm, otf2_trace_find(trace, DEFINED_GROUP, self));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef self, OTF2_StringRef name, OTF2_GroupRef group,
                                 OTF2_CommRef parent SINCE_OTF2_3(OTF2_CommFlag flags)) {
    return DEFINE(data, DEFINED_COMM, self, TraceComm, {otf2_trace_find(data, DEFINED_GROUP, group)});
}

#if OTF2_VERSION_MAJOR >= 3
static OTF2_CallbackCode on_intercomm(void *data, OTF2_CommRef self, OTF2_StringRef name, OTF2_GroupRef first,
                                      OTF2_GroupRef second, OTF2_CommRef common, OTF2_CommFlag flags) {
    return DEFINE(data, DEFINED_COMM, self, TraceComm,
                  {otf2_trace_find(data, DEFINED_GROUP, first), otf2_trace_find(data, DEFINED_GROUP, second)});
}
#endif

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef self, OTF2_StringRef name,
                                   OTF2_CommRef comm SINCE_OTF2_3(OTF2_RmaWinFlag flags)) {
    return define_copy(data, DEFINED_WINDOW, self, &comm, sizeof comm);
}

static bool is_name_taken(const Trace *trace, const char *name) {
    for (size_t i = 0; i < trace->counters.count; i++)
        if (text_equal(trace->counters.items[i]->metric.name, name))
            return true;
    return !*name || text_equal(name, "time") || text_equal(name, "visits") || text_equal(name, "useful") ||
           text_equal(name, "bytes_sent") || text_equal(name, "bytes_received");
}

static OTF2_CallbackCode on_member(void *data, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                   OTF2_StringRef description, OTF2_MetricType type, OTF2_MetricMode mode,
                                   OTF2_Type value_type, OTF2_Base base, int64_t exponent, OTF2_StringRef unit_id) {
    Trace *trace = data;
    const char *text = otf2_trace_text(trace, name), *unit = otf2_trace_text(trace, unit_id);
    const bool is_count = text_equal(unit, "#"), accumulates = mode == OTF2_METRIC_ACCUMULATED_START;
    if (is_name_taken(trace, text))
        text = arena_format(trace->arena, "%s#%" PRIu32, text, self);
    DEFINE(trace, DEFINED_MEMBER, self, TraceMember, {text, is_count ? "" : unit, AGGREGATE_SUM, ORIGIN_MEASURED},
           type == OTF2_METRIC_TYPE_PAPI || (is_count && type == OTF2_METRIC_TYPE_OTHER),
           pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent), accumulates ? trace->counters.count : NO_INDEX);
    if (accumulates)
        ARENA_PUSH(trace->arena, &trace->counters, otf2_trace_find(trace, DEFINED_MEMBER, self));
    trace->other_metrics += !accumulates;
    return trace->counters.count > COUNTER_LIMIT ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric(void *data, OTF2_MetricRef self, uint8_t count, const OTF2_MetricMemberRef *ids,
                                   OTF2_MetricOccurrence occurrence, OTF2_RecorderKind recorder) {
    Trace *trace = data;
    TraceMember **members = ARENA_NEW(trace->arena, TraceMember *, count);
    for (size_t i = 0; i < count; i++)
        members[i] = otf2_trace_find(trace, DEFINED_MEMBER, ids[i]);
    if (occurrence != OTF2_METRIC_ASYNCHRONOUS)
        return DEFINE(trace, DEFINED_METRIC, self, TraceMetric, count, members);
    for (size_t i = 0; i < count; i++)
        trace->other_metrics += members[i] && members[i]->index != NO_INDEX;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_ErrorCode keep_quiet(void *data, const char *file, uint64_t line, const char *function, OTF2_ErrorCode code,
                                 const char *format, va_list arguments) {
    return code;
}
// NOLINTEND(misc-unused-parameters)

static bool read_definitions(Trace *trace) {
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(trace->reader);
    if (!reader)
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(record, callback) OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, callback)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(SystemTreeNode, on_host);
    ON(LocationGroup, on_process);
    ON(Location, on_location);
    ON(Region, on_region);
    ON(Group, on_group);
    ON(Comm, on_comm);
    ON(RmaWin, on_window);
    ON(MetricMember, on_member);
    ON(MetricClass, on_metric);
#if OTF2_VERSION_MAJOR >= 3
    ON(InterComm, on_intercomm);
#endif
    OTF2_Reader_RegisterGlobalDefCallbacks(trace->reader, reader, callbacks, trace);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0, expected = 0;
    OTF2_Reader_GetNumberOfGlobalDefinitions(trace->reader, &expected);
    // The library may read a truncated file in circles, so it is given a limit.
    return expected < otf2_trace_most_records(trace, ".def") &&
           OTF2_Reader_ReadGlobalDefinitions(trace->reader, reader, expected + 1, &count) == OTF2_SUCCESS &&
           count == expected && trace->tick_s > 0;
}

static int compare_locations(const void *left, const void *right, const void *context) {
    (void)context;
    const TraceLocation *a = *(TraceLocation *const *)left, *b = *(TraceLocation *const *)right;
    const bool a_is_thread = a->type == OTF2_LOCATION_TYPE_CPU_THREAD,
               b_is_thread = b->type == OTF2_LOCATION_TYPE_CPU_THREAD;
    if (a_is_thread != b_is_thread)
        return b_is_thread - a_is_thread;
    if (a->process->rank != b->process->rank)
        return COMPARE(a->process->rank, b->process->rank);
    if (a->process->id != b->process->id)
        return COMPARE(a->process->id, b->process->id);
    return a->process != b->process ? COMPARE((uintptr_t)a->process, (uintptr_t)b->process) : COMPARE(a->id, b->id);
}

// Processes outside MPI's world get the ranks after it, since their ids may be any numbers.
static bool order_locations(Trace *trace) {
    const TraceGroup *world = otf2_trace_find(trace, DEFINED_WORLD, OTF2_PARADIGM_MPI);
    if (MAX_OF(trace->locations.count, world ? world->count : 0) > SINK_LOCATION_LIMIT)
        return error_set(trace->error, "it has more than the limit of %d locations", SINK_LOCATION_LIMIT);
    int next_rank = world ? (int)world->count : 0;
    for (uint32_t rank = 0; world && rank < world->count; rank++) {
        const TraceLocation *location = otf2_trace_member(trace, world, rank);
        if (location)
            location->process->rank = (int)rank;
    }
    memory_sort(trace->locations.items, trace->locations.count, sizeof(TraceLocation *), compare_locations, NULL);
    for (size_t i = 0; i < trace->locations.count; i++) {
        TraceLocation *location = trace->locations.items[i];
        if (location->process->rank == UNRANKED)
            location->process->rank = next_rank++;
        ReplayProcess *replay = &location->process->replay;
        const TraceLocation *before = i ? trace->locations.items[i - 1] : NULL;
        location->thread =
            before && before->process == location->process ? before->thread + 1 : (int)replay->thread_count;
        if (location->type != OTF2_LOCATION_TYPE_CPU_THREAD)
            continue;
        if (!replay->thread_count++)
            ARENA_PUSH(trace->arena, &trace->processes, location->process);
        trace->thread_count++;
    }
    return trace->thread_count ||
           error_set(trace->error, "the trace defines no thread; check that the measurement finished");
}

bool otf2_trace_open(Trace *trace, const char *anchor) {
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    trace->stem = arena_slice(trace->arena, anchor, strlen(anchor) - strlen(".otf2"));
    trace->reader = OTF2_Reader_Open(anchor);
    if (!trace->reader || OTF2_Reader_SetSerialCollectiveCallbacks(trace->reader) != OTF2_SUCCESS)
        return error_set(trace->error,
                         "libotf2 %s cannot open the anchor file: it is truncated, or of a newer OTF2; copy it again, "
                         "or build with a newer library",
                         OTF2_VERSION);
    char *creator = NULL;
    OTF2_Reader_GetCreator(trace->reader, &creator);
    trace->creator = arena_text(trace->arena, creator ? creator : "");
    free(creator);
    if (read_definitions(trace))
        return order_locations(trace);
    if (trace->counters.count > COUNTER_LIMIT)
        return error_set(trace->error, "it has more than the limit of %d counters; trace with fewer", COUNTER_LIMIT);
    return otf2_trace_damaged(trace, ".def");
}

void otf2_trace_close(Trace *trace) {
    if (trace->reader)
        OTF2_Reader_Close(trace->reader);
    for (size_t kind = 0; kind < DEFINED_KINDS; kind++)
        free(trace->defined[kind].slots);
    free(trace->edges.slots);
}
#endif

// An OTF2 archive while it is read: its definitions, and what its events have added up to.
#pragma once

#include <inttypes.h>
#include <otf2/otf2.h>

#include "analysis/replay/pool.h"
#include "analysis/replay/results.h"
#include "base/map.h"
#include "store/datasets/traffic.h"

#if OTF2_VERSION_MAJOR >= 3
#define SINCE_OTF2_3(...) , __VA_ARGS__
#else
#define SINCE_OTF2_3(...)
#endif

enum { TRACE_USEFUL = UINT16_MAX }; // in place of a call
enum { TRACE_TIME, TRACE_VISITS, TRACE_SENT, TRACE_RECEIVED, TRACE_FIRST_COUNTER };

typedef enum {
    DEFINED_STRING,
    DEFINED_HOST,
    DEFINED_PROCESS,
    DEFINED_LOCATION,
    DEFINED_REGION,
    DEFINED_GROUP,
    DEFINED_WORLD, // by paradigm: the group that lists its locations
    DEFINED_COMM,
    DEFINED_WINDOW,
    DEFINED_MEMBER,
    DEFINED_METRIC,
    DEFINED_KINDS,
} TraceKind;

typedef struct {
    const char *host;
    OTF2_LocationGroupRef id;
    int rank;
    ReplayProcess replay;
    uint64_t first_tick, last_tick;
    LIST(LogRecord) communicators; // their definitions, which the replay gets before any event
} TraceProcess;

typedef struct {
    uint64_t id, event_count;
    OTF2_LocationType type;
    TraceProcess *process;
    int thread;
    uint64_t first_record, record_count; // in the log
} TraceLocation;

typedef struct {
    Region region;
    OTF2_Paradigm paradigm;
    OTF2_RegionRole role;
    size_t frame;      // the sink's, once it is classified
    size_t open_count; // its frames on the location being read
    bool is_classified;
    uint16_t call;
    uint32_t scope; // of a marked region, else 0
} TraceRegion;

typedef struct {
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    bool has_global_ranks;
    uint32_t count;
    const uint64_t *members;
} TraceGroup;

typedef struct {
    const TraceGroup *groups[2]; // the second only in an intercommunicator
    const TraceProcess *user;    // the process that the rest is about
    const TraceGroup *peers;
    uint16_t number;
} TraceComm;

typedef struct {
    Metric metric;
    bool is_hardware;
    double scale;
    size_t index; // NO_INDEX if it does not accumulate
    bool is_read;
    double total;
} TraceMember;

typedef struct {
    size_t count;
    TraceMember **members;
} TraceMetric;

// The messages of the whole run, or of one marked region.
typedef struct {
    LIST(TrafficEdge *) edges;
    double *sizes;
    TrafficTotal collective;
    uint64_t serial; // of the latest message, so that a region within itself counts it once
} TraceTraffic;

typedef struct {
    Arena *arena;
    Error *error;
    Sink *sink;
    OTF2_Reader *reader;
    const char *stem; // the anchor's path without its suffix
    const char *creator, *machine, *program;
    double tick_s;
    Map defined[DEFINED_KINDS];
    LIST(TraceLocation *) locations; // threads by rank, then the others
    LIST(TraceProcess *) processes;  // those with threads
    size_t thread_count;
    LIST(TraceMember *) counters;
    LIST(TraceTraffic) traffic; // by scope
    Map edges;                  // by scope and pair
    uint64_t traffic_serial;
    ReplayedRun log;
    bool has_regions, uses_mpi;
    size_t other_metrics, samples, misnested, left_open, unfollowed;
    double flush_s;
} Trace;

// NULL if there is no such definition.
void *otf2_trace_find(const Trace *trace, TraceKind kind, uint64_t id);
void otf2_trace_define(Trace *trace, TraceKind kind, uint64_t id, void *definition);
// "" if there is none.
const char *otf2_trace_text(const Trace *trace, OTF2_StringRef id);
// The location of a rank of a communicator's group, or NULL.
const TraceLocation *otf2_trace_member(const Trace *trace, const TraceGroup *group, uint32_t rank);
// Fails, naming the file with this ending.
bool otf2_trace_damaged(const Trace *trace, const char *ending);
// How many records that file can hold, whatever the archive declares; no bound where SION keeps all in one file.
uint64_t otf2_trace_most_records(const Trace *trace, const char *ending);
// Reads the global definitions.
bool otf2_trace_open(Trace *trace, const char *anchor);
void otf2_trace_close(Trace *trace);

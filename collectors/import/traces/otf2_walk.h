// One reading of each location's events, which gives the sink the call tree and writes the replay's records.
#pragma once

#include "collectors/import/traces/event_file.h"
#include "collectors/import/traces/otf2_trace.h"

// What every event's callback starts with.
#define UNUSED __attribute__((unused))
#define EVENT                                                                                                          \
    UNUSED OTF2_LocationRef where, UNUSED OTF2_TimeStamp time, UNUSED uint64_t position, void *data,                   \
        UNUSED OTF2_AttributeList *attributes
#define ON_EVENT(record, callback) OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, callback)

typedef struct {
    TraceRegion *region;
    size_t node; // the sink's
    uint16_t call;
    uint64_t barrier; // its object, or 0
} WalkFrame;

typedef struct {
    OTF2_CommRef comm;
    uint64_t master; // the id of its location
    size_t caller;   // where the master forked
} WalkTeam;

typedef struct {
    uint64_t ticks;
    size_t node;
} WalkFork;

typedef struct {
    Trace *trace;
    EventFile *file;
    size_t *metrics, metric_count; // the sink's, from TRACE_TIME on
    // Of the process.
    Map posted;           // by request: the position of its record, plus 1
    LIST(WalkFork) forks; // each that the first thread made from another call path than the one before
    // Of the location.
    TraceLocation *location;
    size_t index;
    uint64_t now;
    bool has_begun;
    uint16_t call; // that the log is in
    LIST(WalkFrame) frames;
    LIST(WalkTeam) teams;
    LIST(LogRecord) completed; // these wait for the end of the call
    Map barriers;              // the teams that have passed an odd number
    double *readings;          // by counter; NaN before the first
    LIST(double) values;       // by node and metric: the sink gets sums, not a value for each event
    LIST(size_t) visited;      // the nodes that have any
} Walk;

bool otf2_walk_all(Trace *trace, EventFile *file, const char *name);

// Does nothing on a location that is no thread.
void otf2_walk_log(Walk *walk, LogRecord record);
// Books the time since the last event.
void otf2_walk_advance(Walk *walk, uint64_t time);
// Logs that the thread is now in this call, or TRACE_USEFUL.
void otf2_walk_switch(Walk *walk, uint16_t call);
// The call of the innermost region.
uint16_t otf2_walk_call(const Walk *walk);
// Logs the record once the thread is out of its call.
void otf2_walk_complete(Walk *walk, LogRecord record);
// Adds to a value of the current call path.
void otf2_walk_count(Walk *walk, size_t metric, double amount);

enum { OTF2_TRAFFIC_COLLECTIVE = -1 }; // in place of a world rank
// Counts what the location sends now.
void otf2_traffic_count(Walk *walk, int receiver, uint64_t bytes);
void otf2_traffic_store(Trace *trace, Sink *sink);

void otf2_mpi_listen(OTF2_EvtReaderCallbacks *callbacks);
void otf2_threads_listen(OTF2_EvtReaderCallbacks *callbacks);
// The call that the time of a region outside MPI belongs to, or TRACE_USEFUL.
uint16_t otf2_threads_call(const TraceRegion *region);
// The object of the barrier that the thread enters.
uint64_t otf2_threads_barrier(Walk *walk);

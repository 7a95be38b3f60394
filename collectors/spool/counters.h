// How perfkin asks a process to count, and how the process answers.
//
// A request lists events, separated by commas. "A|B" means the first of A and B that counts.
// The answer has a line for each: STATE, NAME, COUNT and REASON, separated by tabs. Two lines come before these:
// that of the counter library, whose NAME is its version, and that of the cycle counter.
// If the first has failed and the second has not, the kernel's generic events (generic.def) are read without PAPI.
// Words of a request that begin with "+" are options, and have no line.
#pragma once

#include "collectors/spool/spool.h"

#define COUNTING_VARIABLE "PERFKIN_COUNTERS"             // holds the request
#define COUNTING_WRAPPERS_VARIABLE "PERFKIN_NOT_COUNTED" // globs for programs, between slashes
#define COUNTING_CYCLES "PAPI_TOT_CYC|perf::CYCLES|UNHALTED_CORE_CYCLES|CYCLES_NOT_IN_HALT"
#define COUNTING_NO_LIBRARY "perfkin was built without PAPI"                  // a reason
#define COUNTING_NOT_WANTED COUNTING_BACKEND_VARIABLE "=perf leaves PAPI out" // another
#define COUNTING_IMPLAUSIBLE (INT64_C(1) << 62)             // only a counter that went backwards gets this far
#define COUNTING_BACKEND_VARIABLE "PERFKIN_COUNTER_BACKEND" // "perf" leaves PAPI out

#define COUNTING_MULTIPLEX "+multiplex"     // the events take turns on the counters
#define COUNTING_EXCLUDE_MPI "+exclude-mpi" // a thread's hardware counts stand still while it is in MPI

// What the REASON of a counted event may contain.
#define COUNTING_ESTIMATED "estimated"       // scaled up from the time in which it had a counter
#define COUNTING_NODE_WIDE "node-wide"       // it counts for the whole node or device, whoever causes it
#define COUNTING_ONE_KIND "one kind of core" // PAPI missed what ran on the other kinds

enum { COUNTING_MULTIPLEX_LIMIT = 35 }; // events of a multiplexed pass, beside the cycles
enum { COUNTING_EVENT_LIMIT = 1024, COUNTING_NAME_LIMIT = 200 };
enum { COUNTING_LIBRARY_LINE, COUNTING_CYCLES_LINE, COUNTING_FIRST_EVENT_LINE };

// The spool's sections, the first two text. A process with the first but not the second has lost its counts.
enum { COUNTING_SPOOL_ANSWER = SPOOL_COUNTERS, COUNTING_SPOOL_BEGUN, COUNTING_SPOOL_USEFUL, COUNTING_SPOOL_REGION };

typedef struct {
    int64_t instructions, cycles;
} CountingWork;

// The third section, of a process that counts instructions.
typedef struct {
    CountingWork work;
    uint32_t has_failed;
} CountingUseful;

// What the whole process counted while a marked path was the innermost of its main thread.
typedef struct {
    uint32_t path;    // see markers/sections.h
    int64_t counts[]; // for each line of the answer; negative where unknown
} CountingRegion;

typedef enum {
    COUNTING_HARDWARE = 'H',
    COUNTING_SOFTWARE = 'S', // kept by the kernel; it takes no counter
    COUNTING_DEFERRED = 'D', // it counts, but not beside the events before it
    COUNTING_FAILED = 'F',
} CountingState;

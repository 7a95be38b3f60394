// The newest records of a thread's log, in a mapped file beside it. `record` appends them to the log after the run.
#pragma once

#include "analysis/replay/log_format.h"
#include "collectors/spool/spool.h"
#include <inttypes.h>

// For printf: SpoolProcess.host, .pid and .start.ticks, then ProbeThread.index.
#define LOG_FILE_FORMAT "%s.%d.%" PRIx64 ".%d.log"
#define LOG_BUFFER_SUFFIX ".tail" // after the log's whole name
// Bytes for the whole job. Open MPI hands a variable to other hosts only if it starts like this.
#define LOG_BUDGET_VARIABLE "OMPI_PERFKIN_LOG_BUDGET"
#define LOG_DEFAULT_BUDGET (UINT64_C(2) << 30)

// A section of the spool, added with probe_spool_add before the region's first record. Ids count from 0 in a process.
enum { LOG_SECTION_REGION_NAME = SPOOL_LOGGING };
typedef struct {
    uint32_t id;
    char name[]; // ends with a NUL
} LogRegionName;

// Few enough records to stay in the first-level cache, and enough packed bytes to make the system calls rare.
enum { LOG_BUFFER_SIZE = 128 * 1024, LOG_BUFFER_RECORDS = 1021, LOG_BUFFER_PACKED = LOG_BUFFER_SIZE - 16 * 1024 };

// The log is the first `written` bytes of its file, then `packed` up to `packed_end`, then the records in use.
typedef struct {
    uint32_t used;
    uint32_t capacity;            // one record more is kept for LOG_CUT; 0 after that
    uint64_t saved;               // how many records come before these
    uint64_t written, packed_end; // in bytes from the start of the log
    uint64_t empty_end;           // how many records the log had after the last log_empty_call
    uint64_t empty_start;         // in ticks: when that run of calls began
    LogRecord records[LOG_BUFFER_RECORDS];
    uint8_t packed[LOG_BUFFER_PACKED];
} LogBuffer;

_Static_assert(sizeof(LogBuffer) == LOG_BUFFER_SIZE, "a buffer fills its pages");

// One thread's event log, read where it lies: the file, then what was still in the thread's buffer.
#pragma once

#include "collectors/record/spool/spool_read.h"
#include "collectors/spool/log_packing.h"

typedef struct {
    const SpoolFile *log, *buffer;
    uint64_t written, waiting, unpacked; // bytes of the file, packed bytes of the buffer, and its records
    LogRecord last;                      // what follows those, unless its kind is 0
    uint64_t offset;                     // counting all four
    LogTable table;
} LogFile;

LogFile log_file_open(const Spool *spool, const Process *process, size_t thread, Arena *arena);
// The next records; with `rewinds` the first.
size_t log_file_read(LogFile *file, bool rewinds, LogRecord *records, size_t capacity);

// A nameless temporary file of the replay's records, which can be changed after they were added.
#pragma once

#include "analysis/replay/log_format.h"
#include "base/error.h"

enum { EVENT_FILE_BUFFERED = 4096 };

typedef struct {
    int descriptor;
    int failure; // the errno of the first
    uint64_t count, written;
    LogRecord buffer[EVENT_FILE_BUFFERED];
} EventFile;

// The file must be zeroed. Close it whatever the result.
bool event_file_open(EventFile *file, Error *error);
void event_file_close(EventFile *file);
void event_file_add(EventFile *file, LogRecord record);
void event_file_replace(EventFile *file, uint64_t position, LogRecord record);
// Call it before reading. False if anything has failed so far.
bool event_file_flush(EventFile *file, Error *error);
size_t event_file_read(EventFile *file, uint64_t position, LogRecord *records, size_t count);

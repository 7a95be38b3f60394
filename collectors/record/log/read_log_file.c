#include "collectors/record/log/read_log_file.h"

#include <stddef.h>
#include <string.h>

#include "collectors/spool/log_buffer.h"

LogFile log_file_open(const Spool *spool, const Process *process, size_t thread, Arena *arena) {
    const SpoolProcess *header = process->header;
    const char *name =
        arena_format(arena, LOG_FILE_FORMAT, header->host, header->pid, header->start.ticks, (int)thread);
    LogFile file = {spool_files_find(&spool->files, name),
                    spool_files_find(&spool->files, arena_format(arena, "%s" LOG_BUFFER_SUFFIX, name))};
    file.written = file.log ? file.log->size : 0;
    static _Thread_local LogBuffer head;
    const size_t head_size = offsetof(LogBuffer, records);
    if (!file.buffer || file.buffer->size != sizeof head ||
        spool_files_read(file.buffer, 0, &head, head_size) != head_size || head.used > LOG_BUFFER_RECORDS ||
        head.packed_end - head.written > sizeof head.packed)
        return file;
    if (file.written < head.written) { // it gave way to the job
        file.last.kind = LOG_CUT;
        return file;
    }
    file.written = head.written;
    file.waiting = head.packed_end - head.written;
    file.unpacked = head.used;
    // An MPI call is logged when it returns, so one that never did has to be added.
    const SpoolThread *record = process->threads.items[thread];
    if (head.used && head.capacity && record->entered && record->mpi_function != SPOOL_NOT_MPI)
        file.last = (LogRecord){.kind = LOG_ENTER, .call = (uint16_t)record->mpi_function, .ticks = record->entered};
    return file;
}

// No record straddles the end of the file, which is always that of a buffer.
static size_t read_packed(LogFile *file, LogRecord *records, size_t capacity) {
    uint8_t packed[16384];
    const bool is_in_file = file->offset < file->written;
    const uint64_t end = file->written + (is_in_file ? 0 : file->waiting);
    const size_t wanted = MIN_OF(MIN_OF(sizeof packed, 4 * capacity + 2 * LOG_PACKED_MOST), end - file->offset);
    const size_t length =
        is_in_file ? spool_files_read(file->log, file->offset, packed, wanted)
                   : spool_files_read(file->buffer, offsetof(LogBuffer, packed) + file->offset - file->written, packed,
                                      wanted);
    const uint8_t *at = packed;
    const size_t count = log_unpack(&file->table, &at, packed + length, records, capacity);
    file->offset = at > packed ? file->offset + (uint64_t)(at - packed) : end;
    return count;
}

size_t log_file_read(LogFile *file, bool rewinds, LogRecord *records, size_t capacity) {
    const uint64_t packed_end = file->written + file->waiting, end = packed_end + file->unpacked;
    size_t count = 0;
    file->offset = rewinds ? 0 : file->offset;
    while (count < capacity && file->offset < packed_end)
        count += read_packed(file, records + count, capacity - count);
    if (count < capacity && file->offset < end) {
        const size_t wanted = MIN_OF(capacity - count, end - file->offset);
        const uint64_t at = offsetof(LogBuffer, records) + (file->offset - packed_end) * sizeof *records;
        count += spool_files_read(file->buffer, at, records + count, wanted * sizeof *records) / sizeof *records;
        file->offset += wanted;
    }
    if (count < capacity && file->offset == end && file->last.kind) {
        records[count] = file->last;
        records[count++].ticks = MAX_OF(file->last.ticks, file->table.ticks);
        file->offset++;
    }
    return count;
}

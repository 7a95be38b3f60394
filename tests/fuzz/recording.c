// Targets for the files that a recording leaves behind, which a killed job or a full disk may have damaged.
#include <string.h>
#include <sys/stat.h>

#include "analysis/replay/replay.h"
#include "base/files.h"
#include "base/process/spawn.h"
#include "collectors/counters/answer.h"
#include "collectors/counters/callgrind.h"
#include "collectors/counters/planner.h"
#include "collectors/record/node/node_file.h"
#include "collectors/record/old_jobs.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/record_finish.h"
#include "collectors/spool/log_packing.h"
#include "store/jobs/jobs_log.h"
#include "store/jobs/owner.h"
#include "tests/fuzz/fuzz.h"

enum { THREADS = 2, REGIONS = 3, LOG_BYTES = 4096, EXPANDED_LIMIT = 1 << 20 };

// These files are mostly zeros, on which mutations are wasted. So "~~" and a byte N stand for 4 N N of them.
static void write_expanded(const FuzzFile *file, Arena *arena) {
    static const char zeros[4 * UINT8_MAX * UINT8_MAX];
    Buffer content = {0};
    const char *at = file->bytes, *end = at + file->size;
    for (const char *mark;
         content.length < EXPANDED_LIMIT && (mark = memmem(at, (size_t)(end - at), "~~", 2)) && mark + 2 < end;
         at = mark + 3) {
        const size_t root = (unsigned char)mark[2];
        buffer_add_bytes(&content, at, (size_t)(mark - at));
        buffer_add_bytes(&content, zeros, 4 * root * root);
    }
    buffer_add_bytes(&content, at, (size_t)(end - at));
    fuzz_write(arena_format(arena, "pass/%s", file->path), content.bytes, content.length);
    buffer_free(&content);
}

void fuzz_spool(const FuzzInput *input) {
    const FuzzFiles files = fuzz_split(input, "host.1.0" SPOOL_SUFFIX);
    for (size_t i = 0; i < files.count; i++)
        write_expanded(&files.items[i], input->arena);
    Pass pass = {.directory = "pass", .has_run = true, .elapsed_s = 1};
    Error error = {0};
    if (!spool_read(pass.directory, input->arena, &pass.spool, &error))
        return;
    Sink *sink = sink_open("store", &error);
    FUZZ_REQUIRE(sink);
    Words warnings = {0};
    Reading reading = {&pass, &pass.spool, sink_begin_run(sink, "record"), sink, input->arena, .warnings = &warnings};
    reading.program = reading.host = reading.run->app = "program";
    readers_all(&reading);
    sink_end_run(sink);
    sink_close(sink);
    words_free(&warnings);
}

void fuzz_node_file(const FuzzInput *input) {
    fuzz_write("pass/host" NODE_FILE_SUFFIX, input->bytes, input->size);
    node_files_pending("pass", &(uint64_t){0});
    const SpoolFiles files = spool_files_list("pass", input->arena);
    for (size_t i = 0; i < files.all.count; i++)
        FUZZ_REQUIRE(files.all.items[i].offset + files.all.items[i].size <= input->size);
}

typedef LIST(LogRecord) Events;

static size_t read_events(void *context, size_t location, uint64_t position, LogRecord *events, size_t capacity) {
    const Events *log = (const Events *)context + location;
    const size_t count = MIN_OF(capacity, log->count - position);
    if (count > 0)
        memcpy(events, log->items + position, count * sizeof *events);
    return count;
}

// Each file is the log of a thread, and two threads are a process.
void fuzz_event_log(const FuzzInput *input) {
    const FuzzFiles files = fuzz_split(input, "log");
    const size_t process_count = (files.count + THREADS - 1) / THREADS;
    Events *logs = ARENA_NEW(input->arena, Events, process_count * THREADS);
    for (size_t i = 0; i < files.count; i++) {
        const uint8_t *at = (const uint8_t *)files.items[i].bytes;
        const size_t size = files.items[i].size;
        logs[i].items = ARENA_NEW(input->arena, LogRecord, size);
        logs[i].count = log_unpack(&(LogTable){0}, &at, at + size, logs[i].items, size);
    }
    ReplayProcess *processes = ARENA_NEW(input->arena, ReplayProcess, process_count);
    for (size_t i = 0; i < process_count; i++)
        processes[i] = (ReplayProcess){THREADS, 1e-9, 1, UINT64_C(1) << 50, .is_partial = i == 2};
    const Replay replay =
        replay_run(&(ReplaySource){processes, process_count, REGIONS, read_events, logs}, input->arena);
    FUZZ_REQUIRE(replay.location_count == process_count * THREADS);
}

void fuzz_callgrind(const FuzzInput *input) {
    CallgrindProfile profile;
    FILE *file = fmemopen((char *)input->bytes, input->size, "r");
    if (!file)
        return;
    const bool ok = callgrind_read(file, &profile, &(Error){0});
    FUZZ_REQUIRE(ok || profile.counts[0] == 0);
    fclose(file);
}

// What a node says about counters.
void fuzz_answer(const FuzzInput *input) {
    answer_parse(input->bytes, 1, input->arena, &(Answer){0});
    Schedule schedule;
    Buffer text = {0};
    planner_read(input->bytes, input->arena, &schedule);
    planner_write(&schedule, &text);
    buffer_free(&text);
}

// The files of a run's directory, and a ticket of store format 1. None may name a place outside the input's directory,
// since finishing removes it.
void fuzz_leftovers(const FuzzInput *input) {
    static const char places[] = "perfkin-spool/0-pass\0nodes\0elsewhere";
    if (memchr(input->bytes, '/', input->size))
        return;
    const FuzzFiles files = fuzz_write_files(input, "left/0-pass", "status");
    Buffer ticket = {0};
    buffer_add_bytes(&ticket, places, sizeof places);
    buffer_add_bytes(&ticket, files.items[0].bytes, files.items[0].size);
    fuzz_write("store/jobs/recording/1", ticket.bytes, ticket.length);
    fuzz_write("perfkin-spool/0-pass/status", files.items[0].bytes, files.items[0].size);
    buffer_free(&ticket);
    old_jobs_link("store");
    fuzz_write("left/manifest", files.items[files.count - 1].bytes, files.items[files.count - 1].size);
    Finishing finishing = {"store", "left", .was_killed = true, .arena = input->arena};
    record_has_ended("left", input->arena);
    record_finish(&finishing, &(Error){0});
    words_free(&finishing.warnings);
    owner_state(input->bytes);
}

int ask_file(char *const *words, const Spawn *how, Buffer *output, Error *error) __asm__("__wrap_spawn_run");

// Through --wrap no program runs: the job's file `answer` is what squeue and scontrol say.
int ask_file(char *const *words, const Spawn *how, Buffer *output, Error *error) {
    (void)words, (void)how;
    return files_read("store/jobs/1/answer", EXPANDED_LIMIT, output, error) ? 0 : -1;
}

void fuzz_job_files(const FuzzInput *input) {
    fuzz_write_files(input, "store/jobs/1", "status");
    FUZZ_REQUIRE(fuzz_write("squeue", "", 0) && chmod("squeue", 0700) == 0);
    const JobList jobs = jobs_read_all("store", input->arena);
    for (size_t i = 0; i < jobs.count; i++) {
        Words arguments = {0};
        jobs_arguments(&jobs.items[i], &arguments, &(Error){0});
        words_free(&arguments);
        jobs_working_directory(&jobs.items[i], input->arena);
        jobs_log_read(&jobs.items[i], LOG_BYTES, input->arena, &(JobLog){0}, &(Error){0});
    }
}

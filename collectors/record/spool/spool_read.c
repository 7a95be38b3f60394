#include "collectors/record/spool/spool_read.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/spool/gpu.h"
#include "collectors/spool/mpi_function.h"

enum { FILE_LIMIT = 1024 * 1024 * 1024 };

static const double BUSY_S = SPOOL_BUSY_US * 1e-6;

typedef LIST(Process) Processes;

const Section *spool_section(const Process *process, uint32_t kind, int thread) {
    EACH_SECTION (section, process, kind, 0)
        if (section->thread == thread)
            return section;
    return NULL;
}

const char *spool_text(const Section *section) {
    return section && memchr(section->bytes, '\0', section->size) ? section->bytes : "";
}

const SpoolMapping *spool_mapping(const Process *process, uint64_t address) {
    EACH_SECTION (section, process, SPOOL_MAPPING, 0) {
        const SpoolMapping *mapping = section->bytes;
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

double spool_seconds(const Process *process, uint64_t from, uint64_t to) {
    return to > from ? (double)(to - from) * process->tick_s : 0;
}

double spool_runtime_seconds(const Process *process, size_t thread) {
    const SpoolThread *record = process->threads.items[thread];
    return spool_seconds(process, 0, record->runtime) +
           (record->entered ? spool_seconds(process, record->entered, process->end) : 0);
}

double spool_call_seconds(const Process *process, const Section *calls, size_t function) {
    const SpoolThread *record = process->threads.items[calls->thread];
    const bool is_unfinished = record->entered && record->mpi_function == function && !process->header->gap_begin;
    return spool_seconds(process, 0, ((const SpoolCall *)calls->bytes)[function].ticks) +
           (is_unfinished ? spool_seconds(process, record->entered, process->end) : 0);
}

double spool_thread_seconds(const Process *process, size_t thread) {
    const SpoolThread *record = process->threads.items[thread];
    const double lived = spool_seconds(process, 0, record->lifetime) +
                         (record->started ? spool_seconds(process, record->started, process->end) : 0);
    // The last sign of life of a killed process may be older than its last MPI call.
    return MAX_OF(lived, spool_runtime_seconds(process, thread));
}

// The last sign of life of a killed process may be older than its threads' last runtime calls.
static uint64_t window_end(const Process *process) {
    if (process->header->window_end)
        return process->header->window_end;
    uint64_t end = process->end;
    for (size_t i = 0; !process->header->has_ended && i < process->threads.count; i++)
        end = MAX_OF(end, process->threads.items[i]->entered);
    return end;
}

double spool_window_seconds(const Process *process) {
    const SpoolProcess *header = process->header;
    const uint64_t begin = header->window_begin ? header->window_begin : header->start.ticks;
    return spool_seconds(process, begin + header->gaps, header->gap_begin ? header->gap_begin : window_end(process));
}

double spool_useful_seconds(const Process *process, size_t thread) {
    const SpoolThread *record = process->threads.items[thread];
    double ticks = (double)record->window_useful;
    if (!process->header->window_end && !process->header->gap_begin)
        ticks += (double)spool_stopwatch(record->useful, window_end(process));
    const double window_s = spool_window_seconds(process);
    return MIN_OF(MAX_OF(ticks * process->tick_s, 0), window_s);
}

SpoolSamples spool_samples(const Process *process, uint32_t kind, size_t thread, Arena *arena) {
    SpoolSamples found = {0};
    EACH_SECTION (section, process, kind, 0) {
        const SpoolSample *samples = section->bytes;
        for (size_t i = 0; section->thread == (int)thread && i < section->size / sizeof *samples; i++)
            if (samples[i].periods)
                ARENA_PUSH(arena, &found, samples[i]);
    }
    return found;
}

double spool_sampled_seconds(const Process *process, int thread) {
    double periods = 0;
    EACH_SECTION (section, process, SPOOL_SAMPLES, 0) {
        if (thread != SPOOL_NO_THREAD && section->thread != thread)
            continue;
        const SpoolSample *samples = section->bytes;
        for (size_t j = 0; j < section->size / sizeof *samples; j++)
            periods += (double)samples[j].periods;
    }
    return periods * process->header->sample_period_ns * 1e-9;
}

static bool is_sound(const Process *process, const Section *section) {
    const bool has_thread = section->thread >= 0 && (size_t)section->thread < process->threads.count;
    switch (section->kind) {
    case SPOOL_THREAD:
        return section->size == sizeof(SpoolThread) && (size_t)section->thread == process->threads.count;
    case SPOOL_SAMPLES:
        return has_thread;
    case SPOOL_MPI_CALLS:
        return has_thread && section->size == FUNCTION_COUNT * sizeof(SpoolCall);
    case SPOOL_ROOT:
        return section->size == sizeof(SpoolRoot);
    case GPU_SPOOL_DEVICE:
        return section->size == sizeof(GpuDevice);
    case SPOOL_MAPPING:
        return section->size > sizeof(SpoolMapping) && ((const char *)section->bytes)[section->size - 1] == '\0';
    default:
        return has_thread || section->thread == SPOOL_NO_THREAD;
    }
}

static bool parse_sections(const Buffer *file, Arena *arena, Process *process) {
    SpoolSection head;
    for (size_t at = sizeof(SpoolProcess); at + sizeof head <= file->length; at += spool_aligned(head.size)) {
        memcpy(&head, file->bytes + at, sizeof head);
        at += sizeof head;
        if (!head.kind)
            break;
        if (head.size > file->length - at)
            return false;
        if (head.kind == SPOOL_PADDING)
            continue;
        // An earlier release knew fewer of MPI's functions.
        const size_t size = MAX_OF(head.size, head.kind == SPOOL_MPI_CALLS ? FUNCTION_COUNT * sizeof(SpoolCall) : 0);
        const Section section = {head.kind, head.thread,
                                 memcpy(arena_alloc(arena, size, 1), file->bytes + at, head.size), size};
        if (!is_sound(process, &section))
            return false;
        ARENA_PUSH(arena, &process->sections, section);
        if (head.kind == SPOOL_THREAD)
            ARENA_PUSH(arena, &process->threads, (const SpoolThread *)section.bytes);
    }
    return process->threads.count > 0;
}

static bool parse(const Buffer *file, Arena *arena, Process *process) {
    if (file->length < sizeof(SpoolProcess) || memcmp(file->bytes, SPOOL_MAGIC, strlen(SPOOL_MAGIC)) != 0)
        return false;
    SpoolProcess *header = arena_copy(arena, file->bytes, 1, sizeof *header);
    header->host[sizeof header->host - 1] = header->program[sizeof header->program - 1] = '\0';
    header->processor[sizeof header->processor - 1] = '\0';
    const SpoolMoment start = header->start, latest = header->latest;
    *process = (Process){.header = header, .end = latest.ticks};
    if (latest.ticks <= start.ticks || latest.nanoseconds < start.nanoseconds || !parse_sections(file, arena, process))
        return false;
    process->tick_s = 1e-9 * (double)(latest.nanoseconds - start.nanoseconds) / (double)(latest.ticks - start.ticks);
    return header->window_thread >= 0 && (size_t)header->window_thread < process->threads.count;
}

// The files are named HOST.PID.IMAGE, so the images of one process are neighbours.
static void note_exec(Process *earlier, const Process *later) {
    const SpoolProcess *old = earlier->header, *new = later->header;
    if (old->has_ended || old->pid != new->pid || !text_equal(old->host, new->host))
        return;
    earlier->is_replaced = true;
    earlier->end = MAX_OF(earlier->end, new->start.ticks);
}

static void add_account(const SpoolFile *file, NodeAccount *sum) {
    NodeAccount account;
    if (spool_files_read(file, 0, &account, sizeof account) != sizeof account)
        return;
    sum->ended_cpu_us += account.ended_cpu_us;
    sum->dropped_count += account.dropped_count;
    if (account.unmeasured_cause && !sum->has_unmeasured_root) {
        sum->unmeasured_cause = account.unmeasured_cause;
        sum->has_unmeasured_root = account.has_unmeasured_root;
        memcpy(sum->unmeasured_name, account.unmeasured_name, sizeof sum->unmeasured_name - 1);
    }
}

static void read_files(Spool *spool, Arena *arena, Processes *all) {
    for (size_t i = 0; i < spool->files.all.count; i++) {
        const SpoolFile *listed = &spool->files.all.items[i];
        if (text_ends(listed->name, ACCOUNT_SUFFIX))
            add_account(listed, &spool->account);
        if (!text_ends(listed->name, SPOOL_SUFFIX))
            continue;
        Buffer file = {memory_alloc(MIN_OF(listed->size, FILE_LIMIT) + 1, 1)};
        file.length = spool_files_read(listed, 0, file.bytes, FILE_LIMIT);
        Process process;
        if (parse(&file, arena, &process)) {
            if (all->count)
                note_exec(&all->items[all->count - 1], &process);
            ARENA_PUSH(arena, all, process);
        } else {
            spool->damaged_count++;
        }
        buffer_free(&file);
    }
}

// One inside the script of another is part of that one's tree, as far as CPU time goes.
static void sum_roots(const Processes *all, Spool *spool) {
    for (size_t i = 0; i < all->count; i++) {
        const Section *section =
            all->items[i].is_replaced ? NULL : spool_section(&all->items[i], SPOOL_ROOT, SPOOL_NO_THREAD);
        const SpoolRoot *root = section ? section->bytes : NULL;
        if (!root)
            continue;
        spool->running_root_count += !root->has_status;
        spool->root_status = spool->root_status || root->is_nested ? spool->root_status : root->status & 0xff;
        spool->root_cpu_s += root->is_nested ? 0 : (double)root->tree_cpu_us * 1e-6;
    }
}

static bool calls_mpi(const Process *process) {
    EACH_SECTION (section, process, SPOOL_MPI_CALLS, 0)
        return true;
    return false;
}

// 0 for a process that did too little to tell.
static double work_of(const Process *process) {
    const SpoolProcess *header = process->header;
    const double seconds = header->sample_period_ns ? spool_sampled_seconds(process, SPOOL_NO_THREAD)
                           : process->is_replaced   ? 0
                                                    : (double)(header->usage.user_us + header->usage.system_us) * 1e-6;
    return seconds >= BUSY_S ? seconds : 0;
}

static int compare_processes(const void *left, const void *right, const void *context) {
    (void)context;
    const Process *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    const double a_work = work_of(a), b_work = work_of(b);
    if (a_work != b_work)
        return COMPARE(b_work, a_work);
    if (a->is_replaced != b->is_replaced)
        return COMPARE(a->is_replaced, b->is_replaced);
    return COMPARE(b->end - b->header->start.ticks, a->end - a->header->start.ticks);
}

// A process that cannot be the program's gets rank -1.
static void assign_ranks(Processes *all, Spool *spool) {
    bool has_launcher = false;
    for (size_t i = 0; i < all->count; i++) {
        spool->uses_mpi |= calls_mpi(&all->items[i]);
        has_launcher |= all->items[i].header->launcher_rank >= 0;
    }
    for (size_t i = 0; i < all->count; i++) {
        Process *process = &all->items[i];
        const SpoolProcess *header = process->header;
        if (!spool->uses_mpi)
            process->rank = has_launcher ? header->launcher_rank : 0;
        else if (!calls_mpi(process))
            process->rank = -1;
        else
            process->rank = header->mpi_rank >= 0 ? header->mpi_rank : MAX_OF(header->launcher_rank, 0);
    }
    memory_sort(all->items, all->count, sizeof *all->items, compare_processes, NULL);
}

static void choose_processes(const Processes *all, Arena *arena, Spool *spool) {
    for (size_t i = 0; i < all->count; i++) {
        const Process *process = &all->items[i];
        const bool is_first = i == 0 || all->items[i - 1].rank != process->rank;
        if (process->rank < 0 || !(spool->uses_mpi || is_first || work_of(process) > 0)) {
            ARENA_PUSH(arena, &spool->bystanders, *process);
            continue;
        }
        spool->has_several_worlds |= spool->uses_mpi && !is_first;
        spool->rank_count += is_first || spool->uses_mpi;
        ARENA_PUSH(arena, &spool->processes, *process);
    }
    for (size_t i = 0; i < spool->processes.count; i++) {
        Process *process = &spool->processes.items[i];
        if (spool->has_several_worlds)
            process->rank = (int)i;
        process->first_location = spool->location_count;
        spool->location_count += process->threads.count;
        EACH_SECTION (section, process, GPU_SPOOL_DEVICE, 0)
            spool->device_count++;
    }
    spool->location_count += spool->device_count;
}

bool spool_read(const char *directory, Arena *arena, Spool *spool, Error *error) {
    *spool = (Spool){0};
    Processes all = {0};
    if (!files_is_directory(directory))
        return error_errno(error, "cannot read %s", directory);
    spool->files = spool_files_list(directory, arena);
    read_files(spool, arena, &all);
    sum_roots(&all, spool);
    assign_ranks(&all, spool);
    choose_processes(&all, arena, spool);
    return true;
}

// The CSV files of rocprof, rocprofv2, rocprofv3 and rocprofiler-compute. Times are in nanoseconds.
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/import/gpu/gpu_table.h"
#include "collectors/import/gpu/rocprof_counters.h"
#include "collectors/import/importer.h"

enum { PAIR_LIMIT = 8 * 1000 * 1000 };

static const double nanosecond = 1e-9;

typedef struct {
    GpuProfile profile;
    Names dispatches;
    size_t table_count, launch_count;
    int64_t epoch;
    Buffer key;
} Rocprof;

typedef struct {
    Rocprof *rocprof;
    Sheet *sheet;
    uint64_t report;
    size_t name, start, end, process, thread, domain, dispatch, device, source, destination;
    size_t counter_name, counter_value; // of the long form
    size_t *counters;                   // of the wide form, by column
    GpuRole role;
    bool has_counters;
} RocprofTable;

static bool is_header(const char *letters) {
    const bool has_times = strstr(letters, "starttimestamp") && strstr(letters, "correlationid");
    return (strstr(letters, "totaldurationns") && strstr(letters, "calls")) ||
           (has_times && (strstr(letters, "direction") || strstr(letters, "function"))) ||
           (strstr(letters, "kernelname") &&
            (strstr(letters, "dispatchid") || strstr(letters, "gpuid") || strstr(letters, "agentid")));
}

// A table of statistics does not say what it lists, but for its file's name.
static GpuRole role_by_name(const char *name, const Input *input) {
    if (strstr(files_base_name(input->name), "marker_api") ||
        sheet_is_named(
            name, "kernel_dispatch memory_copy memory_allocation scratch_memory hip_api hsa_api marker_api rccl_api"))
        return GPU_ENCLOSING;
    if (text_starts(name, "MEMORY_COPY_") ||
        sheet_is_named(name, "copyhosttodevice copydevicetohost copydevicetodevice"))
        return GPU_TRANSFER;
    const char *bare = name + strspn(name, "_");
    const bool is_call = (text_starts(bare, "hip") && isupper((unsigned char)bare[3])) || text_starts(bare, "hsa_");
    return is_call && !strpbrk(name, "(<.") ? GPU_API : GPU_KERNEL;
}

// Without the mark of the kernel's descriptor, which only some versions add.
static size_t find_region(Rocprof *rocprof, const char *name, GpuRole role) {
    const char *mark = text_ends(name, " [clone .kd]") ? " [clone .kd]" : text_ends(name, ".kd") ? ".kd" : "";
    buffer_truncate(&rocprof->key, 0);
    buffer_add_bytes(&rocprof->key, name, strlen(name) - (text_equal(name, mark) ? 0 : strlen(mark)));
    return gpu_profile_region(&rocprof->profile, buffer_text(&rocprof->key), role);
}

static bool read_statistics(Rocprof *rocprof, Sheet *sheet, size_t time, Error *error) {
    const size_t name_column = sheet_find_column(&sheet->header, "name"), calls = gpu_table_numbers(sheet, "calls");
    const uint64_t report = gpu_table_report(sheet);
    if (name_column == NO_INDEX || calls == NO_INDEX)
        return error_set(error, "line %zu: the header needs Name and Calls; keep rocprof's columns",
                         sheet->header.line);
    gpu_table_name_unread(sheet, "name averagens percentage minns maxns stddev");
    while (sheet_next(sheet)) {
        const char *name = gpu_table_name(sheet, name_column);
        const double visits = sheet_term(sheet, calls), duration = sheet_term(sheet, time);
        const size_t index = find_region(rocprof, name, role_by_name(name, sheet->input));
        gpu_profile_time(&rocprof->profile.regions.items[index], report, visits, duration * nanosecond);
    }
    return true;
}

// The long form has a row for each counter of a dispatch.
static size_t find_launch(const RocprofTable *table) {
    Rocprof *rocprof = table->rocprof;
    const SheetRow *row = &table->sheet->row;
    if (table->counter_name == NO_INDEX)
        return NO_INDEX;
    buffer_truncate(&rocprof->key, 0);
    buffer_format(&rocprof->key, "%zu %s %s %s", rocprof->table_count, sheet_cell(row, table->process),
                  sheet_cell(row, table->device), sheet_cell(row, table->dispatch));
    return names_add(&rocprof->dispatches, &rocprof->profile.arena, buffer_text(&rocprof->key));
}

static void read_launch(const RocprofTable *table, size_t index) {
    GpuProfile *profile = &table->rocprof->profile;
    Sheet *sheet = table->sheet;
    GpuRegion *region = &profile->regions.items[index];
    const bool has_times = table->start != NO_INDEX && table->end != NO_INDEX;
    const double start = has_times ? gpu_table_moment(sheet, table->start, &table->rocprof->epoch) : (double)NAN;
    const double end = has_times ? gpu_table_moment(sheet, table->end, &table->rocprof->epoch) : (double)NAN;
    const double seconds =
        doubts_amount(&sheet->input->doubts, "the duration", sheet->row.line, (end - start) * nanosecond);
    if (table->role == GPU_API) {
        gpu_profile_span(profile, index, table->report, sheet_cell(&sheet->row, table->process),
                         sheet_cell(&sheet->row, table->thread), start * nanosecond, seconds);
        return;
    }
    gpu_profile_time(region, table->report, 1, seconds);
    const size_t column = table->role == GPU_KERNEL            ? table->device
                          : text_ends(region->name, "TO_HOST") ? table->source
                                                               : table->destination;
    const char *key = sheet_cell(&sheet->row, column);
    const size_t device = gpu_profile_device(profile, *key ? key : "GPU", index);
    // While counting, kernels run one at a time with long pauses, which says nothing of the program.
    if (!isnan(seconds) && !table->has_counters)
        gpu_profile_interval(profile, device, table->role, start * nanosecond, end * nanosecond);
}

static void read_count(const RocprofTable *table, size_t region, size_t counter, size_t launch, size_t column) {
    if (counter == NO_INDEX || sheet_is_missing(table->sheet->row.cells[column]))
        return;
    GpuProfile *profile = &table->rocprof->profile;
    const double value = doubts_amount(&table->sheet->input->doubts, profile->counters.items[counter],
                                       table->sheet->row.line, sheet_number(table->sheet, column));
    if (profile->regions.count * profile->counters.count > PAIR_LIMIT)
        sheet_fail(table->sheet, "kernels times counters exceed the limit of %d; split the file", PAIR_LIMIT);
    gpu_profile_count(&profile->regions.items[region], counter, launch, 1, value);
}

static void read_dispatch(const RocprofTable *table) {
    Rocprof *rocprof = table->rocprof;
    Sheet *sheet = table->sheet;
    const bool is_marked = text_starts(sheet_cell(&sheet->row, table->domain), "MARKER");
    const size_t region = find_region(rocprof, gpu_table_name(sheet, table->name), is_marked ? GPU_RANGE : table->role);
    const size_t known = rocprof->dispatches.count, dispatch = find_launch(table);
    if (dispatch >= known)
        read_launch(table, region);
    if (dispatch != NO_INDEX) {
        const char *name = sheet->row.cells[table->counter_name];
        const size_t counter = rocprof_counter(&rocprof->profile, name);
        if (counter == NO_INDEX && !dictionary_lookup(rocprof->profile.rules, name))
            doubts_unread(&rocprof->profile.doubts, name);
        read_count(table, region, counter, dispatch, table->counter_value);
        return;
    }
    rocprof->launch_count++;
    for (size_t i = 0; i < sheet->header.count; i++)
        read_count(table, region, table->counters[i], rocprof->launch_count, i);
}

// What describes a launch, copy or call in some version. Any other column may be a counter.
static const char launch_columns[] =
    "index kind domain function direction kernel_name kernelname kernel_id dispatch_id correlation_id agent_id gpu_id "
    "source_agent_id destination_agent_id queue_id queue_index stream_id process_id pid thread_id tid counter_name "
    "counter_value start_timestamp end_timestamp dispatchns beginns endns completens durationns grid_size grd "
    "workgroup_size wgr grid_size_x grid_size_y grid_size_z workgroup_size_x workgroup_size_y workgroup_size_z lds "
    "lds_block_size lds_per_workgroup scr scratch_size scratch_per_workitem private_segment_size group_segment_size "
    "vgpr arch_vgpr accum_vgpr sgpr vgpr_count accum_vgpr_count sgpr_count wave_size fbar sig obj";

// A counter may come for each of its instances, as NAME[3], and as NAME_sum too.
static void find_counters(RocprofTable *table) {
    GpuProfile *profile = &table->rocprof->profile;
    const SheetRow *header = &table->sheet->header;
    Names columns = {0};
    table->counters = ARENA_NEW(&profile->arena, size_t, header->count);
    for (size_t i = 0; i < header->count; i++)
        names_add(&columns, &profile->arena, header->cells[i]);
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i], *bracket = strchr(name, '[');
        const char *sum = bracket ? arena_format(&profile->arena, "%.*s_sum", (int)(bracket - name), name) : NULL;
        table->counters[i] = sum && names_find(&columns, sum) != NO_INDEX ? NO_INDEX : rocprof_counter(profile, name);
        table->has_counters |= table->counters[i] != NO_INDEX;
        const bool is_repeat = bracket || text_starts(name, "wave_size_") || text_starts(name, "obj_"); // for each pass
        if (table->counters[i] == NO_INDEX && !is_repeat && !sheet_is_named(name, launch_columns) &&
            !dictionary_lookup(profile->rules, name))
            doubts_unread(&profile->doubts, name);
        table->sheet->is_text[i] &= table->counters[i] == NO_INDEX;
    }
}

static bool read_table(Sheet *sheet, void *context, Error *error) {
    Rocprof *rocprof = context;
    const SheetRow *header = &sheet->header;
    const size_t time = gpu_table_numbers(sheet, "totaldurationns total_duration_ns");
    rocprof->table_count++;
    if (time != NO_INDEX)
        return read_statistics(rocprof, sheet, time, error);
    const size_t kernel = sheet_find_column(header, "kernel_name kernelname");
    const size_t direction = sheet_find_column(header, "direction");
    RocprofTable table = {
        .rocprof = rocprof,
        .sheet = sheet,
        .report = gpu_table_report(sheet),
        .name = kernel != NO_INDEX ? kernel : MIN_OF(direction, sheet_find_column(header, "function")),
        .start = gpu_table_numbers(sheet, "start_timestamp beginns"),
        .end = gpu_table_numbers(sheet, "end_timestamp endns"),
        .process = sheet_find_column(header, "process_id pid"),
        .thread = sheet_find_column(header, "thread_id tid"),
        .domain = sheet_find_column(header, "domain"),
        .dispatch = sheet_find_column(header, "dispatch_id"),
        .device = sheet_find_column(header, "agent_id gpu_id"),
        .source = sheet_find_column(header, "source_agent_id"),
        .destination = sheet_find_column(header, "destination_agent_id"),
        .counter_name = sheet_find_column(header, "counter_name"),
        .counter_value = gpu_table_numbers(sheet, "counter_value"),
        .role = kernel != NO_INDEX      ? GPU_KERNEL
                : direction != NO_INDEX ? GPU_TRANSFER
                                        : GPU_API,
    };
    table.has_counters = table.counter_name != NO_INDEX;
    if (table.name == NO_INDEX || (table.has_counters && MAX_OF(table.counter_value, table.dispatch) == NO_INDEX))
        return error_set(error,
                         "line %zu: the header lacks Kernel_Name, Dispatch_Id or Counter_Value; keep rocprof's "
                         "columns",
                         header->line);
    find_counters(&table);
    while (sheet_next(sheet))
        read_dispatch(&table);
    return true;
}

static const GpuTables tables = {is_header, read_table,
                                 "it has no table of rocprof; give the CSV file of its statistics, counters or trace"};

static bool read_rocprof(Input *input, Sink *sink, Error *error) {
    Rocprof rocprof = {.profile = {"rocprof", "rocprof", "hip"}, .epoch = -1};
    rocprof.profile.rules = dictionary_load("rocprof", &input->arena, error);
    bool ok = rocprof.profile.rules && gpu_table_read(input, &tables, &rocprof, error);
    if (ok) {
        rocprof_derive(&rocprof.profile);
        ok = gpu_profile_import(&rocprof.profile, sink, input->options, error);
    }
    buffer_free(&rocprof.key);
    gpu_profile_free(&rocprof.profile);
    return ok;
}

static Sniff sniff_rocprof(const Input *input) {
    return gpu_table_sniff(input, &tables) ? SNIFF_YES : SNIFF_NO;
}

const Importer rocprof_importer = {
    .name = "rocprof",
    .summary = "rocprof CSV",
    .manual = "The statistics of rocprof --stats and rocprofv3, counters in the long form (counter_collection.csv) and "
              "the wide one (pmc_perf.csv, results.csv), and the traces of kernels, memory copies and calls. Kernels, "
              "transfers and calls become regions. Counts become metrics of the kernels and the run's fingerprint; "
              "ratios are left out, as rocprof.rules says. With --per-kernel each kernel is a run. Files that are "
              "joined with cat make one "
              "run.\n\n"
              "In a trace, a call or marked range inside another is taken out of its time. The statistics of ranges "
              "(marker_api_stats.csv) and of domains cannot be parted so, and give inclusive_time.\n\n"
              "SQ_INSTS_VALU_{ADD,MUL,FMA}_* and SQ_INSTS_VALU_MFMA_MOPS_*, in any precision, give each kernel's "
              "FLOPs, and the TCP and TCC counters its "
              "bytes. A trace without counters gives the device efficiencies of pop.",
    .sniff = sniff_rocprof,
    .read = read_rocprof,
};

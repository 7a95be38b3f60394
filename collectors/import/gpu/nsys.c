// The reports of `nsys stats --format csv`. A column's name ends with its unit, as in "Total Time (ns)".
#include <math.h>
#include <string.h>

#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/gpu/gpu_profile.h"
#include "collectors/import/gpu/gpu_table.h"
#include "collectors/import/importer.h"
#include "collectors/import/portability/heading.h"

typedef struct {
    size_t column;
    double scale;
} NsysColumn;

typedef struct {
    GpuProfile *profile;
    Sheet *sheet;
    uint64_t report;
    size_t name, count, category, device, process, thread;
    NsysColumn time, start, bytes;
    bool lists_calls, lists_kernels;
} NsysTable;

// Reports of other things count too, since each ends the table before it.
static bool is_header(const char *letters) {
    const bool is_summary = (strstr(letters, "totaltime") || strstr(letters, "total(")) && strstr(letters, "avg(") &&
                            (strstr(letters, "instances") || strstr(letters, "numcalls") || strstr(letters, "count"));
    const bool is_old_summary =
        strstr(letters, "time(%)") && strstr(letters, "totaltime") && strstr(letters, "average");
    return is_summary || is_old_summary || (strstr(letters, "start(") && strstr(letters, "duration("));
}

static bool find_quantity(NsysTable *table, const char *names, UnitKind kind, NsysColumn *quantity, Error *error) {
    const SheetRow *header = &table->sheet->header;
    *quantity = (NsysColumn){NO_INDEX, NAN};
    for (size_t i = 0; i < header->count && quantity->column == NO_INDEX; i++) {
        const Heading heading = heading_split(header->cells[i]);
        if (!*heading.unit || !sheet_is_named(heading.stem, names))
            continue;
        *quantity = (NsysColumn){i, units_scale(heading.unit, kind)};
        table->sheet->is_text[i] = false;
        if (quantity->scale == 0)
            return error_set(error, "line %zu: the unit of '%.80s' is unknown; keep the header that nsys wrote",
                             header->line, header->cells[i]);
    }
    return true;
}

static double read_quantity(Sheet *sheet, NsysColumn quantity) {
    return sheet_term(sheet, quantity.column) * quantity.scale;
}

// Reports of system calls, OpenMP and much else have the same columns, so the row itself must be known.
static bool find_role(const NsysTable *table, const char *name, GpuRole *role) {
    const char *category = sheet_cell(&table->sheet->row, table->category);
    const bool is_call = table->lists_calls && (text_starts(name, "cu") || text_starts(name, "__cu"));
    if (text_starts(name, "MPI_") && !strchr(name, '('))
        *role = GPU_MPI;
    else if (is_call || sheet_is_named(category, "cuda_api"))
        *role = GPU_API;
    else if (text_starts_nocase(name, "[CUDA ") || sheet_is_named(category, "memory_oper"))
        *role = GPU_TRANSFER;
    else
        return table->lists_kernels && (!*category || sheet_is_named(category, "cuda_kernel"));
    return true;
}

static void read_row(const NsysTable *table) {
    GpuProfile *profile = table->profile;
    Sheet *sheet = table->sheet;
    const char *name = gpu_table_name(sheet, table->name);
    GpuRole role = GPU_KERNEL;
    if (!find_role(table, name, &role)) {
        doubts_unread(&profile->doubts, name);
        return;
    }
    const bool has_bytes = role == GPU_TRANSFER && !sheet_is_missing(sheet_cell(&sheet->row, table->bytes.column));
    const double seconds = read_quantity(sheet, table->time), start = read_quantity(sheet, table->start);
    const double bytes = has_bytes ? read_quantity(sheet, table->bytes) : (double)NAN;
    const double visits = table->count == NO_INDEX ? 1 : sheet_term(sheet, table->count);
    const size_t index = gpu_profile_region(profile, name, role);
    GpuRegion *region = &profile->regions.items[index];
    if (role >= GPU_API && table->start.column != NO_INDEX) {
        gpu_profile_span(profile, index, table->report, sheet_cell(&sheet->row, table->process),
                         sheet_cell(&sheet->row, table->thread), start, seconds);
    } else if (table->time.column != NO_INDEX) {
        gpu_profile_time(region, table->report, visits, seconds);
    }
    if (has_bytes && gpu_profile_claims(&region->bytes_report, table->report))
        gpu_profile_add(&region->bytes_moved, bytes);
    if (role < GPU_API && !isnan(start)) {
        const char *device = sheet_cell(&sheet->row, table->device);
        gpu_profile_interval(profile, gpu_profile_device(profile, *device ? device : "GPU", index), role, start,
                             start + seconds);
        // "NVIDIA A100-SXM4-80GB (0)"
        if (!profile->device_name && strstr(device, " ("))
            profile->device_name = arena_slice(&profile->arena, device, (size_t)(strstr(device, " (") - device));
    }
}

static bool read_table(Sheet *sheet, void *context, Error *error) {
    const SheetRow *header = &sheet->header;
    NsysTable table = {
        .profile = context,
        .sheet = sheet,
        .report = gpu_table_report(sheet),
        .name = sheet_find_column(header, "name operation event"),
        .count = gpu_table_numbers(sheet, "instances num_calls count operations"),
        .category = sheet_find_column(header, "category"),
        .device = sheet_find_column(header, "device"),
        .lists_calls = sheet_find_column(header, "num_calls tid") != NO_INDEX,
        .process = sheet_find_column(header, "pid"),
        .thread = sheet_find_column(header, "tid"),
    };
    table.lists_kernels = !table.lists_calls && !sheet_has(sheet, "source count event");
    if (!find_quantity(&table, "total_time duration", UNIT_SECONDS, &table.time, error) ||
        !find_quantity(&table, "start", UNIT_SECONDS, &table.start, error) ||
        !find_quantity(&table, "total bytes", UNIT_BYTES, &table.bytes, error))
        return false;
    const bool is_trace = table.start.column != NO_INDEX && table.time.column != NO_INDEX;
    const bool is_summary = table.count != NO_INDEX && MIN_OF(table.time.column, table.bytes.column) != NO_INDEX;
    if (table.name == NO_INDEX || (is_trace ? !sheet_has(sheet, "corrid event") : !is_summary)) {
        const char *subject = sheet_cell(header, MIN_OF(sheet_find_column(header, "range name"), header->count - 1));
        doubts_unread(
            &table.profile->doubts,
            arena_format(&table.profile->arena, "the report with the column %s in line %zu", subject, header->line));
        return true;
    }
    gpu_table_name_unread(
        sheet, "name operation event category device pid tid t_pri thread_name corrid result time avg med min max "
               "stddev average minimum maximum end grdx grdy grdz blkx blky blkz gridxyz blockxyz reg/trd stcsmem "
               "dymsmem throughput srcmemkd dstmemkd ctx greenctx strm source");
    sheet->is_in_log = table.name != 0 && table.category != 0;
    while (sheet_next(sheet))
        read_row(&table);
    return true;
}

static const GpuTables tables = {is_header, read_table,
                                 "it has no table of Nsight Systems; make one with nsys stats --format csv "
                                 "--report cuda_gpu_trace FILE.nsys-rep"};

static bool read_nsys(Input *input, Sink *sink, Error *error) {
    GpuProfile profile = {"nsys", "Nsight Systems", "cuda", .lists_transfers = true};
    const bool ok =
        gpu_table_read(input, &tables, &profile, error) && gpu_profile_import(&profile, sink, input->options, error);
    gpu_profile_free(&profile);
    return ok;
}

// Anybody's table may have a start and a duration.
static bool is_own_header(const char *letters) {
    return is_header(letters) && (strstr(letters, "corrid") || strstr(letters, "time(%)") ||
                                  strstr(letters, "operation") || (strstr(letters, "event") && strstr(letters, "tid")));
}

static Sniff sniff_nsys(const Input *input) {
    if (gpu_table_sniff(input, &(GpuTables){.is_header = is_own_header}))
        return SNIFF_YES;
    return text_ends(input->name, ".nsys-rep") ? SNIFF_MAYBE : SNIFF_NO;
}

const Importer nsys_importer = {
    .name = "nsys",
    .summary = "Nsight Systems CSV",
    .manual =
        "What nsys stats --format csv prints: the summaries of kernels, of memory operations by time and by size, "
        "of CUDA's calls and of MPI's, and the traces cuda_gpu_trace, cuda_api_trace and mpi_event_trace. Kernels, "
        "transfers and calls "
        "become regions. The reports in one file make one run, and what two of them list is counted once. In a trace, "
        "a call inside another is taken out of its time. Other reports, such as those of NVTX, OpenMP and system "
        "calls, are named in a note.\n\n"
        "The GPU trace also gives the device efficiencies of pop, from its first activity to its last.",
    .sniff = sniff_nsys,
    .read = read_nsys,
};

#include "collectors/import/gpu/ncu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/gpu/gpu_table.h"
#include "collectors/import/importer.h"

enum { VALUE_LIMIT = 200 * 1000 * 1000 };

#define DEVICE_NAME "device__attribute_display_name"

typedef struct {
    Ncu *ncu;
    Sheet *sheet;
    size_t kernel, program, capability, invocations;
    size_t device[3]; // what tells one process's GPU from another's
    size_t launch[3]; // and there, one launch of a kernel from another
} NcuTable;

// What describes a launch, and what the details page says beside a metric.
static const char launch_columns[] =
    "id process_id process_name host_name kernel_name kernel_time context stream block_size grid_size device device_id "
    "cc "
    "section_name metric_name metric_unit minimum maximum body_item_label rule_name rule_type rule_description "
    "estimated_speedup_type estimated_speedup";

static bool is_header(const char *letters) {
    return strstr(letters, "kernelname") && !strstr(letters, "dispatchid") &&
           (strstr(letters, "metricname") || strstr(letters, "processname") || strstr(letters, "gputimeduration"));
}

static void add_cells(Buffer *key, const SheetRow *row, const size_t columns[3]) {
    for (size_t i = 0; i < 3; i++) {
        buffer_add_char(key, '\n');
        buffer_add(key, sheet_cell(row, columns[i]));
    }
}

static void keep_first(Ncu *ncu, const char **kept, const char *text) {
    if (!*kept && !sheet_is_missing(text))
        *kept = arena_text(&ncu->profile.arena, text);
}

static NcuLaunch *find_launch(const NcuTable *table) {
    Ncu *ncu = table->ncu;
    GpuProfile *profile = &ncu->profile;
    const SheetRow *row = &table->sheet->row;
    const char *name = gpu_table_name(table->sheet, table->kernel);
    table->sheet->groups_three = true;
    const double count = table->invocations == NO_INDEX ? 1 : sheet_term(table->sheet, table->invocations);
    const size_t region = gpu_profile_region(profile, name, GPU_KERNEL);
    buffer_truncate(&ncu->key, 0);
    buffer_format(&ncu->key, "%zu", ncu->table_count);
    add_cells(&ncu->key, row, table->device);
    const size_t device_length = ncu->key.length;
    add_cells(&ncu->key, row, table->launch);
    buffer_format(&ncu->key, "\n%zu", region);
    const size_t index = names_add(&ncu->launch_keys, &profile->arena, buffer_text(&ncu->key));
    if (index == ncu->launches.count) {
        LIST_PUSH(&ncu->launches, (NcuLaunch){region, count});
        buffer_truncate(&ncu->key, device_length);
        gpu_profile_device(profile, buffer_text(&ncu->key), region);
        keep_first(ncu, &profile->app, sheet_cell(row, table->program));
        keep_first(ncu, &ncu->capability, sheet_cell(row, table->capability));
    }
    return &ncu->launches.items[index];
}

// A metric that two sections show is kept once.
static bool read_value(const NcuTable *table, NcuLaunch *launch, NcuLabel label, size_t column, Error *error) {
    const size_t metric = label.metric;
    if (metric == NO_INDEX)
        return true;
    // ncu groups whole numbers, and a file may hold no other number.
    table->sheet->groups_three = label.is_whole || strchr(table->sheet->row.cells[column], ',');
    const double value = doubts_amount(&table->sheet->input->doubts, table->ncu->metrics.items[metric],
                                       table->sheet->row.line, sheet_number(table->sheet, column));
    for (; launch->values.count <= metric; table->ncu->value_count++)
        LIST_PUSH(&launch->values, (double)NAN);
    if (isnan(launch->values.items[metric]))
        launch->values.items[metric] = value * label.scale;
    return table->ncu->value_count <= VALUE_LIMIT ||
           error_set(error, "it has more than the limit of %d values; use ncu --print-summary per-kernel", VALUE_LIMIT);
}

// The metric's own name, also for a label of the details page; NULL for one that is of no use here.
static const char *metric_named(Ncu *ncu, const char *label, const char *unit) {
    const char *kind = dictionary_lookup(ncu->profile.rules, label);
    if (!kind || strstr(kind, "__"))
        return kind;
    const bool is_useful = text_equal(kind, "input") || (text_equal(kind, "count") && !strchr(unit, '/'));
    return is_useful && !strchr(unit, '%') ? text_lower_all(arena_text(&ncu->profile.arena, label)) : NULL;
}

static NcuLabel find_label(const NcuTable *table, const char *label, const char *unit) {
    Ncu *ncu = table->ncu;
    Arena *arena = &ncu->profile.arena;
    buffer_truncate(&ncu->key, 0);
    buffer_format(&ncu->key, "%s\n%s", label, unit);
    const size_t index = names_add(&ncu->label_keys, arena, buffer_text(&ncu->key));
    const char *name = index == ncu->labels.count ? metric_named(ncu, label, unit) : NULL;
    const bool is_new = index == ncu->labels.count;
    if (is_new)
        ARENA_PUSH(arena, &ncu->labels,
                   (NcuLabel){name ? names_add(&ncu->metrics, arena, name) : NO_INDEX, units_factor(unit),
                              sheet_is_named(unit, "ns nsecond byte cycle inst sector request warp thread hz")});
    if (is_new && !name && (strstr(label, "__") || *unit) && !dictionary_lookup(ncu->profile.rules, label))
        doubts_unread(&ncu->profile.doubts, label);
    if (name && text_starts(name, "gpu__time_") && units_per_second(unit) == 0)
        sheet_fail(table->sheet, "the unit of %.80s is '%.20s', not one of time; keep the units that ncu wrote", label,
                   unit);
    return ncu->labels.items[index];
}

static bool read_long(const NcuTable *table, size_t label_column, Error *error) {
    Sheet *sheet = table->sheet;
    const size_t unit_column = sheet_find_column(&sheet->header, "metric_unit");
    const size_t column = gpu_table_numbers(sheet, "metric_value average");
    if (unit_column == NO_INDEX || column == NO_INDEX)
        return error_set(error, "line %zu: Metric Name needs Metric Unit and Metric Value or Average beside it",
                         sheet->header.line);
    sheet->least_width = MAX_OF(MAX_OF(column, unit_column), MAX_OF(label_column, table->kernel)) + 1;
    if (table->invocations != NO_INDEX)
        sheet->least_width = MAX_OF(sheet->least_width, table->invocations + 1);
    while (sheet_next(sheet)) {
        const char *label = sheet->row.cells[label_column], *unit = sheet->row.cells[unit_column];
        NcuLaunch *launch = find_launch(table);
        if (!read_value(table, launch, find_label(table, label, unit), column, error))
            return false;
        if (text_equal(label, DEVICE_NAME))
            keep_first(table->ncu, &table->ncu->profile.device_name, sheet->row.cells[column]);
    }
    return true;
}

static bool read_wide(const NcuTable *table, Error *error) {
    Sheet *sheet = table->sheet;
    Arena *arena = &table->ncu->profile.arena;
    const size_t width = sheet->header.count, device_name = sheet_find_column(&sheet->header, DEVICE_NAME);
    NcuLabel *labels = ARENA_NEW(arena, NcuLabel, width);
    // The units are in the first row, unless the sheet has taken that for an ornament.
    bool has_row = sheet_next(sheet);
    const bool starts_with_units = has_row && !*sheet->row.cells[table->kernel];
    for (size_t i = 0; i < width && has_row; i++) {
        const char *unit = sheet_cell(starts_with_units ? &sheet->row : &sheet->units, i);
        labels[i] = find_label(table, sheet->header.cells[i], unit);
        sheet->is_text[i] = labels[i].metric == NO_INDEX;
    }
    for (has_row = starts_with_units ? sheet_next(sheet) : has_row; has_row; has_row = sheet_next(sheet)) {
        NcuLaunch *launch = find_launch(table);
        for (size_t i = 0; i < width; i++)
            if (!read_value(table, launch, labels[i], i, error))
                return false;
        keep_first(table->ncu, &table->ncu->profile.device_name, sheet_cell(&sheet->row, device_name));
    }
    return true;
}

static bool read_table(Sheet *sheet, void *context, Error *error) {
    const SheetRow *header = &sheet->header;
    const NcuTable table = {
        context,
        sheet,
        sheet_find_column(header, "kernel_name"),
        sheet_find_column(header, "process_name"),
        sheet_find_column(header, "cc"),
        gpu_table_numbers(sheet, "invocations"),
        {sheet_find_column(header, "host_name"), sheet_find_column(header, "process_id"),
         sheet_find_column(header, "device device_id")},
        {sheet_find_column(header, "id"), sheet_find_column(header, "block_size"),
         sheet_find_column(header, "grid_size")},
    };
    if (table.kernel == NO_INDEX || (table.launch[0] == NO_INDEX && table.invocations == NO_INDEX))
        return error_set(error, "line %zu: the header needs Kernel Name, and ID or Invocations; keep ncu's columns",
                         header->line);
    table.ncu->table_count++;

    sheet->is_in_log = sheet_is_named(header->cells[0], "id process_id");
    const size_t label = sheet_find_column(header, "metric_name");
    const bool ok = label == NO_INDEX ? read_wide(&table, error) : read_long(&table, label, error);
    gpu_table_name_unread(sheet, launch_columns);
    return ok;
}

static const GpuTables tables = {is_header, read_table,
                                 "it has no table of Nsight Compute; run ncu with --csv, or for a report, "
                                 "ncu --import FILE.ncu-rep --csv --page raw"};

void ncu_begin(Ncu *ncu) {
    *ncu = (Ncu){.profile = {"ncu", "Nsight Compute", "cuda"}};
}

bool ncu_read(Ncu *ncu, Input *input, Error *error) {
    ncu->profile.rules = dictionary_load("ncu", &input->arena, error);
    const bool ok = ncu->profile.rules && gpu_table_read(input, &tables, ncu, error);
    // They go with the profile, which a recording keeps beyond its files.
    doubts_join(&ncu->profile.doubts, &input->doubts);
    doubts_free(&input->doubts);
    return ok;
}

void ncu_free(Ncu *ncu) {
    for (size_t i = 0; i < ncu->launches.count; i++)
        free(ncu->launches.items[i].values.items);
    free(ncu->launches.items);
    buffer_free(&ncu->key);
    gpu_profile_free(&ncu->profile);
}

static bool read_ncu(Input *input, Sink *sink, Error *error) {
    Ncu ncu;
    ncu_begin(&ncu);
    bool ok = ncu_read(&ncu, input, error);
    if (ok) {
        ncu_finish(&ncu);
        ok = gpu_profile_import(&ncu.profile, sink, input->options, error);
    }
    ncu_free(&ncu);
    return ok;
}

// The table follows a line of progress for each launch, which may fill the head.
static Sniff sniff_ncu(const Input *input) {
    if (gpu_table_sniff(input, &tables))
        return SNIFF_YES;
    return strstr(input->head, "==PROF== Connected") || text_ends(input->name, ".ncu-rep") ? SNIFF_MAYBE : SNIFF_NO;
}

const Importer ncu_importer = {
    .name = "ncu",
    .summary = "Nsight Compute CSV",
    .manual = "What ncu --csv prints: the details page, the raw page, or --print-summary per-kernel, also amid a job's "
              "output or joined from several ranks. Kernels become regions. Counts become metrics of the kernels and "
              "the run's fingerprint, per GPU cycle where the file has cycles; ratios are left out, as ncu.rules says. "
              "With --per-kernel "
              "each kernel is a run.\n\n"
              "The metrics of ncu --set roofline, or the counts of additions, multiplications and fused multiply-adds "
              "and of the tensor cores' operations, give each kernel's work. The device's peaks become a machine that "
              "is named after it.",
    .sniff = sniff_ncu,
    .read = read_ncu,
};

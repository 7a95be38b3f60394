// TALP, the efficiency monitor of BSC's DLB library: its JSON, its CSV and its printed summary.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "collectors/import/efficiency/talp_report.h"
#include "collectors/import/importer.h"
#include "collectors/import/json.h"

static bool is_json(const Input *input) {
    return strstr(input->head, "\"dlbVersion\"") ||
           (strstr(input->head, "\"Application\"") && strstr(input->head, "\"parallelEfficiency\""));
}

static const SheetForm form = {"name, elapsedTime and parallelEfficiency",
                               {"name", "elapsedtime", "parallelefficiency"}};

static Sniff sniff(const Input *input) {
    const bool is_talp =
        input_is_text(input) && (is_json(input) || sheet_sniff(input, &form) ||
                                 input_mentions(input, (const char *const[]){TALP_HEADING, TALP_RAW_HEADING, NULL}));
    return is_talp ? SNIFF_YES : SNIFF_NO;
}

#ifdef HAVE_JANSSON

static void add_processes(TalpReport *report, const json_t *processes) {
    static const char *const early_keys[TALP_FIELD_COUNT] = {
        [TALP_USEFUL] = "useful",
        [TALP_MPI] = "notUsefulMPI",
        [TALP_IMBALANCE] = "notUsefulOMPLoadBalance",
        [TALP_SCHEDULING] = "notUsefulOMPScheduling",
        [TALP_SERIAL] = "notUsefulOMPSerialization",
    };
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        for (TalpField field = TALP_USEFUL; field <= TALP_GPU_RUNTIME; field++) {
            const json_t *value = json_object_get(process, talp_report_key(field));
            if (!value && early_keys[field])
                value = json_object_get(process, early_keys[field]);
            const double time = doubts_of(json_number_of(value)) == DOUBT_NONE ? fmax(json_number_of(value), 0) : 0;
            report->process_total += time;
            report->process_useful += field == TALP_USEFUL ? time : 0;
        }
    }
}

// DLB 3.5a has an array of regions, and later versions an object.
static void read_processes(TalpReport *report, const json_t *root) {
    const json_t *regions = json_object_get(root, "region");
    add_processes(report, json_object_get(json_object_get(root, "Process"), "Global"));
    for (size_t i = 0; i < json_array_size(regions) && report->process_total <= 0; i++) {
        const json_t *region = json_array_get(regions, i);
        if (talp_report_is_whole(json_text_at(region, "name")))
            add_processes(report, json_object_get(region, "process"));
    }
}

static bool take_fields(TalpReport *report, json_t *object, const char *name, TalpRegion *region, Error *error) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        const TalpField field = talp_report_field(report, key);
        if (field < TALP_FIELD_COUNT && isnan(region->of[field] = json_number_of(value)) && !json_is_null(value))
            return error_set(error, "%s of region %.60s is not a number; write the file again", key, name);
    }
    return true;
}

// DLB 3.4 has an array of the regions' efficiencies, and one of their raw times.
static bool read_old_regions(const json_t *regions, bool is_raw, TalpReport *report, Sink *sink, Error *error) {
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const char *name = json_text_at(json_array_get(regions, i), "name");
        TalpRegion region = talp_report_blank();
        if (!take_fields(report, json_array_get(regions, i), name, &region, error) ||
            !(is_raw ? talp_report_complete : talp_report_add)(report, name, &region, sink, error))
            return false;
    }
    return true;
}

static bool read_object(json_t *root, TalpReport *report, Sink *sink, Error *error) {
    const char *name = NULL;
    json_t *fields = NULL;
    json_object_foreach(json_object_get(root, "Application"), name, fields) {
        TalpRegion region = talp_report_blank();
        if (!take_fields(report, json_object_get(root, "resources"), name, &region, error) ||
            !take_fields(report, fields, name, &region, error) || !talp_report_add(report, name, &region, sink, error))
            return false;
    }
    if (!read_old_regions(json_object_get(root, "popMetrics"), false, report, sink, error) ||
        !read_old_regions(json_object_get(root, "popRaw"), true, report, sink, error))
        return false;
    if (report->regions.count == 0)
        return !json_object_get(root, "dlbVersion") ||
               error_set(error,
                         "it has no regions under Application or popMetrics; run with --talp-summary=pop-metrics");
    json_name_unread(root, "dlbversion dlbgitversion timestamp resources application process region popmetrics popraw",
                     report->doubts);
    report->dlb_version = json_text_at(root, "dlbVersion");
    read_processes(report, root);
    return talp_report_store(report, sink, error);
}

static bool read_json(Input *input, Sink *sink, Error *error) {
    TalpReport report = {.arena = &input->arena, .doubts = &input->doubts};
    bool ok = true;
    for (json_t *root; ok && (root = json_next_object(input, error)); json_decref(root))
        ok = read_object(root, &report, sink, error);
    return ok && error->kind == ERROR_NONE;
}

#endif

static bool read_rows(Sheet *sheet, TalpReport *report, Sink *sink, Error *error) {
    const size_t name = sheet_find_column(&sheet->header, "name");
    size_t columns[TALP_FIELD_COUNT + 1];
    for (TalpField field = 0; field <= TALP_FIELD_COUNT; field++)
        columns[field] = NO_INDEX;
    for (size_t i = 0; i < sheet->header.count; i++) {
        const TalpField field = talp_report_field(report, sheet->header.cells[i]);
        columns[field] = MIN_OF(columns[field], i);
    }
    sheet->is_text[name] = true;
    while (sheet_next(sheet)) {
        TalpRegion region;
        for (TalpField field = 0; field < TALP_FIELD_COUNT; field++)
            region.of[field] = sheet_number(sheet, columns[field]);
        if (!talp_report_add(report, sheet_cell(&sheet->row, name), &region, sink, error))
            return error_context(error, "line %zu", sheet->row.line);
    }
    return talp_report_store(report, sink, error);
}

static bool read_talp(Input *input, Sink *sink, Error *error) {
    if (is_json(input))
        return JSON_READER(read_json)(input, sink, error);
    TalpReport report = {.arena = &input->arena, .doubts = &input->doubts};
    if (!sheet_sniff(input, &form))
        return talp_text_read(input, &report, sink, error) && talp_report_store(&report, sink, error);
    Sheet sheet;
    const bool ok = sheet_open(&sheet, input, &form) && read_rows(&sheet, &report, sink, error);
    return sheet_close(&sheet, error) && ok;
}

const Importer talp_importer = {
    .name = "talp",
    .summary = "the POP metrics of DLB's TALP, as JSON, CSV or text",
    .manual = "The JSON of DLB 3.4 and later; CSV with the column name and the JSON's keys; or the blocks headed "
              "'Monitoring Region POP Metrics' in a job's output or in the text of --talp-output-file. The region "
              "Global, Application or MPI Execution is the whole "
              "run, and the others are reached with --region. A region that comes again starts another run. Text is "
              "recognised in the first 256 KiB and the last 16 MiB of a file, and anywhere with --as talp.\n\n"
              "With MPI alone the efficiencies are derived from the raw times. With OpenMP or a GPU, TALP has a model "
              "of its own, and its rows are shown as it printed them, but for the GPU rows where the file has their "
              "times. A note warns if the whole run's times do not "
              "add up to CPUs x elapsed time within 5%, or if they or the per-process records disagree with the "
              "printed rows.\n\n"
              "TALP names no program, so the run is named after the file unless --app is given. Threads are CPUs per "
              "rank, rounded up. The summary on standard error gives no scale: add --set ranks=N --set threads=N.",
    .sniff = sniff,
    .read = read_talp,
};

#include <math.h>
#include <string.h>

#include "base/parse/numeral.h"
#include "base/parse/sheet.h"
#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/efficiency/talp_report.h"

// Labels repeat, so each counts only under its own section.
static const struct {
    const char *labels;
    TalpField section, field;
} rows[] = {
    {"parallel_efficiency device_parallel_efficiency", TALP_GPU_PARALLEL, TALP_GPU_PARALLEL},
    {"load_balance device_load_balance", TALP_GPU_PARALLEL, TALP_GPU_BALANCE},
    {"communication_efficiency device_communication_efficiency", TALP_GPU_PARALLEL, TALP_GPU_COMMUNICATION},
    {"orchestration_efficiency device_orchestration_efficiency", TALP_GPU_PARALLEL, TALP_GPU_ORCHESTRATION},
    {"load_balance", TALP_OMP_PARALLEL, TALP_OMP_BALANCE},
    {"parallel_efficiency", TALP_PARALLEL, TALP_PARALLEL},
    {"mpi_parallel_efficiency", TALP_PARALLEL, TALP_MPI_PARALLEL},
    {"mpi_communication_efficiency communication_efficiency communication_eff.", TALP_PARALLEL, TALP_MPI_COMMUNICATION},
    {"mpi_load_balance load_balance", TALP_PARALLEL, TALP_MPI_BALANCE},
    {"mpi_load_balance_in in lb_in", TALP_PARALLEL, TALP_MPI_BALANCE_IN},
    {"mpi_load_balance_out out lb_out", TALP_PARALLEL, TALP_MPI_BALANCE_OUT},
    {"openmp_parallel_efficiency", TALP_PARALLEL, TALP_OMP_PARALLEL},
    {"openmp_load_balance", TALP_PARALLEL, TALP_OMP_BALANCE},
    {"openmp_scheduling_efficiency scheduling_efficiency", TALP_PARALLEL, TALP_OMP_SCHEDULING},
    {"openmp_serialization_efficiency serialization_efficiency", TALP_PARALLEL, TALP_OMP_SERIALISATION},
    {"device_offload_efficiency", TALP_PARALLEL, TALP_OFFLOAD},
    {"elapsed_time elapsed_time_(ns)", TALP_PARALLEL, TALP_ELAPSED},
    {"number_of_cpus", TALP_PARALLEL, TALP_CPUS},
    {"number_of_mpi_processes number_of_ranks", TALP_PARALLEL, TALP_RANKS},
    {"number_of_nodes", TALP_PARALLEL, TALP_NODES},
    {"number_of_gpus", TALP_PARALLEL, TALP_GPUS},
    {"cycles number_of_cycles_(total)", TALP_PARALLEL, TALP_CYCLES},
    {"instructions number_of_instructions number_of_instructions_(t.)", TALP_PARALLEL, TALP_INSTRUCTIONS},
    {"useful_time_(ns) useful_cpu_time_(total)", TALP_PARALLEL, TALP_USEFUL},
    {"mpi_time_(ns)", TALP_PARALLEL, TALP_MPI},
    {"openmp_load_imbalance_time_(ns)", TALP_PARALLEL, TALP_IMBALANCE},
    {"openmp_scheduling_time_(ns)", TALP_PARALLEL, TALP_SCHEDULING},
    {"openmp_serialization_time_(ns)", TALP_PARALLEL, TALP_SERIAL},
    {"gpu_runtime_time_(ns)", TALP_PARALLEL, TALP_GPU_RUNTIME},
    {"elapsed_useful", TALP_PARALLEL, TALP_MAX_USEFUL},
    {"mpi_time_normalized_at_process_level", TALP_PARALLEL, TALP_MIN_MPI},
    {"device_useful_time", TALP_PARALLEL, TALP_KERNELS},
    {"device_max_useful_time", TALP_PARALLEL, TALP_MAX_KERNELS},
    {"device_max_active_time", TALP_PARALLEL, TALP_MAX_ACTIVE},

};

typedef struct {
    const char *writer; // "DLB[host:pid", since other processes' lines may come between; NULL outside a block
    const char *name;
    const char *begun; // the first line of a label that takes two, or NULL
    bool is_raw;
    TalpField section; // TALP_PARALLEL, or the OpenMP or GPU row that heads it
    TalpRegion region;
} TalpBlock;

// A program that sets its locale makes TALP print decimal commas, and a zero time makes it print nan.
// Times are in nanoseconds unless they have a unit, as the elapsed time of the summary always does.
static bool parse_value(char *text, const char *label, TalpField field, double *value) {
    char *unit = text + strspn(text, TEXT_DIGITS ".,eE+-");
    const bool is_time = field >= TALP_ELAPSED && field < TALP_PARALLEL && !numeral_is_undefined(text);
    const bool has_unit = is_time && (*unit || (field == TALP_ELAPSED && !text_ends(label, "(ns)")));
    const double scale = has_unit ? 1e9 / units_per_second(text_trim(unit)) : 1;
    if (has_unit)
        *unit = '\0';
    *value = numeral_printed(text) * scale;
    return !isnan(*value) && isfinite(scale);
}

static bool read_row(TalpBlock *block, char *text, Input *input, Error *error) {
    char *colon = strchr(text, ':');
    const char *begun = block->begun;
    const char *words = text_trim(text + strspn(text, "# "));
    block->begun =
        !colon && text_ends(words, " of") ? arena_slice(&input->arena, words, strlen(words) - strlen(" of")) : NULL;
    if (!colon) {
        block->section = strstr(text, "Device") ? TALP_GPU_PARALLEL : block->section;
        return true;
    }
    const char *point = strpbrk(colon, ".,");
    if (!input->line_ended && !(point && strlen(point) > 2)) // TALP prints two decimals
        return input_fail(input, error, "TALP's summary is cut short in this line; copy all of it");
    *colon = '\0';
    const char *label = begun ? begun : text_trim(text + strspn(text, "#- \t"));
    char *value = text_trim(colon + 1);
    if (text_equal_nocase(label, "Name")) {
        block->name = arena_text(&input->arena, value);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if ((rows[i].section != TALP_PARALLEL && rows[i].section != block->section) ||
            !sheet_is_named(label, rows[i].labels))
            continue;
        if (rows[i].field == TALP_OMP_PARALLEL)
            block->section = TALP_OMP_PARALLEL;
        return parse_value(value, label, rows[i].field, &block->region.of[rows[i].field]) ||
               input_fail(input, error, "%s is '%.40s'; it must be a number%s", label, value,
                          rows[i].field == TALP_ELAPSED ? " with the unit s, ms, us or ns" : "");
    }
    if (*value)
        doubts_unread(&input->doubts, label);
    return true;
}

// A region without time has no rows.
static bool end_block(TalpBlock *block, const Input *input, TalpReport *report, Sink *sink, Error *error) {
    const bool is_idle = block->writer && isnan(block->region.of[TALP_PARALLEL]) && block->section == TALP_ELAPSED;
    const bool ok =
        !block->writer || is_idle ||
        (block->is_raw ? talp_report_complete : talp_report_add)(report, block->name, &block->region, sink, error);
    if (!ok)
        error_context(error, "line %zu", input->line_number);
    block->writer = NULL;
    return ok;
}

// Cuts the line before `marks`, and gives the tag there, or "".
static const char *writer_of(char *line, char *marks) {
    char *tag = strstr(line, "DLB["), *end = tag ? strchr(tag, ']') : NULL;
    if (!end || end > marks)
        return "";
    *end = '\0';
    return tag;
}

bool talp_text_read(Input *input, TalpReport *report, Sink *sink, Error *error) {
    TalpBlock block = {0};
    for (char *line = input_line(input); line; line = input_line(input)) {
        const char *tag = strstr(line, "DLB[");
        char *text = strstr(tag ? tag : line, "###");
        if (!text)
            continue;
        const char *writer = writer_of(line, text);
        const bool is_raw = strstr(text, TALP_RAW_HEADING), is_start = is_raw || strstr(text, TALP_HEADING);
        const bool is_own = block.writer && text_equal(writer, block.writer);
        if (is_own && strstr(text, "No data"))
            block.section = TALP_ELAPSED;
        if ((is_start || (is_own && text_starts(text, "####"))) && !end_block(&block, input, report, sink, error))
            return false;
        if (is_start)
            block =
                (TalpBlock){arena_text(&input->arena, writer), "", NULL, is_raw, TALP_PARALLEL, talp_report_blank()};
        else if (is_own && block.writer && !read_row(&block, text, input, error))
            return false;
    }
    return input_check(input, error) && end_block(&block, input, report, sink, error);
}

#include <math.h>
#include <string.h>

#include "base/parse/numeral.h"
#include "base/parse/sheet.h"
#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/efficiency/pasted.h"
#include "collectors/import/efficiency/talp_report.h"

// Labels repeat, so each counts only under its own section.
static const struct {
    const char *labels;
    TalpField section, field;
} rows[] = {
    {"parallel_efficiency", TALP_GPU_PARALLEL, TALP_GPU_PARALLEL},
    {"load_balance", TALP_GPU_PARALLEL, TALP_GPU_BALANCE},
    {"communication_efficiency", TALP_GPU_PARALLEL, TALP_GPU_COMMUNICATION},
    {"orchestration_efficiency", TALP_GPU_PARALLEL, TALP_GPU_ORCHESTRATION},
    {"load_balance", TALP_OMP_PARALLEL, TALP_OMP_BALANCE},
    {"parallel_efficiency", TALP_PARALLEL, TALP_PARALLEL},
    {"mpi_parallel_efficiency", TALP_PARALLEL, TALP_MPI_PARALLEL},
    {"mpi_communication_efficiency communication_efficiency", TALP_PARALLEL, TALP_MPI_COMMUNICATION},
    {"mpi_load_balance load_balance", TALP_PARALLEL, TALP_MPI_BALANCE},
    {"mpi_load_balance_in in", TALP_PARALLEL, TALP_MPI_BALANCE_IN},
    {"mpi_load_balance_out out", TALP_PARALLEL, TALP_MPI_BALANCE_OUT},
    {"openmp_parallel_efficiency", TALP_PARALLEL, TALP_OMP_PARALLEL},
    {"openmp_load_balance", TALP_PARALLEL, TALP_OMP_BALANCE},
    {"openmp_scheduling_efficiency scheduling_efficiency", TALP_PARALLEL, TALP_OMP_SCHEDULING},
    {"openmp_serialization_efficiency serialization_efficiency", TALP_PARALLEL, TALP_OMP_SERIALISATION},
    {"device_offload_efficiency", TALP_PARALLEL, TALP_OFFLOAD},
    {"elapsed_time", TALP_PARALLEL, TALP_ELAPSED},
};

typedef struct {
    const char *writer; // "DLB[host:pid", since other processes' lines may come between; NULL outside a block
    const char *name;
    TalpField section; // TALP_PARALLEL, or the OpenMP or GPU row that heads it
    TalpRegion region;
} TalpBlock;

// A program that sets its locale makes TALP print decimal commas, and a zero time makes it print nan.
static bool parse_value(char *text, TalpField field, double *value) {
    const char *magnitude = text + (*text == '-');
    if (text_equal_nocase(magnitude, "nan") || text_equal_nocase(magnitude, "inf"))
        return true;
    char *unit = text + strspn(text, TEXT_DIGITS ".,eE+");
    const double scale = field == TALP_ELAPSED ? 1e9 / units_per_second(text_trim(unit)) : 1; // to nanoseconds
    if (field == TALP_ELAPSED)
        *unit = '\0';
    *value = numeral_ungrouped(text) * scale;
    return isfinite(*value);
}

static bool read_row(TalpBlock *block, char *text, Input *input, Error *error) {
    char *colon = strchr(text, ':');
    if (!colon) {
        block->section = strstr(text, "Device") ? TALP_GPU_PARALLEL : block->section;
        return true;
    }
    const char *point = strpbrk(colon, ".,");
    if (!input->line_ended && !(point && strlen(point) > 2)) // TALP prints two decimals
        return input_fail(input, error, "TALP's summary is cut short in this line; copy all of it");
    *colon = '\0';
    const char *label = text_trim(text + strspn(text, "#- \t"));
    char *value = text_trim(colon + 1);
    if (text_equal_nocase(label, "Name"))
        block->name = arena_text(&input->arena, value);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if ((rows[i].section != TALP_PARALLEL && rows[i].section != block->section) ||
            !sheet_is_named(label, rows[i].labels))
            continue;
        if (rows[i].field == TALP_OMP_PARALLEL)
            block->section = TALP_OMP_PARALLEL;
        return parse_value(value, rows[i].field, &block->region.of[rows[i].field]) ||
               input_fail(input, error, "%s is '%.40s'; it must be a number%s", label, value,
                          rows[i].field == TALP_ELAPSED ? " with the unit s, ms, us or ns" : "");
    }
    return true;
}

// A region without time has no rows.
static bool end_block(TalpBlock *block, const Input *input, TalpReport *report, Sink *sink, Error *error) {
    const bool is_idle = block->writer && isnan(block->region.of[TALP_PARALLEL]) && block->section == TALP_ELAPSED;
    const bool ok = !block->writer || is_idle || talp_report_add(report, block->name, &block->region, sink, error);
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
        const char *tag = strstr(pasted_plain_line(line), "DLB[");
        char *text = strstr(tag ? tag : line, "###");
        if (!text)
            continue;
        const char *writer = writer_of(line, text);
        const bool is_start = strstr(text, TALP_HEADING), is_own = block.writer && text_equal(writer, block.writer);
        if (is_own && strstr(text, "No data"))
            block.section = TALP_ELAPSED;
        if ((is_start || (is_own && text_starts(text, "####"))) && !end_block(&block, input, report, sink, error))
            return false;
        if (is_start)
            block = (TalpBlock){arena_text(&input->arena, writer), "", TALP_PARALLEL, talp_report_blank()};
        else if (is_own && block.writer && !read_row(&block, text, input, error))
            return false;
    }
    return input_check(input, error) && end_block(&block, input, report, sink, error);
}

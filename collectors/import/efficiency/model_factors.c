// The tables of BSC's BasicAnalysis, with a column for each run, and of NAG's PyPOP, with a row for each.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "store/datasets/pop_times.h"

#define PARALLEL_LABELS "parallel_efficiency hybrid_parallel_efficiency"

// clang-format off
typedef enum {
    RANKS, THREADS, WORKERS, RUNTIME, USEFUL_AVG, USEFUL_MAX, INSTRUCTIONS, CYCLES,
    PARALLEL, BALANCE, COMMUNICATION, SERIALISATION, TRANSFER,
    MPI_PARALLEL, MPI_BALANCE, MPI_COMMUNICATION, MPI_SERIALISATION, MPI_TRANSFER,
    OMP_PARALLEL, OMP_BALANCE, OMP_COMMUNICATION, OMP_SERIALISATION, OMP_TRANSFER,
    COMPUTATION, GLOBAL, INSTRUCTION_SCALING, IPC_SCALING, FREQUENCY_SCALING,
    SPEEDUP, AVERAGE_IPC, AVERAGE_FREQUENCY, FIELD_COUNT,
} FactorField;
// clang-format on

static const struct {
    const char *labels, *metric;
} fields[FIELD_COUNT] = {
    {.labels = "number_of_processes"},
    {.labels = "threads_per_process"},
    {.labels = "total_threads"},
    {.labels = "runtime_(us)"},
    {.labels = "useful_duration_(average)"},
    {.labels = "useful_duration_(maximum)"},
    {.labels = "useful_instructions_(total)"},
    {.labels = "useful_cycles_(total)"},
    {PARALLEL_LABELS, "parallel"},
    {"load_balance", "load_balance"},
    {"communication_efficiency", "communication"},
    {"serialization_efficiency serialisation_efficiency", "serialisation"},
    {"transfer_efficiency", "transfer"},
    {"mpi_parallel_efficiency", "mpi.parallel"},
    {"mpi_load_balance", "mpi.load_balance"},
    {"mpi_communication_efficiency", "mpi.communication"},
    {"mpi_serialization_efficiency mpi_serialisation_efficiency", "mpi.serialisation"},
    {"mpi_transfer_efficiency", "mpi.transfer"},
    {"openmp_parallel_efficiency", "omp.parallel"},
    {"openmp_load_balance", "omp.load_balance"},
    {"openmp_communication_efficiency", "omp.communication"},
    {"openmp_serialization_efficiency", "omp.serialisation"},
    {"openmp_transfer_efficiency", "omp.transfer"},
    {"computation_scalability computation_scaling computational_scaling", "computation"},
    {"global_efficiency", "global"},
    {"instruction_scalability instruction_scaling", "instructions"},
    {"ipc_scalability ipc_scaling", "ipc"},
    {"frequency_scalability frequency_scaling", "frequency"},
    {"speedup", "speedup"},
    {"average_ipc", "average_ipc"},
    {"average_frequency_(ghz)", "average_ghz"},
};

typedef struct {
    double of[FIELD_COUNT];
} Factors;

static void note_contradiction(Sink *sink, const char *model, const double *of) {
    const struct {
        FactorField field;
        double expected;
        const char *source;
    } checks[] = {
        {PARALLEL, of[USEFUL_AVG] / of[RUNTIME], "times"},
        {BALANCE, of[USEFUL_AVG] / of[USEFUL_MAX], "times"},
        {PARALLEL, of[BALANCE] * of[COMMUNICATION], "parts"},
        {COMMUNICATION, of[SERIALISATION] * of[TRANSFER], "parts"},
        {GLOBAL, of[PARALLEL] * of[COMPUTATION], "parts"},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (fabs(of[checks[i].field] - checks[i].expected) > 0.02) {
            sink_note(sink, "pop", "The %s table contradicts itself: it prints %s as %.4f, but its %s give %.4f.",
                      model, fields[checks[i].field].metric, of[checks[i].field], checks[i].source, checks[i].expected);
            return;
        }
    }
}

// The ideal runtime is left out: BasicAnalysis divides it into a useful time of the simulated run, not of this one.
static void store_times(Sink *sink, const char *model, const double *of) {
    PopTimes times = pop_times_blank();
    times.origin = ORIGIN_REPORTED;
    times.of[POP_RUNTIME] = of[RUNTIME] / 1e6;
    times.of[POP_USEFUL_AVG] = of[USEFUL_AVG] / 1e6;
    times.of[POP_USEFUL_MAX] = of[USEFUL_MAX] / 1e6;
    times.of[POP_WORKERS] = of[WORKERS] > 0 ? of[WORKERS] : of[RANKS] * fmax(of[THREADS], 1);
    times.of[POP_INSTRUCTIONS] = of[INSTRUCTIONS] > 0 ? of[INSTRUCTIONS] : (double)NAN;
    times.of[POP_CYCLES] = of[CYCLES] > 0 ? of[CYCLES] : (double)NAN;
    pop_times_write(sink, REGION_ALL, &times, model);
}

static bool store_run(Sink *sink, const char *source, const char *model, double *of, Error *error) {
    if (!(of[RANKS] >= 1 && of[RANKS] <= INT32_MAX) || of[RANKS] > floor(of[RANKS]))
        return error_set(error, "the number of processes is %g, which is impossible; correct the table", of[RANKS]);
    if (isnan(of[PARALLEL]) && isnan(of[USEFUL_AVG] / of[RUNTIME]))
        return error_set(error, "the run of %g processes has no parallel efficiency; copy all of the table", of[RANKS]);
    Run *run = sink_begin_run(sink, source);
    for (FactorField field = THREADS; field < FIELD_COUNT; field++) {
        const char *name = fields[field].metric ? fields[field].metric : fields[field].labels;
        of[field] = field <= WORKERS ? doubts_whole(sink_doubts(sink), name, of[field])
                                     : doubts_total(sink_doubts(sink), name, 0, of[field]);
    }
    run->ranks = (int)of[RANKS];
    run->threads = (int)fmax(isnan(of[THREADS]) ? ceil(of[WORKERS] / of[RANKS]) : of[THREADS], 1);
    run->wall_s = of[RUNTIME] / 1e6;
    // With MPI alone, its rows are those of the whole run.
    for (FactorField field = BALANCE; field <= TRANSFER && run->threads == 1 && isnan(of[OMP_PARALLEL]); field++)
        of[field] = isnan(of[field]) ? of[field - PARALLEL + MPI_PARALLEL] : of[field];
    store_times(sink, model, of);
    for (FactorField field = PARALLEL; field < FIELD_COUNT; field++)
        pop_times_write_reported(sink, REGION_ALL, fields[field].metric, of[field], model);
    note_contradiction(sink, model, of);
    sink_end_run(sink);
    return sink_check(sink, error);
}

// A raw input's label starts with #, and a part's may be indented with dashes.
static FactorField field_named(const char *label) {
    FactorField field = 0;
    while (field < FIELD_COUNT && !sheet_is_named(label + strspn(label, "#-= "), fields[field].labels))
        field++;
    return field;
}

static bool is_column_header(const Sheet *sheet) {
    return field_named(sheet_cell(&sheet->header, 0)) == RANKS && sheet_is_number(sheet_cell(&sheet->header, 1));
}

static void read_cells(Sheet *sheet, FactorField field, Factors *runs) {
    for (size_t column = 1; column < sheet->header.count; column++) {
        const char *cell = sheet_cell(&sheet->row, column);
        const bool is_absent = text_equal_nocase(cell, "Non-Avail") || text_equal_nocase(cell, "Warning!");
        double value = is_absent ? (double)NAN : sheet_number(sheet, column);
        value /= field >= PARALLEL && field < SPEEDUP && !text_ends(cell, "%") ? 100 : 1;
        if (fabs(runs[column].of[field] - value) > 0)
            sheet_fail(sheet, "%.60s is given twice; give each table a file of its own", sheet_cell(&sheet->row, 0));
        runs[column].of[field] = value;
    }
}

static bool read_columns(Sheet *sheet, Sink *sink, Error *error) {
    Factors *runs = ARENA_NEW(&sheet->input->arena, Factors, sheet->header.count);
    for (size_t column = 1; column < sheet->header.count; column++) {
        for (FactorField field = 0; field < FIELD_COUNT; field++)
            runs[column].of[field] = NAN;
        if (!number_parse(sheet_cell(&sheet->header, column), &runs[column].of[RANKS]))
            return error_set(error, "line %zu: '%.40s' is not a number of processes; correct the table",
                             sheet->header.line, sheet_cell(&sheet->header, column));
    }
    sheet->is_text[0] = sheet->reads_comments = true;
    while (sheet_next(sheet)) {
        const FactorField field = field_named(sheet_cell(&sheet->row, 0));
        if (field < FIELD_COUNT)
            read_cells(sheet, field, runs);
        else
            doubts_unread(&sheet->input->doubts, sheet_cell(&sheet->row, 0));
    }
    // Percentages that are all below 1 may as well be fractions.
    double highest = NAN;
    for (size_t column = 1; column < sheet->header.count; column++)
        for (FactorField field = PARALLEL; field < SPEEDUP; field++)
            highest = fmax(highest, runs[column].of[field]);
    bool ok = sheet_ok(sheet) &&
              (!(highest < 0.02) || error_set(error,
                                              "the efficiencies below line %zu are ambiguous: they are read as "
                                              "percentages, but none reaches 2; multiply them by 100",
                                              sheet->header.line));
    for (size_t column = 1; column < sheet->header.count && ok; column++)
        ok = store_run(sink, "modelfactors", "BasicAnalysis", runs[column].of, error);
    return ok;
}

static bool read_rows(Sheet *sheet, Sink *sink, Error *error) {
    size_t columns[FIELD_COUNT];
    for (FactorField field = 0; field < FIELD_COUNT; field++)
        columns[field] = sheet_find_column(&sheet->header, fields[field].labels);
    while (sheet_next(sheet)) {
        Factors run;
        for (FactorField field = 0; field < FIELD_COUNT; field++)
            run.of[field] = sheet_number(sheet, columns[field]);
        sheet_name_unread(sheet);
        if (run.of[PARALLEL] > 2)
            return sheet_fail(sheet, "parallel efficiency is %g; write fractions, or add %% signs", run.of[PARALLEL]);
        if (!store_run(sink, "pypop", "PyPOP", run.of, error))
            return error_context(error, "line %zu", sheet->row.line);
    }
    return true;
}

const Importer modelfactors_importer = {
    .name = "modelfactors",
    .summary = "the modelfactors.csv of BSC's BasicAnalysis",
    .manual = "A table whose first row is 'Number of processes', with one column for each run and efficiencies in "
              "percent. The rows that start with # hold the raw times, in microseconds, and counts; parallel "
              "efficiency, load balance, communication and the scalabilities are derived from them. Serialisation "
              "and transfer come from a simulation, and are shown as printed. A note warns where a row differs from "
              "its times or its parts by more than 2 points. The runs are named after the file unless --app is given.",
    .table = {"Number of processes and their counts", .test = is_column_header, .mark = "Load balance"},
    .read_table = read_columns,
};

const Importer pypop_importer = {
    .name = "pypop",
    .summary = "the table of metrics that PyPOP saves",
    .manual = "A table with one row for each run, efficiencies as fractions, and at least the columns Number of "
              "Processes, Parallel Efficiency and Global Efficiency. It has no raw times, so every row is shown as "
              "printed, and the scalabilities keep the table's own baseline. The rows of PyPOP's additive hybrid model "
              "are not read. The runs are named after the file unless --app is given.",
    .table = {"Number of Processes, Parallel Efficiency and Global Efficiency",
              {"number_of_processes", PARALLEL_LABELS, "global_efficiency"}},
    .read_table = read_rows,
};

// The report that OTF-CPT prints at the end of a run: raw times, then a tree of efficiencies.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "store/datasets/pop_times.h"

#define MODEL "OTF-CPT"
#define SUMMARY_LINE "[pop] sere:"
#define TIMES_HEADING "-CritPath Analysis Tool results"
#define TREE_HEADING "-POP metrics-"

// The times are numbered as in PopQuantity, and these follow.
enum { RAW_RANKS = POP_QUANTITY_COUNT, RAW_OMP_IDEAL_WITH_OFFSET, RAW_COUNT };

static const char *const raw_labels[RAW_COUNT] = {
    [POP_USEFUL_AVG] = "Average Computation (in s)",
    [POP_RANK_MAX_AVG] = "Average PL-max Computation (in s)",
    [POP_USEFUL_MAX] = "Maximum Computation (in s)",
    [POP_PROCESS_PATH] = "Maximum crit. proc-local computation (in s)",
    [POP_IDEAL] = "Max crit. computation (in s)",
    [POP_OMP_IDEAL] = "Max crit. Outside OpenMP w/o offset (in s)",
    [POP_RUNTIME] = "Total runtime (in s)",
    [POP_WORKERS] = "Number of threads",
    [RAW_RANKS] = "Number of processes",
    [RAW_OMP_IDEAL_WITH_OFFSET] = "Max crit. Outside OpenMP (in s)",
};

// Three groups of five rows for the host. The device's rows repeat two of their labels.
enum { PARALLEL, BALANCE, COMMUNICATION, SERIALISATION, TRANSFER, GROUP_ROWS };
enum { OMP_GROUP = 2 * GROUP_ROWS, HOST_ROWS = 3 * GROUP_ROWS, DEVICE_HEAD = HOST_ROWS + 1, ROW_COUNT = HOST_ROWS + 5 };

static const struct {
    const char *label, *metric;
    PopQuantity above, below; // the ratio that it must equal; none if they are the same
} rows[ROW_COUNT] = {
    {"Parallel Efficiency", "parallel", POP_USEFUL_AVG, POP_RUNTIME},
    {"Load Balance", "load_balance", POP_USEFUL_AVG, POP_USEFUL_MAX},
    {"Communication Efficiency", "communication", POP_USEFUL_MAX, POP_RUNTIME},
    {"Serialisation Efficiency", "serialisation", POP_USEFUL_MAX, POP_IDEAL},
    {"Transfer Efficiency", "transfer", POP_IDEAL, POP_RUNTIME},
    {"MPI Parallel Efficiency", .metric = "mpi.parallel"},
    {"MPI Load Balance", "mpi.load_balance", POP_RANK_MAX_AVG, POP_USEFUL_MAX},
    {"MPI Communication Efficiency", .metric = "mpi.communication"},
    {"MPI Serialisation Efficiency", "mpi.serialisation", POP_PROCESS_PATH, POP_IDEAL},
    {"MPI Transfer Efficiency", "mpi.transfer", POP_IDEAL, POP_OMP_IDEAL},
    {"OMP Parallel Efficiency", .metric = "omp.parallel"},
    {"OMP Load Balance", "omp.load_balance", POP_USEFUL_AVG, POP_RANK_MAX_AVG},
    {"OMP Communication Efficiency", .metric = "omp.communication"},
    {"OMP Serialisation Efficiency", "omp.serialisation", POP_USEFUL_MAX, POP_PROCESS_PATH},
    {"OMP Transfer Efficiency", "omp.transfer", POP_OMP_IDEAL, POP_RUNTIME},
    {"Device Offload Efficiency", .metric = "offload"},
    {"Device Parallel Efficiency", .metric = "gpu.parallel"},
    {"Communication Efficiency", .metric = "gpu.communication"},
    {"Load Balance", .metric = "gpu.load_balance"},
    {"Orchestration Efficiency", .metric = "gpu.orchestration"},
};

typedef struct {
    double value, step; // the step is that of its last printed digit
    bool is_seen;
} Printed;

typedef enum { OUTSIDE, ANNOUNCED, IN_TIMES, IN_TREE } CptSection;

typedef struct {
    CptSection part;
    size_t first_line;
    Printed raw[RAW_COUNT], rows[ROW_COUNT];
} CptReport;

static Sniff sniff(const Input *input) {
    static const char *const marks[] = {SUMMARY_LINE, "-CritPath", TREE_HEADING, NULL};
    return input_is_text(input) && input_mentions(input, marks) ? SNIFF_YES : SNIFF_NO;
}

static double value_of(const Printed *printed) {
    return printed->is_seen ? printed->value : (double)NAN;
}

// Whether the printed row is further from the ratio than rounding explains.
static bool differs_from_ratio(const Printed *row, const Printed *above, const Printed *below) {
    const double ratio = value_of(above) / value_of(below);
    return fabs(value_of(row) - ratio) > row->step + (above->step + ratio * below->step) / below->value;
}

static bool differs_from_product(const Printed *row, const Printed *first, const Printed *second) {
    return fabs(value_of(row) - value_of(first) * value_of(second)) > row->step + first->step + second->step;
}

// Notes the first contradiction only, since one wrong number causes several.
static void note_contradiction(const CptReport *report, Sink *sink) {
    static const char lead[] = "The OTF-CPT report contradicts itself";
    const Printed *raw = report->raw, *printed = report->rows;
    for (size_t i = 0; i < HOST_ROWS; i++) {
        const Printed *above = &raw[rows[i].above], *below = &raw[rows[i].below];
        if (above == below)
            continue;
        if (differs_from_ratio(&printed[i], above, below)) {
            sink_note(sink, "pop", "%s: it prints %s %g, but its times give %.6g, which is shown.", lead, rows[i].label,
                      printed[i].value, above->value / below->value);
            return;
        }
        if (value_of(above) > 1.01 * value_of(below) + above->step) { // timer noise stays below 1%
            sink_note(sink, "pop", "%s: %s exceeds %s.", lead, raw_labels[rows[i].above], raw_labels[rows[i].below]);
            return;
        }
    }
    for (size_t i = HOST_ROWS; i-- > 0;) { // parts before their whole, to name the row at fault
        const bool has_children = i % GROUP_ROWS == PARALLEL || i % GROUP_ROWS == COMMUNICATION;
        if ((has_children && differs_from_product(&printed[i], &printed[i + 1], &printed[i + 2])) ||
            (i < GROUP_ROWS && differs_from_product(&printed[i], &printed[i + GROUP_ROWS], &printed[i + OMP_GROUP]))) {
            sink_note(sink, "pop", "%s: its %s, %g, is not the product of its parts.", lead, rows[i].label,
                      printed[i].value);
            return;
        }
    }
}

// OTF-CPT can be told to print percentages. One wild row does not show that.
static void make_fractions(CptReport *report) {
    size_t large = 0, small = 0;
    for (size_t i = 0; i < HOST_ROWS; i++) {
        large += value_of(&report->rows[i]) > 2;
        small += value_of(&report->rows[i]) <= 2;
    }
    const bool is_percent = large > small;
    for (size_t i = 0; i < ROW_COUNT && is_percent; i++) {
        report->rows[i].value /= 100;
        report->rows[i].step /= 100;
    }
}

// Some versions print only the other line. It is Tomp if it gives the transfer efficiency that they print.
static void choose_omp_ideal(CptReport *report) {
    const Printed *other = &report->raw[RAW_OMP_IDEAL_WITH_OFFSET];
    if (!report->raw[POP_OMP_IDEAL].is_seen &&
        !differs_from_ratio(&report->rows[OMP_GROUP + TRANSFER], other, &report->raw[POP_RUNTIME]))
        report->raw[POP_OMP_IDEAL] = *other;
}

static const char *missing_label(const CptReport *report) {
    static const size_t needed[] = {RAW_RANKS, POP_WORKERS};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!report->raw[needed[i]].is_seen)
            return raw_labels[needed[i]];
    for (size_t i = 0; i < HOST_ROWS; i++)
        if (!report->rows[i].is_seen)
            return rows[i].label;
    return NULL;
}

static bool refuse_incomplete(const CptReport *report, const Input *input, Error *error) {
    const char *label = missing_label(report);
    return input_fail(input, error, "the OTF-CPT report from line %zu is cut short: it lacks %s%s; copy all of it",
                      report->first_line, label ? "the line " : "its closing line of dashes", label ? label : "");
}

static bool store_report(CptReport *report, const Input *input, Sink *sink, Error *error) {
    const double ranks = report->raw[RAW_RANKS].value, workers = report->raw[POP_WORKERS].value;
    if (workers < ranks)
        return input_fail(input, error, "the report has %.0f threads for %.0f processes; give the total of all threads",
                          workers, ranks);
    Run *run = sink_begin_run(sink, "otf-cpt");
    for (size_t i = 0; i < RAW_COUNT; i++)
        if (report->raw[i].is_seen)
            report->raw[i].value = sink_amount(sink, raw_labels[i], report->raw[i].value);
    for (size_t i = 0; i < ROW_COUNT; i++)
        report->rows[i].value = sink_amount(sink, rows[i].label, report->rows[i].value);
    make_fractions(report);
    choose_omp_ideal(report);
    PopTimes times = {.origin = ORIGIN_REPORTED};
    for (PopQuantity quantity = 0; quantity < POP_QUANTITY_COUNT; quantity++)
        times.of[quantity] = value_of(&report->raw[quantity]);
    run->ranks = (int)ranks;
    run->threads = (int)ceil(workers / ranks);
    run->wall_s = times.of[POP_RUNTIME];
    pop_times_write(sink, REGION_ALL, &times, MODEL);
    for (size_t i = 0; i < ROW_COUNT; i++)
        pop_times_write_reported(sink, REGION_ALL, rows[i].metric, value_of(&report->rows[i]), MODEL);
    note_contradiction(report, sink);
    sink_end_run(sink);
    *report = (CptReport){0};
    return sink_check(sink, error);
}

static bool parse_count(const char *text, Printed *printed) {
    int64_t count = 0;
    const bool ok = number_parse_integer(text, &count) && count >= 1 && count <= INT32_MAX;
    printed->value = (double)count;
    return ok;
}

// A program that sets its locale makes OTF-CPT print decimal commas, and a zero time makes it print nan.
static bool parse_amount(const char *text, Printed *printed) {
    const char *point = strpbrk(text, ".,");
    printed->step = point ? pow(10, -(double)strspn(point + 1, TEXT_DIGITS)) : 1;
    printed->value = numeral_printed(text);
    return !isnan(printed->value);
}

static bool same_label(const char *text, const char *label) {
    for (; *label; label++, text++) {
        if (*label == ' ' && (*text == ' ' || *text == '\t'))
            text += strspn(text, " \t") - 1;
        else if ((*text | 0x20) != (*label | 0x20) || !*text)
            return false;
    }
    return !*text;
}

static Printed *find_label(CptReport *report, const char *label) {
    for (size_t i = 0; i < RAW_COUNT && report->part == IN_TIMES; i++)
        if (raw_labels[i] && same_label(label, raw_labels[i]))
            return &report->raw[i];
    label += text_starts_nocase(label, "Host ") ? strlen("Host ") : 0;
    for (size_t i = report->rows[DEVICE_HEAD].is_seen ? DEVICE_HEAD : 0; i < ROW_COUNT && report->part == IN_TREE; i++)
        if (same_label(label, rows[i].label))
            return &report->rows[i];
    return NULL;
}

// What follows "=>", or a launcher's tag such as "0: " or "[1,0]<stdout>:".
static char *after_prefix(char *text) {
    char *start = text + strlen(text);
    while (start > text && !strchr(":]>", start[-1]))
        start--;
    return text_trim(start);
}

// Other lines may be the program's own.
static bool read_value(CptReport *report, char *line, Input *input, Error *error) {
    char *colon = strrchr(line, ':');
    if (!colon)
        return true;
    *colon = '\0';
    const char *label = after_prefix(line), *text = text_trim(colon + 1);
    Printed *known = find_label(report, label), printed = {.is_seen = true};
    if (!known && !isnan(numeral_printed(text)) && (strstr(line, "=>") || strstr(label, "fficiency")))
        doubts_unread(&input->doubts, label);
    if (!known)
        return true;
    if (!input->line_ended)
        return refuse_incomplete(report, input, error);
    const bool is_count = known == &report->raw[RAW_RANKS] || known == &report->raw[POP_WORKERS];
    if (!(is_count ? parse_count(text, &printed) : parse_amount(text, &printed)))
        return input_fail(input, error, "%s is '%.40s'; it must be a %s", label, text,
                          is_count ? "whole number of at least 1" : "number");
    if (known->is_seen && fabs(known->value - printed.value) > 0)
        return input_fail(input, error, "%s is given twice with different values; give each job a file of its own",
                          label);
    *known = printed;
    return true;
}

static bool is_rule(const char *line) {
    const char *dashes = strstr(line, "----------");
    return dashes && dashes[strspn(dashes, "- \t")] == '\0';
}

static bool read_line(CptReport *report, char *line, Input *input, Sink *sink, Error *error) {
    const CptSection begun = strstr(line, SUMMARY_LINE)    ? ANNOUNCED
                             : strstr(line, TIMES_HEADING) ? IN_TIMES
                             : strstr(line, TREE_HEADING)  ? IN_TREE
                                                           : OUTSIDE;
    if (begun != OUTSIDE) {
        report->first_line = report->part == OUTSIDE ? input->line_number : report->first_line;
        if (begun <= report->part)
            return refuse_incomplete(report, input, error);
        report->part = begun;
        return true;
    }
    // An earlier line of dashes is the program's.
    if (report->part == IN_TREE && is_rule(line) && !missing_label(report))
        return store_report(report, input, sink, error);
    return report->part < IN_TIMES || read_value(report, line, input, error);
}

static bool read_reports(Input *input, Sink *sink, Error *error) {
    CptReport report = {0};
    for (char *line = input_line(input); line; line = input_line(input))
        if (!read_line(&report, line, input, sink, error))
            return false;
    return report.part == OUTSIDE || refuse_incomplete(&report, input, error);
}

const Importer otf_cpt_importer = {
    .name = "otf-cpt",
    .summary = "the POP report that OTF-CPT prints",
    .manual = "Text that holds the sections 'CritPath Analysis Tool results' and 'POP metrics', down to the closing "
              "line of dashes. It may stand inside a job's output, behind a launcher's rank tags, and each report "
              "in a file becomes a run. It is recognised in the first 256 KiB and the last 16 MiB of a file, and "
              "anywhere with --as otf-cpt. A file with a report that is cut short is refused.\n\n"
              "The efficiencies are derived from the raw times. Those that OTF-CPT printed are kept too, and a note "
              "says so if they disagree by more than rounding explains. Without verbose=1 some versions of OTF-CPT "
              "leave out most times; the printed efficiencies are then shown, with a note.\n\n"
              "The report names no program, so the run is named after the file unless --app is given. Where ranks "
              "have different numbers of threads, the run's threads are their mean, rounded up.",
    .sniff = sniff,
    .read = read_reports,
};

#include "collectors/import/portability/layout.h"

#include <ctype.h>
#include <string.h>

#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/counters/counter_header.h"

enum { RECOGNISED_COLUMN_LIMIT = 1000 };

typedef struct {
    const char *names, *better, *unit, *efficiency;
    bool is_efficiency, is_distinctive; // only tables of portability have a distinctive name
} ValueColumnKind;

static const ValueColumnKind quantities[] = {
    {"roofline_efficiency roofline_eff", "higher", "", "roofline", true, true},
    {"roofline_efficiency_percent", "higher", "%", "roofline", true, true},
    {"architectural_efficiency arch_efficiency arch_eff", "higher", "", "architectural", true, true},
    {"architectural_efficiency_percent percent_of_peak %_of_peak %_peak", "higher", "%", "architectural", true, true},
    {"application_efficiency app_efficiency app_eff", "higher", "", "application", true, true},
    {"application_efficiency_percent", "higher", "%", "application", true, true},
    {"efficiency eff", "higher", "", "", true, true},
    {"efficiency_percent efficiency_pct", "higher", "%", "", true, true},
    {"fom figure_of_merit", "", "", "", false, true},
    {"bandwidth throughput rate", "higher", "", "", false, false},
    {"gflops gflop/s", "higher", "GFLOP/s", "", false, false},
    {"gb/s", "higher", "GB/s", "", false, false},
    {"mb/s", "higher", "MB/s", "", false, false},
    {"time runtime run_time wall_time walltime elapsed duration", "lower", "", "", false, false},
    {"time_s runtime_s wall_s seconds", "lower", "s", "", false, false},
    {"time_ms runtime_ms", "lower", "ms", "", false, false},
    {"value result score performance", "", "", "", false, false},
};

// Whether a word of the name is one of the blank-separated ones; a word's closing digits may differ.
static bool has_word(const char *name, const char *words) {
    for (const char *at = name; *at; at += *at != '\0') {
        char word[HEADING_TEXT_SIZE] = "";
        size_t length = 0;
        for (; isalnum((unsigned char)*at) && length + 1 < sizeof word; at++)
            word[length++] = *at;
        for (bool again = length > 0; again; word[--length] = '\0') {
            if (sheet_is_named(word, words))
                return true;
            again = length > 1 && isdigit((unsigned char)word[length - 1]);
        }
    }
    return false;
}

static bool is_model(const char *name) {
    return has_word(name, "openmp omp openacc cuda hip sycl dpc dpcpp opencl kokkos raja stdpar tbb thrust julia "
                          "alpaka occa chapel");
}

static bool is_platform(const char *name) {
    return has_word(name, "nvidia amd intel arm ibm xeon epyc skylake skx knl rome milan genoa thunderx tx2 a64fx "
                          "graviton grace power8 power9 k20 k80 p100 v100 a100 h100 h200 gh200 b200 mi50 mi100 mi210 "
                          "mi250 mi250x mi300a mi300x pvc gen9 radeon");
}

bool layout_says_unsupported(const char *cell) {
    return sheet_is_named(cell, "x \u00d7 \u2717 unsupported not_supported fail failed");
}

const char *layout_better_of_unit(const char *unit) {
    if (units_per_second(unit) > 0)
        return "lower";
    return text_ends(unit, "/s") || text_ends(unit, "/S") || sheet_is_named(unit, "% gflops tflops mflops") ? "higher"
                                                                                                            : "";
}

static const ValueColumnKind *find_quantity(const SheetRow *header, size_t *column) {
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        if ((*column = heading_find(header, quantities[i].names)) != NO_INDEX)
            return &quantities[i];
    return NULL;
}

PortabilityLayout layout_of(const SheetRow *header) {
    PortabilityLayout layout = {.app = sheet_find_column(header, HEADING_APP),
                                .problem = sheet_find_column(header, "problem"),
                                .kernel = sheet_find_column(header, HEADING_KERNEL),
                                .model = sheet_find_column(header, HEADING_MODEL),
                                .platform = sheet_find_column(header, HEADING_PLATFORM),
                                .better = "",
                                .unit = "",
                                .efficiency = ""};
    const ValueColumnKind *quantity = find_quantity(header, &layout.value);
    if (quantity) {
        layout.better = quantity->better;
        layout.unit = quantity->unit;
        layout.efficiency = quantity->efficiency;
        layout.is_efficiency = quantity->is_efficiency;
    }
    // The P3 Analysis Library calls each implementation of a problem an application.
    if (layout.problem != NO_INDEX && layout.model == NO_INDEX && layout.kernel == NO_INDEX &&
        sheet_is_named(sheet_cell(header, layout.app), "application")) {
        layout.model = layout.app;
        layout.app = layout.problem;
        layout.problem = NO_INDEX;
    }
    return layout;
}

static bool is_label(const PortabilityLayout *layout, size_t column) {
    return column == layout->app || column == layout->problem || column == layout->kernel || column == layout->model ||
           column == layout->platform;
}

static bool is_named(const char *name) {
    return *name && !text_starts(name, "Unnamed: ");
}

bool layout_holds_values(const PortabilityLayout *layout, const SheetRow *header, size_t column) {
    const char *name = header->cells[column];
    if (layout->value != NO_INDEX)
        return column == layout->value;
    return !is_label(layout, column) && is_named(name) && !counter_header_is_total(name) &&
           !sheet_is_named(name, "comment comments note notes mean average pp ppm");
}

static bool is_value(const char *cell) {
    return sheet_is_number(cell) || sheet_is_missing(cell) || layout_says_unsupported(cell);
}

bool layout_is_remark(const char *name, const char *cell) {
    return !is_value(cell) && *cell != '#' && !is_model(name) && !is_platform(name);
}

static Sniff fit_long(const PortabilityLayout *layout, const SheetRow *header, const SheetRow *first) {
    size_t column = 0, others = 0;
    if (layout->platform == NO_INDEX ||
        sheet_find_column(header, "ranks np processes nodes threads metric") != NO_INDEX)
        return SNIFF_NO;
    if (find_quantity(header, &column)->is_distinctive)
        return SNIFF_YES;
    for (size_t i = 0; i < header->count; i++)
        others += !is_label(layout, i) && i != column && is_named(header->cells[i]);
    if (others || !is_value(sheet_cell(first, column)))
        return SNIFF_NO;
    // Times of applications on machines are ordinary runs, which the general table makes of them.
    const bool is_time = text_equal(layout->better, "lower");
    return layout->model != NO_INDEX || !is_time || layout_says_unsupported(sheet_cell(first, column)) ? SNIFF_YES
                                                                                                       : SNIFF_MAYBE;
}

static Sniff fit_wide(const PortabilityLayout *layout, const SheetRow *header, const SheetRow *first) {
    const bool by_platform = layout->platform != NO_INDEX;
    size_t values = 0, familiar = 0, crosses = 0, labels = 0, oddities = 0;
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i], *cell = sheet_cell(first, i);
        labels += is_label(layout, i);
        if (!layout_holds_values(layout, header, i))
            continue;
        if (sheet_is_number(name) || counter_header_field(name))
            return SNIFF_NO;
        oddities += !is_value(cell);
        if (layout_is_remark(name, cell))
            continue;
        values++;
        familiar += by_platform ? is_model(name) : is_platform(name);
        crosses += layout_says_unsupported(cell);
    }
    if (labels == 0 || values == 0 || first->count == 0 || 2 * oddities > values)
        return SNIFF_NO;
    // Counters by application or by region have this shape too, so the names must speak for it.
    if (values > 1 && (crosses || (2 * familiar >= values && (layout->kernel != NO_INDEX || layout->app == NO_INDEX))))
        return SNIFF_YES;
    const bool has_own_label = by_platform || layout->model != NO_INDEX ||
                               sheet_is_named(sheet_cell(header, layout->kernel), "kernel kernels");
    return !oddities && (familiar || (has_own_label && values > 1)) ? SNIFF_MAYBE : SNIFF_NO;
}

Sniff layout_fit(const SheetRow *header, const SheetRow *first) {
    if (header->count > RECOGNISED_COLUMN_LIMIT ||
        heading_find(header, "ai intensity arithmetic_intensity pp_percent min_over_max") != NO_INDEX)
        return SNIFF_NO;
    const PortabilityLayout layout = layout_of(header);
    return (layout.value == NO_INDEX ? fit_wide : fit_long)(&layout, header, first);
}

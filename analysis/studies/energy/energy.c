#include "analysis/studies/energy/energy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/studies/host_count.h"
#include "analysis/studies/runtime/counted_time.h"
#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "store/datasets/ceilings.h"

#define NODE_WIDE "node-wide: other jobs on the nodes count too, and GPUs, network and cooling do not."

typedef enum { PART_WHOLE, PART_PACKAGE, PART_DRAM, PART_PLATFORM, PART_POWER, PART_COUNT } EnergyPart;

typedef struct {
    const char *pattern; // of a name's letters and digits, in lower case
    EnergyPart part;
    double scale; // to joules or watts
    const char *source;
    bool is_per_host; // every rank reads its whole node
} EnergyQuantity;

// Those of the cores and of the graphics are left out, since a package contains them.
static const EnergyQuantity quantities[] = {
    {"energyj", PART_WHOLE, 1, "table"},
    {"energyjoules", PART_WHOLE, 1, "table"},
    {"joules", PART_WHOLE, 1, "table"},
    {"energykj", PART_WHOLE, 1e3, "table"},
    {"energywh", PART_WHOLE, 3600, "table"},
    {"energykwh", PART_WHOLE, 3.6e6, "table"},
    {"consumedenergyraw", PART_WHOLE, 1, "table"},
    {"powerw", PART_POWER, 1, "table"},
    {"powerenergypkg*", PART_PACKAGE, 1, "perf"},
    {"powerenergyram*", PART_DRAM, 1, "perf"},
    {"powerenergypsys*", PART_PLATFORM, 1, "perf"},
    {"pwrpkgenergy", PART_PACKAGE, 1, "LIKWID"},
    {"raplpkgenergy", PART_PACKAGE, 1, "LIKWID"},
    {"pwrdramenergy", PART_DRAM, 1, "LIKWID"},
    {"raplpackageenergypackage*", PART_PACKAGE, 1e-9, "PAPI", true},
    {"rapldramenergypackage*", PART_DRAM, 1e-9, "PAPI", true},
};

static const EnergyQuantity *quantity_named(const char *name) {
    char plain[48];
    size_t length = 0;
    for (; *name && length + 1 < sizeof plain; name++)
        if (isalnum((unsigned char)*name))
            plain[length++] = (char)tolower((unsigned char)*name);
    plain[length] = '\0';
    if (!strstr(plain, "energy") && !strstr(plain, "joules") && !text_starts(plain, "power"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        if (fnmatch(quantities[i].pattern, plain, 0) == 0)
            return &quantities[i];
    return NULL;
}

bool energy_is_tag(const char *key) {
    return quantity_named(key) || text_equal(key, CEILINGS_TDP);
}

static double positive(const char *text) {
    double value = NAN;
    return text && number_parse(text, &value) && value > 0 ? value : (double)NAN;
}

static double figure_value(const FigureList *figures, const char *region, const char *name) {
    const Figure *figure = read_find_figure(figures, region, name);
    return figure ? figure->value : (double)NAN;
}

static const char *assume_one_host(double hosts, const char *caveat, Arena *arena) {
    return isnan(hosts)
               ? arena_format(arena, "%s One node is assumed; `perfkin set RUN nodes=N` corrects that.", caveat)
               : caveat;
}

static bool from_tags(const Analysis *analysis, const Run *run, Energy *energy) {
    const AttributeList tags = read_attributes(analysis->store, analysis->arena, run->id);
    for (size_t i = 0; i < tags.count; i++) {
        const EnergyQuantity *quantity = quantity_named(tags.items[i].key);
        if (!quantity || (quantity->part != PART_WHOLE && quantity->part != PART_POWER))
            continue;
        const double value = positive(tags.items[i].value) * quantity->scale;
        if (isnan(value))
            energy->caveat =
                arena_format(analysis->arena, "The tag %s of run %lld is ignored: it must be a positive number.",
                             tags.items[i].key, (long long)run->id);
        else if (quantity->part == PART_WHOLE || isnan(energy->joules))
            energy->joules = quantity->part == PART_WHOLE ? value : value * energy->seconds;
    }
    if (isnan(energy->joules))
        return false;
    energy->origin = ORIGIN_TYPED;
    energy->source = "typed";
    energy->caveat = "Typed energy is as it was given, and may cover other parts of the machine than measured energy.";
    return true;
}

static Energy measured(const FigureList *figures, const Figure *total) {
    const char *region = total->region;
    const double package_j = figure_value(figures, region, "energy.package_j");
    const bool is_short = isnan(package_j);
    return (Energy){region,
                    total->value,
                    package_j,
                    figure_value(figures, region, "energy.dram_j"),
                    figure_value(figures, region, "energy.time_s"),
                    total->origin,
                    total->origin != ORIGIN_MEASURED,
                    is_short ? "by time" : "powercap",
                    is_short ? "An estimate by time is the region's time at the run's mean power: its visits are too "
                               "short for the energy counters, or it never ended."
                    : read_find_figure(figures, region, "energy.dram_j")
                        ? "Package and DRAM energy is " NODE_WIDE
                        : "Package energy, without DRAM, is " NODE_WIDE};
}

static bool from_figures(const Analysis *analysis, const Run *run, Energy *energy) {
    const FigureList figures =
        run_has(run, "energy") ? read_figures(analysis->store, analysis->arena, run->id) : (FigureList){0};
    const Figure *total = read_find_figure(&figures, REGION_ALL, "energy.total_j");
    if (total)
        *energy = measured(&figures, total);
    return total != NULL;
}

static void add_to(double *sum, double value) {
    if (value > 0)
        *sum = isnan(*sum) ? value : *sum + value;
}

// One for each node of the tree, without its children, and then the whole run's.
static const double *metric_totals(const Analysis *analysis, const Run *run, size_t metric, size_t node_count) {
    const Summary *summaries = read_summaries(analysis->store, analysis->arena, run->id, metric, node_count);
    double *totals = ARENA_NEW(analysis->arena, double, node_count + 1), sum = NAN;
    for (size_t i = 0; i < node_count; i++) {
        totals[i] = summaries[i].total;
        add_to(&sum, totals[i]);
    }
    const double whole =
        metric == NO_INDEX ? (double)NAN : read_summary(analysis->store, run->id, metric, NODE_WHOLE_RUN).total;
    totals[node_count] = isnan(whole) ? sum : whole;
    return totals;
}

static bool from_events(const Analysis *analysis, const Run *run, Energy *energy) {
    Arena *arena = analysis->arena;
    double parts[PART_COUNT] = {NAN, NAN, NAN, NAN, NAN}, hosts = 1;
    const EnergyQuantity *found = NULL;
    Names seen = {0};
    const MetricList metrics = read_metrics(analysis->store, arena, run->id);
    for (size_t i = 0; i < metrics.count; i++) {
        const EnergyQuantity *quantity = quantity_named(metrics.items[i].name);
        if (!quantity || quantity->is_per_host || quantity->part == PART_POWER)
            continue;
        const size_t node_count = read_call_tree(analysis->store, arena, run->id).nodes.count;
        names_add(&seen, arena, metrics.items[i].name);
        add_to(&parts[quantity->part], quantity->scale * metric_totals(analysis, run, i, node_count)[node_count]);
        found = quantity;
    }
    const CounterPassList passes =
        run_has(run, "counters") ? read_counter_passes(analysis->store, arena, run->id) : (CounterPassList){0};
    for (const CounterPass *pass = passes.items; pass && pass < passes.items + passes.count; pass++)
        for (size_t i = 0; i < pass->event_count && !*pass->per; i++) {
            const EnergyQuantity *quantity = quantity_named(pass->events[i]);
            const size_t known = seen.count;
            if (!quantity || !(pass->counts[i] > 0) || names_add(&seen, arena, pass->events[i]) < known)
                continue;
            hosts = quantity->is_per_host ? host_count_of(analysis->store, run) : 1;
            add_to(&parts[quantity->part], quantity->scale * pass->counts[i] * (isnan(hosts) ? 1 : hosts));
            found = quantity;
        }
    energy->package_j = parts[PART_PACKAGE];
    energy->dram_j = parts[PART_DRAM];
    energy->joules = !isnan(parts[PART_WHOLE])    ? parts[PART_WHOLE]
                     : isnan(parts[PART_PACKAGE]) ? parts[PART_PLATFORM]
                                                  : run_join(AGGREGATE_SUM, parts[PART_PACKAGE], parts[PART_DRAM]);
    if (!found || isnan(energy->joules))
        return false;
    energy->source = found->source;
    if (energy->seconds > 0)
        energy->seconds = counted_time_of(analysis, run);
    const char *caveat = isnan(parts[PART_WHOLE])
                             ? arena_format(arena, "The energy from %s is " NODE_WIDE, found->source)
                             : "The energy from a table is as it was given.";
    energy->caveat = assume_one_host(hosts, caveat, arena);
    return true;
}

static bool from_design_power(const Analysis *analysis, const Run *run, Energy *energy) {
    Arena *arena = analysis->arena;
    const char *tag = read_attribute(analysis->store, arena, run->id, CEILINGS_TDP);
    const RunList machine = !tag && *run->machine ? ceilings_runs(analysis->store, arena, run->machine) : (RunList){0};
    const double watts = tag ? positive(tag) : ceilings_attribute(analysis->store, arena, &machine, CEILINGS_TDP);
    if (tag && isnan(watts))
        energy->caveat =
            arena_format(arena, "The tag " CEILINGS_TDP " of run %lld is ignored: it must be a positive number.",
                         (long long)run->id);
    if (!(watts > 0 && energy->seconds > 0))
        return false;
    const double hosts = host_count_of(analysis->store, run);
    energy->joules = watts * energy->seconds * (isnan(hosts) ? 1 : hosts);
    energy->origin = ORIGIN_TYPED;
    energy->is_estimate = true;
    energy->source = "TDP";
    energy->caveat = assume_one_host(hosts,
                                     "An estimate by TDP is time x nodes x thermal design power. It is not measured, "
                                     "and is the same whatever the nodes did.",
                                     arena);
    return true;
}

Energy energy_on_clock(const Analysis *analysis, const Run *run, RuntimeClock clock) {
    Energy energy = {REGION_ALL, NAN, NAN, NAN, runtime_of(analysis, run, clock), ORIGIN_REPORTED, false, ""};
    if (!ceilings_is_machine(run) && !from_tags(analysis, run, &energy) && !from_figures(analysis, run, &energy) &&
        !from_events(analysis, run, &energy))
        from_design_power(analysis, run, &energy);
    return energy;
}

Energy energy_of_run(const Analysis *analysis, const Run *run) {
    return energy_on_clock(analysis, run, CLOCK_OF_COMMAND);
}

// Counts each node once for every name on its path.
static void add_inclusive(const CallTree *tree, const double *totals, double scale, double *by_region) {
    size_t *last_node = memory_alloc(tree->regions.count + 1, sizeof *last_node);
    for (size_t node = 0; node < tree->nodes.count; node++)
        for (size_t at = node; at != NO_INDEX && totals[node] > 0; at = tree->nodes.items[at].parent) {
            const size_t region = tree->nodes.items[at].region;
            by_region[region] += last_node[region] == node + 1 ? 0 : scale * totals[node];
            last_node[region] = node + 1;
        }
    free(last_node);
}

// A region has the same share of the run's energy as of the events' sum over all locations.
static EnergyList regions_from_metrics(const Analysis *analysis, const Run *run, const Energy *whole) {
    Arena *arena = analysis->arena;
    EnergyList list = {0};
    const MetricList metrics = read_metrics(analysis->store, arena, run->id);
    const CallTree tree = read_call_tree(analysis->store, arena, run->id);
    double *joules = ARENA_NEW(arena, double, tree.regions.count), sum = 0;
    double *seconds = ARENA_NEW(arena, double, tree.regions.count);
    for (size_t i = 0; i < metrics.count; i++) {
        const EnergyQuantity *quantity = quantity_named(metrics.items[i].name);
        if (!quantity || quantity->part >= PART_PLATFORM || !text_equal(quantity->source, whole->source))
            continue;
        const double *totals = metric_totals(analysis, run, i, tree.nodes.count);
        add_inclusive(&tree, totals, quantity->scale, joules);
        add_to(&sum, quantity->scale * totals[tree.nodes.count]);
    }
    const Summary *times =
        read_summaries(analysis->store, arena, run->id, read_find_metric(&metrics, "time"), tree.nodes.count);
    double *longest = ARENA_NEW(arena, double, tree.nodes.count);
    for (size_t i = 0; i < tree.nodes.count; i++)
        longest[i] = isnan(times[i].maximum) ? times[i].total / MAX_OF(run->ranks, 1) : times[i].maximum;
    add_inclusive(&tree, longest, 1, seconds);
    for (size_t i = 0; i < tree.regions.count; i++) {
        Energy energy = *whole;
        energy.region = tree.regions.items[i].name;
        energy.joules = whole->joules * joules[i] / sum;
        energy.package_j = energy.dram_j = NAN;
        energy.seconds = seconds[i] > 0 ? seconds[i] : (double)NAN;
        if (joules[i] > 0)
            ARENA_PUSH(arena, &list, energy);
    }
    return list;
}

EnergyList energy_of_regions(const Analysis *analysis, const Run *run, const Energy *whole) {
    if (whole->origin == ORIGIN_REPORTED)
        return regions_from_metrics(analysis, run, whole);
    EnergyList list = {0};
    const FigureList figures =
        whole->origin == ORIGIN_TYPED ? (FigureList){0} : read_figures(analysis->store, analysis->arena, run->id);
    for (size_t i = 0; i < figures.count; i++)
        if (text_equal(figures.items[i].name, "energy.total_j") && !text_equal(figures.items[i].region, REGION_ALL))
            ARENA_PUSH(analysis->arena, &list, measured(&figures, &figures.items[i]));
    return list;
}

const char *energy_label(const Energy *energy, Arena *arena) {
    return energy->is_estimate ? arena_format(arena, ENERGY_ESTIMATE " (%s)", energy->source) : energy->source;
}

double energy_figure(const Analysis *analysis, const Run *run, const char *name) {
    const bool is_power = text_equal(name, "power_w"), is_product = text_equal(name, "edp_js");
    if (!is_power && !is_product && !text_equal(name, "energy_j"))
        return NAN;
    const Energy energy = energy_of_run(analysis, run);
    // A bare number could not say that it is an estimate.
    if (energy.is_estimate)
        return NAN;
    return is_power ? energy.joules / energy.seconds : is_product ? energy.joules * energy.seconds : energy.joules;
}

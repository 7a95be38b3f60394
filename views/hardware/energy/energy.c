#include <inttypes.h>
#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "views/hardware/energy/energy.h"
#include "views/widgets/table.h"

enum { FIRST_MEASURE_COLUMN = 4 };

static bool is_best(const EnergySetting *setting, const EnergyStudy *study) {
    return !study->choice.of_regions && (size_t)(setting - study->settings.items) == study->best;
}

static const EnergyStudy *study_of(const Column *column) {
    return column->context;
}

GETTER(get_label, EnergySetting,
       cell_styled(cell_text(item->label), is_best(item, study_of(column)) ? ROLE_GOOD : ROLE_PLAIN))
GETTER(get_run, EnergySetting, cell_text(study_of(column)->choice.of_regions ? item->newest.run->app : item->label))
GETTER(get_source, EnergySetting,
       cell_styled(cell_text(item->source), item->newest.energy.is_estimate ? ROLE_WARNING : ROLE_DIM))
GETTER(get_median, EnergySetting, cell_number(item->of[column->at].median))
GETTER(get_if_repeated, EnergySetting, item->repeats > 1 ? column_double(item, column, arena) : cell_number(NAN))
GETTER(get_if_single, EnergySetting, item->repeats > 1 ? cell_number(NAN) : column_double(item, column, arena))
GETTER(get_unit, EnergySetting, cell_text(study_of(column)->rate_unit))
GETTER(get_best, EnergySetting,
       cell_number(study_of(column)->choice.of_regions ? (double)NAN : is_best(item, study_of(column))))

static Column measure_column(const EnergyStudy *study, EnergyMeasure measure, const char *name, const char *title,
                             Arena *arena) {
    const bool is_rate = energy_measures[measure].is_rate;
    const bool is_needed = measure == study->choice.measure || measure == MEASURE_ENERGY;
    const unsigned room = is_needed ? 0 : measure == MEASURE_PER_NODE ? COLUMN_SPARE : COLUMN_OPTIONAL;
    return (Column){name,        is_rate ? arena_format(arena, "%s\n%s", study->rate_unit, title) : title,
                    FORMAT_REAL, room | (is_rate || study->choice.of_regions ? 0 : COLUMN_ASCENDING),
                    get_median,  measure};
}

static void add_table(Build *build, const EnergyStudy *study, bool of_regions) {
    const unsigned of_runs = of_regions ? COLUMN_EXPORT_ONLY : COLUMN_SPARE;
    const Column columns[] = {
        {"label", of_regions ? "region" : "configuration", .flags = COLUMN_LABEL | COLUMN_SCREEN_ONLY, get_label, 0,
         study},
        {"run", .flags = COLUMN_EXPORT_ONLY, get_run, .context = study},
        {"region", .flags = COLUMN_EXPORT_ONLY, MEMBER(EnergySetting, newest.energy.region)},
        {"source", .get = get_source},
        [FIRST_MEASURE_COLUMN] = measure_column(study, MEASURE_ENERGY, "energy_j", "energy\nJ", build->arena),
        measure_column(study, MEASURE_POWER, "power_w", "power\nW", build->arena),
        measure_column(study, MEASURE_EDP, "edp_js", "EDP\nJ s", build->arena),
        measure_column(study, MEASURE_PER_WATT, "per_watt", "per W", build->arena),
        measure_column(study, MEASURE_PER_NODE, "per_node", "per node", build->arena),
        measure_column(study, MEASURE_TIME, "time_s", "time\ns", build->arena),
        {"repeats", NULL, FORMAT_INTEGER, of_runs, MEMBER(EnergySetting, repeats)},
        {"energy_min_j", "lowest\nJ", FORMAT_REAL, of_runs, get_if_repeated,
         offsetof(EnergySetting, of[MEASURE_ENERGY].low)},
        {"energy_max_j", "highest\nJ", FORMAT_REAL, of_runs, get_if_repeated,
         offsetof(EnergySetting, of[MEASURE_ENERGY].high)},
        {"package_j", "package\nJ", FORMAT_REAL, COLUMN_SPARE, get_if_single,
         offsetof(EnergySetting, newest.energy.package_j)},
        {"dram_j", "DRAM\nJ", FORMAT_REAL, COLUMN_SPARE, get_if_single, offsetof(EnergySetting, newest.energy.dram_j)},
        {"nodes", NULL, FORMAT_INTEGER, of_runs, MEMBER(EnergySetting, newest.hosts)},
        {"performance_unit", .flags = COLUMN_EXPORT_ONLY, get_unit, .context = study},
        {"best", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, get_best, .context = study},
        {0}};
    Table *table = table_new(build->page, columns);
    table->sort = columns[FIRST_MEASURE_COLUMN + study->choice.measure].name;
    energy_serve_cursor(table->block, &(EnergyGrid){study}, build->arena);
    build->page->data = table->block;
    for (const EnergySetting *setting = study->settings.items; setting < study->settings.items + study->settings.count;
         setting++)
        table_add(table, hash_of_text(setting->label) ^ hash_of_text(setting->source), setting)->run =
            setting->newest.run->id;
}

static void state_use(Build *build, const EnergyStudy *study) {
    const EnergySetting *whole = &study->settings.items[0], *most = NULL;
    const double joules = whole->of[MEASURE_ENERGY].median;
    Buffer text = {0};
    buffer_format(&text, "%s used %s%s J", whole->newest.run->app,
                  whole->newest.energy.is_estimate ? "an estimated " : "", number_real(joules).text);
    if (!isnan(whole->of[MEASURE_POWER].median))
        buffer_format(&text, " in %s, a mean of %s W", number_seconds(whole->of[MEASURE_TIME].median).text,
                      number_real(whole->of[MEASURE_POWER].median).text);
    for (const EnergySetting *region = whole + 1; region < whole + study->settings.count; region++)
        most = !most || region->newest.energy.joules > most->newest.energy.joules ? region : most;
    if (most)
        buffer_format(&text, "; %s took %s%s of it", most->label,
                      most->newest.energy.is_estimate ? "an estimated " : "",
                      number_percent(most->newest.energy.joules / joules).text);
    page_finding(build->page, "%s.", buffer_into_arena(&text, build->arena));
}

static void note_comparison(Build *build, const EnergyStudy *study) {
    const EnergySetting *best = &study->settings.items[study->best], *close = NULL;
    for (const EnergySetting *other = study->settings.items; other < study->settings.items + study->settings.count;
         other++) {
        if (other != best && best->repeats + other->repeats > 2 &&
            statistics_overlap(best->of[study->choice.measure], other->of[study->choice.measure]))
            close = other;
        if (!text_equal(other->source, best->source))
            page_note(build->page, "The energy comes from different sources, which may not compare.");
        if (!text_equal(other->newest.run->app, best->newest.run->app) ||
            !text_equal(other->newest.run->problem, best->newest.run->problem))
            page_note(build->page, "The apps or problems differ, so the runs may not have done the same work.");
    }
    if (close)
        page_note(build->page, "The best is within the repeats' noise of %s.", close->label);
}

static void state_best(Build *build, const EnergyStudy *study) {
    const EnergyMeasure measure = study->choice.measure;
    if (study->best == NO_INDEX) {
        page_finding(build->page, "The %s of these runs is unknown, for want of their time or nodes.",
                     energy_measures[measure].words);
        return;
    }
    size_t fastest = study->best;
    for (size_t i = 0; i < study->settings.count; i++)
        fastest = energy_is_better(study, MEASURE_TIME, i, fastest) ? i : fastest;
    const EnergySetting *best = &study->settings.items[study->best], *quick = &study->settings.items[fastest];
    const double slower = best->of[MEASURE_TIME].median / quick->of[MEASURE_TIME].median - 1;
    const double dearer = quick->of[MEASURE_ENERGY].median / best->of[MEASURE_ENERGY].median - 1;
    const char *trade = "";
    if (slower > 0)
        trade = arena_format(build->arena, "; it takes %s longer than %s, which uses %s %s energy",
                             number_percent(slower).text, quick->label, number_percent(fabs(dearer)).text,
                             dearer < 0 ? "less" : "more");
    else if (slower == 0 && measure != MEASURE_TIME)
        trade = ", and is also the fastest";
    page_finding(build->page, "%s has the %s %s, %s%s %s%s.", best->label,
                 energy_measures[measure].is_rate ? "highest" : "lowest", energy_measures[measure].words,
                 best->newest.energy.is_estimate && measure < MEASURE_PER_NODE ? "an estimated " : "",
                 number_real(best->of[measure].median).text, study->unit, trade);
    note_comparison(build, study);
}

static bool build_energy(Build *build) {
    const Options *options = build->options;
    const bool of_regions = build->runs.count == 1 || options_given(options, "regions");
    EnergyChoice choice = {MEASURE_ENERGY,
                           of_regions,
                           options->operands.count > 0,
                           options_text(options, "performance"),
                           {options_text(options, "rows"), options_text(options, "columns")}};
    for (EnergyMeasure measure = 0; measure < MEASURE_COUNT; measure++) {
        page_add_step(build->page, "metric", energy_measures[measure].name);
        choice.measure = options_is(options, "metric", energy_measures[measure].name) ? measure : choice.measure;
    }
    const EnergyStudy *study = energy_compare(build->analysis, &build->runs, &choice);
    if (!study || (!of_regions && !energy_add_heatmap(build, study)))
        return false;
    add_table(build, study, of_regions);
    const size_t count = study->settings.count;
    if (of_regions)
        page_context(build->page, "run %" PRId64, study->settings.items[0].newest.run->id);
    else
        page_context(build->page, "by %s, %zu configuration%s", energy_measures[study->choice.measure].words, count,
                     text_plural(count));
    if (of_regions && count > 1)
        page_note(build->page, "A region includes the regions inside it, and all that its nodes did meanwhile.");
    if (of_regions || count == 1)
        state_use(build, study);
    else
        state_best(build, study);
    return true;
}

const View energy_view = {
    .name = "energy",
    .summary = "compare energy, power and performance per watt",
    .manual =
        "Joules, mean power, the energy-delay product (EDP), and performance per watt and per node. One run is shown "
        "with its regions. Of several, each configuration has a row with the medians of its repeats, and a heatmap "
        "over two parameters marks the best with *. The parameters are the ranks, threads, fields and tags that "
        "vary.\n\n"
        "The energy is the tag energy_j or power_w; else what record measured, node-wide; else the events of perf, "
        "LIKWID or PAPI, or a table's column; else an estimate from tdp_w, a tag of the run or of its machine. "
        "Performance is in GFLOP/s if every run has FLOPs, and else in runs a second.\n\n"
        "CSV has the columns run, region, source, energy_j, power_w, edp_js, per_watt, per_node, time_s, repeats, "
        "energy_min_j, energy_max_j, package_j, dram_j, nodes, performance_unit and best. The source of an estimate "
        "starts with that word.",
    .subject = VIEW_OF_RUNS,
    .options =
        (const Option[]){
            {"metric", OPTION_CHOICE, "energy|power|edp|per-watt|per-node|time", "energy", .help = "what to rank by"},
            {"rows", OPTION_TEXT, "KEY", .help = "the parameter down the heatmap", .key = 'Y'},
            {"columns", OPTION_TEXT, "KEY", .help = "the parameter across the heatmap", .key = 'X'},
            {"performance", OPTION_TEXT, "KEY", .help = "a tag that holds each run's rate of work", .key = 'p'},
            {"regions", OPTION_FLAG, .help = "show the newest run with its regions", .key = 'v'},
            {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open the configuration's newest run, and then its summary"}, {0}},
    .steps = "metric",
    .build = build_energy,
};

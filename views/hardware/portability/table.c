// A study as a table, and the words and keys that its cascade shares.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "store/datasets/work.h"
#include "views/hardware/portability/portability.h"
#include "views/widgets/table.h"

enum { SHORT_TITLE = 7, HEAT_BANDS = 5 };

static const char *const tier_names[] = {"", "low", "middle", "high"};
static const Style tier_styles[] = {ROLE_PLAIN, ROLE_BAD, ROLE_WARNING, ROLE_GOOD};

static void set_platforms(const PortabilityStudy *study, const bool *is_counted, Link *link) {
    const char *name = NULL;
    link_change(link);
    link_set(link, "without", NULL);
    for (size_t i = 0; (name = options_item(&link->from->options, "without", i)); i++)
        if (names_find(&study->platforms, name) == NO_INDEX && link->key != 'a' && !strpbrk(name, "*?[,"))
            link_set(link, "without", name); // another study's
    for (size_t i = 0; i < study->platforms.count; i++)
        if (study->is_shown[i] && !is_counted[i])
            link_set(link, "without", study->platforms.items[i]);
}

void portability_follow(const Contender *row, size_t platform, Link *link) {
    const PortabilityStudy *study = row->study;
    if (link->key == 'c') {
        const Options *options = &link->from->options;
        link_change(link);
        link_set(link, "cascade",
                 options_given(options, "cascade") || options_given(options, "cascade-pp") ? NULL : "");
        link_set(link, "cascade-pp", NULL);
    } else if (link->key == 'a') {
        link_change(link);
        link_set(link, "without", NULL);
        link_set(link, "platforms", NULL);
    } else if (study->is_reported) {
        buffer_add(&link->message, "These scores came without their platforms.");
    } else if (platform == NO_INDEX && link->key != 's') {
        buffer_add(&link->message, "Move right to a platform's column first.");
    } else if (link->key != LINK_ENTER) {
        bool *is_counted = memory_alloc(study->platforms.count, sizeof *is_counted), any = false;
        for (size_t i = 0; i < study->platforms.count; i++) {
            is_counted[i] = link->key == 's' ? row->entries[i].efficiency > 0 : study->is_counted[i] != (i == platform);
            any |= is_counted[i] && study->is_shown[i];
        }
        if (any)
            set_platforms(study, is_counted, link);
        else
            buffer_add(&link->message, "That would leave no platform.");
        free(is_counted);
    } else if (row->entries[platform].outcome) {
        const Run *run = row->entries[platform].outcome->run;
        link_open(link, run_has(run, WORK_KIND) ? "roofline" : "summary");
        link_add_run(link, run->id);
    } else {
        buffer_add(&link->message, "There is no run behind this cell.");
    }
}

void portability_describe_entry(const Contender *row, size_t platform, Buffer *out) {
    const PortabilityStudy *study = row->study;
    const PlatformEfficiency *entry = &row->entries[platform];
    buffer_format(out, "%s on %s: ", *row->name ? row->name : row->app, study->platforms.items[platform]);
    if (!(entry->efficiency > 0)) {
        buffer_add(out, entry->efficiency == 0 ? "unsupported"
                        : entry->repeats       ? "no ceiling is known"
                                               : "no result is known");
    } else if (!entry->holder &&
               (text_equal(entry->outcome->unit, "%") || text_equal(entry->outcome->unit, "fraction"))) {
        buffer_format(out, "%s, as its table states", number_percent(entry->efficiency).text);
    } else {
        const char *unit = entry->outcome->unit;
        buffer_format(out, "%s = %s%s%s against %s", number_percent(entry->efficiency).text,
                      number_real(entry->value).text, *unit ? " " : "", unit, number_real(entry->peak).text);
        if (entry->holder)
            buffer_format(out, ", the best%s%s%s", *entry->holder ? " (" : "", entry->holder,
                          *entry->holder ? ")" : "");
        else
            buffer_add(out, study->basis == BASIS_ROOFLINE ? " attainable" : " at peak");
    }
    if (entry->repeats > 1)
        buffer_format(out, "; median of %zu", entry->repeats);
    if (!study->is_counted[platform])
        buffer_add(out, "; left out");
}

static void describe_score(const Contender *row, Buffer *out) {
    const PortabilityStudy *study = row->study;
    const Portability *score = &row->score;
    buffer_format(out, "%s: PP %s", *row->name ? row->name : row->app, number_percent(score->pp).text);
    if (study->is_reported)
        buffer_add(out, ", as reported");
    else if (score->supported == study->counted || score->supported == 0)
        buffer_format(out, " over %zu platform%s", study->counted, text_plural(study->counted));
    else
        buffer_format(out, "; %s over the %zu of %zu platforms where it has a result",
                      number_percent(score->pp_supported).text, score->supported, study->counted);
}

void portability_explain_score(const Contender *row, Buffer *out) {
    const PortabilityStudy *study = row->study;
    static const char *const formulas[BASIS_COUNT] = {
        "roofline efficiency = rate / min(peak rate, bandwidth x intensity)",
        "architectural efficiency = rate / the platform's peak",
        "application efficiency = result / best result, or best / result where lower is better",
        "The table does not say what its efficiencies are fractions of."};
    describe_score(row, out);
    buffer_format(out,
                  "\n\nPP = n / (1/e1 + ... + 1/en) over the n platforms, or 0 if one is unsupported\n"
                  "sd/mean = sample standard deviation (n - 1) / mean = %s; lower is steadier\n"
                  "min/max = lowest / highest efficiency = %s\n%s\n"
                  "High, middle and low are the three clusters of PP with the least sum of squares.\n",
                  number_fixed(row->score.stddev_over_mean, 3).text, number_fixed(row->score.min_over_max, 3).text,
                  formulas[study->basis]);
    for (size_t i = 0; i < study->platforms.count; i++) {
        if (!study->is_counted[i])
            continue;
        buffer_add_char(out, '\n');
        portability_describe_entry(row, i, out);
    }
}

static Style heat_of(double efficiency) {
    static const size_t steps[HEAT_BANDS] = {6, 5, 3, 1, 0};
    return isnan(efficiency) ? ROLE_DIM : look_heat(steps[(size_t)CLAMP(efficiency * HEAT_BANDS, 0, HEAT_BANDS - 1)]);
}

// Two lines, broken at the blank nearest the middle.
static const char *title_of(const char *name, bool is_counted, Arena *arena) {
    char *title = arena_format(arena, is_counted ? "%s" : "(%s)", name), *best = NULL;
    const long length = (long)strlen(title);
    for (char *at = title; *at; at++) {
        *at = (char)(*at == '\n' ? ' ' : *at);
        if (*at == ' ' && (!best || labs(2 * (at - title) - length) < labs(2 * (best - title) - length)))
            best = at;
    }
    if (best && length > SHORT_TITLE)
        *best = '\n';
    return title;
}

static Cell get_efficiency(const void *item, const Column *column, Arena *arena) {
    const PortabilityStudy *study = column->context;
    const double efficiency = ((const Contender *)item)->entries[column->at].efficiency;
    return (Cell){efficiency,
                  efficiency == 0         ? "X"
                  : efficiency > 1 + 1e-9 ? arena_format(arena, "%.1f!", 100 * efficiency)
                                          : NULL,
                  efficiency > 0 && study->is_counted[column->at] ? heat_of(efficiency) : ROLE_DIM};
}

static Cell get_fixed(const void *item, const Column *column, Arena *arena) {
    const double value = column_double(item, column, arena).number;
    return (Cell){value, isnan(value) ? NULL : arena_text(arena, number_fixed(value, 3).text)};
}

GETTER(get_kernel, Contender, cell_text(*item->name ? item->name : REGION_ALL))
GETTER(get_pp, Contender, cell_styled(cell_number(item->score.pp), heat_of(item->score.pp) | STYLE_BOLD))
GETTER(get_tier, Contender,
       (Cell){item->tier ? (double)item->tier : NAN, tier_names[item->tier], tier_styles[item->tier]})

// The table is the cursor's context, and its rows are that of its first column.
static const Contender *row_at(const Table *table, Spot spot) {
    return (const Contender *)table->columns.items[0].context + spot.row;
}

static size_t platform_at(const Table *table, Spot spot) {
    const Column *column = spot.column < table->columns.count ? &table->columns.items[spot.column] : NULL;
    return column && column->get == get_efficiency ? column->at : NO_INDEX;
}

static void follow(const void *table, Spot spot, Link *link) {
    portability_follow(row_at(table, spot), platform_at(table, spot), link);
}

static void describe(const void *table, Spot spot, Buffer *out) {
    if (platform_at(table, spot) == NO_INDEX)
        describe_score(row_at(table, spot), out);
    else
        portability_describe_entry(row_at(table, spot), platform_at(table, spot), out);
}

static void explain(const void *table, Spot spot, Buffer *out) {
    portability_explain_score(row_at(table, spot), out);
}

Block *portability_add_table(Build *build, const PortabilityStudy *study) {
    bool has_gaps = false, has_tiers = false, has_left_out = false;
    for (size_t i = 0; i < study->rows.count; i++) {
        has_gaps |= study->rows.items[i].score.supported < study->counted;
        has_tiers |= study->rows.items[i].tier != TIER_NONE;
    }
    const Column columns[] = {
        {"app", .flags = study->apps.count > 1 ? 0 : COLUMN_EXPORT_ONLY, MEMBER(Contender, app), study->rows.items},
        {"kernel", NULL, FORMAT_NAME, COLUMN_LABEL, get_kernel},
        {"pp", "PP\n%", FORMAT_PERCENT, .get = get_pp},
        {"cluster", NULL, FORMAT_INTEGER, has_tiers ? 0 : COLUMN_EXPORT_ONLY, get_tier},
        {"stddev_over_mean", "sd/\nmean", FORMAT_REAL, COLUMN_ASCENDING, get_fixed,
         offsetof(Contender, score.stddev_over_mean)},
        {"min_over_max", "min/\nmax", FORMAT_REAL, 0, get_fixed, offsetof(Contender, score.min_over_max)},
        {"pp_supported", "PP if\nit runs", FORMAT_PERCENT, has_gaps ? 0 : COLUMN_EXPORT_ONLY,
         MEMBER(Contender, score.pp_supported)},
        {0}};
    Table *table = table_new(build->page, columns);
    for (size_t i = 0; i < study->platforms.count; i++) {
        const char *name = study->platforms.items[i], *title = title_of(name, study->is_counted[i], build->arena);
        if (study->is_shown[i])
            table_add_column(table, &(Column){name, title, FORMAT_PERCENT, 0, get_efficiency, i, study});
        has_left_out |= study->is_shown[i] && !study->is_counted[i];
    }
    for (const Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++)
        table_add(table, hash_of_text(arena_format(build->arena, "%s\n%s", row->app, row->name)), row);
    for (size_t i = HEAT_BANDS; i-- > 0;)
        table_add_legend(table, arena_format(build->arena, i ? " %zu+ " : " <20 ", 100 * i / HEAT_BANDS), i ? "" : "%",
                         heat_of(((double)i + 0.5) / HEAT_BANDS));
    if (has_gaps)
        table_add_legend(table, "X", "unsupported", ROLE_DIM);
    if (has_left_out)
        table_add_legend(table, "( )", "left out", ROLE_DIM);
    table->sort = "pp";
    table->has_cell_cursor = true;
    table->block->context = table;
    table->block->link = follow;
    table->block->detail = describe;
    table->block->explain = explain;
    return table->block;
}

static Cell get_on_platform(const void *any, const Column *column, Arena *arena) {
    (void)arena;
    const Contender *item = any;
    const size_t own = names_find(&item->study->platforms, column->context);
    return cell_number(own == NO_INDEX ? NAN : item->entries[own].efficiency);
}

GETTER(get_tier_name, Contender, cell_text(tier_names[item->tier]))
GETTER(get_platforms, Contender, cell_count((int)item->study->counted))
GETTER(get_supported, Contender, cell_number(item->study->is_reported ? NAN : (double)item->score.supported))
GETTER(get_basis, Contender,
       cell_text(item->study->is_reported ? "reported" : portability_basis_name(item->study->basis)))

void portability_add_data(Build *build, const PortabilityStudy *studies, size_t count) {
    static const Column columns[] = {
        {"app", MEMBER(Contender, app)},
        {"kernel", .get = get_kernel},
        {"pp", NULL, FORMAT_REAL, MEMBER(Contender, score.pp)},
        {"stddev_over_mean", NULL, FORMAT_REAL, COLUMN_ASCENDING, MEMBER(Contender, score.stddev_over_mean)},
        {"min_over_max", NULL, FORMAT_REAL, MEMBER(Contender, score.min_over_max)},
        {"cluster", .get = get_tier_name},
        {"pp_supported", NULL, FORMAT_REAL, MEMBER(Contender, score.pp_supported)},
        {"platforms", NULL, FORMAT_INTEGER, .get = get_platforms},
        {"supported", NULL, FORMAT_INTEGER, .get = get_supported},
        {"efficiency", .get = get_basis},
        {0}};
    Table *table = table_new_data(build->page, columns);
    Names platforms = {0};
    for (const PortabilityStudy *study = studies; study < studies + count; study++)
        for (size_t i = 0; i < study->platforms.count; i++)
            if (study->is_counted[i])
                names_add(&platforms, build->arena, study->platforms.items[i]);
    for (size_t i = 0; i < platforms.count; i++)
        table_add_column(table, &(Column){arena_format(build->arena, "on %s", platforms.items[i]), NULL, FORMAT_REAL,
                                          .get = get_on_platform, .context = platforms.items[i]});
    for (const PortabilityStudy *study = studies; study < studies + count; study++)
        for (size_t i = 0; i < study->rows.count; i++)
            table_add(table, table->rows.count, &study->rows.items[i]);
}

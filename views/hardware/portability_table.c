// A study as a table, and the words and keys that its cascade shares.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "store/datasets/work.h"
#include "views/hardware/portability_study.h"
#include "views/widgets/table.h"

enum { AT_APP, AT_KERNEL, AT_PP, AT_TIER, AT_SPREAD, AT_RATIO, AT_SUPPORTED, AT_PLATFORMS };
enum { SHORT_TITLE = 7, HEAT_BANDS = 5 };

static const char *const tier_names[] = {"", "low", "middle", "high"};

typedef struct {
    const Study *study;
    LIST(size_t) platforms; // of the columns
} Shown;

static void set_platforms(const Study *study, const bool *is_counted, Link *link) {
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

void portability_follow(const Study *study, size_t row, size_t platform, Link *link) {
    const Contender *contender = &study->rows.items[row];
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
            is_counted[i] =
                link->key == 's' ? contender->entries[i].efficiency > 0 : study->is_counted[i] != (i == platform);
            any |= is_counted[i] && study->is_shown[i];
        }
        if (any)
            set_platforms(study, is_counted, link);
        else
            buffer_add(&link->message, "That would leave no platform.");
        free(is_counted);
    } else if (contender->entries[platform].outcome) {
        const Run *run = contender->entries[platform].outcome->run;
        link_open(link, run_has(run, WORK_KIND) ? "roofline" : "summary");
        link_add_run(link, run->id);
    } else {
        buffer_add(&link->message, "There is no run behind this cell.");
    }
}

void portability_describe_entry(const Study *study, const Contender *row, size_t platform, Buffer *out) {
    const Entry *entry = &row->entries[platform];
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

static void describe_score(const Study *study, const Contender *row, Buffer *out) {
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

void portability_explain_score(const Study *study, const Contender *row, Buffer *out) {
    static const char *const formulas[BASIS_COUNT] = {
        "roofline efficiency = rate / min(peak rate, bandwidth x intensity)",
        "architectural efficiency = rate / the platform's peak",
        "application efficiency = result / best result, or best / result where lower is better",
        "The table does not say what its efficiencies are fractions of."};
    describe_score(study, row, out);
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
        portability_describe_entry(study, row, i, out);
    }
}

static size_t platform_at(const Shown *shown, Spot spot) {
    const size_t index = spot.column - AT_PLATFORMS;
    return spot.column >= AT_PLATFORMS && index < shown->platforms.count ? shown->platforms.items[index] : NO_INDEX;
}

static void follow(const void *context, Spot spot, Link *link) {
    const Shown *shown = context;
    portability_follow(shown->study, spot.row, platform_at(shown, spot), link);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Shown *shown = context;
    const Contender *row = &shown->study->rows.items[spot.row];
    if (platform_at(shown, spot) == NO_INDEX)
        describe_score(shown->study, row, out);
    else
        portability_describe_entry(shown->study, row, platform_at(shown, spot), out);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Shown *shown = context;
    portability_explain_score(shown->study, &shown->study->rows.items[spot.row], out);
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

static void add_fixed(Table *table, double value) {
    table_number(table, value)->text = isnan(value) ? NULL : arena_text(table->arena, number_fixed(value, 3).text);
}

static void add_row(Table *table, const Shown *shown, const Contender *row) {
    static const Style tier_styles[] = {ROLE_PLAIN, ROLE_BAD, ROLE_WARNING, ROLE_GOOD};
    const Study *study = shown->study;
    table_row(table, hash_of_text(arena_format(table->arena, "%s\n%s", row->app, row->name)));
    table_text(table, row->app);
    table_text(table, *row->name ? row->name : REGION_ALL);
    table_number(table, row->score.pp)->style = heat_of(row->score.pp) | STYLE_BOLD;
    Cell *tier = table_number(table, row->tier ? (double)row->tier : NAN);
    tier->text = tier_names[row->tier];
    tier->style = tier_styles[row->tier];
    add_fixed(table, row->score.stddev_over_mean);
    add_fixed(table, row->score.min_over_max);
    table_number(table, row->score.pp_supported);
    for (size_t i = 0; i < shown->platforms.count; i++) {
        const double efficiency = row->entries[shown->platforms.items[i]].efficiency;
        Cell *cell = table_number(table, efficiency);
        cell->style = efficiency > 0 && study->is_counted[shown->platforms.items[i]] ? heat_of(efficiency) : ROLE_DIM;
        if (efficiency == 0)
            cell->text = "X";
        else if (efficiency > 1 + 1e-9)
            cell->text = arena_format(table->arena, "%.1f!", 100 * efficiency);
    }
}

Block *portability_add_table(Build *build, const Study *study) {
    Shown *shown = ARENA_NEW(build->arena, Shown, 1);
    bool has_gaps = false, has_tiers = false;
    for (size_t i = 0; i < study->rows.count; i++) {
        has_gaps |= study->rows.items[i].score.supported < study->counted;
        has_tiers |= study->rows.items[i].tier != TIER_NONE;
    }
    const Column columns[] = {
        [AT_APP] = {"app", .flags = study->apps.count > 1 ? 0 : COLUMN_EXPORT_ONLY},
        [AT_KERNEL] = {"kernel", NULL, FORMAT_NAME, COLUMN_LABEL},
        [AT_PP] = {"pp", "PP\n%", FORMAT_PERCENT},
        [AT_TIER] = {"cluster", NULL, FORMAT_INTEGER, has_tiers ? 0 : COLUMN_EXPORT_ONLY},
        [AT_SPREAD] = {"stddev_over_mean", "sd/\nmean", FORMAT_REAL, COLUMN_ASCENDING},
        [AT_RATIO] = {"min_over_max", "min/\nmax", FORMAT_REAL},
        [AT_SUPPORTED] = {"pp_supported", "PP if\nit runs", FORMAT_PERCENT, has_gaps ? 0 : COLUMN_EXPORT_ONLY},
        {0}};
    Table *table = table_new(build->page, columns);
    shown->study = study;
    for (size_t i = 0; i < study->platforms.count; i++) {
        const char *name = study->platforms.items[i];
        if (!study->is_shown[i])
            continue;
        ARENA_PUSH(build->arena, &shown->platforms, i);
        table_add_column(table, &(Column){name, title_of(name, study->is_counted[i], build->arena), FORMAT_PERCENT});
    }
    for (size_t i = 0; i < study->rows.count; i++)
        add_row(table, shown, &study->rows.items[i]);
    for (size_t i = HEAT_BANDS; i-- > 0;)
        table_add_legend(table, arena_format(build->arena, i ? " %zu+ " : " <20 ", 100 * i / HEAT_BANDS), i ? "" : "%",
                         heat_of(((double)i + 0.5) / HEAT_BANDS));
    if (has_gaps)
        table_add_legend(table, "X", "unsupported", ROLE_DIM);
    if (shown->platforms.count > study->counted)
        table_add_legend(table, "( )", "left out", ROLE_DIM);
    table->sort = "pp";
    table->has_cell_cursor = true;
    table->block->context = shown;
    table->block->link = follow;
    table->block->detail = describe;
    table->block->explain = explain;
    return table->block;
}

void portability_add_data(Build *build, const StudyList *studies) {
    const Column columns[] = {{"app"},
                              {"kernel"},
                              {"pp", NULL, FORMAT_REAL},
                              {"stddev_over_mean", NULL, FORMAT_REAL, COLUMN_ASCENDING},
                              {"min_over_max", NULL, FORMAT_REAL},
                              {"cluster"},
                              {"pp_supported", NULL, FORMAT_REAL},
                              {"platforms", NULL, FORMAT_INTEGER},
                              {"supported", NULL, FORMAT_INTEGER},
                              {"efficiency"},
                              {0}};
    Table *table = table_new_data(build->page, columns);
    Names platforms = {0};
    for (const Study *study = studies->items; study < studies->items + studies->count; study++)
        for (size_t i = 0; i < study->platforms.count; i++)
            if (study->is_counted[i])
                names_add(&platforms, build->arena, study->platforms.items[i]);
    for (size_t i = 0; i < platforms.count; i++)
        table_add_column(table, &(Column){arena_format(build->arena, "on %s", platforms.items[i]), NULL, FORMAT_REAL});
    for (const Study *study = studies->items; study < studies->items + studies->count; study++) {
        for (const Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++) {
            table_row(table, table->rows.count);
            table_text(table, row->app);
            table_text(table, *row->name ? row->name : REGION_ALL);
            table_number(table, row->score.pp);
            table_number(table, row->score.stddev_over_mean);
            table_number(table, row->score.min_over_max);
            table_text(table, tier_names[row->tier]);
            table_number(table, row->score.pp_supported);
            table_number(table, study->is_reported ? NAN : (double)study->counted);
            table_number(table, study->is_reported ? NAN : (double)row->score.supported);
            table_text(table, study->is_reported ? "reported" : portability_basis_name(study->basis));
            for (size_t i = 0; i < platforms.count; i++) {
                const size_t own = names_find(&study->platforms, platforms.items[i]);
                table_number(table, own == NO_INDEX ? NAN : row->entries[own].efficiency);
            }
        }
    }
}

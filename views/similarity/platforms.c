#include "analysis/studies/similarity/platforms.h"
#include "base/hash.h"
#include "views/similarity/wording.h"
#include "views/widgets/prose.h"

// A row on the screen is an application's means, by machine.
GETTER(joined_mean, PlatformMean, wording_angle_cell(column->context, item->joined_mean, arena))
GETTER(machine_mean, PlatformMean, wording_angle_cell(column->context, item[column->at].mean, arena))
GETTER(machine_difference, PlatformMean, cell_number(item[column->at].difference))

static const Column data_columns[] = {
    {"app", MEMBER(PlatformMean, app)},
    {"machine", MEMBER(PlatformMean, machine)},
    {"mean", .format = FORMAT_DECIMAL, MEMBER(PlatformMean, mean)},
    {"joined_mean", .format = FORMAT_DECIMAL, MEMBER(PlatformMean, joined_mean)},
    {"difference", .format = FORMAT_PERCENT, MEMBER(PlatformMean, difference)},
    {0},
};

static void state_finding(Build *build, const PlatformStudy *study) {
    if (study->outlier == NO_INDEX) {
        page_finding(build->page,
                     "No two applications have an angle here: that needs two shared events, not all zero.");
        return;
    }
    Buffer text = {0};
    if (study->machines.count == 1)
        buffer_format(&text, "With only one machine in scope (%s), nothing is joined; ", study->machines.items[0].name);
    else if (study->leader != NO_INDEX)
        buffer_format(&text, "The joined angles follow %s most closely (mean difference %.1f%%); ",
                      study->machines.items[study->leader].name, 100 * study->machines.items[study->leader].mean_size);
    page_finding(build->page, "%s%s is farthest from the others (mean %.1f deg).",
                 buffer_into_arena(&text, build->arena), study->apps.items[study->outlier].name,
                 study->apps.items[study->outlier].on->joined_mean);
}

// The columns are the application, its joined mean, and two for each machine.
static size_t machine_at(Spot spot) {
    return spot.column < 2 ? NO_INDEX : spot.column / 2 - 1;
}

static void open_heatmap(const void *context, Spot spot, Link *link) {
    const PlatformStudy *study = context;
    if (machine_at(spot) == NO_INDEX) {
        link_open_here(link);
        link_set(link, "heatmap", "");
        link_set(link, "sort", NULL);
        link_set(link, "filter", NULL);
        return;
    }
    settings_open(link, "angles", false);
    for (size_t i = 0; i < study->apps.count; i++)
        settings_link_runs(link, study->apps.items[i].on[machine_at(spot)].print);
}

static void describe_app(const void *context, Spot spot, Buffer *out) {
    const PlatformStudy *study = context;
    buffer_format(out, "%s: mean angle %s joined", study->apps.items[spot.row].name,
                  number_real(study->apps.items[spot.row].on->joined_mean).text);
    for (size_t i = 0; i < study->machines.count; i++)
        buffer_format(out, ", %s on %s", number_real(study->apps.items[spot.row].on[i].mean).text,
                      study->machines.items[i].name);
}

static void explain_app(const void *context, Spot spot, Buffer *out) {
    buffer_add(out, "joined vector = the application's rates on each machine, end to end\n"
                    "mean angle = the mean of its angles to all other applications, in degrees\n"
                    "difference = (joined mean - machine's mean) / machine's mean\n\n");
    describe_app(context, spot, out);
}

static void add_means(Build *build, const PlatformStudy *study) {
    const size_t machines = study->machines.count > 1 ? study->machines.count : 0;
    const Column first[] = {{"app", .flags = COLUMN_LABEL, MEMBER(PlatformMean, app)},
                            {"joined_mean", machines ? "joined\nmean deg" : "mean deg", FORMAT_DECIMAL,
                             .get = joined_mean, .context = study->set},
                            {0}};
    Table *table = table_new(build->page, first);
    for (size_t i = 0; i < machines; i++) {
        const char *name = study->machines.items[i].name;
        table_add_column(table, &(Column){arena_format(build->arena, "mean:%s", name),
                                          arena_format(build->arena, "%s\nmean deg", name), FORMAT_DECIMAL,
                                          .get = machine_mean, .at = i, .context = study->set});
        table_add_column(table, &(Column){arena_format(build->arena, "difference:%s", name),
                                          arena_format(build->arena, "%% diff.\nfrom %s", name), FORMAT_PERCENT,
                                          .get = machine_difference, .at = i});
    }
    Table *data = table_new_data(build->page, data_columns);
    for (const JoinedApp *app = study->apps.items; app < study->apps.items + study->apps.count; app++) {
        table_add(table, hash_of_text(app->name), app->on);
        for (size_t i = 0; i < study->machines.count; i++)
            table_add(data, data->rows.count, &app->on[i]);
    }
    wording_add_legend(table, study->set);
    table->has_cell_cursor = true;
    table->block->context = study;
    table->block->link = open_heatmap;
    table->block->detail = describe_app;
    table->block->explain = explain_app;
}

static void add_totals(Build *build, const PlatformStudy *study) {
    Prose *prose = prose_new(build->page);
    for (size_t i = 0; i < study->machines.count; i++) {
        const JoinedMachine *machine = &study->machines.items[i];
        if (isnan(machine->total))
            prose_add(prose, machine->name, "%zu events, which give no difference", machine->columns.count);
        else
            prose_add(prose, machine->name, "%zu events, %.0f%% of the squared norm; differences total %+.1f%%",
                      machine->columns.count, 100 * machine->weight, 100 * machine->total);
    }
}

static void fill_window(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = platforms_angle(context, row, first_column + i, NO_INDEX).degrees;
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const PlatformStudy *study = context;
    buffer_format(out, "%s x %s: %s deg joined", study->apps.items[spot.row].name, study->apps.items[spot.column].name,
                  number_real(platforms_angle(study, spot.row, spot.column, NO_INDEX).degrees).text);
    for (size_t i = 0; i < study->machines.count; i++)
        buffer_format(out, ", %s on %s", number_real(platforms_angle(study, spot.row, spot.column, i).degrees).text,
                      study->machines.items[i].name);
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    const Angle angle = platforms_angle(context, spot.row, spot.column, NO_INDEX);
    buffer_format(out,
                  "angle = acos(a.b / (|a| |b|)), where a and b are the rates on each machine, end to end\n\n"
                  "|a| = %s, |b| = %s, a.b = %s over %zu events\n",
                  number_real(angle.left_norm).text, number_real(angle.right_norm).text, number_real(angle.dot).text,
                  angle.shared);
    describe_cell(context, spot, out);
}

static void open_widest_pair(const void *context, Spot spot, Link *link) {
    const PlatformStudy *study = context;
    size_t machine = NO_INDEX;
    double widest = -1;
    for (size_t i = 0; spot.row != spot.column && i < study->machines.count; i++) {
        const double degrees = platforms_angle(study, spot.row, spot.column, i).degrees;
        machine = degrees > widest ? i : machine;
        widest = fmax(widest, degrees);
    }
    if (machine == NO_INDEX)
        buffer_add(&link->message, "No machine has an angle between two applications for this cell.");
    else
        settings_link_pair(link, &(Comparison){study->set, study->apps.items[spot.row].on[machine].print,
                                               study->apps.items[spot.column].on[machine].print, study->set->group});
}

static void add_heatmap(Build *build, const PlatformStudy *study) {
    const size_t count = study->apps.count;
    const char **labels = ARENA_NEW(build->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = study->apps.items[i].name;
    Matrix *matrix = wording_heatmap(build->page, study->set, "app", labels, count);
    matrix->fill = fill_window;
    matrix->block->context = study;
    matrix->block->link = open_widest_pair;
    matrix->block->detail = describe_cell;
    matrix->block->explain = explain_cell;
}

static bool build_platforms(Build *build) {
    const FingerprintSet *set = settings_load(build);
    PlatformStudy *study = ARENA_NEW(build->arena, PlatformStudy, 1);
    if (!set || !platforms_study(build->analysis, set, study))
        return false;
    wording_state_context(build->page, set, NULL);
    state_finding(build, study);
    settings_step_tree(build->page, set, true);
    if (study->machines.count == 1)
        page_note(build->page, "To join machines, import each one's runs with --set machine=NAME.");
    if (options_given(build->options, "heatmap")) {
        add_heatmap(build, study);
        return true;
    }
    add_means(build, study);
    if (study->machines.count > 1)
        add_totals(build, study);
    return true;
}

const View platforms_view = {
    .name = "platforms",
    .summary = "the angles across machines, and which machine they follow",
    .manual = "Joins each application's fingerprints from all machines in scope, end to end; the machines may count "
              "different events. It lists each application's mean angle to all others, joined and on each machine, and "
              "how far the joined mean differs from each machine's, as in Table 10 of the ECP report. The machine with "
              "the smallest differences dominates the joined vectors.\n\n"
              "Runs are matched by the application's name. One that is missing on a machine is left out and named. Of "
              "several fingerprints of an application on one machine the newest is used, and simulated ones only if "
              "none is measured. It takes up to 2000 fingerprints. CSV and JSON have one row for each application and "
              "machine, with the difference as a fraction.",
    SIMILARITY_VIEW,
    .options =
        (const Option[]){{"heatmap", OPTION_FLAG, .help = "show the angles between the joined vectors", .key = 'v'},
                         {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "open",
                               "open this column's heatmap; there, the pair on the machine where it differs most"},
                              {0}},
    .steps = "group",
    .build = build_platforms,
};

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "store/datasets/steps.h"
#include "views/domain/io/study.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

static const char *const axis_names[IO_AXIS_COUNT] = {"step", "cumulative", "rank", "level", "fit"};

static void state_growth(Page *page, const IoStudy *study) {
    const Growth *growth = &study->growth;
    const size_t count = study->dumps.count;
    const char *trend = growth->factor > 1 ? "grows" : "shrinks";
    if (count == 0)
        page_finding(page, "No %s has a dump, so there is no growth to fit.", study->step_word);
    else if (count == 1)
        page_finding(page, "The one dump holds %s; a growth factor needs two.",
                     number_bytes(study->dumps.items[0]->bytes).text);
    else if (count == 2)
        page_finding(page, "The second dump is %.6f times the first; two are too few to judge a fit.", growth->factor);
    else if (io_is_poor(study))
        page_finding(page, "One factor describes the output badly: the best, %.6f a dump, is %s off at %s %.0f.",
                     growth->factor, number_percent(growth->worst).text, study->step_word,
                     study->dumps.items[growth->worst_at]->key);
    else if (fabs(growth->factor - 1) < 5e-7)
        page_finding(page, "Output stays at %s over %zu dumps, within %s.", number_bytes(growth->first).text, count,
                     number_percent(growth->worst).text);
    else
        page_finding(page, "Output %s by a factor of %.6f a dump; the fit is within %s of all %zu.", trend,
                     growth->factor, number_percent(growth->worst).text, count);
}

static void state_finding(Page *page, const IoStudy *study) {
    const IoSum *whole = &study->whole, *last = &study->steps.items[study->steps.count - 1], *most = NULL;
    for (size_t i = 0; i < study->levels.count; i++)
        most = !most || study->levels.items[i].bytes > most->bytes ? &study->levels.items[i] : most;
    if (study->axis == IO_STEP || study->axis == IO_FIT)
        state_growth(page, study);
    else if (study->axis == IO_CUMULATIVE)
        page_finding(page, "%s wrote %s%s in %zu %s%s, %s of it metadata.", study->run->label,
                     whole->has_unknown ? "at least " : "", number_bytes(last->cumulative).text, study->steps.count,
                     study->step_word, text_plural(study->steps.count),
                     whole->metadata > 0 ? number_percent(whole->metadata / last->cumulative).text : "none");
    else if (whole->bytes == 0 || (!most && isnan(whole->imbalance)))
        page_finding(page, "The imbalance is unknown, since sizes are missing.");
    else if (most)
        page_finding(
            page, "Level %.0f holds %s of the data%s.", most->key, number_percent(most->bytes / whole->bytes).text,
            isnan(most->imbalance)
                ? ""
                : arena_format(&page->arena, ", and its busiest rank writes %.2f times the mean", most->imbalance));
    else if (whole->imbalance < 1.005)
        page_finding(page, "The data is spread evenly, at %s a rank.", number_bytes(whole->largest).text);
    else
        page_finding(page, "Rank %.0f writes most, %s or %.2f times the mean; %.0f of %zu ranks write.", whole->busiest,
                     number_bytes(whole->largest).text, whole->imbalance, whole->writers, study->rank_count);
}

static void hop(const void *context, Spot spot, Link *link) {
    (void)spot;
    selection_link(&((const IoStudy *)context)->selection, link, NULL, 0);
}

static void add_fit(Page *page, const IoStudy *study) {
    const Growth *growth = &study->growth;
    Prose *prose = prose_new(page);
    prose->block->context = study;
    prose->block->link = hop;
    if (study->axis == IO_FIT && study->dumps.count > 1)
        prose_add(
            prose, "", "From %s, times %.6f%s a dump, which is %.6f for each %s%s.", number_bytes(growth->first).text,
            growth->factor, isnan(growth->error) ? "" : arena_format(&page->arena, " +- %.6f", growth->factor_error),
            study->step_factor, study->step_word,
            isnan(growth->error) ? ""
                                 : arena_format(&page->arena, "; RMS error %s", number_percent(growth->error).text));
    ProseEntry *command = prose_add(prose, "", "%s", study->macsio);
    command->style = ROLE_ACCENT;
    command->is_command = true;
    if (study->axis != IO_FIT)
        return;
    static const Column columns[] = {{"dumps", NULL, FORMAT_INTEGER},
                                     {"first_bytes", NULL, FORMAT_BYTES},
                                     {"growth", NULL, FORMAT_REAL},
                                     {"growth_error", NULL, FORMAT_REAL},
                                     {"growth_per_step", NULL, FORMAT_REAL},
                                     {"rms_error", NULL, FORMAT_PERCENT},
                                     {"worst_error", NULL, FORMAT_PERCENT},
                                     {"macsio"},
                                     {0}};
    const double values[] = {(double)study->dumps.count, growth->first, growth->factor, growth->factor_error,
                             study->step_factor,         growth->error, growth->worst};
    Table *data = table_new_data(page, columns);
    table_row(data, 0);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        table_number(data, values[i]);
    table_text(data, study->macsio);
}

static void add_notes(Build *build, const IoStudy *study) {
    Page *page = build->page;
    if (study->selection.count && study->has_ranks && study->whole.bytes > 0)
        page_note(page, "The selection, %s, wrote %s of the data.", selection_words(&study->selection, build->arena),
                  number_percent(study->whole.selected / study->whole.bytes).text);
    if (study->run->ranks == 0)
        page_note(page, "The number of ranks is taken as %zu; `perfkin set %" PRId64 " ranks=N` corrects it.",
                  MAX_OF(study->rank_count, 1), study->run->id);
    if (study->axis == IO_FIT && study->macsio)
        page_note(page, "MACSio gives all ranks equal parts, and its file format adds to them; check its first dump.");
    if (study->axis == IO_FIT && study->dumps.count > 1 && isnan(study->gap_s))
        page_note(page, "The time between dumps is unknown; give it with --compute-time.");
    analysis_note_runs(build->analysis, study->run, 1, OUTPUT_KIND);
    analysis_note_runs(build->analysis, study->run, 1, "io");
}

static bool has_axis(const IoStudy *study, IoAxis axis) {
    return axis == IO_RANK ? study->has_ranks : axis != IO_LEVEL || study->level_count > 0;
}

static bool build_io(Build *build) {
    Page *page = build->page;
    IoAxis axis = IO_STEP;
    while (axis < IO_FIT && !options_is(build->options, "by", axis_names[axis]))
        axis++;
    const IoStudy *study = io_study(build, axis);
    if (!study)
        return false;
    if (!has_axis(study, axis))
        return error_set(build->error, "run %" PRId64 " does not tell its bytes by %s; use --by step", study->run->id,
                         axis_names[axis]);
    for (IoAxis other = 0; other < IO_AXIS_COUNT; other++)
        if (has_axis(study, other))
            page_add_step(page, "by", axis_names[other]);
    page_context(page, "%s, run %" PRId64 ", %s%s%s", study->run->label, study->run->id,
                 axis == IO_FIT || axis == IO_CUMULATIVE ? "" : "by ", axis_names[axis],
                 isnan(study->step) ? "" : arena_format(build->arena, " in %s %.0f", study->step_word, study->step));
    io_add_plot(page, study);
    if (study->macsio && (axis == IO_STEP || axis == IO_FIT))
        add_fit(page, study);
    const Block *fit = page->data;
    io_add_table(page, study);
    page->data = fit ? fit : page->data;
    state_finding(page, study);
    add_notes(build, study);
    return true;
}

static const Option io_options[] = {
    {"by", OPTION_CHOICE, "step|cumulative|rank|level|fit", "step", .help = "the axis"},
    {"least", OPTION_REAL, "BYTES", .help = "fit only the steps that wrote at least this much", .maximum = 1e21},
    {"compute-time", OPTION_REAL, "SECONDS", .help = "the time between dumps, for MACSio", .maximum = 1e9},
    {"launcher", OPTION_CHOICE, "mpirun|mpiexec|srun|jsrun", "mpirun", .help = "what starts MACSio"},
    {0},
};

const View io_view = {
    .name = "io",
    .summary = "show bytes written by step, rank and level, and imitate them with MACSio",
    .manual =
        "The output of a recorded run, of AMReX plot files or of a table, with its imbalance over the ranks and its "
        "cumulative growth. One growth factor is fitted to the dumps, which are the steps with output; in a recorded "
        "run, steps that only add to a log are none. The command below the plot makes MACSio write the same amounts. "
        "--step limits the ranks and levels to one step. Selected ranks get a series and a column of their own.\n\n"
        "CSV starts with step, rank or level, then bytes (without metadata), selected_bytes, imbalance, writers and "
        "metadata_bytes. Steps add cumulative_bytes, fitted_bytes, error, growth and macsio; ranks and levels add "
        "share; and level_N_bytes follow. With --by fit it is one row: dumps, first_bytes, growth, growth_error, "
        "growth_per_step, rms_error, worst_error and macsio.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = OUTPUT_KIND " " STEPS_KIND,
    .lack = "bytes written by step; record with step markers or --interval, or import AMReX plot files or a table",
    .options = io_options,
    .shared_options = selection_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "the ranks, of the step under the cursor if any; or a rank's steps"},
                              SELECTION_KEYS,
                              {0}},
    .steps = "axis",
    .build = build_io,
};

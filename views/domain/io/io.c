#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "views/domain/io/io.h"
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
    else if (growth->error > IO_POOR_ERROR || growth->worst > IO_POOR_WORST)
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
    for (size_t i = 0; study->choice.axis == IO_LEVEL && i < study->sums.count; i++)
        most = !most || study->sums.items[i].bytes > most->bytes ? &study->sums.items[i] : most;
    if (study->choice.axis == IO_STEP || study->choice.axis == IO_FIT)
        state_growth(page, study);
    else if (study->choice.axis == IO_CUMULATIVE)
        page_finding(page, "%s wrote %s%s in %zu %s%s%s.", study->run->label, whole->has_unknown ? "at least " : "",
                     number_bytes(last->cumulative).text, study->steps.count, study->step_word,
                     text_plural(study->steps.count),
                     whole->metadata > 0 ? arena_format(&page->arena, ", %s of it metadata",
                                                        number_percent(whole->metadata / last->cumulative).text)
                                         : "");
    else if (whole->bytes == 0 || (!most && isnan(whole->imbalance)))
        page_finding(page, "The imbalance is unknown, since %s.",
                     study->shares_files ? "the ranks seem to share files" : "sizes are missing");
    else if (most)
        page_finding(
            page, "Level %.0f holds %s of the data%s.", most->key, number_percent(most->share).text,
            isnan(most->imbalance)
                ? ""
                : arena_format(&page->arena, ", and its busiest rank writes %.2f times the mean", most->imbalance));
    else if (whole->imbalance < 1.005)
        page_finding(page, "The data is spread evenly, at %s a rank.", number_bytes(whole->largest).text);
    else if (whole->writers == 1)
        page_finding(page, "Rank %.0f alone writes all %s; the other ranks write nothing.", whole->busiest,
                     number_bytes(whole->largest).text);
    else
        page_finding(page, "Rank %.0f writes most, %s or %.2f times the mean; %.0f of %zu ranks write.", whole->busiest,
                     number_bytes(whole->largest).text, whole->imbalance, whole->writers, study->rank_count);
}

static void add_fit(Page *page, const IoStudy *study, const Selection *selection) {
    const Growth *growth = &study->growth;
    Prose *prose = prose_new(page);
    prose->block->context = selection;
    prose->block->link = selection_follow;
    if (study->choice.axis == IO_FIT && study->dumps.count > 1)
        prose_add(
            prose, "", "From %s, times %.6f%s a dump, which is %.6f for each %s%s.", number_bytes(growth->first).text,
            growth->factor, isnan(growth->error) ? "" : arena_format(&page->arena, " +- %.6f", growth->factor_error),
            study->step_factor, study->step_word,
            isnan(growth->error) ? ""
                                 : arena_format(&page->arena, "; RMS error %s", number_percent(growth->error).text));
    ProseEntry *command = prose_add(prose, "", "%s", study->macsio);
    command->style = ROLE_ACCENT;
    command->is_command = true;
    if (study->choice.axis != IO_FIT)
        return;
    static const Column columns[] = {{"dumps", NULL, FORMAT_INTEGER, MEMBER(IoStudy, dumps.count)},
                                     {"first_bytes", NULL, FORMAT_BYTES, MEMBER(IoStudy, growth.first)},
                                     {"growth", NULL, FORMAT_REAL, MEMBER(IoStudy, growth.factor)},
                                     {"growth_error", NULL, FORMAT_REAL, MEMBER(IoStudy, growth.factor_error)},
                                     {"growth_per_step", NULL, FORMAT_REAL, MEMBER(IoStudy, step_factor)},
                                     {"rms_error", NULL, FORMAT_PERCENT, MEMBER(IoStudy, growth.error)},
                                     {"worst_error", NULL, FORMAT_PERCENT, MEMBER(IoStudy, growth.worst)},
                                     {"macsio", MEMBER(IoStudy, macsio)},
                                     {0}};
    table_add(table_new_data(page, columns), 0, study);
}

static void add_notes(Build *build, const IoStudy *study, const Selection *selection) {
    Page *page = build->page;
    if (selection->count && study->has_ranks && study->whole.bytes > 0)
        page_note(page, "The selection, %s, wrote %s of the data.", selection_words(selection, build->arena),
                  number_percent(study->whole.selected / study->whole.bytes).text);
    if (study->run->ranks == 0)
        page_note(page, "The number of ranks is taken as %zu; `perfkin set %" PRId64 " ranks=N` corrects it.",
                  MAX_OF(study->rank_count, 1), study->run->id);
    if (study->choice.axis == IO_FIT && study->macsio)
        page_note(page, "MACSio gives all ranks equal parts, and its file format adds to them; check its first dump.");
    if (study->choice.axis == IO_FIT && study->dumps.count > 1 && isnan(study->gap_s))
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
    IoChoice choice = {axis,
                       NAN,
                       NULL,
                       options_number(build->options, "least"),
                       options_number(build->options, "compute-time"),
                       options_text(build->options, "launcher")};
    const char *step = options_text(build->options, "step");
    if (step && !text_equal(step, "all") && !number_parse(step, &choice.step))
        return error_usage(build->error, "--step takes the number of a step, or all");
    IoStudy *study = output_growth_read(build->analysis, build->runs.items);
    Selection *selection = ARENA_NEW(build->arena, Selection, 1);
    if (!selection_read(build, study->rank_count, selection))
        return false;
    choice.is_selected = selection->count ? selection->is_selected : NULL;
    if (!output_growth_fit(build->analysis, study, choice))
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
    io_add_plot(page, study, selection);
    if (study->macsio && (axis == IO_STEP || axis == IO_FIT))
        add_fit(page, study, selection);
    const Block *table = io_add_table(page, study, selection);
    page->data = page->data ? page->data : table;
    state_finding(page, study);
    add_notes(build, study, selection);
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

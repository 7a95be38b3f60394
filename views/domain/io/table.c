// The table of each axis of the io view, and what its rows and the plot's points answer.
#include "views/widgets/table.h"

#include <math.h>

#include "views/domain/io/study.h"

void io_detail(const IoStudy *study, const IoSum *sum, Buffer *out) {
    buffer_format(out, "%s %.0f: %s%s of data", io_key_word(study), sum->key, sum->has_unknown ? "at least " : "",
                  number_bytes(sum->bytes).text);
    if (sum->metadata > 0)
        buffer_format(out, ", %s of metadata", number_bytes(sum->metadata).text);
    if (sum->writers > 1)
        buffer_format(out, "; most from rank %.0f, %s", sum->busiest, number_bytes(sum->largest).text);
    else if (sum->writers == 1)
        buffer_format(out, "; all from rank %.0f", sum->busiest);
}

static void explain_fit(const IoStudy *study, const IoSum *sum, Buffer *out) {
    const Growth *growth = &study->growth;
    buffer_format(out,
                  "\n\nfit = first * growth ^ (dumps before) = %s * %.6f ^ n = %s here. Least squares on the "
                  "logarithms of the %zu dumps gives both numbers; metadata and steps without a dump are left out.",
                  number_bytes(growth->first).text, growth->factor, number_bytes(sum->fitted).text, study->dumps.count);
    if (!isnan(growth->error))
        buffer_format(out,
                      "\n\nerror = fit / data - 1 = %s here. Its root mean square is %s and its largest %s; past %s "
                      "or %s, one factor describes the output badly.",
                      number_percent(sum->fitted / sum->bytes - 1).text, number_percent(growth->error).text,
                      number_percent(growth->worst).text, number_percent(IO_POOR_ERROR).text,
                      number_percent(IO_POOR_WORST).text);
    buffer_add(out, "\n\nMACSio's part_size is the first fitted dump over the ranks, meta_size the mean metadata of a "
                    "dump, and the number after MIF the most ranks that wrote in one.");
}

void io_explain(const IoStudy *study, const IoSum *sum, Buffer *out) {
    io_detail(study, sum, out);
    buffer_add(out, ".");
    const IoSum *spread = study->axis == IO_RANK ? &study->whole : sum;
    if (!isnan(spread->imbalance))
        buffer_format(out, "\n\nimbalance = largest / mean over all %zu ranks = %s / %s = %.2f; 1 is even.",
                      study->rank_count, number_bytes(spread->largest).text,
                      number_bytes(spread->largest / spread->imbalance).text, spread->imbalance);
    if (io_sums(study) == &study->steps)
        buffer_format(out, "\n\ncumulative = data and metadata up to here = %s.", number_bytes(sum->cumulative).text);
    else if (study->whole.bytes > 0)
        buffer_format(out, "\n\nshare = %s / %s = %s.", number_bytes(sum->bytes).text,
                      number_bytes(study->whole.bytes).text, number_percent(sum->bytes / study->whole.bytes).text);
    if (!isnan(sum->fitted) && study->dumps.count > 1)
        explain_fit(study, sum, out);
}

void io_link(const IoStudy *study, const IoSum *sum, Link *link) {
    const double under_cursor = study->axis == IO_RANK ? sum->key : sum->busiest;
    const size_t rank = isnan(under_cursor) ? 0 : (size_t)under_cursor;
    if (selection_link(&study->selection, link, &rank, (size_t)(under_cursor >= 0)))
        return;
    if (study->axis == IO_RANK) {
        link_open_here(link);
        link_set(link, "by", "step");
        link_set(link, "select", number_fixed(sum->key, 0).text);
    } else if (study->has_ranks || (study->level_count && study->axis != IO_LEVEL)) {
        link_open_here(link);
        link_set(link, "by", study->has_ranks ? "rank" : "level");
        if (study->axis != IO_LEVEL)
            link_set(link, "step", number_fixed(sum->key, 0).text);
    } else {
        buffer_add(&link->message, "The bytes are not known by rank.");
    }
}

static void detail(const void *context, Spot spot, Buffer *out) {
    io_detail(context, &io_sums(context)->items[spot.row], out);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    io_explain(context, &io_sums(context)->items[spot.row], out);
}

static void follow(const void *context, Spot spot, Link *link) {
    io_link(context, &io_sums(context)->items[spot.row], link);
}

static void add_columns(Table *table, const IoStudy *study, double top) {
    const bool of_steps = io_sums(study) == &study->steps;
    const Column first[] = {
        {of_steps ? "step" : io_key_word(study), io_key_word(study), FORMAT_INTEGER, COLUMN_LABEL | COLUMN_ASCENDING},
        {"bytes", "data", FORMAT_BYTES},
        {"selected_bytes", "selected", FORMAT_BYTES, COLUMN_OPTIONAL},
        {"imbalance", NULL, FORMAT_REAL, COLUMN_OPTIONAL},
        {"writers", NULL, FORMAT_INTEGER, COLUMN_OPTIONAL},
        {"metadata_bytes", "metadata", FORMAT_BYTES, study->whole.metadata > 0 ? COLUMN_SPARE : COLUMN_EXPORT_ONLY}};
    const Column of_step[] = {
        {"cumulative_bytes", "cumulative", FORMAT_BYTES, study->axis == IO_FIT ? COLUMN_EXPORT_ONLY : COLUMN_OPTIONAL},
        {"fitted_bytes", "fit", FORMAT_BYTES, study->axis == IO_CUMULATIVE ? COLUMN_EXPORT_ONLY : COLUMN_OPTIONAL},
        {"error", "error %", FORMAT_PERCENT, study->axis == IO_CUMULATIVE ? COLUMN_EXPORT_ONLY : COLUMN_OPTIONAL},
        {"growth", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY},
        {"macsio", .flags = COLUMN_EXPORT_ONLY}};
    const Column of_part[] = {{"share", "share %", FORMAT_PERCENT},
                              {"bar", "", FORMAT_METER, COLUMN_OPTIONAL, .full = top}};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        table_add_column(table, &first[i]);
    for (size_t i = 0; i < (of_steps ? COUNT_OF(of_step) : COUNT_OF(of_part)); i++)
        table_add_column(table, of_steps ? &of_step[i] : &of_part[i]);
    for (size_t level = 0; study->axis != IO_LEVEL && level < study->level_count; level++)
        table_add_column(table, &(Column){arena_format(table->arena, "level_%zu_bytes", level),
                                          arena_format(table->arena, "level %zu", level), FORMAT_BYTES, COLUMN_SPARE});
}

static void add_row(Table *table, const IoStudy *study, const IoSum *sum) {
    const bool is_rank = study->axis == IO_RANK;
    table_row(table, (uint64_t)sum->key);
    Cell *key = table_number(table, sum->key);
    if (is_rank && selection_has(&study->selection, (size_t)sum->key)) {
        key->text = arena_format(table->arena, SELECTION_MARK_TEXT " %.0f", sum->key);
        key->style = SELECTION_STYLE;
    }
    table_number(table, sum->has_unknown && sum->bytes == 0 ? (double)NAN : sum->bytes)->style =
        sum->has_unknown ? ROLE_WARNING : ROLE_PLAIN;
    table_number(table, study->selection.count && study->has_ranks && !is_rank ? sum->selected : (double)NAN);
    table_number(table, sum->imbalance);
    table_number(table, sum->writers);
    table_number(table, sum->metadata > 0 ? sum->metadata : (double)NAN);
    if (io_sums(study) == &study->steps) {
        const double error = isnan(study->growth.error) ? (double)NAN : sum->fitted / sum->bytes - 1;
        table_number(table, sum->cumulative);
        table_number(table, study->dumps.count > 1 ? sum->fitted : (double)NAN);
        table_number(table, fabs(error) < 1e-12 ? 0 : error)->style =
            fabs(error) > IO_POOR_ERROR ? ROLE_WARNING : ROLE_PLAIN;
        table_number(table, study->growth.factor);
        table_text(table, study->macsio ? study->macsio : "");
    } else {
        table_number(table, sum->bytes / study->whole.bytes);
        table_number(table, sum->bytes)->style = look_series(0);
    }
    for (size_t level = 0; study->axis != IO_LEVEL && level < study->level_count; level++)
        table_number(table, sum->levels[level]);
}

void io_add_table(Page *page, const IoStudy *study) {
    const IoSumList *sums = io_sums(study);
    Table *table = table_new(page, NULL);
    double top = 0;
    for (size_t i = 0; i < sums->count; i++)
        top = fmax(top, sums->items[i].bytes);
    add_columns(table, study, top);
    for (size_t i = 0; i < sums->count; i++)
        add_row(table, study, &sums->items[i]);
    table->block->context = study;
    table->block->detail = detail;
    table->block->explain = explain;
    table->block->link = follow;
    page->data = table->block;
}

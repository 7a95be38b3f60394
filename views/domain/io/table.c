// The table of each axis of the io view, and what its rows and the plot's points answer.
#include "views/widgets/table.h"

#include <math.h>

#include "views/domain/io/io.h"

const char *io_key_word(const IoStudy *study) {
    return study->choice.axis == IO_RANK ? "rank" : study->choice.axis == IO_LEVEL ? "level" : study->step_word;
}

static const IoSum *sum_at(const IoBlock *block, Spot spot) {
    return block->is_plot ? block->points.items[spot.column] : &block->study->sums.items[spot.row];
}

static void detail(const void *context, Spot spot, Buffer *out) {
    const IoStudy *study = ((const IoBlock *)context)->study;
    const IoSum *sum = sum_at(context, spot);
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
                      number_percent(sum->error).text, number_percent(growth->error).text,
                      number_percent(growth->worst).text, number_percent(IO_POOR_ERROR).text,
                      number_percent(IO_POOR_WORST).text);
    buffer_add(out, "\n\nMACSio's part_size is the first fitted dump over the ranks, meta_size the mean metadata of a "
                    "dump, and the number after MIF the most ranks that wrote in one.");
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const IoStudy *study = ((const IoBlock *)context)->study;
    const IoSum *sum = sum_at(context, spot);
    detail(context, spot, out);
    buffer_add(out, ".");
    const IoSum *spread = study->choice.axis == IO_RANK ? &study->whole : sum;
    if (!isnan(spread->imbalance))
        buffer_format(out, "\n\nimbalance = largest / mean over all %zu ranks = %s / %s = %.2f; 1 is even.",
                      study->rank_count, number_bytes(spread->largest).text,
                      number_bytes(spread->largest / spread->imbalance).text, spread->imbalance);
    if (output_growth_is_by_step(study))
        buffer_format(out, "\n\ncumulative = data and metadata up to here = %s.", number_bytes(sum->cumulative).text);
    else if (study->whole.bytes > 0)
        buffer_format(out, "\n\nshare = %s / %s = %s.", number_bytes(sum->bytes).text,
                      number_bytes(study->whole.bytes).text, number_percent(sum->share).text);
    if (!isnan(sum->fitted) && study->dumps.count > 1)
        explain_fit(study, sum, out);
}

static void follow(const void *context, Spot spot, Link *link) {
    const IoBlock *block = context;
    const IoStudy *study = block->study;
    const IoSum *sum = sum_at(block, spot);
    const double under_cursor = study->choice.axis == IO_RANK ? sum->key : sum->busiest;
    const size_t rank = isnan(under_cursor) ? 0 : (size_t)under_cursor;
    if (selection_link(block->selection, link, &rank, (size_t)(under_cursor >= 0)))
        return;
    if (study->choice.axis == IO_RANK) {
        link_open_here(link);
        link_set(link, "by", "step");
        link_set(link, "select", number_fixed(sum->key, 0).text);
    } else if (study->has_ranks || (study->level_count && study->choice.axis != IO_LEVEL)) {
        link_open_here(link);
        link_set(link, "by", study->has_ranks ? "rank" : "level");
        if (study->choice.axis != IO_LEVEL)
            link_set(link, "step", number_fixed(sum->key, 0).text);
    } else {
        buffer_add(&link->message, "The bytes are not known by rank.");
    }
}

void io_attach(Block *block, const IoBlock *context) {
    *block = (Block){block->widget,  block->content,   .context = context,
                     .link = follow, .detail = detail, .explain = explain};
}

static Cell key_cell(const void *item, const Column *column, Arena *arena) {
    const IoChoice *choice = &((const IoStudy *)column->context)->choice;
    const double key = ((const IoSum *)item)->key;
    return choice->axis == IO_RANK && choice->is_selected && choice->is_selected[(size_t)key]
               ? (Cell){key, arena_format(arena, SELECTION_MARK_TEXT " %.0f", key), SELECTION_STYLE}
               : cell_number(key);
}

GETTER(growth_cell, IoSum, cell_number(((const IoStudy *)column->context)->growth.factor))
GETTER(macsio_cell, IoSum, cell_text(column->context))
GETTER(bytes_cell, IoSum,
       (Cell){item->has_unknown && item->bytes == 0 ? (double)NAN : item->bytes, NULL,
              item->has_unknown ? ROLE_WARNING : ROLE_PLAIN})
GETTER(metadata_cell, IoSum, cell_number(item->metadata > 0 ? item->metadata : (double)NAN))
GETTER(error_cell, IoSum,
       (Cell){fabs(item->error) < 1e-12 ? 0 : item->error, NULL,
              fabs(item->error) > IO_POOR_ERROR ? ROLE_WARNING : ROLE_PLAIN})
GETTER(bar_cell, IoSum, (Cell){item->bytes, NULL, look_series(0)})
GETTER(level_cell, IoSum, cell_number(item->levels[column->at]))

static void add_columns(Table *table, const IoStudy *study, double top) {
    const bool of_steps = output_growth_is_by_step(study);
    const bool has_selected = study->choice.is_selected && study->has_ranks && study->choice.axis != IO_RANK;
    const unsigned of_fit = study->choice.axis == IO_CUMULATIVE ? COLUMN_EXPORT_ONLY : COLUMN_OPTIONAL;
    const Column first[] = {{of_steps ? "step" : io_key_word(study), io_key_word(study), FORMAT_INTEGER,
                             COLUMN_LABEL | COLUMN_ASCENDING, key_cell, .context = study},
                            {"bytes", "data", FORMAT_BYTES, .get = bytes_cell},
                            {"selected_bytes", "selected", FORMAT_BYTES, COLUMN_OPTIONAL,
                             has_selected ? column_double : NULL, offsetof(IoSum, selected)},
                            {"imbalance", NULL, FORMAT_REAL, COLUMN_OPTIONAL, MEMBER(IoSum, imbalance)},
                            {"writers", NULL, FORMAT_INTEGER, COLUMN_OPTIONAL, MEMBER(IoSum, writers)},
                            {"metadata_bytes", "metadata", FORMAT_BYTES,
                             study->whole.metadata > 0 ? COLUMN_SPARE : COLUMN_EXPORT_ONLY, metadata_cell}};
    const Column of_step[] = {
        {"cumulative_bytes", "cumulative", FORMAT_BYTES,
         study->choice.axis == IO_FIT ? COLUMN_EXPORT_ONLY : COLUMN_OPTIONAL, MEMBER(IoSum, cumulative)},
        {"fitted_bytes", "fit", FORMAT_BYTES, of_fit, study->dumps.count > 1 ? column_double : NULL,
         offsetof(IoSum, fitted)},
        {"error", "error %", FORMAT_PERCENT, of_fit, isnan(study->growth.error) ? NULL : error_cell},
        {"growth", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, growth_cell, .context = study},
        {"macsio", NULL, FORMAT_TEXT, COLUMN_EXPORT_ONLY, macsio_cell, .context = study->macsio ? study->macsio : ""}};
    const Column of_part[] = {{"share", "share %", FORMAT_PERCENT, MEMBER(IoSum, share)},
                              {"bar", "", FORMAT_METER, COLUMN_OPTIONAL, bar_cell, .full = top}};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        table_add_column(table, &first[i]);
    for (size_t i = 0; i < (of_steps ? COUNT_OF(of_step) : COUNT_OF(of_part)); i++)
        table_add_column(table, of_steps ? &of_step[i] : &of_part[i]);
    for (size_t level = 0; study->choice.axis != IO_LEVEL && level < study->level_count; level++)
        table_add_column(table, &(Column){arena_format(table->arena, "level_%zu_bytes", level),
                                          arena_format(table->arena, "level %zu", level), FORMAT_BYTES, COLUMN_SPARE,
                                          level_cell, level});
}

Block *io_add_table(Page *page, const IoStudy *study, const Selection *selection) {
    const IoSumList *sums = &study->sums;
    Table *table = table_new(page, NULL);
    double top = 0;
    for (size_t i = 0; i < sums->count; i++)
        top = fmax(top, sums->items[i].bytes);
    add_columns(table, study, top);
    for (size_t i = 0; i < sums->count; i++)
        table_add(table, (uint64_t)sums->items[i].key, &sums->items[i]);
    io_attach(table->block, arena_copy(&page->arena, &(IoBlock){study, selection}, 1, sizeof(IoBlock)));
    return table->block;
}

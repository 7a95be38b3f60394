#include "views/domain/values.h"

RunPart values_part(const Options *options) {
    return (RunPart){options_text(options, "region"), options_text(options, "paradigm"), options_text(options, "step")};
}

void values_describe(Page *page, const ValueSource *source, const RankValues *values) {
    page_context(page, "%s; %s%s%s", page->context, values->metric.name, *values->when ? ", " : "", values->when);
    for (size_t i = 0; i < source->names.count; i++)
        page_add_step(page, "metric", source->names.items[i]);
}

void values_link_row(const ValueSource *source, size_t row, Link *link) {
    link_set(link, "step", row < source->steps.row_count ? number_fixed(source->steps.rows[row].first, 0).text : "all");
}

bool values_link(const ValueSource *source, Link *link) {
    if (link->key != '.' && link->key != ',')
        return false;
    const size_t count = source->steps.row_count, at = MIN_OF(source->row, count);
    if (count == 0) {
        buffer_add(&link->message, "This run has no steps; mark them with perfkin.h, or record with --interval.");
        return true;
    }
    link_change(link);
    values_link_row(source, (at + (link->key == '.' ? 1 : count)) % (count + 1), link);
    return true;
}

#include "collectors/import/importer.h"

#include "base/text.h"

#define IMPORTER(name) extern const Importer name##_importer;
#include "collectors/import/registry.def"
#undef IMPORTER

#define IMPORTER(name) &name##_importer,
const Importer *const importers[] = {
#include "collectors/import/registry.def"
    NULL};

const Importer *importer_named(const char *name) {
    const Importer *const *importer = importers;
    while (*importer && !text_equal_nocase((*importer)->name, name))
        importer++;
    return *importer;
}

Sniff importer_sniff(const Importer *importer, const Input *input) {
    if (importer->read_table)
        return sheet_sniff(input, &importer->table) ? SNIFF_YES : SNIFF_NO;
    return input->is_directory && !importer->reads_directories ? SNIFF_NO : importer->sniff(input);
}

bool importer_read(const Importer *importer, Input *input, Sink *sink, Error *error) {
    sink_distrust(sink, &input->doubts);
    if (!importer->read_table)
        return importer->read(input, sink, error);
    Sheet sheet;
    bool ok = sheet_open(&sheet, input, &importer->table);
    sheet_watch_columns(&sheet);
    ok = ok && importer->read_table(&sheet, sink, error);
    return sheet_close(&sheet, error) && ok;
}

const Importer *importer_recognise(const Input *input) {
    const Importer *best = NULL;
    Sniff confidence = SNIFF_NO;
    for (const Importer *const *importer = importers; *importer; importer++) {
        const Sniff sniff = importer_sniff(*importer, input);
        if (sniff > confidence) {
            best = *importer;
            confidence = sniff;
        }
    }
    return best;
}

void importer_add_names(Buffer *out) {
    for (const Importer *const *importer = importers; *importer; importer++)
        buffer_format(out, "%s%s", importer == importers ? "" : ", ", (*importer)->name);
}

void importer_note_open_end(const Input *input, Sink *sink, const char *topic) {
    if (!input->line_ended)
        sink_note(sink, topic, "The table ends without a line break, so its last number may be cut short.");
}

bool importer_check_rows(const Sheet *sheet, size_t row_count, Error *error) {
    return sheet_ok(sheet) &&
           (row_count || error_set(error, "no row follows the header in line %zu; check that the file is complete",
                                   sheet->header.line));
}

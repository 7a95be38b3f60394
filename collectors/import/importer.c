#include "collectors/import/importer.h"

#include <string.h>

#include "base/files.h"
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

static Names list_covered(const Importer *importer, const char *directory, Arena *arena) {
    const Names entries = importer_list(directory, arena, NULL);
    Names covered = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (importer->covers(directory, entries.items[i]))
            names_add(&covered, arena, entries.items[i]);
    return covered;
}

Sniff importer_sniff(const Importer *importer, const Input *input) {
    if (importer->read_table)
        return sheet_sniff(input, &importer->table) ? SNIFF_YES : SNIFF_NO;
    if (input->is_directory && importer->covers) {
        Arena arena = {0};
        const size_t count = list_covered(importer, input->path, &arena).count;
        arena_free(&arena);
        return count ? SNIFF_YES : SNIFF_NO;
    }
    if (importer->sniff)
        return input->is_directory && !importer->reads_directories ? SNIFF_NO : importer->sniff(input);
    const char *const *marks = importer->marks;
    return marks[0] && strstr(input->head, marks[0]) && (!marks[1] || strstr(input->head, marks[1])) ? SNIFF_YES
                                                                                                     : SNIFF_NO;
}

bool importer_read(const Importer *importer, Input *input, Sink *sink, Error *error) {
    sink_distrust(sink, &input->doubts);
    if (input->is_directory && importer->covers && importer->grouping) {
        ImportGroup group = {&input->arena, .names = list_covered(importer, input->path, &input->arena),
                             .is_directory = true};
        return importer->grouping->end(&group, sink, error);
    }
    if (!importer->read_table)
        return importer->read(input, sink, error);
    Sheet sheet;
    bool ok = sheet_open(&sheet, input, &importer->table);
    sheet_watch_columns(&sheet);
    ok = ok && importer->read_table(&sheet, sink, error) && sheet_check_rows(&sheet);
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

Names importer_list(const char *directory, Arena *arena, Error *error) {
    Words names = {0};
    Names paths = {0};
    files_list(directory, &names, error ? error : &(Error){0});
    for (size_t i = 0; i < names.count; i++)
        names_add(&paths, arena,
                  arena_format(arena, "%s%s%s", directory, text_ends(directory, "/") ? "" : "/", names.items[i]));
    words_free(&names);
    return paths;
}

bool importer_read_each(const Names *paths, bool (*read)(void *context, Input *input, Error *error), void *context,
                        Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        const char *path = paths->items[i], *previous = i ? paths->items[i - 1] : path;
        if (text_starts(path, previous) && text_equal(path + strlen(previous), ".gz"))
            continue;
        Input file;
        ok = input_open(&file, path, error) &&
             (!file.is_directory || error_set(error, "it is a directory; move it away")) && read(context, &file, error);
        input_close(&file);
        if (!ok)
            error_context(error, "%s", path);
    }
    return ok;
}

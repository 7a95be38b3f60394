// An importer is one file with one descriptor, one line in its family's registry.def, and fixtures in
// tests/fixtures/import/NAME/. One of call stacks has what it needs in stacks.h.
//
// No importer refuses a file for an impossible value, or passes over what it does not know: both go to doubts.h,
// through sheet_amount, sink_amount and doubts_unread. The sink checks what is handed to it as the file gave it.
#pragma once

#include "base/parse/input.h"
#include "base/parse/sheet.h"
#include "store/sink.h"

typedef enum {
    SNIFF_NO,
    SNIFF_MAYBE, // a general format, such as a table; it yields to any importer that says yes
    SNIFF_YES,
} Sniff;

// Several files on their way to one run.
typedef struct {
    Arena *arena;      // it lives until the import ends
    void *state;       // the importer's; NULL at first
    Names names;       // of the files, as they were given
    bool is_directory; // they are all that one directory holds
    Doubts doubts;     // those of all the files
    int ranks;         // as --into or --set expects them, or 0; `end` puts the run's own here
} ImportGroup;

// For a format whose runs come in several files, however those are given.
typedef struct {
    // Files of equal keys make one run. NULL for a file that stands alone.
    const char *(*key)(const Input *input, Arena *arena);
    // Without it, `end` opens the files by their names, and one that stands alone goes to the importer's `read`.
    bool (*add)(ImportGroup *group, Input *input, Error *error);
    // Writes the run, once all files of the command have been added.
    bool (*end)(ImportGroup *group, Sink *sink, Error *error);
} ImportGrouping;

typedef struct {
    const char *name; // for --as, and the runs' source
    const char *summary;
    const char *manual; // its section of perfkin-formats(5); a blank line starts a paragraph
    bool reads_directories;
    // Optional: whether this entry of a directory is of the format; its others are imported as usual. A directory with
    // such an entry needs no `sniff`, and with a `grouping` no `read` either.
    bool (*covers)(const char *directory, const char *entry);
    // Texts that the head must all hold, in place of `sniff`.
    const char *marks[2];
    // Judges by input->head, or for a directory by input->path. It must not move in the file.
    Sniff (*sniff)(const Input *input);
    // Streams the file's runs into the sink. An error names the place and the remedy; the caller adds the file.
    bool (*read)(Input *input, Sink *sink, Error *error);
    const ImportGrouping *grouping; // in place of `read`, or beside it
    // In place of `sniff` and `read`, for a file that is one table. The sheet comes open, and the caller closes it.
    // Columns that are never asked for are named in a note.
    SheetForm table;
    bool (*read_table)(Sheet *sheet, Sink *sink, Error *error);
} Importer;

// Ends with NULL.
extern const Importer *const importers[];

const Importer *importer_named(const char *name);
Sniff importer_sniff(const Importer *importer, const Input *input);
bool importer_read(const Importer *importer, Input *input, Sink *sink, Error *error);
// NULL if no importer claims the input.
const Importer *importer_recognise(const Input *input);
// "cubex, otf-cpt, ..."
void importer_add_names(Buffer *out);
// Gives the present run a note if the table's line last read lacks its line break.
void importer_note_open_end(const Input *input, Sink *sink, const char *topic);
// The paths of a directory's entries, in natural order; none if it cannot be listed. `error` may then be NULL.
Names importer_list(const char *directory, Arena *arena, Error *error);
// Opens each of the files in turn for `read`, but no NAME.gz beside its NAME. An error names the file.
bool importer_read_each(const Names *paths, bool (*read)(void *context, Input *input, Error *error), void *context,
                        Error *error);

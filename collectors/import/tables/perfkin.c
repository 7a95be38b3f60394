// What `perfkin export` writes: an SQLite file with the store's tables.
#include <string.h>

#include "collectors/import/importer.h"

static Sniff sniff(const Input *input) {
    static const char magic[] = "SQLite format 3", table[] = "CREATE TABLE counter_pass";
    const bool is_ours = input->head_size > sizeof magic && memcmp(input->head, magic, sizeof magic) == 0 &&
                         memmem(input->head, input->head_size, table, strlen(table));
    return is_ours ? SNIFF_YES : SNIFF_NO;
}

static bool read_export(Input *input, Sink *sink, Error *error) {
    sink_copy_file(sink, input->path);
    return sink_check(sink, error);
}

const Importer perfkin_importer = {
    .name = "perfkin",
    .summary = "whole runs, as perfkin export writes them",
    .manual = "An SQLite file with everything that the store holds of its runs. They keep their UUID, date, source and "
              "tags, and are numbered afresh. A run that the store already has is not added again. Saved scopes belong "
              "to a store and do not travel.",
    .sniff = sniff,
    .read = read_export,
};

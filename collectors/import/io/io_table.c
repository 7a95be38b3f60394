// Long and wide tables of bytes written by step, rank and refinement level.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/counters/counter_header.h"
#include "collectors/import/importer.h"
#include "collectors/import/portability/heading.h"
#include "store/datasets/output.h"

#define STEP_NAMES "step timestep time_step iteration dump plot_step output_step"
#define RANK_NAMES "rank rankid rank_id mpi_rank task proc process"
#define LEVEL_NAMES "level lev amr_level refinement_level"
#define SIZE_NAMES "bytes bytes_written written_bytes written write_bytes size output output_size data_size file_size"
#define METADATA_NAMES "metadata metadata_bytes meta"
// Tables of messages and of fields have steps, ranks and bytes too.
#define FOREIGN_NAMES "src dst source destination sender receiver from to peer messages metric value"

typedef struct {
    size_t column;
    double scale; // bytes in its unit; 0 if it names none, and NaN if that is no size
    int rank, level;
    bool is_metadata;
} SizeColumn;

typedef struct {
    Sheet *sheet;
    Arena *arena;
    Error *error;
    size_t step, rank, level;
    LIST(SizeColumn) sizes;
    Output last; // merged cells name a step once
    OutputList outputs;
} IoTable;

static double bytes_in(const char *unit) {
    return *unit && units_scale(unit, UNIT_BYTES) == 0 ? (double)NAN : units_scale(unit, UNIT_BYTES);
}

// The number in "rank 3" or "L2", or OUTPUT_UNKNOWN.
static int numbered(const char *name, const char *words) {
    const size_t start = strcspn(name, "0123456789"), digits = strspn(name + start, "0123456789");
    char word[HEADING_TEXT_SIZE];
    snprintf(word, sizeof word, "%.*s", (int)(start - (start && strchr(" _-", name[start - 1]))), name);
    return digits && digits < 10 && !name[start + digits] && sheet_is_named(word, words)
               ? (int)strtol(name + start, NULL, 10)
               : OUTPUT_UNKNOWN;
}

static bool is_size_column(const char *name, SizeColumn *size) {
    Heading heading = heading_split(name);
    *size = (SizeColumn){.scale = bytes_in(heading.unit)};
    char *suffix = strrchr(heading.stem, '_') ? strrchr(heading.stem, '_') : strrchr(heading.stem, ' ');
    if (!*heading.unit && suffix && bytes_in(suffix + 1) > 0) {
        size->scale = bytes_in(suffix + 1);
        *suffix = '\0';
    }
    const bool is_unit = bytes_in(heading.stem) > 0 && heading.stem[1];
    size->scale = size->scale == 0 && is_unit ? bytes_in(heading.stem) : size->scale;
    size->rank = numbered(heading.stem, "r " RANK_NAMES);
    size->level = numbered(heading.stem, "l " LEVEL_NAMES);
    size->is_metadata = sheet_is_named(heading.stem, METADATA_NAMES);
    return size->rank >= 0 || size->level >= 0 || size->is_metadata || is_unit ||
           sheet_is_named(heading.stem, SIZE_NAMES " data total");
}

static bool has_sizes(const SheetRow *header, bool is_insisted) {
    const bool has_parts = heading_find(header, "rank " LEVEL_NAMES) != NO_INDEX;
    bool has_size = false;
    for (size_t i = 0; i < header->count && !has_size; i++) {
        SizeColumn size;
        const char *name = header->cells[i];
        // Without a unit, `size` may be a problem's and `L1` a cache's.
        has_size = is_size_column(name, &size) &&
                   (is_insisted || size.scale > 0 || (has_parts && sheet_is_named(name, SIZE_NAMES)) ||
                    sheet_is_named(name, "bytes_written output_size file_size") || numbered(name, LEVEL_NAMES) >= 0 ||
                    numbered(name, RANK_NAMES) >= 0);
    }
    return has_size && heading_find(header, STEP_NAMES) != NO_INDEX &&
           (is_insisted || heading_find(header, FOREIGN_NAMES) == NO_INDEX);
}

static bool is_header(const Sheet *sheet) {
    return has_sizes(&sheet->header, false);
}

static bool may_be_header(const Sheet *sheet) {
    return has_sizes(&sheet->header, true);
}

static bool add_size_column(IoTable *reader, SizeColumn size) {
    const Sheet *sheet = reader->sheet;
    const char *name = sheet->header.cells[size.column];
    const double below = bytes_in(heading_unit(sheet, size.column, reader->arena));
    size.scale = below != 0 ? below : size.scale != 0 ? size.scale : 1;
    if (isnan(size.scale))
        return error_set(reader->error, "line %zu: the unit of %.80s is no size; use B, kB, MB, GB, KiB, MiB or GiB",
                         sheet->header.line, name);
    if (size.rank >= SINK_LOCATION_LIMIT || size.level >= OUTPUT_LEVEL_LIMIT)
        return error_set(reader->error, "line %zu: %.80s is past the limit of %d ranks or %d levels; renumber it",
                         sheet->header.line, name, SINK_LOCATION_LIMIT, OUTPUT_LEVEL_LIMIT);
    ARENA_PUSH(reader->arena, &reader->sizes, size);
    return true;
}

// Beside columns of ranks or levels, a plain size is their sum; and the first plain size is the one that counts.
static bool read_header(IoTable *reader) {
    const SheetRow *header = &reader->sheet->header;
    reader->step = heading_find(header, STEP_NAMES);
    reader->rank = heading_find(header, RANK_NAMES);
    reader->level = heading_find(header, LEVEL_NAMES);
    SizeColumn plain = {.column = NO_INDEX};
    Names seen = {0};
    bool is_wide = false, has_ranks = reader->rank != NO_INDEX, has_levels = reader->level != NO_INDEX;
    for (size_t i = 0; i < header->count; i++) {
        SizeColumn size;
        if (!is_size_column(header->cells[i], &size)) {
            reader->sheet->is_text[i] = true;
            continue;
        }
        size.column = i;
        if (size.rank < 0 && size.level < 0 && !size.is_metadata) {
            plain = plain.column == NO_INDEX ? size : plain;
            continue;
        }
        const size_t known = seen.count;
        const bool is_again =
            names_add(&seen, reader->arena, arena_format(reader->arena, "%d %d", size.rank, size.level)) < known;
        const bool crosses = (size.rank >= 0 && (reader->rank != NO_INDEX || (is_wide && !has_ranks))) ||
                             (size.level >= 0 && (reader->level != NO_INDEX || (is_wide && !has_levels)));
        if (is_again || crosses)
            return error_set(reader->error, "line %zu: %.80s counts bytes that another column counts too; remove one",
                             header->line, header->cells[i]);
        is_wide |= !size.is_metadata;
        has_ranks |= size.rank >= 0;
        has_levels |= size.level >= 0;
        if (!add_size_column(reader, size))
            return false;
    }
    return is_wide || plain.column == NO_INDEX || add_size_column(reader, plain);
}

// A whole number, perhaps after a word: 20, plt00020, Level_1. OUTPUT_UNKNOWN for none.
static double read_index(Sheet *sheet, size_t column, double limit) {
    const char *digits = sheet_cell(&sheet->row, column);
    while (isalpha((unsigned char)*digits) || *digits == '_' || *digits == ' ')
        digits++;
    return text_is_digits(digits) && strtod(digits, NULL) < limit
               ? strtod(digits, NULL)
               : sheet_index(sheet, column, "whole number", limit, false);
}

static bool read_row(IoTable *reader) {
    Sheet *sheet = reader->sheet;
    const size_t keys[] = {0, reader->step, reader->rank, reader->level};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (counter_header_is_total(sheet_cell(&sheet->row, keys[i])))
            return true;
    const double step = read_index(sheet, reader->step, OUTPUT_STEP_LIMIT);
    const double rank = read_index(sheet, reader->rank, SINK_LOCATION_LIMIT);
    const double level = read_index(sheet, reader->level, OUTPUT_LEVEL_LIMIT);
    if (step < 0 && (!reader->outputs.count || *sheet->row.cells[reader->step] || (rank < 0 && level < 0)))
        return sheet_fail(sheet, "the row has no step; give it in column %zu", reader->step + 1);
    reader->last = (Output){step < 0 ? reader->last.step : step, NAN, (int)rank, (int)level};
    for (const SizeColumn *size = reader->sizes.items; size < reader->sizes.items + reader->sizes.count; size++) {
        Output output = reader->last;
        output.bytes = sheet_amount(sheet, size->column) * size->scale;
        if (output.bytes >= OUTPUT_BYTE_LIMIT) {
            doubts_add(&sheet->input->doubts, DOUBT_RANGE, sheet->header.cells[size->column], sheet->row.line);
            output.bytes = NAN;
        }
        if (reader->outputs.count >= OUTPUT_ROW_LIMIT)
            return sheet_fail(sheet, "more than the limit of %d sizes; split the table by step", OUTPUT_ROW_LIMIT);
        output.rank = size->rank < 0 ? output.rank : size->rank;
        output.level = size->level < 0 ? output.level : size->level;
        output.is_metadata = size->is_metadata;
        // In a wide table, an empty cell is a file that was not written.
        if (*sheet->row.cells[size->column] || (size->rank < 0 && size->level < 0 && !size->is_metadata))
            ARENA_PUSH(reader->arena, &reader->outputs, output);
    }
    return true;
}

static bool read_table(Sheet *sheet, Sink *sink, Error *error) {
    IoTable reader = {sheet, &sheet->input->arena, error};
    bool ok = read_header(&reader);
    while (ok && input_progress(sheet->input) && sheet_next(sheet))
        ok = read_row(&reader);
    if (!ok || !sheet_check_rows(sheet))
        return false;
    if (!reader.outputs.count)
        return error_set(error, "no row has a size; check that the file is complete");
    sink_begin_run(sink, "io-table");
    output_write(sink, &reader.outputs);
    importer_note_open_end(sheet->input, sink, OUTPUT_KIND);
    sink_end_run(sink);
    return true;
}

const Importer io_table_importer = {
    .name = "io-table",
    .summary = "a CSV table of bytes written by step, rank and level",
    .manual = "For the view io; the file is one run. A long table has the columns step (timestep, iteration, dump) and "
              "bytes (bytes_written, size, output), and perhaps rank, level and metadata. A wide one has a column for "
              "each rank (rank 0, rank 1) or each level (level 0, L1) in place of bytes; an empty cell there is a file "
              "that was not written.\n\n"
              "A unit goes in the header, as in size (MiB) or size_mb; kB, MB, GB and TB are powers of 1000, and "
              "without a unit the numbers are bytes. Rows of the same step, rank and level add up, an empty step "
              "repeats the one above, and rows of totals are left out. A table whose header does not speak of bytes "
              "needs --as io-table.",
    .table = {"step and bytes", .test = is_header, .lax_test = may_be_header},
    .read_table = read_table,
};

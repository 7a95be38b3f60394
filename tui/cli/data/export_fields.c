#include "tui/cli/data/export_fields.h"

#include <math.h>
#include <string.h>

#include "analysis/studies/figures/figures.h"
#include "base/names.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/read.h"

static bool split_names(const char *fields, Names *names, Arena *arena, Error *error) {
    char *rest = arena_text(arena, fields);
    for (char *name = NULL; (name = strsep(&rest, ","));)
        if (*(name = text_trim(name)))
            names_add(names, arena, name);
    return names->count || error_usage(error, "--fields needs names, as in --fields app,ranks,wall_s");
}

static bool read_cell(Store *store, const Run *run, const char *name, Arena *arena, Cell *cell, Error *error) {
    const bool is_field = run_is_field(name);
    const char *text = is_field ? run_field(run, name, arena) : read_attribute(store, arena, run->id, name);
    *cell = (Cell){.number = NAN};
    if (!text)
        return figures_value(store, run, name, &cell->number, error);
    const bool is_count = text_equal(name, "id") || text_equal(name, "ranks") || text_equal(name, "threads");
    // A tag is a number only where that keeps its spelling: 1.10 and 007 stay text.
    const bool is_number =
        number_parse(text, &cell->number) &&
        (is_field ? is_count || text_equal(name, "wall_s") : text_equal(number_exact(cell->number).text, text));
    if (!is_number)
        *cell = (Cell){.number = NAN, .text = *text ? text : NULL};
    return true;
}

static bool read_cells(Store *store, const RunList *runs, const Names *names, Arena *arena, Cell *cells, Error *error) {
    for (size_t column = 0; column < names->count; column++) {
        const char *name = names->items[column];
        bool is_known = run_is_field(name);
        for (size_t row = 0; row < runs->count; row++) {
            Cell *cell = &cells[row * names->count + column];
            task_progress("exporting", (double)(column * runs->count + row) / (double)(names->count * runs->count));
            if (!task_check(error) || !read_cell(store, &runs->items[row], name, arena, cell, error))
                return false;
            is_known |= cell->text || !isnan(cell->number);
        }
        if (!is_known)
            return store_check(store, error) &&
                   error_set(error, "no run in scope has a field or figure '%s'; `perfkin summary RUN` lists a run's",
                             name);
    }
    return store_check(store, error);
}

bool export_fields(Store *store, const RunList *runs, const char *fields, ExportKind kind, FILE *out, Error *error) {
    Arena arena = {0};
    Names names = {0};
    bool ok = split_names(fields, &names, &arena, error);
    Cell *cells = ARENA_NEW(&arena, Cell, runs->count * names.count);
    ok = ok && read_cells(store, runs, &names, &arena, cells, error);
    if (ok) {
        Export export = {.kind = kind, .out = out};
        fputs(kind == EXPORT_JSON ? "{\n  \"rows\": [" : "", out);
        export_header(&export, names.items, NULL, names.count);
        for (size_t row = 0; row < runs->count; row++)
            export_row(&export, cells + row * names.count);
        fputs(kind == EXPORT_JSON ? "\n  ]\n}\n" : "", out);
    }
    arena_free(&arena);
    return ok;
}

// AMReX plot files, of which only the names and sizes are read.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/names.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "store/datasets/output.h"

enum { DEPTH_LIMIT = 4 };

typedef struct {
    OutputList outputs;
    Names steps;
} PlotFileSeries;

typedef struct {
    Arena *arena;
    Error *error;
    Names prefixes; // plt, chk: each is a series
    LIST(PlotFileSeries) series;
    const char *left_out; // the first of them
    size_t left_out_count;
} PlotFiles;

static bool has_entry(const char *directory, const char *name) {
    char *path = memory_format("%s/%s", directory, name);
    const bool exists = files_exists(path);
    free(path);
    return exists;
}

static size_t stem_length(const char *name) {
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

// Whole or not.
static bool is_plot_file(const char *path) {
    return has_entry(path, "Level_0") &&
           (has_entry(path, "Header") || has_entry(path, "Level_0/Cell_H") || has_entry(path, "Level_0/Cell_D_00000"));
}

static bool covers(const char *directory, const char *entry) {
    return is_plot_file(directory) || is_plot_file(entry);
}

// The number that follows `ending` at the end of the name, or -1.
static double number_after(const char *name, const char *ending) {
    const size_t stem = stem_length(name), length = strlen(ending);
    return name[stem] && stem >= length && strncmp(name + stem - length, ending, length) == 0
               ? strtod(name + stem, NULL)
               : -1;
}

static bool add_file(PlotFiles *reader, const char *path, Output output, OutputList *outputs) {
    const char *name = files_base_name(path);
    const double rank = MAX_OF(number_after(name, "_D_"), number_after(name, "DATA_"));
    if (rank >= SINK_LOCATION_LIMIT)
        return error_set(reader->error, "%s is past the limit of %d ranks; move it away", path, SINK_LOCATION_LIMIT);
    if (outputs->count >= OUTPUT_ROW_LIMIT)
        return error_set(reader->error, "more than the limit of %d files; import fewer steps", OUTPUT_ROW_LIMIT);
    output.rank = (int)rank;
    output.is_metadata = rank < 0;
    ARENA_PUSH(reader->arena, outputs, output);
    return true;
}

static bool add_tree(PlotFiles *reader, const char *path, Output output, int depth, OutputList *outputs) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(reader->error, "cannot read the size of %s", path);
    output.bytes = (double)status.st_size;
    if (!S_ISDIR(status.st_mode))
        return add_file(reader, path, output, outputs);
    const double level = depth ? number_after(files_base_name(path), "Level_") : -1;
    if (level >= OUTPUT_LEVEL_LIMIT || depth > DEPTH_LIMIT)
        return error_set(reader->error, "%s is past the limit of %d levels or %d nested directories; move it away",
                         path, OUTPUT_LEVEL_LIMIT, DEPTH_LIMIT);
    output.level = level < 0 ? output.level : (int)level;
    const Names entries = importer_list(path, reader->arena, reader->error);
    bool ok = !reader->error->kind && task_check(reader->error);
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = add_tree(reader, entries.items[i], output, depth + 1, outputs);
    return ok;
}

static bool add_plot_file(PlotFiles *reader, const char *path, bool is_alone) {
    const char *name = files_base_name(path);
    const size_t stem = stem_length(name);
    // AMReX writes to NAME.temp, and renames what it would overwrite to NAME.old.NUMBER.
    if (!has_entry(path, "Header") || (!is_alone && (strstr(name, ".old.") || text_ends(name, ".temp")))) {
        reader->left_out = reader->left_out_count++ ? reader->left_out : name;
        return true;
    }
    const Output output = {.step = strtod(name + stem, NULL), .level = OUTPUT_UNKNOWN};
    if (output.step >= OUTPUT_STEP_LIMIT)
        return error_set(reader->error, "the step of %s has more than 15 digits; rename it", name);
    const size_t index = names_add(&reader->prefixes, reader->arena, arena_slice(reader->arena, name, stem));
    if (index == reader->series.count)
        ARENA_PUSH(reader->arena, &reader->series, (PlotFileSeries){0});
    PlotFileSeries *series = &reader->series.items[index];
    const size_t known = series->steps.count;
    if (names_add(&series->steps, reader->arena, arena_format(reader->arena, "%.0f", output.step)) < known)
        return error_set(reader->error, "%s is a second plot file of step %.0f; move one away", name, output.step);
    return add_tree(reader, path, output, 0, &series->outputs);
}

static bool add_directory(PlotFiles *reader, const char *directory) {
    const Names entries = importer_list(directory, reader->arena, reader->error);
    bool ok = !reader->error->kind;
    for (size_t i = 0; ok && i < entries.count; i++) {
        task_progress("reading plot files", (double)i / (double)entries.count);
        ok = !is_plot_file(entries.items[i]) || add_plot_file(reader, entries.items[i], false);
    }
    return ok;
}

static bool read_plot_files(Input *input, Sink *sink, Error *error) {
    PlotFiles reader = {.arena = &input->arena, .error = error};
    if (!input->is_directory)
        return error_set(error, "a plot file is a directory; give that, or the directory that holds several");
    char *absolute = realpath(input->path, NULL);
    const char *path = arena_text(reader.arena, absolute ? absolute : input->path);
    free(absolute);
    if (!(is_plot_file(path) ? add_plot_file(&reader, path, true) : add_directory(&reader, path)))
        return false;
    if (!reader.series.count)
        return error_set(error, "found no finished plot file, such as plt00020 with Header and Level_0; check that "
                                "the run has written one");
    for (size_t i = 0; i < reader.series.count && sink_ok(sink); i++) {
        Run *run = sink_begin_run(sink, "amrex");
        run->config = reader.series.count > 1 ? reader.prefixes.items[i] : "";
        output_write(sink, &reader.series.items[i].outputs);
        if (reader.left_out_count)
            sink_note(sink, OUTPUT_KIND, "Left out as unfinished or replaced: %s.",
                      phrase_of_names(&reader.left_out, reader.left_out_count, 1, reader.arena));
        sink_note(sink, OUTPUT_KIND, "A file's number is taken for its rank, which holds up to amr.plot_nfiles ranks.");
        sink_end_run(sink);
    }
    return true;
}

const Importer amrex_importer = {
    .name = "amrex",
    .summary = "a directory of AMReX plot files, or one of them",
    .manual = "For the view io. A plot file is a directory such as plt00020, with Header and Level_0, Level_1 and so "
              "on. Only names and sizes are read. The number in its name is the step, and that of Cell_D_00003, of "
              "another NAME_D_00003 or of the particles' DATA_00003 is the rank. Header, Cell_H and all other files "
              "are metadata.\n\n"
              "The plot files of one prefix are one run; where there are several, such as plt and chk, the prefix is "
              "the run's config. Those without Header, and NAME.temp and NAME.old.N, are left out. The names do not "
              "tell of ranks that wrote nothing, so give --set ranks=N.",
    .reads_directories = true,
    .covers = covers,

    .read = read_plot_files,
};

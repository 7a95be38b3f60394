#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tui/report/report.h"

enum { LINE_WIDTH = 78, COMMAND_LIMIT = 40 };

// Breaks lines only between words, where a shell joins them again.
static void add_command(Buffer *out, const char *variables, const Words *words) {
    buffer_add(out, variables);
    int column = text_width(variables);
    for (size_t i = 0; i < words->count; i++) {
        Buffer word = {0};
        words_quote(&word, words->items[i]);
        const int width = text_width(buffer_text(&word));
        const bool breaks = i > 0 && (column + 1 + width > LINE_WIDTH || text_equal(words->items[i - 1], "--"));
        buffer_format(out, "%s%s", breaks ? " \\\n    " : i ? " " : "", buffer_text(&word));
        column = (breaks ? 4 : column + (i > 0)) + width;
        buffer_free(&word);
    }
    buffer_add_char(out, '\n');
}

static void add_listing(Report *report, const char *purpose, Buffer *commands) {
    if (commands->length)
        ARENA_PUSH(report->arena, &report->document.listings,
                   (CommandListing){purpose, buffer_into_arena(commands, report->arena)});
}

static const char *attribute_of(const Report *report, const Run *run, const char *key) {
    return read_attribute(report->store, report->arena, run->id, key);
}

// Fields and tags as they are now, since they may have been edited, and the other options as they were given.
static void add_options(const Report *report, const Run *run, Words *words) {
    static const char *const usual[] = {"version", "problem", "config", "parent", "scaling", "curve"};
    const char *options = attribute_of(report, run, "record_options");
    Names keys = {0};
    Words given = {0};
    words_format(words, "--app=%s", run->app);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        names_add(&keys, report->arena, usual[i]);
    words_split(&given, options ? options : "", &(Error){0});
    for (size_t i = 0; i < given.count; i++) {
        const char *key = text_starts(given.items[i], "--set=") ? given.items[i] + strlen("--set=") : NULL;
        if (key)
            names_add(&keys, report->arena, arena_slice(report->arena, key, strcspn(key, "=")));
        else if (text_starts(given.items[i], "--"))
            words_add(words, given.items[i]);
    }
    words_free(&given);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        const char *value = run_is_field(key) ? run_field(run, key, report->arena) : attribute_of(report, run, key);
        if (value && *value)
            words_format(words, "--set=%s=%s", key, value);
    }
}

static const char *variables_of(const Report *report, const Run *run) {
    static const Attribute variables[] = {{"ld_preload", "LD_PRELOAD"}, {"ncu_options", "PERFKIN_NCU_OPTIONS"}};
    Buffer text = {0};
    if (run->threads)
        buffer_format(&text, "OMP_NUM_THREADS=%d ", run->threads);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = attribute_of(report, run, variables[i].key);
        if (!value || !*value)
            continue;
        buffer_format(&text, "%s=", variables[i].value);
        words_quote(&text, value);
        buffer_add_char(&text, ' ');
    }
    return buffer_into_arena(&text, report->arena);
}

// A tag can be edited or imported, so the command is split and quoted anew rather than trusted.
static void add_recording(const Report *report, const Run *run, const char *command, Buffer *out) {
    Words words = {0}, program = {0};
    if (words_split(&program, command, &(Error){0}) && program.count) {
        words_add(&words, "perfkin");
        words_add(&words, "record");
        add_options(report, run, &words);
        words_add(&words, "--");
        words_add_all(&words, &program);
        add_command(out, variables_of(report, run), &words);
    }
    words_free(&words);
    words_free(&program);
}

// Adds a command that ends with the parts of the value, unless the value is the same as last time.
static void add_setting(Buffer *out, const char *start, const char *value, const char *separators, const char **last) {
    if (!value || !*value || text_equal(value, *last))
        return;
    *last = value;
    Words words = {0};
    words_split(&words, start, &(Error){0});
    char *copy = memory_text(value), *rest = NULL;
    for (const char *part = strtok_r(copy, separators, &rest); part; part = strtok_r(NULL, separators, &rest))
        words_add(&words, part);
    add_command(out, "", &words);
    free(copy);
    words_free(&words);
}

static void add_origins(Report *report) {
    Buffer recorded = {0}, imported = {0};
    Names seen = {0};
    const char *directory = "", *modules = "";
    size_t index = 0;
    for (; index < report->runs.count && seen.count < COMMAND_LIMIT; index++) {
        const Run *run = &report->runs.items[index];
        const char *command = attribute_of(report, run, "command"), *file = attribute_of(report, run, "file");
        const bool is_recorded = text_equal(run->source, "record") && command;
        Buffer line = {0};
        if (is_recorded)
            add_recording(report, run, command, &line);
        else if (file)
            add_setting(&line, *file == '-' ? "perfkin import --" : "perfkin import", file, "", &(const char *){""});
        else if (text_equal(run->source, "machine"))
            buffer_add(&line, "perfkin machine --measure\n");
        const char *place = is_recorded ? attribute_of(report, run, "directory") : NULL;
        const size_t count = seen.count;
        if (line.length && names_add(&seen, report->arena,
                                     arena_format(report->arena, "%s%s", line.bytes, place ? place : "")) == count) {
            add_setting(&recorded, "cd", place, "", &directory);
            if (is_recorded)
                add_setting(&recorded, "module load", attribute_of(report, run, "modules"), ":", &modules);
            buffer_add(is_recorded || !file ? &recorded : &imported, line.bytes);
        }
        buffer_free(&line);
    }
    if (index < report->runs.count)
        buffer_format(recorded.length ? &recorded : &imported, "# and %zu more runs; see `perfkin summary ID`\n",
                      report->runs.count - index);
    add_listing(report, "To measure again, with each command once for its repeats:", &recorded);
    add_listing(report, "The imported runs came from these files. Tags that were set on them are not repeated here:",
                &imported);
}

void report_add_listings(Report *report, const char *store_directory, const Words *again) {
    Buffer commands = {0};
    buffer_add(&commands, "export PERFKIN_STORE=");
    words_quote(&commands, store_directory);
    buffer_add_char(&commands, '\n');
    add_command(&commands, "", again);
    add_listing(report,
                "The command under each view prints it from this store, and this writes the report:", &commands);

    Words words = {0};
    words_split(&words, "perfkin export --output=runs.perfkin", &(Error){0});
    report_add_ids(&words, report->runs.items, report->runs.count);
    add_command(&commands, "", &words);
    words_free(&words);
    add_listing(report, "To hand the runs to someone, who reads them with perfkin import:", &commands);
    add_origins(report);
}

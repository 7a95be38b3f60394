#include "collectors/jobs/launch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/process/spawn.h"
#include "base/text.h"

bool job_launch(const char *store_directory, const Words *arguments, int64_t *id, Error *error) {
    Words command = {0};
    spawn_add_perfkin(&command, store_directory);
    SPAWN_ADD(&command, "supervise", "--");
    words_add_all(&command, arguments);
    Buffer output = {0};
    bool ok = spawn_run(command.items, &(Spawn){.is_detached = true}, &output, error) >= 0;
    // The supervisor's last line is the job's id, or why there is no job. The loader may have warned before it.
    char *text = buffer_take(&output);
    const char *trimmed = text_trim(text), *newline = strrchr(trimmed, '\n'), *line = newline ? newline + 1 : trimmed;
    if (ok && !number_parse_integer(line, id))
        ok = error_set(error, "cannot start the job: %s",
                       *line ? line + (text_starts(line, "perfkin: ") ? strlen("perfkin: ") : 0)
                             : "its supervisor was killed");
    free(text);
    words_free(&command);
    return ok;
}

void job_add_arguments(const char *subcommand, const Options *options, Words *arguments) {
    words_add(arguments, subcommand);
    options_to_words(options, arguments);
    words_add(arguments, "--");
    words_add_all(arguments, &options->operands);
}

void job_add_rerun_arguments(const char *subcommand, const Options *options, Words *arguments) {
    static const char *const dropped[] = {"store", "background", "wait"};
    Options kept = {0};
    options_copy(&kept, options);
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        if (options_find(&kept, dropped[i]))
            options_set(&kept, dropped[i], NULL, &(Error){0});
    job_add_arguments(subcommand, &kept, arguments);
    options_free(&kept);
}

const char *job_directory(void) {
    const char *directory = getenv(JOB_VARIABLE);
    return directory && *directory ? directory : NULL;
}

static const char *foreground;

void job_report_to(const char *directory) {
    foreground = directory;
}

void job_report_progress(const char *format, ...) {
    const char *directory = foreground ? foreground : job_directory();
    if (!directory)
        return;
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_format(&arena, "%s\n", arena_vformat(&arena, format, arguments));
    va_end(arguments);
    Error ignored;
    files_replace(arena_format(&arena, "%s/progress", directory), line, strlen(line), &ignored);
    arena_free(&arena);
}

void job_report_run(const char *uuid) {
    if (foreground || job_directory())
        job_add_run(foreground ? foreground : job_directory(), foreground ? NULL : getenv(JOB_PART_VARIABLE), uuid);
}

void job_add_run(const char *directory, const char *part, const char *uuid) {
    char *path = memory_format("%s/runs%s%s", directory, part ? "." : "", part ? part : ""),
         *line = memory_format("%s\n", uuid);
    const int descriptor = files_create(path, O_WRONLY | O_APPEND);
    if (descriptor >= 0) {
        files_write_all(descriptor, line, strlen(line));
        close(descriptor);
    }
    free(line);
    free(path);
}

#include "collectors/jobs/build_stamp.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/jobs/sweep.h"
#include "collectors/record/launchers/launcher.h"

// NULL unless it is a regular file. The system's files are left out, since they may differ from node to node.
static const char *line_of(const char *path, Arena *arena) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (status.st_uid != getuid() && access(path, W_OK) != 0))
        return NULL;
    return arena_format(arena, "%lld,%lld.%09ld %s", (long long)status.st_size, (long long)status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec, path);
}

// ldd prints "NAME => PATH (ADDRESS)".
static void add_libraries(const char *program, Names *files, Arena *arena) {
    const char *text = spawn_output(SPAWN_WORDS("ldd", "--", program), arena);
    for (const char *end; text && (text = strstr(text, " => ")); text = end) {
        text += strlen(" => ");
        end = text + strcspn(text, "\n");
        const char *address = memmem(text, (size_t)(end - text), " (0x", strlen(" (0x"));
        if (address)
            names_add(files, arena, arena_slice(arena, text, (size_t)(address - text)));
    }
}

static void add_command(const Words *command, Names *files, Arena *arena) {
    Launch launch;
    const bool is_parsed = command->count && launcher_parse(command, arena, &launch, &(Error){0});
    const char *program = is_parsed ? spawn_find(launch.program, arena) : NULL;
    if (program)
        names_add(files, arena, program);
    for (size_t i = 0; i < command->count; i++)
        if (access(command->items[i], text_ends(command->items[i], ".py") ? R_OK : X_OK) == 0)
            names_add(files, arena, command->items[i]);
}

const char *build_stamp_take(const Options *options, Arena *arena) {
    SweepPoints points = {0};
    Names files = {0};
    if (!options_find(options, "vary") || !sweep_points(options, arena, &points, &(Error){0}))
        add_command(&options->operands, &files, arena);
    for (size_t i = 0; i < points.count; i++) {
        Words command = {0};
        sweep_fill_command(&command, &options->operands, &points.items[i]);
        add_command(&command, &files, arena);
        words_free(&command);
    }
    Buffer stamp = {0};
    for (size_t i = 0, named_count = files.count; i < files.count; i++) {
        const char *line = line_of(files.items[i], arena);
        if (line)
            buffer_format(&stamp, "%s\n", line);
        if (line && i < named_count)
            add_libraries(files.items[i], &files, arena);
    }
    return buffer_into_arena(&stamp, arena);
}

const char *build_stamp_find_change(const char *stamp, Arena *arena) {
    char *rest = arena_slice(arena, stamp, strlen(stamp));
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, ' '), *now = path ? line_of(++path, arena) : NULL;
        if (now && !text_equal(now, line))
            return path;
    }
    return NULL;
}

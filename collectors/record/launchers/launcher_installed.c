#include "collectors/record/launchers/launcher_installed.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/text.h"

typedef struct {
    const char *path, *text;
} Version;

// A sweep asks at each of its points.
static LIST(Version) versions;
static Arena versions_arena;
static pthread_mutex_t versions_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *version_of(const char *path) {
    pthread_mutex_lock(&versions_lock);
    size_t i = 0;
    while (i < versions.count && !text_equal(versions.items[i].path, path))
        i++;
    if (i == versions.count) {
        const char *printed = spawn_output(SPAWN_WORDS(path, "--version"), &versions_arena);
        ARENA_PUSH(&versions_arena, &versions, (Version){arena_text(&versions_arena, path), printed});
    }
    const char *text = versions.items[i].text;
    pthread_mutex_unlock(&versions_lock);
    return text;
}

bool launcher_narrow_by_path(const char *program, LauncherKinds *kinds) {
    char *path = files_find_program(program), *real = path ? realpath(path, NULL) : NULL;
    const bool has_sign = real && launcher_rules_narrow(kinds, real);
    free(real);
    free(path);
    return has_sign;
}

bool launcher_narrow_by_version(const char *program, LauncherKinds *kinds) {
    char *path = files_find_program(program);
    const char *version = path ? version_of(path) : NULL;
    free(path);
    return version && launcher_rules_narrow(kinds, version);
}

const LauncherKind *launcher_identify(const char *program, Arena *arena) {
    LauncherKinds kinds = launcher_rules_kinds(launcher_rules(), program, arena);
    if (kinds.count == 1 && !kinds.items[0]->subcommands.count)
        return kinds.items[0];
    const bool has_path_sign = launcher_narrow_by_path(program, &kinds);
    const bool has_sign = (has_path_sign && kinds.count == 1) || launcher_narrow_by_version(program, &kinds);
    return has_sign && kinds.count == 1 ? kinds.items[0] : NULL;
}

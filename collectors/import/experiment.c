#include "collectors/import/experiment.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

// Wait states tell most, then a trace. trace.cubex and summary.cubex are remapped from scout.cubex and profile.cubex.
static const char *const names[] = {"scout.cubex",   "trace.cubex",   "trace+summary.cubex", "traces.otf2",
                                    "profile.cubex", "summary.cubex", "scorep.score"};

ExperimentPart experiment_part(const char *path, Arena *arena) {
    const char *name = files_base_name(path);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts(name, names[i]) && (!name[strlen(names[i])] || text_equal(name + strlen(names[i]), ".gz")))
            return (ExperimentPart){arena_slice(arena, path, (size_t)(name - path)), i};
    return (ExperimentPart){0};
}

const char *experiment_sibling(const ExperimentPart *part, size_t order, Arena *arena) {
    if (order >= COUNT_OF(names))
        return NULL;
    const char *plain = arena_format(arena, "%s%s", part->directory, names[order]);
    return files_exists(plain) ? plain : arena_format(arena, "%s.gz", plain);
}

#include "store/jobs/listing.h"

#include <fnmatch.h>

#include "base/files.h"

PathList listing_of(const char *directory, const char *glob, Arena *arena) {
    Words names = {0};
    PathList paths = {0};
    files_list(directory, &names, &(Error){0});
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch(glob, names.items[i], 0) == 0)
            ARENA_PUSH(arena, &paths, arena_format(arena, "%s/%s", directory, names.items[i]));
    words_free(&names);
    return paths;
}

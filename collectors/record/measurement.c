#include "collectors/record/measurement.h"

#include "base/process/spawn.h"

#define MEASUREMENT(name) extern const Measurement name;
#define MEASUREMENT_OPTION(...)
#include "collectors/record/measurements.def"
#undef MEASUREMENT

const Measurement *const measurements[] = {
#define MEASUREMENT(name) &(name),
#include "collectors/record/measurements.def"
#undef MEASUREMENT
#undef MEASUREMENT_OPTION
    NULL,
};

const Option measurement_options[] = {
#define MEASUREMENT(name)
#define MEASUREMENT_OPTION(...) {__VA_ARGS__},
#include "collectors/record/measurements.def"
    {0},
};

// The host that finishes a recording may lack what the job had.
void measurement_add_tool_pass(Recording *recording, const Measurement *owner, const char *tool, const char *purpose) {
    const char *path = spawn_find(tool, recording->arena);
    if (recording->planned_count ? recording->planned_count > recording->passes.count : path != NULL)
        ARENA_PUSH(recording->arena, &recording->passes,
                   (Pass){owner, path ? path : "", purpose, .is_unsampled = true, .is_silent = true, .is_slow = true});
}

const Pass *measurement_pass(const Recording *recording, const Measurement *owner) {
    for (size_t i = recording->passes.count; i-- > 0;)
        if (recording->passes.items[i].owner == owner)
            return &recording->passes.items[i];
    return NULL;
}

#include "collectors/record/symbols/places.h"

#include <inttypes.h>
#include <stdio.h>

#include "collectors/record/symbols/function_names.h"
#include "collectors/spool/code_file.h"
#include "collectors/spool/markers.h"
#include "collectors/spool/threading.h"

static const Symbols *symbols_of_mapping(const Reading *reading, const Process *process, const SpoolMapping *mapping) {
    EACH_SECTION (section, process, SPOOL_ORIGIN, sizeof(SpoolOrigin)) {
        const SpoolOrigin *origin = section->bytes;
        if (origin->start != mapping->start)
            continue;
        char name[32];
        snprintf(name, sizeof name, "%" PRIx64 CODE_FILE_SUFFIX, origin->stamp);
        const SpoolFile *copy = spool_files_find(&reading->spool->files, name);
        return symbols_of_origin(reading->symbols, mapping->path, origin, copy ? copy->path : NULL, reading->arena);
    }
    return symbols_of(reading->symbols, mapping->path, reading->arena); // an earlier release's spool
}

CodePlace readers_code_at(const Reading *reading, const Process *process, uint64_t address) {
    const SpoolMapping *mapping = spool_mapping(process, address);
    if (!mapping || !mapping->path[0])
        return (CodePlace){0};
    CodePlace place = {mapping->path, address - mapping->start + mapping->offset};
    place.symbols = mapping->path[0] == '/' ? symbols_of_mapping(reading, process, mapping) : NULL;
    place.symbol = place.symbols ? symbols_find(place.symbols, place.offset) : NULL;
    return place;
}

typedef LIST(UsedFunction) UsedFunctions;

static void use(const Reading *reading, const Process *process, uint64_t address, UsedFunctions *used) {
    const CodePlace place = readers_code_at(reading, process, address);
    if (place.symbol && !place.symbol->shown) {
        place.symbol->shown = place.symbol->name;
        ARENA_PUSH(reading->arena, used, (UsedFunction){place.symbols, place.library, place.symbol});
    }
}

static void use_section(const Reading *reading, const Process *process, const Section *section, UsedFunctions *used) {
    const SpoolSample *samples = section->bytes;
    const SpoolConstruct *constructs = section->bytes;
    const uint64_t mask =
        section->kind == SPOOL_SAMPLES ? ~MARKING_SAMPLE_INSIDE : (UINT64_C(1) << MARKING_ADDRESS_BITS) - 1;
    if (section->kind == SPOOL_SAMPLES || section->kind == MARKING_CALLERS)
        for (size_t i = 0; i < section->size / sizeof *samples; i++)
            if (samples[i].periods)
                use(reading, process, samples[i].address & mask, used);
    for (size_t i = 0; section->kind == SPOOL_CONSTRUCTS && i < section->size / sizeof *constructs; i++) {
        if (constructs[i].kind) {
            use(reading, process, constructs[i].place, used);
            use(reading, process, constructs[i].region, used);
        }
    }
}

void places_name_all(const Reading *reading) {
    UsedFunctions used = {0};
    EACH_PROCESS (process, reading->spool)
        for (size_t i = 0; i < process->sections.count; i++)
            use_section(reading, process, &process->sections.items[i], &used);
    function_names_give(used.items, used.count, reading->arena);
}

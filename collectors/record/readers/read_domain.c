// What the program said through perfkin_box, and through perfkin_field outside its steps.
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/series.h"
#include "store/datasets/decomposition.h"
#include "store/datasets/steps.h"

void readers_boxes(const Reading *reading) {
    LIST(DecompositionBox) boxes = {0};
    int axis_count = 0;
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        const Section *section = spool_section(process, SERIES_BOX, SPOOL_NO_THREAD);
        const SeriesBox *given = section && section->size == sizeof *given ? section->bytes : NULL;
        if (!given || given->axis_count < 1 || given->axis_count > SERIES_BOX_AXES)
            continue;
        if (axis_count && axis_count != given->axis_count) {
            readers_warn(reading, "The ranks' boxes were dropped: give perfkin_box as many axes on every rank.");
            return;
        }
        axis_count = given->axis_count;
        DecompositionBox box = {process->rank};
        memcpy(box.low, given->low, sizeof box.low);
        memcpy(box.high, given->high, sizeof box.high);
        ARENA_PUSH(reading->arena, &boxes, box);
    }
    decomposition_write_boxes(reading->sink, &(DecompositionBoxes){"perfkin.h", axis_count, boxes.items, boxes.count});
}

const char *readers_field_name(const Reading *reading, const Section *section) {
    static const char *const taken[] = {"time",
                                        "useful",
                                        "visits",
                                        "wall",
                                        "elapsed",
                                        "sampled_time",
                                        "cpu_time",
                                        "cpu_user",
                                        "cpu_system",
                                        "on_cpu",
                                        "max_rss",
                                        "page_faults",
                                        "context_switches",
                                        "migrations",
                                        "affinity_stability",
                                        "bytes_sent",
                                        "bytes_received",
                                        "bytes_transferred",
                                        STEPS_MPI,
                                        STEPS_BYTES_WRITTEN};
    if (section->kind != SERIES_FIELD || section->size != sizeof(SeriesField))
        return NULL;
    const char *given = ((const SeriesField *)section->bytes)->name;
    const char *name = arena_slice(reading->arena, given, strnlen(given, MARKING_NAME_LIMIT));
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (text_equal(name, taken[i]))
            return arena_format(reading->arena, "field_%s", name);
    return name[0] ? name : NULL;
}

void readers_fields(const Reading *reading) {
    Names names = {0};
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        for (size_t j = 0; j < process->sections.count; j++) {
            const char *name = readers_field_name(reading, &process->sections.items[j]);
            const SeriesField *field = process->sections.items[j].bytes;
            if (!name || !isfinite(field->whole))
                continue;
            if (names.count == READERS_FIELD_LIMIT && names_find(&names, name) == NO_INDEX)
                continue;
            names_add(&names, reading->arena, name);
            const size_t metric = sink_metric(reading->sink, &(Metric){name, "", AGGREGATE_MEAN, ORIGIN_REPORTED});
            sink_add(reading->sink, metric, NODE_WHOLE_RUN, process->first_location, field->whole);
        }
    }
    if (names.count == READERS_FIELD_LIMIT)
        readers_warn(reading, "A run keeps %d names of perfkin_field. Use the same on every rank.",
                     READERS_FIELD_LIMIT);
}

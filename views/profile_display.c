#include "views/profile_display.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { SHORT_NAME_WIDTH = 36 };

Format profile_format(const Metric *metric) {
    if (text_equal(metric->unit, "s"))
        return FORMAT_TIME;
    if (text_equal(metric->unit, "bytes") || text_equal(metric->unit, "B"))
        return FORMAT_BYTES;
    return *metric->unit && !text_equal(metric->unit, "count") ? FORMAT_REAL : FORMAT_COUNT;
}

NumberText profile_text(const Metric *metric, double value) {
    const Format format = profile_format(metric);
    const bool is_fraction = format == FORMAT_COUNT && fabs(value) < 1000 && value != floor(value);
    NumberText text = cell_format(is_fraction ? FORMAT_REAL : format, value, 0);
    const size_t length = strlen(text.text);
    if (format == FORMAT_REAL && !isnan(value) && length + 1 + strlen(metric->unit) < sizeof text.text)
        snprintf(text.text + length, sizeof text.text - length, " %s", metric->unit);
    return text;
}

Style profile_style(const RegionClass *class) {
    static const struct {
        const char *group;
        Style style;
    } styles[] = {{"user", ROLE_BLUE}, {"mpi", ROLE_ORANGE}, {"openmp", ROLE_GREEN}, {"measurement", ROLE_GREY}};
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        if (text_equal(styles[i].group, class->group))
            return styles[i].style;
    return ROLE_PURPLE;
}

const char *profile_short_name(const char *name, Arena *arena) {
    Buffer folded = {0};
    text_add_folded_name(&folded, name, SHORT_NAME_WIDTH);
    return buffer_into_arena(&folded, arena);
}

void profile_link_entry(const Profile *profile, size_t entry, Link *link) {
    const Region *region = profile->entries.items[entry].region;
    link_set(link, "region", region->name);
    for (size_t i = 0; i < profile->entries.count; i++)
        if (i != entry && text_equal(profile->entries.items[i].region->name, region->name))
            link_set(link, "paradigm", *region->paradigm ? region->paradigm : "none");
}

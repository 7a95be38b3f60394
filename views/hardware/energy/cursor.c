// What the cursor's line, `i` and Enter give for a configuration, in the table and in the heatmap alike.
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "views/hardware/energy/energy.h"

// NULL, with a message, for an empty cell.
static const EnergySetting *setting_at(const EnergyGrid *grid, Spot spot, Buffer *out) {
    const size_t index = grid->cells ? grid->cells[spot.row * grid->width + spot.column] : spot.row;
    if (index == NO_INDEX)
        buffer_add(out, "No run in scope has this configuration.");
    return index == NO_INDEX ? NULL : &grid->study->settings.items[index];
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const EnergyStudy *study = ((const EnergyGrid *)context)->study;
    const EnergySetting *setting = setting_at(context, spot, out);
    if (!setting)
        return;
    const MedianRange *range = &setting->of[study->choice.measure];
    buffer_format(out, "%s: %s %s", setting->label, number_real(range->median).text, study->unit);
    if (setting->repeats > 1)
        buffer_format(out, " (%s to %s in %zu repeats)", number_real(range->low).text, number_real(range->high).text,
                      setting->repeats);
    buffer_format(out, ", %s", setting->source);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const EnergyStudy *study = ((const EnergyGrid *)context)->study;
    const EnergySetting *setting = setting_at(context, spot, out);
    if (!setting)
        return;
    const EnergySample *sample = &setting->newest;
    const Energy *energy = &sample->energy;
    const double watts = energy->joules / energy->seconds;
    const NumberText joules = number_real(energy->joules), seconds = number_real(energy->seconds);
    const NumberText power = number_real(watts), rate = number_real(sample->rate);
    buffer_format(out, "In run %" PRId64 "%s:\nenergy = %s J", sample->run->id,
                  setting->repeats > 1 ? ", the newest of the repeats whose medians are shown" : "", joules.text);
    if (!isnan(energy->package_j))
        buffer_format(out, " (package %s, DRAM %s)", number_real(energy->package_j).text,
                      number_real(energy->dram_j).text);
    buffer_format(out, "\nmean power = energy / time = %s / %s = %s W", joules.text, seconds.text, power.text);
    buffer_format(out, "\nenergy-delay product = energy x time = %s x %s = %s J s", joules.text, seconds.text,
                  number_real(energy->joules * energy->seconds).text);
    buffer_format(out, "\nper watt = %s / mean power = %s / %s = %s", study->rate_unit, rate.text, power.text,
                  number_real(sample->rate / watts).text);
    buffer_format(out, "\nper node = %s / nodes = %s / %s = %s", study->rate_unit, rate.text,
                  number_fixed(sample->hosts, 0).text, number_real(sample->rate / sample->hosts).text);
}

static void follow(const void *context, Spot spot, Link *link) {
    const bool of_regions = ((const EnergyGrid *)context)->study->choice.of_regions;
    const EnergySetting *setting = setting_at(context, spot, &link->message);
    if (!setting)
        return;
    link_open(link, of_regions ? "summary" : "energy");
    link_add_run(link, setting->newest.run->id);
    if (!of_regions) {
        link_keep(link, "metric");
        link_keep(link, "performance");
    }
}

void energy_serve_cursor(Block *block, const EnergyGrid *grid, Arena *arena) {
    block->context = arena_copy(arena, grid, 1, sizeof *grid);
    block->detail = describe;
    block->explain = explain;
    block->link = follow;
}

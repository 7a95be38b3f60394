#include "views/catalogue/scalasca.h"

#include <math.h>

// The leaves of Scalasca's tree of delay costs. A remapped report also stores their parents, which contain them.
static const char *const delay_metrics[] = {
    "delay_latesender", "delay_latesender_longterm", "delay_latereceiver", "delay_latereceiver_longterm",
    "delay_barrier",    "delay_barrier_longterm",    "delay_n2n",          "delay_n2n_longterm",
    "delay_12n",        "delay_12n_longterm",        "delay_ompidle",      "delay_ompidle_longterm",
    "delay_ompbarrier", "delay_ompbarrier_longterm",
};

static void add_each(double *sums, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] = run_join(AGGREGATE_SUM, sums[i], values[i]);
}

Scalasca scalasca_read(const Profile *profile, Store *store, Arena *arena) {
    Scalasca scalasca = {profile_values(profile, store, "critical_path", arena),
                         profile_values(profile, store, delay_metrics[0], arena)};
    ProfileValues *delay = &scalasca.delay;
    for (size_t i = 1; i < COUNT_OF(delay_metrics); i++) {
        if (read_find_metric(&profile->metrics, delay_metrics[i]) == NO_INDEX)
            continue;
        Arena scratch = {0};
        const ProfileValues part = profile_values(profile, store, delay_metrics[i], &scratch);
        add_each(delay->by_node, part.by_node, profile->tree.nodes.count);
        add_each(delay->by_entry, part.by_entry, profile->entries.count);
        add_each(&delay->total, &part.total, 1);
        arena_free(&scratch);
    }
    return scalasca;
}

bool scalasca_is_present(const Scalasca *scalasca) {
    return scalasca->critical_path.total > 0 || scalasca->delay.total > 0;
}

void scalasca_add_leaders(const Scalasca *scalasca, const Profile *profile, size_t subject, Arena *arena, Buffer *out) {
    const struct {
        const ProfileValues *values;
        const char *words;
    } parts[] = {{&scalasca->critical_path, "the critical path"}, {&scalasca->delay, "the delay costs"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const size_t top = profile_top(profile, parts[i].values);
        if (top == NO_INDEX || parts[i].values->total <= 0)
            continue;
        if (top == subject)
            buffer_add(out, " and");
        else
            buffer_format(out, "; %s has", profile_short_name(profile->entries.items[top].region->name, arena));
        buffer_format(out, " %s of %s", number_percent(parts[i].values->by_entry[top] / parts[i].values->total).text,
                      parts[i].words);
        subject = top;
    }
}

void scalasca_explain(const Scalasca *scalasca, double critical_path_s, double delay_s, Buffer *out) {
    if (!isnan(critical_path_s))
        buffer_format(out, "Scalasca puts %s of the critical path's %s here.\n", number_seconds(critical_path_s).text,
                      number_seconds(scalasca->critical_path.total).text);
    if (!isnan(delay_s))
        buffer_format(out,
                      "Delay costs, the waiting elsewhere that it causes directly or in turn: %s of %s, the sum of "
                      "Scalasca's short-term and long-term delay metrics.\n",
                      number_seconds(delay_s).text, number_seconds(scalasca->delay.total).text);
}

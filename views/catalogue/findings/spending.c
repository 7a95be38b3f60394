#include "views/catalogue/findings/spending.h"

#include <math.h>

#include "base/text.h"

const Spending *spending_read(Inquiry *inquiry, const Run *run) {
    if (!run_has(run, "profile"))
        return NULL;
    Build *build = rule_borrow(inquiry, "regions", run, 1);
    const Profile *profile = profile_read(build);
    if (!profile)
        return NULL;
    const CallTree *tree = &profile->tree;
    Spending *spending = ARENA_NEW(build->arena, Spending, 1);
    *spending = (Spending){build, profile, profile_values(profile, build->store, "time", build->arena)};
    if (!(spending->time.total > 0))
        return NULL;
    RegionClass *classes = ARENA_NEW(build->arena, RegionClass, tree->regions.count);
    for (size_t i = 0; i < tree->nodes.count; i++)
        classes[tree->nodes.items[i].region] = profile->entries.items[profile->entry_of_node[i]].class;
    spending->uses = classify_nodes(tree->nodes.items, tree->nodes.count, classes, build->arena);
    spending->summaries = read_summaries(build->store, build->arena, run->id, spending->time.index, tree->nodes.count);
    return spending;
}

Spent spending_on(const Spending *spending, SpendingFilter *is_wanted) {
    Spent spent = {.top = NO_INDEX};
    for (size_t i = 0; spending && i < spending->profile->tree.nodes.count; i++) {
        const size_t entry = spending->profile->entry_of_node[i];
        const Summary *summary = &spending->summaries[i];
        if (spending->uses[i] == USE_OUTSIDE || !(summary->total > 0) ||
            !is_wanted(&spending->profile->entries.items[entry]))
            continue;
        spent.total += summary->total;
        spent.longest += fmin(summary->maximum, summary->total);
        if (spending->time.by_entry[entry] > spent.top_total) {
            spent.top = entry;
            spent.top_total = spending->time.by_entry[entry];
        }
    }
    return spent;
}

bool spending_is_mpi(const ProfileEntry *entry) {
    return text_equal(entry->class.group, "mpi");
}

bool spending_is_code(const Spending *spending, size_t node) {
    const ProfileEntry *entry = &spending->profile->entries.items[spending->profile->entry_of_node[node]];
    return spending->uses[node] == USE_USEFUL && !text_equal(entry->class.group, "idle");
}

const char *spending_name(const Spending *spending, size_t entry) {
    enum { WIDEST_NAME = 50 };
    Buffer name = {0};
    text_add_folded_name(&name, spending->profile->entries.items[entry].region->name, WIDEST_NAME);
    return buffer_into_arena(&name, spending->build->arena);
}

void spending_show(Inquiry *inquiry, Finding *finding, size_t entry) {
    rule_show_run(inquiry, finding, "regions");
    if (entry == NO_INDEX || !run_has(inquiry->run, "spread"))
        return;
    Link link = {0};
    link_open(&link, "regions");
    profile_link_entry(inquiry->spending->profile, entry, &link);
    for (size_t i = 0; i < link.route.options.values.count; i++)
        rule_show_option(inquiry, finding, link.route.options.values.items[i].option->name,
                         link.route.options.values.items[i].text);
    link_free(&link);
}

double spending_threads(const Inquiry *inquiry) {
    return fmax(inquiry->point->workers / MAX_OF(inquiry->run->ranks, 1), 1);
}

double spending_factor(const Inquiry *inquiry, PopFactor whole, PopFactor parallel) {
    const double part = inquiry->factors->of[pop_part(whole, parallel)];
    const bool is_alone = parallel == POP_MPI_PARALLEL ? spending_threads(inquiry) == 1 : inquiry->run->ranks == 1;
    return isnan(part) && is_alone ? inquiry->factors->of[whole] : part;
}

// Slurm's topology.conf.
#include <string.h>

#include "base/parse/hostlist.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "store/datasets/network.h"

static bool is_switch(const char *line, const void *context) {
    (void)context;
    return text_starts_nocase(line + strspn(line, " \t"), "SwitchName=");
}

static Sniff sniff_topology(const Input *input) {
    return input_has_line(input, is_switch, NULL) ? SNIFF_YES : SNIFF_NO;
}

static bool add_children(NetworkCables *cables, const char *parent, const char *list, bool is_host, Arena *arena,
                         Error *error) {
    Words names = {0};
    const bool ok = hostlist_expand(list, &names, error) &&
                    (cables->count + names.count <= (size_t)4 * HOSTLIST_LIMIT ||
                     error_set(error, "it is past the limit of %d cables", 4 * HOSTLIST_LIMIT));
    for (size_t i = 0; ok && i < names.count; i++)
        ARENA_PUSH(arena, cables, (NetworkCable){parent, arena_text(arena, names.items[i]), is_host});
    words_free(&names);
    return ok;
}

static bool read_switch(const Words *words, NetworkCables *cables, Arena *arena, Error *error) {
    if (!text_starts_nocase(words->items[0], "SwitchName=") || text_ends(words->items[0], "="))
        return error_set(error, "it must start with SwitchName=NAME, not %.40s", words->items[0]);
    const char *name = arena_text(arena, strchr(words->items[0], '=') + 1);
    const size_t before = cables->count;
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        const bool is_host = text_starts_nocase(word, "Nodes=");
        if (is_host || text_starts_nocase(word, "Switches=")) {
            if (!add_children(cables, name, strchr(word, '=') + 1, is_host, arena, error))
                return false;
        } else if (!text_starts_nocase(word, "LinkSpeed=") && !text_starts_nocase(word, "Level=")) {
            return error_set(error, "%.40s is none of Nodes=, Switches= and LinkSpeed=", word);
        }
    }
    return cables->count > before || error_set(error, "switch %.40s needs Nodes= or Switches=", name);
}

static bool read_topology(Input *input, Sink *sink, Error *error) {
    NetworkCables cables = {0};
    Words words = {0};
    bool ok = true;
    for (char *line = NULL; ok && (line = input_line(input));) {
        line[strcspn(line, "#")] = '\0';
        line = text_trim(line);
        const bool goes_on = text_ends(line, "\\");
        line[strlen(line) - goes_on] = '\0';
        ok = words_split(&words, line, error) &&
             (goes_on || !words.count || read_switch(&words, &cables, &input->arena, error));
        if (!goes_on)
            words_free(&words);
    }
    ok = ok && (!words.count || error_set(error, "the file ends after a backslash; copy all of it"));
    words_free(&words);
    if (!ok)
        return error_context(error, "line %zu", input->line_number);
    if (!cables.count)
        return error_set(error, "it has no line that starts with SwitchName=");
    sink_begin_run(sink, "topology");
    dataset_write(sink, &switches_dataset, cables.items, cables.count);
    sink_end_run(sink);
    return sink_check(sink, error);
}

const Importer topology_importer = {
    .name = "topology",
    .summary = "Slurm's topology.conf: the switches of a fat tree",
    .manual = "Lines such as SwitchName=s0 Nodes=n[0-3,8] and SwitchName=top Switches=s[0-3], in any letter case. "
              "Import it with --into RUN, or by itself and then name it with `perfkin links --tree ID`.",
    .sniff = sniff_topology,
    .read = read_topology,
};

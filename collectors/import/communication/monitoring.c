// The files of Open MPI's monitoring component: PREFIX.RANK.prof, one for each rank.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collectors/import/importer.h"
#include "store/datasets/traffic.h"

#define FIRST_LINE "# POINT TO POINT"
#define BLANKS " \t"

typedef struct {
    Traffic traffic;
    double sizes[TRAFFIC_BINS];
    LIST(size_t) owners; // by rank: the number of the file that is about it, or 0
    size_t file_count;
    int ranks;
    bool has_internal, has_sizes;
    const char *app;
} Monitoring;

typedef struct {
    const char *prefix; // NULL if the name is not PREFIX.RANK.prof
    long rank;
} MonitoringName;

static MonitoringName parse_name(const char *path, Arena *arena) {
    char *name = arena_text(arena, path);
    if (text_ends(name, ".gz"))
        *strrchr(name, '.') = '\0';
    if (!text_ends(name, ".prof"))
        return (MonitoringName){0};
    *strrchr(name, '.') = '\0';
    char *dot = strrchr(name, '.');
    if (!dot || !dot[1] || dot[1 + strspn(dot + 1, "0123456789")])
        return (MonitoringName){0};
    *dot = '\0';
    return (MonitoringName){name, strtol(dot + 1, NULL, 10)};
}

static Sniff sniff_monitoring(const Input *input) {
    const char *mark = input_is_text(input) ? strstr(input->head, FIRST_LINE) : NULL;
    return mark && (mark == input->head || strstr(mark, "msgs sent")) ? SNIFF_YES : SNIFF_NO;
}

static const char *group_key(const Input *input, Arena *arena) {
    return parse_name(input->name, arena).prefix;
}

// A whole number, and the words that must follow it.
static bool take(const char **text, const char *words, double *value) {
    const char *start = *text + strspn(*text, BLANKS);
    char *end = NULL;
    if (!isdigit((unsigned char)start[*start == '-']))
        return false;
    *value = strtod(start, &end);
    end += strspn(end, BLANKS);
    *text = end + (text_starts(end, words) ? strlen(words) : 0);
    return text_starts(end, words);
}

static bool take_rank(Monitoring *monitor, const char **text, int *rank) {
    double value = 0;
    if (!take(text, "", &value) || value < 0 || value >= TRAFFIC_RANK_LIMIT || value > floor(value))
        return false;
    *rank = (int)value;
    monitor->ranks = MAX_OF(monitor->ranks, *rank + 1);
    return true;
}

static bool claim_rank(Monitoring *monitor, int rank, Arena *arena, Error *error) {
    while (monitor->owners.count <= (size_t)rank)
        ARENA_PUSH(arena, &monitor->owners, 0);
    size_t *owner = &monitor->owners.items[rank];
    if (*owner && *owner != monitor->file_count)
        return error_set(error, "another file is about rank %d too; give each rank's file once", rank);
    *owner = monitor->file_count;
    monitor->ranks = MAX_OF(monitor->ranks, rank + 1);
    return true;
}

// Its bins are ours, with one more that no message can reach.
static bool take_sizes(Monitoring *monitor, const char *text, Input *input) {
    double count = 0;
    for (size_t bin = 0; take(&text, "", &count); bin++, text += *text == ',') {
        monitor->sizes[MIN_OF(bin, (size_t)TRAFFIC_BINS - 1)] +=
            fmax(doubts_amount(&input->doubts, "the sizes", input->line_number, count), 0);
        monitor->has_sizes = true;
    }
    return !text[strspn(text, BLANKS)];
}

static void take_world(Monitoring *monitor, const char *text) {
    const char *procs = strstr(text, "procs:");
    if (!procs || !text_starts(text + strspn(text, BLANKS), "MPI_COMM_WORLD"))
        return;
    procs += strlen("procs:");
    for (int rank = 0; take_rank(monitor, &procs, &rank);)
        procs += *procs == ',';
}

static bool read_line(Monitoring *monitor, Input *input, char *line, Arena *arena, Error *error) {
    const size_t length = strcspn(line, BLANKS);
    const char *kind = line, *rest = line + length + (line[length] != '\0');
    line[length] = '\0';
    const bool is_pair = text_equal(kind, "E") || text_equal(kind, "I");
    if (text_equal(kind, "D"))
        take_world(monitor, rest);
    if (!is_pair && !text_equal(kind, "O2A") && !text_equal(kind, "A2O") && !text_equal(kind, "A2A")) {
        if (text_equal(kind, "S") || text_equal(kind, "R"))
            doubts_unread(&input->doubts, "the one-sided traffic under OSC");
        return true;
    }
    TrafficEdge edge = {0};
    if (!take_rank(monitor, &rest, &edge.src) || (is_pair && !take_rank(monitor, &rest, &edge.dst)) ||
        !take(&rest, "bytes", &edge.bytes) || !take(&rest, "msgs sent", &edge.messages) ||
        (*kind == 'E' && !take_sizes(monitor, rest, input)))
        return input_fail(input, error, "this %s row is not as Open MPI writes it; copy the file again", kind);
    // Totals lack what is impossible, as its note says.
    edge.bytes = fmax(doubts_amount(&input->doubts, "bytes", input->line_number, edge.bytes), 0);
    edge.messages = fmax(doubts_amount(&input->doubts, "msgs sent", input->line_number, edge.messages), 0);
    if (*kind == 'E') {
        ARENA_PUSH(arena, &monitor->traffic.edges, edge);
    } else if (is_pair) {
        monitor->has_internal = true;
    } else {
        TrafficTotal *total = &monitor->traffic.collective;
        *total = (TrafficTotal){fmax(total->bytes, 0) + edge.bytes, fmax(total->calls, 0) + edge.messages};
    }
    return claim_rank(monitor, edge.src, arena, error);
}

static bool add_monitoring(ImportGroup *group, Input *input, Error *error) {
    if (!group->state)
        group->state = arena_copy(group->arena, &(Monitoring){traffic_blank(REGION_ALL)}, 1, sizeof(Monitoring));
    Monitoring *monitor = group->state;
    const MonitoringName name = parse_name(input->name, group->arena);
    monitor->file_count++;
    monitor->app = name.prefix && strrchr(name.prefix, '/') ? strrchr(name.prefix, '/') + 1 : name.prefix;
    if (name.prefix && name.rank < TRAFFIC_RANK_LIMIT && !claim_rank(monitor, (int)name.rank, group->arena, error))
        return false;
    bool is_whole = false;
    for (char *line = NULL; (line = input_line(input));) {
        line = text_trim(line);
        is_whole = text_starts(line, "# COLLECTIVES") || (is_whole && !text_starts(line, FIRST_LINE));
        if (!read_line(monitor, input, line, group->arena, error))
            return false;
    }
    return is_whole || input_fail(input, error, "the file ends before '# COLLECTIVES'; copy the whole of it again");
}

static bool end_monitoring(ImportGroup *group, Sink *sink, Error *error) {
    Monitoring *monitor = group->state;
    if (monitor->ranks == 0)
        return error_set(error, "it names no rank; give the files PREFIX.RANK.prof as Open MPI wrote them");
    for (size_t rank = 0; rank < (size_t)monitor->ranks; rank++)
        if (rank >= monitor->owners.count || !monitor->owners.items[rank])
            return error_set(error, "the file of rank %zu is missing; give those of all %d ranks, or their directory",
                             rank, monitor->ranks);
    Run *run = sink_begin_run(sink, "openmpi-monitoring");
    run->ranks = group->ranks = monitor->ranks;
    if (monitor->app && *monitor->app)
        run->app = monitor->app;
    monitor->traffic.sizes = monitor->has_sizes ? monitor->sizes : NULL;
    if (monitor->has_internal && monitor->has_sizes)
        sink_note(sink, TRAFFIC_DATASET, "Open MPI's message sizes include those sent inside collectives.");
    if (!monitor->has_internal && monitor->traffic.collective.calls > 0 && monitor->ranks > 1)
        sink_note(sink, TRAFFIC_DATASET,
                  "The matrix may include messages sent inside collectives; pml_monitoring_enable 2 keeps them apart.");
    traffic_write(sink, run->ranks, &monitor->traffic, 1);
    sink_end_run(sink);
    return true;
}

const Importer monitoring_importer = {
    .name = "openmpi-monitoring",
    .summary = "Open MPI's monitoring files",
    .manual = "The files PREFIX.RANK.prof that mpirun writes with --mca pml_monitoring_enable 2 --mca "
              "pml_monitoring_enable_output 3 --mca pml_monitoring_filename PREFIX. Those of one prefix make one run, "
              "given as a list or by their directory, and every rank's must be there.\n\n"
              "The matrix holds the application's messages, the E rows. The histogram of sizes also counts what "
              "collectives sent between the same pairs. The collective totals are the O2A, A2O and A2A rows, which "
              "count a buffer once for each peer. One-sided traffic is left out, with a note.",
    .sniff = sniff_monitoring,
    .grouping = &(const ImportGrouping){group_key, add_monitoring, end_monitoring},
};

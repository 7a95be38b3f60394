// Communication matrices from CSV. A file of bytes and one of counts, named alike, make one run.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/import/communication/matrix_file.h"

#define SEPARATORS "-_. "

typedef struct {
    const char *stem; // without the extension, and without the word that tells the amount
    Amount amount;
} MatrixName;

typedef struct {
    TrafficEdges edges; // an amount that a file lacks is 0 in its edges
    Amount amount;
    const char *app;
    int ranks;
    bool has_all_ranks;
} JoinedMatrix;

// The last word that tells an amount counts, so that msg_size is bytes.
static MatrixName parse_name(const char *path, Arena *arena) {
    char *name = arena_text(arena, files_base_name(path));
    if (text_ends(name, ".gz"))
        *strrchr(name, '.') = '\0';
    if (strrchr(name, '.'))
        *strrchr(name, '.') = '\0';
    MatrixName result = {name};
    for (const char *word = name; *word; word += strspn(word, SEPARATORS)) {
        const size_t length = strcspn(word, SEPARATORS);
        const Amount amount = matrix_file_amount(arena_slice(arena, word, length));
        const bool is_first = word == name;
        if (amount != AMOUNT_UNTOLD)
            result = (MatrixName){arena_format(arena, "%.*s%s", is_first ? 0 : (int)(word - name) - 1, name,
                                               word + length + (is_first && word[length])),
                                  amount};
        word += length;
    }
    return result;
}

static Sniff sniff_matrix(const Input *input) {
    if (matrix_file_sniff_list(input) == SNIFF_YES)
        return SNIFF_YES;
    const Sniff dense = matrix_file_sniff_dense(input);
    Arena scratch = {0};
    const bool is_named = parse_name(input->name, &scratch).amount != AMOUNT_UNTOLD;
    arena_free(&scratch);
    // Another table may be square by chance.
    return dense == SNIFF_YES && is_named              ? SNIFF_YES
           : dense == SNIFF_YES || (dense && is_named) ? SNIFF_MAYBE
                                                       : SNIFF_NO;
}

static const char *group_key(const Input *input, Arena *arena) {
    const MatrixName name = parse_name(input->name, arena);
    const int directory = (int)(files_base_name(input->name) - input->name);
    return name.amount == AMOUNT_UNTOLD ? NULL : arena_format(arena, "%.*s%s", directory, input->name, name.stem);
}

static bool join_file(JoinedMatrix *joined, const MatrixFile *file, Amount amount, Arena *arena, Error *error) {
    if (amount == AMOUNT_UNTOLD)
        return error_set(error, "nothing says whether these are bytes or messages; add --amount bytes or --amount "
                                "messages, or end the file's name with -size or -count");
    if (joined->amount & amount)
        return error_set(error, "a file named like it gave this run's %s already; import the two one at a time",
                         joined->amount & amount & AMOUNT_BYTES ? "bytes" : "messages");
    if ((joined->has_all_ranks && file->ranks > joined->ranks) || (file->has_all_ranks && file->ranks < joined->ranks))
        return error_set(error, "it has %d ranks, and the file named like it %d; import the two one at a time",
                         file->ranks, joined->ranks);
    joined->amount |= amount;
    joined->ranks = MAX_OF(joined->ranks, file->ranks);
    joined->has_all_ranks |= file->has_all_ranks;
    for (size_t i = 0; i < file->edges.count; i++) {
        TrafficEdge edge = file->edges.items[i];
        const double only = isnan(edge.bytes) ? edge.messages : edge.bytes;
        if (amount != AMOUNT_BOTH)
            edge =
                (TrafficEdge){edge.src, edge.dst, amount == AMOUNT_BYTES ? only : 0, amount == AMOUNT_BYTES ? 0 : only};
        ARENA_PUSH(arena, &joined->edges, edge);
    }
    return true;
}

static bool add_matrix(ImportGroup *group, Input *input, Error *error) {
    JoinedMatrix *joined = group->state = group->state ? group->state : ARENA_NEW(group->arena, JoinedMatrix, 1);
    const MatrixName name = parse_name(input->name, group->arena);
    const char *flag = options_text(input->options, "amount");
    MatrixFile file = {0};
    bool ok = matrix_file_sniff_list(input) ? matrix_file_read_list(input, &file, error)
                                            : matrix_file_read_dense(input, &file, error);
    const Amount told = flag ? matrix_file_amount(flag) : name.amount;
    if (ok && flag && file.amount && !(file.amount & told))
        ok = error_set(error, "its header contradicts --amount %s; leave the option out", flag);
    ok = ok && join_file(joined, &file, file.amount ? file.amount : told, group->arena, error);
    joined->app = name.amount && *name.stem ? name.stem : NULL;
    free(file.edges.items);
    return ok;
}

static bool end_matrix(ImportGroup *group, Sink *sink, Error *error) {
    const JoinedMatrix *joined = group->state;
    Traffic traffic = traffic_blank(REGION_ALL);
    traffic.edges = joined->edges;
    for (size_t i = 0; i < traffic.edges.count; i++) {
        TrafficEdge *edge = &traffic.edges.items[i];
        edge->bytes = joined->amount & AMOUNT_BYTES ? edge->bytes : (double)NAN;
        edge->messages = joined->amount & AMOUNT_MESSAGES ? edge->messages : (double)NAN;
    }
    traffic_merge(&traffic.edges, joined->ranks);
    if (traffic.edges.count == 0)
        return error_set(error, "every amount is 0; check that the tool recorded the run");
    group->ranks = joined->has_all_ranks ? joined->ranks : MAX_OF(joined->ranks, group->ranks);
    Run *run = sink_begin_run(sink, "comm-matrix");
    run->ranks = group->ranks;
    if (joined->app)
        run->app = joined->app;
    traffic_write(sink, run->ranks, &traffic, 1);
    sink_end_run(sink);
    return true;
}

const Importer comm_matrix_importer = {
    .name = "comm-matrix",
    .summary = "a communication matrix as CSV",
    .manual = "A square of numbers with a row for each sender and a column for each receiver, which blanks may "
              "separate too, as in numpy.savetxt. The columns, or the columns and the rows, may be labelled with ranks "
              "in order, such as 0 or rank 0; an empty cell is 0, and so is NaN on the diagonal. Or a list with the "
              "columns src, dst, and bytes or "
              "messages or both, as `perfkin comm --format csv` writes it; the rows of one pair add up. A list has as "
              "many ranks as its highest needs, unless --into or --set ranks=N gives more.\n\n"
              "Whether the numbers are bytes or messages is told by the header (a square's corner cell), else by "
              "--amount, else by a word of the file's name: size, bytes or volume; count, messages or msgs. Files of "
              "one directory whose names differ only in that word make one run, and --into adds one to a run that has "
              "the other. Given to a run that has a matrix, it replaces the amounts that it has, and the run's message "
              "sizes and regions' matrices are dropped.",
    .sniff = sniff_matrix,
    .grouping = &(const ImportGrouping){group_key, add_matrix, end_matrix},
};

#include <inttypes.h>
#include <string.h>

#include "analysis/studies/figures/figures.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/traffic.h"
#include "tui/cli/output.h"
#include "views/domain/network.h"

static const char host_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-_.";

// A host's ranks take its cores in order, as many each as they have threads.
static bool add_lines(const Analysis *analysis, const RunNetwork *net, const size_t *places, bool is_for_slurm,
                      Buffer *out) {
    const size_t threads = (size_t)MAX_OF(net->run->threads, 1);
    size_t *taken = ARENA_NEW(analysis->arena, size_t, net->hosts.count);
    for (size_t rank = 0; rank < net->rank_count; rank++) {
        const size_t index = net->host_of[places[rank]], core = threads * taken[index]++;
        const char *host = net->hosts.items[index];
        if (host[strspn(host, host_characters)])
            return error_set(analysis->error, "'%.60s' is no host name; give --ranks-per-node and --hosts", host);
        if (is_for_slurm)
            buffer_format(out, "%s\n", host);
        else if (threads == 1)
            buffer_format(out, "rank %zu=%s slot=%zu\n", rank, host, core);
        else
            buffer_format(out, "rank %zu=%s slot=%zu-%zu\n", rank, host, core, core + threads - 1);
    }
    return true;
}

static bool write_file(Invocation *invocation, const char *path, const char *text, Error *error) {
    if (!path)
        return fputs(text, invocation->out) >= 0 || error_errno(error, "cannot write");
    OutputStream stream;
    if (!output_begin(invocation, path, &stream, error))
        return false;
    fputs(text, stream.file);
    return output_finish(invocation, &stream, true, error);
}

// The one that `links` shows.
static const Run *choose_run(const Analysis *analysis, const Words *scope) {
    RunList runs;
    if (!figures_select(analysis->store, scope, analysis->arena, &runs, analysis->error))
        return NULL;
    Run *newest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i++)
        if (run_has(&runs.items[i], TRAFFIC_DATASET) && (!count++ || runs.items[i].id > newest->id))
            newest = &runs.items[i];
    if (count > 1)
        analysis_caveat(analysis, "This is run %" PRId64 ", the newest of the %zu in scope.", newest->id, count);
    if (!newest)
        error_raise(analysis->error, ERROR_FAILED,
                    runs.count     ? "no run in scope has a communication matrix; record an MPI run, or import one"
                    : scope->count ? "no run matches this scope; `perfkin runs` lists them all"
                                   : "the store has no runs yet; record or import some");
    return newest;
}

static bool place_ranks(const Analysis *analysis, const Options *options, Buffer *file, const char **summary) {
    const bool is_for_slurm = options_is(options, "for", "slurm");
    const Run *run = choose_run(analysis, &options->operands);
    RunNetwork net;
    if (!run || !run_network_read(analysis, run, network_choice(options), &net))
        return false;
    if (!net.are_hosts_named && is_for_slurm)
        return error_set(analysis->error, "Slurm needs the nodes' names; give --hosts, or use --for openmpi");
    const BetterPlacement better = run_network_improve(&net, analysis->arena);
    const char *warning = run_network_warning(&net, analysis->arena);
    *summary = arena_format(analysis->arena, "%s%s on %s: %s at present, %s with this file", warning,
                            *warning ? "Other hop-bytes" : "hop-bytes", net.words,
                            number_bytes(network_hop_bytes(&net.network, &net.flows, net.vertex_of)).text,
                            number_bytes(better.hop_bytes).text);
    return add_lines(analysis, &net, better.places, is_for_slurm, file);
}

static bool run_rankfile(Invocation *invocation, Error *error) {
    const char *path = options_text(invocation->options, "output");
    path = path && text_equal(path, "-") ? NULL : path;
    if (!path && invocation->in_tui)
        return error_usage(error, "name a file with --output");
    if (path && !output_check(invocation, path, error))
        return false;
    Store *store = command_open_store(invocation, error);
    if (!store)
        return false;
    Arena arena = {0};
    Names caveats = {0};
    Buffer file = {0};
    const char *summary = "";
    bool ok = place_ranks(&(Analysis){store, &arena, error, &caveats}, invocation->options, &file, &summary);
    // A failed read or a cancellation is the real cause of whatever else went wrong.
    ok = store_check(store, error) && task_check(error) && ok;
    store_close(store);
    ok = ok && write_file(invocation, path, buffer_text(&file), error);
    for (size_t i = 0; ok && i < caveats.count; i++)
        command_say(invocation, "note: %s", caveats.items[i]);
    if (ok)
        command_say(invocation, "%s", summary);
    buffer_free(&file);
    arena_free(&arena);
    return ok;
}

const Command rankfile_command = {
    .name = "rankfile",
    .operands = "[SCOPE...]",
    .summary = "write a placement of the ranks with fewer hop-bytes",
    .manual = "Places the ranks of the newest run in scope anew on the nodes that it used, over the network that "
              "`perfkin links` shows. Where it finds nothing better, each rank keeps its node.\n\n"
              "For Slurm, use SLURM_HOSTFILE=FILE srun --distribution=arbitrary; for Open MPI, mpirun --rankfile FILE.",
    .options =
        (const Option[]){
            {"for", OPTION_CHOICE, "slurm|openmpi", "slurm", "the launcher that will read it"},
            {"output", OPTION_TEXT, "FILE", .help = "write to this file, instead of standard output"},
            {"force", OPTION_FLAG, .help = "replace the file if it exists"},
            NETWORK_OPTIONS,
            {0},
        },
    .run = run_rankfile,
};

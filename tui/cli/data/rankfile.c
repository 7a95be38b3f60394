#include <string.h>

#include "analysis/maths/mapping.h"
#include "base/number.h"
#include "base/text.h"
#include "tui/cli/output.h"
#include "views/domain/network.h"

static const char host_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-_.";

// A node's ranks take its cores in order, as many each as they have threads.
static bool add_lines(Build *build, const RunNetwork *run, const size_t *places, Buffer *out) {
    const size_t threads = (size_t)MAX_OF(build->runs.items[0].threads, 1);
    size_t *taken = ARENA_NEW(build->arena, size_t, run->nodes.count);
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        const size_t node = run->node_of[places[rank]], core = threads * taken[node]++;
        const char *host = run->nodes.items[node];
        if (host[strspn(host, host_characters)])
            return error_set(build->error, "'%.60s' is no host name; give --ranks-per-node and --hosts", host);
        if (options_is(build->options, "for", "slurm"))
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

// A view of no registry, so that the run is chosen as `links` chooses it. Its page's title is the file.
static bool build_placement(Build *build) {
    RunNetwork run;
    if (!network_read(build, &run))
        return false;
    if (!run.are_nodes_named && options_is(build->options, "for", "slurm"))
        return error_set(build->error, "Slurm needs the nodes' names; give --hosts, or use --for openmpi");
    const size_t *places = mapping_suggest(&run.network, &run.flows, run.vertex_of, run.rank_count, build->arena);
    page_finding(build->page, "hop-bytes on %s: %s at present, %s with this file", run.words,
                 number_bytes(network_hop_bytes(&run.network, &run.flows, run.vertex_of)).text,
                 number_bytes(network_hop_bytes_at(&run, places, build->arena)).text);
    Buffer text = {0};
    const bool ok = add_lines(build, &run, places, &text);
    build->page->title = buffer_into_arena(&text, build->arena);
    return ok;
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
    View view = *view_named("links");
    view.options = command_named("rankfile")->options;
    view.build = build_placement;
    Route route;
    route_from_options(&route, &view, invocation->options);
    Page *page = view_build(store, &route, error);
    route_free(&route);
    store_close(store);
    if (!page)
        return false;
    const bool ok = write_file(invocation, path, page->title, error);
    for (size_t i = 0; ok && i < page->notes.count; i++)
        command_say(invocation, "note: %s", page->notes.items[i]);
    if (ok)
        command_say(invocation, "%s", page->finding);
    page_free(page);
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

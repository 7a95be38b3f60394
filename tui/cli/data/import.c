#include "collectors/import/import.h"

#include <inttypes.h>

#include "base/text.h"
#include "store/read.h"
#include "tui/cli/command.h"

static void say_runs(Invocation *invocation, Store *store, const ImportResult *result) {
    size_t added = 0;
    int64_t first = 0, last = 0;
    for (size_t i = 0; i < result->runs.count; i++) {
        const Adoption *adoption = &result->runs.items[i];
        if (adoption->kind == ADOPTED_KNOWN)
            continue;
        first = added++ ? first : adoption->id;
        last = adoption->id;
    }
    const size_t known = result->runs.count - added;
    Run run = run_blank();
    if (added == 1 && read_run(store, &invocation->arena, first, &run))
        command_say(invocation, "%s: imported run %" PRId64 ", %s (%s)", result->name, first, run.app, result->format);
    else if (added)
        command_say(invocation, "%s: imported %zu runs, %" PRId64 "..%" PRId64 " (%s)", result->name, added, first,
                    last, result->format);
    if (known && result->runs.count == 1)
        command_say(invocation, "%s: already in the store as run %" PRId64 ", which is unchanged", result->name,
                    result->runs.items[0].id);
    else if (known)
        command_say(invocation, "%s: %zu of its %zu runs were already in the store, and are unchanged", result->name,
                    known, result->runs.count);
    const NoteList notes = added ? read_notes(store, &invocation->arena, first) : (NoteList){0};
    for (size_t i = 0; i < notes.count; i++)
        command_say(invocation, "%s: note: %s", result->name, notes.items[i].text);
}

static bool run_import(Invocation *invocation, Error *error) {
    const Words *operands = &invocation->options->operands;
    for (size_t i = 0; invocation->in_tui && i < operands->count; i++)
        if (text_equal(operands->items[i], "-"))
            return error_usage(error, "the TUI cannot import its own standard input; name a file");
    ImportResults results;
    if (!import_files(invocation->store_directory, invocation->options, &invocation->arena, &results, error))
        return false;
    Store *store = NULL;
    for (size_t i = 0; i < results.count; i++) {
        const ImportResult *result = &results.items[i];
        if (result->is_skipped) {
            command_say(invocation, "%s: skipped, not of a known format", result->name);
        } else if (result->error) {
            command_say(invocation, "%s: %s", result->name, result->error->message);
            invocation->status = 1;
        } else if (result->same_as) {
            command_say(invocation, "%s: left out, being of the same execution as %s", result->name, result->same_as);
        } else if (options_given(invocation->options, "publish")) {
            command_say(invocation, "%s: left in the store's inbox (%s)", result->name, result->format);
        } else if (result->target) {
            command_say(invocation, "%s: added to run %" PRId64 " (%s)%s", result->name, result->target, result->format,
                        result->kept_profile ? ", which keeps its own profile" : "");
        } else if (store || (store = command_open_store(invocation, error))) {
            say_runs(invocation, store, result);
        } else {
            return false;
        }
    }
    store_close(store);
    return true;
}

const Command import_command = {
    .name = "import",
    .operands = "FILE|DIR...",
    .summary = "bring other tools' files into the store",
    .manual =
        "Recognises each file by its content, plain or gzipped, and adds its runs to the store. A directory is "
        "searched for such files, and - is standard input. perfkin-formats(5) lists the formats.\n\n"
        "The files that Score-P and Scalasca leave in one directory are one run. So are those that TAU, PAPI and Open "
        "MPI "
        "write for each rank, if one command names them or their directory.\n\n"
        "Without --app a run is named by what its file says, else after the file. Importing the same content "
        "again changes nothing; to have a file read anew after an upgrade, remove its run first. "
        "A file that cannot be read adds nothing and does not stop the others; the exit "
        "status is then 1.\n\n"
        "With --into or --join, a file's counters become further passes of the run's fingerprint, and its figures "
        "and tables replace those of the same name. The run keeps the first profile that it gets. A communication "
        "matrix must "
        "have as many ranks as the run.",
    .options = import_options,
    .run = run_import,
};

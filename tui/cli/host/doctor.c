#include <math.h>
#include <sys/utsname.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/version.h"
#include "collectors/machine/store_checks.h"
#include "collectors/record/recover.h"
#include "store/db/backup.h"
#include "tui/cli/show.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

typedef struct {
    const char *check, *status, *found, *remedy;
} CheckRow;

static const Column columns[] = {{"check", MEMBER(CheckRow, check)},
                                 {"status", MEMBER(CheckRow, status)},
                                 {"found", MEMBER(CheckRow, found)},
                                 {"remedy", MEMBER(CheckRow, remedy)},
                                 {0}};
static const Style verdict_styles[] = {ROLE_PLAIN, ROLE_WARNING, ROLE_WARNING, ROLE_BAD};

static void add_diagnosis(Prose *prose, Table *table, const Check *check, const Diagnosis *diagnosis) {
    const char *verdict = checks_verdict_name(diagnosis->verdict);
    const char *label = arena_format(prose->arena, "%-10s %s", check->name, verdict);
    prose_add(prose, label, "%s", diagnosis->found)->style = verdict_styles[diagnosis->verdict];
    if (diagnosis->remedy)
        prose_add(prose, " ", "remedy: %s", diagnosis->remedy);
    table_add(table, hash_of_text(check->name), &(CheckRow){check->name, verdict, diagnosis->found, diagnosis->remedy});
}

// Returns the worst verdict.
static Verdict examine(Page *page, const char *store_directory) {
    const Host host = {store_directory, &page->arena, store_checks_examine(store_directory, &page->arena)};
    Prose *prose = prose_new(page);
    Table *table = table_new_data(page, columns);
    LIST(const char *) lacking = {0};
    Verdict worst = VERDICT_OK;
    const Check *fault = NULL;
    for (const Check *check = checks; check->name && task_progress("examining this host", NAN); check++) {
        const Diagnosis diagnosis = check->run(&host);
        if (!diagnosis.found)
            continue;
        if (!fault && check->is_of_content && diagnosis.verdict == VERDICT_BROKEN)
            fault = check;
        add_diagnosis(prose, table, check, &diagnosis);
        worst = MAX_OF(worst, diagnosis.verdict);
        if (diagnosis.verdict >= VERDICT_NO && check->feature)
            ARENA_PUSH(&page->arena, &lacking, check->feature);
    }
    if (fault)
        page_finding(page, "The store fails its %s check, and was left as it is.", fault->name);
    else if (!lacking.count)
        page_finding(page, "perfkin can measure everything on this host.");
    else
        page_finding(page, "perfkin %s on this host%s lacks %s.",
                     worst == VERDICT_BROKEN ? "cannot record" : "can record",
                     worst == VERDICT_BROKEN ? ": it" : ", but",
                     phrase_of_names(lacking.items, lacking.count, lacking.count, &page->arena));
    return worst;
}

static bool back_up(Invocation *invocation, Error *error) {
    const char *directory = invocation->store_directory;
    if (!files_is_directory(directory))
        return error_set(error, "there is no store in %s to back up", directory);
    Store *store = command_open_store(invocation, error);
    const char *path =
        store ? backup_make(store, options_text(invocation->options, "backup"), &invocation->arena, error) : NULL;
    store_close(store);
    if (path)
        command_say(invocation, "backed up to %s; to restore, copy it into a new directory as store.db", path);
    return path != NULL;
}

static bool run_doctor(Invocation *invocation, Error *error) {
    if (invocation->options->operands.count)
        return error_usage(error, "doctor takes no operands; it examines the host that it runs on");
    if (options_given(invocation->options, "backup"))
        return back_up(invocation, error);
    if (options_given(invocation->options, "reclaim")) {
        command_say(invocation, "reclaimed %s", number_bytes(recover_reclaim(invocation->store_directory)).text);
        return true;
    }
    Page *page = page_new(NULL);
    struct utsname system;
    page->title = "doctor";
    if (uname(&system) == 0)
        page_context(page, "perfkin " PERFKIN_VERSION " on %s, %s", system.nodename, system.machine);
    if (examine(page, invocation->store_directory) == VERDICT_BROKEN)
        invocation->status = 1;
    const bool ok = task_check(error) && show_page(invocation, page, error);
    page_free(page);
    return ok;
}

const Command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "say what this host can measure; check or back up the store",
    .manual = "Tries the probe, MPI launchers, sampling, symbols, the kernel's permission to count, the processor's "
              "counters, PAPI and its events, valgrind, the terminal and the locale. It checks the store's place, free "
              "space, format, structure, arrays, inbox, permissions and locks, and lists the recordings that wait to "
              "be stored and the raw data that can be reclaimed. Without --reclaim it changes "
              "nothing, and does not create the store. A compute node may be unlike the login node, so try it there "
              "too: srun -n 1 perfkin doctor.\n\n"
              "Each check is ok; limited, if it works with a caveat; no, if a feature is unavailable; or broken, if "
              "nothing can be recorded or the store is damaged, and only then is the exit status 1. CSV and JSON have "
              "the columns check, "
              "status, found and remedy.\n\n"
              "With --backup it copies the store instead, as it is at one moment, even while others write. It replaces "
              "no file. To restore, copy the backup into a new directory as store.db, or add its runs to any store "
              "with perfkin import.",
    .options = show_options,
    .shared_options = look_options,
    .more_options = {(const Option[]){
        {"backup", OPTION_TEXT, "FILE|DIR", .help = "copy the store to a new file, or into a directory"},
        {"reclaim", OPTION_FLAG, .help = "remove the raw data that only --resume could use"},
        {0}}},
    .run = run_doctor,
};

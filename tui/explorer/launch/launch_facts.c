#include "tui/explorer/launch/launch_facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/jobs/scheduler.h"
#include "collectors/jobs/slurm_options.h"
#include "store/dictionary/launcher_rules.h"
#include "store/jobs/jobs.h"
#include "store/read.h"
#include "tui/cli/command.h"

enum { LAUNCH_LIMIT = 200, RUN_LIMIT = 2000 };

static bool read_words(const Job *job, Words *words, Error *error) {
    if (!jobs_arguments(job, words, error))
        return false;
    const Command *command = command_named(words->items[0]);
    return (command && command->takes_command && !command->is_internal && !command->needs_terminal) ||
           error_set(error, "job %" PRId64 " is neither a record nor a sweep", job->id);
}

static void read_launches(const char *store, LaunchFacts *facts) {
    const JobList jobs = jobs_read_all(store, &facts->arena);
    const Job *kept[LAUNCH_LIMIT];
    size_t count = 0;
    for (size_t i = jobs.count; i-- > 0 && count < LAUNCH_LIMIT;) {
        const Job *job = &jobs.items[i];
        bool is_new = true;
        for (size_t j = 0; j < count && is_new; j++)
            is_new = !text_equal(kept[j]->command, job->command) || !text_equal(kept[j]->directory, job->directory);
        EarlierLaunch launch = {job->id, .directory = jobs_working_directory(job, &facts->arena)};
        if (is_new && read_words(job, &launch.words, &(Error){0})) {
            kept[count++] = job;
            ARENA_PUSH(&facts->arena, &facts->launches, launch);
        } else {
            words_free(&launch.words);
        }
    }
}

static void read_earlier_runs(Store *store, LaunchFacts *facts) {
    Arena scratch = {0};
    const RunList runs = read_runs(store, &scratch);
    for (size_t i = runs.count; i-- > 0 && facts->runs.count < RUN_LIMIT;) {
        const Run *run = &runs.items[i];
        if (run->status != RUN_COMPLETE || isnan(run->wall_s) || !text_equal(run->source, "record") ||
            run_has(run, "simulated"))
            continue;
        const char *command = read_attribute(store, &facts->arena, run->id, "command");
        if (command)
            ARENA_PUSH(&facts->arena, &facts->runs, (EarlierRun){command, run->ranks, run->threads, run->wall_s});
    }
    arena_free(&scratch);
}

bool launch_facts_read(Store *store, Words *words, LaunchFacts *facts, Error *error) {
    char *here = getcwd(NULL, 0);
    facts->directory = arena_text(&facts->arena, here ? here : "");
    free(here);
    facts->cpu_count = (int)sysconf(_SC_NPROCESSORS_ONLN);
    facts->is_login_node = scheduler_is_login_node();
    slurm_settings(&(Options){0}, &facts->site, &(Error){0}); // a submission says what is wrong with them
    launcher_rules_load(&(Error){0}); // here, since the estimate is made on a thread that touches no file
    read_launches(store_directory(store), facts);
    read_earlier_runs(store, facts);
    if (!text_equal(words->items[0], "rerun") || words->count < 2)
        return true;
    Job job;
    if (!jobs_read(store_directory(store), words->items[1], &facts->arena, &job, error))
        return false;
    facts->asked_directory = jobs_working_directory(&job, &facts->arena);
    words_free(words);
    return read_words(&job, words, error);
}

void launch_facts_free(LaunchFacts *facts) {
    for (size_t i = 0; i < facts->launches.count; i++)
        words_free(&facts->launches.items[i].words);
    options_free(&facts->site);
    arena_free(&facts->arena);
    *facts = (LaunchFacts){0};
}

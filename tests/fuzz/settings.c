// Targets for the files in which users and sites keep their settings.
#include <stdlib.h>
#include <string.h>

#include "analysis/studies/similarity/events/event_list.h"
#include "collectors/jobs/slurm_options.h"
#include "collectors/record/launchers/launcher.h"
#include "store/dictionary/concept_table.h"
#include "store/dictionary/work_rules.h"
#include "tests/fuzz/fuzz.h"

static const char *const events[] = {"PAPI_DP_OPS", "PAPI_L1_DCM", "FP_ARITH:SCALAR_DOUBLE", "MPI_Bcast", ""};

// work.rules has the syntax of all dictionaries, and values that are parsed further.
void fuzz_rules(const FuzzInput *input) {
    fuzz_write("perfkin/work.rules", input->bytes, input->size);
    Error error = {0};
    const Dictionary *rules = work_rules_load(input->arena, &error);
    FUZZ_REQUIRE(rules || *error.message);
    if (rules)
        work_rules_choose(rules, events, COUNT_OF(events), input->arena, &(WorkTerms){0}, &error);
}

static void require_programs_in_order(const Words *command, const Launch *launch) {
    FUZZ_REQUIRE(launch->programs.count > 0 && launch->program && launch->app);
    for (size_t i = 0; i < launch->programs.count; i++)
        FUZZ_REQUIRE(launch->programs.items[i] < command->count &&
                     (i == 0 || launch->programs.items[i - 1] < launch->programs.items[i]));
}

// The first line is a command, and the rest is the user's launchers.rules.
void fuzz_launcher(const FuzzInput *input) {
    const size_t length = strcspn(input->bytes, "\n");
    fuzz_write("perfkin/launchers.rules", input->bytes + length, input->size - length);
    char *line = arena_slice(input->arena, input->bytes, length);
    const char *search = getenv("PATH");
    search = arena_text(input->arena, search ? search : "");
    setenv("PATH", input->directory, 1); // so that no launcher is found, and asked for its version
    Words command = {0};
    bool ok = words_split(&command, line, &(Error){0}) && command.count > 0;
    for (size_t i = 0; i < command.count; i++)
        for (char *slash = command.items[i]; (slash = strchr(slash, '/'));)
            *slash = '_';
    Launch launch;
    Error error = {0};
    if (ok && launcher_parse(&command, input->arena, &launch, &error))
        require_programs_in_order(&command, &launch);
    else
        FUZZ_REQUIRE(!ok || *error.message);
    FUZZ_REQUIRE(!ok || launcher_outline(&command).program < command.count);
    words_free(&command);
    setenv("PATH", search, 1);
}

void fuzz_concept_table(const FuzzInput *input) {
    fuzz_write("groups.csv", input->bytes, input->size);
    const Concepts concepts = {.table = concept_table_load("groups.csv", input->arena, &(Error){0})};
    for (size_t i = 0; concepts.table && i < COUNT_OF(events); i++) {
        const char *path = concept_table_match(concepts.table, events[i], 0).path;
        if (path)
            concept_title(concept_parent(concept_child(path, CONCEPT_ALL, input->arena), input->arena));
    }
    concept_normalise(input->bytes, input->arena);
}

void fuzz_config(const FuzzInput *input) {
    fuzz_write("perfkin/config", input->bytes, input->size);
    Options settings;
    slurm_settings(&(Options){0}, &settings, &(Error){0});
    options_free(&settings);
}

void fuzz_event_list(const FuzzInput *input) {
    fuzz_write("events.txt", input->bytes, input->size);
    event_list_read("events.txt", &(EventNameList){0}, input->arena, &(Error){0});
}

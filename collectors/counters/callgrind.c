#include "collectors/counters/callgrind.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/text.h"
#include "store/dictionary/dictionary.h"

const char *const callgrind_event_names[CALLGRIND_EVENT_COUNT] = {
    "SIM_INSTRUCTIONS",        "SIM_L1I_MISSES",     "SIM_LLI_MISSES",       "SIM_READS",
    "SIM_L1D_READ_MISSES",     "SIM_LL_READ_MISSES", "SIM_WRITES",           "SIM_L1D_WRITE_MISSES",
    "SIM_LL_WRITE_MISSES",     "SIM_COND_BRANCHES",  "SIM_COND_MISPREDICTS", "SIM_INDIRECT_BRANCHES",
    "SIM_INDIRECT_MISPREDICTS"};
static const char *const valgrind_names[CALLGRIND_EVENT_COUNT] = {"Ir",   "I1mr", "ILmr", "Dr",  "D1mr", "DLmr", "Dw",
                                                                  "D1mw", "DLmw", "Bc",   "Bcm", "Bi",   "Bim"};

const char callgrind_caches[] = "32 KiB 8-way L1I and L1D, 8 MiB 16-way last level, 64-byte lines";

static const char *const options[] = {
    "--tool=callgrind",
    "--cache-sim=yes",
    "--branch-sim=yes",
    "--I1=32768,8,64",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
    "--trace-children=yes",
    "--vgdb=no",
    "--dump-line=no",
    "--fair-sched=try",                 // or a spinning thread starves the others
    "--main-stacksize=1073741824",      // valgrind ignores `ulimit -s unlimited`
    "--command-line-only=yes",          // a ~/.valgrindrc must not change the model
    "--zero-before=__libc_start_main*", // what the loader and the libraries' constructors did
    "--dump-before=fork",               // or the child would report the parent's counts again
    "--dump-before=__libc_fork",
};

// How the names of MPI's C functions begin. PMPI_* would also match Fortran's PMPI_INIT, whose call of PMPI_Init would
// toggle counting on again; and callgrind misses names when patterns have an inner wildcard.
static const char mpi_initials[] =
    "Ab Ac Ad Ai Al At Ba Bc Bs Bu Ca Cl Co Di Er Ex Fe Fi Fr Ga Ge Gr Ia Ib Ie Ig Im In "
    "Ip Ir Is Ke Lo Me Mp Mr Ne Op Pa Pc Pr Ps Pu Qu Ra Re Rg Rp Rs Sc Se Ss St Te To "
    "Ty Un Wa Wi Wt ";

typedef enum { CODE_APPLICATION, CODE_SHARED, CODE_RUNTIME, CODE_COUNT } CodeOwner;

typedef struct {
    Arena arena;
    const Dictionary *libraries;
    Names object_ids;
    LIST(CodeOwner) owners; // by object id
    CodeOwner owner;
    size_t columns[CALLGRIND_EVENT_COUNT], column_count;
    bool next_is_call, is_whole, is_first_thread;
    CallgrindProfile profile;
    double counts[CODE_COUNT][CALLGRIND_EVENT_COUNT];
} CallgrindReader;

void callgrind_add_options(Words *command, bool uses_mpi) {
    for (size_t i = 0; i < COUNT_OF(options); i++)
        words_add(command, options[i]);
    // That tells MPI's threads from the program's, at a price: only the forking thread is dumped before a fork.
    words_format(command, "--separate-threads=%s", uses_mpi ? "yes" : "no");
    for (const char *initials = mpi_initials; *initials; initials += 3)
        words_format(command, "--toggle-collect=PMPI_%.2s*", initials);
    words_add(command, "--collect-atstart=yes"); // after the toggles, which turn it off
}

static CodeOwner code_owner(const CallgrindReader *reader, const char *path) {
    const char *kind = dictionary_lookup(reader->libraries, files_base_name(path));
    return !kind || text_equal(kind, "application") ? CODE_APPLICATION
           : text_equal(kind, "shared")             ? CODE_SHARED
                                                    : CODE_RUNTIME;
}

// An object is given as "(id) path" the first time, and as "(id)" from then on.
static CodeOwner read_object(CallgrindReader *reader, char *text) {
    char *end = *text == '(' ? strchr(text, ')') : NULL;
    if (!end)
        return code_owner(reader, text);
    *end = '\0';
    const size_t id = names_add(&reader->object_ids, &reader->arena, text);
    if (id == reader->owners.count)
        ARENA_PUSH(&reader->arena, &reader->owners, code_owner(reader, text_trim(end + 1)));
    return reader->owners.items[id];
}

static bool read_events(CallgrindReader *reader, char *text, Error *error) {
    char *position = NULL;
    reader->column_count = 0;
    for (const char *name = strtok_r(text, " ", &position); name; name = strtok_r(NULL, " ", &position)) {
        size_t event = 0;
        while (event < CALLGRIND_EVENT_COUNT && !text_equal(valgrind_names[event], name))
            event++;
        if (event == CALLGRIND_EVENT_COUNT || reader->column_count == CALLGRIND_EVENT_COUNT)
            return error_set(error, "it has the unexpected event %.40s", name);
        reader->columns[reader->column_count++] = event;
    }
    return reader->column_count == CALLGRIND_EVENT_COUNT || error_set(error, "it lacks cache or branch events");
}

// A position, then counts; those left out at the end are 0.
static bool read_costs(CallgrindReader *reader, char *text, Error *error) {
    text += strcspn(text, " ");
    for (size_t i = 0; *text; i++) {
        if (i == reader->column_count || !isdigit((unsigned char)text[1]))
            return error_set(error, "a line of counts is malformed");
        reader->counts[reader->owner][reader->columns[i]] += (double)strtoull(text, &text, 10);
    }
    return true;
}

static bool read_line(CallgrindReader *reader, char *line, Error *error) {
    const bool is_call = reader->next_is_call; // its counts are the callee's, which has lines of its own
    reader->next_is_call = text_starts(line, "calls=");
    if (*line && strchr("0123456789+-*", *line))
        return is_call || read_costs(reader, line, error);
    if (text_starts(line, "events:"))
        return read_events(reader, line + strlen("events:"), error);
    if (text_starts(line, "ob="))
        reader->owner = read_object(reader, line + strlen("ob="));
    else if (text_starts(line, "cob="))
        read_object(reader, line + strlen("cob="));
    else if (text_starts(line, "fn=") || text_starts(line, "cfn="))
        reader->profile.has_forked |= text_ends(line, " fork") || text_ends(line, " __libc_fork");
    else if (text_starts(line, "desc: Timerange:"))
        reader->profile.is_from_start = strstr(line, " 0 - ") != NULL;
    else if (text_starts(line, "thread:"))
        reader->is_first_thread = text_equal(line, "thread: 1");
    else if (text_starts(line, "totals:"))
        reader->is_whole = reader->column_count > 0;
    return true;
}

bool callgrind_read(FILE *file, CallgrindProfile *profile, Error *error) {
    *profile = (CallgrindProfile){0};
    CallgrindReader reader = {.is_first_thread = true};
    char *line = NULL;
    size_t size = 0;
    reader.libraries = dictionary_load("libraries", &reader.arena, error);
    bool ok = reader.libraries != NULL;
    while (ok && getline(&line, &size, file) >= 0)
        ok = read_line(&reader, text_trim(line), error);
    free(line);
    arena_free(&reader.arena);
    if (!ok || !reader.is_whole)
        return ok && error_set(error, "it ends early");
    // A thread that ran none of the application's code is MPI's, and so is its use of libc.
    const bool is_application = reader.is_first_thread || reader.counts[CODE_APPLICATION][0] > 0;
    for (size_t i = 0; is_application && i < CALLGRIND_EVENT_COUNT; i++)
        reader.profile.counts[i] = reader.counts[CODE_APPLICATION][i] + reader.counts[CODE_SHARED][i];
    *profile = reader.profile;
    return true;
}

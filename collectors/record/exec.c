#include "collectors/record/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/record/node/node.h"
#include "collectors/spool/gpu.h"
#include "collectors/spool/tool.h"
#include "store/dictionary/launcher_rules.h"
#include "store/jobs/manifest.h"

#define PROBE_FILE SPOOL_PROBE_FILE
#define PLAN_FILE "plan"         // a manifest
#define REFUSAL_FILE "refusal"   // a status as one byte, and a message
#define QUESTION_FILE "question" // the name of a measurement, a NUL, and its question
#define ANSWER_FILE "answer"

enum { SMALL_FILE_LIMIT = 16 * 1024 * 1024, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

char *exec_find_probe(Error *error) {
    char *probe = files_installed(PROBE_FILE);
    if (!probe) {
        error_raise(error, ERROR_FAILED, "cannot find lib/perfkin/" PROBE_FILE " beside perfkin; install it again");
    } else if (strchr(probe, ':') || (strchr(probe, ' ') && strchr(probe, ';'))) {
        error_raise(error, ERROR_FAILED, "%s: the loader would split this path at : or ;, so move perfkin", probe);
        free(probe);
        return NULL;
    }
    return probe;
}

static bool write_in(const char *directory, const char *name, Buffer *content, Error *error) {
    char *path = memory_format("%s/%s", directory, name);
    const bool ok = files_replace(path, buffer_text(content), content->length, error);
    free(path);
    buffer_free(content);
    return ok;
}

static bool read_in(const char *directory, const char *name, Buffer *content, Error *error) {
    char *path = memory_format("%s/%s", directory, name);
    const bool ok = files_read(path, SMALL_FILE_LIMIT, content, error);
    free(path);
    return ok;
}

// The probe's path is there for a launcher that runs a copy of perfkin, which has nothing beside it.
bool exec_write_plan(const Pass *pass, const ExecPlan *plan, Error *error) {
    char *probe = exec_find_probe(error);
    if (!probe)
        return false;
    Buffer text = {0};
    manifest_add_words(&text, "defaults", &plan->defaults);
    manifest_add_words(&text, "variables", &pass->environment);
    manifest_add_words(&text, "wrapper", &pass->wrapper);
    manifest_add_words(&text, "copies", &plan->copies);
    manifest_add_text(&text, "host", node_name());
    manifest_add_text(&text, "parent", plan->parent);
    manifest_add_text(&text, "probe", probe);
    free(probe);
    return write_in(pass->directory, PLAN_FILE, &text, error);
}

bool exec_write_question(const char *directory, const Measurement *measurement, const char *question, Error *error) {
    Buffer content = {0};
    buffer_add_bytes(&content, measurement->name, strlen(measurement->name) + 1);
    buffer_add(&content, question);
    return write_in(directory, QUESTION_FILE, &content, error);
}

const char *exec_read_answer(const char *directory, Arena *arena) {
    Buffer answer = {0};
    if (read_in(directory, ANSWER_FILE, &answer, &(Error){0}))
        return buffer_into_arena(&answer, arena);
    buffer_free(&answer);
    return NULL;
}

// Every rank comes here, and the first answers for all.
static bool is_first_to_answer(const char *directory) {
    char *path = memory_format("%s/claimed", directory);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    free(path);
    return file >= 0 && close(file) == 0;
}

// False if there is no question, and so a program to run. Where no answer comes, `record` finds one itself.
static bool answer_question(const char *directory) {
    Buffer question = {0}, answer = {0};
    const bool is_asked = read_in(directory, QUESTION_FILE, &question, &(Error){0});
    const char *name = buffer_text(&question);
    if (is_asked && strlen(name) < question.length && is_first_to_answer(directory))
        for (const Measurement *const *measurement = measurements; *measurement; measurement++)
            if (text_equal((*measurement)->name, name) && (*measurement)->answer &&
                (*measurement)->answer(name + strlen(name) + 1, &answer, &(Error){0}))
                write_in(directory, ANSWER_FILE, &answer, &(Error){0});
    buffer_free(&question);
    buffer_free(&answer);
    return is_asked;
}

static void append_to_variable(const char *name, const char *value) {
    const char *old = getenv(name);
    char *joined = old && old[0] ? memory_format("%s:%s", old, value) : memory_text(value);
    if (!old || !strstr(old, value))
        setenv(name, joined, 1);
    free(joined);
}

// LD_PRELOAD is split at blanks and LD_LIBRARY_PATH is not, so such a path goes in two parts.
static void preload(const char *probe) {
    const char *name = strchr(probe, ' ') ? files_base_name(probe) : probe;
    if (name != probe) {
        char *directory = memory_format("%.*s", (int)(name - probe - 1), probe);
        append_to_variable("LD_LIBRARY_PATH", directory);
        free(directory);
    }
    append_to_variable("LD_PRELOAD", name);
}

// A wrapper writes its files after the program's end, too late for the node's file.
static void choose_spool(const char *directory, const Manifest *plan, bool has_wrapper, Arena *arena) {
    const char *parent = manifest_text(plan, "parent", arena);
    char *local = has_wrapper ? NULL : node_join(directory, *parent ? parent : NULL);
    setenv(SPOOL_SHARED_VARIABLE, directory, 1);
    setenv(SPOOL_DIRECTORY_VARIABLE, local ? local : directory, 1);
    unsetenv(SPOOL_HOST_VARIABLE);
    unsetenv(SPOOL_REMOTE_VARIABLE);
    if (local)
        setenv(SPOOL_HOST_VARIABLE, node_name(), 1);
    if (local && !text_equal(manifest_text(plan, "host", arena), node_name()))
        setenv(SPOOL_REMOTE_VARIABLE, "1", 1);
    free(local);
}

static const char *beside(const char *probe, const char *name, Arena *arena) {
    return arena_format(arena, "%.*s%s", (int)(files_base_name(probe) - probe), probe, name);
}

// An OpenMP runtime tries its tools in order, and CUDA takes only one, so the user's own come first.
static void offer_tool(const char *probe, Arena *arena) {
    const char *tool = beside(probe, TOOL_LIBRARY, arena);
    append_to_variable(TOOL_OMPT_VARIABLE, tool);
    if (!getenv(GPU_OFF_VARIABLE) && files_exists(beside(probe, GPU_PLUGIN_FILE, arena)))
        setenv(GPU_INJECTION_VARIABLE, tool, 0);
}

static void set_variables(const Manifest *plan, const char *key, bool overwrites) {
    Words entries = {0};
    manifest_words(plan, key, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        char *value = entries.items[i];
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, overwrites);
    }
    words_free(&entries);
}

// Without its directory or its probe, as on a host that does not share them, the program runs unmeasured.
static void follow_plan(const char *directory, const Manifest *plan, Words *wrapper, Arena *arena) {
    char *own = exec_find_probe(&(Error){0});
    const char *probe = own ? arena_text(arena, own) : manifest_text(plan, "probe", arena);
    free(own);
    if (!plan->count || !files_exists(probe))
        return;
    manifest_words(plan, "wrapper", wrapper);
    set_variables(plan, "defaults", false);
    set_variables(plan, "variables", true);
    const char *root = getenv(SPOOL_ROOT_VARIABLE);
    if (root && !text_equal(root, owner_self()->text))
        setenv(SPOOL_NESTED_VARIABLE, "1", 1);
    setenv(SPOOL_ROOT_VARIABLE, owner_self()->text, 1);
    if (launcher_size() > 0)
        setenv(SPOOL_SIZE_VARIABLE, arena_format(arena, "%d", launcher_size()), 1);
    choose_spool(directory, plan, wrapper->count > 0, arena);
    if (!wrapper->count)
        offer_tool(probe, arena);
    preload(probe);
    // A program built with AddressSanitizer would refuse to start after any preloaded library.
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

// A launcher that copies the executable has copied perfkin in the program's place. NULL if this node has the program.
static const char *find_copy(const Manifest *plan, const char *program, Arena *arena) {
    Words copies = {0};
    manifest_words(plan, "copies", &copies);
    const char *copy = NULL;
    for (size_t i = 0; i + 1 < copies.count; i += 2)
        copy = text_equal(copies.items[i], program) ? arena_text(arena, copies.items[i + 1]) : copy;
    words_free(&copies);
    const char *found = copy ? spawn_find(program, arena) : NULL;
    struct stat here, there;
    const bool is_same = copy && stat(found ? found : program, &here) == 0 && stat(copy, &there) == 0 &&
                         here.st_size == there.st_size && here.st_mtime == there.st_mtime;
    return is_same ? NULL : copy;
}

int exec_explain(const char *program, int cause, Error *error) {
    const bool has_path = strchr(program, '/');
    if (cause == ENOENT && has_path && files_exists(program))
        error_raise(error, ERROR_FAILED, "cannot run %s: the interpreter that it names is missing", program);
    else if (cause == ENOENT && !has_path && files_exists(program))
        error_raise(error, ERROR_FAILED, "cannot run %s: it is not on PATH; write ./%s", program, program);
    else if (cause == ENOENT && !has_path)
        error_raise(error, ERROR_FAILED, "cannot run %s: it is not on PATH", program);
    else
        error_raise(error, ERROR_FAILED, "cannot run %s: %s", program,
                    files_is_directory(program) ? "it is a directory" : strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

// Launchers also look in the working directory.
static void add_program(Words *words, const char *program) {
    const bool has_launcher = launcher_rank() >= 0;
    const bool is_here = !spawn_exists(program) && has_launcher && !strchr(program, '/') && access(program, X_OK) == 0;
    words_format(words, "%s%s", is_here ? "./" : "", program);
}

int exec_program(const char *directory, const Words *command, Error *error) {
    if (directory && answer_question(directory))
        return 0;
    Words words = {0};
    Arena arena = {0};
    const Manifest plan =
        directory ? manifest_read(arena_format(&arena, "%s/" PLAN_FILE, directory), &arena) : (Manifest){0};
    follow_plan(directory, &plan, &words, &arena);
    const size_t program_at = words.count;
    const char *copy = find_copy(&plan, command->items[0], &arena);
    add_program(&words, copy ? copy : command->items[0]);
    arena_free(&arena);
    for (size_t i = 1; i < command->count; i++)
        words_add(&words, command->items[i]);
    // A wrapper would hide that the program is missing.
    char **arguments = spawn_exists(words.items[program_at]) ? words.items : words.items + program_at;
    execvp(arguments[0], arguments);
    const int status = exec_explain(arguments[0], errno, error);
    words_free(&words);
    Buffer refusal = {0};
    buffer_format(&refusal, "%c%s", status, error->message);
    // `record` says it, once for all ranks.
    if (directory && write_in(directory, REFUSAL_FILE, &refusal, &(Error){0}))
        error->kind = ERROR_NONE;
    buffer_free(&refusal);
    return status;
}

bool exec_check(const char *directory, int *status, Error *error) {
    Buffer refusal = {0};
    const bool is_refused = read_in(directory, REFUSAL_FILE, &refusal, &(Error){0}) && refusal.length > 0;
    if (is_refused) {
        *status = (unsigned char)refusal.bytes[0];
        error_raise(error, ERROR_FAILED, "%s", refusal.bytes + 1);
    }
    buffer_free(&refusal);
    return !is_refused;
}

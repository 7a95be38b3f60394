#include "collectors/record/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/probe/gpu/format.h"
#include "collectors/probe/loader/tool.h"
#include "collectors/record/node.h"

#define PROBE_FILE "libperfkin-probe.so"
#define PLAN_FILE "plan"         // entries: a PlanKind, and text that ends with NUL
#define REFUSAL_FILE "refusal"   // a status as one byte, and a message
#define QUESTION_FILE "question" // the name of a measurement, a NUL, and its question
#define ANSWER_FILE "answer"

enum { SMALL_FILE_LIMIT = 16 * 1024 * 1024, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

typedef enum {
    PLAN_VARIABLE = 'E',
    PLAN_DEFAULT = 'D', // a variable, unless it is set
    PLAN_WRAPPER = 'W', // one word of it
    PLAN_PARENT = 'P',  // --spool
    PLAN_HOST = 'H',    // that of `record`
} PlanKind;

char *exec_find_probe(Error *error) {
    char *probe = files_companion(PROBE_FILE);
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

static void add_entry(Buffer *plan, PlanKind kind, const char *text) {
    buffer_add_char(plan, (char)kind);
    buffer_add_bytes(plan, text, strlen(text) + 1);
}

static void add_entries(Buffer *plan, PlanKind kind, const Words *words) {
    for (size_t i = 0; i < words->count; i++)
        add_entry(plan, kind, words->items[i]);
}

static const char *find_entry(const Buffer *plan, PlanKind kind) {
    for (size_t at = 0; at < plan->length; at += strlen(plan->bytes + at) + 1)
        if (plan->bytes[at] == (char)kind)
            return plan->bytes + at + 1;
    return NULL;
}

bool exec_write_plan(const Pass *pass, const char *parent, const Words *defaults, Error *error) {
    Buffer plan = {0};
    add_entries(&plan, PLAN_DEFAULT, defaults);
    add_entries(&plan, PLAN_VARIABLE, &pass->environment);
    add_entries(&plan, PLAN_WRAPPER, &pass->wrapper);
    add_entry(&plan, PLAN_HOST, node_name());
    if (parent)
        add_entry(&plan, PLAN_PARENT, parent);
    return write_in(pass->directory, PLAN_FILE, &plan, error);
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
static void choose_spool(const char *directory, const Buffer *plan) {
    char *local = find_entry(plan, PLAN_WRAPPER) ? NULL : node_join(directory, find_entry(plan, PLAN_PARENT));
    const char *recording_host = find_entry(plan, PLAN_HOST);
    setenv(SPOOL_SHARED_VARIABLE, directory, 1);
    setenv(SPOOL_DIRECTORY_VARIABLE, local ? local : directory, 1);
    unsetenv(SPOOL_HOST_VARIABLE);
    unsetenv(SPOOL_REMOTE_VARIABLE);
    if (local)
        setenv(SPOOL_HOST_VARIABLE, node_name(), 1);
    if (local && recording_host && !text_equal(recording_host, node_name()))
        setenv(SPOOL_REMOTE_VARIABLE, "1", 1);
    free(local);
}

void exec_gather(const char *directory) {
    Buffer plan = {0};
    if (read_in(directory, PLAN_FILE, &plan, &(Error){0}))
        node_finish(directory, find_entry(&plan, PLAN_PARENT));
    buffer_free(&plan);
}

// An OpenMP runtime tries its tools in order, and CUDA takes only one, so the user's own come first.
static void offer_tool(bool measures_gpus) {
    char *tool = files_companion(TOOL_LIBRARY), *cupti = files_companion(GPU_COMPANION_FILE);
    if (tool)
        append_to_variable(TOOL_OMPT_VARIABLE, tool);
    if (tool && cupti && measures_gpus && !getenv(GPU_OFF_VARIABLE))
        setenv(GPU_INJECTION_VARIABLE, tool, 0);
    free(tool);
    free(cupti);
}

// Without its directory or its probe, as on a host that does not share them, the program runs unmeasured.
static void follow_plan(const char *directory, Words *wrapper) {
    Buffer plan = {0};
    char *probe = exec_find_probe(&(Error){0});
    if (probe && read_in(directory, PLAN_FILE, &plan, &(Error){0})) {
        for (size_t at = 0; at < plan.length; at += strlen(plan.bytes + at) + 1) {
            char *entry = plan.bytes + at, *equals = strchr(entry, '=');
            if (entry[0] == PLAN_WRAPPER) {
                words_add(wrapper, entry + 1);
            } else if (equals && (entry[0] == PLAN_VARIABLE || entry[0] == PLAN_DEFAULT)) {
                *equals = '\0';
                setenv(entry + 1, equals + 1, entry[0] == PLAN_VARIABLE);
                *equals = '=';
            }
        }
        choose_spool(directory, &plan);
        offer_tool(!wrapper->count);

        preload(probe);
        // A program built with AddressSanitizer would refuse to start after any preloaded library.
        append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    free(probe);
    buffer_free(&plan);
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
    char *found = files_find_program(program);
    const bool has_launcher = getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("SLURM_STEP_ID");
    const bool is_here = !found && has_launcher && !strchr(program, '/') && access(program, X_OK) == 0;
    words_format(words, "%s%s", is_here ? "./" : "", program);
    free(found);
}

int exec_program(const char *directory, const Words *command, Error *error) {
    if (directory && answer_question(directory))
        return 0;
    Words words = {0};
    if (directory)
        follow_plan(directory, &words);
    const size_t program_at = words.count;
    add_program(&words, command->items[0]);
    for (size_t i = 1; i < command->count; i++)
        words_add(&words, command->items[i]);
    // A wrapper would hide that the program is missing.
    char *found = files_find_program(words.items[program_at]);
    char **arguments = found ? words.items : words.items + program_at;
    free(found);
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

#include "tui/explorer/request.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/record/recover.h"
#include "store/jobs/jobs.h"
#include "tui/cli/command.h"
#include "tui/cli/help.h"
#include "tui/cli/output.h"
#include "views/view.h"
#include "views/widgets/print/print.h"

Request *request_new(RequestKind kind, const Route *route) {
    Request *request = memory_alloc(1, sizeof *request);
    request->kind = kind;
    if (route)
        route_copy(&request->route, route);
    return request;
}

void request_free(Request *request) {
    if (!request)
        return;
    route_free(&request->route);
    words_free(&request->words);
    page_free(request->page);
    launch_facts_free(&request->facts);
    complete_path_free(&request->completion);
    free(request->directory);
    free(request->path);
    free(request->text);
    free(request->output);
    free(request->messages);
    free(request);
}

static void watch_store(const RequestServer *server) {
    static const struct {
        const char *place;
        uint32_t events;
    } watches[] = {{"", IN_CREATE | IN_DELETE | IN_MODIFY}, {"inbox", IN_MOVED_TO}, {"jobs", IN_CREATE | IN_MOVED_TO}};
    for (size_t i = 0; i < COUNT_OF(watches) && server->watch >= 0; i++) {
        char *path = memory_format("%s/%s", server->store_directory, watches[i].place);
        inotify_add_watch(server->watch, path, watches[i].events);
        free(path);
    }
}

// Returns whether the store has changed since the request's revision.
static bool catch_up(RequestServer *server, Request *request) {
    watch_store(server);
    // Counted first: a job publishes its runs before it ends, so none can slip between the two.
    request->active_jobs = jobs_count_active(server->store_directory);
    Error unfinished = {0};
    if (!recover_runs(server->store_directory, &unfinished) && unfinished.kind != ERROR_CANCELLED && !request->messages)
        request->messages = memory_text(unfinished.message);
    const char *notice = request->messages ? NULL : store_take_notice(server->store);
    if (notice)
        request->messages = memory_text(notice);
    Error trouble = {0};
    if (!store_adopt_inbox(server->store, &trouble) && trouble.kind != ERROR_CANCELLED && !request->messages)
        request->messages = memory_text(trouble.message);
    const int64_t known = request->revision;
    request->revision = store_revision(server->store);
    return request->revision != known;
}

static void narrow_to_focus(Store *store, Request *request) {
    const View *view = request->route.view;
    Words *scope = &request->route.options.operands;
    Arena arena = {0};
    Run run;
    if (request->focus_run && read_run(store, &arena, request->focus_run, &run) &&
        (!view->needs || run_has(&run, view->needs))) {
        const bool is_plain = *run.app && !strchr("0123456789.+-@", *run.app) && !strpbrk(run.app, "=*?[\\");
        words_free(scope);
        if (view->subject == VIEW_OF_ONE_RUN)
            words_format(scope, "%" PRId64, run.id);
        else
            words_format(scope, "%s%s", is_plain ? "" : "app=", run.app);
    }
    arena_free(&arena);
}

static void build(Store *store, Request *request) {
    narrow_to_focus(store, request);
    request->page = request->is_preview ? view_build_preview(store, &request->route) : NULL;
    request->is_preview = request->page != NULL;
    if (!request->page)
        request->page = view_build_for_screen(store, &request->route, &request->error);
    if (request->page || request->error.kind == ERROR_CANCELLED || !request->is_tab)
        return;
    request->page = page_new(&request->route);
    page_finding(request->page, "Nothing to show: %s.", request->error.message);
    request->error.kind = ERROR_NONE;
}

// No shell runs here, but people type ~/ and *.cubex all the same.
static void add_expanded(Words *words, const char *word, bool globs) {
    const char *home = getenv("HOME");
    char *path = home && text_starts(word, "~/") ? memory_format("%s%s", home, word + 1) : memory_text(word);
    glob_t found = {0};
    if (globs && !files_exists(path) && glob(path, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            words_add(words, found.gl_pathv[i]);
    } else {
        words_add(words, path);
    }
    globfree(&found);
    free(path);
}

static bool parse_command(const Request *request, const Command *command, Options *options, Error *error) {
    *options = command_options(command);
    if (!options_parse(options, request->words.items + 1, request->words.count - 1, command->takes_command, error))
        return false;
    Words expanded = {0};
    for (size_t i = 0; i < options->operands.count; i++)
        add_expanded(&expanded, options->operands.items[i], command->operands && strstr(command->operands, "FILE"));
    words_free(&options->operands);
    options->operands = expanded;
    if (options_find(options, "width") && !options_given(options, "width"))
        options_set(options, "width", number_fixed(MAX_OF(request->width, 40), 0).text, error);
    return command_detach(options, error);
}

// A pasted line may name the open store. One that names another must not act on this one.
static bool check_store(const Invocation *invocation, Error *error) {
    const char *named = options_text(invocation->options, "store");
    if (!named)
        return true;
    Words path = {0};
    add_expanded(&path, named, false);
    struct stat given, own;
    const bool is_own = stat(path.items[0], &given) == 0 && stat(invocation->store_directory, &own) == 0 &&
                        given.st_dev == own.st_dev && given.st_ino == own.st_ino;
    words_free(&path);
    return is_own || error_usage(error, "%s is not the open store; run this from the shell", named);
}

static bool invoke(Request *request, const Command *command, Invocation *invocation) {
    Error *error = &request->error;
    if (options_given(invocation->options, "help"))
        return help_print(command->name, invocation->out, error);
    return check_store(invocation, error) &&
           (request->kind == REQUEST_FORM ? command->fill_form(invocation, &request->words, error)
                                          : command_run_in(request->directory, command, invocation, error));
}

static void run_command(const RequestServer *server, Request *request) {
    const Command *command = command_named(request->words.items[0]);
    Options options = {0};
    size_t output_size = 0, messages_size = 0;
    Invocation invocation = {.store_directory = server->store_directory,
                             .options = &options,
                             .out = open_memstream(&request->output, &output_size),
                             .messages = open_memstream(&request->messages, &messages_size),
                             .in_tui = true};
    if (!invocation.out || !invocation.messages)
        memory_exhausted();
    if (parse_command(request, command, &options, &request->error) && invoke(request, command, &invocation))
        request->error.kind = ERROR_NONE;
    fclose(invocation.out);
    fclose(invocation.messages);
    arena_free(&invocation.arena);
    options_free(&options);
}

static bool write_content(Store *store, Request *request, FILE *file) {
    if (request->text)
        return fputs(request->text, file) >= 0;
    // Built afresh, since the UI thread goes on painting from its own page.
    Page *built = request->source ? NULL : view_build(store, &request->route, &request->error);
    const Page *page = built ? built : request->source;
    const bool ok = page && print_page(page, &request->route, print_format_of(request->path), request->width,
                                       &request->look, file, &request->error);
    page_free(built);
    return ok;
}

static void write_file(Request *request, const char *path, const char *content, size_t size) {
    struct stat status;
    if (request->may_overwrite && lstat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        files_replace(path, content, size, &request->error); // so that a full disk leaves the old file
        return;
    }
    FILE *file = fopen(path, request->may_overwrite ? "we" : "wxe");
    request->file_exists = !file && errno == EEXIST;
    const bool written = file && fwrite(content, 1, size, file) == size;
    if (!request->file_exists && !(file && fclose(file) == 0 && written))
        error_raise_errno(&request->error, "cannot write %s", request->path);
}

static void save(Store *store, Request *request) {
    Words path = {0};
    add_expanded(&path, request->path, false);
    char *content = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&content, &size);
    if (!memory)
        memory_exhausted();
    const bool rendered = output_spares_store(store_directory(store), path.items[0], &request->error) &&
                          write_content(store, request, memory);
    fclose(memory);
    if (rendered)
        write_file(request, path.items[0], content, size);
    free(content);
    words_free(&path);
}

void request_serve(RequestServer *server, Request *request) {
    if (!server->store && !(server->store = store_open(server->store_directory, &request->error)))
        return;
    if (request->directory) {
        Words expanded = {0};
        add_expanded(&expanded, text_equal(request->directory, "~") ? "~/" : request->directory, false);
        free(request->directory);
        request->directory = memory_text(expanded.items[0]);
        words_free(&expanded);
    }
    if (request->kind == REQUEST_COMMAND || request->kind == REQUEST_FORM)
        run_command(server, request);
    const bool has_changed = catch_up(server, request);
    if (request->kind == REQUEST_SAVE)
        save(server->store, request);
    else if (request->kind == REQUEST_LAUNCH)
        launch_facts_read(server->store, &request->words, &request->facts, &request->error);
    else if (request->kind == REQUEST_COMPLETE)
        complete_path(&request->completion, request->directory);
    else if (request->route.view && (request->kind != REQUEST_REFRESH || has_changed || request->is_live))
        build(server->store, request);
    if (request->kind == REQUEST_COMPLETE) // a part of the matches would complete too far
        task_check(&request->error);
    store_check(server->store, &request->error);
}

#include "tui/explorer/tasks/save.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/task.h"
#include "tui/cli/output.h"
#include "tui/explorer/launch/complete_path.h"
#include "tui/explorer/prompt.h"
#include "views/view.h"
#include "views/widgets/print/print.h"

typedef struct {
    ExplorerTask task;
    const PageFrame *frame; // the top one, which stays, since keys wait
    Look look;
    int width;
    char *path, *text;
    bool may_overwrite, must_ask;
} SaveTask;

static bool write_content(SaveTask *save, Store *store, FILE *file) {
    if (save->text)
        return fputs(save->text, file) >= 0;
    // Built afresh, since the page on show may lack data, and the UI thread goes on painting from it.
    const Route *route = &save->frame->route;
    Page *built = route->view ? view_build(store, route, &save->task.error) : NULL;
    const Page *page = route->view ? built : save->frame->page;
    const bool ok =
        page && print_page(page, route, print_format_of(save->path), save->width, &save->look, file, &save->task.error);
    page_free(built);
    return ok;
}

static void write_file(SaveTask *save, const char *path, const char *content, size_t size) {
    struct stat status;
    if (save->may_overwrite && lstat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        files_replace(path, content, size, &save->task.error); // so that a full disk leaves the old file
        return;
    }
    FILE *file = fopen(path, save->may_overwrite ? "we" : "wxe");
    save->must_ask = !file && errno == EEXIST;
    const bool written = file && fwrite(content, 1, size, file) == size;
    if (!save->must_ask && !(file && fclose(file) == 0 && written))
        error_raise_errno(&save->task.error, "cannot write %s", save->path);
}

static void run(void *task, WatchedStore *store) {
    SaveTask *save = task;
    Arena arena = {0};
    const char *path = complete_path_home(save->path, &arena);
    char *content = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&content, &size);
    if (!memory)
        memory_exhausted();
    const bool rendered =
        output_spares_store(store->directory, path, &save->task.error) && write_content(save, store->open, memory);
    fclose(memory);
    if (rendered && task_check(&save->task.error))
        write_file(save, path, content, size);
    free(content);
    arena_free(&arena);
}

static void finish(void *task, Explorer *explorer) {
    SaveTask *save = task;
    if (explorer_check(explorer, &save->task.error) && save->must_ask && !save->task.is_cancelled) {
        SaveTask *again = TASK_NEW(SaveTask, {run, finish, .has_effects = true}, save->frame, save->look, save->width,
                                   save->path, save->text, .may_overwrite = true);
        prompt_confirm(explorer, "Overwrite it? y or n: ", save->path, &again->task);
        buffer_add(&explorer->prompt.hint, " exists.");
        return;
    }
    if (!save->task.error.kind && !save->must_ask)
        explorer_say(explorer, ROLE_GOOD, "Saved %s", save->path);
    free(save->path);
    free(save->text);
}

void save_file(Explorer *explorer, const char *path, char *text) {
    SaveTask *save = TASK_NEW(SaveTask, {run, finish, .has_effects = true}, explorer_frame(explorer), explorer->look,
                              explorer->width, memory_text(path), text);
    queue_submit(explorer->queue, &save->task);
}

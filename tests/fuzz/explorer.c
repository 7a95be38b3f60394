// Targets for what users type to look at a store.
#include <stdlib.h>
#include <string.h>

#include "collectors/import/import.h"
#include "store/scope.h"
#include "tests/fuzz/fuzz.h"
#include "tui/explorer/script.h"
#include "views/domain/selection.h"

enum { RANKS = 100, KEY_LIMIT = 100 };

static const char *const tables[] = {
    "app,region,rank,time_ms,calls\nheat,solve,1,3000,10\nheat,solve,0,1000,10\nheat,MPI_Barrier,0,2000,10\n",
    "app,version,ranks,threads,wall_s,compiler,solve (s),MPI_Allreduce\n"
    "heat,1.10,4,2,90,gcc,600,120\nheat,1.10,8,2,45,icx,560,160\n",
    "app,PAPI_TOT_CYC,PAPI_L1_DCM,PAPI_L1_DCA,PAPI_BR_MSP\n"
    "proxy,1000000,30000,400000,1500\nparent,8000000,256000,3100000,9000\nsearch,2000000,410000,520000,31000\n",
    "src,dst,bytes,messages\n0,1,4096,4\n1,0,4096,4\n1,2,4096,4\n2,3,4096,4\n3,2,2048,4\n",
};

static Store *store;

static void close_store(void) {
    store_close(store);
}

// It lies beside the input's directory, and so serves all inputs.
static Store *shared_store(const FuzzInput *input) {
    if (store)
        return store;
    const char *directory = arena_format(input->arena, "%s-store", input->directory);
    Options options = {{import_options}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        words_format(&options.operands, "table%zu.csv", i);
        fuzz_write(options.operands.items[i], tables[i], strlen(tables[i]));
    }
    ImportResults results;
    FUZZ_REQUIRE(import_files(directory, &options, input->arena, &results, &(Error){0}));
    for (size_t i = 0; i < results.count; i++)
        FUZZ_REQUIRE(!results.items[i].error);
    options_free(&options);
    store = store_open(directory, &(Error){0});
    FUZZ_REQUIRE(store);
    atexit(close_store);
    return store;
}

void fuzz_scope(const FuzzInput *input) {
    Words scope = {0};
    Error error = {0};
    if (words_split(&scope, input->bytes, &error))
        FUZZ_REQUIRE(scope_select(shared_store(input), &scope, input->arena, &(RunList){0}, &error) || *error.message);
    words_free(&scope);
}

static bool select_ranks(const char *list, Arena *arena, Selection *selection) {
    static Run run;
    Options options = {{selection_options}};
    Build build = {.options = &options, .runs = {&run, 1}, .arena = arena, .error = &(Error){0}};
    const bool ok = options_set(&options, "select", list, build.error) && selection_read(&build, RANKS, selection);
    options_free(&options);
    return ok;
}

void fuzz_selection(const FuzzInput *input) {
    Selection selection, again;
    if (!select_ranks(input->bytes, input->arena, &selection) || selection.count == 0)
        return;
    Buffer list = {0};
    selection_add_list(&list, selection.is_selected, RANKS);
    FUZZ_REQUIRE(select_ranks(buffer_text(&list), input->arena, &again));
    FUZZ_REQUIRE(memcmp(selection.is_selected, again.is_selected, RANKS) == 0);
    buffer_free(&list);
}

// The page is built, since a view parses its options' values only then. No option may name a file elsewhere.
void fuzz_route(const FuzzInput *input) {
    Words words = {0};
    Route route = {0};
    Error error = {0};
    bool ok = words_split(&words, input->bytes, &error) && words.count > 0;
    for (size_t i = 0; ok && i < words.count; i++)
        ok = !strchr(words.items[i], '/');
    if (ok && route_parse(&route, &words, &error)) {
        Buffer command = {0};
        route_add_command(&command, &route);
        buffer_free(&command);
        page_free(view_build(shared_store(input), &route, &error));
    }
    route_free(&route);
    words_free(&words);
}

void real_submit(TaskQueue *queue, ExplorerTask *task) __asm__("__real_queue_submit");
void submit_harmless(TaskQueue *queue, ExplorerTask *task) __asm__("__wrap_queue_submit");
void skip_form(Explorer *explorer, const Words *words) __asm__("__wrap_invoke_form");
void skip_launch(Explorer *explorer, const Words *words) __asm__("__wrap_launch_open");

// Random keys must not run a command, save a file or open a form, so --wrap keeps those tasks out.
void submit_harmless(TaskQueue *queue, ExplorerTask *task) {
    if (task->has_effects)
        queue_drop(queue, task);
    else
        real_submit(queue, task);
}

void skip_form(Explorer *explorer, const Words *words) {
    (void)explorer, (void)words;
}

void skip_launch(Explorer *explorer, const Words *words) {
    skip_form(explorer, words);
}

void fuzz_keys(const FuzzInput *input) {
    Route route;
    route_init(&route, view_named("runs"));
    Explorer explorer = {.look = {.colours = 256}, .width = 60, .height = 12};
    FUZZ_REQUIRE(explorer_start(&explorer, store_directory(shared_store(input)), &route, &(Error){0}));
    const char *script = arena_slice(input->arena, input->bytes, MIN_OF(input->size, (size_t)KEY_LIMIT));
    script_play(&explorer, script, true, NULL, &(Error){0});
    explorer_stop(&explorer, &(Error){0});
    route_free(&route);
}

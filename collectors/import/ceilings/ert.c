// The roofline.json of the Empirical Roofline Tool.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/ceilings/ceiling_text.h"
#include "collectors/import/importer.h"
#include "collectors/import/json.h"

#ifdef HAVE_JANSSON

// ERT puts a setting that is the same in both parts one level up.
static const json_t *setting(const json_t *empirical, const json_t *part, const char *key) {
    const json_t *own = json_object_get(json_object_get(part, "metadata"), key);
    return own ? own : json_object_get(json_object_get(empirical, "metadata"), key);
}

static double threads_of(const json_t *empirical, const json_t *part, Doubts *doubts) {
    const json_t *ranks = setting(empirical, part, "MPI_PROCS"), *threads = setting(empirical, part, "OPENMP_THREADS");
    if (setting(empirical, part, "GPU_THREADS") || (!ranks && !threads))
        return NAN;
    return doubts_amount(doubts, "MPI_PROCS", 0, ranks ? json_number_of(ranks) : 1) *
           doubts_amount(doubts, "OPENMP_THREADS", 0, threads ? json_number_of(threads) : 1);
}

// A peak is "GFLOPs", which is in double precision, or such as "FP32 GFLOPs" or "FP64 Vector GFLOPs FMA".
static const char *name_of(const json_t *pair, Arena *arena) {
    const char *name = json_text_of(json_array_get(pair, 0));
    const char *unit = strstr(name, " GFLOPs");
    return unit ? arena_format(arena, "%.*s%s", (int)(unit - name), name, unit + strlen(" GFLOPs")) : name;
}

static bool read_part(const json_t *empirical, const char *key, const char *unit, CeilingList *list, Input *input,
                      Error *error) {
    const json_t *part = json_object_get(empirical, key), *data = json_object_get(part, "data");
    Ceiling ceiling = {.origin = ORIGIN_REPORTED, .how = "ERT"};
    bool ok = json_array_size(data)
                  ? ceiling_text_threads(threads_of(empirical, part, &input->doubts), &ceiling.threads, error)
                  : error_set(error, "it has no data; let ERT finish, and import its roofline.json");
    for (size_t i = 0; ok && i < json_array_size(data); i++) {
        const json_t *pair = json_array_get(data, i);
        const char *name = name_of(pair, &input->arena);
        const size_t count = list->count;
        ceiling.name = NULL;
        ok = ceiling_text_add(list, name, json_number_of(json_array_get(pair, 1)), unit, &ceiling, input, error);
        if (ok && ceiling.name && list->count == count)
            doubts_unread(&input->doubts, arena_format(&input->arena, "the lower of two values of %s", ceiling.name));
    }
    return ok || error_context(error, "empirical.%s", key);
}

static void keep_specification(const json_t *part, const char *unit, Sink *sink, Arena *arena) {
    const json_t *data = json_object_get(part, "data");
    for (size_t i = 0; i < MIN_OF(json_array_size(data), (size_t)CEILING_COUNT_LIMIT); i++) {
        const json_t *pair = json_array_get(data, i);
        Ceiling ceiling = {0};
        if (ceiling_text_take(name_of(pair, arena), json_number_of(json_array_get(pair, 1)), unit, &ceiling, arena,
                              &(Error){0}))
            sink_set(sink, arena_format(arena, "spec_%s", ceiling.name), number_exact(ceiling.value).text);
    }
}

static bool read_ert(Input *input, Sink *sink, Error *error) {
    Arena *arena = &input->arena;
    json_t *root = json_next_object(input, error);
    if (!root)
        return error->kind == ERROR_NONE ? error_set(error, "it has no JSON object; import ERT's roofline.json")
                                         : false;
    const json_t *empirical = json_object_get(root, "empirical"), *spec = json_object_get(root, "spec");
    json_name_unread(root, "empirical spec", &input->doubts);
    json_name_unread(json_object_get(root, "empirical"), "gflops gbytes metadata", &input->doubts);
    CeilingList list = {0};
    const bool ok = read_part(empirical, "gflops", "GFLOP/s", &list, input, error) &&
                    read_part(empirical, "gbytes", "GB/s", &list, input, error);
    if (ok) {
        ceiling_text_choose_roofs(&list, "fp64", input);
        const json_t *host = setting(empirical, json_object_get(empirical, "gbytes"), "HOSTNAME");
        const char *name = json_text_of(json_is_array(host) ? json_array_get(host, 0) : host);
        ceiling_text_begin_run(sink, input->options, "ert", arena_slice(arena, name, strcspn(name, ".")), &list);
        keep_specification(json_object_get(spec, "gflops"), "GFLOP/s", sink, arena);
        keep_specification(json_object_get(spec, "gbytes"), "GB/s", sink, arena);
        sink_end_run(sink);
    }
    json_decref(root);
    return ok && sink_check(sink, error);
}

#endif

const Importer ert_importer = {
    .name = "ert",
    .summary = "the roofline.json of the Empirical Roofline Tool",
    .manual = "The measured peaks and bandwidths become a machine's ceilings; a peak that names no precision is fp64. "
              "Of labels such as FP64 Vector FMA or STREAM HBM, the highest for each precision and level becomes its "
              "roof, and the others keep their names. The "
              "threads are ERT's MPI ranks times its OpenMP threads. The vendor's figures under spec are kept as the "
              "attributes spec_NAME. The machine is named after the host that ERT ran on, unless --app is given.",
    .marks = {"\"empirical\"", "\"gbytes\""},
    .read = JSON_READER(read_ert),
};

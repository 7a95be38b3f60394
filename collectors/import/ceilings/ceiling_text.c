#include "collectors/import/ceilings/ceiling_text.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/parse/sheet.h"
#include "base/parse/units.h"
#include "base/text.h"

static const char *usual_name(const char *name, Arena *arena) {
    static const char *const aliases[][2] = {{"fp64", "dp double gflops flops"},
                                             {"fp32", "sp single"},
                                             {"fp16", "half"},
                                             {"dram", "hbm mem memory ram ddr"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (sheet_is_named(name, aliases[i][1]))
            return aliases[i][0];
    char *lower = text_trim(arena_text(arena, name));
    for (char *at = lower; *at; at++)
        *at = (char)(*at == ' ' ? '_' : text_lower(*at));
    return lower;
}

bool ceiling_text_take(const char *name, double value, const char *unit, Ceiling *ceiling, Arena *arena, Error *error) {
    ceiling->name = name = usual_name(name, arena);
    const bool is_compute = sheet_is_named(name, "fp64 fp32 fp16 bf16 tf32 fp8");
    const bool is_memory = sheet_is_named(name, "lds l1 l2 l3 l4 dram");
    const bool is_operations = *unit && sheet_is_named(unit + 1, "flop f op/s ops");
    const double flops =
        units_scale(is_operations ? arena_format(arena, "%cflops", *unit) : unit, UNIT_FLOPS_PER_SECOND);
    // A bare FLOPs does not say that it has no prefix.
    const double scale = !*unit ? 1e9 : flops > 1 ? flops : units_scale(unit, UNIT_BYTES_PER_SECOND);
    if (!*name || (!*unit && !is_compute && !is_memory))
        return error_set(error, "'%.40s' is none of fp64, fp32, l1, l2, l3 and dram; another ceiling needs its unit",
                         name);
    if (*unit && (flops > 1 ? is_memory : scale <= 1 || is_compute))
        return error_set(error, "'%.40s' is no unit for %.40s; use %s", unit, name,
                         is_compute  ? "GFLOP/s or TFLOP/s"
                         : is_memory ? "GB/s or TB/s"
                                     : "GFLOP/s or GB/s");
    ceiling->is_compute = is_compute || flops > 1;
    ceiling->value = scale < 1e9 ? value / (1e9 / scale) : value * (scale / 1e9);
    return (ceiling->value > 0 && ceiling->value < 1e12) ||
           error_set(error, "%.40s must be a number above 0 and below 1e12 %s", name, ceilings_unit(ceiling));
}

bool ceiling_text_parse(const char *assignment, Ceiling *ceiling, Arena *arena, Error *error) {
    const char *equals = strchr(assignment, '=');
    const size_t length = equals ? strspn(equals + 1, " 0123456789.,eE+-") : 0;
    double value = NAN;
    if (!equals || !number_parse(text_trim(arena_slice(arena, equals + 1, length)), &value))
        return error_usage(error, "'%.60s' is not NAME=NUMBER, such as dram=204.8", assignment);
    const char *name = arena_slice(arena, assignment, (size_t)(equals - assignment));
    if (ceiling_text_take(name, value, equals + 1 + length, ceiling, arena, error))
        return true;
    error->kind = ERROR_USAGE;
    return false;
}

bool ceiling_text_threads(double number, int *threads, Error *error) {
    if (number < 1 || number > CEILING_THREAD_LIMIT || number > floor(number))
        return error_set(error, "%g is no number of threads; correct the file", number);
    *threads = isnan(number) ? 0 : (int)number;
    return true;
}

bool ceiling_text_add(CeilingList *list, const char *name, double value, const char *unit, Ceiling *ceiling,
                      Input *input, Error *error) {
    Arena *arena = &input->arena;
    if (!(value > 0) || doubts_of(value) != DOUBT_NONE) {
        doubts_add(&input->doubts,
                   isnan(value) ? DOUBT_NO_NUMBER
                   : value == 0 ? DOUBT_RANGE
                                : doubts_of(value),
                   name, 0);
        return true;
    }
    if (!ceiling_text_take(name, value, unit, ceiling, arena, error))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        Ceiling *known = &list->items[i];
        if (known->threads == ceiling->threads && text_equal(known->name, ceiling->name)) {
            *known = ceiling->value > known->value ? *ceiling : *known;
            return true;
        }
    }
    if (list->count == CEILING_COUNT_LIMIT)
        return error_set(error, "it has more than the limit of %d ceilings; split it", CEILING_COUNT_LIMIT);
    ARENA_PUSH(arena, list, *ceiling);
    return true;
}

void ceiling_text_begin_run(Sink *sink, const Options *options, const char *source, const char *machine,
                            const CeilingList *list) {
    // A run without a machine goes by its app, which the sink takes from --app or the file, outside the content hash.
    const bool is_named = *machine && !options_given(options, "app");
    Run *run = ceilings_begin_run(sink, source, is_named ? machine : "", list->items, list->count);
    run->app = is_named ? run->app : "";
}

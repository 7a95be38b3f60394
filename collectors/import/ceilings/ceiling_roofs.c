// Finds the roofs among ceilings that are labelled freely, such as "FP64 Vector FMA" or "STREAM HBM".
#include <string.h>

#include "base/parse/sheet.h"
#include "base/text.h"
#include "collectors/import/ceilings/ceiling_text.h"

// The first that a label mentions holds, so that "L2 mem" is a cache. Matrix units have roofs of their own.
static const struct {
    const char *roof, *words;
    bool is_compute;
} roofs[] = {
    {NULL, "tensor tc matrix mfma amx int int8 int32 int64 integer", true},
    {"fp64", "fp64 dp double", true},
    {"fp32", "fp32 sp single", true},
    {"fp16", "fp16 hp half", true},
    {"bf16", "bf16", true},
    {"tf32", "tf32", true},
    {"fp8", "fp8", true},
    {NULL, "lds shared"},
    {"l1", "l1 l1d"},
    {"l2", "l2"},
    {"l3", "l3 llc"},
    {"dram", "dram mcdram hbm hbm2 hbm2e hbm3 hbm3e ddr ddr3 ddr4 ddr5 gddr mem memory ram"},
};

static bool mentions(const char *label, const char *words, Arena *arena) {
    for (size_t length = 0; *label; label += length + (label[length] != '\0'))
        if (sheet_is_named(arena_slice(arena, label, length = strcspn(label, "_-()[],/")), words))
            return true;
    return false;
}

// "" for a ceiling that is known to be no roof, and NULL for one that is not understood.
static const char *roof_of(const Ceiling *ceiling, const char *plain_peak, Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(roofs); i++)
        if (roofs[i].is_compute == ceiling->is_compute && mentions(ceiling->name, roofs[i].words, arena))
            return roofs[i].roof ? roofs[i].roof : "";
    return ceiling->is_compute ? plain_peak : NULL;
}

void ceiling_text_choose_roofs(CeilingList *list, const char *plain_peak, Input *input) {
    Arena *arena = &input->arena;
    const char **of = ARENA_NEW(arena, const char *, list->count);
    for (size_t i = 0; i < list->count; i++)
        if (!(of[i] = roof_of(&list->items[i], plain_peak, arena)))
            doubts_add(&input->doubts, DOUBT_UNUSED, list->items[i].name, 0);
    for (size_t i = 0; i < list->count; i++) {
        Ceiling *own = &list->items[i], *plain = NULL;
        bool is_highest = of[i] && *of[i] && !text_equal(own->name, of[i]);
        for (size_t k = 0; k < list->count && is_highest; k++) {
            Ceiling *other = &list->items[k];
            if (k == i || !of[k] || !text_equal(of[k], of[i]) || other->threads != own->threads)
                continue;
            plain = text_equal(other->name, of[i]) ? other : plain;
            is_highest = other->value < own->value || (other->value == own->value && k > i && other != plain);
        }
        if (!is_highest || (plain && plain->origin == ORIGIN_TYPED))
            continue;
        if (plain)
            plain->name = arena_format(arena, "%s_plain", of[i]);
        own->how = arena_format(arena, "%s%s%s", own->how, *own->how ? ", " : "", own->name);
        own->name = of[i];
    }
}

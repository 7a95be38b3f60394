#include "collectors/record/symbols/function_names.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/symbols/demangle.h"

typedef struct Namesake {
    const UsedFunction *function;
    SymbolUnit unit;
    const struct Namesake *next;
} Namesake;

// Ranks may run copies of one file, and a library may be rebuilt and loaded again.
static bool is_same_library(const UsedFunction *a, const UsedFunction *b) {
    return text_equal(a->library, b->library) || (symbols_are_alike(a->file, b->file) &&
                                                  text_equal(files_base_name(a->library), files_base_name(b->library)));
}

// The last parts of `path`, from `tail` or before, that `other` does not end in.
static const char *telling_tail(const char *path, const char *tail, const char *other) {
    while (tail > path && text_ends(other, tail - 1))
        for (tail--; tail > path && tail[-1] != '/';)
            tail--;
    return tail;
}

static const char *label_of(const Namesake *own, const Namesake *first, Arena *arena) {
    const char *path = own->function->library, *library = NULL;
    bool needs_unit = own->unit.has_namesake;
    for (const Namesake *other = first; other; other = other->next) {
        if (!is_same_library(own->function, other->function))
            library = telling_tail(path, library ? library : files_base_name(path), other->function->library);
        else
            needs_unit |= other->function->file == own->function->file && other->unit.number != own->unit.number;
    }
    const char *unit = needs_unit ? own->unit.name : NULL;
    return unit && library   ? arena_format(arena, " (%s in %s)", unit, library)
           : unit || library ? arena_format(arena, " (%s)", unit ? unit : library)
                             : "";
}

void function_names_give(const UsedFunction *functions, size_t count, Arena *arena) {
    Names names = {0};
    size_t *own = ARENA_NEW(arena, size_t, count), *owner = ARENA_NEW(arena, size_t, count);
    Namesake *all = ARENA_NEW(arena, Namesake, count);
    const Namesake **first = ARENA_NEW(arena, const Namesake *, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const char *symbol = functions[i].symbol->name, *stem = arena_slice(arena, symbol, demangle_stem(symbol));
        own[i] = names_add(&names, arena, demangle_symbol(symbol, arena));
        owner[i] = names_add(&names, arena, demangle_symbol(stem, arena));
        all[i] =
            (Namesake){&functions[i], symbols_unit(functions[i].file, functions[i].symbol, arena), first[owner[i]]};
        first[owner[i]] = &all[i];
    }
    DemangledName *shortened = ARENA_NEW(arena, DemangledName, names.count);
    for (size_t i = 0; i < names.count; i++)
        shortened[i] = (DemangledName){&names.items[i], true};
    demangle_shorten_all(shortened, names.count, arena);
    for (size_t i = 0; i < count; i++) {
        const char *label = label_of(&all[i], first[owner[i]], arena);
        functions[i].symbol->shown = arena_format(arena, "%s%s", names.items[own[i]], label);
        functions[i].symbol->shown_owner = arena_format(arena, "%s%s", names.items[owner[i]], label);
    }
}

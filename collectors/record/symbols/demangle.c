#include "collectors/record/symbols/demangle.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

typedef char *Demangler(const char *symbol, char *buffer, size_t *length, int *status);

// Loaded on demand, so that perfkin does not depend on a C++ runtime.
static Demangler *demangler(void) {
    static Demangler *found;
    static bool has_looked;
    if (!has_looked) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        found = library ? (Demangler *)dlsym(library, "__cxa_demangle") : NULL;
        has_looked = true;
    }
    return found;
}

static size_t length_before(const char *symbol, size_t length, const char *suffix) {
    const char *found = strstr(symbol, suffix);
    return found && found > symbol ? MIN_OF(length, (size_t)(found - symbol)) : length;
}

static size_t original_length(const char *symbol) {
    static const char *const suffixes[] = {"@",          ".cold",  ".isra.",      ".part.",       ".constprop.",
                                           ".lto_priv.", ".llvm.", ".localalias", ".specialized."};
    size_t length = strlen(symbol);
    for (size_t i = 0; strpbrk(symbol, ".@") && i < COUNT_OF(suffixes); i++)
        length = length_before(symbol, length, suffixes[i]);
    return length;
}

// GCC calls a region's body F._omp_fn.N, and Clang since version 17 F.omp_outlined.
size_t demangle_stem(const char *symbol) {
    return length_before(symbol, length_before(symbol, original_length(symbol), "._omp_"), ".omp_");
}

const char *demangle_symbol(const char *symbol, Arena *arena) {
    const char *name = arena_slice(arena, symbol, original_length(symbol));
    const char *module_end = text_starts(name, "__") ? strstr(name + 2, "_MOD_") : NULL;
    if (module_end)
        return arena_format(arena, "%.*s::%s", (int)(module_end - name - 2), name + 2, module_end + strlen("_MOD_"));
    int status;
    // Without the test it would take the function f for the type float.
    char *demangled = text_starts(name, "_Z") && demangler() ? demangler()(name, NULL, NULL, &status) : NULL;
    if (demangled)
        name = arena_text(arena, demangled);
    free(demangled);
    return name;
}

// The parenthesis that `close` closes, or NULL.
static const char *opening(const char *name, const char *close) {
    int depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at;
    }
    return NULL;
}

// Only a template's name has a return type before it.
static const char *after_return_type(const char *name, const char *end) {
    const char *start = name;
    int depth = 0;
    for (const char *at = name; end[-1] == '>' && at < end && !(depth == 0 && text_starts(at, "operator")); at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (depth == 0 && *at == ' ')
            start = at + 1;
    }
    return start;
}

const char *demangle_shorten(const char *name, Arena *arena) {
    const char *close = strrchr(name, ')'), *open = close ? opening(name, close) : NULL;
    if (!open)
        return name;
    const char *start = after_return_type(name, open), *clone = strstr(close, "[clone ");
    clone = clone ? clone + strlen("[clone ") : "";
    return arena_format(arena, "%.*s%.*s", (int)(open - start), start, (int)strcspn(clone, "]"), clone);
}

void demangle_shorten_all(const DemangledName *names, size_t count, Arena *arena) {
    Names short_names = {0};
    size_t *short_of = ARENA_NEW(arena, size_t, count), *uses = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = *names[i].name;
        short_of[i] = names_add(&short_names, arena, names[i].is_function ? demangle_shorten(name, arena) : name);
        uses[short_of[i]]++;
    }
    for (size_t i = 0; i < count; i++)
        if (uses[short_of[i]] == 1)
            *names[i].name = short_names.items[short_of[i]];
}

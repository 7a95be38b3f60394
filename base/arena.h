// Memory that is freed all at once. A zeroed Arena is ready for use.
#pragma once

#include "base/memory.h"

typedef struct ArenaChunk ArenaChunk;
typedef struct {
    ArenaChunk *chunks;
} Arena;

#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

// LIST_PUSH for a list that lives in an arena.
#define ARENA_PUSH(arena, list, ...)                                                                                   \
    do {                                                                                                               \
        (list)->items = arena_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items);     \
        (list)->items[(list)->count] = (__VA_ARGS__);                                                                  \
        (list)->count++;                                                                                               \
    } while (0)

// Zeroed memory.
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity,
                                                  size_t size);
char *arena_text(Arena *arena, const char *text);
char *arena_slice(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(Arena *arena, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
void arena_free(Arena *arena);

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 * 1024, ALIGNMENT = 16 };

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
// ASan sees a chunk as one allocation, so it is told which parts are in use, and they get gaps between them.
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(bytes, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(bytes, size) ((void)0)
enum { GAP = 0 };
#endif

struct ArenaChunk {
    ArenaChunk *next;
    size_t used, size;
    _Alignas(ALIGNMENT) char bytes[];
};

static void *take(Arena *arena, size_t size, size_t alignment) {
    ArenaChunk *current = arena->chunks;
    const size_t start = current ? (current->used + GAP + alignment - 1) & ~(alignment - 1) : 0;
    if (current && start <= current->size && size <= current->size - start) {
        current->used = start + size;
        ASAN_UNPOISON_MEMORY_REGION(current->bytes + start, size);
        return current->bytes + start;
    }
    // A large request gets its own chunk behind the current one, whose room stays in use.
    const bool large = size > CHUNK_BYTES / 4;
    const size_t room = large ? size : CHUNK_BYTES;
    ArenaChunk *chunk = memory_alloc(1, sizeof *chunk + room);
    ArenaChunk **place = large && current ? &current->next : &arena->chunks;
    chunk->next = *place;
    chunk->used = size;
    chunk->size = room;
    *place = chunk;
    ASAN_POISON_MEMORY_REGION(chunk->bytes + size, room - size);
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        memory_exhausted();
    return take(arena, bytes, ALIGNMENT);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count < 4 ? 8 : count * 2;
    void *grown = arena_alloc(arena, *capacity, size);
    return items ? memcpy(grown, items, count * size) : grown;
}

char *arena_slice(Arena *arena, const char *text, size_t length) {
    return memcpy(take(arena, length + 1, 1), text, length);
}

char *arena_text(Arena *arena, const char *text) {
    return arena_slice(arena, text, strlen(text));
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char *formatted = memory_vformat(format, arguments);
    char *text = arena_text(arena, formatted);
    free(formatted);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void memory_exhausted(void) {
    fputs("perfkin: out of memory\n", stderr);
    exit(1);
}

void *memory_alloc(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        memory_exhausted();
    void *resized = realloc(memory, bytes ? bytes : 1);
    if (!resized)
        memory_exhausted();
    return resized;
}

void *memory_grow(void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count < 8 ? 16 : count * 2;
    return memory_resize(items, *capacity, size);
}

char *memory_text(const char *text) {
    const size_t size = strlen(text) + 1;
    return memcpy(memory_alloc(size, 1), text, size);
}

char *memory_vformat(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        memory_exhausted();
    return text;
}

char *memory_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    return text;
}

static void merge_sort(char *items, char *spare, size_t count, size_t size, MemoryCompare *compare,
                       const void *context) {
    if (count < 2)
        return;
    char *right = items + count / 2 * size;
    merge_sort(items, spare, count / 2, size, compare, context);
    merge_sort(right, spare, count - count / 2, size, compare, context);
    if (compare(right - size, right, context) <= 0)
        return;
    const char *left = memcpy(spare, items, count / 2 * size);
    const char *left_end = left + count / 2 * size, *right_end = items + count * size;
    for (char *out = items; left < left_end; out += size) {
        if (right < right_end && compare(left, right, context) > 0) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, left, size);
            left += size;
        }
    }
}

// glibc's qsort_r stopped being stable in 2.37.
void memory_sort(void *items, size_t count, size_t size, MemoryCompare *compare, const void *context) {
    char *spare = memory_resize(NULL, count / 2, size);
    merge_sort(items, spare, count, size, compare, context);
    free(spare);
}

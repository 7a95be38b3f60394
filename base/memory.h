// Allocation that cannot fail at the call site, and growable lists.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX_OF(low, MIN_OF(value, high))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// An index that refers to nothing.
#define NO_INDEX SIZE_MAX

// A growable array. Zero it to start, and free `items` to end.
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

#define LIST_PUSH(list, ...)                                                                                           \
    do {                                                                                                               \
        (list)->items = memory_grow((list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items);           \
        (list)->items[(list)->count] = (__VA_ARGS__);                                                                  \
        (list)->count++;                                                                                               \
    } while (0)

// Zeroed memory.
__attribute__((returns_nonnull)) void *memory_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);
// Makes room for one item more than `count`.
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t count, size_t *capacity, size_t size);
__attribute__((returns_nonnull)) char *memory_text(const char *text);
__attribute__((returns_nonnull)) char *memory_format(const char *format, ...) PRINTF_LIKE(1);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *memory_vformat(const char *format, va_list arguments);
_Noreturn void memory_exhausted(void);

// A stable sort whose comparison takes a context.
typedef int MemoryCompare(const void *left, const void *right, const void *context);
void memory_sort(void *items, size_t count, size_t size, MemoryCompare *compare, const void *context);

/* Zeroed memory that is released all at once. A zeroed arena is an empty one.
 * Failure is sticky, so a set-up function allocates its arrays and then checks `failed` once. */
#pragma once

#include "base/common.h"

#include <stdarg.h>

typedef struct arena {
    struct arena_slab *slabs;
    char *next;
    size_t room;
    size_t total; /* bytes handed out */
    bool failed;
    bool is_frugal; /* takes a huge page only once it is full, which suits large arrays */
} arena;

/* `count` zeroed items on a cache-line boundary, or NULL. */
void *arena_array(arena *arena, size_t count, size_t size);
#define NEW(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))

/* The array `items`, of which `count` are in use, with room for one more. `items` must have come
 * from this function alone, since the capacity is inferred from the count. */
void *arena_grow(arena *arena, void *items, size_t count, size_t size);
#define GROW(arena, items, count) \
    ((items) = (__typeof__(items))arena_grow(arena, (void *)(items), count, sizeof *(items)))

/* The same for an array of rows, each of `width` items. */
#define GROW_ROWS(arena, items, count, width) \
    ((items) =                                \
         (__typeof__(items))arena_grow(arena, (void *)(items), count, (width) * sizeof *(items)))

void *arena_copy(arena *arena, const void *items, size_t count, size_t size);
#define COPY_OF(arena, items, count) \
    ((__typeof__(&*(items)))arena_copy(arena, items, count, sizeof *(items)))

char *arena_string(arena *arena, const char *text);
char *arena_format(arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

char *arena_format_list(arena *arena, const char *format, va_list arguments);

/* Says that about `bytes` will follow, so that they come in one piece, on huge pages if many. */
void arena_expect(arena *arena, size_t bytes);

void arena_release(arena *arena);

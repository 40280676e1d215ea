/* Numbers distinct keys in their order of first appearance. A zeroed table is an empty one. */
#pragma once

#include "base/arena.h"

typedef struct interned {
    const char *bytes; /* followed by a NUL */
    size_t size;
} interned;

typedef struct intern_table {
    interned *keys;
    uint32_t count;
    uint32_t *cells; /* key number + 1, by hash */
    size_t capacity;
} intern_table;

#define NOT_FOUND UINT32_MAX

uint32_t intern_find(const intern_table *table, const void *key, size_t size);

/* The key's number, which is `count` as it stood if the key is new. NOT_FOUND without memory. */
uint32_t intern(intern_table *table, arena *arena, const void *key, size_t size);

static inline uint32_t intern_name(intern_table *table, arena *arena, const char *name)
{
    return intern(table, arena, name, strlen(name));
}

static inline uint32_t intern_find_name(const intern_table *table, const char *name)
{
    return intern_find(table, name, strlen(name));
}

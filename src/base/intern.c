#include "base/intern.h"

#include "base/random.h"

static uint32_t *cell_for(const intern_table *table, const void *key, size_t size)
{
    for (size_t at = hash_bytes(key, size);; at++) {
        uint32_t *cell = &table->cells[at & (table->capacity - 1)];
        if (*cell == 0) return cell;
        const interned *held = &table->keys[*cell - 1];
        if (held->size == size && memcmp(held->bytes, key, size) == 0) return cell;
    }
}

uint32_t intern_find(const intern_table *table, const void *key, size_t size)
{
    return table->count ? *cell_for(table, key, size) - 1 : NOT_FOUND;
}

uint32_t intern(intern_table *table, arena *arena, const void *key, size_t size)
{
    const uint32_t found = intern_find(table, key, size);
    if (found != NOT_FOUND) return found;

    const size_t capacity = MAX(16, 2 * table->capacity);
    const bool crowded = 2 * (size_t)table->count >= table->capacity;
    uint32_t *cells = crowded ? NEW(arena, uint32_t, capacity) : NULL;
    char *copy = NEW(arena, char, size + 1);
    GROW(arena, table->keys, table->count);
    if (arena->failed) return NOT_FOUND;
    if (crowded) {
        table->cells = cells;
        table->capacity = capacity;
        for (uint32_t i = 0; i < table->count; i++)
            *cell_for(table, table->keys[i].bytes, table->keys[i].size) = i + 1;
    }
    table->keys[table->count] = (interned){memcpy(copy, key, size), size};
    *cell_for(table, key, size) = table->count + 1;
    return table->count++;
}

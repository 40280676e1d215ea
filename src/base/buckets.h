/* A stable counting sort: items listed by their key. */
#pragma once

#include "base/arena.h"

/* Bucket k is items[begin[k]] up to items[begin[k + 1]]. */
typedef struct buckets {
    uint32_t *begin;
    uint32_t *items;
} buckets;

/* Sorts the numbers 0 to count - 1. The key of i lies `stride` * i bytes after `keys`, so it may
 * be a field in an array of structs. Check `arena->failed` before using the result. */
static inline buckets buckets_sort(arena *arena, const uint32_t *keys, size_t stride, size_t count,
                                   size_t key_count)
{
    const buckets out = {NEW(arena, uint32_t, key_count + 2), NEW(arena, uint32_t, count)};
    if (arena->failed) return out;
    const size_t step = stride / sizeof *keys;
    for (size_t i = 0; i < count; i++)
        out.begin[keys[i * step] + 2]++;
    for (size_t k = 2; k < key_count + 2; k++)
        out.begin[k] += out.begin[k - 1];
    for (size_t i = 0; i < count; i++)
        out.items[out.begin[keys[i * step] + 1]++] = (uint32_t)i;
    return out;
}

#define BUCKETS_BY(arena, array, field, count, key_count) \
    buckets_sort(arena, (count) ? &(array)->field : NULL, sizeof *(array), count, key_count)

/* How many of the ascending `values` are less than `wanted`. */
static inline uint32_t lower_bound(const uint32_t *values, uint32_t count, uint32_t wanted)
{
    uint32_t low = 0;
    while (count > 0) {
        const uint32_t half = count / 2;
        low += values[low + half] < wanted ? count - half : 0;
        count = half;
    }
    return low;
}

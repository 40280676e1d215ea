/* Seeded random numbers (SplitMix64; Steele, Lea and Flood, 2014), the same on every platform. */
#pragma once

#include "base/common.h"

typedef struct random_source {
    uint64_t state;
} random_source;

/* Spreads every bit of `x` over the result. */
static inline uint64_t hash_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

static inline uint64_t hash_bytes(const void *bytes, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = hash * 0x100000001b3ULL + ((const unsigned char *)bytes)[i];
    return hash_mix(hash);
}

static inline double random_uniform(random_source *source, double low, double high)
{
    source->state += 0x9e3779b97f4a7c15ULL;
    return low + (high - low) * 0x1p-53 * (double)(hash_mix(source->state) >> 11);
}

static inline double random_normal(random_source *source, double sigma)
{
    const double radius = sqrt(-2 * log(1 - random_uniform(source, 0, 1)));
    return sigma * radius * cos(random_uniform(source, 0, 2 * M_PI));
}

/* One of 0 to count - 1. */
static inline size_t random_index(random_source *source, size_t count)
{
    return (size_t)random_uniform(source, 0, (double)count);
}

static inline void random_normal3(random_source *source, double sigma, double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = random_normal(source, sigma);
}

static inline void random_uniform3(random_source *source, double limit, double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = random_uniform(source, -limit, limit);
}

/* Orders points so that neighbours in space stay together. */
#pragma once

#include "base/team.h"
#include "base/threads.h"

/* Each point's cell in a k-d tree of 2^depth, which hold about equal shares of the team's points.
 * Halving a cell's number gives that of its parent. Check `arena->failed`. */
uint32_t *split_space(const double (*points)[3], size_t count, int depth, team *team,
                      thread_pool *pool, arena *arena);

/* The greatest depth that leaves at least `least` of `count` in a cell. */
static inline int split_depth(size_t count, size_t least)
{
    int depth = 0;
    while (count >> (depth + 1) >= least)
        depth++;
    return depth;
}

/* The one seam between a job and the other ranks that share it. With a NULL team, the job is alone
 * and every call here leaves its values as they are.
 *
 * All ranks must make the same calls in the same order. One that fails simply goes on to
 * team_conclude(). The others notice at their next call, and from then on the team is broken: calls
 * do nothing, so no rank ever waits for one that has left. */
#pragma once

#include "base/arena.h"

#include <rayfit/team.h>

typedef struct team {
    rayfit_team link;
    bool is_broken;
    size_t reduced_bytes;
} team;

/* The team of one call of the API, in `storage`, or NULL if `link` has no other rank. */
team *team_open(const rayfit_team *link, team *storage);

/* Ends that call, with the same status and message on every rank. */
rayfit_status team_conclude(team *team, rayfit_status status, rayfit_error *error);

static inline int team_rank(const team *team)
{
    return team ? team->link.rank : 0;
}

static inline int team_size(const team *team)
{
    return team ? team->link.size : 1;
}

/* What all ranks have alike, the leader alone counts, and it alone writes files. */
static inline bool team_leads(const team *team)
{
    return team_rank(team) == 0;
}

static inline rayfit_status team_status(const team *team, rayfit_error *error)
{
    return team && team->is_broken ? FAIL(error, RAYFIT_ERR_CANCELLED, "the ranks are out of step")
                                   : RAYFIT_OK;
}

void team_reduce(team *team, void *items, size_t count, rayfit_reduction how);

static inline void team_sum(team *team, double *values, size_t count)
{
    if (team) team_reduce(team, values, count, RAYFIT_SUM_OF_DOUBLES);
}

static inline void team_max(team *team, double *values, size_t count)
{
    if (team) team_reduce(team, values, count, RAYFIT_MAX_OF_DOUBLES);
}

/* For flags, and for any data of which each piece is zero on all ranks but one. */
static inline void team_merge(team *team, void *bytes, size_t size)
{
    if (team) team_reduce(team, bytes, size, RAYFIT_OR_OF_BYTES);
}

static inline double team_total(team *team, double value)
{
    team_sum(team, &value, 1);
    return value;
}

static inline double team_most(team *team, double value)
{
    team_max(team, &value, 1);
    return value;
}

static inline size_t team_count(team *team, size_t count)
{
    return (size_t)team_total(team, (double)count);
}

static inline bool team_any(team *team, bool flag)
{
    team_merge(team, &flag, sizeof flag);
    return flag;
}

/* Every rank's items, in the order of the ranks. These two fail by `arena->failed`, on all. */
void *team_gather(team *team, void *items, size_t *count, size_t size, arena *arena);

/* Sends rank r the items from begin[r] up to begin[r + 1], and returns those that came, in the
 * order of their senders. Those of rank r start at came[r]; both lists have size + 1 entries. */
void *team_deal(team *team, const void *items, const size_t *begin, size_t size, size_t *came,
                arena *arena);

/* Moves `size` bytes from rank `from` to the leader. Only those two take part, and only while the
 * team is whole. */
void team_hand_in(team *team, int from, void *bytes, size_t size);

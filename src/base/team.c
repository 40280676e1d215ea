#include "base/team.h"

#include <stdio.h>

static const size_t item_sizes[] = {[RAYFIT_SUM_OF_DOUBLES] = sizeof(double),
                                    [RAYFIT_SUM_OF_FLOATS] = sizeof(float),
                                    [RAYFIT_MAX_OF_DOUBLES] = sizeof(double),
                                    [RAYFIT_OR_OF_BYTES] = 1};

team *team_open(const rayfit_team *link, team *storage)
{
    if (!link || link->size < 2) return NULL;
    *storage = (team){*link};
    return storage;
}

/* Whether all ranks are about to do the same. This message has one size, so it always matches. */
static bool is_in_step(team *team, double signature)
{
    if (team->is_broken) return false;
    double range[2] = {signature, -signature};
    team->link.reduce(team->link.context, range, 2, RAYFIT_MAX_OF_DOUBLES);
    team->reduced_bytes += sizeof range;
    team->is_broken = range[0] != -range[1];
    return !team->is_broken;
}

void team_reduce(team *team, void *items, size_t count, rayfit_reduction how)
{
    if (!team || !is_in_step(team, (double)count * COUNT_OF(item_sizes) + how) || !count) return;
    team->link.reduce(team->link.context, items, count, how);
    team->reduced_bytes += count * item_sizes[how];
}

rayfit_status team_conclude(team *team, rayfit_status status, rayfit_error *error)
{
    if (!team) return status;
    /* A failure that came before the team broke is the cause of the others. */
    const int blame = !team->is_broken || status == RAYFIT_ERR_MEMORY ? 3
                      : status == RAYFIT_ERR_CANCELLED                ? 1
                                                                      : 2;
    is_in_step(team, -1);
    const rayfit_team *link = &team->link;
    const double claim = status == RAYFIT_OK ? -1 : (double)blame * link->size - link->rank;
    double first = claim;
    link->reduce(link->context, &first, 1, RAYFIT_MAX_OF_DOUBLES);
    if (first < 0) return team_status(team, error);
    struct {
        rayfit_status status;
        rayfit_error error;
    } told = {0};
    if (claim == first) {
        told.status = status;
        snprintf(told.error.message, sizeof told.error.message, "%s",
                 error ? error->message : "a rank failed");
    }
    link->reduce(link->context, &told, sizeof told, RAYFIT_OR_OF_BYTES);
    if (error) *error = told.error;
    return told.status;
}

rayfit_status rayfit_team_agree(const rayfit_team *team, rayfit_status status, rayfit_error *error)
{
    struct team storage;
    return team_conclude(team_open(team, &storage), status, error);
}

static bool any_failed(team *team, arena *arena)
{
    arena->failed = team_any(team, arena->failed);
    return arena->failed |= team->is_broken;
}

void *team_gather(team *team, void *items, size_t *count, size_t size, arena *arena)
{
    if (!team) return items;
    size_t *counts = NEW(arena, size_t, team_size(team)), total = 0, first = 0;
    if (any_failed(team, arena)) return NULL;
    counts[team_rank(team)] = *count;
    team_merge(team, counts, team_size(team) * sizeof *counts);
    for (int rank = 0; rank < team_size(team); total += counts[rank++])
        if (rank == team_rank(team)) first = total;
    char *all = arena_array(arena, total, size);
    if (any_failed(team, arena)) return NULL;
    if (*count) memcpy(all + first * size, items, *count * size);
    team_merge(team, all, total * size);
    *count = total;
    return all;
}

void *team_deal(team *team, const void *items, const size_t *begin, size_t size, size_t *came,
                arena *arena)
{
    const rayfit_team *link = &team->link;
    char *in = NULL;
    /* First the counts and then the items. At each turn all send equally far round the ring. */
    for (int round = 0; round < 2; round++) {
        if (any_failed(team, arena)) return NULL;
        for (int turn = 0; turn < link->size; turn++) {
            const int to = (link->rank + turn) % link->size,
                      from = (link->rank + link->size - turn) % link->size;
            const size_t count = begin[to + 1] - begin[to];
            if (round == 0)
                link->exchange(link->context, to, &count, sizeof count, from, &came[from + 1],
                               sizeof count);
            else
                link->exchange(link->context, to, (const char *)items + begin[to] * size,
                               count * size, from, in + came[from] * size,
                               (came[from + 1] - came[from]) * size);
        }
        if (round) break;
        came[0] = 0;
        for (int rank = 0; rank < link->size; rank++)
            came[rank + 1] += came[rank];
        in = arena_array(arena, came[link->size], size);
    }
    return in;
}

void team_hand_in(team *team, int from, void *bytes, size_t size)
{
    if (team->is_broken) return;
    const rayfit_team *link = &team->link;
    if (link->rank == from) link->exchange(link->context, 0, bytes, size, 0, NULL, 0);
    if (link->rank == 0) link->exchange(link->context, from, NULL, 0, from, bytes, size);
}

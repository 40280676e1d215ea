/* The order of the eliminated blocks, and the links of each. */
#include "base/random.h"
#include "base/space_split.h"
#include "solver/layout/steps.h"

typedef struct track {
    uint32_t links;
    uint32_t last_station;
    uint32_t signature; /* the same for blocks that the same stations see */
} track;

static void survey_group(const layout *layout, const group *group, track *tracks)
{
    const batch *batch = group->batch;
    const uint32_t station = group->station, mark = (uint32_t)hash_mix(station + 1);
    const bool each = group->mode == LINK_EACH_FACTOR;
    const uint32_t *place = each ? layout->place + layout->set_first[batch->own_set] : NULL;
    for (uint32_t i = 0; i < (each ? batch->count : 1); i++) {
        const uint32_t block = each ? place[batch->own[batch_row(batch, i)]] : group->block;
        if (block & KEPT) continue;
        track *track = &tracks[block];
        *track = (struct track){track->links + 1, station, track->signature + mark};
    }
}

/* The cell of space that each point starts in. */
static const uint32_t *find_cells(const layout *layout, int depth, thread_pool *pool,
                                  arena *scratch)
{
    const problem *problem = layout->problem;
    double(*points)[3] = arena_array(scratch, layout->eliminated_count, sizeof *points);
    for (uint32_t s = 0; points && s < problem->set_count; s++) {
        const block_set *set = &problem->sets[s];
        const uint32_t *place = layout->place + layout->set_first[s];
        for (uint32_t i = 0; set->size == 3 && i < set->count; i++)
            if (!(place[i] & KEPT))
                memcpy(points[place[i]], set->values + (size_t)3 * i, sizeof *points);
    }
    return points ? split_space(points, layout->eliminated_count, depth, NULL, pool, scratch)
                  : NULL;
}

/* Blocks that share stations go together, so that a chunk has few stations and long runs: in a
 * small problem those with the same last station, and in a large one neighbours in space. Among
 * those, equal tracks go together, so that the loops over a block's links are predictable. Returns
 * each block's new number. */
static uint32_t *order_tracks(const layout *layout, track *tracks, thread_pool *pool, arena *arena)
{
    enum { LENGTHS = 16, SIGNATURES = 256, POINTS_PER_CELL = 128 };
    const uint32_t count = layout->eliminated_count;
    uint32_t *keys = NEW(arena, uint32_t, count);
    if (arena->failed) return NULL;
    for (uint32_t b = 0; b < count; b++)
        keys[b] = layout->links_each_factor ? MIN(tracks[b].links, LENGTHS - 1) * SIGNATURES +
                                                  tracks[b].signature % SIGNATURES
                                            : b;
    if (!layout->links_each_factor) return keys;

    const int depth = split_depth(count, POINTS_PER_CELL);
    const uint32_t *cells = layout->streams ? find_cells(layout, depth, pool, arena) : NULL;
    const buckets by_track =
        buckets_sort(arena, keys, sizeof *keys, count, (size_t)LENGTHS * SIGNATURES);
    for (uint32_t i = 0; i < count && !arena->failed; i++)
        keys[i] = cells ? cells[by_track.items[i]] : tracks[by_track.items[i]].last_station;
    const buckets by_place =
        buckets_sort(arena, keys, sizeof *keys, count, cells ? 1U << depth : layout->station_count);
    for (uint32_t i = 0; i < count && !arena->failed; i++)
        keys[by_track.items[by_place.items[i]]] = i;
    return keys;
}

static void renumber(layout *layout, const uint32_t *number, const track *tracks)
{
    for (uint32_t s = 0; s < layout->problem->set_count; s++) {
        uint32_t *place = layout->place + layout->set_first[s];
        for (uint32_t i = 0; i < layout->problem->sets[s].count; i++) {
            if (place[i] & KEPT) continue;
            const uint32_t block = number[place[i]];
            layout->link_begin[block + 2] = tracks[place[i]].links;
            if (tracks[place[i]].links == 0)
                layout->unknowns -= set_free_coordinates(&layout->problem->sets[s], i);
            layout->eliminated[block] = (block_ref){s, i};
            place[i] = block;
        }
    }
    for (uint32_t g = 0; g < layout->group_count; g++)
        if (layout->groups[g].mode == LINK_WHOLE_BATCH)
            layout->groups[g].block = number[layout->groups[g].block];
    for (uint32_t b = 0; b < layout->eliminated_count; b++)
        layout->link_begin[b + 2] += layout->link_begin[b + 1];
}

/* link_begin[b + 1] is block b's cursor here, and so ends up as the start of block b + 1. */
static void add_links(layout *layout, uint32_t number, uint32_t *link_row)
{
    const group *group = &layout->groups[number];
    const batch *batch = group->batch;
    if (group->mode == LINK_WHOLE_BATCH)
        layout->link_station[layout->link_begin[group->block + 1]++] = number;
    if (group->mode != LINK_EACH_FACTOR) return;
    const uint32_t *place = layout->place + layout->set_first[batch->own_set];
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        const uint32_t row = batch_row(batch, i), block = place[batch->own[row]];
        if (block & KEPT) continue;
        const uint32_t link = layout->link_begin[block + 1]++;
        layout->link_station[link] = number;
        link_row[link] = row;
    }
}

const uint32_t *list_links(layout *layout, thread_pool *pool, arena *arena)
{
    const uint32_t count = layout->eliminated_count;
    const buckets by_station =
        BUCKETS_BY(arena, layout->groups, station, layout->group_count, layout->station_count);
    layout->link_begin = NEW(arena, uint32_t, count + 2);
    layout->eliminated = NEW(arena, block_ref, count);
    if (arena->failed) return NULL;
    /* Fresh pages cost more than a small problem's scratch is worth. */
    struct arena own = {0}, *scratch = layout->streams ? &own : arena;
    track *tracks = NEW(scratch, track, count);
    for (uint32_t i = 0; tracks && i < layout->group_count; i++) {
        const group *group = &layout->groups[by_station.items[i]];
        if (group->mode != LINK_NONE) survey_group(layout, group, tracks);
    }
    const uint32_t *number = order_tracks(layout, tracks, pool, scratch);
    if (!scratch->failed) renumber(layout, number, tracks);
    arena->failed |= scratch->failed;
    arena_release(&own);
    if (arena->failed) return NULL;

    const uint32_t links = layout->link_begin[count + 1];
    layout->link_station = NEW(arena, uint32_t, links + 1); /* kernels look one ahead */
    uint32_t *link_row = NEW(arena, uint32_t, links);
    if (arena->failed) return NULL;
    for (uint32_t i = 0; i < layout->group_count; i++)
        add_links(layout, by_station.items[i], link_row);
    return link_row;
}

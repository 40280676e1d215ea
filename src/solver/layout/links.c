/* The order of the eliminated blocks, and the links of each. */
#include "base/random.h"
#include "base/space_split.h"
#include "solver/layout/steps.h"

typedef struct track {
    uint32_t links;
    uint32_t last_station;
    uint32_t signature; /* the same for blocks that the same stations see */
} track;

/* The factors come by station and must be listed by block, which misses the cache at every step. So
 * threads first look up the blocks, and then each takes a range of blocks through all groups. The
 * result does not depend on the ranges. */
typedef struct lister {
    layout *layout;
    const uint32_t *groups; /* by station */
    size_t *first;          /* in `blocks`, for each of those */
    uint32_t *blocks;       /* of every possible link; KEPT ones are none */
    size_t ranges;
    track *tracks;
    const uint32_t *number;
    uint32_t *link_row;
} lister;

static uint32_t possible_links(const group *group)
{
    return group->mode == LINK_EACH_FACTOR ? group->batch->count : group->mode == LINK_WHOLE_BATCH;
}

static void look_up_blocks(void *context, size_t task, int worker)
{
    (void)worker;
    const lister *self = context;
    const layout *layout = self->layout;
    const group *group = &layout->groups[self->groups[task]];
    const batch *batch = group->batch;
    uint32_t *out = self->blocks + self->first[task];
    if (group->mode == LINK_WHOLE_BATCH) *out = group->block;
    if (group->mode != LINK_EACH_FACTOR) return;
    const uint32_t *place = layout->place + layout->set_first[batch->own_set];
    for (uint32_t i = 0, count = batch->count; i < count; i++)
        out[i] = batch->own[batch_row(batch, i)];
    for (uint32_t i = 0, count = batch->count; i < count; i++)
        out[i] = place[out[i]];
}

static void renumber_blocks(void *context, size_t task, int worker)
{
    (void)worker;
    const lister *self = context;
    for (uint32_t *block = self->blocks + self->first[task],
                  *end = self->blocks + self->first[task + 1];
         block < end; block++)
        if (!(*block & KEPT)) *block = self->number[*block];
}

enum { PICKED = 512 };

/* Of the next few factors, those whose blocks lie in the range. */
static uint32_t pick_factors(const lister *self, size_t range, const uint32_t *blocks,
                             uint32_t first, uint32_t end, uint32_t out[PICKED])
{
    const size_t all = self->layout->eliminated_count;
    const uint32_t low = (uint32_t)(range * all / self->ranges),
                   span = (uint32_t)((range + 1) * all / self->ranges) - low;
    uint32_t count = 0;
    for (uint32_t i = first; i < MIN(first + PICKED, end); i++) {
        out[count] = i;
        count += blocks[i] - low < span;
    }
    return count;
}

static void survey_range(void *context, size_t task, int worker)
{
    (void)worker;
    const lister *self = context;
    for (uint32_t g = 0; g < self->layout->group_count; g++) {
        const group *group = &self->layout->groups[self->groups[g]];
        const uint32_t station = group->station, mark = (uint32_t)hash_mix(station + 1),
                       *blocks = self->blocks + self->first[g];
        for (uint32_t first = 0, picked[PICKED]; first < possible_links(group); first += PICKED) {
            for (uint32_t k = 0, count = pick_factors(self, task, blocks, first,
                                                      possible_links(group), picked);
                 k < count; k++) {
                track *track = &self->tracks[blocks[picked[k]]];
                *track = (struct track){track->links + 1, station, track->signature + mark};
            }
        }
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
static void link_range(void *context, size_t task, int worker)
{
    (void)worker;
    const lister *self = context;
    uint32_t *cursors = self->layout->link_begin + 1, *link_station = self->layout->link_station,
             *link_row = self->link_row;
    for (uint32_t g = 0; g < self->layout->group_count; g++) {
        const uint32_t number = self->groups[g], *blocks = self->blocks + self->first[g];
        const group *group = &self->layout->groups[number];
        const uint32_t *rows = group->mode == LINK_EACH_FACTOR ? group->batch->rows : NULL;
        for (uint32_t first = 0, picked[PICKED]; first < possible_links(group); first += PICKED) {
            for (uint32_t k = 0, count = pick_factors(self, task, blocks, first,
                                                      possible_links(group), picked);
                 k < count; k++) {
                const uint32_t link = cursors[blocks[picked[k]]]++;
                link_station[link] = number;
                link_row[link] = rows ? rows[picked[k]] : picked[k];
            }
        }
    }
}

static void list_with(lister *self, thread_pool *pool, arena *scratch, arena *arena)
{
    layout *layout = self->layout;
    self->first = NEW(scratch, size_t, layout->group_count + 1);
    for (uint32_t g = 0; self->first && g < layout->group_count; g++)
        self->first[g + 1] = self->first[g] + possible_links(&layout->groups[self->groups[g]]);
    self->blocks = NEW(scratch, uint32_t, self->first ? self->first[layout->group_count] : 0);
    self->tracks = NEW(scratch, track, layout->eliminated_count);
    if (scratch->failed) return;
    thread_pool *helpers = layout->links_each_factor ? pool : NULL;
    self->ranges = (size_t)pool_size(helpers);
    pool_run(helpers, layout->group_count, look_up_blocks, self);
    pool_run(helpers, self->ranges, survey_range, self);
    self->number = order_tracks(layout, self->tracks, pool, scratch);
    if (scratch->failed) return;
    renumber(layout, self->number, self->tracks);
    const uint32_t links = layout->link_begin[layout->eliminated_count + 1];
    layout->link_station = NEW(arena, uint32_t, links + 1); /* kernels look one ahead */
    self->link_row = NEW(arena, uint32_t, links);
    if (arena->failed) return;
    pool_run(helpers, layout->group_count, renumber_blocks, self);
    pool_run(helpers, self->ranges, link_range, self);
}

const uint32_t *list_links(layout *layout, thread_pool *pool, arena *arena)
{
    lister self = {layout, BUCKETS_BY(arena, layout->groups, station, layout->group_count,
                                      layout->station_count)
                               .items};
    layout->link_begin = NEW(arena, uint32_t, layout->eliminated_count + 2);
    layout->eliminated = NEW(arena, block_ref, layout->eliminated_count);
    /* Fresh pages cost more than a small problem's scratch is worth. */
    struct arena own = {0};
    if (!arena->failed) list_with(&self, pool, layout->streams ? &own : arena, arena);
    arena->failed |= own.failed;
    arena_release(&own);
    return self.link_row;
}

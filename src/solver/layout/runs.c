/* Chunks and runs, and the factors' data packed into lanes. */
#include "base/intern.h"
#include "solver/layout/steps.h"

/* A chunk's scratch should fit the L2 cache, but it grows while its runs are too short to fill
 * the kernels. None of this may depend on the thread count. */
enum { CHUNK_FACTORS = 1024, CHUNK_FACTORS_LIMIT = 49152, WANTED_RUN = 48 };

typedef struct cutter {
    layout *layout;
    arena *arena;
    chunk open;
    size_t factors; /* in the open chunk */
} cutter;

static run *add_run(cutter *cutter, uint32_t group, uint32_t first_factor, uint32_t factors)
{
    layout *layout = cutter->layout;
    GROW(cutter->arena, layout->runs, layout->run_count);
    if (cutter->arena->failed) return NULL;
    layout->runs[layout->run_count] =
        (run){group, layout->groups[group].station, first_factor, factors};
    cutter->open.runs++;
    cutter->factors += factors;
    return &layout->runs[layout->run_count++];
}

static void close_chunk(cutter *cutter)
{
    layout *layout = cutter->layout;
    const chunk done = cutter->open;
    if (done.blocks == 0 && done.runs == 0) return;
    GROW(cutter->arena, layout->chunks, layout->chunk_count);
    if (cutter->arena->failed) return;
    layout->chunks[layout->chunk_count++] = done;
    cutter->open =
        (chunk){.first_block = done.first_block + done.blocks, .first_run = layout->run_count};
    cutter->factors = 0;
}

static void cut_linked(cutter *cutter)
{
    layout *layout = cutter->layout;
    uint32_t *run_end = NEW(cutter->arena, uint32_t, layout->group_count); /* latest run + 1 */
    for (uint32_t b = 0; b < layout->eliminated_count && !cutter->arena->failed; b++) {
        for (uint32_t link = layout->link_begin[b]; link < layout->link_begin[b + 1]; link++) {
            const uint32_t number = layout->link_station[link];
            if (run_end[number] <= cutter->open.first_run) {
                const group *group = &layout->groups[number];
                if (!add_run(cutter, number, 0,
                             group->mode == LINK_WHOLE_BATCH ? group->factors - 1 : 0))
                    return;
                run_end[number] = layout->run_count;
            }
            layout->runs[run_end[number] - 1].links++;
            layout->runs[run_end[number] - 1].factors++;
            cutter->factors++;
        }
        cutter->open.blocks++;
        const size_t wanted =
            layout->links_each_factor ? (size_t)WANTED_RUN * cutter->open.runs : 0;
        if (cutter->factors >= MAX(CHUNK_FACTORS, MIN(wanted, CHUNK_FACTORS_LIMIT)))
            close_chunk(cutter);
    }
}

static void cut_unlinked(cutter *cutter)
{
    for (uint32_t g = 0; g < cutter->layout->group_count; g++) {
        const group *group = &cutter->layout->groups[g];
        for (uint32_t i = 0; group->mode == LINK_NONE && i < group->factors; i += CHUNK_FACTORS) {
            add_run(cutter, g, group->first_factor + i, MIN(group->factors - i, CHUNK_FACTORS));
            if (cutter->factors >= CHUNK_FACTORS) close_chunk(cutter);
        }
    }
}

/* Returns the number of lanes of data. */
static size_t assign_storage(layout *layout)
{
    size_t data = 0;
    for (chunk *chunk = layout->chunks; chunk < layout->chunks + layout->chunk_count; chunk++) {
        chunk->first_pack = layout->pack_count;
        for (uint32_t r = 0; r < chunk->runs; r++) {
            run *run = &layout->runs[chunk->first_run + r];
            const group *group = &layout->groups[run->group];
            run->first_pack = layout->pack_count;
            run->data = data;

            layout->pack_count += packs_for(run->links);
            data += (size_t)packs_for(run->factors) *
                    (group->batch->kind->data_size + !!group->batch->weights);
        }
        chunk->packs = layout->pack_count - chunk->first_pack;
    }
    return data;
}

/* Where a group's next link goes. */
typedef struct cursor {
    uint32_t station, slot, row_link;
} cursor;

typedef struct packer {
    layout *layout;
    cursor *cursors; /* for each worker and group */
} packer;

static void rows_of_pack(const layout *layout, const run *run, uint32_t pack, uint32_t rows[LANES])
{
    const group *group = &layout->groups[run->group];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const uint32_t i = MIN(pack * LANES + lane, run->factors - 1);
        rows[lane] = group->mode == LINK_EACH_FACTOR
                         ? layout->link_row[layout->row_links[run->first_link + i].own]
                         : batch_row(group->batch, run->first_factor + i);
    }
}

static void pack_data(const layout *layout, const run *run)
{
    const batch *batch = layout->groups[run->group].batch;
    const int size = batch->kind->data_size;
    const uint32_t packs = packs_for(run->factors);
    lanes *data = layout->data + run->data;
    for (uint32_t pack = 0; pack < packs; pack++) {
        uint32_t rows[LANES];
        rows_of_pack(layout, run, pack, rows);
        if (size) lanes_gather(batch->data, size, rows, size, data + (size_t)pack * size);
        if (batch->weights)
            lanes_gather(batch->weights, 1, rows, 1, data + (size_t)packs * size + pack);
    }
}

static void pack_block(layout *layout, uint32_t block, cursor *cursors)
{
    uint32_t *link_station = layout->link_station;
    const uint32_t begin = layout->link_begin[block];
    /* Backward, so that the end of each station's links is known on arriving at them. */
    for (uint32_t link = layout->link_begin[block + 1], end = link, later = NOT_FOUND;
         link-- > begin;) {
        cursor *cursor = &cursors[link_station[link]];
        const struct cursor at = *cursor;
        end = at.station == later ? end : link + 1;
        link_station[link] = later = at.station;
        layout->slot_block[at.slot] = block;
        layout->row_links[at.row_link] = (row_link){link, begin, end};
        *cursor = (struct cursor){at.station, at.slot + 1, at.row_link + 1};
    }
}

static void pack_chunk(void *context, size_t task, int worker)
{
    const packer *packer = context;
    layout *layout = packer->layout;
    const chunk *chunk = &layout->chunks[task];
    const run *runs = layout->runs + chunk->first_run;
    cursor *cursors = packer->cursors + (size_t)worker * layout->group_count;
    for (uint32_t r = 0; r < chunk->runs; r++)
        cursors[runs[r].group] =
            (cursor){runs[r].station, runs[r].first_pack * LANES, runs[r].first_link};
    for (uint32_t b = 0; b < chunk->blocks; b++)
        pack_block(layout, chunk->first_block + b, cursors);
    for (uint32_t r = 0; r < chunk->runs; r++) {
        for (uint32_t slot = runs[r].first_pack * LANES + runs[r].links; slot % LANES; slot++)
            layout->slot_block[slot] = layout->slot_block[slot - 1];
        pack_data(layout, &runs[r]);
    }
}

static uint32_t number_row_links(layout *layout)
{
    uint32_t links = 0;
    for (uint32_t s = 0; s < layout->station_count; s++) {
        layout->stations[s].first_link = links;
        for (uint32_t r = layout->station_runs.begin[s]; r < layout->station_runs.begin[s + 1];
             r++) {
            run *run = &layout->runs[layout->station_runs.items[r]];
            run->first_link = links;
            links += run->links;
        }
        layout->stations[s].links = links - layout->stations[s].first_link;
    }
    return links;
}

void pack_runs(layout *layout, const uint32_t *link_row, thread_pool *pool, arena *arena)
{
    cutter cutter = {.layout = layout, .arena = arena};
    cut_linked(&cutter);
    cut_unlinked(&cutter);
    close_chunk(&cutter);
    if (arena->failed) return;

    layout->data = NEW(arena, lanes, assign_storage(layout));
    layout->slot_block = NEW(arena, uint32_t, (size_t)layout->pack_count *LANES);
    layout->station_runs =
        BUCKETS_BY(arena, layout->runs, station, layout->run_count, layout->station_count);
    if (arena->failed) return;
    layout->row_links = NEW(arena, row_link, (size_t)number_row_links(layout) + ROW_LINK_SLACK);
    layout->link_row = link_row;
    packer packer = {layout, NEW(arena, cursor, (size_t)pool_size(pool) * layout->group_count)};
    if (!arena->failed) pool_run(pool, layout->chunk_count, pack_chunk, &packer);
}

typedef struct masker {
    const layout *layout;
    const bool *is_off;
} masker;

static void mask_chunk(void *context, size_t task, int worker)
{
    (void)worker;
    const masker *self = context;
    const layout *layout = self->layout;
    const run *runs = layout->runs + layout->chunks[task].first_run;
    for (const run *run = runs; run < runs + layout->chunks[task].runs; run++) {
        const bool has_own = layout->groups[run->group].batch->own;
        for (uint32_t pack = 0, rows[LANES]; pack < packs_for(run->factors); pack++) {
            rows_of_pack(layout, run, pack, rows);
            for (int lane = 0; lane < LANES; lane++)
                layout->mask[run->mask + pack][lane] = !has_own || !self->is_off[rows[lane]];
        }
    }
}

void layout_mask(layout *layout, const bool *is_off, thread_pool *pool, arena *arena)
{
    size_t packs = 0;
    for (run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        run->mask = packs;
        packs += packs_for(run->factors);
    }
    if (!layout->mask) layout->mask = NEW(arena, lanes, packs);
    if (layout->mask) pool_run(pool, layout->chunk_count, mask_chunk, &(masker){layout, is_off});
}

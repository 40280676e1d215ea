/* Which blocks are eliminated, and where each block's values lie in the state vector. */
#include "base/intern.h"
#include "solver/layout/steps.h"

static bool is_candidate(const block_set *set, bool eliminate)
{
    return eliminate && set->eliminate && set_tangent_size(set) <= ELIMINATED_SIZE_LIMIT;
}

/* No factor may touch two eliminated blocks, so all but the first in each batch are kept. */
static void keep_coupled_candidates(layout *layout, bool eliminate)
{
    const problem *problem = layout->problem;
    for (uint32_t b = 0; b < problem->batch_count; b++) {
        const batch *batch = &problem->batches[b];
        bool taken =
            batch->own && batch->count && is_candidate(&problem->sets[batch->own_set], eliminate);
        for (int k = 0; k < batch->block_count; k++) {
            const block_ref block = batch->blocks[k];
            uint32_t *place = &layout->place[layout->set_first[block.set] + block.index];
            if (!is_candidate(&problem->sets[block.set], eliminate) || *place == KEPT) continue;
            if (taken) *place = KEPT;
            taken = true;
        }
    }
}

static void place_set(layout *layout, uint32_t number, bool eliminate, arena *arena)
{
    const block_set *set = &layout->problem->sets[number];
    const bool candidate = is_candidate(set, eliminate);
    const uint32_t eliminated_before = layout->eliminated_count;
    uint32_t *place = layout->place + layout->set_first[number];
    for (uint32_t i = 0; i < set->count; i++) {
        const uint32_t width = set_free_coordinates(set, i);
        layout->unknowns += width;
        if (candidate && place[i] != KEPT) {
            place[i] = layout->eliminated_count++;
            continue;
        }
        GROW(arena, layout->kept, layout->kept_count);
        if (arena->failed) return;
        layout->kept[layout->kept_count] = (kept_block){
            .ref = {number, i}, .value = (uint32_t)layout->eliminated_base, .width = width};
        place[i] = KEPT + layout->kept_count++;
        layout->eliminated_base += set->size;
    }
    if (layout->eliminated_count == eliminated_before) return;
    if (set_tangent_size(set) > 3) layout->eliminated_size = ELIMINATED_SIZE_LIMIT;
    layout->eliminated_stride = MAX(layout->eliminated_stride, set->size);
    layout->eliminated_are_plain &=
        set->manifold == MANIFOLD_VECTOR && set->size == 3 && !set->fixed && !set->lower;
}

void place_blocks(layout *layout, bool eliminate, arena *arena)
{
    const problem *problem = layout->problem;
    layout->set_first = NEW(arena, uint32_t, problem->set_count + 1);
    if (arena->failed) return;
    for (uint32_t s = 0; s < problem->set_count; s++)
        layout->set_first[s + 1] = layout->set_first[s] + problem->sets[s].count;
    layout->place = NEW(arena, uint32_t, layout->set_first[problem->set_count]);
    if (arena->failed) return;

    keep_coupled_candidates(layout, eliminate);
    layout->eliminated_size = 3;
    layout->eliminated_are_plain = true;
    for (uint32_t s = 0; s < problem->set_count; s++)
        place_set(layout, s, eliminate, arena);
    layout->state_size =
        layout->eliminated_base + (size_t)layout->eliminated_count * layout->eliminated_stride;
}

int layout_column(const layout *layout, block_ref block, int coordinate)
{
    const block_set *set = &layout->problem->sets[block.set];
    const uint32_t place = layout_place(layout, block);
    if (!(place & KEPT) || layout->kept[place - KEPT].width == 0 ||
        set_is_fixed(set, block.index, coordinate))
        return NO_COLUMN;
    int column = (int)layout->kept[place - KEPT].first_column;
    for (int k = 0; k < coordinate; k++)
        column += !set_is_fixed(set, block.index, k);
    return column;
}

static void copy_state(const layout *layout, const double *from_state, double *to_state)
{
    for (uint32_t s = 0; s < layout->problem->set_count; s++) {
        const block_set *set = &layout->problem->sets[s];
        for (uint32_t i = 0; i < set->count; i++) {
            const size_t at = layout_value(layout, layout_place(layout, (block_ref){s, i}));
            double *values = set->values + (size_t)i * set->size;
            const double *from = from_state ? from_state + at : values;
            double *to = to_state ? to_state + at : values;
            for (int k = 0; k < set->size; k++)
                to[k] = from[k];
        }
    }
}

void layout_load_state(const layout *layout, double *state)
{
    copy_state(layout, NULL, state);
}

void layout_store_state(const layout *layout, const double *state)
{
    copy_state(layout, state, NULL);
}

static int common_width(const layout *layout)
{
    uint32_t common = NOT_FOUND;
    for (const station *at = layout->stations; at < layout->stations + layout->station_count;
         at++) {
        if (at->links == 0) continue;
        if (at->block_count == 0 || (common != NOT_FOUND && at->blocks[0] != common)) return 0;
        common = at->blocks[0];
    }
    /* Fewer than three columns do not repay the summing. */
    return common != NOT_FOUND && layout->links_each_factor && layout->kept[common].width >= 3 &&
                   (int)layout->kept[common].width < layout->station_width
               ? (int)layout->kept[common].width
               : 0;
}

static void locate_shared_blocks(layout *layout, arena *arena)
{
    const block_set *sets = layout->problem->sets;
    size_t count = 0;
    for (uint32_t g = 0; g < layout->group_count; g++)
        count += (size_t)layout->groups[g].batch->block_count;
    shared_block *next = NEW(arena, shared_block, count);
    for (group *group = layout->groups; next && group < layout->groups + layout->group_count;
         group++) {
        const batch *batch = group->batch;
        group->own_size = batch->own ? sets[batch->own_set].size : 0;
        group->own_tangent = batch->own ? set_tangent_size(&sets[batch->own_set]) : 0;
        group->shared = next;
        for (int k = 0; k < batch->block_count; k++) {
            const block_ref block = batch->blocks[k];
            *next++ = (shared_block){layout_value(layout, layout_place(layout, block)),
                                     sets[block.set].manifold};
            group->shared_tangent += set_tangent_size(&sets[block.set]);
        }
    }
}

void layout_build(layout *layout, const problem *problem, layout_wishes wishes, thread_pool *pool,
                  arena *arena)
{
    *layout = (struct layout){.problem = problem};
    place_blocks(layout, wishes.eliminate, arena);
    if (!arena->failed) form_stations(layout, wishes.keep_empty_batches, arena);
    layout->streams = wishes.stream && layout->links_each_factor &&
                      layout->eliminated_stride == 3 && layout->eliminated_size == 3;
    const uint32_t *link_row = arena->failed ? NULL : list_links(layout, pool, arena);
    if (!arena->failed) pack_runs(layout, link_row, pool, arena);
    if (!arena->failed) locate_shared_blocks(layout, arena);
    if (!arena->failed) cut_waves(layout, arena);
    if (!arena->failed) layout->common_width = common_width(layout);
}

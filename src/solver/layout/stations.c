/* Groups, stations and nodes: the structure of the reduced system. */
#include "base/intern.h"
#include "solver/layout/steps.h"

typedef struct builder {
    layout *layout;
    arena *arena;
    intern_table tuples;
    uint32_t *tuple; /* scratch: the kept blocks of one group */
} builder;

static void add_free_columns(const layout *layout, uint32_t kept, int first, group *group)
{
    const block_ref block = layout->kept[kept].ref;
    const block_set *set = &layout->problem->sets[block.set];
    for (int k = 0; k < set_tangent_size(set); k++)
        if (!set_is_fixed(set, block.index, k)) group->columns[group->column_count++] = first + k;
}

static int tangent_total(const problem *problem, const batch *batch)
{
    int total = batch->own ? set_tangent_size(&problem->sets[batch->own_set]) : 0;
    for (int k = 0; k < batch->block_count; k++)
        total += set_tangent_size(&problem->sets[batch->blocks[k].set]);
    return total;
}

/* `own_place` is where the one factor's own block is kept, or 0 for a group of many. */
static void add_group(builder *builder, group group, uint32_t own_place)
{
    layout *layout = builder->layout;
    const problem *problem = layout->problem;
    const batch *batch = group.batch;
    group.columns = NEW(builder->arena, int, tangent_total(problem, batch) + ELIMINATED_SIZE_LIMIT);
    GROW(builder->arena, layout->groups, layout->group_count);
    if (builder->arena->failed) return;

    size_t kept = 0;
    int first = 0, eliminated_first = 0, eliminated_size = 0;
    for (int k = batch->own ? OWN_BLOCK : 0; k < batch->block_count; k++) {
        const uint32_t place = k == OWN_BLOCK ? own_place : layout_place(layout, batch->blocks[k]);
        const int size = set_tangent_size(
            &problem->sets[k == OWN_BLOCK ? batch->own_set : batch->blocks[k].set]);
        if (place & KEPT && layout->kept[place - KEPT].width) {
            builder->tuple[kept++] = place - KEPT;
            add_free_columns(layout, place - KEPT, first, &group);
        } else if (!(place & KEPT) && k != OWN_BLOCK) {
            group.mode = LINK_WHOLE_BATCH;
            group.block = place;
            eliminated_first = first;
            eliminated_size = size;
        }
        first += size;
    }
    for (int k = 0; eliminated_size && k < layout->eliminated_size; k++)
        group.columns[group.column_count++] =
            k < eliminated_size ? eliminated_first + k : NO_COLUMN;
    group.station =
        intern(&builder->tuples, builder->arena, builder->tuple, kept * sizeof *builder->tuple);
    layout->groups[layout->group_count++] = group;
}

static void add_groups(builder *builder, const batch *batch, const uint32_t *kept_in_set)
{
    layout *layout = builder->layout;
    layout->residuals += (size_t)batch->count * batch->kind->residuals;
    uint32_t alone = 0;
    for (uint32_t i = 0; batch->own && i < batch->count && kept_in_set[batch->own_set]; i++) {
        const uint32_t place =
            layout_place(layout, (block_ref){batch->own_set, batch->own[batch_row(batch, i)]});
        if (!(place & KEPT)) continue;
        add_group(builder, (group){.batch = batch, .first_factor = i, .factors = 1, .block = place},
                  place);
        alone++;
    }
    if (alone && alone == batch->count) return;
    layout->links_each_factor |= batch->own != NULL;
    add_group(builder,
              (group){.batch = batch,
                      .mode = batch->own ? LINK_EACH_FACTOR : LINK_NONE,
                      .factors = batch->count},
              0);
}

/* Neighbouring blocks that only this station has, such as an image's lens and pose, are one node.
 */
static void number_nodes(layout *layout, station *station, const uint32_t *uses)
{
    bool extend = false;
    for (uint32_t k = 0; k < station->block_count; k++) {
        kept_block *block = &layout->kept[station->blocks[k]];
        const bool exclusive = uses[station->blocks[k]] == 1;
        const bool joins = extend && exclusive;
        if (block->node == NOT_FOUND) {
            layout->node_count += !joins;
            block->node = layout->node_count - 1;
            block->first_column = layout->column_count;
            layout->column_count += block->width;
            layout->node_first[layout->node_count] = layout->column_count;
        }
        if (!joins) station->nodes[station->node_count++] = block->node;
        for (uint32_t c = 0; c < block->width; c++)
            station->columns[station->width++] = block->first_column + c;
        layout->stations_share_nodes |= !exclusive;
        extend = exclusive;
    }
}

static void describe_stations(layout *layout, const intern_table *tuples, arena *arena)
{
    layout->station_count = tuples->count;
    layout->stations = NEW(arena, station, tuples->count);
    layout->node_first = NEW(arena, uint32_t, layout->kept_count + 1);
    uint32_t *uses = NEW(arena, uint32_t, layout->kept_count);
    if (arena->failed) return;
    for (uint32_t s = 0; s < tuples->count; s++) {
        station *station = &layout->stations[s];
        station->blocks = (const uint32_t *)tuples->keys[s].bytes;
        station->block_count = (uint32_t)(tuples->keys[s].size / sizeof(uint32_t));
        size_t width = 0;
        for (uint32_t k = 0; k < station->block_count; k++) {
            uses[station->blocks[k]]++;
            width += layout->kept[station->blocks[k]].width;
        }
        station->nodes = NEW(arena, uint32_t, station->block_count + width);
        if (arena->failed) return;
        station->columns = station->nodes + station->block_count;
    }
    for (uint32_t k = 0; k < layout->kept_count; k++) {
        layout->kept[k].node = NOT_FOUND;
        if (uses[k]) continue;
        layout->unknowns -= layout->kept[k].width; /* no factor sees it, so it stays as it is */
        layout->kept[k].width = 0;
    }
    for (uint32_t s = 0; s < tuples->count; s++) {
        station *station = &layout->stations[s];
        number_nodes(layout, station, uses);
        station->record = layout->station_records_size;
        layout->station_records_size += gram_record_size((int)station->width);
        layout->station_width = MAX(layout->station_width, (int)station->width);
    }
}

void form_stations(layout *layout, bool keep_empty_batches, arena *arena)
{
    const problem *problem = layout->problem;
    int most_blocks = 0;
    for (uint32_t b = 0; b < problem->batch_count; b++)
        most_blocks = MAX(most_blocks, problem->batches[b].block_count);
    builder builder = {layout, arena, .tuple = NEW(arena, uint32_t, most_blocks + 1)};
    uint32_t *kept_in_set = NEW(arena, uint32_t, problem->set_count);
    if (arena->failed) return;
    for (uint32_t k = 0; k < layout->kept_count; k++)
        kept_in_set[layout->kept[k].ref.set]++;
    for (uint32_t b = 0; b < problem->batch_count; b++)
        if (problem->batches[b].count || keep_empty_batches)
            add_groups(&builder, &problem->batches[b], kept_in_set);
    if (!arena->failed) describe_stations(layout, &builder.tuples, arena);
}

#include "solver/backend/backend.h"

rayfit_status backend_supports(backend backend, const problem *problem, rayfit_error *error)
{
    for (uint32_t b = 0; b < problem->batch_count; b++) {
        const batch *batch = &problem->batches[b];
        const factor_kind *kind = batch->kind;
        if (runs_in_lanes(backend, kind) ? !(kind->chain && batch->own) : kind->on_duals != NULL)
            continue;
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "batch %u (%s) does not run on the %s backend", b,
                    kind->name, backend == BACKEND_STATIC ? "static" : "dynamic");
    }
    return RAYFIT_OK;
}

void evaluator_init(evaluator *evaluator, const layout *layout, backend backend, arena *arena)
{
    const problem *problem = layout->problem;
    int residuals = 0, values = 0, own = 0, blocks = 0, data = 0;
    for (const batch *batch = problem->batches; batch < problem->batches + problem->batch_count;
         batch++) {
        int size = batch->own && batch->count ? problem->sets[batch->own_set].size : 0;
        own = MAX(own, size);
        for (int k = 0; k < batch->block_count; k++)
            size += problem->sets[batch->blocks[k].set].size;
        values = MAX(values, size + (batch->kind->chain ? TWIST_SIZE : 0));
        residuals = MAX(residuals, batch->kind->residuals);
        blocks = MAX(blocks, batch->block_count + 1);
        data = MAX(data, batch->kind->data_size);
    }
    /* An odd stride keeps the columns out of each other's cache sets. */
    const size_t stride = (size_t)CALL_PACKS * residuals + 1;
    const size_t columns = (size_t)values + ELIMINATED_SIZE_LIMIT + GRAM_TILE;
    size_t calls = 0;
    for (uint32_t c = 0; layout->streams && c < layout->chunk_count; c++)
        calls = MAX(calls, 1 + layout->chunks[c].runs + layout->chunks[c].packs / CALL_PACKS);
    *evaluator = (struct evaluator){
        .layout = layout,
        .backend = backend,
        .rows = NEW(arena, lanes, (values + 1) * stride),
        .stride = stride,
        .zero_column = NEW(arena, lanes, stride),
        .own = NEW(arena, lanes, (size_t)CALL_PACKS * own),
        .blocks = NEW(arena, block_view, blocks),
        .columns = NEW(arena, const lanes *, columns),
        .recipes = NEW(arena, column_recipe, values),
        .local_record = NEW(arena, double, gram_record_size(values)),
        .spare_record = NEW(arena, double, layout->streams ? gram_record_size((int)columns) : 0),
        .calls = NEW(arena, evaluated, calls),
        .room_per_pack = layout->streams ? (size_t)(values + 1) * residuals : 0,
        .half_mapped = NEW(arena, double, (2 * (size_t)values + 1) * (columns + LANES)),
        .duals = NEW(arena, rayfit_dual, (size_t)values + residuals),
        .dual_blocks = NEW(arena, const rayfit_dual *, blocks),
        .factor_values = NEW(arena, double, (size_t)own + data),
    };
}

/* The dynamic backend: dual numbers sized at run time, through the whole residual. */
#include "solver/backend/backend.h"

typedef struct seeder {
    dual_store *store; /* NULL for values alone */
    rayfit_dual *next;
    int first_partial;
} seeder;

static const rayfit_dual *seed(seeder *seeder, const block_set *set, const double *values)
{
    rayfit_dual *block = seeder->next;
    if (seeder->store)
        manifold_seed(set->manifold, set->size, values, seeder->store, seeder->first_partial,
                      block);
    for (int i = 0; !seeder->store && i < set->size; i++)
        block[i] = rayfit_constant(values[i]);
    seeder->next += set->size;
    seeder->first_partial += set_tangent_size(set);
    return block;
}

static void take_lane(const lanes *packs, int size, int factor, double *out)
{
    for (int i = 0; i < size; i++)
        out[i] = packs[factor / LANES * size + i][factor % LANES];
}

static void store_rows(const lane_call *call, const rayfit_dual *residuals, int count, int partials,
                       int factor)
{
    for (int i = 0; i < count; i++) {
        lanes *row = call->rows + factor / LANES * count + i;
        (*row)[factor % LANES] = residuals[i].value;
        for (int k = 0; call->derivatives && k < partials; k++)
            row[(1 + k) * call->stride][factor % LANES] =
                residuals[i].partials ? residuals[i].partials->slope[k] : 0;
    }
}

void evaluate_on_duals(evaluator *evaluator, const batch *batch, const lane_call *call, int factors)
{
    const block_set *sets = evaluator->layout->problem->sets;
    const block_set *own = batch->own ? &sets[batch->own_set] : NULL;
    const factor_kind *kind = batch->kind;
    const int own_partials = own ? set_tangent_size(own) : 0;
    int partials = own_partials;
    for (int k = 0; k < batch->block_count; k++)
        partials += set_tangent_size(&sets[batch->blocks[k].set]);

    double *data = evaluator->factor_values, *own_values = data + kind->data_size;
    for (int factor = 0; factor < factors; factor++) {
        dual_store_reset(&evaluator->store, partials);
        rayfit_dual *residuals = evaluator->duals;
        seeder seeder = {call->derivatives ? &evaluator->store : NULL, residuals + kind->residuals,
                         0};
        const rayfit_dual **block = evaluator->dual_blocks;
        if (own) {
            take_lane(call->own, own->size, factor, own_values);
            *block++ = seed(&seeder, own, own_values);
        }
        for (int k = 0; k < batch->block_count; k++)
            *block++ = seed(&seeder, &sets[batch->blocks[k].set], call->blocks[k].values);
        take_lane(call->data, kind->data_size, factor, data);
        for (int i = 0; i < kind->residuals; i++)
            residuals[i] = rayfit_constant(NAN); /* one that the kind forgets must not pass */
        kind->on_duals(batch->context, evaluator->dual_blocks, data, residuals);

        const int last = factor == factors - 1 ? call->packs * LANES - 1 : factor;
        for (int lane = factor; lane <= last; lane++)
            store_rows(call, residuals, kind->residuals, partials, lane);
    }
}

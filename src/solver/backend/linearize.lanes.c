/* Evaluates runs of factors, weights their rows and sums them. Both backends pass through here. */
#include "solver/backend/backend.h"
#include "solver/backend/gram.h"
#include "solver/backend/loss.h"

/* A run on its way through the kind, CALL_PACKS at a time. */
typedef struct pass {
    evaluator *evaluator;
    const run *run;
    const group *group;
    const batch *batch;
    const double *state;
    int residuals, own_size, own_tangent, shared_tangent;
    uint32_t pack, packs; /* the current call's first, and all of the run's */
    lane_call call;
} pass;

/* With thousands of stations, a run finds what it needs in no cache. Each table leads to the next,
 * so they are fetched for successive runs. */
KERNEL void prefetch_runs(const layout *layout, const run *run, const double *state)
{
    if (!layout->streams || run + 3 >= layout->runs + layout->run_count) return;
    PREFETCH(&layout->groups[run[3].group]);
    PREFETCH(&layout->groups[run[3].group].shared);
    PREFETCH(&layout->stations[run[3].station].columns);
    const group *second = &layout->groups[run[2].group], *next = &layout->groups[run[1].group];
    PREFETCH(second->batch);
    PREFETCH(&second->batch->weights);
    PREFETCH(second->shared);
    PREFETCH(second->columns);
    PREFETCH(layout->stations[run[2].station].columns);
    PREFETCH(next->batch->context);
    for (int k = 0; k < next->batch->block_count; k++)
        PREFETCH(state + next->shared[k].value);
}

static pass begin_pass(evaluator *evaluator, const run *run, const double *state, bool derivatives)
{
    const group *group = &evaluator->layout->groups[run->group];
    const batch *batch = group->batch;
    prefetch_runs(evaluator->layout, run, state);
    for (int k = 0; k < batch->block_count; k++)
        evaluator->blocks[k] =
            (block_view){state + group->shared[k].value, group->shared[k].manifold};
    return (pass){
        evaluator,
        run,
        group,
        batch,
        state,
        .residuals = batch->kind->residuals,
        .own_size = group->own_size,
        .own_tangent = group->own_tangent,
        .shared_tangent = group->shared_tangent,
        .packs = packs_for(run->factors),
        .call = {batch->context, evaluator->blocks, evaluator->own, .derivatives = derivatives,
                 .rows = evaluator->rows, .stride = evaluator->stride},
    };
}

KERNEL const uint32_t *blocks_of_call(const pass *pass)
{
    return pass->evaluator->layout->slot_block +
           (size_t)(pass->run->first_pack + pass->pack) * LANES;
}

KERNEL void gather_eliminated(const pass *pass, int size)
{
    const layout *layout = pass->evaluator->layout;
    const double *values = pass->state + layout->eliminated_base;
    const uint32_t *blocks = blocks_of_call(pass);
    const size_t stride = layout->eliminated_stride;
    lanes *own = pass->evaluator->own;
    for (int p = 0, packs = pass->call.packs; p < packs; p++)
        lanes_gather(values, stride, blocks + p * LANES, size, own + p * size);
}

static void gather_own(const pass *pass)
{
    if (pass->group->mode != LINK_EACH_FACTOR) {
        const double *values =
            pass->state + layout_value(pass->evaluator->layout, pass->group->block);
        for (int i = 0; i < pass->own_size; i++)
            pass->evaluator->own[i] = splat(values[i]);
    } else if (pass->own_size == 3) {
        gather_eliminated(pass, 3);
    } else {
        gather_eliminated(pass, pass->own_size);
    }
}

/* Fills the rows for the next packs. False once the run is done. */
static bool evaluate_next(pass *pass)
{
    pass->pack += pass->call.packs;
    if (pass->pack == pass->packs) return false;
    const factor_kind *kind = pass->batch->kind;
    pass->call.packs = (int)MIN(pass->packs - pass->pack, CALL_PACKS);
    pass->call.data =
        pass->evaluator->layout->data + pass->run->data + (size_t)pass->pack * kind->data_size;
    if (pass->own_size) gather_own(pass);
    if (runs_in_lanes(pass->evaluator->backend, kind))
        kind->in_lanes[VARIANT_ISA](&pass->call);
    else
        evaluate_on_duals(
            pass->evaluator, pass->batch, &pass->call,
            (int)MIN(pass->run->factors - pass->pack * LANES, (uint32_t)CALL_PACKS * LANES));
    return true;
}

/* The weights of pack `p` of the current call, zero in the spare lanes. */
KERNEL lanes pack_weights(const pass *pass, int p)
{
    const uint32_t pack = pass->pack + p;
    lanes weights = splat(pass->batch->weight);
    if (pass->batch->weights)
        weights *=
            pass->evaluator->layout
                ->data[pass->run->data + (size_t)pass->packs * pass->batch->kind->data_size + pack];
    if (pass->evaluator->layout->mask)
        weights *= pass->evaluator->layout->mask[pass->run->mask + pack];
    if (pack + 1 < pass->packs) return weights;
    const lane_mask used = (lane_mask)((lanes){0, 1, 2, 3} < pass->run->factors - pack * LANES);
    return lanes_select(used, weights, splat(0));
}

KERNEL lanes dot_rows(const lanes *a, const lanes *b, int residuals)
{
    lanes sum = a[0] * b[0];
    for (int i = 1; i < residuals; i++)
        sum += a[i] * b[i];
    return sum;
}

KERNEL lanes call_cost(const pass *pass, int residuals)
{
    lanes sum = {0};
    for (int p = 0; p < pass->call.packs; p++) {
        const lanes *r = pass->call.rows + p * residuals;
        sum += loss_value(pass->batch->loss, pack_weights(pass, p) * dot_rows(r, r, residuals));
    }
    return sum;
}

static double cost(evaluator *evaluator, const chunk *chunk, const double *state)
{
    lanes sum = {0};
    for (uint32_t r = 0; r < chunk->runs; r++) {
        pass pass =
            begin_pass(evaluator, &evaluator->layout->runs[chunk->first_run + r], state, false);
        while (evaluate_next(&pass))
            sum += pass.residuals == 2 ? call_cost(&pass, 2) : call_cost(&pass, pass.residuals);
    }
    return lanes_sum(sum) / 2;
}

static void cost_by_point(evaluator *evaluator, const chunk *chunk, const double *state, int k,
                          point_row *by_block)
{
    for (uint32_t b = 0; b < chunk->blocks; b++)
        by_block[b][k] = 0;
    for (uint32_t r = 0; r < chunk->runs; r++) {
        pass pass =
            begin_pass(evaluator, &evaluator->layout->runs[chunk->first_run + r], state, false);
        while (pass.group->mode == LINK_EACH_FACTOR && evaluate_next(&pass)) {
            for (int p = 0; p < pass.call.packs; p++) {
                const lanes *rows = pass.call.rows + p * pass.residuals,
                            costs = loss_value(pass.batch->loss,
                                               pack_weights(&pass, p) *
                                                   dot_rows(rows, rows, pass.residuals));
                for (int lane = 0; lane < LANES; lane++)
                    by_block[blocks_of_call(&pass)[p * LANES + lane] - chunk->first_block][k] +=
                        costs[lane] / 2;
            }
        }
    }
}

static int find_non_finite(evaluator *evaluator, const run *run, const double *state)
{
    pass pass = begin_pass(evaluator, run, state, false);
    while (evaluate_next(&pass)) {
        for (int i = 0; i < pass.call.packs * LANES; i++) {
            const lanes *r = pass.call.rows + i / LANES * pass.residuals;
            if (!isfinite(dot_rows(r, r, pass.residuals)[i % LANES]))
                return (int)pass.pack * LANES + i;
        }
    }
    return -1;
}

/* Scales the residual and `columns` derivatives so that their products include weight and loss. */
KERNEL void weigh_rows(const pass *pass, int columns, int residuals)
{
    const loss loss = pass->batch->loss;
    const bool plain = loss.kind == LOSS_NONE && pass->batch->weight == 1 && !pass->batch->weights;
    const bool triggs = loss.kind != LOSS_NONE && pass->evaluator->backend == BACKEND_DYNAMIC;
    const int packs = pass->call.packs,
              first = plain && !pass->evaluator->layout->mask ? packs - 1 : 0;
    const size_t stride = pass->call.stride;
    lanes *rows = pass->call.rows, scale[CALL_PACKS];
    for (int p = first; p < packs; p++) {
        lanes *r = rows + p * residuals;
        const lanes weights = pack_weights(pass, p), squared = dot_rows(r, r, residuals);
        const lanes slope = loss_slope(loss, weights * squared);
        scale[p] = plain ? weights : lanes_sqrt(weights * slope);
        if (triggs)
            triggs_correct(r, stride, columns, residuals, squared,
                           loss_radial_share(loss, weights * squared, slope,
                                             splat(pass->evaluator->curvature_floor)));
    }
    for (int p = first; p < packs; p++) {
        const lanes factor = scale[p];
        if (!lanes_any((lane_mask)(factor != 1))) continue;
        for (int c = 0; c <= columns; c++)
            for (int i = 0; i < residuals; i++)
                rows[c * stride + p * residuals + i] *= factor;
    }
}

/* Adds each factor to its own block's C and gradient, and stores its coupling to the station. */
KERNEL void link_factors(const pass *pass, const chunk *chunk, const chunk_sums *sums, int size,
                         int residuals)
{
    const evaluator *evaluator = pass->evaluator;
    const int width = evaluator->layout->station_width, used = pass->group->column_count;
    const uint32_t *blocks = blocks_of_call(pass);
    const lanes *own[ELIMINATED_SIZE_LIMIT],
        *rows = pass->call.rows, *const *columns = evaluator->columns;
    for (int k = 0; k < size; k++)
        own[k] =
            k < pass->own_tangent ? rows + (1 + k) * pass->call.stride : evaluator->zero_column;
    lanes *coupling =
        sums->couplings +
        (size_t)(pass->run->first_pack + pass->pack - chunk->first_pack) * size * width;
    double *const block_sums = sums->blocks;
    const uint32_t first_block = chunk->first_block;

    for (int p = 0, packs = pass->call.packs; p < packs; p++, coupling += size * width) {
        const int row = p * residuals;
        /* Copies, so that for points they stay in registers across the stores below. */
        lanes held[ELIMINATED_SIZE_LIMIT][2];
        const lanes *j[ELIMINATED_SIZE_LIMIT];
        UNROLL
        for (int k = 0; k < size; k++) {
            j[k] = residuals == 2 ? held[k] : own[k] + row;
            for (int i = 0; residuals == 2 && i < 2; i++)
                held[k][i] = own[k][row + i];
        }
        lanes products[ELIMINATED_SIZE_LIMIT * (ELIMINATED_SIZE_LIMIT + 3) / 2];
        UNROLL
        for (int k = 0; k < size; k++) {
            UNROLL
            for (int l = 0; l <= k; l++)
                products[triangle(k) + l] = dot_rows(j[k], j[l], residuals);
            products[triangle(size) + k] = dot_rows(j[k], rows + row, residuals);
        }
        uint32_t local[LANES];
        for (int lane = 0; lane < LANES; lane++)
            local[lane] = blocks[p * LANES + lane] - first_block;
        lanes_scatter(block_sums, block_sums_size(size), local, block_sums_size(size), products,
                      true);

        for (int c = 0; c < used; c++) {
            lanes entries[ELIMINATED_SIZE_LIMIT];
            UNROLL
            for (int k = 0; k < size; k++)
                entries[k] = dot_rows(j[k], columns[c] + row, residuals);
            UNROLL
            for (int k = 0; k < size; k++)
                coupling[c * size + k] = entries[k];
        }
    }
}

SEPARATE_KERNEL void link_points(const pass *pass, const chunk *chunk, const chunk_sums *sums)
{
    link_factors(pass, chunk, sums, 3, 2);
}

/* The same for a run whose factors share one eliminated block, out of its Gram matrix. */
static void link_batch(const layout *layout, const run *run, gram_record record, const chunk *chunk,
                       const chunk_sums *sums)
{
    const group *group = &layout->groups[run->group];
    const int size = layout->eliminated_size, used = group->column_count - size;
    double *block =
        sums->blocks + (size_t)(group->block - chunk->first_block) * block_sums_size(size);
    lanes *coupling = sums->couplings +
                      (size_t)(run->first_pack - chunk->first_pack) * size * layout->station_width;
    for (int k = 0; k < size; k++) {
        const double *row = record.gram + triangle(used + k);
        for (int c = 0; c < used; c++)
            coupling[c * size + k] = (lanes){row[c], 0, 0, 0};
        for (int l = 0; l <= k; l++)
            block[triangle(k) + l] += row[used + l];
        block[triangle(size) + k] += record.gradient[used + k];
    }
}

/* Points the Gram kernel at `count` columns: those that `picks` names, or else the first. */
static void pick_columns(evaluator *evaluator, const int *picks, int count)
{
    for (int c = 0; c < ROUND_UP(count, GRAM_TILE); c++) {
        const int pick = c >= count ? NO_COLUMN : picks ? picks[c] : c;
        evaluator->columns[c] = pick == NO_COLUMN
                                    ? evaluator->zero_column
                                    : evaluator->rows + (1 + pick) * evaluator->stride;
    }
}

static void linearize_run(evaluator *evaluator, const run *run, const double *state, double *record,
                          const chunk *chunk, const chunk_sums *sums)
{
    pass pass = begin_pass(evaluator, run, state, true);
    const group *group = pass.group;
    const factor_kind *kind = pass.batch->kind;
    const bool chained = kind->chain && runs_in_lanes(evaluator->backend, kind);
    const int local = chained
                          ? kind->chain(pass.batch->context, evaluator->blocks, evaluator->recipes)
                          : pass.shared_tangent;
    const int count = chained ? local : group->column_count;
    memset(record, 0, gram_record_size(group->column_count) * sizeof *record);
    if (chained) memset(evaluator->local_record, 0, gram_record_size(local) * sizeof *record);
    const gram_record sum = gram_record_at(chained ? evaluator->local_record : record, count);
    pick_columns(evaluator, chained ? NULL : group->columns, count);

    const int size = evaluator->layout->eliminated_size;
    while (evaluate_next(&pass)) {
        if (pass.residuals == 2)
            weigh_rows(&pass, pass.own_tangent + local, 2);
        else
            weigh_rows(&pass, pass.own_tangent + local, pass.residuals);
        gram_add(evaluator->columns, count, evaluator->rows, pass.call.packs * pass.residuals, sum);
        if (group->mode != LINK_EACH_FACTOR) continue;
        if (size == 3 && pass.residuals == 2)
            link_points(&pass, chunk, sums);
        else if (size == 3)
            link_factors(&pass, chunk, sums, 3, pass.residuals);
        else
            link_factors(&pass, chunk, sums, ELIMINATED_SIZE_LIMIT, pass.residuals);
    }
    if (chained)
        gram_apply_chain(sum, local, evaluator->recipes, group, evaluator->half_mapped,
                         gram_record_at(record, group->column_count));
}

static void linearize(evaluator *evaluator, const chunk *chunk, const double *state,
                      double *run_records, bool records_are_current, const chunk_sums *sums)
{
    const layout *layout = evaluator->layout;
    memset(sums->blocks, 0,
           (size_t)chunk->blocks * block_sums_size(layout->eliminated_size) * sizeof(double));
    for (uint32_t r = 0; r < chunk->runs; r++) {
        const run *run = &layout->runs[chunk->first_run + r];
        const group *group = &layout->groups[run->group];
        double *record = run_records + run->record;
        if (!records_are_current) linearize_run(evaluator, run, state, record, chunk, sums);
        if (group->mode == LINK_WHOLE_BATCH)
            link_batch(layout, run, gram_record_at(record, group->column_count), chunk, sums);
    }
}

#include "solver/backend/couplings.h"

const backend_kernels VARIANT(backend_kernels) = {cost, linearize,     push,
                                                  pull, cost_by_point, find_non_finite};

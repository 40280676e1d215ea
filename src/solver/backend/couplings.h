/* Products with E and E', which evaluate the factors again where Z is not kept.
 * Part of linearize.lanes.c. */
#pragma once

/* Evaluates a run of single links, with the evaluator's columns set to its station's. */
static pass begin_coupled_pass(evaluator *evaluator, const run *run, const double *state)
{
    const pass pass = begin_pass(evaluator, run, state, true);
    pick_columns(evaluator, pass.group->columns, pass.group->column_count);
    return pass;
}

static bool evaluate_weighted(pass *pass)
{
    if (!evaluate_next(pass)) return false;
    if (pass->residuals == 2)
        weigh_rows(pass, pass->own_tangent + pass->shared_tangent, 2);
    else
        weigh_rows(pass, pass->own_tangent + pass->shared_tangent, pass->residuals);
    return true;
}

KERNEL const lanes *own_column(const pass *pass, int k)
{
    return k < pass->own_tangent ? pass->call.rows + (1 + k) * pass->call.stride : pass->evaluator->zero_column;
}

KERNEL void local_blocks(const pass *pass, const chunk *chunk, int p, uint32_t out[LANES])
{
    for (int lane = 0; lane < LANES; lane++)
        out[lane] = blocks_of_call(pass)[p * LANES + lane] - chunk->first_block;
}

/* by_block += J_own' (J_station x) */
KERNEL void push_to_blocks(const pass *pass, int residuals, const chunk *chunk, const double *x, const uint32_t *columns, point_row *by_block)
{
    lanes *image = pass->call.rows; /* the residuals are not needed */
    const lanes *const *station = pass->evaluator->columns, *own[3] = {own_column(pass, 0), own_column(pass, 1), own_column(pass, 2)};
    const int rows = pass->call.packs * residuals, used = pass->group->column_count;
    for (int row = 0; row < rows; row++)
        image[row] = splat(0);
    for (int c = 0; c < used; c += GRAM_TILE) {
        const double weights[GRAM_TILE] = {x[columns[c]], x[columns[MIN(c + 1, used - 1)]], x[columns[MIN(c + 2, used - 1)]]};
        const lanes *a = station[c], *b = station[c + 1], *d = station[c + 2];
        for (int row = 0; row < rows; row++)
            image[row] += a[row] * weights[0] + b[row] * weights[1] + d[row] * weights[2];
    }
    for (int p = 0; p < pass->call.packs; p++) {
        lanes products[LANES] = {0};
        uint32_t local[LANES];
        UNROLL
        for (int k = 0; k < 3; k++)
            products[k] = dot_rows(own[k] + p * residuals, image + p * residuals, residuals);
        local_blocks(pass, chunk, p, local);
        lanes_scatter((double *)by_block, LANES, local, LANES, products, true);
    }
}

/* out += J_station' (J_own by_block) */
KERNEL void pull_from_blocks(const pass *pass, int residuals, const chunk *chunk, const point_row *by_block, double *out)
{
    lanes *image = pass->call.rows;
    const lanes *const *station = pass->evaluator->columns, *own[3] = {own_column(pass, 0), own_column(pass, 1), own_column(pass, 2)};
    for (int p = 0; p < pass->call.packs; p++) {
        lanes w[LANES];
        uint32_t local[LANES];
        local_blocks(pass, chunk, p, local);
        lanes_gather((const double *)by_block, LANES, local, LANES, w);
        for (int row = p * residuals; row < (p + 1) * residuals; row++)
            image[row] = own[0][row] * w[0] + own[1][row] * w[1] + own[2][row] * w[2];
    }
    for (int c = 0; c < pass->group->column_count; c += GRAM_TILE) {
        lanes sums[GRAM_TILE] = {0};
        for (int row = 0; row < pass->call.packs * residuals; row++) {
            UNROLL
            for (int i = 0; i < GRAM_TILE; i++)
                sums[i] += station[c + i][row] * image[row];
        }
        add_three(out + c, lanes_sum4(sums[0], sums[1], sums[2], sums[2]));
    }
}

/* A whole batch has its coupling in its Gram matrix. With `x` it pushes, and with `out` it pulls. */
static void couple_batch(evaluator *evaluator, const run *run, const chunk *chunk, const double *state, const double *x, point_row *by_block, double *out)
{
    const group *group = &evaluator->layout->groups[run->group];
    const station *station = &evaluator->layout->stations[run->station];
    if (station->width == 0) return;
    linearize_run(evaluator, run, state, evaluator->spare_record, chunk, NULL);
    const double *gram = gram_record_at(evaluator->spare_record, group->column_count).gram;
    double *block = by_block[group->block - chunk->first_block];
    for (uint32_t k = 0; k < 3; k++) {
        for (uint32_t c = 0; c < station->width; c++) {
            if (x) block[k] += gram[triangle(station->width + k) + c] * x[station->columns[c]];
            if (out) out[c] += gram[triangle(station->width + k) + c] * block[k];
        }
    }
}

static void push(evaluator *evaluator, const chunk *chunk, const double *state, const double *x, point_row *by_block)
{
    const layout *layout = evaluator->layout;
    memset(by_block, 0, chunk->blocks * sizeof *by_block);
    for (const run *run = layout->runs + chunk->first_run; run < layout->runs + chunk->first_run + chunk->runs; run++) {
        const link_mode mode = layout->groups[run->group].mode;
        if (mode == LINK_WHOLE_BATCH) couple_batch(evaluator, run, chunk, state, x, by_block, NULL);
        if (mode != LINK_EACH_FACTOR) continue;
        const uint32_t *columns = layout->stations[run->station].columns;
        for (pass pass = begin_coupled_pass(evaluator, run, state); evaluate_weighted(&pass);) {
            if (pass.residuals == 2)
                push_to_blocks(&pass, 2, chunk, x, columns, by_block);
            else
                push_to_blocks(&pass, pass.residuals, chunk, x, columns, by_block);
        }
    }
}

static void pull(evaluator *evaluator, const chunk *chunk, const double *state, point_row *by_block, double *by_run)
{
    const layout *layout = evaluator->layout;
    const size_t stride = product_stride(layout);
    memset(by_run, 0, chunk->runs * stride * sizeof *by_run);
    for (const run *run = layout->runs + chunk->first_run; run < layout->runs + chunk->first_run + chunk->runs; run++, by_run += stride) {
        const link_mode mode = layout->groups[run->group].mode;
        if (mode == LINK_WHOLE_BATCH) couple_batch(evaluator, run, chunk, state, NULL, by_block, by_run);
        if (mode != LINK_EACH_FACTOR) continue;
        for (pass pass = begin_coupled_pass(evaluator, run, state); evaluate_weighted(&pass);) {
            if (pass.residuals == 2)
                pull_from_blocks(&pass, 2, chunk, by_block, by_run);
            else
                pull_from_blocks(&pass, pass.residuals, chunk, by_block, by_run);
        }
    }
}

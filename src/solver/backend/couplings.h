/* Products with E and E', which evaluate the factors again where Z is not kept.
 * Part of linearize.lanes.c. */
#pragma once

KERNEL const lanes *column_of(const evaluated *call, int tangent)
{
    return call->rows + (size_t)(1 + tangent) * call->stride;
}

KERNEL const lanes *own_column(const evaluator *evaluator, const evaluated *call, int k)
{
    return k < call->own_tangent ? column_of(call, k) : evaluator->zero_column;
}

KERNEL const lanes *station_column(const evaluator *evaluator, const evaluated *call, int c)
{
    return c < call->column_count ? column_of(call, call->columns[c]) : evaluator->zero_column;
}

KERNEL void local_blocks(const evaluated *call, const chunk *chunk, int p, uint32_t out[LANES])
{
    for (int lane = 0; lane < LANES; lane++)
        out[lane] = call->blocks[p * LANES + lane] - chunk->first_block;
}

/* by_block += J_own' (J_station x) */
KERNEL void push_call(const evaluator *evaluator, const evaluated *call, int residuals,
                      const chunk *chunk, const double *x, const uint32_t *columns,
                      point_row *by_block)
{
    lanes *image = call->rows; /* the residuals are not needed */
    const lanes *own[3] = {own_column(evaluator, call, 0), own_column(evaluator, call, 1),
                           own_column(evaluator, call, 2)};
    const int rows = call->packs * residuals, used = call->column_count;
    if (used == 0) return;
    for (int c = 0; c < used; c += GRAM_TILE) {
        const double weights[GRAM_TILE] = {x[columns[c]], x[columns[MIN(c + 1, used - 1)]],
                                           x[columns[MIN(c + 2, used - 1)]]};
        const lanes *a = station_column(evaluator, call, c),
                    *b = station_column(evaluator, call, c + 1),
                    *d = station_column(evaluator, call, c + 2),
                    *before = c ? image : evaluator->zero_column;
        for (int row = 0; row < rows; row++)
            image[row] =
                before[row] + a[row] * weights[0] + b[row] * weights[1] + d[row] * weights[2];
    }
    for (int p = 0; p < call->packs; p++) {
        lanes products[LANES] = {0};
        uint32_t local[LANES];
        UNROLL
        for (int k = 0; k < 3; k++)
            products[k] = dot_rows(own[k] + p * residuals, image + p * residuals, residuals);
        local_blocks(call, chunk, p, local);
        lanes_scatter((double *)by_block, LANES, local, LANES, products, true);
    }
}

/* out += J_station' (J_own by_block) */
KERNEL void pull_call(const evaluator *evaluator, const evaluated *call, int residuals,
                      const chunk *chunk, const point_row *by_block, double *out)
{
    lanes *image = evaluator->rows;
    const lanes *own[3] = {own_column(evaluator, call, 0), own_column(evaluator, call, 1),
                           own_column(evaluator, call, 2)};
    for (int p = 0; p < call->packs; p++) {
        lanes w[LANES];
        uint32_t local[LANES];
        local_blocks(call, chunk, p, local);
        lanes_gather((const double *)by_block, LANES, local, LANES, w);
        for (int row = p * residuals; row < (p + 1) * residuals; row++)
            image[row] = own[0][row] * w[0] + own[1][row] * w[1] + own[2][row] * w[2];
    }
    for (int c = 0; c < call->column_count; c += GRAM_TILE) {
        const lanes *a = station_column(evaluator, call, c),
                    *b = station_column(evaluator, call, c + 1),
                    *d = station_column(evaluator, call, c + 2);
        lanes sums[GRAM_TILE] = {0};
        for (int row = 0; row < call->packs * residuals; row++) {
            sums[0] += a[row] * image[row];
            sums[1] += b[row] * image[row];
            sums[2] += d[row] * image[row];
        }
        add_three(out + c, lanes_sum4(sums[0], sums[1], sums[2], sums[2]));
    }
}

/* A whole batch has its coupling in its Gram matrix. With `x` it pushes, and with `out` it pulls.
 */
static void couple_batch(evaluator *evaluator, const run *run, const chunk *chunk,
                         const double *state, const double *x, point_row *by_block, double *out)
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

/* With `room`, the rows of each call go there one after another. Returns what is left of it. */
static lanes *push_run(evaluator *evaluator, const run *run, const chunk *chunk,
                       const double *state, const double *x, point_row *by_block, lanes *room)
{
    pass pass = begin_pass(evaluator, run, state, true);
    const int tangents = pass.own_tangent + pass.shared_tangent;
    const uint32_t *columns = evaluator->layout->stations[run->station].columns;
    for (uint32_t pack = 0; pack < pass.packs; pack += CALL_PACKS) {
        if (room) {
            pass.call.rows = room;
            pass.call.stride = (size_t)MIN(pass.packs - pack, CALL_PACKS) * pass.residuals;
            room += pass.call.stride * (1 + tangents);
        }
        evaluate_next(&pass);
        evaluated *call = &evaluator->calls[room ? evaluator->call_count++ : 0];
        *call = (evaluated){run,
                            pass.call.rows,
                            pass.call.stride,
                            blocks_of_call(&pass),
                            pass.group->columns,
                            pass.group->column_count,
                            pass.own_tangent,
                            pass.call.packs,
                            pass.residuals};
        if (pass.residuals == 2) {
            weigh_rows(&pass, tangents, 2);
            push_call(evaluator, call, 2, chunk, x, columns, by_block);
        } else {
            weigh_rows(&pass, tangents, pass.residuals);
            push_call(evaluator, call, pass.residuals, chunk, x, columns, by_block);
        }
    }
    return room;
}

static void push(evaluator *evaluator, const chunk *chunk, const double *state, const double *x,
                 point_row *by_block, lanes *room)
{
    const layout *layout = evaluator->layout;
    memset(by_block, 0, chunk->blocks * sizeof *by_block);
    evaluator->call_count = 0;
    for (const run *run = layout->runs + chunk->first_run;
         run < layout->runs + chunk->first_run + chunk->runs; run++) {
        const link_mode mode = layout->groups[run->group].mode;
        if (mode == LINK_EACH_FACTOR)
            room = push_run(evaluator, run, chunk, state, x, by_block, room);
        if (mode != LINK_WHOLE_BATCH) continue;
        couple_batch(evaluator, run, chunk, state, x, by_block, NULL);
        evaluator->calls[evaluator->call_count++] = (evaluated){run};
    }
}

static void pull(evaluator *evaluator, const chunk *chunk, const double *state, point_row *by_block,
                 double *by_run)
{
    const size_t stride = product_stride(evaluator->layout);
    memset(by_run, 0, chunk->runs * stride * sizeof *by_run);
    for (const evaluated *call = evaluator->calls; call < evaluator->calls + evaluator->call_count;
         call++) {
        double *out =
            by_run + (size_t)(call->run - evaluator->layout->runs - chunk->first_run) * stride;
        if (!call->rows)
            couple_batch(evaluator, call->run, chunk, state, NULL, by_block, out);
        else if (call->residuals == 2)
            pull_call(evaluator, call, 2, chunk, by_block, out);
        else
            pull_call(evaluator, call, call->residuals, chunk, by_block, out);
    }
}

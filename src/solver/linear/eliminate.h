/* Elimination of a chunk's blocks, four at a time: 3x3 points and 6x6 poses alike. The arithmetic
 * is double in either precision, since C is badly conditioned for distant points; only the finished
 * Z is rounded. Part of schur.real.c. */
#pragma once

#include "solver/linear/link_shape.h"

enum { BLOCK_RECORD_LIMIT = ELIMINATED_SIZE_LIMIT * (ELIMINATED_SIZE_LIMIT + 5) / 2 };

/* An infinite pivot has a zero inverse, which takes its coordinate out of every product. */
static void hold_constrained(const equations *equations, const uint32_t blocks[LANES], lanes *sums)
{
    const layout *layout = &equations->layout;
    for (int lane = 0; lane < LANES; lane++) {
        const block_ref block = layout->eliminated[blocks[lane]];
        const block_set *set = &layout->problem->sets[block.set];
        const size_t at = layout_value(layout, blocks[lane]);
        for (int k = 0; k < set_tangent_size(set); k++) {
            const double gradient = sums[triangle(layout->eliminated_size) + k][lane];
            if (set_is_fixed(set, block.index, k) ||
                set_presses_bound(set, block.index, k, equations->state + at,
                                  equations->blocked + at, gradient))
                sums[triangle(k) + k][lane] = INFINITY;
        }
    }
}

/* From C, which is overwritten by L, to L^-1. */
KERNEL void invert_cholesky(int size, lanes *c, lanes *inverse)
{
    UNROLL
    for (int i = 0; i < size; i++) {
        lanes *row = c + triangle(i);
        UNROLL
        for (int j = 0; j <= i; j++) {
            UNROLL
            for (int k = 0; k < j; k++)
                row[j] -= row[k] * c[triangle(j) + k];
            if (j < i) row[j] *= inverse[triangle(j) + j];
        }
        const lanes pivot = inverse[triangle(i) + i] = 1 / lanes_sqrt(row[i]);
        UNROLL
        for (int j = 0; j < i; j++) {
            lanes sum = row[j] * inverse[triangle(j) + j];
            UNROLL
            for (int k = j + 1; k < i; k++)
                sum += row[k] * inverse[triangle(k) + j];
            inverse[triangle(i) + j] = -pivot * sum;
        }
    }
}

/* out = L^-1 x */
KERNEL void apply_inverse(int size, const lanes *inverse, const lanes *x, lanes *out)
{
    UNROLL
    for (int i = 0; i < size; i++) {
        lanes sum = inverse[triangle(i)] * x[0];
        UNROLL
        for (int k = 1; k <= i; k++)
            sum += inverse[triangle(i) + k] * x[k];
        out[i] = sum;
    }
}

KERNEL double factor_blocks(int size, equations *equations, const chunk *chunk,
                            const double *block_sums)
{
    const int entries = (int)triangle(size);
    lanes decrement = {0};
    for (uint32_t first = 0; first < chunk->blocks; first += LANES) {
        uint32_t local[LANES], blocks[LANES];
        for (uint32_t lane = 0; lane < LANES; lane++) {
            local[lane] = MIN(first + lane, chunk->blocks - 1);
            blocks[lane] = chunk->first_block + local[lane];
        }
        lanes sums[BLOCK_RECORD_LIMIT], record[BLOCK_RECORD_LIMIT], scales[ELIMINATED_SIZE_LIMIT];
        lanes *y = record + entries, *damping = y + size;
        lanes_gather(block_sums, entries + size, local, entries + size, sums);
        if (equations->has_scales) {
            lanes_gather(equations->block_scales, size, blocks, size, scales);
        } else {
            for (int k = 0; k < size; k++) {
                const lanes divisor = 1 + lanes_sqrt(sums[triangle(k) + k]);
                scales[k] = divisor * divisor;
            }
            lanes_scatter(equations->block_scales, size, blocks, size, scales, false);
        }
        UNROLL
        for (int k = 0; k < size; k++) {
            const lanes floored = lanes_max(sums[triangle(k) + k], DIAGONAL_FLOOR * scales[k]);
            damping[k] = equations->lambda * lanes_min(floored, DIAGONAL_CEILING * scales[k]);
            sums[triangle(k) + k] += damping[k];
        }
        if (!equations->layout.eliminated_are_plain) hold_constrained(equations, blocks, sums);
        invert_cholesky(size, sums, record);
        apply_inverse(size, record, sums + entries, y);
        lanes_scatter(equations->block_records, block_record_size(size), blocks,
                      block_record_size(size), record, false);
        const lane_mask used = (lane_mask)((lanes){0, 1, 2, 3} < chunk->blocks - first);
        UNROLL
        for (int k = 0; k < size; k++)
            decrement += lanes_select(used, y[k] * y[k], splat(0));
    }
    return lanes_sum(decrement);
}

/* From a lane for each link to a record for each. Spare lanes hold zeros and repeat a link's
 * number, so the lanes are stored last to first. */
KERNEL void store_links(link_shape shape, const real_lanes *z, const row_link *links,
                        uint32_t count, real *store)
{
    real *records[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        records[lane] = store + links[MIN(lane, count - 1)].own * shape.record;
    for (size_t i = 0; i < shape.record; i += LANES) {
        real_lanes square[LANES] = {z[i], z[i + 1], z[i + 2], z[i + 3]};
        real_lanes_transpose(square);
        UNROLL
        for (int lane = LANES - 1; lane >= 0; lane--)
            *(real_lanes *)(records[lane] + i) = square[lane];
    }
}

/* Z = E L^-T for each link of a run, and their sum of Z y. */
KERNEL void eliminate_run(link_shape shape, equations *equations, const run *run,
                          const lanes *coupling, const worker *worker)
{
    const layout *layout = &equations->layout;
    const int size = shape.size, entries = (int)triangle(size),
              used = (int)layout->stations[run->station].width;
    lanes *scratch = worker->link_scratch, *correction = scratch;
    real_lanes *z = (real_lanes *)(scratch + shape.width);
    memset(correction, 0, shape.width * sizeof *correction);
    if (used < shape.width || shape.stride > shape.width) memset(z, 0, shape.record * sizeof *z);
    const double *block_records = equations->block_records;
    const uint32_t *blocks = layout->slot_block + (size_t)run->first_pack * LANES;
    const row_link *links = layout->row_links + run->first_link;
    real *store = links_of(worker, shape);

    for (uint32_t slot = 0, slots = run->links; slot < slots;
         slot += LANES, coupling += shape.width * size) {
        for (uint32_t soon = slot + 2 * LANES; soon < slot + 3 * LANES; soon++) {
            const real *written = store + links[MIN(soon, slots - 1)].own * shape.record;
            PREFETCH(written + shape.record / 2 - 1);
            PREFETCH(written + shape.record - 1);
        }
        lanes record[BLOCK_RECORD_LIMIT];
        lanes_gather(block_records, block_record_size(size), blocks + slot, entries + size, record);
        for (int c = 0; c < used; c++) {
            lanes row[ELIMINATED_SIZE_LIMIT], sum = correction[c];
            apply_inverse(size, record, coupling + c * size, row);
            UNROLL
            for (int k = 0; k < size; k++) {
                sum += row[k] * record[entries + k];
                z[k * shape.stride + c] = CONVERT_VECTOR(row[k], real_lanes);
            }
            correction[c] = sum;
        }
        store_links(shape, z, links + slot, slots - slot, store);
    }
    const gram_record out =
        gram_record_at(worker->run_records + run->record, layout->groups[run->group].column_count);
    for (int c = 0; c < used; c++)
        out.correction[c] = lanes_sum(correction[c]);
}

KERNEL void eliminate_runs(link_shape shape, equations *equations, const chunk *chunk,
                           worker *worker)
{
    for (uint32_t r = 0; r < chunk->runs; r++) {
        const run *run = &equations->layout.runs[chunk->first_run + r];
        const size_t pack = run->first_pack - chunk->first_pack;
        eliminate_run(shape, equations, run,
                      worker->sums.couplings + pack * shape.width * shape.size, worker);
    }
}

static void gather_common_columns(const equations *equations, const chunk *chunk,
                                  const worker *worker)
{
    const layout *layout = &equations->layout;
    const link_shape shape = shape_in(equations);
    real *z = links_of(worker, shape);
    for (int top = 0; top < layout->common_width; top += WIDE) {
        wide is_common;
        for (int lane = 0; lane < WIDE; lane++)
            is_common[lane] = (real)(top + lane < layout->common_width);
        for (uint32_t b = chunk->first_block; b < chunk->first_block + chunk->blocks; b++) {
            real *first = z + layout->link_begin[b] * shape.record + top,
                 *end = z + layout->link_begin[b + 1] * shape.record;
            for (int k = 0; k < shape.size && first < end; k++) {
                wide sum = AS_WIDE(first + k * shape.stride);
                for (real *column = first + shape.record + k * shape.stride; column < end;
                     column += shape.record) {
                    sum += is_common * AS_WIDE(column);
                    AS_WIDE(column) -= is_common * AS_WIDE(column);
                }
                AS_WIDE(first + k * shape.stride) = sum;
            }
        }
    }
}

static double eliminate(equations *equations, const chunk *chunk, worker *worker)
{
    const double decrement =
        equations->layout.eliminated_size == 3
            ? factor_blocks(3, equations, chunk, worker->sums.blocks)
            : factor_blocks(ELIMINATED_SIZE_LIMIT, equations, chunk, worker->sums.blocks);
    WITH_SHAPE(equations, eliminate_runs, equations, chunk, worker);
    gather_common_columns(equations, chunk, worker);
    return decrement;
}

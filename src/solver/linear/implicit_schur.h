/* Products with Z and Z' that never form S. Part of schur.real.c. */
#pragma once

#include "solver/linear/link_shape.h"

static void spread(equations *equations, const double *x)
{
    const size_t stride = shape_in(equations).stride;
    for (uint32_t s = 0; s < equations->layout.station_count; s++) {
        const station *station = &equations->layout.stations[s];
        real *out = (real *)equations->station_vector + s * stride;
        for (uint32_t c = 0; c < stride; c++)
            out[c] = c < station->width ? (real)x[station->columns[c]] : 0;
    }
}

/* out = Z' x over the links from `begin` up to `end`. */
KERNEL void gather_links(link_shape shape, const real *z, const uint32_t *link_station,
                         uint32_t begin, uint32_t end, const real *x, real *out)
{
    wide body[ELIMINATED_SIZE_LIMIT] = {0};
    real edge[ELIMINATED_SIZE_LIMIT] = {0};
    for (uint32_t link = begin; link < end; link++) {
        const real *columns = z + link * shape.record,
                   *part = x + (size_t)link_station[link] * shape.stride;
        UNROLL
        for (int k = 0; k < shape.size; k++) {
            for (int top = 0; top < shape.body; top += WIDE)
                body[k] += AS_WIDE(columns + k * shape.stride + top) * AS_WIDE(part + top);
            if (shape.has_edge)
                edge[k] += columns[k * shape.stride + shape.body] * part[shape.body];
        }
    }
    UNROLL
    for (int k = 0; k < shape.size; k++)
        out[k] = wide_sum(body[k]) + edge[k];
}

/* out += Z t over those links. */
KERNEL void scatter_links(link_shape shape, const real *z, const uint32_t *link_station,
                          uint32_t begin, uint32_t end, const real *t, real *out)
{
    for (uint32_t link = begin; link < end; link++) {
        const real *columns = z + link * shape.record;
        real *part = out + (size_t)link_station[link] * shape.stride;
        for (int top = 0; top < shape.body; top += WIDE) {
            wide sum = AS_WIDE(columns + top) * t[0];
            UNROLL
            for (int k = 1; k < shape.size; k++)
                sum += AS_WIDE(columns + k * shape.stride + top) * t[k];
            AS_WIDE(part + top) += sum;
        }
        if (!shape.has_edge) continue;
        real sum = columns[shape.body] * t[0];
        UNROLL
        for (int k = 1; k < shape.size; k++)
            sum += columns[k * shape.stride + shape.body] * t[k];
        part[shape.body] += sum;
    }
}

/* Z' x for each block, either stored in `products` or carried on to `sums` += Z Z' x. */
KERNEL void sweep_blocks(link_shape shape, const equations *equations, const chunk *chunk,
                         double *products, real *sums)
{
    const uint32_t *begin = equations->layout.link_begin + chunk->first_block,
                   *link_station = equations->layout.link_station;
    const real *z = equations->links, *x = equations->station_vector;
    for (uint32_t b = 0, blocks = chunk->blocks; b < blocks; b++) {
        real t[ELIMINATED_SIZE_LIMIT];
        gather_links(shape, z, link_station, begin[b], begin[b + 1], x, t);
        if (sums) scatter_links(shape, z, link_station, begin[b], begin[b + 1], t, sums);
        for (int k = 0; products && k < shape.size; k++)
            products[b * shape.size + k] = t[k];
    }
}

static void multiply_links(equations *equations, const chunk *chunk, worker *worker)
{
    WITH_SHAPE(equations, sweep_blocks, equations, chunk, worker->block_products, NULL);
}

static void multiply_runs(equations *equations, const chunk *chunk, worker *worker, double *out)
{
    const size_t stride = shape_in(equations).stride;
    const run *runs = equations->layout.runs + chunk->first_run;
    real *sums = worker->sums_scratch;
    for (uint32_t r = 0; r < chunk->runs; r++)
        memset(sums + runs[r].station * stride, 0, stride * sizeof *sums);
    WITH_SHAPE(equations, sweep_blocks, equations, chunk, NULL, sums);
    /* Where runs share a station, the first takes the sum. */
    for (uint32_t r = 0; r < chunk->runs; r++, out += product_stride(&equations->layout)) {
        for (int c = 0; c < equations->layout.station_width; c++)
            out[c] = sums[runs[r].station * stride + c];
        memset(sums + runs[r].station * stride, 0, stride * sizeof *sums);
    }
}

/* A chunk's part of P' Z Z' P. Part of schur.real.c. */
#pragma once

#include "base/intern.h"
#include "solver/linear/link_shape.h"

static void spread_modes(equations *equations)
{
    const layout *layout = &equations->layout;
    const coarse_level *coarse = &equations->coarse;
    real *out = coarse->station_modes;
    for (uint32_t s = 0; s < layout->station_count; s++) {
        const station *station = &layout->stations[s];
        for (uint32_t c = 0; c < (uint32_t)layout->station_width; c++, out += MODE_STRIDE) {
            const bool counts = c < station->width &&
                                coarse->of_column[station->columns[c]] == coarse->of_station[s];
            for (int mode = 0; mode < MODE_STRIDE; mode++)
                out[mode] = counts ? (real)coarse->modes[station->columns[c]][mode] : 0;
        }
    }
}

/* sum += P' Z for one link. */
KERNEL void project_link(link_shape shape, const real *modes, const real *z,
                         real sum[3][MODE_STRIDE])
{
    for (int top = 0; top < MODE_STRIDE; top += WIDE) {
        wide rows[3] = {0};
        for (int c = 0; c < shape.width; c++) {
            UNROLL
            for (int k = 0; k < 3; k++)
                rows[k] += AS_WIDE(modes + c * MODE_STRIDE + top) * z[k * shape.stride + c];
        }
        UNROLL
        for (int k = 0; k < 3; k++)
            AS_WIDE(sum[k] + top) += rows[k];
    }
}

KERNEL void add_cluster_pair(const mode_row a[3], const mode_row b[3], double *block)
{
    UNROLL
    for (int top = 0; top < MODE_STRIDE; top += LANES) {
        const lanes rows[3] = {*(const lanes *)(a[0] + top), *(const lanes *)(a[1] + top),
                               *(const lanes *)(a[2] + top)};
        UNROLL
        for (int c = 0; c < MODES; c++) {
            lanes *out = (lanes *)(block + c * MODE_STRIDE + top);
            *out = *out + rows[0] * b[0][c] + rows[1] * b[1][c] + rows[2] * b[2][c];
        }
    }
}

KERNEL void project_blocks(link_shape shape, const equations *equations, const chunk *chunk,
                           const worker *worker, double *blocks)
{
    const uint8_t *local = worker->local_cluster;
    const uint32_t *begin = equations->layout.link_begin,
                   *link_station = equations->layout.link_station;
    const real *z = links_of(worker, shape), *modes = equations->coarse.station_modes;
    real sums[CHUNK_CLUSTER_LIMIT][3][MODE_STRIDE] = {0};
    mode_row exact[CHUNK_CLUSTER_LIMIT][3];
    for (uint32_t b = chunk->first_block; b < chunk->first_block + chunk->blocks; b++) {
        uint64_t touched = 0;
        for (uint32_t link = begin[b]; link < begin[b + 1]; link++) {
            const uint32_t station = link_station[link];
            touched |= 1ULL << local[station];
            project_link(shape, modes + (size_t)station * shape.width * MODE_STRIDE,
                         z + link * shape.record, sums[local[station]]);
        }
        int clusters[CHUNK_CLUSTER_LIMIT];
        for (int count = 0; touched; touched &= touched - 1, count++) {
            const int own = clusters[count] = __builtin_ctzll(touched);
            for (int k = 0; k < 3; k++)
                for (int top = 0; top < MODE_STRIDE; top += LANES)
                    *(lanes *)(exact[count][k] + top) =
                        CONVERT_VECTOR(*(real_lanes *)(sums[own][k] + top), lanes);
            memset(sums[own], 0, sizeof *sums);
            for (int other = 0; other <= count; other++)
                add_cluster_pair(exact[count], exact[other],
                                 blocks + (triangle(own) + clusters[other]) * COARSE_BLOCK);
        }
    }
}

static void project_chunk(equations *equations, uint32_t number, worker *worker)
{
    const coarse_level *coarse = &equations->coarse;
    const chunk *chunk = &equations->layout.chunks[number];
    const uint32_t *clusters = coarse->of_chunk.items + coarse->of_chunk.begin[number],
                   count = coarse->of_chunk.begin[number + 1] - coarse->of_chunk.begin[number];
    if (count == 0) return;
    /* A station without a cluster has no modes, so any place serves for it. */
    for (uint32_t r = 0; r < chunk->runs; r++) {
        const uint32_t station = equations->layout.runs[chunk->first_run + r].station;
        worker->local_cluster[station] =
            (uint8_t)(lower_bound(clusters, count, coarse->of_station[station]) % count);
    }
    double *blocks = coarse->blocks + coarse->chunk_block[number];
    memset(blocks, 0, triangle(count) * COARSE_BLOCK * sizeof *blocks);
    WITH_SHAPE(equations, project_blocks, equations, chunk, worker, blocks);
}

/* The kernels that touch Z, in each precision. */
#pragma once

#include "solver/linear/equations.h"

typedef struct schur_kernels {
    /* Factors the chunk's blocks and forms its Z, from the worker's sums. Returns the sum of y'y.
     */
    double (*eliminate)(equations *equations, const chunk *chunk, worker *worker);

    /* Adds a wave's part to one station's blocks of Z Z'. */
    void (*multiply_pairs)(equations *equations, const row_part *row, worker *worker);

    /* Adds one station's blocks of B - Z Z' to the factor's values. */
    void (*assemble)(equations *equations, uint32_t station);
    void (*add_damping)(equations *equations, double lambda);

    /* For the coarse level: lays out P by station, and forms a chunk's blocks. */
    void (*spread_modes)(equations *equations);
    void (*project_chunk)(equations *equations, uint32_t chunk, worker *worker);

    /* Sets the vector x that the kernels below multiply by. */
    void (*spread)(equations *equations, const double *x);

    /* Z' x, into the worker's `block_products`. */
    void (*multiply_links)(equations *equations, const chunk *chunk, worker *worker);

    /* Parts of Z Z' x, product_stride() apart: each run's, from Z; or each station's, from the
     * blocks in some rows. */
    void (*multiply_runs)(equations *equations, const chunk *chunk, worker *worker, double *out);
    void (*multiply_rows)(equations *equations, uint32_t first, uint32_t end, worker *worker,
                          double *out);
} schur_kernels;

ISA_DECLARE(const schur_kernels, schur_single);
ISA_DECLARE(const schur_kernels, schur_double);

/* Z has a column for each eliminated coordinate, padded to whole vectors of `wide` entries. One
 * entry past a whole vector, as with the nine of a BAL camera, is not padded: the kernels treat it
 * as an edge. */
static inline int link_column_stride(int station_width, int wide)
{
    const bool has_edge = station_width > wide && station_width % wide == 1;
    return has_edge ? station_width : ROUND_UP(station_width, wide);
}

static inline int link_size(int station_width, int eliminated_size, int wide)
{
    return ROUND_UP(eliminated_size * link_column_stride(station_width, wide), LANES);
}

/* The running sum of one block of Z Z': whole vectors by column, then any edge as a row. */
static inline size_t pair_sum_size(int station_width, int wide)
{
    const int stride = link_column_stride(station_width, wide), body = stride - stride % wide;
    return (size_t)station_width * body + (stride > body ? body + wide : 0);
}

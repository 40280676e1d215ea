/* The damped normal equations at the current point, behind the four calls that the loop makes.
 *
 * With kept blocks first, J'J = [B E; E' C] and C is block diagonal. With C + lambda D = L L',
 * each link stores Z = E L^-T, and the reduced system is S = B + lambda D - Z Z'. The linear
 * solvers differ in whether any block is eliminated, and in how S is solved.
 *
 * Z is most of the memory, so a large problem streams: each wave's Z is added to what the linear
 * solver needs and then dropped, and later products with it evaluate the factors again.
 *
 * Under a team, B and Z Z' stay spread over the ranks. Only what has the size of the kept blocks is
 * summed: vectors, the preconditioner or a direct solver's S, and the cost. */
#pragma once

#include "solver/backend/backend.h"
#include "solver/linear/coarse.h"

#include <stdatomic.h>

typedef struct worker {
    evaluator evaluator;
    chunk_sums sums;
    double *block_products; /* Z' x for each block of a chunk */
    lanes *link_scratch;
    void *sums_scratch; /* one row of Z Z', or for PCG a vector for each station */
    void **sums_of_station;
    void *links; /* Z from `first_link` on, and the records of its runs: shared unless the layout
                    streams */
    uint32_t first_link;
    double *run_records;
    uint8_t *local_cluster; /* by station: its place among those of the chunk */
} worker;

typedef struct trial_result {
    double cost;
    double predicted_decrease;
    step_sizes sizes;
} trial_result;

typedef struct chunk_result {
    double decrement;
    trial_result trial;
} chunk_result;

struct equations {
    layout layout;
    solver_size size; /* over all ranks */
    double predicted_bytes;
    team *team;
    thread_pool *pool;
    isa isa;
    linear_solver linear_solver;
    const backend_kernels *backend;
    const struct schur_kernels *schur;
    const cholesky_kernels *cholesky;
    worker *workers;
    chunk_result *chunk_results;

    double *state, *trial;
    bool *blocked; /* by value: see set_retract() */
    double lambda, share;
    double curvature_floor; /* for the next linearisation on the dynamic backend */
    bool is_linearized, has_scales;

    /* Steps start cheap and are sharpened when that shows: see equations_sharpen(). */
    bool single_precision, loose_pcg;
    double damping_floor;
    bool step_is_tight;

    double *run_records, *station_records;
    double *block_records; /* see block_record_size() */
    double *block_scales;
    void *links;        /* Z; like `run_records`, the first worker's */
    atomic_uint *turns; /* by station: how many waves have added to its row */

    /* The reduced system's vectors. The first three lie together. */
    double *gradient, *diagonal, *right, *scales, *damping, *step;
    double *taken;   /* the step as last tried */
    int lost_column; /* one that has faded to nothing since the start, or NO_COLUMN */
    bool *held;      /* at a bound, for this step */

    buckets pairs;     /* for each station, those up to itself whose block of Z Z' is formed */
    void *pair_blocks; /* those blocks: station_width squared, by column */
    cholesky factor;   /* of S, or for PCG of its diagonal blocks */

    coarse_level coarse;

    const double *multiplicand;
    void *station_vector;     /* the same, spread out by station */
    uint32_t band_count;      /* of rows of an explicit S, each a task in a product; otherwise 0 */
    double *partial_products; /* of Z Z' x: for each run, or for each band and station */
    double *station_products, *pcg_vectors;
    size_t pcg_iterations;
    double pcg_seconds;
};

/* Lays out the problem, chooses the linear solver and allocates all that the iterations need. */
rayfit_status equations_init(equations *equations, const problem *problem,
                             const solver_settings *settings, arena *arena, rayfit_error *error);
void equations_release(equations *equations);

/* Dual numbers take memory as they go. Without it, all that was computed since is wrong. */
bool equations_lack_memory(const equations *equations);

/* F at the current point. */
double equations_cost(equations *equations);

/* Solves for the step, and gives its decrement g' (J'J + lambda D)^-1 g. False if the system is
 * not positive definite. */
bool equations_solve(equations *equations, double lambda, double *decrement);

/* Leaves S in the factor's values, with `lambda` on the eliminated blocks alone. */
void equations_assemble(equations *equations, double lambda);

/* Applies this share of the step to get a trial point, and measures it. */
trial_result equations_try_step(equations *equations, double share);

/* Among millions of points, one with little parallax is always ready to overshoot and spoil a step.
 * This shortens the steps of those that the trial point made much worse, and gives its new cost.
 * For layouts that stream. */
double equations_rein_in(equations *equations, double predicted_decrease);

/* Makes the trial point the current one. */
void equations_accept(equations *equations);

/* Moves on to a more exact way of solving. False if steps are exact already. */
bool equations_sharpen(equations *equations);

/* An eliminated block's record: L^-1 as a lower triangle, y = L^-1 g, and lambda D. */
static inline int block_record_size(int eliminated_size)
{
    return (int)triangle(eliminated_size) + 2 * eliminated_size;
}

static inline int block_product_stride(const layout *layout)
{
    return layout->streams ? LANES : layout->eliminated_size;
}

static inline bool is_iterative(const equations *equations)
{
    return equations->linear_solver >= LINEAR_SCHUR_PCG;
}

static inline gram_record station_record(const equations *equations, const station *station)
{
    return gram_record_at(equations->station_records + station->record, (int)station->width);
}

/* D is the diagonal of J'J, clamped where the columns are scaled by 1 / (1 + |column|). A scale
 * here is the square of that divisor, as it was at the first iteration. */
#define DIAGONAL_FLOOR 1e-6
#define DIAGONAL_CEILING 1e32

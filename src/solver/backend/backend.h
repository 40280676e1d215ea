/* From factors to sums: the cost, and the pieces of J'J and J'r that the linear solvers use. */
#pragma once

#include "base/dual.h"
#include "solver/layout/layout.h"
#include "solver/solver.h"

/* The weighted rows of one call of a kind, which are NULL for a whole batch's link. */
typedef struct evaluated {
    const run *run;
    lanes *rows;
    size_t stride;
    const uint32_t *blocks;
    const int *columns;
    int column_count, own_tangent, packs, residuals;
} evaluated;

/* One thread's scratch for evaluating factors. */
typedef struct evaluator {
    const layout *layout;
    backend backend;
    double curvature_floor; /* see loss_radial_share() */
    lanes *rows;            /* see lane_call */
    size_t stride;
    const lanes *zero_column;
    lanes *own;
    block_view *blocks;
    const lanes **columns;
    column_recipe *recipes;
    double *local_record, *half_mapped; /* a Gram matrix before and during its chain */
    /* For layouts that stream. */
    double *spare_record;
    evaluated *calls;
    size_t call_count, room_per_pack; /* the lanes that push() may fill */

    dual_store store;
    rayfit_dual *duals;
    const rayfit_dual **dual_blocks;
    double *factor_values;
} evaluator;

void evaluator_init(evaluator *evaluator, const layout *layout, backend backend, arena *arena);

/* A kind without a kernel in lanes takes its derivatives from duals on the static backend too. */
static inline bool runs_in_lanes(backend backend, const factor_kind *kind)
{
    return backend == BACKEND_STATIC && kind->in_lanes[ISA_PORTABLE];
}

/* Refuses a problem with a kind that `backend` cannot evaluate. */
rayfit_status backend_supports(backend backend, const problem *problem, rayfit_error *error);

/* The dynamic backend: fills the rows of `call` one factor at a time. */
void evaluate_on_duals(evaluator *evaluator, const batch *batch, const lane_call *call,
                       int factors);

/* What linearising a chunk leaves for the elimination. With e the eliminated size: */
typedef struct chunk_sums {
    double *blocks;   /* for each block: C as a lower triangle, then its gradient */
    lanes *couplings; /* for each pack of links: E, as `station_width` rows of e entries */
} chunk_sums;

static inline int block_sums_size(int eliminated_size)
{
    return (int)triangle(eliminated_size) + eliminated_size;
}

/* A vector over an eliminated point, padded. */
typedef double point_row[LANES];

typedef struct backend_kernels {
    double (*cost)(evaluator *evaluator, const chunk *chunk, const double *state);

    /* Fills the runs' records and `sums`. With `records_are_current`, which suits only layouts
     * without `links_each_factor`, it takes `sums` from the records and evaluates nothing. */
    void (*linearize)(evaluator *evaluator, const chunk *chunk, const double *state,
                      double *run_records, bool records_are_current, const chunk_sums *sums);

    /* For layouts that stream: E' x for each block of the chunk; and each run's part of E w, which
     * are product_stride() apart. A pull needs the rows that a push before it left in `room`. */
    void (*push)(evaluator *evaluator, const chunk *chunk, const double *state, const double *x,
                 point_row *by_block, lanes *room);
    void (*pull)(evaluator *evaluator, const chunk *chunk, const double *state, point_row *w,
                 double *by_run);

    /* Each point's share of F, into entry `k` of its row. */
    void (*cost_by_point)(evaluator *evaluator, const chunk *chunk, const double *state, int k,
                          point_row *by_block);

    /* The run's first factor whose squared residual is not finite, or -1. */
    int (*find_non_finite)(evaluator *evaluator, const run *run, const double *state);
} backend_kernels;

ISA_DECLARE(const backend_kernels, backend_kernels);

/* A least-squares problem as data: parameter blocks, and batches of factors over them.
 * F(x) = 1/2 sum rho(weight |r|^2). The solver only reads this, apart from the blocks' values. */
#pragma once

#include "base/common.h"
#include "solver/manifold.h"

/* Blocks of one shape, stored one after another. */
typedef struct block_set {
    const char *name; /* errors say "name 17", or just the name if the set has one block */
    manifold manifold;
    int size; /* values in each block */
    uint32_t count;
    double *values;              /* the start, and afterwards the solution */
    const bool *fixed;           /* by block and tangent coordinate, or NULL */
    const double *lower, *upper; /* likewise; both or neither, and only on plain values */
    bool eliminate;              /* points and view poses: candidates for the Schur complement */
    bool views_points; /* poses cam_from_world, perturbed on the left, of the eliminated points'
                          world */
} block_set;

typedef struct block_ref {
    uint32_t set, index;
} block_ref;

typedef enum loss_kind { LOSS_NONE, LOSS_HUBER, LOSS_CAUCHY, LOSS_ARCTAN } loss_kind;

typedef struct loss {
    loss_kind kind;
    double scale;
} loss;

/* Factors of one kind on the same shared blocks: one image's observations, or the corners of one
 * board. Each factor may also have a block of its own, such as its point. */
typedef struct batch {
    const struct factor_kind *kind;
    const void *context; /* constants that the kind reads */
    const block_ref *blocks;
    int block_count;
    loss loss;
    double weight;

    /* Factor i takes row `rows[i]` of the tables below, or row i where `rows` is NULL. */
    uint32_t count;
    const uint32_t *rows;
    const double *data;    /* the kind's `data_size` values in each row */
    const double *weights; /* multiply `weight`; may be NULL */
    const uint32_t *own;   /* an index into `own_set`; NULL if factors have no block of their own */
    uint32_t own_set;
} batch;

typedef struct problem {
    const block_set *sets;
    uint32_t set_count;
    const batch *batches;
    uint32_t batch_count;
} problem;

/* Indices are 32 bits wide, with room for padding. */
#define PROBLEM_SIZE_LIMIT 1000000000U
enum { BLOCK_SIZE_LIMIT = 1000, RESIDUAL_LIMIT = 1000 };

/* Refuses a malformed problem, naming the block or batch. */
rayfit_status problem_validate(const problem *problem, rayfit_error *error);

typedef struct block_name {
    char text[128];
} block_name;

block_name problem_block_name(const problem *problem, block_ref block);

static inline uint32_t batch_row(const batch *batch, uint32_t factor)
{
    return batch->rows ? batch->rows[factor] : factor;
}

static inline int set_tangent_size(const block_set *set)
{
    return manifold_tangent_size(set->manifold, set->size);
}

static inline bool set_is_fixed(const block_set *set, uint32_t index, int coordinate)
{
    return set->fixed && set->fixed[(size_t)index * set_tangent_size(set) + coordinate];
}

static inline int set_free_coordinates(const block_set *set, uint32_t index)
{
    int count = set_tangent_size(set);
    for (int k = 0; set->fixed && k < set_tangent_size(set); k++)
        count -= set_is_fixed(set, index, k);
    return count;
}

/* Whether a coordinate sits on a bound that descent, or an earlier try at this step, pushes it
 * through. */
bool set_presses_bound(const block_set *set, uint32_t index, int coordinate, const double *values,
                       const bool *blocked, double gradient);

typedef struct step_sizes {
    double step_squared, values_squared; /* of the free parameters */
    double overshoot; /* the largest share of a coordinate's step that lay beyond a bound ahead */
    bool was_blocked; /* a coordinate on a bound wanted to pass it */
} step_sizes;

/* Moves one block by `step`, which is first cut down to what the mask and the bounds allow.
 * Returns whether a bound cut it. `blocked` has a flag for each value, set for those that could not
 * move at all. */
bool set_retract(const block_set *set, uint32_t index, const double *from, double *step, double *to,
                 bool *blocked, step_sizes *sizes);

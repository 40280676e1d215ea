/** The general least-squares solver: F(x) = 1/2 sum rho(weight |r(x)|^2) over your own residuals.
 */
#ifndef RAYFIT_SOLVER_H
#define RAYFIT_SOLVER_H

#include <rayfit/dual.h>
#include <rayfit/options.h>
#include <rayfit/result.h>

#include <stdbool.h>

typedef struct rayfit_problem rayfit_problem;

typedef enum rayfit_manifold {
    RAYFIT_VECTOR,
    RAYFIT_POSE_LEFT,  /**< qx qy qz qw x y z, moved as exp(step) T by a twist (omega, v) */
    RAYFIT_POSE_RIGHT, /**< the same, moved as T exp(step) */
    RAYFIT_SPHERE      /**< a unit vector, with two coordinates of freedom */
} rayfit_manifold;

/** The problem keeps the pointers in both structs below, but for `name`, `blocks` and `loss`. */
typedef struct rayfit_block {
    const char *name; /**< for messages; may be NULL */
    double *values;   /**< the start, and after a solve the solution */
    int size;
    rayfit_manifold manifold;
    const bool *fixed;           /**< for each coordinate of the step, or NULL */
    const double *lower, *upper; /**< for a vector: both, with infinities as needed, or neither */
    bool eliminate; /**< one of many small blocks that residuals seldom join, as points are */
} rayfit_block;

/** `blocks[b][i]` is value i of block b, and `data` the factor's own row. A residual that is not
 *  finite rejects the step. Both kinds of function are called from several threads at once. */
typedef void (*rayfit_dual_function)(const void *context, const rayfit_dual *const *blocks,
                                     const double *data, rayfit_dual *residuals);

/** Unless `jacobians` is NULL, `jacobians[b][r * size + i]` takes the derivative of residual r
 * along value i of block b. It starts as zero. The solver maps it onto the block's manifold. */
typedef void (*rayfit_jacobian_function)(const void *context, const double *const *blocks,
                                         const double *data, double *residuals,
                                         double *const *jacobians);

/** `count` factors on the same blocks, each with `size` residuals and a row of `data_size` numbers.
 */
typedef struct rayfit_residuals {
    const char *name;
    const int *blocks;
    int block_count;
    int size;
    rayfit_dual_function on_duals; /**< this or the next */
    rayfit_jacobian_function with_jacobian;
    const void *context;
    size_t count;
    const double *data;
    int data_size;
    const double *weights; /**< for each factor, or NULL */
    const char *loss;      /**< such as "huber:1"; NULL takes the option "loss" */
} rayfit_residuals;

/** An empty problem, or NULL without memory. */
RAYFIT_API rayfit_problem *rayfit_problem_create(void);
RAYFIT_API void rayfit_problem_destroy(rayfit_problem *problem);

/** Blocks are numbered from 0 as they are added. `id` may be NULL. */
RAYFIT_API rayfit_status rayfit_problem_add_block(rayfit_problem *problem,
                                                  const rayfit_block *block, int *id,
                                                  rayfit_error *error);
RAYFIT_API rayfit_status rayfit_problem_add_residuals(rayfit_problem *problem,
                                                      const rayfit_residuals *residuals,
                                                      rayfit_error *error);

/** Minimises, and leaves the solution in the blocks' values. The backend "dynamic" applies the
 *  Triggs correction to losses, and "static" reweights. Unless the options name a decrease, it goes
 *  on until a step gains under 1e-13 of the cost or moves nothing.
 *  @return RAYFIT_OK, or RAYFIT_ERR_DATA if the cost is not finite at the start; both give a
 * result. */
RAYFIT_API rayfit_status rayfit_solve(rayfit_problem *problem, const rayfit_options *options,
                                      rayfit_result **out, rayfit_error *error);

#endif

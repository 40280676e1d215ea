/* (J'J)^-1 at a solution, from the reduced system. Multiply by sigma^2 for a covariance. */
#pragma once

#include "solver/solver.h"

typedef struct covariance covariance;

/* At the blocks' present values. It inverts the whole reduced system, so it suits calibration,
 * where that is small. The solver must use a direct linear solver, and must stay as it is while the
 * result is in use. NULL if J'J is not positive semi-definite, or if `arena->failed`. */
covariance *covariance_create(solver *solver, arena *arena);

/* Whether a kept block has anything free that some factor sees. */
bool covariance_covers(const covariance *covariance, block_ref block);

/* The square matrix over one block's tangent. Rows of fixed coordinates are zero. */
void covariance_of_block(const covariance *covariance, block_ref block, double *out);

/* Whether the data leaves a direction free that moves this coordinate of a kept block. */
bool covariance_is_undetermined(const covariance *covariance, block_ref block, int coordinate);

/* Whether this coordinate of a kept block presses against a bound. */
bool covariance_is_at_bound(const covariance *covariance, block_ref block, int coordinate);

/* One entry between two kept blocks. */
double covariance_between(const covariance *covariance, block_ref a, int i, block_ref b, int j);

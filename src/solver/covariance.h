/* (J'J)^-1 at a solution, from the reduced system. Multiply by sigma^2 for a covariance. */
#pragma once

#include "solver/solver.h"

typedef struct covariance covariance;

/* At the blocks' present values. Only the entries that the reduced system's factor has are formed:
 * those between blocks that share a factor or an eliminated block, and with a dense solver all.
 * The solver must be a direct one, and must stay as it is while the result is in use. NULL if J'J
 * is not positive semi-definite, or if `arena->failed`. */
covariance *covariance_create(solver *solver, arena *arena);

/* Whether a kept block has anything free that some factor sees. */
bool covariance_covers(const covariance *covariance, block_ref block);

/* The square matrix over one block's tangent. Rows of fixed coordinates are zero. Any thread may
 * call it. */
void covariance_of_block(const covariance *covariance, block_ref block, double *out);

/* Whether the data leaves a direction free that moves this coordinate of a kept block. */
bool covariance_is_undetermined(const covariance *covariance, block_ref block, int coordinate);

/* Whether this coordinate of a kept block presses against a bound. */
bool covariance_is_at_bound(const covariance *covariance, block_ref block, int coordinate);

/* One entry between two kept blocks. */
double covariance_between(const covariance *covariance, block_ref a, int i, block_ref b, int j);

/* A kept coordinate's column in the reduced system, or -1 if it is not free. */
int covariance_column(const covariance *covariance, block_ref block, int coordinate);

/* Each batch's share of F. Check `arena->failed`. */
double *covariance_batch_costs(const covariance *covariance, arena *arena);

/* A row of eight vectors, for one tangent coordinate. */
enum { PRODUCT_COLUMNS = 8 };
typedef double product_row[PRODUCT_COLUMNS];

/* Multiplies vectors by the whole inverse, in place. `by_set` has the rows of each set's blocks in
 * order, or NULL for a set where they are zero and not wanted. False without memory. */
bool covariance_multiply(const covariance *covariance, product_row *const *by_set);

/* How each cluster of factors, such as one view's, bears on the kept blocks, without solving again.
 *
 * With its eliminated block marginalised, cluster v has the gradient g and the information S_v, and
 * P is the inverse of their sum. Leaving it out moves the solution by (I - P S_v)^-1 P g. With the
 * power -1/2 instead, the moves' squares sum to an unbiased covariance however the errors inside a
 * cluster are correlated (Bell and McCaffrey, 2002). Both are series in P S_v. */
#pragma once

#include "solver/covariance.h"

/* A cluster's batches have no own blocks, and share at most one eliminated block. */
typedef struct clusters {
    uint32_t count;
    const uint32_t *of_batch;
    const double *noise; /* the variance of each batch's weighted residuals, or NULL */
} clusters;

/* Vectors and matrices are over covariance_column(). */
typedef struct influence {
    size_t size;
    double *held_out; /* each cluster's cost under the kept blocks that the others would give */
    double *offset;   /* the step to the minimum */

    /* Two covariances, if `noise` was given. */
    double *modelled; /* for independent errors of that noise */
    double *observed; /* from the clusters' scatter */
} influence;

/* The covariance must be from a dense solver. Check `arena->failed`. */
influence influence_of(const covariance *covariance, const clusters *clusters, arena *arena);

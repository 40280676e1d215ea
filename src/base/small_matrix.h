/* Symmetric matrices of a few rows, stored whole and by row. */
#pragma once

#include "base/common.h"

enum { SMALL_MATRIX_LIMIT = 16 };

/* Solves a x = b by Cholesky from the lower triangle. `b` becomes x and `a` is overwritten.
 * False if `a` is not safely positive definite. */
bool small_solve(int n, double *a, double *b);

/* Eigenvalues in ascending order, with their vectors as rows. `a` is overwritten. */
void small_eigen(int n, double *a, double *values, double *vectors);

/* Adds one equation row . x = target to the normal equations a x = b. `b` may be NULL. */
static inline void small_add_row(int n, const double *row, double target, double *a, double *b)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            a[i * n + j] += row[i] * row[j];
        if (b) b[i] += row[i] * target;
    }
}

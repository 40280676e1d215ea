/* Symmetric matrices of a few rows, stored whole and by row. */
#pragma once

#include "base/common.h"

/* Solves a x = b by Cholesky from the lower triangle. `b` becomes x and `a` is overwritten.
 * False if `a` is not safely positive definite. */
bool small_solve(int n, double *a, double *b);

/* The same for several columns of `b`. Inlined, so that known sizes unroll. */
static inline bool small_solve_columns(int n, double *restrict a, int columns, double *restrict b)
{
    for (int i = 0; i < n; i++) {
        double *row = a + i * n;
        for (int j = 0; j <= i; j++) {
            double sum = row[j];
            for (int k = 0; k < j; k++)
                sum -= row[k] * a[j * n + k];
            if (j == i && !(sum > 1e-13 * row[i])) return false;
            row[j] = j == i ? 1 / sqrt(sum) : sum * a[j * n + j]; /* the diagonal is inverted */
        }
        for (int c = 0; c < columns; c++) {
            for (int k = 0; k < i; k++)
                b[i * columns + c] -= row[k] * b[k * columns + c];
            b[i * columns + c] *= row[i];
        }
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int c = 0; c < columns; c++) {
            for (int k = i + 1; k < n; k++)
                b[i * columns + c] -= a[k * n + i] * b[k * columns + c];
            b[i * columns + c] *= a[i * n + i];
        }
    }
    return true;
}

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

static inline double small_dot(size_t n, const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* out = a' x, where `a` has its rows `stride` apart. */
static inline void small_apply(size_t rows, size_t columns, const double *a, size_t stride,
                               const double *x, double *restrict out)
{
    memset(out, 0, columns * sizeof *out);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            out[j] += x[i] * a[i * stride + j];
}

#include "solver/linear/pcg.h"

#include "solver/linear/product.h"

/* Nash and Sofer (1990): stop once the last iteration added less than this share of the average
 * iteration's decrease in the quadratic model. */
#define LOOSE_SHARE 0.02
#define TIGHT_SHARE 1e-4
#define TIGHT_TWO_LEVEL_SHARE 0.01 /* no slow direction is left to hide behind a pause */
enum { ITERATION_LIMIT = 1000 };

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static bool iterate(equations *equations)
{
    const size_t n = equations->layout.column_count;
    double *x = equations->step, *residual = equations->pcg_vectors, *preconditioned = residual + n;
    double *direction = preconditioned + n, *product = direction + n;
    memset(x, 0, n * sizeof *x);
    memset(direction, 0, n * sizeof *x);
    memcpy(residual, equations->right, n * sizeof *x);
    const double share = equations->loose_pcg            ? LOOSE_SHARE
                         : equations->coarse.is_factored ? TIGHT_TWO_LEVEL_SHARE
                                                         : TIGHT_SHARE;
    double previous = 1, decrease = 0;
    for (int iteration = 1; iteration <= ITERATION_LIMIT; iteration++) {
        equations->cholesky->solve_diagonal(&equations->factor, equations->pool, residual,
                                            preconditioned);
        if (equations->coarse.is_factored) coarse_correct(equations, residual, preconditioned);
        const double current = dot(residual, preconditioned, n);
        if (current == 0) break;
        for (size_t i = 0; i < n; i++)
            direction[i] =
                equations->held[i] ? 0 : preconditioned[i] + current / previous * direction[i];
        multiply_by_reduced(equations, direction, product);
        equations->pcg_iterations++;
        const double curvature = dot(direction, product, n), length = current / curvature;
        if (!(curvature > 0 && isfinite(length))) return iteration > 1;
        for (size_t i = 0; i < n; i++) {
            x[i] += length * direction[i];
            residual[i] -= equations->held[i] ? 0 : length * product[i];
        }
        decrease += length * current;
        if (iteration * length * current < share * decrease) break;
        previous = current;
    }
    return true;
}

bool pcg_solve(equations *equations)
{
    const double start = clock_seconds();
    const bool is_solved = iterate(equations);
    equations->pcg_seconds += clock_seconds() - start;
    return is_solved;
}

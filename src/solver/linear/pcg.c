#include "solver/linear/pcg.h"

#include "solver/linear/schur.h"

/* Nash and Sofer (1990): stop once the last iteration added less than this share of the average
 * iteration's decrease in the quadratic model. */
#define LOOSE_SHARE 0.05
#define TIGHT_SHARE 1e-4
enum { ITERATION_LIMIT = 1000 };

typedef struct product_job {
    equations *equations;
    const double *x;
} product_job;

static void multiply_chunk(void *context, size_t task, int worker)
{
    equations *equations = ((product_job *)context)->equations;
    equations->schur->multiply_runs(equations, &equations->layout.chunks[task],
                                    &equations->workers[worker]);
}

enum { STATIONS_PER_TASK = 32 };

static void multiply_stations(void *context, size_t task, int worker)
{
    (void)worker;
    const product_job *job = context;
    equations *equations = job->equations;
    const layout *layout = &equations->layout;
    for (size_t s = task * STATIONS_PER_TASK;
         s < MIN((task + 1) * STATIONS_PER_TASK, layout->station_count); s++)
        equations->schur->multiply_station(equations, (uint32_t)s, job->x,
                                           equations->station_products + s * layout->station_width);
}

/* out = S x */
static void multiply(equations *equations, const double *x, double *out)
{
    const layout *layout = &equations->layout;
    product_job job = {equations, x};
    equations->schur->spread(equations, x);
    pool_run(equations->pool, layout->chunk_count, multiply_chunk, &job);
    pool_run(equations->pool, (layout->station_count + STATIONS_PER_TASK - 1) / STATIONS_PER_TASK,
             multiply_stations, &job);
    for (uint32_t c = 0; c < layout->column_count; c++)
        out[c] = equations->damping[c] * x[c];
    for (size_t s = 0; s < layout->station_count; s++)
        for (uint32_t i = 0; i < layout->stations[s].width; i++)
            out[layout->stations[s].columns[i]] +=
                equations->station_products[s * layout->station_width + i];
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

bool pcg_solve(equations *equations)
{
    const size_t n = equations->layout.column_count;
    double *x = equations->step, *residual = equations->pcg_vectors, *preconditioned = residual + n;
    double *direction = preconditioned + n, *product = direction + n;
    memset(x, 0, n * sizeof *x);
    memset(direction, 0, n * sizeof *x);
    memcpy(residual, equations->right, n * sizeof *x);
    const double share = equations->loose_pcg ? LOOSE_SHARE : TIGHT_SHARE;
    double previous = 1, decrease = 0;
    for (int iteration = 1; iteration <= ITERATION_LIMIT; iteration++) {
        equations->cholesky->solve(&equations->factor, residual, preconditioned);
        const double current = dot(residual, preconditioned, n);
        if (current == 0) break;
        for (size_t i = 0; i < n; i++)
            direction[i] =
                equations->held[i] ? 0 : preconditioned[i] + current / previous * direction[i];
        multiply(equations, direction, product);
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

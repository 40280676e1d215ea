#include "solver/influence.h"

#include "base/small_matrix.h"
#include "solver/internal.h"

enum { OWN = ELIMINATED_SIZE_LIMIT, TERM_LIMIT = 1000 };

/* One cluster's sums over its own block, and then over the `width` columns that it has. */
typedef struct cluster_system {
    uint32_t width, *columns;
    size_t stride;
    double *gram, *noisy_gram, *gradient;
} cluster_system;

typedef struct analysis {
    const equations *equations;
    const clusters *clusters;
    buckets runs;
    size_t n;

    uint32_t *place; /* of each column in the cluster's system, or 0 */
    cluster_system local;
    double *vectors;
    influence out;
} analysis;

static void find_columns(analysis *self, uint32_t cluster)
{
    const layout *layout = &self->equations->layout;
    cluster_system *local = &self->local;
    while (local->width)
        self->place[local->columns[--local->width]] = 0;
    for (uint32_t r = self->runs.begin[cluster]; r < self->runs.begin[cluster + 1]; r++) {
        const station *station = &layout->stations[layout->runs[self->runs.items[r]].station];
        for (uint32_t c = 0; c < station->width; c++) {
            if (self->place[station->columns[c]]) continue;
            self->place[station->columns[c]] = OWN + local->width;
            local->columns[local->width++] = station->columns[c];
        }
    }
    local->stride = OWN + local->width;
}

static void add_run(const analysis *self, const run *run)
{
    const layout *layout = &self->equations->layout;
    const cluster_system *local = &self->local;
    const group *group = &layout->groups[run->group];
    const station *station = &layout->stations[run->station];
    const gram_record sums =
        gram_record_at(self->equations->run_records + run->record, group->column_count);
    const double *noise = self->clusters->noise;
    for (uint32_t i = 0; i < (uint32_t)group->column_count; i++) {
        const size_t row =
            i < station->width ? self->place[station->columns[i]] : i - station->width;
        local->gradient[row] += sums.gradient[i];
        for (uint32_t j = 0; j < (uint32_t)group->column_count; j++) {
            const size_t entry =
                row * local->stride +
                (j < station->width ? self->place[station->columns[j]] : j - station->width);
            const double value = sums.gram[symmetric_index(i, j)];
            local->gram[entry] += value;
            if (noise)
                local->noisy_gram[entry] += noise[group->batch - layout->problem->batches] * value;
        }
    }
}

/* Takes `factors` times the own block's row `k` from the later rows, and likewise the columns. */
static void sweep(double *matrix, size_t stride, size_t k, const double *factors)
{
    for (size_t i = k + 1; i < stride; i++)
        for (size_t j = k; j < stride; j++)
            matrix[i * stride + j] -= factors[i] * matrix[k * stride + j];
    for (size_t i = k + 1; i < stride; i++)
        for (size_t j = k + 1; j < stride; j++)
            matrix[i * stride + j] -= factors[j] * matrix[i * stride + k];
}

/* Returns how far the cost would fall if the own block alone moved. */
static double reduce_cluster(analysis *self, uint32_t cluster)
{
    find_columns(self, cluster);
    const cluster_system *local = &self->local;
    const size_t stride = local->stride;
    memset(local->gradient, 0, stride * sizeof(double));
    memset(local->gram, 0, stride * stride * sizeof(double));
    if (local->noisy_gram) memset(local->noisy_gram, 0, stride * stride * sizeof(double));
    for (uint32_t r = self->runs.begin[cluster]; r < self->runs.begin[cluster + 1]; r++)
        add_run(self, &self->equations->layout.runs[self->runs.items[r]]);
    double fall = 0, *factors = self->vectors, first[OWN];
    for (size_t k = 0; k < OWN; k++)
        first[k] = local->gram[k * (stride + 1)];
    for (size_t k = 0; k < OWN; k++) {
        const double pivot = local->gram[k * (stride + 1)];
        if (!(pivot > 1e-12 * first[k])) continue;
        fall += local->gradient[k] * local->gradient[k] / (2 * pivot);
        for (size_t i = k + 1; i < stride; i++) {
            factors[i] = local->gram[k * stride + i] / pivot;
            local->gradient[i] -= factors[i] * local->gradient[k];
        }
        sweep(local->gram, stride, k, factors);
        if (local->noisy_gram) sweep(local->noisy_gram, stride, k, factors);
    }
    return fall;
}

/* vector = P vector. A product with the inverse itself would lose every digit where coefficients
 * trade almost freely. */
static void apply_inverse(const analysis *self, double *vector)
{
    const equations *equations = self->equations;
    equations->cholesky->solve(&equations->factor, vector, vector);
    for (size_t c = 0; c < self->n; c++)
        if (equations->held[c]) vector[c] = 0;
}

/* From all columns to the cluster's: term = S_v move. */
static void apply_information(const analysis *self, const double *move, double *term)
{
    const cluster_system *local = &self->local;
    double *own = self->vectors + 3 * self->n;
    for (size_t i = 0; i < local->width; i++)
        own[i] = move[local->columns[i]];
    small_apply(local->width, local->width, local->gram + OWN * (local->stride + 1), local->stride,
                own, term);
}

/* Sums both series. Returns what leaving the cluster out adds to its cost, and leaves the unbiased
 * move in `sum`. */
static double sum_series(const analysis *self, double *sum)
{
    const cluster_system *local = &self->local;
    const size_t m = local->width, n = self->n;
    double *gradient = local->gradient + OWN, *term = sum + n, *move = term + n;
    apply_information(self, self->out.offset, term);
    for (size_t i = 0; i < m; i++)
        term[i] = gradient[i] += term[i];
    memset(sum, 0, n * sizeof *sum);
    double rise = 0, coefficient = 1, last = INFINITY;
    for (int k = 0; k < TERM_LIMIT; k++) {
        memset(move, 0, n * sizeof *move);
        for (size_t i = 0; i < m; i++)
            move[local->columns[i]] = term[i];
        apply_inverse(self, move);
        double moment = 0;
        for (size_t i = 0; i < m; i++)
            moment += gradient[i] * move[local->columns[i]];
        /* Moments only fall, unless rounding along a free direction has taken over. */
        if (!(moment > 0 && moment <= last)) break;
        const double gap = 1 - moment / last; /* the tail is near a geometric series */
        last = moment;
        rise += moment * (1 + k / 2.0);
        for (size_t c = 0; c < n; c++)
            sum[c] += coefficient * move[c];
        if (k > 0 && moment < 1e-4 * gap * gap * rise) break;
        coefficient *= (2 * k + 1.0) / (2 * k + 2);
        apply_information(self, move, term);
    }
    return rise;
}

static void add_cluster(analysis *self, uint32_t cluster)
{
    const cluster_system *local = &self->local;
    self->out.held_out[cluster] -= reduce_cluster(self, cluster);
    self->out.held_out[cluster] += sum_series(self, self->vectors);
    if (!local->noisy_gram) return;
    small_add_row((int)self->n, self->vectors, 0, self->out.observed, NULL);
    for (size_t i = 0; i < local->width; i++)
        for (size_t j = 0; j < local->width; j++)
            self->out.modelled[local->columns[i] * self->n + local->columns[j]] +=
                local->noisy_gram[(OWN + i) * local->stride + OWN + j];
}

/* matrix = P matrix P */
static void wrap_in_inverse(const analysis *self, double *matrix)
{
    const size_t n = self->n;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < n; i++)
            apply_inverse(self, matrix + i * n);
        for (size_t i = 0; i < n; i++) {
            for (size_t j = 0; j < i; j++) {
                const double lower = matrix[i * n + j], upper = matrix[j * n + i];
                matrix[i * n + j] = side ? (lower + upper) / 2 : upper;
                matrix[j * n + i] = side ? (lower + upper) / 2 : lower;
            }
        }
    }
}

influence influence_of(const covariance *covariance, const clusters *clusters, arena *arena)
{
    const equations *equations = covariance_equations(covariance);
    const layout *layout = &equations->layout;
    const size_t n = layout->column_count, whole = OWN + n, noisy = clusters->noise != NULL;
    uint32_t *keys = NEW(arena, uint32_t, layout->run_count);
    for (uint32_t r = 0; keys && r < layout->run_count; r++)
        keys[r] =
            clusters
                ->of_batch[layout->groups[layout->runs[r].group].batch - layout->problem->batches];
    if (!keys) return (influence){0};
    analysis self = {equations,
                     clusters,
                     buckets_sort(arena, keys, sizeof *keys, layout->run_count, clusters->count),
                     n,

                     NEW(arena, uint32_t, n),
                     {0, NEW(arena, uint32_t, n), 0, NEW(arena, double, whole *whole),
                      noisy ? NEW(arena, double, whole *whole) : NULL, NEW(arena, double, whole)},
                     NEW(arena, double, 4 * whole),
                     {n, NEW(arena, double, clusters->count), COPY_OF(arena, equations->step, n),
                      NEW(arena, double, noisy *n *n), NEW(arena, double, noisy *n *n)}};
    const double *costs = covariance_batch_costs(covariance, arena);
    if (arena->failed) return self.out;
    for (uint32_t b = 0; b < layout->problem->batch_count; b++)
        self.out.held_out[clusters->of_batch[b]] += costs[b];
    for (uint32_t cluster = 0; cluster < clusters->count; cluster++)
        add_cluster(&self, cluster);
    if (noisy) wrap_in_inverse(&self, self.out.modelled);
    return self.out;
}

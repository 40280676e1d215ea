/* The numeric factorisation (left-looking) and its triangular solves. */
#include "solver/linear/cholesky.h"
#include "solver/linear/tile_product.h"

#include <stdatomic.h>

/* Less work than this does not pay for sharing it between cores. */
#define THREADED_MULTIPLICATIONS 2e6

static real *values_of(const cholesky *factor, const panel *panel)
{
    return (real *)factor->values + panel->offset;
}

KERNEL void subtract(real *to, const real *amount, uint32_t count)
{
    uint32_t i = 0;
    for (; i + WIDE <= count; i += WIDE)
        AS_WIDE(to + i) -= AS_WIDE(amount + i);
    for (; i < count; i++)
        to[i] -= amount[i];
}

/* Rows that are consecutive in both panels. */
typedef struct segment {
    uint32_t from, to, count;
} segment;

static int match_rows(const uint32_t *rows, uint32_t count, const panel *target, uint32_t at,
                      segment *out)
{
    int segments = 0;
    for (uint32_t i = 0; i < count; i++, at++) {
        if (segments == 0 || target->rows[at] != rows[i]) {
            while (target->rows[at] != rows[i])
                at++;
            out[segments++] = (segment){i, at, 0};
        }
        out[segments - 1].count++;
    }
    return segments;
}

/* Subtracts from the target what `count` source rows from `first` on contribute to it. */
SEPARATE_KERNEL void apply_update(const cholesky *factor, const panel_update *update,
                                  uint32_t first, uint32_t count, const tile *tile)
{
    const panel *source = &factor->panels[update->source],
                *target = &factor->panels[update->target];
    const real *values = values_of(factor, source);
    segment segments[TILE_ROWS];
    const int segment_count =
        match_rows(source->rows + first, count, target, tile->begin, segments);
    real product[ACROSS][TILE_ROWS];
    for (uint32_t j = update->begin; j < MIN(update->end, first + count); j += ACROSS) {
        for (uint32_t i = 0; i < count; i += KERNEL_ROWS) {
            wide sum[ACROSS][TALL];
            const bool above_diagonal = first + i + KERNEL_ROWS <= j;
            multiply_rows(values + first + i, source->stride, values + j, source->stride,
                          above_diagonal ? 0 : source->width, sum);
            UNROLL
            for (int c = 0; c < ACROSS; c++) {
                UNROLL
                for (int v = 0; v < TALL; v++)
                    AS_WIDE(&product[c][i + v * WIDE]) = sum[c][v];
            }
        }
        for (uint32_t c = 0; c < MIN(ACROSS, update->end - j); c++) {
            real *column = values_of(factor, target) +
                           (size_t)(source->rows[j + c] - target->first) * target->stride;
            for (const segment *s = segments; s < segments + segment_count; s++)
                subtract(column + s->to, product[c] + s->from, s->count);
        }
    }
}

static void update_tile(const cholesky *factor, const tile *tile)
{
    const panel *target = &factor->panels[tile->panel];
    const buckets *list = &factor->panel_updates;
    for (uint32_t u = list->begin[tile->panel]; u < list->begin[tile->panel + 1]; u++) {
        const panel_update *update = &factor->updates[list->items[u]];
        const panel *source = &factor->panels[update->source];
        const uint32_t end =
            lower_bound(source->rows, source->height, target->rows[tile->end - 1] + 1);
        for (uint32_t row = lower_bound(source->rows, source->height, target->rows[tile->begin]);
             row < end; row += TILE_ROWS)
            apply_update(factor, update, row, MIN(end - row, TILE_ROWS), tile);
    }
}

/* Turns KERNEL_ROWS updated rows into rows of L. The rows of the diagonal block above them must be
 * done. What this leaves above the diagonal is never read. */
SEPARATE_KERNEL bool finish_rows(real *values, size_t stride, uint32_t width, uint32_t row)
{
    const uint32_t end = MIN(width, row + KERNEL_ROWS);
    bool positive = true;
    for (uint32_t j = 0; j < end; j += ACROSS) {
        wide sum[ACROSS][TALL];
        multiply_rows(values + row, stride, values + j, stride, j, sum);
        UNROLL
        for (uint32_t c = 0; c < ACROSS; c++) {
            if (j + c >= end) break;
            real *column = values + (j + c) * stride;
            wide x[TALL];
            UNROLL
            for (int v = 0; v < TALL; v++)
                x[v] = AS_WIDE(column + row + v * WIDE) - sum[c][v];
            real inverse = column[j + c];
            if (j + c >= row) {
                UNROLL
                for (int v = 0; v < TALL; v++)
                    AS_WIDE(column + row + v * WIDE) = x[v];
                positive &= column[j + c] > 0 && column[j + c] < INFINITY;
                inverse = (real)(1 / sqrt(column[j + c]));
            }
            UNROLL
            for (int v = 0; v < TALL; v++)
                AS_WIDE(column + row + v * WIDE) = x[v] *= inverse;
            if (j + c >= row) column[j + c] = inverse;
            UNROLL
            for (uint32_t later = c + 1; later < ACROSS; later++) {
                UNROLL
                for (int v = 0; v < TALL; v++)
                    sum[later][v] += x[v] * column[j + later];
            }
        }
    }
    return positive;
}

typedef struct level_job {
    const cholesky *factor;
    const uint32_t *tiles;
    bool diagonal_is_done;
    atomic_bool failed;
} level_job;

static void run_tile(void *context, size_t task, int worker)
{
    (void)worker;
    level_job *job = context;
    const tile *tile = &job->factor->tiles[job->tiles[task]];
    const panel *panel = &job->factor->panels[tile->panel];
    const unsigned mode = denormals_flush();
    if (!job->diagonal_is_done) update_tile(job->factor, tile);
    for (uint32_t row = tile->begin; job->diagonal_is_done == (tile->begin > 0) && row < tile->end;
         row += KERNEL_ROWS)
        if (!finish_rows(values_of(job->factor, panel), panel->stride, panel->width, row))
            atomic_store(&job->failed, true);
    denormals_restore(mode);
}

static bool factorize(const cholesky *factor, thread_pool *pool)
{
    if (factor->multiplications < THREADED_MULTIPLICATIONS) pool = NULL;
    const buckets *levels = &factor->level_tiles;
    for (uint32_t level = 0; level < factor->level_count; level++) {
        level_job job = {factor, levels->items + levels->begin[level], false, false};
        const size_t tiles = levels->begin[level + 1] - levels->begin[level];
        pool_run(pool, tiles, run_tile, &job);
        if (atomic_load(&job.failed)) return false;
        job.diagonal_is_done = true;
        pool_run(pool, tiles, run_tile, &job);
    }
    return true;
}

enum { CLEAR_PIECE = 1 << 16 };

static void clear_piece(void *context, size_t task, int worker)
{
    (void)worker;
    const cholesky *factor = context;
    const size_t first = task * CLEAR_PIECE;
    memset((real *)factor->values + first, 0,
           MIN(factor->value_count - first, CLEAR_PIECE) * sizeof(real));
}

static void clear(const cholesky *factor, thread_pool *pool)
{
    pool_run(pool, (factor->value_count + CLEAR_PIECE - 1) / CLEAR_PIECE, clear_piece,
             (void *)factor);
}

static void solve_forward(const real *values, const panel *panel, real *x)
{
    for (uint32_t c = 0; c < panel->width; c++, values += panel->stride) {
        const real known = x[c] *= values[c];
        uint32_t i = c + 1;
        for (; i + WIDE <= panel->height; i += WIDE)
            AS_WIDE(x + i) -= AS_WIDE(values + i) * known;
        for (; i < panel->height; i++)
            x[i] -= values[i] * known;
    }
}

static void solve_backward(const real *values, const panel *panel, real *x)
{
    for (uint32_t c = panel->width; c-- > 0;) {
        const real *column = values + (size_t)c * panel->stride;
        wide sum = {0};
        uint32_t end = panel->height;
        for (; end > c + WIDE; end -= WIDE)
            sum += AS_WIDE(column + end - WIDE) * AS_WIDE(x + end - WIDE);
        real rest = x[c] - wide_sum(sum);
        while (--end > c)
            rest -= column[end] * x[end];
        x[c] = rest * column[c];
    }
}

static void substitute(const cholesky *factor, const double *right, double *solution)
{
    real *x = factor->vector, *local = factor->panel_vector;
    const unsigned mode = denormals_flush();
    for (uint32_t c = 0; c < factor->size; c++)
        x[c] = (real)right[factor->column_order[c]];
    for (uint32_t visit = 0; visit < 2 * factor->panel_count; visit++) {
        const bool forward = visit < factor->panel_count;
        const panel *panel = &factor->panels[forward ? visit : 2 * factor->panel_count - 1 - visit];
        for (uint32_t i = 0; i < panel->height; i++)
            local[i] = x[panel->rows[i]];
        (forward ? solve_forward : solve_backward)(values_of(factor, panel), panel, local);
        for (uint32_t i = 0; i < (forward ? panel->height : panel->width); i++)
            x[panel->rows[i]] = local[i];
    }
    for (uint32_t c = 0; c < factor->size; c++)
        solution[factor->column_order[c]] = x[c];
    denormals_restore(mode);
}

enum { PANELS_PER_TASK = 128 };

typedef struct diagonal_job {
    const cholesky *factor;
    const double *right;
    double *solution;
} diagonal_job;

static void substitute_panels(void *context, size_t task, int worker)
{
    (void)worker;
    const diagonal_job *job = context;
    const cholesky *factor = job->factor;
    const panel *first = factor->panels + task * PANELS_PER_TASK,
                *end = factor->panels + MIN((task + 1) * PANELS_PER_TASK, factor->panel_count);
    real *x = factor->vector;
    for (uint32_t c = first->first; c < end[-1].first + end[-1].width; c++)
        x[c] = (real)job->right[c];
    for (const panel *panel = first; panel < end; panel++)
        solve_forward(values_of(factor, panel), panel, x + panel->first);
    for (const panel *panel = first; panel < end; panel++)
        solve_backward(values_of(factor, panel), panel, x + panel->first);
    for (uint32_t c = first->first; c < end[-1].first + end[-1].width; c++)
        job->solution[c] = x[c];
}

static void substitute_diagonal(const cholesky *factor, thread_pool *pool, const double *right,
                                double *solution)
{
    pool_run(pool, (factor->panel_count + PANELS_PER_TASK - 1) / PANELS_PER_TASK, substitute_panels,
             &(diagonal_job){factor, right, solution});
}

const cholesky_kernels REAL_VARIANT(cholesky) = {clear, factorize, substitute, substitute_diagonal};

#include "base/space_split.h"

#include "base/quantile.h"

enum { SAMPLES_PER_CELL = 16, POINTS_PER_TASK = 8192, ABREAST = 8 };

typedef struct cut {
    double at;
    int axis;
} cut;

typedef struct splitter {
    const double (*points)[3];
    size_t count;
    int depth;
    cut *cuts; /* node n has the children 2 n and 2 n + 1, and the root is 1 */
    double *scratch;
    uint32_t *cells;
} splitter;

/* By the quartiles, since scenes have stray points at any distance. */
static int widest_axis(double (*sample)[3], size_t count)
{
    enum { PROBES = 24 };
    const size_t probes = MIN(count, PROBES);
    double widths[3], values[PROBES];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t k = 0; k < probes; k++)
            values[k] = sample[k * count / probes][axis];
        const double low = quantile_of(values, probes, 0.2);
        widths[axis] = quantile_of(values, probes, 0.8) - low;
    }
    return widths[0] >= fmax(widths[1], widths[2]) ? 0 : widths[1] >= widths[2] ? 1 : 2;
}

static void build(const splitter *self, size_t node, double (*sample)[3], size_t count)
{
    if (node >> self->depth || count == 0) return;
    const int axis = widest_axis(sample, count);
    for (size_t i = 0; i < count; i++)
        self->scratch[i] = sample[i][axis];
    const double at = median_of(self->scratch, count);
    self->cuts[node] = (cut){at, axis};
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        double moved[3];
        memcpy(moved, sample[i], sizeof moved);
        memmove(sample[i], sample[left], sizeof moved);
        memcpy(sample[left], moved, sizeof moved);
        left += moved[axis] < at;
    }
    build(self, 2 * node, sample, left);
    build(self, 2 * node + 1, sample + left, count - left);
}

/* Several points descend abreast, since each step of one waits for its last. */
static void find_cells(void *context, size_t task, int worker)
{
    (void)worker;
    const splitter *self = context;
    const size_t end = MIN((task + 1) * POINTS_PER_TASK, self->count);
    for (size_t first = task * POINTS_PER_TASK; first < end; first += ABREAST) {
        const size_t count = MIN(end - first, ABREAST);
        uint32_t nodes[ABREAST] = {1, 1, 1, 1, 1, 1, 1, 1};
        for (int level = 0; level < self->depth; level++) {
            for (size_t k = 0; k < count; k++) {
                const cut *cut = &self->cuts[nodes[k]];
                nodes[k] = 2 * nodes[k] + (self->points[first + k][cut->axis] >= cut->at);
            }
        }
        for (size_t k = 0; k < count; k++)
            self->cells[first + k] = nodes[k] - (1U << self->depth);
    }
}

uint32_t *split_space(const double (*points)[3], size_t count, int depth, team *team,
                      thread_pool *pool, arena *arena)
{
    const size_t stride = MAX(team_count(team, count) / ((size_t)SAMPLES_PER_CELL << depth), 1);
    double(*sample)[3] = arena_array(arena, count / stride + 1, sizeof *sample);
    size_t sampled = 0;
    for (size_t i = 0; sample && i < count; i += stride)
        if (all_finite(points[i], 3)) memcpy(sample[sampled++], points[i], sizeof *sample);
    sample = team_gather(team, sample, &sampled, sizeof *sample, arena);
    splitter self = {points,
                     count,
                     depth,
                     NEW(arena, cut, (size_t)1 << depth),
                     NEW(arena, double, sampled),
                     NEW(arena, uint32_t, count)};
    if (arena->failed) return NULL;
    build(&self, 1, sample, sampled);
    pool_run(pool, (count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, find_cells, &self);
    return self.cells;
}

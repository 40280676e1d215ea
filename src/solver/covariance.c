#include "solver/covariance.h"

#include "solver/internal.h"
#include "solver/linear/point_covariance.h"
#include "solver/linear/selected_inverse.h"

#include <stdlib.h>

struct covariance {
    const equations *equations;
    const double *reduced; /* S^-1, laid out as the factor */
    station_inverse by_station;
};

/* Copies the block between two stations, by column. */
static void gather_pair(const covariance *self, const station *rows, const station *columns,
                        double *out)
{
    const cholesky *factor = &self->equations->factor;
    const uint32_t *node_first = self->equations->layout.node_first;
    for (uint32_t j = 0, left = 0; j < columns->node_count; j++) {
        const uint32_t column_node = columns->nodes[j],
                       width = node_first[column_node + 1] - node_first[column_node];
        for (uint32_t i = 0, top = 0; i < rows->node_count; i++) {
            const uint32_t row_node = rows->nodes[i],
                           height = node_first[row_node + 1] - node_first[row_node];
            size_t steps[2];
            const double *block =
                self->reduced + cholesky_locate_either(factor, row_node, column_node, steps);
            for (uint32_t c = 0; c < width; c++)
                for (uint32_t r = 0; r < height; r++)
                    out[(left + c) * self->by_station.stride + top + r] =
                        block[r * steps[0] + c * steps[1]];
            top += height;
        }
        left += width;
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void gather_station(void *context, size_t number, int worker)
{
    (void)worker;
    const covariance *self = context;
    const layout *layout = &self->equations->layout;
    const buckets *pairs = &self->equations->pairs;
    const uint32_t first = pairs->begin[number], end = pairs->begin[number + 1];
    if (end > first) qsort(pairs->items + first, end - first, sizeof *pairs->items, ascending);
    for (uint32_t pair = first; pair < end; pair++)
        gather_pair(self, &layout->stations[number], &layout->stations[pairs->items[pair]],
                    self->by_station.blocks +
                        pair * self->by_station.stride * layout->station_width);
}

covariance *covariance_create(solver *solver, arena *arena)
{
    equations *equations = solver_at_rest(solver);
    const layout *layout = &equations->layout;
    double decrement = 0;
    /* With very many residuals, rounding in S can exceed the negligible damping. */
    const bool is_definite = equations_solve(equations, NEGLIGIBLE_DAMPING, &decrement) ||
                             equations_solve(equations, 10 * NEGLIGIBLE_DAMPING, &decrement);
    arena->failed |= equations_lack_memory(equations);
    if (!is_definite || arena->failed) return NULL;
    const size_t stride = ROUND_UP(layout->station_width, LANES),
                 pairs =
                     layout->eliminated_count ? equations->pairs.begin[layout->station_count] : 0;
    covariance *out = NEW(arena, covariance, 1);
    const double *reduced =
        (*ISA_PICK(selected_inverse, equations->isa))(&equations->factor, equations->pool, arena);
    double *blocks = NEW(arena, double, pairs *stride * layout->station_width);
    if (arena->failed) return NULL;
    *out = (covariance){equations, reduced, {blocks, stride}};
    pool_run(equations->pool, pairs ? layout->station_count : 0, gather_station, out);
    return out;
}

bool covariance_covers(const covariance *covariance, block_ref block)
{
    const layout *layout = &covariance->equations->layout;
    return layout->kept[layout_place(layout, block) - KEPT].width > 0;
}

double covariance_between(const covariance *covariance, block_ref a, int i, block_ref b, int j)
{
    const equations *equations = covariance->equations;
    const layout *layout = &equations->layout;
    const int row = layout_column(layout, a, i), column = layout_column(layout, b, j);
    if (row == NO_COLUMN || column == NO_COLUMN || equations->held[row] || equations->held[column])
        return 0;
    const uint32_t row_node = layout->kept[layout_place(layout, a) - KEPT].node,
                   column_node = layout->kept[layout_place(layout, b) - KEPT].node;
    size_t steps[2];
    const size_t first = cholesky_locate_either(&equations->factor, row_node, column_node, steps);
    const size_t down = row - layout->node_first[row_node],
                 across = column - layout->node_first[column_node];
    /* Rounding differs between the two halves of a diagonal block. */
    if (row_node == column_node)
        return covariance
            ->reduced[first + MAX(down, across) * steps[0] + MIN(down, across) * steps[1]];
    return covariance->reduced[first + down * steps[0] + across * steps[1]];
}

const equations *covariance_equations(const covariance *covariance)
{
    return covariance->equations;
}

int covariance_column(const covariance *covariance, block_ref block, int coordinate)
{
    return covariance_covers(covariance, block)
               ? layout_column(&covariance->equations->layout, block, coordinate)
               : NO_COLUMN;
}

double *covariance_batch_costs(const covariance *covariance, arena *arena)
{
    const equations *equations = covariance->equations;
    const layout *layout = &equations->layout;
    double *costs = NEW(arena, double, layout->problem->batch_count);
    for (uint32_t r = 0; costs && r < layout->run_count; r++)
        costs[layout->groups[layout->runs[r].group].batch - layout->problem->batches] +=
            equations->backend->cost(&equations->workers[0].evaluator,
                                     &(chunk){.first_run = r, .runs = 1}, equations->state);
    return costs;
}

bool covariance_is_undetermined(const covariance *covariance, block_ref block, int coordinate)
{
    const equations *equations = covariance->equations;
    const int column = layout_column(&equations->layout, block, coordinate);
    /* Along a free direction it is the damping alone that limits the variance. */
    return column != NO_COLUMN &&
           covariance_between(covariance, block, coordinate, block, coordinate) *
                   equations->damping[column] >
               1e-3;
}

bool covariance_is_at_bound(const covariance *covariance, block_ref block, int coordinate)
{
    const int column = layout_column(&covariance->equations->layout, block, coordinate);
    return column != NO_COLUMN && covariance->equations->held[column];
}

void covariance_of_block(const covariance *covariance, block_ref block, double *out)
{
    const equations *equations = covariance->equations;
    const int tangent = set_tangent_size(&equations->layout.problem->sets[block.set]);
    const uint32_t place = layout_place(&equations->layout, block);
    if (!(place & KEPT))
        ISA_PICK(point_covariance, equations->isa)
            ->of_block(equations, &covariance->by_station, place, tangent, out);
    for (int entry = 0; place & KEPT && entry < tangent * tangent; entry++)
        out[entry] = covariance_between(covariance, block, entry / tangent, block, entry % tangent);
}

/* Between the kept blocks' rows in `by_set` and those of the reduced system. */
static void exchange_kept(const layout *layout, product_row *const *by_set, product_row *reduced,
                          bool is_result)
{
    for (const kept_block *block = layout->kept; block < layout->kept + layout->kept_count;
         block++) {
        const int tangent = set_tangent_size(&layout->problem->sets[block->ref.set]);
        for (int k = 0; by_set[block->ref.set] && k < tangent; k++) {
            const int column = layout_column(layout, block->ref, k);
            double *row = by_set[block->ref.set][(size_t)block->ref.index * tangent + k];
            if (column == NO_COLUMN)
                memset(row, 0, sizeof(product_row));
            else
                memcpy(is_result ? row : reduced[column], is_result ? reduced[column] : row,
                       sizeof(product_row));
        }
    }
}

bool covariance_multiply(const covariance *covariance, product_row *const *by_set)
{
    const equations *equations = covariance->equations;
    const layout *layout = &equations->layout;
    const point_covariance_kernels *kernels = ISA_PICK(point_covariance, equations->isa);
    const size_t n = layout->column_count;
    product_row *reduced = calloc(n + 1, sizeof *reduced + sizeof(double));
    if (!reduced) return false;
    double *vector = (double *)(reduced + n);
    exchange_kept(layout, by_set, reduced, false);
    if (!team_leads(equations->team)) memset(reduced, 0, n * sizeof *reduced);
    kernels->reduce(equations, by_set, reduced);
    team_sum(equations->team, (double *)reduced, n * PRODUCT_COLUMNS);
    for (int k = 0; k < PRODUCT_COLUMNS; k++) {
        for (size_t c = 0; c < n; c++)
            vector[c] = reduced[c][k];
        equations->cholesky->solve(&equations->factor, vector, vector);
        for (size_t c = 0; c < n; c++)
            reduced[c][k] = vector[c];
    }
    kernels->substitute(equations, by_set, reduced);
    exchange_kept(layout, by_set, reduced, true);
    free(reduced);
    return true;
}

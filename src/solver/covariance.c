#include "solver/covariance.h"

#include "solver/internal.h"
#include "solver/linear/schur.h"

struct covariance {
    const equations *equations;
    double *reduced;  /* S^-1 */
    double *coupling; /* scratch: one block's Z over all columns */
};

covariance *covariance_create(solver *solver, arena *arena)
{
    equations *equations = &solver->equations;
    layout_load_state(&equations->layout, equations->state);
    equations->is_linearized = false;
    equations->curvature_floor = 1; /* so that both backends weight alike */
    while (equations_sharpen(equations)) {
    }
    double decrement = 0;
    /* With very many residuals, rounding in S can exceed the negligible damping. */
    if (!equations_solve(equations, NEGLIGIBLE_DAMPING, &decrement) &&
        !equations_solve(equations, 10 * NEGLIGIBLE_DAMPING, &decrement))
        return NULL;
    const size_t n = equations->layout.column_count;
    covariance *out = NEW(arena, covariance, 1);
    double *reduced = NEW(arena, double, n *n),
           *coupling = NEW(arena, double, n *ELIMINATED_SIZE_LIMIT);
    if (arena->failed) return NULL;
    for (size_t c = 0; c < n; c++) {
        reduced[c * n + c] = !equations->held[c];
        equations->cholesky->solve(&equations->factor, reduced + c * n, reduced + c * n);
    }
    *out = (covariance){equations, reduced, coupling};
    return out;
}

bool covariance_covers(const covariance *covariance, block_ref block)
{
    const layout *layout = &covariance->equations->layout;
    return layout->kept[layout_place(layout, block) - KEPT].width > 0;
}

static int column_of(const layout *layout, block_ref block, int coordinate)
{
    const block_set *set = &layout->problem->sets[block.set];
    const uint32_t place = layout_place(layout, block);
    if (!(place & KEPT) || layout->kept[place - KEPT].width == 0 ||
        set_is_fixed(set, block.index, coordinate))
        return NO_COLUMN;
    int column = (int)layout->kept[place - KEPT].first_column;
    for (int k = 0; k < coordinate; k++)
        column += !set_is_fixed(set, block.index, k);
    return column;
}

double covariance_between(const covariance *covariance, block_ref a, int i, block_ref b, int j)
{
    const layout *layout = &covariance->equations->layout;
    const int row = column_of(layout, a, i), column = column_of(layout, b, j);
    return row == NO_COLUMN || column == NO_COLUMN
               ? 0
               : covariance->reduced[(size_t)row * layout->column_count + column];
}

bool covariance_is_undetermined(const covariance *covariance, block_ref block, int coordinate)
{
    const equations *equations = covariance->equations;
    const int column = column_of(&equations->layout, block, coordinate);
    /* Along a free direction it is the damping alone that limits the variance. */
    return column != NO_COLUMN &&
           covariance_between(covariance, block, coordinate, block, coordinate) *
                   equations->damping[column] >
               1e-3;
}

bool covariance_is_at_bound(const covariance *covariance, block_ref block, int coordinate)
{
    const int column = column_of(&covariance->equations->layout, block, coordinate);
    return column != NO_COLUMN && covariance->equations->held[column];
}

enum { SIZE = ELIMINATED_SIZE_LIMIT };

/* middle += Z' S^-1 Z */
static void add_coupling(const covariance *covariance, uint32_t block, double middle[SIZE][SIZE])
{
    const equations *equations = covariance->equations;
    const layout *layout = &equations->layout;
    const size_t n = layout->column_count;
    double(*z)[SIZE] = (double(*)[SIZE])covariance->coupling;
    memset(z, 0, n * sizeof *z);
    for (uint32_t link = layout->link_begin[block]; link < layout->link_begin[block + 1]; link++) {
        const station *station = &layout->stations[layout->link_station[link]];
        for (uint32_t c = 0; c < station->width; c++)
            for (int k = 0; k < layout->eliminated_size; k++)
                z[station->columns[c]][k] +=
                    equations->schur->link_entry(equations, link, (int)c, k);
    }
    for (size_t row = 0; row < n; row++) {
        if (dot3(z[row], z[row]) + dot3(z[row] + 3, z[row] + 3) == 0) continue;
        double product[SIZE] = {0};
        for (size_t c = 0; c < n; c++)
            for (int k = 0; k < SIZE; k++)
                product[k] += covariance->reduced[row * n + c] * z[c][k];
        for (int i = 0; i < SIZE; i++)
            for (int k = 0; k < SIZE; k++)
                middle[i][k] += z[row][i] * product[k];
    }
}

/* L^-T (I + Z' S^-1 Z) L^-1 */
static void of_eliminated(const covariance *covariance, uint32_t block, int tangent, double *out)
{
    const layout *layout = &covariance->equations->layout;
    const int size = layout->eliminated_size;
    double middle[SIZE][SIZE] = {0};
    for (int i = 0; i < size; i++)
        middle[i][i] = 1;
    add_coupling(covariance, block, middle);
    const double *inverse =
        covariance->equations->block_records + (size_t)block * block_record_size(size);
    for (int entry = 0; entry < tangent * tangent; entry++) {
        const int i = entry / tangent, j = entry % tangent;
        out[entry] = 0;
        for (int k = i; k < size; k++)
            for (int l = j; l < size; l++)
                out[entry] += inverse[triangle(k) + i] * middle[k][l] * inverse[triangle(l) + j];
    }
}

void covariance_of_block(const covariance *covariance, block_ref block, double *out)
{
    const layout *layout = &covariance->equations->layout;
    const int tangent = set_tangent_size(&layout->problem->sets[block.set]);
    const uint32_t place = layout_place(layout, block);
    if (!(place & KEPT)) of_eliminated(covariance, place, tangent, out);
    for (int entry = 0; place & KEPT && entry < tangent * tangent; entry++)
        out[entry] = covariance_between(covariance, block, entry / tangent, block, entry % tangent);
}

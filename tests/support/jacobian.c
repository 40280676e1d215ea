#include "support/jacobian.h"

enum { BLOCKS = 10, COLUMNS = 64, ROWS = 6 };

/* Column 0 is the residual. */
typedef struct rows {
    double at[COLUMNS][ROWS];
} rows;

typedef struct factor {
    const factor_kind *kind;
    const void *context;
    test_block blocks[BLOCKS];
    int count, columns;
    bool has_own;
    const double *data;
} factor;

static int tangent(const test_block *block)
{
    return manifold_tangent_size(block->manifold, block->size);
}

static rows on_duals(const factor *f)
{
    dual_store store = {0};
    dual_store_reset(&store, f->columns);
    rayfit_dual duals[BLOCKS][16], residuals[ROWS];
    const rayfit_dual *pointers[BLOCKS];
    for (int b = 0, first = 0; b < f->count; first += tangent(&f->blocks[b++])) {
        manifold_seed(f->blocks[b].manifold, f->blocks[b].size, f->blocks[b].values, &store, first,
                      duals[b]);
        pointers[b] = duals[b];
    }
    f->kind->on_duals(f->context, pointers, f->data, residuals);
    rows out = {0};
    for (int r = 0; r < f->kind->residuals; r++) {
        out.at[0][r] = residuals[r].value;
        for (int c = 0; c < f->columns; c++)
            out.at[1 + c][r] = residuals[r].partials->slope[c];
    }
    arena_release(&store.memory);
    return out;
}

static rows in_lanes(const factor *f, isa set)
{
    lanes own[16], data[16], local[COLUMNS * ROWS] = {0};
    block_view views[BLOCKS];
    for (int b = 0; b < f->count; b++)
        views[b] = (block_view){f->blocks[b].values, f->blocks[b].manifold};
    for (int i = 0; i < 16; i++) {
        own[i] = splat(f->blocks[0].values[i]);
        data[i] = splat(i < f->kind->data_size ? f->data[i] : 0);
    }
    f->kind->in_lanes[set](
        &(lane_call){f->context, views + f->has_own, own, data, 1, true, local, ROWS});
    column_recipe recipes[COLUMNS];
    for (int c = 0; c < f->columns; c++)
        recipes[c] = (column_recipe){c, 1, {1}};
    if (f->kind->chain) f->kind->chain(f->context, views, recipes);
    rows out = {0};
    for (int r = 0; r < f->kind->residuals; r++) {
        out.at[0][r] = local[r][3];
        for (int c = 0; c < f->columns; c++)
            for (int k = 0; k < recipes[c].count; k++)
                out.at[1 + c][r] +=
                    recipes[c].weights[k] * local[(1 + recipes[c].first + k) * ROWS + r][3];
    }
    return out;
}

static rows by_differences(const factor *f)
{
    const double h = 1e-6;
    rows out = on_duals(f);
    for (int b = 0, column = 1; b < f->count; b++) {
        const test_block *block = &f->blocks[b];
        for (int k = 0; k < tangent(block); k++, column++) {
            factor moved = *f;
            rows ends[2];
            for (int side = 0; side < 2; side++) {
                double step[16] = {0};
                step[k] = side ? h : -h;
                manifold_retract(block->manifold, block->size, block->values, step,
                                 moved.blocks[b].values);
                ends[side] = on_duals(&moved);
            }
            for (int r = 0; r < ROWS; r++)
                out.at[column][r] = (ends[1].at[0][r] - ends[0].at[0][r]) / (2 * h);
        }
    }
    return out;
}

static void assert_same_rows(const factor *f, const rows *actual, const rows *expected,
                             double tolerance)
{
    for (int c = 0; c <= f->columns; c++)
        for (int r = 0; r < f->kind->residuals; r++)
            assert_near(actual->at[c][r], expected->at[c][r],
                        tolerance * (1 + fabs(expected->at[c][r])));
}

void check_jacobian(const factor_kind *kind, const void *context, const test_block *blocks,
                    int count, bool has_own, const double *data)
{
    factor f = {kind, context, .count = count, .has_own = has_own, .data = data};
    for (int b = 0; b < count; b++) {
        f.blocks[b] = blocks[b];
        f.columns += tangent(&blocks[b]);
    }
    const rows dynamic = on_duals(&f), differences = by_differences(&f);
    /* Central differences of pixels near 1000 lose about 1e-13 / 1e-6 to rounding. */
    assert_same_rows(&f, &dynamic, &differences, 2e-6);
    for (isa set = ISA_PORTABLE; kind->in_lanes[ISA_PORTABLE] && set <= isa_fastest(); set++) {
        const rows fixed = in_lanes(&f, set);
        assert_same_rows(&f, &fixed, &differences, 2e-6);
        assert_same_rows(&f, &fixed, &dynamic, 1e-9);
    }
}

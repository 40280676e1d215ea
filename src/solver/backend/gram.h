/* J'J and J'r from columns of lanes, without J ever leaving the L1 cache. */
#pragma once

#include "solver/layout/layout.h"

KERNEL void add_three(double *to, lanes sums)
{
    to[0] += sums[0];
    to[1] += sums[1];
    to[2] += sums[2];
}

/* Nine accumulators from six loads keep both multipliers busy. */
KERNEL void gram_tile(const lanes *const *columns, int i, int j, int rows, double *gram)
{
    lanes sum[GRAM_TILE][GRAM_TILE] = {0};
    for (int row = 0; row < rows; row++) {
        const lanes across[GRAM_TILE] = {columns[j][row], columns[j + 1][row], columns[j + 2][row]};
        UNROLL
        for (int a = 0; a < GRAM_TILE; a++) {
            const lanes down = columns[i + a][row];
            UNROLL
            for (int b = 0; b < GRAM_TILE; b++)
                sum[a][b] += down * across[b];
        }
    }
    UNROLL
    for (int a = 0; a < GRAM_TILE; a++)
        add_three(gram + triangle(i + a) + j,
                  lanes_sum4(sum[a][0], sum[a][1], sum[a][2], sum[a][2]));
}

/* A tile on the diagonal has only six entries, so it takes the gradient's three as well. */
KERNEL void gram_diagonal_tile(const lanes *const *columns, const lanes *residual, int i, int rows,
                               gram_record out)
{
    lanes aa = {0}, ba = {0}, bb = {0}, ca = {0}, cb = {0}, cc = {0}, ar = {0}, br = {0}, cr = {0};
    for (int row = 0; row < rows; row++) {
        const lanes a = columns[i][row], b = columns[i + 1][row], c = columns[i + 2][row];
        aa += a * a;
        ba += b * a;
        bb += b * b;
        ca += c * a;
        cb += c * b;
        cc += c * c;
        ar += a * residual[row];
        br += b * residual[row];
        cr += c * residual[row];
    }
    const lanes top = lanes_sum4(aa, ba, bb, bb);
    out.gram[triangle(i) + i] += top[0];
    out.gram[triangle(i + 1) + i] += top[1];
    out.gram[triangle(i + 1) + i + 1] += top[2];
    add_three(out.gram + triangle(i + 2) + i, lanes_sum4(ca, cb, cc, cc));
    add_three(out.gradient + i, lanes_sum4(ar, br, cr, cr));
}

/* `columns` is padded with zero columns to a multiple of GRAM_TILE. */
SEPARATE_KERNEL void gram_add(const lanes *const *columns, int count, const lanes *residual,
                              int rows, gram_record out)
{
    for (int i = 0; i < count; i += GRAM_TILE) {
        for (int j = 0; j < i; j += GRAM_TILE)
            gram_tile(columns, i, j, rows, out.gram);
        gram_diagonal_tile(columns, residual, i, rows, out);
    }
}

KERNEL double recipe_apply(const column_recipe *recipe, const double *local)
{
    double sum = 0;
    for (int k = 0; k < recipe->count; k++)
        sum += recipe->weights[k] * local[recipe->first + k];
    return sum;
}

/* to = the recipe's sum of the rows of `from`, for the first `count` entries at least. */
KERNEL void mix_rows(const column_recipe *recipe, const double *from, int stride, int count,
                     double *to)
{
    for (int c = 0; c < count; c += LANES) {
        lanes sum = {0};
        for (int k = 0; k < recipe->count; k++)
            sum += recipe->weights[k] * *(const lanes *)(from + (recipe->first + k) * stride + c);
        *(lanes *)(to + c) = sum;
    }
}

/* out = A' local A, where A's columns are the recipes that `group` picks. */
static void gram_apply_chain(gram_record local, int local_count, const column_recipe *recipes,
                             const group *group, double *scratch, gram_record out)
{
    const int count = group->column_count, stride = ROUND_UP(MAX(count, local_count), LANES);
    double *square = scratch, *half = square + local_count * stride,
           *row = half + local_count * stride;
    for (int i = 0; i < local_count; i++)
        for (int j = 0; j <= i; j++)
            square[i * stride + j] = square[j * stride + i] = local.gram[triangle(i) + j];
    static const column_recipe nothing = {0};
    for (int i = 0; i < count; i++) {
        const column_recipe *recipe =
            group->columns[i] == NO_COLUMN ? &nothing : &recipes[group->columns[i]];
        mix_rows(recipe, square, stride, local_count, row);
        for (int c = 0; c < local_count; c++)
            half[c * stride + i] = row[c];
        out.gradient[i] = recipe_apply(recipe, local.gradient);
    }
    for (int i = 0; i < count; i++) {
        mix_rows(group->columns[i] == NO_COLUMN ? &nothing : &recipes[group->columns[i]], half,
                 stride, i + 1, row);
        memcpy(out.gram + triangle(i), row, (i + 1) * sizeof *row);
    }
}

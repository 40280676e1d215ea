#include "factors/pose_chain.h"

int chain_block_count(const pose_chain *chain)
{
    int count = 0;
    for (int i = 0; i < chain->count; i++)
        count += !chain->links[i].constant;
    return count;
}

block_shape chain_expects(const pose_chain *chain, int position)
{
    for (const chain_link *link = chain->links; link < chain->links + chain->count; link++)
        if (!link->constant && position-- == 0)
            return link->as_vectors ? (block_shape){MANIFOLD_VECTOR, TWIST_SIZE}
                                    : (block_shape){MANIFOLD_POSE_LEFT, POSE_SIZE, true};
    return (block_shape){0};
}

static pose link_pose(const chain_link *link, const block_view *block)
{
    const pose value = link->constant     ? *link->constant
                       : link->as_vectors ? pose_from_vectors(block->values, block->values + 3)
                                          : pose_load(block->values);
    return link->inverted ? pose_inverse(value) : value;
}

pose chain_product(const pose_chain *chain, const block_view *blocks)
{
    pose product = POSE_IDENTITY;
    for (int i = 0; i < chain->count; i++) {
        const pose factor = link_pose(&chain->links[i], blocks);
        product = i ? pose_multiply(product, factor) : factor;
        blocks += !chain->links[i].constant;
    }
    return product;
}

/* Turns the columns of a right twist into those of the rotation vector and the translation. */
static void through_vectors(const double *values, double columns[TWIST_SIZE][TWIST_SIZE])
{
    double q[4], mixes[2][9], twist[TWIST_SIZE][TWIST_SIZE];
    rotation_left_jacobian(values, mixes[0]); /* the transpose of the right one */
    rotation_exp(values, q);
    rotation_to_matrix(q, mixes[1]);
    memcpy(twist, columns, sizeof twist);
    for (int k = 0; k < TWIST_SIZE; k++) {
        const double *mix = mixes[k / 3] + 3 * (k % 3);
        const int first = k - k % 3;
        for (int i = 0; i < TWIST_SIZE; i++)
            columns[k][i] = mix[0] * twist[first][i] + mix[1] * twist[first + 1][i] +
                            mix[2] * twist[first + 2][i];
    }
}

/* A twist inserted after the prefix A of the product is the left twist Ad(A) of the whole.
 * Inverting a block negates its twist and moves it to the block's other side. */
void chain_recipes(const pose_chain *chain, const block_view *blocks, int first,
                   column_recipe *recipes)
{
    pose after = POSE_IDENTITY;
    for (const chain_link *link = chain->links; link < chain->links + chain->count; link++) {
        const pose before = after;
        after = pose_multiply(before, link_pose(link, blocks));
        if (link->constant) continue;
        double columns[TWIST_SIZE][TWIST_SIZE];
        pose_adjoint((blocks->manifold == MANIFOLD_POSE_LEFT) != link->inverted ? &before : &after,
                     columns);
        if (link->as_vectors) through_vectors(blocks->values, columns);
        for (int k = 0; k < TWIST_SIZE; k++, recipes++) {
            *recipes = (column_recipe){.first = first, .count = TWIST_SIZE};
            for (int i = 0; i < TWIST_SIZE; i++)
                recipes->weights[i] = link->inverted ? -columns[k][i] : columns[k][i];
        }
        blocks++;
    }
}

/* The series keeps the derivative finite at no rotation. */
static void pose_of_vectors(const rayfit_dual vectors[TWIST_SIZE], rayfit_dual out[POSE_SIZE])
{
    rayfit_dual squared = rayfit_constant(0);
    for (int i = 0; i < 3; i++)
        squared = rayfit_add(squared, rayfit_mul(vectors[i], vectors[i]));
    const double s = squared.value, angle = sqrt(s), cosine = cos(angle / 2);
    const double gain = s < 1e-5 ? 0.5 - s / 48 + s * s / 3840 : sin(angle / 2) / angle;
    const double gain_slope = s < 1e-5 ? -1.0 / 48 + s / 1920 : (cosine / 2 - gain) / (2 * s);
    const rayfit_dual scale = rayfit_apply(gain, gain_slope, squared, 0, rayfit_constant(0));
    out[3] = rayfit_apply(cosine, -gain / 4, squared, 0, rayfit_constant(0));
    for (int i = 0; i < 3; i++) {
        out[i] = rayfit_mul(scale, vectors[i]);
        out[4 + i] = vectors[3 + i];
    }
}

void chain_apply(const pose_chain *chain, const rayfit_dual *const *blocks, rayfit_dual point[3])
{
    blocks += chain_block_count(chain);
    for (int i = chain->count - 1; i >= 0; i--) {
        const chain_link *link = &chain->links[i];
        rayfit_dual made[POSE_SIZE];
        const rayfit_dual *values = link->constant ? NULL : *--blocks;
        if (values && link->as_vectors) pose_of_vectors(values, made);
        for (int k = 0; link->constant && k < POSE_SIZE; k++)
            made[k] = rayfit_constant(k < 4 ? link->constant->rotation[k]
                                            : link->constant->translation[k - 4]);
        (link->inverted ? rayfit_transform_inverse : rayfit_transform)(
            values && !link->as_vectors ? values : made, point, point);
    }
}

column_recipe *direct_recipes(int first, int count, column_recipe *recipes)
{
    for (int i = 0; i < count; i++)
        *recipes++ = (column_recipe){first + i, 1, {1}};
    return recipes;
}

#include "factors/pose_chain.h"

int chain_block_count(const pose_chain *chain)
{
    int count = 0;
    for (int i = 0; i < chain->count; i++)
        count += !chain->links[i].constant;
    return count;
}

static pose link_pose(const chain_link *link, const block_view *block)
{
    const pose value = link->constant ? *link->constant : pose_load(block->values);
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
        for (int k = 0; k < TWIST_SIZE; k++, recipes++) {
            *recipes = (column_recipe){.first = first, .count = TWIST_SIZE};
            for (int i = 0; i < TWIST_SIZE; i++)
                recipes->weights[i] = link->inverted ? -columns[k][i] : columns[k][i];
        }
        blocks++;
    }
}

void chain_apply(const pose_chain *chain, const rayfit_dual *const *blocks, rayfit_dual point[3])
{
    blocks += chain_block_count(chain);
    for (int i = chain->count - 1; i >= 0; i--) {
        const chain_link *link = &chain->links[i];
        rayfit_dual constant[POSE_SIZE];
        for (int k = 0; link->constant && k < POSE_SIZE; k++)
            constant[k] = rayfit_constant(k < 4 ? link->constant->rotation[k]
                                                : link->constant->translation[k - 4]);
        (link->inverted ? rayfit_transform_inverse
                        : rayfit_transform)(link->constant ? constant : *--blocks, point, point);
    }
}

column_recipe *direct_recipes(int first, int count, column_recipe *recipes)
{
    for (int i = 0; i < count; i++)
        *recipes++ = (column_recipe){first + i, 1, {1}};
    return recipes;
}

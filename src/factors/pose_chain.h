/* cam_from_target as a product of poses, each a block or a constant, and each perhaps inverted. */
#pragma once

#include "solver/kind.h"

enum { CHAIN_LIMIT = 6 };

typedef struct chain_link {
    const pose *constant; /* NULL takes the batch's next block */
    bool inverted;
    bool as_vectors; /* the block is a rotation vector and a translation, which can have bounds */
} chain_link;

typedef struct pose_chain {
    int count;
    chain_link links[CHAIN_LIMIT];
} pose_chain;

int chain_block_count(const pose_chain *chain);
block_shape chain_expects(const pose_chain *chain, int position);
pose chain_product(const pose_chain *chain, const block_view *blocks);

/* How each block's tangent moves the product's left twist, whose columns start at `first`. */
void chain_recipes(const pose_chain *chain, const block_view *blocks, int first,
                   column_recipe *recipes);

/* Maps `point` through the chain. */
void chain_apply(const pose_chain *chain, const rayfit_dual *const *blocks, rayfit_dual point[3]);

/* Recipes that pass `count` local columns through. Returns the end of what it wrote. */
column_recipe *direct_recipes(int first, int count, column_recipe *recipes);

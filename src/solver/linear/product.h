/* Products with Z and S, whichever way they are held. */
#pragma once

#include "solver/linear/equations.h"

/* Sets the vector x of the kept blocks that the next function multiplies by. */
void product_begin(equations *equations, const double *x);

/* Z' x for a chunk's blocks, into the worker's `block_products`, block_product_stride() apart. */
void multiply_by_links(equations *equations, const chunk *chunk, worker *worker);

/* out = S x, over all ranks. */
void multiply_by_reduced(equations *equations, const double *x, double *out);

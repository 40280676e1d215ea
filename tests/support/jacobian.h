/* A factor's derivatives on both backends, against finite differences. */
#pragma once

#include "solver/kind.h"
#include "support/check.h"

typedef struct test_block {
    manifold manifold;
    int size;
    double values[16];
} test_block;

/* With `has_own`, the first block is the factor's own. */
void check_jacobian(const factor_kind *kind, const void *context, const test_block *blocks,
                    int count, bool has_own, const double *data);

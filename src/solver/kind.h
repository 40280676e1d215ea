/* What the solver needs from a kind of factor. A kind gives its residual for either backend or
 * for both; the solver does the weighting and everything after it. */
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "solver/problem.h"

/* A pack is LANES factors. One call covers few enough for its rows to stay in the L1 cache. */
enum { CALL_PACKS = 16 };

typedef struct block_view {
    const double *values;
    manifold manifold;
} block_view;

/* `rows` holds columns `stride` apart: the residual, then the derivatives along the own block's
 * tangent, then the local columns. Residual i of pack p is entry p * residuals + i of a column.
 * The local columns are the shared blocks' tangents in order, unless the kind has a `chain`. */
typedef struct lane_call {
    const void *context;
    const block_view *blocks;
    const lanes *own; /* each pack's own block */
    const lanes *data;
    int packs;
    bool derivatives;
    lanes *rows;
    size_t stride;
} lane_call;

typedef void lane_residual(const lane_call *call);

/* A tangent coordinate's column as a weighted sum of consecutive local columns. */
typedef struct column_recipe {
    int first, count;
    double weights[TWIST_SIZE];
} column_recipe;

/* The own block, if any, comes first in `blocks`. */
typedef void dual_residual(const void *context, const rayfit_dual *const *blocks,
                           const double *data, rayfit_dual *residuals);

typedef struct block_shape {
    manifold manifold;
    int size;      /* 0 where the kind takes no block */
    bool any_pose; /* whichever way it is perturbed */
} block_shape;

enum { OWN_BLOCK = -1 };

typedef struct factor_kind {
    const char *name;
    int residuals;
    int data_size;

    /* The block expected at `position`, or as OWN_BLOCK. NULL accepts any. */
    block_shape (*expects)(const void *context, int position);

    lane_residual *in_lanes[ISA_COUNT]; /* the static backend */
    dual_residual *on_duals;            /* the dynamic backend */

    /* For static kinds without own blocks. However long a chain of poses is, the kernel needs only
     * six local columns, for the twist of the product. This writes a recipe for each shared tangent
     * coordinate, which the solver applies once to the batch's Gram matrix. Returns the number of
     * local columns, at most six more than the tangent coordinates. */
    int (*chain)(const void *context, const block_view *blocks, column_recipe *recipes);
} factor_kind;

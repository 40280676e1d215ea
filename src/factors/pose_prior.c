#include "factors/pose_prior.h"

static block_shape prior_expects(const void *context, int position)
{
    (void)context;
    return (block_shape){MANIFOLD_POSE_LEFT, position == 0 ? POSE_SIZE : 0, true};
}

static void prior_duals(const void *context, const rayfit_dual *const *blocks, const double *data,
                        rayfit_dual *residuals)
{
    (void)data;
    const pose_prior *self = context;
    for (int i = 0; i < 3; i++) {
        residuals[i] = rayfit_scale(2 * self->per_radian, blocks[0][i]);
        residuals[3 + i] = rayfit_scale(self->per_metre, blocks[0][4 + i]);
    }
}

const factor_kind pose_prior_factor = {"pose prior", TWIST_SIZE, 0, prior_expects,
                                       .on_duals = prior_duals};

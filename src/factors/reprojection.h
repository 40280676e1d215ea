/* Reprojection error in pixels: the projected point minus the observed one. */
#pragma once

#include "camera/lens.h"
#include "factors/bend.h"
#include "factors/pose_chain.h"

typedef struct reprojection {
    lens_type lens;
    pose_chain chain;
    bend_frame bend; /* for bent corners */
} reprojection;

/* A known point on a target. Blocks: the lens, then the chain's poses. Data: X Y Z u v. */
extern const factor_kind corner_reprojection;

/* The same on a bent board, whose bend is one more block after those. */
extern const factor_kind bent_corner_reprojection;

/* A point that is the factor's own block. Blocks: the lens, then cam_from_world, or sensor_from_rig
 * and rig_from_world. The poses are perturbed on the left. Data: u v. */
extern const factor_kind point_reprojection;

/* The same with the residual multiplied by [a 0; b c]. Data: u v a b c. */
extern const factor_kind whitened_reprojection;

/* A panorama's left and right edges meet. */
static inline double seam_jump(lens_type lens, const double *params, double error_u)
{
    return lens_describe(lens)->projection == SPHERICAL ? params[0] * round(error_u / params[0])
                                                        : 0;
}

ISA_DECLARE(lane_residual, corner_lanes);
ISA_DECLARE(lane_residual, bent_corner_lanes);
ISA_DECLARE(lane_residual, point_lanes);
ISA_DECLARE(lane_residual, whitened_lanes);

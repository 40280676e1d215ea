/* Reprojection error in pixels: the projected point minus the observed one. */
#pragma once

#include "camera/lens.h"
#include "factors/pose_chain.h"

typedef struct reprojection {
    lens_type lens;
    pose_chain chain;
} reprojection;

/* A known point on a target. Blocks: the lens, then the chain's poses. Data: X Y Z u v. */
extern const factor_kind corner_reprojection;

/* A point that is the factor's own block. Blocks: the lens, then cam_from_world, perturbed on the
 * left and the chain's only link. Data: u v. */
extern const factor_kind point_reprojection;

ISA_DECLARE(lane_residual, corner_lanes);
ISA_DECLARE(lane_residual, point_lanes);

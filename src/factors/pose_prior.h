/* Pulls a small pose toward the identity. */
#pragma once

#include "solver/kind.h"

typedef struct pose_prior {
    double per_radian, per_metre;
} pose_prior;

/* One block, a pose. The residual is twice its quaternion's vector part, which is its rotation
 * vector up to third order, then its translation. */
extern const factor_kind pose_prior_factor;

/* The rig's predictions against its observations. */
#pragma once

#include "factors/stripe.h"
#include "model/rig.h"

/* A pixel for each of the board's corners, kept or not; NaN for one behind a perspective camera. */
void project_board(const rig *rig, const board *board, const pose *cam_from_target,
                   double (*pixels)[2]);

static inline double pixel_distance(const double a[2], const double b[2])
{
    return sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]));
}

/* The sigma of one pixel coordinate, from the median residual, so that outliers do not count. */
double corner_noise(const rig *rig, arena *scratch);

stripe_scene stripe_scene_of(const rig *rig, uint32_t number);

/* The sigma of a normal distribution over the median of its absolute values. */
#define SIGMAS_PER_MEDIAN 1.4826

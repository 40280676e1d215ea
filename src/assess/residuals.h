/* The rig's predictions against its observations. */
#pragma once

#include "assess/outliers.h"
#include "factors/stripe.h"
#include "model/rig.h"

/* Shares of the image's diagonal. */
#define POOR_RMS 0.002
#define USELESS_RMS 0.01

/* The error of what has no pixel. */
#define FAR_OFF_PX 1e9

/* A pixel for each of the board's corners, kept or not; NaN for one behind a perspective camera. */
void project_board(const rig *rig, const board *board, const pose *cam_from_target,
                   double (*pixels)[2]);

/* How far off each of them is. */
void board_errors(const rig *rig, const board *board, const pose *cam_from_target, double *errors);

static inline double pixel_distance(const double a[2], const double b[2])
{
    return sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]));
}

/* The sigma of one pixel coordinate, from the median residual, so that outliers do not count. */
double corner_noise(const rig *rig, arena *scratch);

stripe_scene stripe_scene_of(const rig *rig, uint32_t number);

/* Where each of the stripe's rays meets the board, in the board's frame; NaN if it misses. This and
 * the next fail by `arena->failed`. */
typedef double board_point[3];
board_point *stripe_hits(const rig *rig, uint32_t number, arena *arena);
stripe_point *stripe_points_of(const rig *rig, uint32_t number, arena *arena);

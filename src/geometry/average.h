/* Summaries of many estimates of one thing. */
#pragma once

#include "lie/pose.h"

/* The mean of the poses that agree with the most central one, so that a few flipped estimates do
 * no harm. `scratch` holds `count` values. */
pose pose_average(const pose *poses, size_t count, double *scratch);

/* The total least-squares plane n . P + d = 0 through points. A zeroed one has none. */
typedef struct plane_fit {
    double weight, sum[3], products[9];
} plane_fit;

void plane_fit_add(plane_fit *fit, const double point[3], double weight);

/* Gives d <= 0, and the RMS extent of the points along their three principal axes, ascending. */
void plane_fit_solve(const plane_fit *fit, double normal[3], double *distance, double extents[3]);

/* The distortion of a lens from flat boards, before its focal length is known.
 *
 * Under the division model a centred pixel (u, v) at radius r has the ray (u, v, 1 + lambda r^2),
 * which may point past 90 degrees. Radial distortion keeps a pixel's direction, and that alone
 * gives a homography's first two rows (Tsai, 1987). Its third row and lambda are then linear. */
#pragma once

#include "geometry/homography.h"

/* A zeroed one has no views. */
typedef struct division_system {
    double weight, target;
} division_system;

/* Each ray is a centred pixel with z = 1. A view that says nothing about lambda is passed over. */
void division_add(division_system *system, const plane_match *matches, int count);

double division_solve(const division_system *system);

/* Focal lengths and principal point from homographies (Zhang, 2000), without skew.
 * Each view says that K^-1 h1 and K^-1 h2 are orthogonal and of equal length. */
#pragma once

#include "base/common.h"

/* A zeroed one has no views. Pixels should be centred and scaled to about unit size. */
typedef struct zhang_system {
    double normal[25]; /* over B11 B22 B13 B23 B33 of B = K^-T K^-1 */
} zhang_system;

void zhang_add(zhang_system *system, const double h[9]);

/* fx fy cx cy. Both are false if the views give no real camera. */
bool zhang_solve(const zhang_system *system, double k[4]);

/* With square pixels and the principal point at the origin, which fewer views determine. */
bool zhang_solve_centred(const zhang_system *system, double k[4]);

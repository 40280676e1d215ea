/* Whether a lens gives each pixel of its image exactly one ray. */
#pragma once

#include "camera/lens.h"

/* The radius about the principal point within which it does, or INFINITY if that is the whole
 * image. A fisheye's picture is taken to end at 90 degrees, unless something was seen further out
 * than that, at `seen_radius_px`. */
double lens_valid_radius(lens_type lens, const double *params, int width, int height,
                         double seen_radius_px);

/* Where a fisheye's picture is taken to end; INFINITY for other lenses. */
double lens_picture_radius(lens_type lens, const double *params, double seen_radius_px);

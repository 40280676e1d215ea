/* How far a laser stripe's pixel is from the line where the laser's plane cuts the board. */
#pragma once

#include "camera/lens.h"
#include "factors/pose_chain.h"

typedef enum stripe_measure {
    STRIPE_PIXELS,  /* from the line, in the image without distortion; for perspective lenses */
    STRIPE_METRES,  /* from the plane, where the pixel's ray meets the board */
    STRIPE_RADIANS, /* the ray's angle from the line; a fisheye's weights turn that into pixels */
} stripe_measure;

typedef struct stripe {
    lens_type lens;
    pose_chain chain;
    stripe_measure measure;
} stripe;

typedef struct stripe_point {
    double pixel[2];
    double height; /* the board's Z there */
} stripe_point;

/* Blocks: the lens; the plane's normal and distance (n . P + d = 0 in the camera's frame); then the
 * chain's poses. Data: a stripe_point. The residual is NaN for a pixel with no ray, and in metres
 * also for a ray that misses the board's plane. */
extern const factor_kind stripe_factor;

ISA_DECLARE(lane_residual, stripe_lanes);

typedef struct stripe_scene {
    lens_type lens;
    const double *params, *normal, *distance;
    pose cam_from_target;
    double board_height;
} stripe_scene;

/* The residuals of plain arrays of points. STRIPE_PIXELS works for a fisheye too. */
void stripe_residuals(const stripe_scene *scene, stripe_measure measure, size_t count,
                      const stripe_point *points, double *out);

/* The normal of the plane through the camera's centre and the stripe, of unit length. */
void stripe_line(const stripe_scene *scene, double line[3]);

/* For each pixel, how many pixels across the stripe a radian is. */
void stripe_pixels_per_radian(const stripe_scene *scene, size_t count, const stripe_point *points,
                              double *out);

/* Projection through any lens model: in lanes, on dual numbers, and for plain arrays. */
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "camera/lens.h"

#include <rayfit/dual.h>

/* Each output is a column that holds u and v of the first pack, then of the second, and so on. */
typedef struct projection_job {
    const double *params;
    const lanes *points; /* x, y, z of each pack */
    int packs;
    lanes *pixels;
    lanes *by_params; /* a column for each parameter; NULL for no derivatives at all */
    lanes *by_point;  /* three columns */
    size_t column_stride;
} projection_job;

typedef void projection_kernel(lens_type lens, const projection_job *job);
ISA_DECLARE(projection_kernel, project_lanes);

/* A perspective lens gives rays with z = 1, and an equidistant one rays of unit length. A pixel
 * that no ray reaches gives NaN. */
typedef struct unprojection_job {
    const double *params;
    const lanes *pixels;    /* u, v of each pack */
    int packs;              /* at most PROJECTION_BATCH / LANES */
    lanes *rays;            /* x, y, z of each pack */
    lanes *by_pixel;        /* the ray's derivative along u, then along v, for each pack */
    lanes *pixel_by_params; /* as `by_params` above, at the ray */
    size_t column_stride;   /* at most one more than twice that limit on packs */
} unprojection_job;

typedef void unprojection_kernel(lens_type lens, const unprojection_job *job);
ISA_DECLARE(unprojection_kernel, unproject_lanes);

void lens_project_dual(lens_type lens, const rayfit_dual *params, const rayfit_dual point[3],
                       rayfit_dual pixel[2]);

/* Fastest on this many points at a time, or a multiple. */
enum { PROJECTION_BATCH = 64 };

void lens_project(lens_type lens, const double *params, size_t count, const double *points_xyz,
                  double *pixels_uv);

typedef struct pixel_slopes {
    double pixel[2];
    double by_params[LENS_SIZE_LIMIT][2];
    double by_twist[6][2]; /* of the camera's pose, on the left: a turn, then a shift */
} pixel_slopes;

void lens_project_slopes(lens_type lens, const double *params, size_t count,
                         const double *points_xyz, pixel_slopes *out);

/* `by_pixel` takes six values for each pixel, as in unprojection_job, or is NULL. */
void lens_unproject(lens_type lens, const double *params, size_t count, const double *pixels_uv,
                    double *rays_xyz, double *by_pixel);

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

typedef struct lens_kernels {
    void (*project)(lens_type lens, const projection_job *job);
} lens_kernels;

ISA_DECLARE(const lens_kernels, lens_kernels);

void lens_project_dual(lens_type lens, const rayfit_dual *params, const rayfit_dual point[3],
                       rayfit_dual pixel[2]);

/* Fastest on this many points at a time, or a multiple. */
enum { PROJECTION_BATCH = 64 };

void lens_project(lens_type lens, const double *params, size_t count, const double *points_xyz,
                  double *pixels_uv);

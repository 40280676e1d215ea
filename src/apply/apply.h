/* What the uses of a calibration share. */
#pragma once

#include "base/isa.h"
#include "lie/pose.h"
#include "model/image.h"
#include "model/options.h"

#include <rayfit/apply.h>

rayfit_status ideal_or_own(const rayfit_camera *camera, const rayfit_ideal *given,
                           rayfit_ideal *out, rayfit_error *error);

/* The camera that an input belongs to: that of the options, the only one, or the one of this name,
 * which may be NULL. */
rayfit_status camera_for_input(const rayfit_result *calibration, const rayfit_options *options,
                               const char *name, size_t *out, rayfit_error *error);

/* Rectified if the options say so. */
rayfit_status ideal_for_input(const rayfit_result *calibration, const rayfit_options *options,
                              size_t camera, rayfit_ideal *out, rayfit_error *error);

/* Where a pixel of the ideal photo comes from: the top left of four, and the others' share in
 * 256ths.
 */
typedef struct warp_row {
    uint32_t *places; /* y above x, or OUTSIDE */
    uint16_t *shares; /* likewise */
} warp_row;

#define OUTSIDE UINT32_MAX

typedef struct warp_geometry {
    const rayfit_camera *camera;
    double ray_from_pixel[9];
    double least_cosine; /* a ray further from the axis would be folded back into the photo */
} warp_geometry;

typedef struct warp_kernels {
    /* The row has room for a multiple of PROJECTION_BATCH. */
    void (*map_row)(const warp_geometry *geometry, int y, int width, warp_row out);
    void (*sample_row)(const image *photo, warp_row row, int width, uint8_t *out);
} warp_kernels;

ISA_DECLARE(const warp_kernels, warp_kernels);

/* As rayfit_warp_apply(), on that many threads. */
rayfit_status warp_photo(const rayfit_warp *warp, const rayfit_image *photo, int threads, void *out,
                         rayfit_error *error);

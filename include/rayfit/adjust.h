/** Bundle adjustment. */
#ifndef RAYFIT_ADJUST_H
#define RAYFIT_ADJUST_H

#include <rayfit/options.h>
#include <rayfit/result.h>

#include <stdint.h>

/** Cameras look along +z, with y down. Fill these arrays with your own memory, or have
 *  rayfit_reconstruction_read() make them. */
typedef struct rayfit_reconstruction {
    size_t camera_count, image_count, point_count, observation_count;
    rayfit_camera *cameras;
    uint32_t *image_camera; /**< images may share a camera */
    rayfit_pose *cam_from_world;
    double *points; /**< x y z each */
    uint32_t *observation_image, *observation_point;
    double *observation_pixel; /**< u v each */
} rayfit_reconstruction;

/** Reads a BAL file, plain or compressed with gzip, bzip2, xz or zstd. */
RAYFIT_API rayfit_status rayfit_reconstruction_read(const char *path, rayfit_reconstruction **out,
                                                    rayfit_error *error);

/** Replaces `path` atomically by a BAL file, compressed if it ends in .gz, .bz2, .xz or .zst.
 *  Every camera must have the model "bal". */
RAYFIT_API rayfit_status rayfit_reconstruction_write(const rayfit_reconstruction *reconstruction,
                                                     const char *path, rayfit_error *error);

/** Only for a reconstruction that the library made. */
RAYFIT_API void rayfit_reconstruction_destroy(rayfit_reconstruction *reconstruction);

/** Refines cameras, poses and points in place, and leaves them as they were if it fails.
 *  @return RAYFIT_OK, or RAYFIT_ERR_DATA for the verdict "failed"; both give a result. */
RAYFIT_API rayfit_status rayfit_adjust(rayfit_reconstruction *reconstruction,
                                       const rayfit_options *options, rayfit_result **out,
                                       rayfit_error *error);

#endif

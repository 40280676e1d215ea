/** A camera's lens and sensor. */
#ifndef RAYFIT_CAMERA_H
#define RAYFIT_CAMERA_H

#include <rayfit/status.h>

#include <stddef.h>

enum { RAYFIT_PARAMETER_LIMIT = 16 };

typedef struct rayfit_camera {
    const char *model; /**< such as "opencv5"; docs/lens-models.md lists them */
    int width, height; /**< in pixels; 0 where unknown */
    double params[RAYFIT_PARAMETER_LIMIT];
    int tilted; /**< a Scheimpflug sensor: the last two parameters are tilt_x and tilt_y */
} rayfit_camera;

/** The name of `params[index]`, or NULL past the model's last. */
RAYFIT_API const char *rayfit_camera_parameter_name(const rayfit_camera *camera, int index);

/** Projects `count` points (x y z each) in the camera's frame to pixels (u v each). A point that is
 *  not in front of a camera gives NaN, unless that is a fisheye. */
RAYFIT_API rayfit_status rayfit_camera_project(const rayfit_camera *camera, size_t count,
                                               const double *points, double *pixels,
                                               rayfit_error *error);

/** The reverse: a ray of unit length for each pixel. A pixel that no ray reaches, because the
 *  distortion folds back before it, gives NaN. */
RAYFIT_API rayfit_status rayfit_camera_unproject(const rayfit_camera *camera, size_t count,
                                                 const double *pixels, double *rays,
                                                 rayfit_error *error);

#endif

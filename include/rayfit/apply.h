/** Using a calibration: undistorting, rectifying, measuring with a laser, and comparing. */
#ifndef RAYFIT_APPLY_H
#define RAYFIT_APPLY_H

#include <rayfit/detect.h>

/** A pinhole camera at the place of a real one, and the turn between them. */
typedef struct rayfit_ideal {
    rayfit_camera camera;
    double ideal_from_cam[4]; /**< a quaternion */
} rayfit_ideal;

/** The camera's own size, focal length and principal point, with no turn. */
RAYFIT_API rayfit_status rayfit_ideal_of(const rayfit_camera *camera, rayfit_ideal *out,
                                         rayfit_error *error);

/** Two that see each point in the same row, or in the same column if the cameras stand one above
 * the other. `second_from_first` is the translation that remains between them. */
RAYFIT_API rayfit_status rayfit_rectify(const rayfit_camera_result *first,
                                        const rayfit_camera_result *second, rayfit_ideal out[2],
                                        double second_from_first[3], rayfit_error *error);

/** The ideal camera's pixel for each of the real one's (u v each), or NaN where there is none. Here
 *  and below, a NULL `ideal` is that of rayfit_ideal_of(), and `options` give "threads". */
RAYFIT_API rayfit_status rayfit_undistort_points(const rayfit_camera *camera,
                                                 const rayfit_ideal *ideal, size_t count,
                                                 const double *pixels, double *out,
                                                 const rayfit_options *options,
                                                 rayfit_error *error);

/** Takes the real camera's photos to the ideal one's. Several threads may apply one at once. */
typedef struct rayfit_warp rayfit_warp;

RAYFIT_API rayfit_status rayfit_warp_create(const rayfit_camera *camera, const rayfit_ideal *ideal,
                                            const rayfit_options *options, rayfit_warp **out,
                                            rayfit_error *error);
RAYFIT_API void rayfit_warp_destroy(rayfit_warp *warp);

/** `out` takes rows of the ideal camera's size with no padding, and the photo's channels and bits.
 *  What the camera does not see is black. */
RAYFIT_API rayfit_status rayfit_warp_apply(const rayfit_warp *warp, const rayfit_image *photo,
                                           void *out, rayfit_error *error);

/** Whether a job may replace this file. */
typedef rayfit_status (*rayfit_output_check)(void *context, const char *path);

/** Undistorts the photos of each folder, or single photos, into `folder`, which must exist: JPEG as
 *  JPEG, and the rest as PNG. Photos belong to the camera of the option "camera", the only one, or
 *  the one that their folder is named after, and several cameras get a folder each. The option
 *  "rectify" rectifies a pair. `check`, unless NULL, is asked about every file before any is
 * written. */
RAYFIT_API rayfit_status rayfit_undistort_photos(const rayfit_result *calibration,
                                                 const char *const *paths, size_t count,
                                                 const char *folder, const rayfit_options *options,
                                                 rayfit_output_check check, void *context,
                                                 size_t *written, rayfit_error *error);

/** The same for a table with the columns u and v, and any of camera, view and point. With the
 * option "laser", the pixels are a stripe's and give points, in the option "frame". `poses` has the
 * robot's pose for each view where that frame needs one, and may otherwise be NULL. */
RAYFIT_API rayfit_status rayfit_undistort_table(const rayfit_result *calibration, const char *path,
                                                const char *out_path, const rayfit_capture *poses,
                                                const rayfit_options *options, size_t *written,
                                                rayfit_error *error);

/** Where a stripe's pixels lie on the laser's plane (x y z each), or NaN. `frame` is "camera",
 * "rig", "gripper" or "base". `base_from_gripper` may be NULL unless the frame moves against the
 * camera. */
RAYFIT_API rayfit_status rayfit_laser_points(const rayfit_camera_result *camera,
                                             const rayfit_handeye_result *handeye,
                                             const char *frame,
                                             const rayfit_pose *base_from_gripper, size_t count,
                                             const double *pixels, double *points,
                                             rayfit_error *error);

/** How far apart two calibrations put the same ray, on the grid of a rayfit_projection_map. */
typedef struct rayfit_difference {
    double px[RAYFIT_MAP_ROWS][RAYFIT_MAP_COLUMNS]; /**< NaN where either has no ray */
    double median_px, worst_px;
    double turn_deg; /**< of the camera, which a pose would absorb, and which was taken out */
    double sigmas;   /**< the RMS over the two's own sigmas; NaN if neither has any */
    int has_drifted; /**< by more than those sigmas explain */
} rayfit_difference;

RAYFIT_API rayfit_status rayfit_compare(const rayfit_camera_result *first,
                                        const rayfit_camera_result *second, rayfit_difference *out,
                                        rayfit_error *error);

/** Compares all cameras, paired by name or order, or the one of the option "camera". `*out` is text
 * for a person or JSON, to be released with free(). */
RAYFIT_API rayfit_status rayfit_compare_report(const rayfit_result *first,
                                               const rayfit_result *second,
                                               const rayfit_options *options, int as_json,
                                               char **out, rayfit_error *error);

#endif

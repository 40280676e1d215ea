/** Calibration from views of a flat board. */
#ifndef RAYFIT_CALIBRATE_H
#define RAYFIT_CALIBRATE_H

#include <rayfit/options.h>
#include <rayfit/result.h>

/** What was observed. Cameras and views are known by name, in UTF-8. */
typedef struct rayfit_capture rayfit_capture;

/** An empty capture, or NULL without memory. */
RAYFIT_API rayfit_capture *rayfit_capture_create(void);
RAYFIT_API void rayfit_capture_destroy(rayfit_capture *capture);

/** Copies `count` corners: `board` has X Y Z of each, in metres, and `pixels` has u v. Here and
 *  below, `weights` multiply squared residuals, and NULL makes them all 1. */
RAYFIT_API rayfit_status rayfit_capture_add_corners(rayfit_capture *capture, const char *camera,
                                                    const char *view, size_t count,
                                                    const double *board, const double *pixels,
                                                    const double *weights, rayfit_error *error);

/** Copies `count` centres of a laser stripe on the board. */
RAYFIT_API rayfit_status rayfit_capture_add_stripe(rayfit_capture *capture, const char *camera,
                                                   const char *view, size_t count,
                                                   const double *pixels, const double *weights,
                                                   rayfit_error *error);

RAYFIT_API rayfit_status rayfit_capture_add_robot_pose(rayfit_capture *capture, const char *view,
                                                       const rayfit_pose *base_from_gripper,
                                                       rayfit_error *error);

/** What one camera saw in one view. It points into the capture, and holds until that changes. */
typedef struct rayfit_sighting {
    const char *camera, *view;
    size_t corner_count, stripe_count;
    const double *corners;  /**< X Y Z u v each */
    const uint32_t *points; /**< each corner's number on the board */
    const double *stripe;   /**< u v each */
} rayfit_sighting;

/** The sightings one by one. @return 0 past the last. */
RAYFIT_API int rayfit_capture_sighting(const rayfit_capture *capture, size_t index,
                                       rayfit_sighting *out);

/** Each adds the content of a file (docs/files.md). After a failure only some of it is added.
 *  Corners ending in .vnl need the option "target", and poses follow the "pose_" options. */
RAYFIT_API rayfit_status rayfit_capture_read_corners(rayfit_capture *capture, const char *path,
                                                     const rayfit_options *options,
                                                     rayfit_error *error);
RAYFIT_API rayfit_status rayfit_capture_read_stripes(rayfit_capture *capture, const char *path,
                                                     rayfit_error *error);
RAYFIT_API rayfit_status rayfit_capture_read_poses(rayfit_capture *capture, const char *path,
                                                   const rayfit_options *options,
                                                   rayfit_error *error);

/** Each replaces `path` atomically by a table. */
RAYFIT_API rayfit_status rayfit_capture_write_corners(const rayfit_capture *capture,
                                                      const char *path, rayfit_error *error);
RAYFIT_API rayfit_status rayfit_capture_write_stripes(const rayfit_capture *capture,
                                                      const char *path, rayfit_error *error);
RAYFIT_API rayfit_status rayfit_capture_write_poses(const rayfit_capture *capture, const char *path,
                                                    rayfit_error *error);

/** Runs the workflow that the capture calls for: one camera or several, with or without robot poses
 *  and stripes. The option "size" is needed unless the table gave sizes.
 *  @return RAYFIT_OK, or RAYFIT_ERR_DATA for the verdict "failed"; both give a result. */
RAYFIT_API rayfit_status rayfit_calibrate(const rayfit_capture *capture,
                                          const rayfit_options *options, rayfit_result **out,
                                          rayfit_error *error);

/** The same job stage by stage. */
typedef struct rayfit_calibration rayfit_calibration;

/** The stages in their order; NULL past the last. */
RAYFIT_API const char *rayfit_stage_name(int index);

/** `capture` must stay as it is while the calibration lives. `options` are copied. */
RAYFIT_API rayfit_status rayfit_calibration_create(const rayfit_capture *capture,
                                                   const rayfit_options *options,
                                                   rayfit_calibration **out, rayfit_error *error);
RAYFIT_API void rayfit_calibration_destroy(rayfit_calibration *calibration);

/** Before the first stage, takes starting values from an earlier result, matching cameras by name.
 *  With `camera`, only that one's lens is taken, from the result's only camera if it has just one.
 *  Starting values are neither priors nor fixed; the option "fix" holds them. */
RAYFIT_API rayfit_status rayfit_calibration_start_from(rayfit_calibration *calibration,
                                                       const rayfit_result *start,
                                                       const char *camera, rayfit_error *error);

/** The stage that rayfit_calibration_step() would run, or NULL once all have run or one has failed.
 */
RAYFIT_API const char *rayfit_calibration_next_stage(const rayfit_calibration *calibration);

/** @return RAYFIT_ERR_DATA if the data does not support the stage, which ends the calibration.
 * After any other failure the calibration can only be destroyed. */
RAYFIT_API rayfit_status rayfit_calibration_step(rayfit_calibration *calibration,
                                                 rayfit_error *error);

/** Assesses what has been solved so far. Returns as rayfit_calibrate() does. */
RAYFIT_API rayfit_status rayfit_calibration_result(rayfit_calibration *calibration,
                                                   rayfit_result **out, rayfit_error *error);

/** A checkpoint holds the options, the input and the state, and resumes to the same bits. `options`
 *  may be NULL; otherwise what was set in them is set on top of the stored ones. */
RAYFIT_API rayfit_status rayfit_calibration_save(const rayfit_calibration *calibration,
                                                 const char *path, rayfit_error *error);
RAYFIT_API rayfit_status rayfit_calibration_load(const char *path, const rayfit_options *options,
                                                 rayfit_calibration **out, rayfit_error *error);

#endif

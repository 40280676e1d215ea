/** Calibrated cameras in the files that other tools read. docs/camera-files.md has each format. */
#ifndef RAYFIT_CAMERA_FILES_H
#define RAYFIT_CAMERA_FILES_H

#include <rayfit/options.h>
#include <rayfit/result.h>

/** Reads the cameras of these files into one result, with whatever poses and planes they have. Each
 *  is a saved result, or of OpenCV, ROS, Kalibr, mrcal or COLMAP, as its content tells. The options
 *  "size" and "model" supply what a file leaves open. */
RAYFIT_API rayfit_status rayfit_cameras_read(const char *const *paths, size_t count,
                                             const rayfit_options *options, rayfit_result **out,
                                             rayfit_error *error);

/** Writes a result's cameras, or the one of the option "camera", in the format of the option "to"
 * or else of the name's ending. A lens that the format cannot hold is refitted, with a finding that
 *  gives the error. Findings are added to `*report`, or if that is NULL to a new result; `report`
 *  itself may be NULL.
 *  @return RAYFIT_ERR_DATA, with nothing written, if that error is over the option "max_refit_px".
 */
RAYFIT_API rayfit_status rayfit_cameras_write(const rayfit_result *cameras, const char *path,
                                              const rayfit_options *options, rayfit_result **report,
                                              rayfit_error *error);

/** The files that it would replace, one for each `index`; 0 past the last. A format for one camera
 *  takes several as NAME.CAMERA.ENDING, or as files in a folder if `path` has no ending. */
RAYFIT_API int rayfit_cameras_file(const rayfit_result *cameras, const char *path,
                                   const rayfit_options *options, size_t index, char *out,
                                   size_t room);

/** Whether `path` is named as a camera file, or the option "to" asks for one. */
RAYFIT_API int rayfit_is_camera_file(const char *path, const rayfit_options *options);

/** OpenCV's perspective camera as its functions take it: a matrix by rows, and `count`
 * coefficients. Another kind of lens is refitted, and is refused as by rayfit_cameras_write(). */
RAYFIT_API rayfit_status rayfit_camera_to_opencv(const rayfit_camera *camera,
                                                 const rayfit_options *options, double matrix[9],
                                                 double distortion[14], int *count,
                                                 rayfit_error *error);

/** The reverse, which leaves the image's size at 0. */
RAYFIT_API rayfit_status rayfit_camera_from_opencv(const double matrix[9], const double *distortion,
                                                   int count, rayfit_camera *out,
                                                   rayfit_error *error);

/** The lens of that model which puts the rays of `camera`'s image nearest to their pixels, and the
 *  largest distance that remains. */
RAYFIT_API rayfit_status rayfit_camera_refit(const rayfit_camera *camera, const char *model,
                                             rayfit_camera *out, double *worst_px,
                                             rayfit_error *error);

#endif

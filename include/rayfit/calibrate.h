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

/** Copies `count` corners: `board` has X Y Z of each, in metres, and `pixels` has u v. */
RAYFIT_API rayfit_status rayfit_capture_add_corners(rayfit_capture *capture, const char *camera,
                                                    const char *view, size_t count,
                                                    const double *board, const double *pixels,
                                                    rayfit_error *error);

/** Adds the rows of a corners table. After a failure the capture holds only some of them. */
RAYFIT_API rayfit_status rayfit_capture_read_corners(rayfit_capture *capture, const char *path,
                                                     rayfit_error *error);

/** Replaces `path` atomically by a corners table. */
RAYFIT_API rayfit_status rayfit_capture_write_corners(const rayfit_capture *capture,
                                                      const char *path, rayfit_error *error);

/** Calibrates without starting values. The option "size" is needed unless the table gave sizes.
 *  @return RAYFIT_OK, or RAYFIT_ERR_DATA for the verdict "failed"; both give a result. */
RAYFIT_API rayfit_status rayfit_calibrate(const rayfit_capture *capture,
                                          const rayfit_options *options, rayfit_result **out,
                                          rayfit_error *error);

#endif

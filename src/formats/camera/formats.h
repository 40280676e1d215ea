/* What the readers and writers of camera files share. A writer is given lenses that its format
 * holds. */
#pragma once

#include "base/text.h"
#include "camera/lens.h"
#include "formats/camera/tree.h"
#include "formats/sink.h"
#include "lie/pose.h"
#include "model/options.h"
#include "model/result.h"

#include <rayfit/apply.h>

#define REJECT(error, ...) FAIL(error, RAYFIT_ERR_INPUT, __VA_ARGS__)

enum { CAMERA_FILE_LIMIT = 64 << 20 };

typedef struct camera_reader {
    result *result;
    rayfit_camera_result *cameras;
    const rayfit_options *options;
    const char *stem; /* the file's name, for a camera that has none */
    rayfit_error *error;
} camera_reader;

/* Refuses an impossible size or focal length. Pass POSE_UNKNOWN if the file has none. */
rayfit_status add_camera(camera_reader *reader, const char *name, lens_type lens,
                         const double *params, const double size[2], pose cam_from_rig);

/* fx, fy, cx and cy of a 3x3 matrix, which must have no skew. */
rayfit_status params_of_matrix(const double k[9], double params[4], rayfit_error *error);
rayfit_status read_camera_matrix(camera_reader *reader, json_t *node, const char *names,
                                 double params[4]);

/* A rotation by rows, which may have been rounded. */
rayfit_status pose_from_rows(const double rotation[9], const double translation[3], pose *out,
                             rayfit_error *error);

/* From OpenCV's list of coefficients, which ROS and mrcal have too, and back. The latter returns
 * their number. */
enum { OPENCV_COEFFICIENTS = 14 };
rayfit_status lens_from_opencv(const double *list, int count, lens_type *lens, double *params,
                               rayfit_error *error);
int lens_to_opencv(const rayfit_camera *camera, double list[OPENCV_COEFFICIENTS]);

rayfit_status read_saved_result(camera_reader *reader, const json_t *json);
rayfit_status read_opencv(camera_reader *reader, json_t *tree);
rayfit_status read_ros(camera_reader *reader, json_t *tree);
rayfit_status read_kalibr(camera_reader *reader, json_t *tree);
rayfit_status read_mrcal(camera_reader *reader, json_t *tree);

/* The context of the writers. */
typedef struct camera_output {
    const rayfit_camera_result *cameras;
    size_t count;
    size_t own; /* in a format for one camera */
    const char *path;
} camera_output;

rayfit_status write_opencv(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_ros(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_kalibr(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_mrcal(sink *sink, const void *context, rayfit_error *error);
rayfit_status write_colmap_cameras(sink *sink, const void *context, rayfit_error *error);

/* Of letters, digits and underscores, as ROS wants, and so safe in any file and as any file's name.
 */
short_text plain_name(const camera_output *output, size_t camera);

/* Each has a decimal point, without which PyYAML takes 1e-05 for a word. */
void put_reals(sink *sink, const double *values, int count, const char *separator);
void put_format(sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));
void matrix_of_camera(const rayfit_camera *camera, double matrix[9]);
void projection_of_ideal(const rayfit_ideal *ideal, const double shift[3], double matrix[12]);

static inline pose pose_between(const rayfit_camera_result *to, const rayfit_camera_result *from)
{
    return pose_multiply(to->cam_from_rig, pose_inverse(from->cam_from_rig));
}

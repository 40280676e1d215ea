/** Rigid motions. */
#ifndef RAYFIT_POSE_H
#define RAYFIT_POSE_H

#include <rayfit/status.h>

/** `a_from_b` maps coordinates in frame b to frame a: x_a = rotation * x_b + translation. */
typedef struct rayfit_pose {
    double rotation[4]; /**< a unit Hamilton quaternion: x, y, z, w */
    double translation[3];
} rayfit_pose;

/** To and from a 4x4 matrix, by rows. The latter returns 0 unless it is a rigid motion, up to
 * rounding. */
RAYFIT_API void rayfit_pose_to_matrix(const rayfit_pose *pose, double matrix[16]);
RAYFIT_API int rayfit_pose_from_matrix(const double matrix[16], rayfit_pose *out);

/** The rotation's axis times its angle in radians. */
RAYFIT_API void rayfit_pose_rotation_vector(const rayfit_pose *pose, double vector[3]);

#endif

/** Rigid motions. */
#ifndef RAYFIT_POSE_H
#define RAYFIT_POSE_H

/** `a_from_b` maps coordinates in frame b to frame a: x_a = rotation * x_b + translation. */
typedef struct rayfit_pose {
    double rotation[4]; /**< a unit Hamilton quaternion: x, y, z, w */
    double translation[3];
} rayfit_pose;

#endif

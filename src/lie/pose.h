/* SE(3). A twist is (omega, v), rotation first. */
#pragma once

#include "lie/rotation.h"

#include <rayfit/pose.h>

typedef rayfit_pose pose;

enum { POSE_SIZE = 7, TWIST_SIZE = 6 };

#define POSE_IDENTITY ((pose){{0, 0, 0, 1}, {0, 0, 0}})

#define POSE_UNKNOWN ((pose){{NAN, NAN, NAN, NAN}, {NAN, NAN, NAN}})

static inline pose pose_load(const double values[POSE_SIZE])
{
    pose out;
    memcpy(&out, values, sizeof out);
    return out;
}

pose pose_multiply(pose a, pose b);
pose pose_inverse(pose a);
void pose_apply(const pose *a, const double point[3], double out[3]);
pose pose_exp(const double twist[TWIST_SIZE]);
pose pose_from_vectors(const double rotation_vector[3], const double translation[3]);
void pose_to_vectors(pose a, double vectors[TWIST_SIZE]);
double pose_angle(pose a);
bool pose_is_valid(const pose *a);

/* a exp(twist) = exp(Ad twist) a. Row k of `columns` is column k of Ad. */
void pose_adjoint(const pose *a, double columns[TWIST_SIZE][TWIST_SIZE]);

/* Rotations as unit Hamilton quaternions x y z w. Outputs may be inputs. */
#pragma once

#include "lie/vec3.h"

void rotation_exp(const double vector[3], double q[4]);

/* The product, from the left, of turns about these axes, such as "zyx". */
void rotation_from_angles(const char axes[3], const double radians[3], double q[4]);

/* The rotation vector, of length at most pi. */
void rotation_log(const double q[4], double vector[3]);

/* J with exp(vector + d) = exp(J d) exp(vector) to first order. */
void rotation_left_jacobian(const double vector[3], double j[9]);

/* The cosine of half the angle between them. */
static inline double rotation_alignment(const double a[4], const double b[4])
{
    return fabs(dot3(a, b) + a[3] * b[3]);
}

void rotation_multiply(const double a[4], const double b[4], double out[4]);
void rotation_apply(const double q[4], const double a[3], double out[3]);
void rotation_normalize(double q[4]);
void rotation_to_matrix(const double q[4], double m[9]);

/* The rotation nearest to `m`: its polar factor. False for a singular or mirroring matrix. */
bool rotation_from_matrix(const double m[9], double q[4]);

/* The same, and false unless `m` is that rotation up to rounding in a file. */
bool rotation_from_rounded_matrix(const double m[9], double q[4]);

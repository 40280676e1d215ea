#include "lie/pose.h"

pose pose_multiply(pose a, pose b)
{
    pose out;
    rotation_multiply(a.rotation, b.rotation, out.rotation);
    pose_apply(&a, b.translation, out.translation);
    return out;
}

pose pose_inverse(pose a)
{
    scale3(-1, a.rotation, a.rotation);
    rotation_apply(a.rotation, a.translation, a.translation);
    scale3(-1, a.translation, a.translation);
    return a;
}

void pose_apply(const pose *a, const double point[3], double out[3])
{
    rotation_apply(a->rotation, point, out);
    add_scaled3(out, 1, a->translation, out);
}

pose pose_exp(const double twist[TWIST_SIZE])
{
    pose out;
    rotation_exp(twist, out.rotation);
    /* t = v + (1 - cos a)/a^2 w x v + (a - sin a)/a^3 w x (w x v), by series near a = 0. */
    const double squared = dot3(twist, twist), half_sine = norm3(out.rotation);
    const bool small = squared < 1e-6;
    const double first = small ? 0.5 - squared / 24 : 2 * half_sine * half_sine / squared;
    const double second =
        small ? 1.0 / 6 - squared / 120 : (1 - sin(sqrt(squared)) / sqrt(squared)) / squared;
    double once[3], twice[3];
    cross3(twist, twist + 3, once);
    cross3(twist, once, twice);
    for (int i = 0; i < 3; i++)
        out.translation[i] = twist[3 + i] + first * once[i] + second * twice[i];
    return out;
}

pose pose_from_vectors(const double rotation_vector[3], const double translation[3])
{
    pose out;
    rotation_exp(rotation_vector, out.rotation);
    memcpy(out.translation, translation, sizeof out.translation);
    return out;
}

double pose_angle(pose a)
{
    return 2 * atan2(norm3(a.rotation), fabs(a.rotation[3]));
}

bool pose_is_valid(const pose *a)
{
    const double squared = dot3(a->rotation, a->rotation) + a->rotation[3] * a->rotation[3];
    return fabs(squared - 1) < 1e-6 && all_finite(a->translation, 3);
}

void pose_adjoint(const pose *a, double columns[TWIST_SIZE][TWIST_SIZE])
{
    double r[9];
    rotation_to_matrix(a->rotation, r);
    for (int k = 0; k < 3; k++) {
        set3(columns[k], r[k], r[3 + k], r[6 + k]);
        cross3(a->translation, columns[k], columns[k] + 3);
        set3(columns[3 + k], 0, 0, 0);
        set3(columns[3 + k] + 3, r[k], r[3 + k], r[6 + k]);
    }
}

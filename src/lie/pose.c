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
    double j[9];
    rotation_left_jacobian(twist, j);
    matrix3_apply(j, twist + 3, out.translation);
    return out;
}

pose pose_from_vectors(const double rotation_vector[3], const double translation[3])
{
    pose out;
    rotation_exp(rotation_vector, out.rotation);
    memcpy(out.translation, translation, sizeof out.translation);
    return out;
}

void pose_to_vectors(pose a, double vectors[TWIST_SIZE])
{
    rotation_log(a.rotation, vectors);
    memcpy(vectors + 3, a.translation, sizeof a.translation);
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

void rayfit_pose_to_matrix(const rayfit_pose *pose, double matrix[16])
{
    double r[9];
    rotation_to_matrix(pose->rotation, r);
    for (int k = 0; k < 16; k++)
        matrix[k] = k >= 12 ? k == 15 : k % 4 == 3 ? pose->translation[k / 4] : r[k - k / 4];
}

int rayfit_pose_from_matrix(const double matrix[16], rayfit_pose *out)
{
    const double *m = matrix;
    set3(out->translation, m[3], m[7], m[11]);
    return all_finite(m, 16) && norm3(m + 12) + fabs(m[15] - 1) <= 1e-6 &&
           rotation_from_rounded_matrix(
               (double[]){m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]}, out->rotation);
}

void rayfit_pose_rotation_vector(const rayfit_pose *pose, double vector[3])
{
    rotation_log(pose->rotation, vector);
}

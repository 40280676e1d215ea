#include "lie/rotation.h"

void rotation_exp(const double vector[3], double q[4])
{
    const double angle = norm3(vector);
    scale3(angle > 1e-8 ? sin(angle / 2) / angle : 0.5, vector, q);
    q[3] = cos(angle / 2);
}

void rotation_log(const double q[4], double vector[3])
{
    const double sine = norm3(q);
    const double ratio = sine > 1e-8 ? 2 * atan2(sine, fabs(q[3])) / sine : 2;
    scale3(copysign(ratio, q[3]), q, vector);
}

/* I + (1 - cos a) / a^2 [w] + (a - sin a) / a^3 [w]^2, by series near a = 0. */
void rotation_left_jacobian(const double vector[3], double j[9])
{
    const double squared = dot3(vector, vector), angle = sqrt(squared);
    const bool small = squared < 1e-6;
    const double first = small ? 0.5 - squared / 24 : 2 * pow(sin(angle / 2), 2) / squared;
    const double second = small ? 1.0 / 6 - squared / 120 : (1 - sin(angle) / angle) / squared;
    const double cross[9] = {0,          -vector[2], vector[1], vector[2], 0,
                             -vector[0], -vector[1], vector[0], 0};
    matrix3_multiply(cross, cross, j);
    for (int i = 0; i < 9; i++)
        j[i] = (i % 4 == 0) + first * cross[i] + second * j[i];
}

void rotation_multiply(const double a[4], const double b[4], double out[4])
{
    double product[4] = {[3] = a[3] * b[3] - dot3(a, b)};
    cross3(a, b, product);
    for (int i = 0; i < 3; i++)
        product[i] += a[3] * b[i] + b[3] * a[i];
    memcpy(out, product, sizeof product);
}

void rotation_apply(const double q[4], const double a[3], double out[3])
{
    double once[3], twice[3];
    cross3(q, a, once);
    cross3(q, once, twice);
    for (int i = 0; i < 3; i++)
        out[i] = a[i] + 2 * (q[3] * once[i] + twice[i]);
}

void rotation_normalize(double q[4])
{
    const double inverse = 1 / sqrt(dot3(q, q) + q[3] * q[3]);
    for (int i = 0; i < 4; i++)
        q[i] *= inverse;
}

void rotation_to_matrix(const double q[4], double m[9])
{
    const double x = q[0], y = q[1], z = q[2], w = q[3];
    set3(m, 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w));
    set3(m + 3, 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w));
    set3(m + 6, 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y));
}

/* Newton's iteration for the polar factor: average the matrix and its transposed inverse. */
static bool orthogonalize(double m[9])
{
    for (int round = 0; round < 60; round++) {
        double cofactors[9], change = 0;
        const double determinant = matrix3_cofactors(m, cofactors);
        if (!(determinant > 0)) return false;
        for (int i = 0; i < 9; i++) {
            const double step = (cofactors[i] / determinant - m[i]) / 2;
            m[i] += step;
            change += step * step;
        }
        if (change < 1e-17) return true;
    }
    return false;
}

bool rotation_from_matrix(const double m[9], double q[4])
{
    double r[9];
    memcpy(r, m, sizeof r);
    if (!orthogonalize(r)) return false;
    /* Each row is the quaternion times one of its entries. The largest is safe at any angle. */
    const double rows[4][4] = {
        {1 + r[0] - r[4] - r[8], r[1] + r[3], r[2] + r[6], r[7] - r[5]},
        {r[1] + r[3], 1 - r[0] + r[4] - r[8], r[5] + r[7], r[2] - r[6]},
        {r[2] + r[6], r[5] + r[7], 1 - r[0] - r[4] + r[8], r[3] - r[1]},
        {r[7] - r[5], r[2] - r[6], r[3] - r[1], 1 + r[0] + r[4] + r[8]},
    };
    int best = 3;
    for (int i = 0; i < 3; i++)
        if (rows[i][i] > rows[best][best]) best = i;
    memcpy(q, rows[best], sizeof rows[best]);
    rotation_normalize(q);
    return true;
}

void rotation_from_angles(const char axes[3], const double radians[3], double q[4])
{
    memcpy(q, (double[]){0, 0, 0, 1}, 4 * sizeof *q);
    for (int i = 2; i >= 0; i--) {
        double vector[3] = {0}, turn[4];
        vector[axes[i] - 'x'] = radians[i];
        rotation_exp(vector, turn);
        rotation_multiply(turn, q, q);
    }
}

bool rotation_from_rounded_matrix(const double m[9], double q[4])
{
    double nearest[9];
    bool is_near = rotation_from_matrix(m, q);
    if (is_near) rotation_to_matrix(q, nearest);
    for (int i = 0; is_near && i < 9; i++)
        is_near = fabs(nearest[i] - m[i]) <= 0.02;
    return is_near;
}

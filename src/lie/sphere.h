/* S2, the unit sphere. */
#pragma once

#include "lie/vec3.h"

/* Two orthonormal tangents at `n`, without a singular direction (Duff et al., 2017). */
static inline void sphere_basis(const double n[3], double basis[2][3])
{
    const double sign = copysign(1, n[2]), a = -1 / (sign + n[2]), b = n[0] * n[1] * a;
    set3(basis[0], 1 + sign * n[0] * n[0] * a, sign * b, -sign * n[0]);
    set3(basis[1], b, sign + n[1] * n[1] * a, -n[1]);
}

/* Follows the great circle from `n` along `step`, which is given in sphere_basis(). */
static inline void sphere_exp(const double n[3], const double step[2], double out[3])
{
    double basis[2][3];
    sphere_basis(n, basis);
    const double angle = hypot(step[0], step[1]), sinc = angle > 1e-8 ? sin(angle) / angle : 1;
    for (int i = 0; i < 3; i++)
        out[i] = cos(angle) * n[i] + sinc * (step[0] * basis[0][i] + step[1] * basis[1][i]);
    normalize3(out);
}

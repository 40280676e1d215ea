/* The stripe residuals, written on `num`. */
#pragma once

#include "factors/stripe.h"

/* normal . P + distance = 0 */
typedef struct num_plane {
    num normal[3], distance;
} num_plane;

FORMULA num dot(const num a[3], const num b[3])
{
    return add(add(mul(a[0], b[0]), mul(a[1], b[1])), mul(a[2], b[2]));
}

/* With the board (m, e) and the laser (n, d), the stripe's rays q have l . q = 0 for l = e n - d m.
 */
FORMULA num stripe_formula(stripe_measure measure, const num ray[3], const num_plane *board,
                           const num_plane *laser, num focal)
{
    if (measure == STRIPE_METRES) {
        const num depth =
            mul(sub(constant(0), board->distance), reciprocal(dot(board->normal, ray)));
        return only_if_positive(depth, add(mul(depth, dot(laser->normal, ray)), laser->distance));
    }
    num line[3];
    UNROLL
    for (int i = 0; i < 3; i++)
        line[i] =
            sub(mul(board->distance, laser->normal[i]), mul(laser->distance, board->normal[i]));
    if (measure == STRIPE_RADIANS)
        return mul(dot(line, ray), reciprocal(square_root(dot(line, line))));
    const num across = square_root(add(mul(line[0], line[0]), mul(line[1], line[1])));
    return mul(mul(focal, dot(line, ray)), reciprocal(across));
}

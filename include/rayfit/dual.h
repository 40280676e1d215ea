/** Dual numbers sized at run time: write a residual once and get its exact derivatives.
 *  A dual lives until the residual function that received or made it returns. */
#ifndef RAYFIT_DUAL_H
#define RAYFIT_DUAL_H

#include <rayfit/status.h>

typedef struct rayfit_dual {
    double value;
    struct rayfit_partials *partials; /**< NULL for a constant */
} rayfit_dual;

RAYFIT_API rayfit_dual rayfit_constant(double value);
RAYFIT_API rayfit_dual rayfit_add(rayfit_dual a, rayfit_dual b);
RAYFIT_API rayfit_dual rayfit_sub(rayfit_dual a, rayfit_dual b);
RAYFIT_API rayfit_dual rayfit_mul(rayfit_dual a, rayfit_dual b);
RAYFIT_API rayfit_dual rayfit_div(rayfit_dual a, rayfit_dual b);
RAYFIT_API rayfit_dual rayfit_scale(double factor, rayfit_dual a);
RAYFIT_API rayfit_dual rayfit_sqrt(rayfit_dual a);
RAYFIT_API rayfit_dual rayfit_exp(rayfit_dual a);
RAYFIT_API rayfit_dual rayfit_log(rayfit_dual a);
RAYFIT_API rayfit_dual rayfit_pow(rayfit_dual base, rayfit_dual exponent);
RAYFIT_API rayfit_dual rayfit_sin(rayfit_dual a);
RAYFIT_API rayfit_dual rayfit_cos(rayfit_dual a);
RAYFIT_API rayfit_dual rayfit_atan2(rayfit_dual y, rayfit_dual x);

/** Any other function f(a, b), from its value and its slopes along a and b. */
RAYFIT_API rayfit_dual rayfit_apply(double value, double slope_a, rayfit_dual a, double slope_b,
                                    rayfit_dual b);

/** Maps `point` by `pose`, which is qx qy qz qw x y z. `out` may be `point`. */
RAYFIT_API void rayfit_transform(const rayfit_dual pose[7], const rayfit_dual point[3],
                                 rayfit_dual out[3]);

/** Maps `point` by the inverse of `pose`. `out` may be `point`. */
RAYFIT_API void rayfit_transform_inverse(const rayfit_dual pose[7], const rayfit_dual point[3],
                                         rayfit_dual out[3]);

#endif

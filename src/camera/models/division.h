/* The division model p = p' / (1 + lambda |p'|^2), solved for p':
 * p' = 2 p / (1 + sqrt(1 - 4 lambda s)), s = |p|^2. */
#pragma once

FORMULA void division_distort(const num k[1], num p[2])
{
    const num half_root = square_root(sub(constant(0.25), mul(k[0], squared_radius(p))));
    scale_point(reciprocal(add(constant(0.5), half_root)), p);
}

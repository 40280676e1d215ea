/* Kannala and Brandt (2006), on the equidistant projection, where s = |p|^2 is the squared angle:
 * p' = p (1 + k1 s + k2 s^2 + k3 s^3 + k4 s^4). */
#pragma once

FORMULA void fisheye_distort(const num k[4], num p[2])
{
    const num s = squared_radius(p);
    const num tail = add(k[1], mul(s, add(k[2], mul(s, k[3]))));
    scale_point(add(constant(1), mul(s, add(k[0], mul(s, tail)))), p);
}

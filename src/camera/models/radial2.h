/* Two-term radial distortion: p' = p (1 + k1 s + k2 s^2), s = |p|^2. */
#pragma once

FORMULA void radial2_distort(const num k[2], num p[2])
{
    const num s = squared_radius(p);
    scale_point(add(constant(1), mul(s, add(k[0], mul(s, k[1])))), p);
}

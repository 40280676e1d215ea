/* Brown-Conrady distortion in OpenCV's order k1 k2 p1 p2 k3:
 * x' = g x + 2 p1 x y + p2 (s + 2 x^2), y' = g y + p1 (s + 2 y^2) + 2 p2 x y,
 * with g = 1 + k1 s + k2 s^2 + k3 s^3 and s = |p|^2. */
#pragma once

FORMULA num cubic_gain(num s, num k1, num k2, num k3)
{
    return add(constant(1), mul(s, add(k1, mul(s, add(k2, mul(s, k3))))));
}

/* The radial `gain` and the tangential terms, grouped as p (g + 2 p1 y + 2 p2 x) + s (p2, p1). */
FORMULA void brown_conrady(num gain, num s, num p1, num p2, num p[2])
{
    scale_point(add(gain, mul(constant(2), add(mul(p1, p[1]), mul(p2, p[0])))), p);
    p[0] = add(p[0], mul(s, p2));
    p[1] = add(p[1], mul(s, p1));
}

FORMULA void opencv5_distort(const num k[5], num p[2])
{
    const num s = squared_radius(p);
    brown_conrady(cubic_gain(s, k[0], k[1], k[4]), s, k[2], k[3], p);
}

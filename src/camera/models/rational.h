/* opencv5 with its radial gain divided by 1 + k4 s + k5 s^2 + k6 s^3. */
#pragma once

#include "camera/models/opencv5.h"

FORMULA void rational_distort(const num k[8], num p[2])
{
    const num s = squared_radius(p);
    const num gain =
        mul(cubic_gain(s, k[0], k[1], k[4]), reciprocal(cubic_gain(s, k[5], k[6], k[7])));
    brown_conrady(gain, s, k[2], k[3], p);
}

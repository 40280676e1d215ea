/* opencv5 plus (s1 s + s2 s^2, s3 s + s4 s^2). */
#pragma once

#include "camera/models/opencv5.h"

FORMULA void thin_prism_distort(const num k[9], num p[2])
{
    const num s = squared_radius(p);
    opencv5_distort(k, p);
    p[0] = add(p[0], mul(s, add(k[5], mul(s, k[6]))));
    p[1] = add(p[1], mul(s, add(k[7], mul(s, k[8]))));
}

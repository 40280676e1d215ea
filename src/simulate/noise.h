/* What a simulated detector does to a true pixel. */
#pragma once

#include "base/random.h"

/* Moves it by between `least` and `most` pixels, in a random direction. */
static inline void displace_pixel(random_source *random, double least, double most, double pixel[2])
{
    const double distance = random_uniform(random, least, most),
                 angle = random_uniform(random, 0, 2 * M_PI);
    pixel[0] += distance * cos(angle);
    pixel[1] += distance * sin(angle);
}

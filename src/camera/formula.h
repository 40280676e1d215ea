/* From a point in the camera's frame to a pixel: projection, distortion, then focal length and
 * principal point. Written on `num`: include num_static.h or num_dynamic.h first. */
#pragma once

#include "camera/lens.h"

FORMULA num squared_radius(const num p[2])
{
    return add(mul(p[0], p[0]), mul(p[1], p[1]));
}

FORMULA void scale_point(num gain, num p[2])
{
    p[0] = mul(gain, p[0]);
    p[1] = mul(gain, p[1]);
}

#include "camera/models/opencv5.h"
#include "camera/models/pinhole.h"
#include "camera/models/radial2.h"

FORMULA void project_ray(lens_projection projection, const num point[3], num p[2])
{
    (void)projection;
    p[0] = point[0];
    p[1] = point[1];
    scale_point(reciprocal(point[2]), p);
}

FORMULA void to_pixel(focal_form focal, const num *params, num p[2])
{
    if (focal == F_ONLY) {
        scale_point(params[0], p);
        return;
    }
    p[0] = add(mul(params[FX], p[0]), params[CX]);
    p[1] = add(mul(params[FY], p[1]), params[CY]);
}

#define AS_FORMULA(id, name, projection, distort, focal, ...)                      \
    FORMULA void project_##id(const num *params, const num point[3], num pixel[2]) \
    {                                                                              \
        project_ray(projection, point, pixel);                                     \
        distort(params + (focal), pixel);                                          \
        to_pixel(focal, params, pixel);                                            \
    }
LENS_MODELS(AS_FORMULA)

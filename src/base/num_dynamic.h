/* `num` as a dual number sized at run time: the operations of num_static.h, one value at a time. */
#pragma once

#include "base/dual.h"

typedef rayfit_dual num;

#define FORMULA static inline
#define constant rayfit_constant
#define add rayfit_add
#define sub rayfit_sub
#define mul rayfit_mul
#define square_root rayfit_sqrt
#define arctangent rayfit_atan2

static inline num reciprocal(num a)
{
    return rayfit_div(constant(1), a);
}

static inline void sine_and_cosine(num angle, num out[2])
{
    out[0] = rayfit_sin(angle);
    out[1] = rayfit_cos(angle);
}

static inline num only_if_positive(num test, num a)
{
    return (num){test.value > 0 ? a.value : NAN, a.partials};
}

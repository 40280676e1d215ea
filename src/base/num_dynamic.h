/* `num` as a dual number sized at run time: the operations of num_static.h, one value at a time. */
#pragma once

#include "base/dual.h"

typedef rayfit_dual num;

#define FORMULA static inline
#define constant rayfit_constant
#define add rayfit_add
#define sub rayfit_sub
#define mul rayfit_mul

static inline num reciprocal(num a)
{
    return rayfit_div(constant(1), a);
}

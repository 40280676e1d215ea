/* The working precision of a `*.real.c` file, and its widest vector. */
#pragma once

#include "base/isa.h"
#include "base/lanes.h"

#ifdef SINGLE_PRECISION
typedef float real;
typedef float_lanes real_lanes;
#define real_lanes_transpose float_lanes_transpose
#define REAL_VARIANT(name) VARIANT(name##_single)
#else
typedef double real;
typedef lanes real_lanes;
#define real_lanes_transpose lanes_transpose
#define REAL_VARIANT(name) VARIANT(name##_double)
#endif

typedef LOOSE_VECTOR(real, 32) wide;
enum { WIDE = sizeof(wide) / sizeof(real) };

#define AS_WIDE(address) (*(wide *)(address))

/* Adds the halves of a wide vector until four entries are left. */
KERNEL real_lanes wide_fold(wide a)
{
#ifdef SINGLE_PRECISION
    return (real_lanes){a[0], a[1], a[2], a[3]} + (real_lanes){a[4], a[5], a[6], a[7]};
#else
    return a;
#endif
}

KERNEL real wide_sum(wide a)
{
    const real_lanes four = wide_fold(a);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

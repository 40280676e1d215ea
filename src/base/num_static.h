/* `num` as a dual number of fixed size whose entries are vector lanes.
 *
 * `live` has a bit for each partial that can be non-zero. Once everything is inlined and unrolled
 * it is a compile-time constant, so no multiplication by zero is left, and a formula called on
 * constants alone compiles to plain arithmetic. num_dynamic.h offers the same operations. */
#pragma once

#include "base/lanes.h"

enum { NUM_PARTIALS = 20 };

typedef struct num {
    lanes value;
    lanes partial[NUM_PARTIALS];
    uint32_t live;
} num;

#define FORMULA KERNEL

KERNEL num num_value(lanes value)
{
    return (num){.value = value};
}

KERNEL num num_variable(lanes value, int index)
{
    num out = {.value = value, .live = 1U << index};
    out.partial[index] = splat(1);
    return out;
}

/* f(a, b), from its value and its slopes. */
KERNEL num num_apply(lanes value, lanes slope_a, num a, lanes slope_b, num b)
{
    num out = {.value = value, .live = a.live | b.live};
    UNROLL
    for (int i = 0; i < NUM_PARTIALS; i++) {
        const bool in_a = a.live >> i & 1, in_b = b.live >> i & 1;
        if (in_a && in_b)
            out.partial[i] = slope_a * a.partial[i] + slope_b * b.partial[i];
        else if (in_a)
            out.partial[i] = slope_a * a.partial[i];
        else if (in_b)
            out.partial[i] = slope_b * b.partial[i];
    }
    return out;
}

KERNEL num constant(double value)
{
    return num_value(splat(value));
}

KERNEL num add(num a, num b)
{
    return num_apply(a.value + b.value, splat(1), a, splat(1), b);
}

KERNEL num sub(num a, num b)
{
    return num_apply(a.value - b.value, splat(1), a, splat(-1), b);
}

KERNEL num mul(num a, num b)
{
    return num_apply(a.value * b.value, b.value, a, a.value, b);
}

KERNEL num reciprocal(num a)
{
    const lanes value = 1 / a.value;
    return num_apply(value, -value * value, a, splat(0), constant(0));
}

KERNEL num square_root(num a)
{
    const lanes value = lanes_sqrt(a.value);
    return num_apply(value, 0.5 / value, a, splat(0), constant(0));
}

KERNEL num arctangent(num y, num x)
{
    lanes value = {0};
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = atan2(y.value[lane], x.value[lane]);
    const lanes inverse = 1 / (x.value * x.value + y.value * y.value);
    return num_apply(value, x.value * inverse, y, -y.value * inverse, x);
}

/* Only for a parameter, which is the same in every lane. */
KERNEL void sine_and_cosine(num angle, num out[2])
{
    const lanes sine = splat(sin(angle.value[0])), cosine = splat(cos(angle.value[0]));
    out[0] = num_apply(sine, cosine, angle, splat(0), constant(0));
    out[1] = num_apply(cosine, -sine, angle, splat(0), constant(0));
}

/* `a` where `test` is positive, and NaN elsewhere. */
KERNEL num only_if_positive(num test, num a)
{
    a.value = lanes_select((lane_mask)(test.value > 0), a.value, splat(NAN));
    return a;
}

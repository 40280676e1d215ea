#pragma once

#include "base/common.h"

/* The value that this share of them lie below; reorders `values`. NaN if there are none. */
double quantile_of(double *values, size_t count, double share);

static inline double median_of(double *values, size_t count)
{
    return quantile_of(values, count, 0.5);
}

#include "base/quantile.h"

#include "base/random.h"

double quantile_of(double *values, size_t count, double share)
{
    if (count == 0) return NAN;
    const size_t middle = MIN((size_t)(share * (double)count), count - 1);
    random_source random = {count};
    for (size_t low = 0, high = count;;) {
        /* Quickselect, with a branch-free partition into less, equal and greater. */
        const double pivot = values[low + random_index(&random, high - low)];
        size_t ends[2] = {low, low};
        for (int pass = 0; pass < 2 && middle >= ends[0]; pass++) {
            ends[pass] = ends[0];
            for (size_t i = ends[0]; i < high; i++) {
                const double value = values[i];
                values[i] = values[ends[pass]];
                values[ends[pass]] = value;
                ends[pass] += pass ? !(value > pivot) : value < pivot;
            }
        }
        if (middle >= ends[0] && middle < ends[1]) return pivot;
        if (middle < ends[0])
            high = ends[0];
        else
            low = ends[1];
    }
}

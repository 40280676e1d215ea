#include "assess/outliers.h"

#include "base/quantile.h"

/* Normal errors pass 6.5 sigmas once in a billion. Real detectors have longer tails, which are no
 * mistakes, so the limit follows the 85th percentile, as far as outliers cannot have raised it. */
noise_level noise_level_of(double *lengths, size_t count, int dimensions, double spare,
                           double least_limit)
{
    const double gain = 1 / sqrt(fmax(spare, 0.1)),
                 sigma = gain * median_of(lengths, count) *
                         (dimensions == 1 ? SIGMAS_PER_MEDIAN : SIGMAS_PER_MEDIAN_RADIUS),
                 by_tail = 3.5 * gain * quantile_of(lengths, count, 0.85);
    noise_level out = {fmax(sigma, 1e-9),
                       fmax(fmin(fmax(by_tail, 6.5 * sigma), 13 * sigma), least_limit)};
    for (size_t i = 0; i < count; i++)
        out.beyond += lengths[i] > out.limit;
    out.beyond /= (double)count;
    return out;
}

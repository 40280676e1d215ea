/* Where noise ends and gross errors begin. */
#pragma once

#include "base/common.h"

/* Nothing nearer than this is set aside, however exact the rest is. */
#define LEAST_OUTLIER_PX 0.75

/* A view, image or stripe with this many times the usual noise is wrong as a whole. */
#define BAD_VIEW_FACTOR 5.0

/* With more than this share set aside, the cause is seldom a few slips. */
#define MANY_OUTLIERS 0.15

/* The sigma of a normal distribution over its median distance from the mean, on a line and in a
 * plane. */
#define SIGMAS_PER_MEDIAN 1.4826
#define SIGMAS_PER_MEDIAN_RADIUS 0.84932

typedef struct noise_level {
    double sigma;  /* of one coordinate */
    double limit;  /* on an error's length */
    double beyond; /* the share of the errors that are past it */
} noise_level;

/* From the lengths of errors in one or two dimensions, which it reorders. `spare` is the share of
 * the residuals that the unknowns did not absorb. */
noise_level noise_level_of(double *lengths, size_t count, int dimensions, double spare,
                           double least_limit);

/* A noisier view has a limit of its own, until it is bad as a whole. */
static inline double limit_in_view(noise_level all, double view_sigma)
{
    return all.limit * fmin(fmax(view_sigma / all.sigma, 1), BAD_VIEW_FACTOR);
}

static inline bool is_bad_view(noise_level all, double view_sigma)
{
    return !(view_sigma < fmax(BAD_VIEW_FACTOR * all.sigma, LEAST_OUTLIER_PX));
}

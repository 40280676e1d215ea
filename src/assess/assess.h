/* Judging a solution: errors, uncertainty, findings and the verdict. */
#pragma once

#include "model/bundle.h"
#include "model/calibration.h"
#include "model/result.h"
#include "solver/influence.h"

#include <rayfit/adjust.h>

/* Notes a solve that stopped before it converged. */
void assess_convergence(const solve_report *report, result *result);

typedef struct point_errors {
    double first_ray[3], parallax_squared; /* the latter in pixels, against that ray */
    float sum;
    uint32_t count;
} point_errors;

#define BEHIND_CAMERA (-1.0F)

/* A zeroed one is empty. */
typedef struct bundle_errors {
    buckets by_image;       /* all observations, used or not */
    float *of_observations; /* in pixels, or BEHIND_CAMERA */
    float *in_sigmas;       /* the same, if observations have covariances */
    bool *is_folded;        /* by observation */
    struct image_frame *images;
    bool has_strays;     /* some in use are folded, or behind a camera that cannot see there */
    double rms, largest; /* these three are of the observations in use */
    size_t behind;

    point_errors *of_points;
    double sigma; /* of one coordinate, allowing for the unknowns */
    bool has_little_parallax, turns_only;
} bundle_errors;

/* The first fills the upper part, and the second, after a solve, the rest. These and the next fail
 * by `arena->failed`, and that also marks the weak points. */
void measure_observations(const bundle *self, bundle_errors *errors);
void summarise_errors(const bundle *self, bundle_errors *errors);
void assess_bundle(bundle *self, const bundle_errors *errors);

/* Fails a calibration whose corners no camera of the given size could have seen. */
rayfit_status assess_capture(rayfit_calibration *calibration);

/* A model that was chosen for being simple holds coefficients at zero that may not be. This frees
 * them again in a fork, so that the covariance owns up to them. Returns whether there were any. */
bool widen_lenses(rig *fork);

/* The last stage's problem: its sets are the rig's blocks, then the poses. */
typedef struct solved_problem {
    const rig *widened; /* whose problem it is: the rig, or that fork */
    const problem *problem;
    size_t unknowns;
    clusters clusters;
    const covariance *covariance; /* NULL if there is none */
} solved_problem;

/* Fills the result from the calibration as it stands. */
void assess_calibration(const rayfit_calibration *calibration, const solved_problem *solved,
                        arena *scratch, result *result);

/* In sigmas where the observation has a covariance, else in pixels. */
static inline double error_size(const bundle_errors *errors, size_t observation)
{
    return (errors->in_sigmas ?: errors->of_observations)[observation];
}

/* The sizes of about `wanted` errors in use, of all ranks. Which are taken does not depend on how
 * the points are shared out. */
double *sample_errors(const bundle *self, const bundle_errors *errors, size_t wanted,
                      size_t *count);

/* The noise in each image, from its median error. */
double *image_sigmas(const bundle *self, const bundle_errors *errors);

/* The images in use that fit far worse than most, as in a wrong minimum. NULL if there are none. */
bool *find_stuck_images(const bundle *self, const bundle_errors *errors);

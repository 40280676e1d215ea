/* A calibration's result while it is being filled, and the steps that fill it. All fail by the
 * scratch's or the result's arena. */
#pragma once

#include "assess/assess.h"
#include "base/text.h"

/* The covariance of the shared parameters, over covariance_column() of the solved problem. */
typedef struct spread {
    size_t size;
    double *matrix;  /* NULL if there is none */
    double *stated;  /* the same for the chosen models' own parameters */
    double variance; /* of a weighted corner residual; NaN without redundancy */
} spread;

typedef struct assessment {
    const rig *rig;
    const solved_problem *solved;
    stage stage; /* the last that ran */
    arena *scratch;
    result *result;
    rayfit_camera_result *cameras;
    rayfit_view_result *views;
    bool resists_corners, resists_stripes; /* a loss keeps their outliers from the fit */
    bool weighs_plainly;                   /* corners have no loss and no weight */
    bool screens;                          /* the loss is "auto" */
    spread spread;
} assessment;

void measure_errors(const assessment *assessment);
void measure_spread(assessment *assessment);

/* An entry of the spread, or 0 where either coordinate is held. */
double spread_between(const assessment *assessment, uint32_t block, int i, uint32_t other, int j);

void measure_uncertainty(const assessment *assessment);
void measure_lens(const assessment *assessment, uint32_t camera);
void measure_laser(const assessment *assessment, uint32_t camera);

/* Sentences on what to add. A view is chosen to narrow the focal length and principal point, or
 * else the projection over the whole image. */
short_text advise_view(const assessment *assessment, uint32_t camera, bool for_projection);
short_text advise_motion(const assessment *assessment);

/* How far the hand-eye offset is moved if, as the robot's motion hints, the board's size is off. */
double offset_by_scale(const assessment *assessment);

void check_robot(const assessment *assessment);
void check_tilts(const assessment *assessment, uint32_t number);
void check_fits(const assessment *assessment);
void note_set_aside(const assessment *assessment);

/* The RMS that a fit is judged by. */
double fit_px(const assessment *assessment, const rayfit_errors *errors);

/* The mean distance from the cameras to their boards' centres. */
double working_distance(const rig *rig);

/* A calibration under way, and its steps. */
#pragma once

#include "calibrate/calibrate.h"
#include "model/rig.h"
#include "solver/covariance.h"

typedef struct calibration {
    const rayfit_options *options;
    result *result;
    rayfit_error *error;
    arena memory;
    thread_pool *pool;
    double clock_start;
    rig rig;
    solver *solver; /* the latest, kept for its covariance */
} calibration;

/* Enough corners of a board for starting values, spread over it. */
enum { SAMPLE_SIZE = 24 };

typedef struct corner_sample {
    uint32_t count, rows[SAMPLE_SIZE];
} corner_sample;

/* Gives the camera's lens a start, and its sightings a pose and a sample each. */
rayfit_status start_camera(calibration *job, uint32_t number, corner_sample *samples);

/* Calibrates one camera on its own. */
rayfit_status fit_camera(calibration *job, uint32_t camera);

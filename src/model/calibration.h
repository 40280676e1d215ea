/* A calibration under way: all that a checkpoint holds. */
#pragma once

#include "model/rig.h"

struct rayfit_calibration {
    arena memory;
    rayfit_options *options;
    rayfit_capture *owned_capture; /* if it was loaded */
    rig rig;

    stage next;     /* the first that has not been run or passed over */
    bool is_frozen; /* cameras and views were all given and fixed, so only planes are solved */
    rayfit_stage_report *log;
    size_t log_count;
    const char *failure_code, *failure; /* why a stage could not be done */
    double seconds;                     /* spent on the stages so far */
};

/* With its options and no rig yet. On failure *out is NULL. */
rayfit_status calibration_create(const rayfit_options *options, rayfit_calibration **out,
                                 rayfit_error *error);

/* Ends the calibration for a reason in the data. Returns RAYFIT_ERR_DATA, or without memory that.
 */
rayfit_status calibration_fail(rayfit_calibration *calibration, const char *code,
                               const char *format, ...) __attribute__((format(printf, 3, 4)));

void calibration_log(rayfit_calibration *calibration, stage stage, const char *camera,
                     const solve_report *report);

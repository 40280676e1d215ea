/* The loss "auto": gross errors are found and set aside, and the rest is plain least squares. */
#pragma once

#include "calibrate/stage.h"

static inline bool screens_corners(const job *job)
{
    const stage_options *options = &job->options->stages[job->stage];
    return sets_aside(options->reprojection_loss, options);
}

static inline bool screens_stripes(const job *job)
{
    const stage_options *options = &job->options->stages[job->stage];
    return sets_aside(options->laser_loss, options);
}

/* Solves, and under that loss judges each placed board's corners afresh. */
rayfit_status solve_screened(job *job, const problem_plan *plan, solve_report *report);

/* Before there is a plane: keeps the stripe points that lie on the board's pattern. */
void mask_stripes(job *job, uint32_t camera);

/* Solves the planes robustly, and judges every stripe and point against them. */
rayfit_status screen_stripes(job *job);

/* Keeps the rows that `passes`. Returns whether that changed anything. */
bool keep_rows(job *job, subset *kept, const bool *passes, uint32_t count);

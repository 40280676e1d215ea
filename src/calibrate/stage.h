/* The stages of a calibration. Each finds its starting values and solves one view of the same rig.
 */
#pragma once

#include "factors/pose_prior.h"
#include "model/calibration.h"
#include "model/constraints.h"
#include "solver/covariance.h"

/* What one stage works with. */
typedef struct job {
    rayfit_calibration *calibration; /* NULL in a trial, which leaves no trace */
    rig *rig;
    const rayfit_options *options;
    stage stage;
    arena scratch;
    thread_pool *pool;
    double clock_start;
    rayfit_error *error;
} job;

typedef enum pose_source {
    POSE_OF_BOARD, /* each board has its own */
    POSE_OF_VIEW,  /* the cameras share each view's */
    POSE_BY_ROBOT,
    POSE_FROZEN /* as it stands */
} pose_source;

/* Enough corners of a board for starting values, spread over it. */
enum { SAMPLE_SIZE = 24 };

typedef struct corner_sample {
    uint32_t count, rows[SAMPLE_SIZE];
    bool is_in_no_order;
} corner_sample;

typedef struct problem_plan {
    pose_source poses;
    uint32_t first_camera, end_camera;
    bool has_corners, has_stripes;
    bool holds_lenses, holds_centres, holds_extrinsics;
    const corner_sample *samples; /* for the first camera's boards, in place of all their corners */
    double resisted_px; /* if not zero, the scale of a Cauchy loss in place of the options' */
} problem_plan;

/* The problem's sets are the rig's blocks, in their order, and then one of poses. */
typedef struct stage_problem {
    problem problem;
    constraints *limits;
    pose_prior *prior;                         /* NULL unless robot poses are corrected */
    uint32_t cluster_count, *cluster_of_batch; /* the view, or the board if it has its own pose */
} stage_problem;

/* A correction of one sigma weighs as much as a corner that is one sigma off. */
static inline pose_prior prior_for(const robot_noise *noise)
{
    return (pose_prior){noise->pixels / noise->radians, noise->pixels / noise->metres};
}

/* What the job's stage solves, over all cameras. */
problem_plan stage_plan(const job *job);

rayfit_status stage_problem_build(job *job, const problem_plan *plan, stage_problem *out);
solver_settings stage_settings(const job *job);

/* For rough solves that only decide something, and do so alike under any solver options. */
solver_settings trial_settings(const job *job, int max_iters);

/* Builds the problem and solves it. The report's trace lasts as long as the calibration. */
rayfit_status stage_solve(job *job, const problem_plan *plan, const solver_settings *settings,
                          solve_report *report);

/* A solver for covariance_create(). */
rayfit_status stage_covariance_solver(const job *job, const stage_problem *built, solver **out);

/* Solves stage_plan(), estimating the robot's noise if there is one, logs it and updates the poses
 * that follow from it. */
rayfit_status stage_refine(job *job);

void stage_suggest(const job *job, uint32_t block, const double *values);
void stage_suggest_pose(const job *job, uint32_t block, pose value);

rayfit_status run_intrinsics(job *job);
rayfit_status run_rig(job *job);
rayfit_status run_handeye(job *job);
rayfit_status run_laser(job *job);

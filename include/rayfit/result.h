/** What a job found. Everything in a result is read-only and lives until it is destroyed. */
#ifndef RAYFIT_RESULT_H
#define RAYFIT_RESULT_H

#include <rayfit/camera.h>
#include <rayfit/pose.h>

typedef enum rayfit_verdict { RAYFIT_GOOD, RAYFIT_WEAK, RAYFIT_FAILED } rayfit_verdict;

typedef struct rayfit_finding {
    const char *code;
    const char *message; /**< what is wrong, where, and what to do */
} rayfit_finding;

typedef struct rayfit_trace_point {
    double seconds, cost;
} rayfit_trace_point;

typedef struct rayfit_solve_report {
    double initial_cost, final_cost; /**< F = 1/2 sum rho(|r|^2) */
    int num_iters;                   /**< accepted steps */
    const char *termination;         /**< the rule that stopped it; NULL if no solve ran */
    int converged;
    const char *linear_solver; /**< the one that ran */
    size_t residuals, unknowns;
    const rayfit_trace_point *trace; /**< at the start and after each step */
} rayfit_solve_report;

typedef struct rayfit_camera_result {
    const char *name;
    rayfit_camera camera;
    double sigma[RAYFIT_PARAMETER_LIMIT]; /**< one standard deviation; 0 if fixed, NaN if unknown */
    int views;                            /**< boards used */
    double rms_px;
    rayfit_pose cam_from_rig;
} rayfit_camera_result;

typedef struct rayfit_view_result {
    const char *name;
    rayfit_pose rig_from_target;
    double rms_px;
} rayfit_view_result;

/** Seconds. A job fills `solve` and `assess`; the rest are for its caller. */
typedef struct rayfit_timing {
    double read, detect, solve, assess, write;
} rayfit_timing;

typedef struct rayfit_result {
    const char *workflow;
    rayfit_verdict verdict;
    size_t finding_count;
    const rayfit_finding *findings;
    double rms_px; /**< the root of the mean of du^2 + dv^2; NaN if nothing was solved */
    size_t observations_used, observations_rejected;
    rayfit_solve_report solve; /**< the last one */
    rayfit_timing timing;

    /* Calibration only. An adjustment leaves its answer in the reconstruction. */
    size_t camera_count, view_count;
    const rayfit_camera_result *cameras;
    const rayfit_view_result *views;
} rayfit_result;

RAYFIT_API void rayfit_result_destroy(rayfit_result *result);
RAYFIT_API const char *rayfit_verdict_name(rayfit_verdict verdict);

/** The report as JSON, to be released with free(); NULL without memory. With `timing` NULL it holds
 *  no times, and is then the same bytes on every run. */
RAYFIT_API char *rayfit_result_json(const rayfit_result *result, const rayfit_timing *timing);

/** Replaces `path` atomically by the report, without times. */
RAYFIT_API rayfit_status rayfit_result_write(const rayfit_result *result, const char *path,
                                             rayfit_error *error);

#endif

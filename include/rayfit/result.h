/** What a job found. Everything in a result is read-only and lives until it is destroyed. */
#ifndef RAYFIT_RESULT_H
#define RAYFIT_RESULT_H

#include <rayfit/camera.h>
#include <rayfit/pose.h>

#include <stdint.h>

typedef enum rayfit_verdict { RAYFIT_GOOD, RAYFIT_WEAK, RAYFIT_FAILED } rayfit_verdict;

typedef struct rayfit_finding {
    const char *code;
    const char *message;    /**< what is wrong, where, and what to do */
    rayfit_verdict verdict; /**< the best that a result with it can have; the gravest come first */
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
    size_t pcg_iterations;
    double pcg_seconds;
    double predicted_bytes; /**< of an adjustment's peak memory, on the fullest rank */
    size_t reduced_bytes;   /**< that each rank gave to sums over ranks */
} rayfit_solve_report;

typedef struct rayfit_stage_report {
    const char *stage;
    const char *camera; /**< for the stage "intrinsics", which solves each camera alone */
    rayfit_solve_report solve;
} rayfit_stage_report;

/** Of the distances between projected and observed corners, in pixels. */
typedef struct rayfit_errors {
    size_t count;
    double rms, mean, max;
    size_t histogram[5]; /**< under 1, 2, 5 and 10 px, and the rest */
} rayfit_errors;

/** normal . P + distance = 0, with a normal of unit length. */
typedef struct rayfit_plane {
    double normal[3], distance;
} rayfit_plane;

/** One standard deviation of a pose a_from_b, along and about the axes of frame a. */
typedef struct rayfit_pose_sigma {
    double translation_mm[3], rotation_deg[3];
} rayfit_pose_sigma;

/** The error of a point that the laser measures, along its ray: the worst across the stripe. */
typedef struct rayfit_height_error {
    double distance_m;  /**< from the camera */
    double sigma_m;     /**< from the calibration's uncertainty */
    double per_pixel_m; /**< for each pixel by which the stripe's centre is off */
} rayfit_height_error;

typedef struct rayfit_laser_result {
    size_t count; /**< stripe points used; 0 if the camera has no laser */
    rayfit_plane in_camera, in_rig;
    double rms_m, rms_px;
    double height_rms_m; /**< how far above or below the board the laser measures its own stripes */
    double angle_deg;    /**< between the rays and the plane, on average */
    rayfit_height_error range[3]; /**< the near, middle and far third of the stripe points */
} rayfit_laser_result;

typedef enum rayfit_trial_outcome {
    RAYFIT_TRIAL_CHOSEN,
    RAYFIT_TRIAL_BETTER, /**< but by too little, or it is not one-to-one */
    RAYFIT_TRIAL_AS_GOOD,
    RAYFIT_TRIAL_WORSE
} rayfit_trial_outcome;

/** A lens model that was fitted to one camera's views, to choose among. */
typedef struct rayfit_model_trial {
    rayfit_camera camera;
    unsigned held; /**< bit i is set if `camera.params[i]` was held at zero */
    int is_one_to_one;
    double rms_px, held_out_px; /**< the latter with each view left out of the lens's fit in turn */
    rayfit_trial_outcome outcome;
} rayfit_model_trial;

enum { RAYFIT_MAP_COLUMNS = 17, RAYFIT_MAP_ROWS = 13 };

/** The RMS distance by which a ray's pixel may be off, once the camera is turned to fit best where
 *  corners were seen. The grid runs from the first pixel to the last; NaN where there is no ray,
 * and infinite where the views say next to nothing. */
typedef struct rayfit_projection_map {
    double sigma_px[RAYFIT_MAP_ROWS][RAYFIT_MAP_COLUMNS];
    double seen_px, worst_px; /**< the RMS where corners were seen; the largest */
    const char *next_view; /**< advice, where the worst is over 0.3% of the diagonal; else NULL */
} rayfit_projection_map;

typedef struct rayfit_camera_result {
    const char *name;
    rayfit_camera camera;
    double sigma[RAYFIT_PARAMETER_LIMIT]; /**< one standard deviation; 0 if fixed, NaN if unknown */
    int views;                            /**< boards used */
    rayfit_errors errors;
    rayfit_pose cam_from_rig;
    rayfit_laser_result laser;
    rayfit_pose_sigma cam_from_rig_sigma;
    double valid_radius_px; /**< about the principal point; 0 if the whole image is one-to-one */
    const rayfit_projection_map *projection; /**< NULL without a covariance */
    size_t trial_count;
    const rayfit_model_trial *trials; /**< if the model was chosen */
} rayfit_camera_result;

typedef struct rayfit_view_result {
    const char *name;
    rayfit_pose rig_from_target;
    rayfit_errors errors;
    double robot_correction[6]; /**< a rotation vector and a translation, in the gripper's frame */
    double covariance[36];      /**< of that correction, or without a robot of the pose's twist */
    double chain_rms_px;        /**< through its robot pose as given */
} rayfit_view_result;

typedef struct rayfit_handeye_result {
    const char *mount;   /**< "eye-in-hand" or "eye-to-hand"; NULL without a robot */
    rayfit_pose rig;     /**< gripper_from_rig, or for eye-to-hand rig_from_base */
    rayfit_pose target;  /**< base_from_target, or for eye-to-hand gripper_from_target */
    double chain_rms_px; /**< through the robot's poses as given, without corrections */
    double rot_sigma, trans_sigma, sigma_px; /**< the noise that weighted the corrections, or 0 */
    rayfit_pose_sigma rig_sigma, target_sigma;
} rayfit_handeye_result;

/** `camera` and `view` index the result's arrays. What cannot be computed is NaN. */
typedef struct rayfit_corner_residual {
    uint32_t camera, view, feature;
    int used;
    double target_xyz_m[3], observed_px[2], projected_px[2], error_px;
} rayfit_corner_residual;

typedef struct rayfit_stripe_residual {
    uint32_t camera, view, feature;
    int used;
    double observed_px[2], residual_m, residual_px;
} rayfit_stripe_residual;

/** A predicted stripe: the rays q in the camera's frame with line . q = 0. */
typedef struct rayfit_stripe_line {
    uint32_t camera, view;
    double line[3];
} rayfit_stripe_line;

typedef struct rayfit_names {
    size_t count;
    const char *const *names;
} rayfit_names;

typedef struct rayfit_uncertainty {
    /** "available", or why not: "not_converged", "rank_deficient", "at_bound", "no_redundancy". */
    const char *status;
    rayfit_names culprits; /**< the parameters that are undetermined or at a bound */
    rayfit_names free, held,
        started; /**< the shared parameters; the last had a start from the user */
    const double *covariance, *correlation; /**< square, over `free`; NULL unless available */
    double corner_noise_px, stripe_noise_px;
    double inflation; /**< the most that a sigma was raised because the views disagree beyond their
                         noise */
} rayfit_uncertainty;

typedef struct rayfit_photo_result {
    const char *camera, *view;
    int points, stripe_points;
    const char *reason; /**< why it gives no board, or else no stripe; NULL if nothing is missing */
    const uint8_t *thumbnail; /**< a small JPEG file, with the option "thumbnails" */
    size_t thumbnail_size;
} rayfit_photo_result;

/** A measured pose between two frames, which without rigs are the images. The information is that
 * of g2o's error: the translation, then the quaternion's x y z, of what is left over. */
typedef struct rayfit_pose_edge {
    uint32_t first, second;
    rayfit_pose first_from_second;
    double information[36];
} rayfit_pose_edge;

/** An observation that an adjustment set aside. The image and the point are given by their ids. */
typedef struct rayfit_outlier {
    size_t observation;
    uint64_t image, point;
    double error_px;
} rayfit_outlier;

typedef struct rayfit_matrix_entry {
    uint32_t row, column;
    double value;
} rayfit_matrix_entry;

/** What an adjustment learnt besides its answer. The option "analyse" asks for the arrays. */
typedef struct rayfit_analysis {
    const char *gauge;
    size_t components; /**< parts that share no point */
    size_t freedoms;   /**< directions of similarity that nothing holds, over all parts */
    double sigma_px;   /**< of a pixel coordinate: as given, or from the residuals */

    /** "covariance". A pose's is over the twist (rotation, translation) on the left of its frame's
     *  pose. What is fixed has zeros, and what is undetermined NaN. */
    const char *covariance_gauge;
    size_t frame_count, point_count, camera_count;
    const double *pose_covariances, *point_covariances; /**< 36 for each frame; 9 for each point */
    const double *camera_sigmas; /**< RAYFIT_PARAMETER_LIMIT for each camera */

    /** "spectrum": of J'J, or where that is too large of the reduced system. Ascending. */
    const char *spectrum_of;
    size_t eigenvalue_count, null_count;
    const double *eigenvalues;

    /** "information": the lower triangle of the reduced system, for pixels of unit variance. */
    rayfit_names columns;
    size_t entry_count;
    const rayfit_matrix_entry *entries;

    /** "pose-graph" */
    size_t edge_count;
    const rayfit_pose_edge *edges;
} rayfit_analysis;

/** Seconds. Detection fills `read` and `detect`, and other jobs `solve` and `assess`. */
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

    /* Adjustment only. */
    rayfit_analysis analysis;
    size_t outlier_count;
    const rayfit_outlier *outliers;

    /* Detection only. */
    size_t photo_count;
    const rayfit_photo_result *photos;

    /* Calibration only. An adjustment leaves its answer in the reconstruction. */
    size_t camera_count, view_count, stage_count, corner_count, stripe_point_count, stripe_count;
    const rayfit_camera_result *cameras;
    const rayfit_view_result *views;
    const rayfit_stage_report *stages;
    const rayfit_corner_residual *corners;
    const rayfit_stripe_residual *stripe_points;
    const rayfit_stripe_line *stripes;
    rayfit_errors errors;
    rayfit_handeye_result handeye;
    int is_bent;
    double bend_m[2], bend_sigma_m[2]; /**< how far the board's middle stands out, along X and Y */
    rayfit_uncertainty uncertainty;
} rayfit_result;

RAYFIT_API void rayfit_result_destroy(rayfit_result *result);
RAYFIT_API const char *rayfit_verdict_name(rayfit_verdict verdict);

/** The report as JSON, to be released with free(); NULL without memory. With `timing` NULL it holds
 *  no times, and is then the same bytes on every run. */
RAYFIT_API char *rayfit_result_json(const rayfit_result *result, const rayfit_timing *timing);

/** The same for a person, on about one screen. */
RAYFIT_API char *rayfit_result_summary(const rayfit_result *result, const rayfit_timing *timing);

/** Replaces `path` atomically by the report, without times. */
RAYFIT_API rayfit_status rayfit_result_write(const rayfit_result *result, const char *path,
                                             rayfit_error *error);

/** Each replaces `path` atomically by a table with a row for every residual. */
RAYFIT_API rayfit_status rayfit_result_write_corners(const rayfit_result *result, const char *path,
                                                     rayfit_error *error);
RAYFIT_API rayfit_status rayfit_result_write_stripes(const rayfit_result *result, const char *path,
                                                     rayfit_error *error);

#endif

/* The options of all jobs. option_table.c declares each one once. */
#pragma once

#include "base/arena.h"
#include "camera/lens.h"
#include "solver/solver.h"
#include "target/target.h"

#include <rayfit/options.h>

/* The stages of a calibration, in their order. Other jobs read the first one's options. */
typedef enum stage {
    STAGE_INTRINSICS,
    STAGE_RIG,
    STAGE_HANDEYE,
    STAGE_LASER,
    STAGE_JOINT,
    STAGE_COUNT
} stage;

enum { ALL_STAGES = (1 << STAGE_COUNT) - 1 };

extern const char *const stage_names[]; /* ends with NULL */

typedef struct loss_option {
    loss loss;
    bool is_auto;
} loss_option;

/* These follow the order of the choices in the table. */
enum { ROBOT_REFINE, ROBOT_EXACT };
enum { FRAME_CAMERA, FRAME_RIG, FRAME_GRIPPER, FRAME_BASE };
extern const char *const frame_names[]; /* ends with NULL */
enum { BEND_AUTO, BEND_ON, BEND_OFF };
enum { LASER_IN_PIXELS, LASER_IN_METRES };
typedef enum mount { EYE_IN_HAND, EYE_TO_HAND } mount;
enum { UNIT_AUTO, UNIT_METRES, UNIT_MILLIMETRES };
typedef enum pose_format {
    POSES_AUTO,
    POSES_XYZW,
    POSES_WXYZ,
    POSES_MATRIX,
    POSES_UR,
    POSES_KUKA,
    POSES_FANUC,
    POSES_YASKAWA,
    POSES_ABB
} pose_format;

/* A number that has no default is NaN until it is given. */
typedef struct stage_options {
    loss_option loss, reprojection_loss, laser_loss;
    int backend, linear_solver, damping, precision;
    int max_iters, verbosity;
    double min_error, min_abs_decrease, min_rel_decrease;
    double reprojection_weight, laser_weight;
    int laser_residual_type;
    int robot;
    double rot_sigma, trans_sigma;
    bool estimate_sigma, refine_cam_from_rig;
} stage_options;

typedef enum rule_kind {
    RULE_SIZE,
    RULE_MODEL,
    RULE_TILTED,
    RULE_FIX,
    RULE_START,
    RULE_BOUNDS,
    RULE_ANALYSE
} rule_kind;

/* A setting that may be for one camera or some stages only. */
typedef struct rule {
    rule_kind kind;
    const char *camera; /* a name, "#" and an index, or NULL for all */
    unsigned stages;
    const char *name; /* of a parameter, or a group of them */
    double values[2];
} rule;

enum { MODEL_AUTO = -1 };

typedef struct simulation_options {
    int seed, views, grid[2], points;
    double cameras, pitch, noise_px, outliers, robot_noise, tilt, blur_px, grain;
} simulation_options;

enum { GAUGE_INPUT, GAUGE_FREE, GAUGE_FIRST_CAMERA, GAUGE_POINT_DEPTH };
enum { COVARIANCE_MINIMUM_TRACE, COVARIANCE_FIXED };

/* A text is NULL until it is given. */
typedef struct adjustment_options {
    const char *free, *fix_images, *free_images, *fix_points, *gauge_point;
    int gauge, covariance_gauge;
    double pixel_sigma, max_memory, time_limit;
    bool from_tracks;
} adjustment_options;

typedef struct plan_options {
    double arc_deg, focal, distance, extent, precision_wanted;
} plan_options;

typedef struct setting {
    const char *name, *value;
} setting;

struct rayfit_options {
    arena memory;
    int threads;
    bool portable;
    stage_options stages[STAGE_COUNT];
    rule *rules;
    size_t rule_count;

    target target;
    int bend, mount, pose_format, pose_unit, pose_direction;
    double first_pose, min_motion_angle_deg, filter;
    int reference_camera_idx;
    bool start_views;
    simulation_options simulation;
    adjustment_options adjustment;
    plan_options plan;
    int to; /* a file_format */
    const char *camera;
    double max_refit_px;
    bool rectify, laser, thumbnails;
    const char *skip_views;
    int frame;

    setting *history; /* all that was set, in order, so that a checkpoint can repeat it */
    size_t history_count;
    rayfit_progress_function progress;
    void *progress_context;
    const char *checkpoint, *resume; /* paths, which no config may set */
};

/* `options`, or if that is NULL the defaults, which are put in `storage` and own no memory. */
const rayfit_options *options_or_defaults(const rayfit_options *options, rayfit_options *storage);

/* Sets in `to` all that was set in `from`. */
rayfit_status options_merge(rayfit_options *to, const rayfit_options *from, rayfit_error *error);

/* Refuses options, also NULL ones, that name no board. */
rayfit_status options_require_target(const rayfit_options *options, rayfit_error *error);

bool rule_names_camera(const rule *rule, const char *name, uint32_t index);

/* The rule of that kind in force for a camera, or NULL: the last for it alone, else the last for
 * all. */
const rule *options_camera_rule(const rayfit_options *options, rule_kind kind, const char *name,
                                uint32_t index);

/* The lens that the rules ask for, with `otherwise` for what they leave open. */
lens_type options_lens(const rayfit_options *options, const char *name, uint32_t index,
                       lens_type otherwise);

/* A pool for this many tasks, each worth a thread. */
thread_pool *options_task_pool(const rayfit_options *options, size_t tasks);

/* A pool for a job of this many observations. Small jobs stay on the calling thread. */
thread_pool *options_pool(const rayfit_options *options, size_t observations);

/* The settings that the options ask for. Where they name no decrease to stop at, the job should add
 * its own rule, which `has_stopping_rule` tells. */
solver_settings options_solver_settings(const rayfit_options *options, stage stage,
                                        bool *has_stopping_rule);

static inline loss loss_or(loss_option first, loss_option second)
{
    return first.is_auto ? second.loss : first.loss;
}

/* Whether a family's own loss and the one for all leave it to the job to set outliers aside. */
static inline bool sets_aside(loss_option own, const stage_options *options)
{
    return own.is_auto && options->loss.is_auto && options->max_iters > 0;
}

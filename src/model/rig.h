/* The one model behind every calibration. Cameras on a rig see a board; the rig's pose in each view
 * is free or comes through a robot; a camera may have a laser. */
#pragma once

#include "factors/bend.h"
#include "model/capture.h"
#include "model/options.h"

/* A block of shared parameters. A pose among them is a rotation vector and a translation. */
typedef struct parameters {
    int size;
    double values[LENS_SIZE_LIMIT];
    bool is_given[LENS_SIZE_LIMIT]; /* the user supplied its start */
} parameters;

/* The blocks are the two of the hand-eye chain, the board's bend, then these four for each camera.
 */
enum { HANDEYE_BLOCK, TARGET_BLOCK, BEND_BLOCK, FIRST_CAMERA_BLOCK };
typedef enum camera_part {
    PART_LENS,
    PART_EXTRINSICS,
    PART_NORMAL,
    PART_DISTANCE,
    CAMERA_PARTS
} camera_part;

static inline uint32_t camera_block(uint32_t camera, camera_part part)
{
    return FIRST_CAMERA_BLOCK + camera * CAMERA_PARTS + part;
}

typedef struct rig_camera {
    const char *name;
    lens_type lens;
    image_size size;
    uint32_t first_board, end_board;
    bool has_stripes;
    uint32_t trial_count;
    rayfit_model_trial *trials; /* the models that were compared, if its own was chosen */
    unsigned omitted;           /* a bit for each parameter that the choice holds at zero */
} rig_camera;

typedef enum numbering {
    NUMBERING_GIVEN,
    NUMBERING_CHANGED,
    NUMBERING_UNSETTLED /* so the board is set aside */
} numbering;

/* The rows of a table that count. */
typedef struct subset {
    uint32_t count;
    uint32_t *rows; /* ascending; NULL for all */
} subset;

static inline uint32_t subset_row(subset subset, uint32_t i)
{
    return subset.rows ? subset.rows[i] : i;
}

/* What a board that was set aside as a whole did not fit. */
typedef enum board_misfit { MISFIT_NONE, MISFIT_LENS, MISFIT_RIG, MISFIT_SKIPPED } board_misfit;

/* A sighting's part in the calibration. */
typedef struct board {
    sighting *seen;
    numbering numbering;
    board_misfit misfit;
    uint32_t camera, view;
    bool is_placed; /* `cam_from_target` is known, so its observations count */
    subset kept, kept_stripe;
} board;

typedef struct rig_view {
    const char *name;
    const pose *base_from_gripper; /* NULL without one */
    bool is_placed, is_given;
    bool misfits_robot; /* and so is set aside */
} rig_view;

typedef struct robot_noise {
    double radians, metres, pixels; /* zero until corrections are solved for */
} robot_noise;

typedef struct rig {
    const rayfit_capture *capture;
    uint32_t camera_count, view_count, board_count, block_count;
    uint32_t reference; /* the camera whose frame is the rig's */
    mount mount;
    rig_camera *cameras;
    parameters *blocks;

    sighting *sightings; /* the capture's, as they are numbered now */
    board *boards;       /* by camera */
    pose *cam_from_target;
    board_extent extent;
    bool is_bent;

    rig_view *views;
    pose *rig_from_target;
    pose *corrections; /* the gripper is at base_from_gripper times this */
    robot_noise noise;
} rig;

/* A rig with nothing solved. Views are paired across cameras and with robot poses; RAYFIT_ERR_DATA
 * if that cannot be done safely. */
rayfit_status rig_create(rig *rig, const rayfit_capture *capture, const rayfit_options *options,
                         arena *arena, rayfit_error *error);

void rig_set_lens(rig *rig, uint32_t camera, lens_type lens);
void rig_set_bent(rig *rig, bool is_bent);
rayfit_camera rig_public_camera(const rig *rig, uint32_t camera);

/* A rig with its own cameras, parameters and poses, on the same boards. Check `arena->failed`. */
rig rig_fork(const rig *from, arena *arena);

/* Takes those back from a fork. */
void rig_adopt(rig *rig, const struct rig *fork);

static inline double *rig_values(const rig *rig, uint32_t camera, camera_part part)
{
    return rig->blocks[camera_block(camera, part)].values;
}

static inline pose rig_pose(const rig *rig, uint32_t block)
{
    return pose_from_vectors(rig->blocks[block].values, rig->blocks[block].values + 3);
}

/* Whether this coefficient is held at zero by the choice of model. */
static inline bool lens_omits(const rig_camera *camera, int index)
{
    return camera->omitted >> index & 1;
}

/* The plane of constant Z that the board lies in. */
double board_height(const board *board);

/* How far from the principal point the camera's outermost corner lies. */
double seen_radius(const rig *rig, uint32_t camera);

bool parameters_are_given(const parameters *block);

/* rig_from_target through the robot, with this correction. */
pose rig_through_robot(const rig *rig, uint32_t view, pose correction);

/* Derives each board's pose from its view's. */
void rig_place_boards(rig *rig);

/* Derives each placed view's pose through the robot and its correction, and then the boards'. */
void rig_follow_robot(rig *rig);

const char *rig_workflow(const rig *rig);

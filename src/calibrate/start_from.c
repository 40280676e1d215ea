/* Starting values from an earlier result. */
#include "calibrate/stage.h"
#include "model/refit.h"
#include "model/result.h"

static void give(parameters *block, const double *values)
{
    memcpy(block->values, values, block->size * sizeof *values);
    memset(block->is_given, true, (size_t)block->size);
}

static void give_pose(parameters *block, pose value)
{
    double vectors[TWIST_SIZE];
    pose_to_vectors(value, vectors);
    give(block, vectors);
}

/* The lens keeps its model unless the options name another. Then the parameters of the same name
 * carry over, but not between a fisheye's coefficients and a perspective lens's. */
static rayfit_status take_lens(rig *rig, const rayfit_options *options, uint32_t number,
                               const rayfit_camera *source, rayfit_error *error)
{
    rig_camera *camera = &rig->cameras[number];
    lens_type theirs;
    TRY(lens_of_camera(source, &theirs, error));
    refit nearest = {*source};
    if (nearest.camera.width == 0) nearest.camera.width = camera->size.width;
    if (nearest.camera.height == 0) nearest.camera.height = camera->size.height;
    if (!CAN_CALIBRATE(theirs.model))
        TRY(refit_lens((rayfit_camera[]){nearest.camera},
                       (lens_type[]){{LENS_OPENCV5}, {LENS_DIVISION}, {LENS_FISHEYE}}, 3, &nearest,
                       error));
    source = &nearest.camera;
    theirs = camera_lens(source);
    if (camera->size.width == 0) camera->size = (image_size){source->width, source->height};
    if (source->width &&
        (source->width != camera->size.width || source->height != camera->size.height))
        return REFUSE(error, "camera %s is %dx%d here and %dx%d in the starting result",
                      camera->name, camera->size.width, camera->size.height, source->width,
                      source->height);
    rig_set_lens(rig, number, options_lens(options, camera->name, number, theirs));
    const bool alike = lens_describe(theirs)->projection == lens_describe(camera->lens)->projection;
    const bool is_same = theirs.model == camera->lens.model && theirs.tilted == camera->lens.tilted;
    if (!is_same &&
        !memchr(
            constraints_of(rig, options, STAGE_INTRINSICS, camera_block(number, PART_LENS)).fixed,
            false, (size_t)lens_size(camera->lens)))
        return REFUSE(error,
                      "camera %s is to be held as the starting result has it, so model and tilted "
                      "cannot change it",
                      camera->name);
    parameters *lens = &rig->blocks[camera_block(number, PART_LENS)];
    for (int i = 0; i < (alike ? lens->size : FIRST_COEFFICIENT); i++) {
        for (int j = 0; j < lens_size(theirs); j++) {
            if (strcmp(lens_parameter_name(camera->lens, i), lens_parameter_name(theirs, j)) != 0)
                continue;
            lens->values[i] = source->params[j];
            lens->is_given[i] = true;
        }
    }
    return RAYFIT_OK;
}

/* By name. Other tools' files have names of their own, so if none agrees, as many cameras pair in
 * their order. */
static const rayfit_camera_result *find_camera(const rig *rig, const rayfit_result *start,
                                               uint32_t number, bool any_name)
{
    bool names_agree = false;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        size_t found = 0;
        if (result_find_camera(start, rig->cameras[c].name, &found, NULL) != RAYFIT_OK) continue;
        if (c == number) return &start->cameras[found];
        names_agree = true;
    }
    if (any_name && start->camera_count == 1) return start->cameras;
    return !names_agree && start->camera_count == rig->camera_count ? &start->cameras[number]
                                                                    : NULL;
}

static bool wants_views(const rayfit_options *options)
{
    for (size_t r = 0; r < options->rule_count; r++)
        if (options->rules[r].kind == RULE_FIX && strncmp(options->rules[r].name, "view", 4) == 0)
            return true;
    return options->start_views;
}

/* `ours_from_theirs` maps the starting result's rig frame to this one. */
static rayfit_status take_poses(rayfit_calibration *calibration, const rayfit_result *start,
                                pose ours_from_theirs, rayfit_error *error)
{
    rig *rig = &calibration->rig;
    const rayfit_handeye_result *handeye = &start->handeye;
    if (handeye->mount && rig->capture->robot_pose_count) {
        const bool in_hand = same_word(handeye->mount, "eye-in-hand");
        if (in_hand != (rig->mount == EYE_IN_HAND))
            return REFUSE(error, "the starting result is %s, and mount is not", handeye->mount);
        give_pose(&rig->blocks[HANDEYE_BLOCK],
                  in_hand ? pose_multiply(handeye->rig, pose_inverse(ours_from_theirs))
                          : pose_multiply(ours_from_theirs, handeye->rig));
        /* The board may have moved since, so its pose is taken only if it is to be held. */
        if (constraints_of(rig, calibration->options, STAGE_HANDEYE, TARGET_BLOCK).fixed[0] ||
            calibration->options->start_views)
            give_pose(&rig->blocks[TARGET_BLOCK], handeye->target);
    }
    /* The views' poses are those of the board as it was then. */
    if (wants_views(calibration->options) && start->is_bent &&
        calibration->options->bend != BEND_OFF) {
        rig_set_bent(rig, true);
        give(&rig->blocks[BEND_BLOCK], start->bend_m);
    }
    /* Another capture may reuse the views' names, so their poses are taken only when asked for. */
    intern_table names = {0};
    for (uint32_t v = 0; v < rig->view_count; v++)
        intern_name(&names, &calibration->memory, rig->views[v].name);
    if (calibration->memory.failed) return FAIL_MEMORY(error);
    for (size_t i = 0; wants_views(calibration->options) && i < start->view_count; i++) {
        const uint32_t view = intern_find_name(&names, start->views[i].name);
        if (view == NOT_FOUND || !pose_is_valid(&start->views[i].rig_from_target)) continue;
        rig->rig_from_target[view] =
            pose_multiply(ours_from_theirs, start->views[i].rig_from_target);
        rig->views[view].is_given = true;
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_calibration_start_from(rayfit_calibration *calibration,
                                            const rayfit_result *start, const char *camera,
                                            rayfit_error *error)
{
    if (!calibration || !start) return REFUSE(error, "a null argument");
    if (calibration->next != STAGE_INTRINSICS)
        return REFUSE(error, "starting values come before the first stage");
    if (calibration->failure) return RAYFIT_OK;
    rig *rig = &calibration->rig;
    const bool any_name = camera || rig->camera_count == 1;
    const rayfit_camera_result *reference = camera || rig->reference >= rig->camera_count
                                                ? NULL
                                                : find_camera(rig, start, rig->reference, any_name);
    if (reference && !pose_is_valid(&reference->cam_from_rig)) reference = NULL;
    uint32_t taken = 0;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        const rayfit_camera_result *source = camera && strcmp(camera, rig->cameras[c].name) != 0
                                                 ? NULL
                                                 : find_camera(rig, start, c, any_name);
        if (!source) continue;
        taken++;
        TRY(take_lens(rig, calibration->options, c, &source->camera, error));
        if (reference && source != reference && pose_is_valid(&source->cam_from_rig))
            give_pose(&rig->blocks[camera_block(c, PART_EXTRINSICS)],
                      pose_multiply(source->cam_from_rig, pose_inverse(reference->cam_from_rig)));
        if (camera || source->laser.count == 0) continue;
        give(&rig->blocks[camera_block(c, PART_NORMAL)], source->laser.in_camera.normal);
        give(&rig->blocks[camera_block(c, PART_DISTANCE)], &source->laser.in_camera.distance);
    }
    if (taken == 0)
        return REFUSE(error, "no camera here has the name of one in the starting result; say which "
                             "it is for, as CAMERA=FILE");
    return reference ? take_poses(calibration, start, reference->cam_from_rig, error) : RAYFIT_OK;
}

#include "model/describe.h"

static void describe_camera(const rig *rig, uint32_t number, stage stage, rayfit_camera_result *out)
{
    const rig_camera *camera = &rig->cameras[number];
    out->camera = rig_public_camera(rig, number);
    out->cam_from_rig = stage >= STAGE_RIG || number == rig->reference
                            ? rig_pose(rig, camera_block(number, PART_EXTRINSICS))
                            : POSE_UNKNOWN;
    if (stage < STAGE_LASER || !camera->has_stripes) return;
    rayfit_plane *plane = &out->laser.in_camera;
    memcpy(plane->normal, rig_values(rig, number, PART_NORMAL), sizeof plane->normal);
    plane->distance = *rig_values(rig, number, PART_DISTANCE);
    rotation_apply(pose_inverse(out->cam_from_rig).rotation, plane->normal,
                   out->laser.in_rig.normal);
    out->laser.in_rig.distance =
        plane->distance + dot3(plane->normal, out->cam_from_rig.translation);
}

bool describe_rig(const rig *rig, stage stage, result *result, rayfit_camera_result **cameras,
                  rayfit_view_result **views)
{
    arena *arena = &result->memory;
    *cameras = NEW(arena, rayfit_camera_result, rig->camera_count);
    *views = NEW(arena, rayfit_view_result, rig->view_count);
    if (arena->failed) return false;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        (*cameras)[c].name = arena_string(arena, rig->cameras[c].name);
        describe_camera(rig, c, stage, &(*cameras)[c]);
    }
    for (uint32_t v = 0; v < rig->view_count; v++) {
        (*views)[v] =
            (rayfit_view_result){arena_string(arena, rig->views[v].name),
                                 rig->views[v].is_placed ? rig->rig_from_target[v] : POSE_UNKNOWN};
        pose_to_vectors(rig->corrections[v], (*views)[v].robot_correction);
    }
    rayfit_result *shown = &result->shown;
    shown->is_bent = rig->is_bent;
    memcpy(shown->bend_m, rig->blocks[BEND_BLOCK].values, sizeof shown->bend_m);
    shown->cameras = *cameras;
    shown->camera_count = rig->camera_count;
    shown->views = *views;
    shown->view_count = rig->view_count;
    if (stage >= STAGE_HANDEYE && rig->capture->robot_pose_count)
        shown->handeye =
            (rayfit_handeye_result){rig->mount == EYE_IN_HAND ? "eye-in-hand" : "eye-to-hand",
                                    rig_pose(rig, HANDEYE_BLOCK),
                                    rig_pose(rig, TARGET_BLOCK),
                                    NAN,
                                    rig->noise.radians,
                                    rig->noise.metres,
                                    rig->noise.pixels};
    return !arena->failed;
}

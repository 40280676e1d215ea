#include "model/rig.h"

#include "base/buckets.h"
#include "model/pairing.h"

void rig_set_lens(rig *rig, uint32_t camera, lens_type lens)
{
    rig->cameras[camera].lens = lens;
    rig->cameras[camera].omitted = 0;
    rig->blocks[camera_block(camera, PART_LENS)] = (parameters){.size = lens_size(lens)};
}

void rig_set_bent(rig *rig, bool is_bent)
{
    rig->is_bent = is_bent;
    if (!is_bent) rig->blocks[BEND_BLOCK] = (parameters){.size = BEND_SIZE};
}

rayfit_camera rig_public_camera(const rig *rig, uint32_t camera)
{
    const rig_camera *own = &rig->cameras[camera];
    rayfit_camera out = {lens_describe(own->lens)->name, own->size.width, own->size.height,
                         .tilted = own->lens.tilted};
    memcpy(out.params, rig_values(rig, camera, PART_LENS), lens_size(own->lens) * sizeof(double));
    return out;
}

rig rig_fork(const rig *from, arena *arena)
{
    rig fork = *from;
    fork.cameras = COPY_OF(arena, from->cameras, from->camera_count);
    fork.blocks = COPY_OF(arena, from->blocks, from->block_count);
    fork.cam_from_target = COPY_OF(arena, from->cam_from_target, from->board_count);
    fork.rig_from_target = COPY_OF(arena, from->rig_from_target, from->view_count);
    return fork;
}

void rig_adopt(rig *rig, const struct rig *fork)
{
    memcpy(rig->cameras, fork->cameras, rig->camera_count * sizeof *rig->cameras);
    memcpy(rig->blocks, fork->blocks, rig->block_count * sizeof *rig->blocks);
    memcpy(rig->cam_from_target, fork->cam_from_target, rig->board_count * sizeof(pose));
    memcpy(rig->rig_from_target, fork->rig_from_target, rig->view_count * sizeof(pose));
    rig->is_bent = fork->is_bent;
}

static void add_camera(rig *rig, uint32_t number, const rayfit_options *options)
{
    rig_camera *camera = &rig->cameras[number];
    camera->name = camera_name(rig->capture, number);
    const rule *size = options_camera_rule(options, RULE_SIZE, camera->name, number);
    camera->size = size ? (image_size){(int)size->values[0], (int)size->values[1]}
                        : rig->capture->sizes[number];
    rig_set_lens(rig, number,
                 options_lens(options, camera->name, number, (lens_type){LENS_OPENCV5}));
    rig->blocks[camera_block(number, PART_EXTRINSICS)].size = TWIST_SIZE;
    rig->blocks[camera_block(number, PART_NORMAL)] = (parameters){3, {0, 0, 1}};
    rig->blocks[camera_block(number, PART_DISTANCE)].size = 1;
}

static board_extent extent_of(const rayfit_capture *capture)
{
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (const sighting *seen = capture->sightings;
         seen && seen < capture->sightings + capture->sighting_count; seen++) {
        for (const corner *at = seen->corners; at && at < seen->corners + seen->count; at++) {
            for (int k = 0; k < 2; k++) {
                low[k] = MIN(low[k], at->board[k]);
                high[k] = MAX(high[k], at->board[k]);
            }
        }
    }
    board_extent extent = {.half = {1, 1}};
    for (int k = 0; k < 2; k++) {
        if (!(high[k] > low[k])) continue;
        extent.centre[k] = (low[k] + high[k]) / 2;
        extent.half[k] = (high[k] - low[k]) / 2;
    }
    return extent;
}

rayfit_status rig_create(rig *rig, const rayfit_capture *capture, const rayfit_options *options,
                         arena *arena, rayfit_error *error)
{
    const uint32_t cameras = capture->cameras.count, boards = capture->sighting_count;
    *rig = (struct rig){capture,
                        cameras,
                        0,
                        boards,
                        camera_block(cameras, 0),
                        (uint32_t)options->reference_camera_idx,
                        (mount)options->mount};
    uint32_t *view_of = NULL;
    TRY(pair_views(rig, arena, &view_of, error));
    const buckets by_camera = BUCKETS_BY(arena, capture->sightings, camera, boards, cameras);
    rig->cameras = NEW(arena, rig_camera, cameras);
    rig->blocks = NEW(arena, parameters, rig->block_count);
    rig->sightings = NEW(arena, sighting, boards);
    rig->boards = NEW(arena, board, boards);
    rig->cam_from_target = NEW(arena, pose, boards);
    rig->rig_from_target = NEW(arena, pose, rig->view_count);
    rig->corrections = NEW(arena, pose, rig->view_count);
    if (arena->failed) return FAIL_MEMORY(error);

    rig->blocks[HANDEYE_BLOCK].size = rig->blocks[TARGET_BLOCK].size = TWIST_SIZE;
    rig_set_bent(rig, false);
    rig->extent = extent_of(capture);
    for (uint32_t c = 0; c < cameras; c++) {
        add_camera(rig, c, options);
        rig->cameras[c].first_board = by_camera.begin[c];
        rig->cameras[c].end_board = by_camera.begin[c + 1];
    }
    for (uint32_t b = 0; b < boards; b++) {
        sighting *seen = &rig->sightings[by_camera.items[b]];
        *seen = capture->sightings[by_camera.items[b]];
        rig->boards[b] = (board){seen,
                                 .camera = seen->camera,
                                 view_of[seen->view],
                                 .kept = {seen->count},
                                 {seen->stripe_count}};
        rig->cameras[seen->camera].has_stripes |= seen->stripe_count > 0;
        rig->cam_from_target[b] = POSE_IDENTITY;
    }
    for (uint32_t v = 0; v < rig->view_count; v++)
        rig->rig_from_target[v] = rig->corrections[v] = POSE_IDENTITY;
    return pair_robot_poses(rig, options->first_pose, arena, error);
}

double board_height(const board *board)
{
    double sum = 0;
    for (uint32_t i = 0; i < board->seen->count; i++)
        sum += board->seen->corners[i].board[2];
    return sum / MAX(board->seen->count, 1);
}

double seen_radius(const rig *rig, uint32_t camera)
{
    const double *centre = rig_values(rig, camera, PART_LENS) + CX;
    double widest = 0;
    for (uint32_t b = rig->cameras[camera].first_board; b < rig->cameras[camera].end_board; b++) {
        const board *board = &rig->boards[b];
        for (uint32_t i = 0; board->is_placed && i < board->kept.count; i++) {
            const double *pixel = board->seen->corners[subset_row(board->kept, i)].pixel,
                         u = pixel[0] - centre[0], v = pixel[1] - centre[1];
            widest = MAX(widest, u * u + v * v);
        }
    }
    return sqrt(widest);
}

bool parameters_are_given(const parameters *block)
{
    return !memchr(block->is_given, false, (size_t)block->size);
}

pose rig_through_robot(const rig *rig, uint32_t view, pose correction)
{
    const pose base_from_gripper = pose_multiply(*rig->views[view].base_from_gripper, correction),
               x = rig_pose(rig, HANDEYE_BLOCK);
    const pose rig_from_holder = rig->mount == EYE_IN_HAND
                                     ? pose_inverse(pose_multiply(base_from_gripper, x))
                                     : pose_multiply(x, base_from_gripper);
    return pose_multiply(rig_from_holder, rig_pose(rig, TARGET_BLOCK));
}

void rig_place_boards(rig *rig)
{
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        const pose cam_from_rig = rig_pose(rig, camera_block(c, PART_EXTRINSICS));
        for (uint32_t b = rig->cameras[c].first_board; b < rig->cameras[c].end_board; b++) {
            rig->boards[b].is_placed = rig->views[rig->boards[b].view].is_placed &&
                                       rig->boards[b].numbering != NUMBERING_UNSETTLED &&
                                       !rig->boards[b].misfit;
            rig->cam_from_target[b] =
                pose_multiply(cam_from_rig, rig->rig_from_target[rig->boards[b].view]);
        }
    }
}

void rig_follow_robot(rig *rig)
{
    for (uint32_t v = 0; v < rig->view_count; v++)
        if (rig->views[v].is_placed)
            rig->rig_from_target[v] = rig_through_robot(rig, v, rig->corrections[v]);
    rig_place_boards(rig);
}

const char *rig_workflow(const rig *rig)
{
    static const char *const names[2][2][2] = {
        {{"planar_intrinsics", "rig_extrinsics"}, {"single_cam_handeye", "rig_handeye"}},
        {{"laserline_device", "rig_laserline_device"},
         {"rig_handeye_laserline", "rig_handeye_laserline"}},
    };
    return names[rig->capture->stripe_count > 0][rig->capture->robot_pose_count > 0]
                [rig->camera_count > 1];
}

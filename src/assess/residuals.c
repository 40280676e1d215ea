#include "assess/residuals.h"

#include "base/quantile.h"
#include "camera/project.h"

static void project_corners(const rig *rig, const board *board, const pose *cam_from_target,
                            const corner *corners, uint32_t count, double (*pixels)[2])
{
    const lens_type lens = rig->cameras[board->camera].lens;
    const bool needs_depth = lens_describe(lens)->projection == PERSPECTIVE;
    const bend_frame frame = bend_frame_of(&rig->extent, cam_from_target);
    double rotation[9], points[PROJECTION_BATCH][3];
    rotation_to_matrix(cam_from_target->rotation, rotation);
    for (uint32_t i = 0; i < count; i++) {
        const double *at = corners[i].board,
                     bulge =
                         rig->is_bent ? bend_height(&frame, rig->blocks[BEND_BLOCK].values, at) : 0;
        matrix3_apply(rotation, (double[]){at[0], at[1], at[2] + bulge}, points[i]);
        add_scaled3(points[i], 1, cam_from_target->translation, points[i]);
        if (needs_depth && points[i][2] <= 0) points[i][2] = NAN;
    }
    lens_project(lens, rig_values(rig, board->camera, PART_LENS), count, (const double *)points,
                 (double *)pixels);
}

void project_board(const rig *rig, const board *board, const pose *cam_from_target,
                   double (*pixels)[2])
{
    for (uint32_t first = 0; first < board->seen->count; first += PROJECTION_BATCH)
        project_corners(rig, board, cam_from_target, board->seen->corners + first,
                        MIN(board->seen->count - first, PROJECTION_BATCH), pixels + first);
}

void board_errors(const rig *rig, const board *board, const pose *cam_from_target, double *errors)
{
    double pixels[PROJECTION_BATCH][2];
    for (uint32_t first = 0; first < board->seen->count; first += PROJECTION_BATCH) {
        const corner *corners = board->seen->corners + first;
        const uint32_t count = MIN(board->seen->count - first, PROJECTION_BATCH);
        project_corners(rig, board, cam_from_target, corners, count, pixels);
        for (uint32_t i = 0; i < count; i++) {
            const double error = pixel_distance(pixels[i], corners[i].pixel);
            errors[first + i] = error < FAR_OFF_PX ? error : FAR_OFF_PX;
        }
    }
}

double corner_noise(const rig *rig, arena *scratch)
{
    double(*sizes)[2] = arena_array(scratch, rig->capture->corner_count, sizeof *sizes);
    size_t count = 0;
    for (uint32_t b = 0; sizes && b < rig->board_count; b++) {
        const board *board = &rig->boards[b];
        if (!board->is_placed) continue;
        /* In place: a kept corner's index is never below its position. */
        double(*pixels)[2] = sizes + count;
        project_board(rig, board, &rig->cam_from_target[b], pixels);
        for (uint32_t i = 0; i < board->kept.count; i++, count++)
            for (int k = 0; k < 2; k++)
                sizes[count][k] =
                    fmin(fabs(pixels[subset_row(board->kept, i)][k] -
                              board->seen->corners[subset_row(board->kept, i)].pixel[k]),
                         1e30);
    }
    return SIGMAS_PER_MEDIAN * median_of((double *)sizes, 2 * count);
}

stripe_scene stripe_scene_of(const rig *rig, uint32_t number)
{
    const board *board = &rig->boards[number];
    return (stripe_scene){rig->cameras[board->camera].lens,
                          rig_values(rig, board->camera, PART_LENS),
                          rig_values(rig, board->camera, PART_NORMAL),
                          rig_values(rig, board->camera, PART_DISTANCE),
                          rig->cam_from_target[number],
                          board_height(board)};
}

board_point *stripe_hits(const rig *rig, uint32_t number, arena *arena)
{
    const sighting *seen = rig->boards[number].seen;
    board_point *hits = NEW(arena, board_point, seen->stripe_count);
    if (!hits) return NULL;
    const stripe_scene scene = stripe_scene_of(rig, number);
    const pose target_from_cam = pose_inverse(scene.cam_from_target);
    const bend_frame frame = bend_frame_of(&rig->extent, &scene.cam_from_target);
    const double *centre = target_from_cam.translation;
    lens_unproject(scene.lens, scene.params, seen->stripe_count, (const double *)seen->stripe,
                   (double *)hits, NULL);
    for (uint32_t i = 0; i < seen->stripe_count; i++) {
        double ray[3], height = scene.board_height;
        rotation_apply(target_from_cam.rotation, hits[i], ray);
        for (int pass = 0; pass < (rig->is_bent ? 3 : 1); pass++) {
            const double depth = (height - centre[2]) / ray[2];
            add_scaled3(centre, depth > 0 ? depth : NAN, ray, hits[i]);
            /* Far from the pattern the parabolas mean nothing. */
            double near[2];
            for (int k = 0; k < 2; k++)
                near[k] = frame.centre[k] +
                          fmin(fmax(hits[i][k] - frame.centre[k], -1.5 * rig->extent.half[k]),
                               1.5 * rig->extent.half[k]);
            height = scene.board_height + bend_height(&frame, rig->blocks[BEND_BLOCK].values, near);
        }
    }
    return hits;
}

stripe_point *stripe_points_of(const rig *rig, uint32_t number, arena *arena)
{
    const sighting *seen = rig->boards[number].seen;
    board_point *hits = rig->is_bent ? stripe_hits(rig, number, arena) : NULL;
    stripe_point *points = NEW(arena, stripe_point, seen->stripe_count);
    const double flat = board_height(&rig->boards[number]);
    for (uint32_t i = 0; points && i < seen->stripe_count; i++)
        points[i] = (stripe_point){{seen->stripe[i][0], seen->stripe[i][1]},
                                   hits && isfinite(hits[i][2]) ? hits[i][2] : flat};
    return points;
}

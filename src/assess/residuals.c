#include "assess/residuals.h"

#include "camera/project.h"
#include "geometry/average.h"

void project_board(const rig *rig, const board *board, const pose *cam_from_target,
                   double (*pixels)[2])
{
    const lens_type lens = rig->cameras[board->camera].lens;
    const bool needs_depth = lens_describe(lens)->projection == PERSPECTIVE;
    double rotation[9], points[PROJECTION_BATCH][3];
    rotation_to_matrix(cam_from_target->rotation, rotation);
    for (uint32_t first = 0; first < board->seen->count; first += PROJECTION_BATCH) {
        const uint32_t count = MIN(board->seen->count - first, PROJECTION_BATCH);
        for (uint32_t i = 0; i < count; i++) {
            matrix3_apply(rotation, board->seen->corners[first + i].board, points[i]);
            add_scaled3(points[i], 1, cam_from_target->translation, points[i]);
            if (needs_depth && points[i][2] <= 0) points[i][2] = NAN;
        }
        lens_project(lens, rig_values(rig, board->camera, PART_LENS), count, (const double *)points,
                     (double *)(pixels + first));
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
        for (uint32_t i = 0; i < board->kept_count; i++, count++)
            for (int k = 0; k < 2; k++)
                sizes[count][k] = fmin(fabs(pixels[board_corner(board, i)][k] -
                                            board->seen->corners[board_corner(board, i)].pixel[k]),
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

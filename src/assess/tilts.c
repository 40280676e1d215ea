/* Parallel boards are one view as far as the focal length goes. Noise tilts them a little, which
 * passes for information, so the sigmas alone cannot tell. */
#include "assess/assessment.h"
#include "assess/residuals.h"
#include "base/small_matrix.h"
#include "camera/project.h"

#define LEAST_SPREAD (3 * M_PI / 180)

/* The RMS, in sigmas, of the boards' tilts against their mean. Noise alone reaches about 3. */
#define LEAST_SIGMAS 5.0

/* The square of a turn of the board, in sigmas of one pixel, with its position left free. */
static double turn_information(const rig *rig, uint32_t number, const double turn[3])
{
    enum { SAMPLE = 16 };
    const board *board = &rig->boards[number];
    const uint32_t count = MIN(board->kept.count, SAMPLE);
    double points[SAMPLE][3], normal[16] = {0}, along[4] = {0}, total = 0, spin[3];
    pixel_slopes slopes[SAMPLE];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t at =
            count < SAMPLE ? i : (uint32_t)(fmod(i * 0.618034, 1) * board->kept.count);
        pose_apply(&rig->cam_from_target[number],
                   board->seen->corners[subset_row(board->kept, at)].board, points[i]);
    }
    lens_project_slopes(rig->cameras[board->camera].lens, rig_values(rig, board->camera, PART_LENS),
                        count, (const double *)points, slopes);
    rotation_apply(rig->cam_from_target[number].rotation, (double[]){0, 0, 1}, spin);
    for (uint32_t i = 0; i < 2 * count; i++) {
        double by[TWIST_SIZE];
        for (int k = 0; k < TWIST_SIZE; k++)
            by[k] = slopes[i / 2].by_twist[k][i % 2];
        small_add_row(4, (double[]){by[3], by[4], by[5], dot3(by, spin)}, dot3(by, turn), normal,
                      along);
        total += pow(dot3(by, turn), 2);
    }
    double absorbed[4];
    memcpy(absorbed, along, sizeof along);
    return small_solve(4, normal, absorbed)
               ? (total - small_dot(4, along, absorbed)) * board->kept.count / count
               : 0;
}

static void normal_of(const rig *rig, uint32_t number, double normal[3])
{
    const pose *seen = &rig->cam_from_target[number];
    rotation_apply(seen->rotation, (double[]){0, 0, 1}, normal);
    scale3(copysign(1, dot3(normal, seen->translation)), normal, normal);
}

void check_tilts(const assessment *assessment, uint32_t number)
{
    const rig *rig = assessment->rig;
    const rig_camera *own = &rig->cameras[number];
    const rayfit_camera_result *camera = &assessment->cameras[number];
    const double noise = fit_px(assessment, &camera->errors) / M_SQRT2;
    /* A fit that has run away says nothing about the boards. */
    if (!(noise < POOR_RMS * image_diagonal(own->size)) ||
        set_is_fixed(&assessment->solved->problem->sets[camera_block(number, PART_LENS)], 0, FX))
        return;
    double mean[3] = {0}, normal[3], turn[3], widest = 0, squares = 0;
    for (uint32_t b = own->first_board; b < own->end_board; b++) {
        normal_of(rig, b, normal);
        add_scaled3(mean, rig->boards[b].is_placed * rig->boards[b].kept.count, normal, mean);
    }
    normalize3(mean);
    for (uint32_t b = own->first_board; b < own->end_board; b++) {
        if (!rig->boards[b].is_placed || rig->boards[b].kept.count == 0) continue;
        normal_of(rig, b, normal);
        cross3(mean, normal, turn);
        widest = fmax(widest, norm3(turn));
        squares += turn_information(rig, b, turn) / camera->views;
    }
    if (2 * widest < LEAST_SPREAD || squares < pow(LEAST_SIGMAS * noise, 2))
        result_note(assessment->result, RAYFIT_FAILED, "parallel_boards",
                    "All boards that camera %s sees are parallel, as far as the noise lets one "
                    "tell, which leaves fx, fy, cx and cy undetermined. Add views with the board "
                    "tilted by 30 degrees or more to the left, to the right, up and down.",
                    own->name);
}

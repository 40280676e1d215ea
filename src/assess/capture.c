/* The checks on observations before anything is solved. */
#include "assess/assess.h"

/* Sub-pixel refinement can leave a corner a little outside the frame. */
#define MARGIN_PX 5.0

static rayfit_status check_pixels(rayfit_calibration *calibration, const board *board)
{
    const rig_camera *camera = &calibration->rig.cameras[board->camera];
    const sighting *seen = board->seen;
    const double centre[2] = {camera->size.width / 2.0, camera->size.height / 2.0};
    for (uint32_t i = 0; i < seen->count + seen->stripe_count; i++) {
        const bool is_corner = i < seen->count;
        const double *pixel = is_corner ? seen->corners[i].pixel : seen->stripe[i - seen->count];
        if (fabs(pixel[0] - centre[0]) <= centre[0] + MARGIN_PX &&
            fabs(pixel[1] - centre[1]) <= centre[1] + MARGIN_PX)
            continue;
        return calibration_fail(calibration, "outside_image",
                                "Camera %s, view %s: %s %u at (%g, %g) lies outside the %dx%d "
                                "image. Check the size, and that u is the column and v the row.",
                                camera->name, calibration->rig.views[board->view].name,
                                is_corner ? "point" : "stripe point",
                                is_corner ? seen->points[i] : i - seen->count, pixel[0], pixel[1],
                                camera->size.width, camera->size.height);
    }
    return RAYFIT_OK;
}

/* A measured board may be slightly uneven, and the solve uses its Z. The start cannot use more. */
static rayfit_status check_flat(rayfit_calibration *calibration, const board *board)
{
    const corner *corners = board->seen->corners;
    double across = 0, up = 0;
    for (uint32_t i = 0; i < board->seen->count; i++)
        up = MAX(up, fabs(corners[i].board[2] - corners[0].board[2]));
    for (uint32_t i = 0; up > 0 && i < board->seen->count; i++)
        across = MAX(across, hypot(corners[i].board[0] - corners[0].board[0],
                                   corners[i].board[1] - corners[0].board[1]));
    if (up <= 0.1 * across) return RAYFIT_OK;
    return calibration_fail(calibration, "board_not_flat",
                            "Camera %s, view %s: Z varies by %g over a board %g across. The board "
                            "must lie in a plane of constant Z.",
                            calibration->rig.cameras[board->camera].name,
                            calibration->rig.views[board->view].name, up, across);
}

rayfit_status assess_capture(rayfit_calibration *calibration)
{
    for (uint32_t b = 0; b < calibration->rig.board_count; b++) {
        TRY(check_pixels(calibration, &calibration->rig.boards[b]));
        TRY(check_flat(calibration, &calibration->rig.boards[b]));
    }
    return RAYFIT_OK;
}

/* The checks on corners before anything is solved. */
#include "assess/assess.h"

/* Sub-pixel refinement can leave a corner a little outside the frame. */
#define MARGIN_PX 5.0

static rayfit_status check_pixels(const rig *rig, const sighting *sighting, result *result)
{
    const image_size size = rig->cameras[sighting->camera].size;
    const double centre[2] = {size.width / 2.0, size.height / 2.0};
    for (uint32_t i = 0; i < sighting->count; i++) {
        const double *pixel = sighting->corners[i].pixel;
        if (fabs(pixel[0] - centre[0]) <= centre[0] + MARGIN_PX &&
            fabs(pixel[1] - centre[1]) <= centre[1] + MARGIN_PX)
            continue;
        return RESULT_FAIL(result, "outside_image",
                           "Camera %s, view %s: point %u at (%g, %g) lies outside the %dx%d image. "
                           "Check the size, and that u is the column and v the row.",
                           camera_name(rig->capture, sighting->camera),
                           view_name(rig->capture, sighting->view), sighting->points[i], pixel[0],
                           pixel[1], size.width, size.height);
    }
    return RAYFIT_OK;
}

/* A measured board may be slightly uneven, and the solve uses its Z. The start cannot use more. */
static rayfit_status check_flat(const rig *rig, const sighting *sighting, result *result)
{
    const double *first = sighting->corners[0].board;
    double across = 0, up = 0;
    for (uint32_t i = 0; i < sighting->count; i++)
        up = MAX(up, fabs(sighting->corners[i].board[2] - first[2]));
    for (uint32_t i = 0; up > 0 && i < sighting->count; i++)
        across = MAX(across, hypot(sighting->corners[i].board[0] - first[0],
                                   sighting->corners[i].board[1] - first[1]));
    if (up <= 0.1 * across) return RAYFIT_OK;
    return RESULT_FAIL(result, "board_not_flat",
                       "Camera %s, view %s: Z varies by %g over a board %g across. The board must "
                       "lie in a plane of constant Z.",
                       camera_name(rig->capture, sighting->camera),
                       view_name(rig->capture, sighting->view), up, across);
}

rayfit_status assess_capture(const rig *rig, result *result)
{
    for (uint32_t s = 0; s < rig->capture->sighting_count; s++) {
        TRY(check_pixels(rig, &rig->capture->sightings[s], result));
        TRY(check_flat(rig, &rig->capture->sightings[s], result));
    }
    return RAYFIT_OK;
}

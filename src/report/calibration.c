/* What the viewer draws of a calibration, beyond result.json. */
#include "report/report.h"

#include "lie/pose.h"

#include <rayfit/apply.h>

enum {
    MOST_CORNERS = 150000,
    MOST_STRIPE_POINTS = 50000,
    MOST_SHEET_POINTS = 300,
    MOST_PAIRED = 4
};

static void grid_pixel(const rayfit_camera *camera, int node, int columns, int rows,
                       double pixel[2])
{
    const int row = node / columns;
    pixel[0] = (camera->width - 1.0) * (node % columns) / (columns - 1);
    pixel[1] = (camera->height - 1.0) * row / (rows - 1);
}

static json_t *describe_lens(rayfit_report *report, const rayfit_result *result, uint32_t number,
                             arena *scratch)
{
    const rayfit_camera_result *own = &result->cameras[number];
    const rayfit_camera *camera = &own->camera;
    packed distortion = {scratch}, outline = {scratch}, sheet = {scratch};
    enum { NODES = RAYFIT_MAP_COLUMNS * RAYFIT_MAP_ROWS };
    double pixels[NODES][2], ideal[NODES][2], point[3];
    for (int node = 0; node < NODES; node++)
        grid_pixel(camera, node, RAYFIT_MAP_COLUMNS, RAYFIT_MAP_ROWS, pixels[node]);
    const bool has_ideal = rayfit_undistort_points(camera, NULL, NODES, (double *)pixels,
                                                   (double *)ideal, NULL, NULL) == RAYFIT_OK;
    for (int node = 0; has_ideal && node < NODES; node++)
        PACK(&distortion, pixels[node][0], pixels[node][1], ideal[node][0], ideal[node][1]);
    /* Round the image's corners, or as near to them as there is a ray. */
    for (int k = 0; k < 4; k++) {
        point[0] = NAN;
        for (int tenths = 10; tenths > 0 && isnan(point[0]); tenths--)
            rayfit_camera_unproject(
                camera, 1,
                (double[]){camera->width * (0.5 + (k % 3 ? 0.05 : -0.05) * tenths),
                           camera->height * (0.5 + (k / 2 ? 0.05 : -0.05) * tenths)},
                point, NULL);
        if (!isnan(point[0])) pack_row(&outline, point, 3);
    }
    for (size_t i = 0; i < result->stripe_point_count;
         i += 1 + result->stripe_point_count / MOST_SHEET_POINTS / result->camera_count) {
        const rayfit_stripe_residual *seen = &result->stripe_points[i];
        if (seen->camera == number && seen->used &&
            rayfit_laser_points(own, NULL, "rig", NULL, 1, seen->observed_px, point, NULL) ==
                RAYFIT_OK &&
            !isnan(point[0]))
            pack_row(&sheet, point, 3);
    }
    return json_pack("{so so so}", "distortion", json_from_packed(report, &distortion), "outline",
                     json_from_packed(report, &outline), "sheet", json_from_packed(report, &sheet));
}

/* Even steps of inverse depth, from infinity to a third of the nearest board's distance. */
static json_t *describe_epipolar(rayfit_report *report, const rayfit_result *result, int from,
                                 int to, arena *scratch)
{
    enum { COLUMNS = 21, ROWS = 16, STEPS = 12 };
    const rayfit_camera_result *first = &result->cameras[from], *second = &result->cameras[to];
    const pose between = pose_multiply(second->cam_from_rig, pose_inverse(first->cam_from_rig));
    double nearest = INFINITY;
    for (size_t v = 0; v < result->view_count; v++)
        nearest = fmin(
            nearest,
            norm3(
                pose_multiply(first->cam_from_rig, result->views[v].rig_from_target).translation));
    packed curves = {scratch};
    for (int node = 0; node < COLUMNS * ROWS; node++) {
        double pixel[2], ray[3] = {0}, points[STEPS][3], pixels[STEPS][2] = {{0}};
        grid_pixel(&first->camera, node, COLUMNS, ROWS, pixel);
        rayfit_camera_unproject(&first->camera, 1, pixel, ray, NULL);
        rotation_apply(between.rotation, ray, ray);
        for (int step = 0; step < STEPS; step++)
            add_scaled3(ray, 3 / nearest * step / (STEPS - 1), between.translation, points[step]);
        rayfit_camera_project(&second->camera, STEPS, (double *)points, (double *)pixels, NULL);
        /* Far outside its image, a lens's polynomial brings rays back in. */
        double back[STEPS][3] = {{0}};
        rayfit_camera_unproject(&second->camera, STEPS, (double *)pixels, (double *)back, NULL);
        for (int step = 0; step < STEPS; step++) {
            const bool is_true = dot3(back[step], points[step]) > 0.9999 * norm3(points[step]);
            PACK(&curves, is_true ? pixels[step][0] : NAN, pixels[step][1]);
        }
    }
    return json_pack("{si si si si si so}", "from", from, "to", to, "columns", COLUMNS, "rows",
                     ROWS, "steps", STEPS, "pixels", json_from_packed(report, &curves));
}

json_t *describe_calibration(rayfit_report *report, const rayfit_result *result, arena *scratch)
{
    packed corners = {scratch}, stripes = {scratch};
    double board[4] = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    size_t stride = report_stride(report, result->corner_count, MOST_CORNERS, "corners");
    for (size_t i = 0; i < result->corner_count; i++) {
        const rayfit_corner_residual *corner = &result->corners[i];
        const double *seen = corner->observed_px;
        for (int k = 0; k < 2; k++) {
            board[k] = MIN(board[k], corner->target_xyz_m[k]);
            board[2 + k] = MAX(board[2 + k], corner->target_xyz_m[k]);
        }
        if (i % stride == 0)
            PACK(&corners, corner->camera, corner->view, seen[0], seen[1],
                 corner->projected_px[0] - seen[0], corner->projected_px[1] - seen[1],
                 corner->used);
    }
    stride = report_stride(report, result->stripe_point_count, MOST_STRIPE_POINTS, "stripe points");
    for (size_t i = 0; i < result->stripe_point_count; i += stride) {
        const rayfit_stripe_residual *point = &result->stripe_points[i];
        PACK(&stripes, point->camera, point->view, point->observed_px[0], point->observed_px[1]);
    }
    json_t *lenses = json_array(), *epipolar = json_array();
    for (uint32_t c = 0; c < result->camera_count; c++)
        lenses = json_with_item(lenses, describe_lens(report, result, c, scratch));
    const int paired = (int)MIN(result->camera_count, MOST_PAIRED);
    for (int pair = 0; result->view_count && pair < paired * paired; pair++)
        if (pair / paired != pair % paired)
            epipolar = json_with_item(
                epipolar, describe_epipolar(report, result, pair / paired, pair % paired, scratch));
    return json_pack("{so so so so so}", "corners", json_from_packed(report, &corners), "stripes",
                     json_from_packed(report, &stripes), "board", json_from_numbers(board, 4),
                     "lenses", lenses, "epipolar", epipolar);
}

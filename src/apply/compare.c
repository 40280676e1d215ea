/* Two calibrations of one camera, as pixels over the image. */
#include "apply/apply.h"

#include "assess/projection_grid.h"
#include "base/quantile.h"

/* The RMS over the image rests on a few parameters, so chance can take it well past 1. */
#define DRIFT_SIGMAS 3.0

static double variance_at(const rayfit_camera_result *camera, int node)
{
    return camera->projection
               ? pow(camera->projection
                         ->sigma_px[node / RAYFIT_MAP_COLUMNS][node % RAYFIT_MAP_COLUMNS],
                     2)
               : 0;
}

/* The turn is fitted where both are sure, or without sigmas in the middle half of the image. */
static void weigh_nodes(const rayfit_camera_result *first, const rayfit_camera_result *second,
                        projection_grid *grid)
{
    const rayfit_camera *camera = &first->camera;
    for (int node = 0; node < GRID_NODES; node++) {
        const double variance = variance_at(first, node) + variance_at(second, node),
                     radius = hypot(grid->pixels[node][0] / camera->width - 0.5,
                                    grid->pixels[node][1] / camera->height - 0.5);
        grid->weights[node] = !grid->has_ray[node] || isnan(variance) ? 0
                              : variance > 0                          ? 1 / variance
                                                                      : radius < 0.4;
    }
}

/* Leaves the moves that remain, and returns the turn's angle. */
static double align(const rayfit_camera *camera, double (*rays)[3], projection_grid *grid,
                    double (*moves)[2])
{
    double total[4] = {0, 0, 0, 1};
    for (int round = 0; round < 4; round++) {
        double turn[3], step[4];
        lens_project_slopes(camera_lens(camera), camera->params, GRID_NODES, (const double *)rays,
                            grid->slopes);
        for (int k = 0; k < 2 * GRID_NODES; k++)
            moves[k / 2][k % 2] = grid->pixels[k / 2][k % 2] - grid->slopes[k / 2].pixel[k % 2];
        absorb_turn(grid, (double *)moves, 2, turn);
        rotation_exp(turn, step);
        rotation_multiply(step, total, total);
        for (int node = 0; node < GRID_NODES; node++)
            rotation_apply(step, rays[node], rays[node]);
    }
    return pose_angle((pose){{total[0], total[1], total[2], total[3]}});
}

rayfit_status rayfit_compare(const rayfit_camera_result *first, const rayfit_camera_result *second,
                             rayfit_difference *out, rayfit_error *error)
{
    if (!first || !second || !out) return REFUSE(error, "a null argument");
    const rayfit_camera *a = &first->camera, *b = &second->camera;
    lens_type lens;
    TRY(lens_of_camera(b, &lens, error));
    if (a->width == 0 || a->width != b->width || a->height != b->height)
        return REFUSE(error, "the images are %dx%d and %dx%d, and must have one size", a->width,
                      a->height, b->width, b->height);
    double rays[GRID_NODES][3], others[GRID_NODES][3], moves[GRID_NODES][2], sizes[GRID_NODES],
        squares = 0, judged = 0;
    TRY(rayfit_camera_unproject(a, 0, NULL, NULL, error));
    projection_grid *grid = calloc(1, sizeof *grid);
    if (!grid) return FAIL_MEMORY(error);
    grid_pixels((image_size){a->width, a->height}, grid->pixels);
    rayfit_camera_unproject(a, GRID_NODES, (const double *)grid->pixels, (double *)rays, NULL);
    rayfit_camera_unproject(b, GRID_NODES, (const double *)grid->pixels, (double *)others, NULL);
    for (int node = 0; node < GRID_NODES; node++) {
        grid->has_ray[node] =
            rays[node][2] > (lens_describe(lens)->projection == PERSPECTIVE ? 0 : -1) &&
            isfinite(others[node][2]);
        if (!grid->has_ray[node]) set3(rays[node], 0, 0, 1);
    }
    weigh_nodes(first, second, grid);
    *out = (rayfit_difference){.turn_deg = align(b, rays, grid, moves) * 180 / M_PI};
    size_t count = 0;
    for (int node = 0; node < GRID_NODES; node++) {
        const double size = grid->has_ray[node] ? hypot(moves[node][0], moves[node][1]) : NAN,
                     variance = variance_at(first, node) + variance_at(second, node);
        out->px[node / RAYFIT_MAP_COLUMNS][node % RAYFIT_MAP_COLUMNS] = size;
        if (isnan(size)) continue;
        out->worst_px = fmax(out->worst_px, sizes[count++] = size);
        if (!(variance > 0 && isfinite(variance))) continue;
        /* A calibration without sigmas is taken to be as good as the other. */
        squares +=
            size * size / (first->projection && second->projection ? variance : 2 * variance);
        judged++;
    }
    free(grid);
    out->median_px = median_of(sizes, count);
    out->sigmas = sqrt(squares / judged);
    out->has_drifted = out->sigmas > DRIFT_SIGMAS;
    return RAYFIT_OK;
}

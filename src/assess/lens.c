/* Where in its image a lens can be trusted. */
#include "assess/projection_grid.h"
#include "assess/residuals.h"
#include "base/quantile.h"
#include "base/small_matrix.h"
#include "camera/field.h"

/* Shares of the image's diagonal, for the worst sigma in the image and for the median one. */
#define NOTABLE_SIGMA 0.003
#define POOR_SIGMA 0.02

/* Past this share a sigma from the slopes alone means nothing. */
#define BOUNDLESS_SIGMA 0.1

/* A model that fits as well as the chosen one may part from it where there were no corners. This is
 * how far the chosen one then puts the rival's rays from their pixels; infinite where it cannot see
 * them. */
static void add_rival(const rayfit_camera *chosen, const rayfit_camera *rival,
                      const projection_grid *grid, double largest[GRID_NODES])
{
    double rays[GRID_NODES][3], moves[GRID_NODES][2];
    const lens_type lens = camera_lens(chosen);
    lens_unproject(camera_lens(rival), rival->params, GRID_NODES, (const double *)grid->pixels,
                   (double *)rays, NULL);
    lens_project(lens, chosen->params, GRID_NODES, (const double *)rays, (double *)moves);
    bool is_beyond[GRID_NODES];
    for (int node = 0; node < GRID_NODES; node++) {
        const double depth = rays[node][2] / norm3(rays[node]);
        is_beyond[node] = lens.model != LENS_FISHEYE && !(depth >= cos(80 * M_PI / 180)) &&
                          grid->weights[node] == 0;
        for (int k = 0; k < 2; k++)
            moves[node][k] =
                isnan(depth) || is_beyond[node] ? 0 : moves[node][k] - grid->pixels[node][k];
    }
    absorb_turn(grid, (double *)moves, 2, (double[3]){0});
    for (int node = 0; node < GRID_NODES; node++)
        largest[node] = is_beyond[node]
                            ? INFINITY
                            : fmax(largest[node], small_dot(2, moves[node], moves[node]));
}

/* Where the covariance already allows for a rival, it adds nothing. */
static void add_rivals(const rig_camera *camera, const projection_grid *grid,
                       double variances[GRID_NODES])
{
    const rayfit_model_trial *end = camera->trials + camera->trial_count, *chosen = camera->trials;
    while (chosen < end && chosen->outcome != RAYFIT_TRIAL_CHOSEN)
        chosen++;
    double largest[GRID_NODES] = {0};
    for (const rayfit_model_trial *rival = camera->trials; chosen < end && rival < end; rival++)
        if (rival->is_one_to_one &&
            (rival->outcome == RAYFIT_TRIAL_BETTER || rival->outcome == RAYFIT_TRIAL_AS_GOOD))
            add_rival(&chosen->camera, &rival->camera, grid, largest);
    for (int node = 0; node < GRID_NODES; node++)
        variances[node] = MAX(variances[node], largest[node]);
}

static rayfit_projection_map *map_projection(const assessment *assessment, uint32_t camera)
{
    const uint32_t block = camera_block(camera, PART_LENS);
    const int size = assessment->solved->widened->blocks[block].size;
    double lens[LENS_SIZE_LIMIT][LENS_SIZE_LIMIT], variances[GRID_NODES] = {0}, total = 0;
    for (int k = 0; k < size * size; k++)
        total += fabs(lens[k / size][k % size] =
                          spread_between(assessment, block, k / size, block, k % size));
    if (!(total > 0)) return NULL;
    const projection_grid *grid = projection_grid_of(assessment, camera);
    rayfit_projection_map *map = NEW(&assessment->result->memory, rayfit_projection_map, 1);
    if (!grid || !map) return NULL;
    for (int node = 0; node < GRID_NODES; node++) {
        const double(*by)[2] = grid->slopes[node].by_params;
        for (int i = 0; i < size; i++)
            for (int j = 0; j < size; j++)
                variances[node] += lens[i][j] * (by[i][0] * by[j][0] + by[i][1] * by[j][1]);
    }
    const rig_camera *own = &assessment->rig->cameras[camera];
    if (own->trial_count) add_rivals(own, grid, variances);
    /* A chosen model is only the start of a series, whose next term counts past the corners. */
    const double reach = own->trial_count ? seen_radius(assessment->rig, camera) : INFINITY;
    for (int node = 0; node < GRID_NODES; node++) {
        double sigma =
            sqrt(fabs(variances[node])) *
            fmax(pixel_distance(grid->pixels[node], assessment->rig->blocks[block].values + CX) /
                     reach,
                 1);
        if (sigma > BOUNDLESS_SIGMA * image_diagonal(own->size) && grid->weights[node] == 0)
            sigma = INFINITY;
        if (!grid->has_ray[node]) sigma = NAN;
        map->sigma_px[node / RAYFIT_MAP_COLUMNS][node % RAYFIT_MAP_COLUMNS] = sigma;
        map->worst_px = fmax(map->worst_px, sigma);
        if (grid->weights[node] > 0) map->seen_px += grid->weights[node] * sigma * sigma;
    }
    /* The turn that was taken out is a convention, so no place is much surer than the rest. */
    map->seen_px = sqrt(map->seen_px);
    for (int node = 0; node < GRID_NODES; node++) {
        double *sigma = &map->sigma_px[node / RAYFIT_MAP_COLUMNS][node % RAYFIT_MAP_COLUMNS];
        if (*sigma < 0.6 * map->seen_px) *sigma = 0.6 * map->seen_px;
    }
    return map;
}

static void check_coverage(const assessment *assessment, uint32_t camera,
                           rayfit_projection_map *map)
{
    const double diagonal = image_diagonal(assessment->rig->cameras[camera].size);
    if (!map || map->worst_px < NOTABLE_SIGMA * diagonal ||
        assessment->result->shown.verdict == RAYFIT_FAILED)
        return;
    double sigmas[GRID_NODES];
    size_t count = 0;
    for (int node = 0; node < GRID_NODES; node++)
        count += !isnan(sigmas[count] =
                            map->sigma_px[node / RAYFIT_MAP_COLUMNS][node % RAYFIT_MAP_COLUMNS]);
    map->next_view =
        arena_string(&assessment->result->memory, advise_view(assessment, camera, true).text);
    if (map->next_view && median_of(sigmas, count) > POOR_SIGMA * diagonal)
        result_note(assessment->result, RAYFIT_WEAK, "thin_coverage",
                    "Camera %s saw corners in too small a part of its image: over half of it is "
                    "uncertain by more than %.0f px. %s",
                    assessment->cameras[camera].name, POOR_SIGMA * diagonal, map->next_view);
}

void measure_lens(const assessment *assessment, uint32_t camera)
{
    const rig *rig = assessment->rig;
    const rig_camera *own = &rig->cameras[camera];
    rayfit_camera_result *out = &assessment->cameras[camera];
    out->trial_count = own->trial_count;
    if (own->trial_count)
        out->trials = COPY_OF(&assessment->result->memory, own->trials, own->trial_count);
    const double valid = lens_valid_radius(own->lens, out->camera.params, own->size.width,
                                           own->size.height, seen_radius(rig, camera));
    out->valid_radius_px = isinf(valid) ? 0 : fmax(valid, 1);
    rayfit_projection_map *map = map_projection(assessment, camera);
    out->projection = map;
    if (isinf(valid))
        check_coverage(assessment, camera, map);
    else if (assessment->result->shown.verdict != RAYFIT_FAILED)
        result_note(
            assessment->result, RAYFIT_WEAK, "lens_folds",
            "The model of camera %s holds only within %.0f px of the principal point; further out "
            "it folds back or has a pole, and pixels have no ray or a wrong one. %s%s",
            own->name, valid, advise_view(assessment, camera, true).text,
            own->trial_count ? "" : " Or use the model auto.");
}

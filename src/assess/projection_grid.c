#include "assess/projection_grid.h"

#include "assess/residuals.h"
#include "base/small_matrix.h"
#include "camera/field.h"

static void weigh_nodes(const rig *rig, const rig_camera *camera, projection_grid *grid)
{
    const double steps[2] = {(RAYFIT_MAP_COLUMNS - 1.0) / camera->size.width,
                             (RAYFIT_MAP_ROWS - 1.0) / camera->size.height};
    for (const board *board = rig->boards + camera->first_board;
         board < rig->boards + camera->end_board; board++) {
        for (uint32_t i = 0; board->is_placed && i < board->kept.count; i++) {
            const double *pixel = board->seen->corners[subset_row(board->kept, i)].pixel;
            const int column = (int)(pixel[0] * steps[0] + 0.5),
                      row = (int)(pixel[1] * steps[1] + 0.5);
            grid->weights[MIN(MAX(row, 0), RAYFIT_MAP_ROWS - 1) * RAYFIT_MAP_COLUMNS +
                          MIN(MAX(column, 0), RAYFIT_MAP_COLUMNS - 1)]++;
        }
    }
    double total = 1e-300;
    for (int node = 0; node < GRID_NODES; node++)
        total += grid->weights[node] *= grid->has_ray[node];
    for (int node = 0; node < GRID_NODES; node++)
        grid->weights[node] /= total;
}

void absorb_turn(const projection_grid *grid, double *moves, size_t stride, double turn[3])
{
    double normal[9] = {0};
    set3(turn, 0, 0, 0);
    for (int node = 0; node < GRID_NODES; node++) {
        const double root = sqrt(grid->weights[node]), (*by)[2] = grid->slopes[node].by_twist;
        for (int k = 0; root > 0 && k < 2; k++)
            small_add_row(3, (double[]){root * by[0][k], root * by[1][k], root * by[2][k]},
                          root * moves[node * stride + k], normal, turn);
    }
    if (!small_solve(3, normal, turn)) set3(turn, 0, 0, 0);
    for (int node = 0; node < GRID_NODES; node++)
        for (int k = 0; k < 6; k++)
            moves[node * stride + k % 2] -= turn[k / 2] * grid->slopes[node].by_twist[k / 2][k % 2];
}

void grid_pixels(image_size size, double pixels[GRID_NODES][2])
{
    for (int node = 0; node < GRID_NODES; node++) {
        const int column = node % RAYFIT_MAP_COLUMNS, row = node / RAYFIT_MAP_COLUMNS;
        pixels[node][0] = column * (size.width - 1.0) / (RAYFIT_MAP_COLUMNS - 1);
        pixels[node][1] = row * (size.height - 1.0) / (RAYFIT_MAP_ROWS - 1);
    }
}

projection_grid *projection_grid_of(const assessment *assessment, uint32_t camera)
{
    const rig *rig = assessment->solved->widened;
    const rig_camera *own = &rig->cameras[camera];
    const double *params = rig_values(rig, camera, PART_LENS),
                 edge = lens_picture_radius(own->lens, params, seen_radius(rig, camera));
    projection_grid *grid = NEW(assessment->scratch, projection_grid, 1);
    if (!grid) return NULL;
    grid_pixels(own->size, grid->pixels);
    double rays[GRID_NODES][3];
    lens_unproject(own->lens, params, GRID_NODES, (const double *)grid->pixels, (double *)rays,
                   NULL);
    const double valid = assessment->cameras[camera].valid_radius_px ?: INFINITY;
    for (int node = 0; node < GRID_NODES; node++) {
        grid->has_ray[node] = isfinite(rays[node][0]) &&
                              pixel_distance(grid->pixels[node], params + CX) <= fmin(edge, valid);
        if (!grid->has_ray[node]) set3(rays[node], 0, 0, 1);
    }
    lens_project_slopes(own->lens, params, GRID_NODES, (const double *)rays, grid->slopes);
    weigh_nodes(rig, own, grid);
    for (int p = 0; p < lens_size(own->lens); p++)
        absorb_turn(grid, grid->slopes[0].by_params[p], sizeof(pixel_slopes) / sizeof(double),
                    (double[3]){0});
    return grid;
}

/* How the pixels on a grid over the image move with the lens's parameters, once a turn of the
 * camera has absorbed what it can where corners were seen (as in mrcal's projection uncertainty).
 */
#pragma once

#include "assess/assessment.h"
#include "camera/project.h"

enum { GRID_NODES = RAYFIT_MAP_ROWS * RAYFIT_MAP_COLUMNS };

typedef struct projection_grid {
    double pixels[GRID_NODES][2];
    double weights[GRID_NODES]; /* the share of the corners that lie nearest to each */
    bool has_ray[GRID_NODES];
    pixel_slopes slopes[GRID_NODES]; /* for the lens that was assessed */
} projection_grid;

void grid_pixels(image_size size, double pixels[GRID_NODES][2]);

/* NULL without memory. */
projection_grid *projection_grid_of(const assessment *assessment, uint32_t camera);

/* Takes the best turn out of a move of every node, whose u lie `stride` doubles apart. */
void absorb_turn(const projection_grid *grid, double *moves, size_t stride, double turn[3]);

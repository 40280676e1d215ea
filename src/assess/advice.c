/* What to add to a capture: the view, or the robot motion, that would narrow the result most. */
#include "assess/projection_grid.h"
#include "base/small_matrix.h"

#include <stdio.h>

#define TILT_DEG 40
enum { SIDE = 4, POINTS = SIDE * SIDE, WHOLE = TWIST_SIZE + LENS_SIZE_LIMIT };
typedef double lens_matrix_sized[LENS_SIZE_LIMIT * LENS_SIZE_LIMIT];

typedef struct planner {
    lens_type lens;
    const double *params;
    image_size size;
    int count, free[LENS_SIZE_LIMIT];
    double weight; /* of each imagined corner, against a unit variance */
    lens_matrix_sized information,
        interest; /* the variance to narrow is trace(interest / information) */
} planner;

/* A board about half as wide as the image. `place` is in a 3x3 grid, by rows. */
static bool imagine_board(const planner *self, int place, int tilt, double points[POINTS][3])
{
    const int across = place % 3 - 1, down = place / 3 - 1;
    const double middle[2] = {self->size.width * (0.5 + 0.3 * across),
                              self->size.height * (0.5 + 0.3 * down)},
                 pixels[2][2] = {{middle[0], middle[1]},
                                 {middle[0] - 0.2 * self->size.width * (across ?: 1), middle[1]}};
    double rays[2][3], axes[2][3];
    lens_unproject(self->lens, self->params, 2, (const double *)pixels, (double *)rays, NULL);
    normalize3(rays[0]);
    normalize3(rays[1]);
    cross3((double[]){0, 1, 0}, rays[0], axes[0]);
    normalize3(axes[0]);
    cross3(rays[0], axes[0], axes[1]);
    const double half = distance3(rays[0], rays[1]),
                 angle = (tilt % 2 ? 1 : -1) * TILT_DEG * M_PI / 180;
    scale3(cos(angle), axes[tilt / 2], axes[tilt / 2]);
    add_scaled3(axes[tilt / 2], sin(angle), rays[0], axes[tilt / 2]);
    for (int i = 0; i < POINTS; i++) {
        const int column = i % SIDE, row = i / SIDE;
        add_scaled3(rays[0], half * (2.0 * column / (SIDE - 1) - 1), axes[0], points[i]);
        add_scaled3(points[i],
                    half * (2.0 * row / (SIDE - 1) - 1) * self->size.height / self->size.width,
                    axes[1], points[i]);
    }
    return isfinite(half);
}

static double variance_of(const planner *self, double *information)
{
    lens_matrix_sized solved;
    memcpy(solved, self->interest, sizeof solved);
    double trace = 0;
    if (!small_solve_columns(self->count, information, self->count, solved)) return INFINITY;
    for (int k = 0; k < self->count; k++)
        trace += solved[k * (self->count + 1)];
    return trace;
}

static double variance_with(const planner *self, int place, int tilt)
{
    const int n = self->count, whole = TWIST_SIZE + n;
    double points[POINTS][3], sums[WHOLE * WHOLE] = {0};
    pixel_slopes slopes[POINTS];
    if (!imagine_board(self, place, tilt, points)) return INFINITY;
    lens_project_slopes(self->lens, self->params, POINTS, (const double *)points, slopes);
    for (int i = 0; i < 2 * POINTS; i++) {
        double row[WHOLE];
        for (int k = 0; k < whole; k++)
            row[k] = k < TWIST_SIZE ? slopes[i / 2].by_twist[k][i % 2]
                                    : slopes[i / 2].by_params[self->free[k - TWIST_SIZE]][i % 2];
        small_add_row(whole, row, 0, sums, NULL);
    }
    for (int k = 0; k < TWIST_SIZE; k++) /* the board's pose is unknown too */
        for (int i = k + 1; i < whole; i++)
            for (int j = k + 1; j < whole; j++)
                sums[i * whole + j] -=
                    sums[i * whole + k] / sums[k * (whole + 1)] * sums[k * whole + j];
    lens_matrix_sized information;
    for (int k = 0; k < n * n; k++)
        information[k] = self->information[k] +
                         self->weight * sums[(TWIST_SIZE + k / n) * whole + TWIST_SIZE + k % n];
    return variance_of(self, information);
}

static bool begin(const assessment *assessment, uint32_t camera, bool for_projection, planner *self)
{
    const rig *rig = assessment->solved->widened;
    const uint32_t block = camera_block(camera, PART_LENS);
    const rayfit_camera_result *own = &assessment->cameras[camera];
    *self = (planner){
        rig->cameras[camera].lens, rig->blocks[block].values, rig->cameras[camera].size,
        .weight = (double)own->errors.count / own->views / POINTS / assessment->spread.variance};
    for (int p = 0; p < rig->blocks[block].size; p++)
        if (spread_between(assessment, block, p, block, p) > 0) self->free[self->count++] = p;
    const int n = self->count;
    const projection_grid *grid = for_projection ? projection_grid_of(assessment, camera) : NULL;
    lens_matrix_sized lens;
    for (int k = 0; k < n * n; k++) {
        const int i = self->free[k / n], j = self->free[k % n];
        lens[k] = spread_between(assessment, block, i, block, j) * (i == j ? 1 + 1e-10 : 1);
        self->information[k] = i == j;
        self->interest[k] = !for_projection && i == j && i <= CY;
        for (int node = 0; grid && node < GRID_NODES; node++)
            self->interest[k] += grid->has_ray[node] * small_dot(2, grid->slopes[node].by_params[i],
                                                                 grid->slopes[node].by_params[j]);
    }
    return n > 0 && isfinite(self->weight) && small_solve_columns(n, lens, n, self->information);
}

short_text advise_view(const assessment *assessment, uint32_t camera, bool for_projection)
{
    static const char *const places[] = {"top left",    "top",    "top right",
                                         "left side",   "middle", "right side",
                                         "bottom left", "bottom", "bottom right"},
                             *const edges[] = {"left", "right", "top", "bottom"};
    short_text advice = {"Add views with the board tilted by 30 degrees or more in different "
                         "directions, across the whole image."};
    planner self;
    if (!begin(assessment, camera, for_projection, &self)) return advice;
    lens_matrix_sized information;
    memcpy(information, self.information, sizeof information);
    const double now = variance_of(&self, information);
    double least = now;
    for (int k = 0; k < COUNT_OF(places) * COUNT_OF(edges); k++) {
        /* For the projection, the place matters far more than the tilt. */
        if (for_projection && k % COUNT_OF(edges) != (k / COUNT_OF(edges) % 3 == 2)) continue;
        const double variance = variance_with(&self, k / COUNT_OF(edges), k % COUNT_OF(edges));
        if (!(variance > 0 && variance < least)) continue;
        least = variance;
        snprintf(advice.text, sizeof advice.text,
                 "Best next view for %.60s: the board at the %s, tilted %d degrees with its %s "
                 "edge away (about %.0f%% less error).",
                 assessment->cameras[camera].name, places[k / COUNT_OF(edges)], TILT_DEG,
                 edges[k % COUNT_OF(edges)], fmin(100 * (1 - sqrt(variance / now)), 99));
    }
    return advice;
}

/* An offset shows only in turns about the axes across it. */
short_text advise_motion(const assessment *assessment)
{
    const uint32_t block = assessment->rig->mount == EYE_IN_HAND ? HANDEYE_BLOCK : TARGET_BLOCK;
    double offset[9], values[3], vectors[9];
    for (int k = 0; k < 9; k++)
        offset[k] = spread_between(assessment, block, 3 + k / 3, block, 3 + k % 3);
    short_text advice = {
        "Add poses that turn the gripper by 30 degrees or more about each of its axes."};
    if (!all_finite(offset, 9)) return advice;
    small_eigen(3, offset, values, vectors);
    const double *worst = vectors + 6;
    const int along = largest_coordinate3(worst);
    snprintf(advice.text, sizeof advice.text,
             "The offset from the gripper is least certain along (%.2f, %.2f, %.2f) in its frame: "
             "add poses that turn it by 30 degrees or more, both ways, about its %c or %c axis.",
             worst[0], worst[1], worst[2], along == 0 ? 'y' : 'x', along == 2 ? 'y' : 'z');
    return advice;
}

#include "calibrate/board_order.h"

#include "base/quantile.h"
#include "geometry/homography.h"

/* Distances from the homography, as shares of the board's radius in the image. */
#define IN_NO_ORDER 0.2
#define NEVER_WILD 0.03

/* The matches have pixels about their median, in units of their median distance from it. */
static void match_corners(const board *board, const corner_sample *sample, plane_match *matches)
{
    double values[SAMPLE_SIZE], centre[2];
    for (int k = 0; k < 2; k++) {
        for (uint32_t i = 0; i < sample->count; i++)
            values[i] = board->seen->corners[sample->rows[i]].pixel[k];
        centre[k] = median_of(values, sample->count);
    }
    for (uint32_t i = 0; i < sample->count; i++) {
        const corner *at = &board->seen->corners[sample->rows[i]];
        matches[i] = (plane_match){{at->board[0], at->board[1]},
                                   {at->pixel[0] - centre[0], at->pixel[1] - centre[1]}};
        values[i] = norm3(matches[i].ray);
    }
    const double radius = median_of(values, sample->count);
    for (uint32_t i = 0; i < sample->count; i++)
        matches[i].ray[2] = 4 * radius; /* a narrow view, in which the fit is all but in pixels */
}

/* The median distance, and the worst match with its own. Zero where there is no homography. */
static double roughness(const plane_match *matches, uint32_t count, uint32_t *worst,
                        double *largest)
{
    double h[9], distances[SAMPLE_SIZE], mapped[3];
    *largest = 0;
    if (!homography_fit(matches, (int)count, h)) return 0;
    for (uint32_t i = 0; i < count; i++) {
        matrix3_apply(h, (double[]){matches[i].board[0], matches[i].board[1], 1}, mapped);
        scale3(matches[i].ray[2] / mapped[2], mapped, mapped);
        distances[i] = fmin(4 * distance3(mapped, matches[i].ray) / matches[i].ray[2], 1e6);
        if (distances[i] > *largest) *worst = i;
        *largest = MAX(*largest, distances[i]);
    }
    return median_of(distances, count);
}

bool trim_sample(const board *board, corner_sample *sample)
{
    plane_match matches[SAMPLE_SIZE];
    match_corners(board, sample, matches);
    const uint32_t least = MAX(2 * sample->count / 3, 6);
    for (;;) {
        uint32_t worst = 0;
        double largest = 0;
        const double typical = roughness(matches, sample->count, &worst, &largest);
        if (sample->count <= least ||
            largest < fmax(fmin(4 * typical, 2 * IN_NO_ORDER), NEVER_WILD))
            return typical < IN_NO_ORDER;
        matches[worst] = matches[--sample->count];
        sample->rows[worst] = sample->rows[sample->count];
    }
}

/* The grid's lines along one axis. */
static int line_count(const board *board, const board_extent *extent, int axis)
{
    double pitch = INFINITY;
    for (uint32_t i = 1; i < board->seen->count; i++) {
        const double step =
            fabs(board->seen->corners[i].board[axis] - board->seen->corners[0].board[axis]);
        if (step > 1e-3 * extent->half[axis]) pitch = MIN(pitch, step);
    }
    return (int)lround(2 * extent->half[axis] / pitch) + 1;
}

/* Whether the corners, counted along `fast` first, are in order as rows of the other length. */
static bool fits_swapped(const rig *rig, const board *board, const corner_sample *sample,
                         const int lines[2], int fast)
{
    plane_match matches[SAMPLE_SIZE];
    uint32_t worst = 0;
    double largest = 0;
    match_corners(board, sample, matches);
    const double given = roughness(matches, sample->count, &worst, &largest);
    for (uint32_t i = 0; i < sample->count; i++) {
        long place[2];
        for (int k = 0; k < 2; k++)
            place[k] =
                lround(((matches[i].board[k] - rig->extent.centre[k]) / rig->extent.half[k] + 1) *
                       (lines[k] - 1) / 2);
        const long number = place[!fast] * lines[fast] + place[fast], row = number / lines[!fast];
        matches[i].board[0] = (double)(number % lines[!fast]);
        matches[i].board[1] = (double)row;
    }
    const double swapped = roughness(matches, sample->count, &worst, &largest);
    return swapped > 0 && swapped < given / 4;
}

rayfit_status check_grid_order(job *job, uint32_t camera, const corner_sample *samples)
{
    const rig *rig = job->rig;
    const uint32_t first = rig->cameras[camera].first_board, end = rig->cameras[camera].end_board;
    uint32_t swapped = 0;
    int lines[2] = {0};
    for (uint32_t b = first; b < end; b++) {
        const board *board = &rig->boards[b];
        const int here[2] = {line_count(board, &rig->extent, 0),
                             line_count(board, &rig->extent, 1)};
        if (samples[b - first].count < 8 || MIN(here[0], here[1]) < 2 ||
            !(fits_swapped(rig, board, &samples[b - first], here, 0) ||
              fits_swapped(rig, board, &samples[b - first], here, 1)))
            continue;
        swapped++;
        memcpy(lines, here, sizeof lines);
    }
    if (2 * swapped <= end - first) return RAYFIT_OK;
    return calibration_fail(
        job->calibration, "rows_and_columns",
        "Camera %s: the board's rows and columns are swapped. Its points are laid "
        "out as %dx%d, but the pixels come in the order of a %dx%d grid. Swap "
        "the two counts where X and Y are assigned.",
        rig->cameras[camera].name, lines[0], lines[1], lines[1], lines[0]);
}

/* A stripe errs in two ways: its points scatter about its own line, and that line is off with the
 * board's pose. Points are judged by the first and whole stripes by the second. */
#include "assess/residuals.h"
#include "base/quantile.h"
#include "calibrate/screen.h"

/* Of the span of the corners: the outer squares lie beyond them. */
#define MARGIN 1.15
enum { LEAST_POINTS = 6, LEAST_STRIPES = 5 };

static bool has_stripe(const board *board)
{
    return board->is_placed && board->seen->stripe_count > 0;
}

static bool *points_on_pattern(job *job, uint32_t number, uint32_t *count)
{
    const board_extent *extent = &job->rig->extent;
    const uint32_t points = job->rig->boards[number].seen->stripe_count;
    double(*hits)[3] = stripe_hits(job->rig, number, &job->scratch);
    bool *is_on = NEW(&job->scratch, bool, points);
    for (uint32_t i = 0; !job->scratch.failed && i < points; i++)
        *count += is_on[i] = fabs(hits[i][0] - extent->centre[0]) < MARGIN * extent->half[0] &&
                             fabs(hits[i][1] - extent->centre[1]) < MARGIN * extent->half[1];
    return is_on;
}

void mask_stripes(job *job, uint32_t camera)
{
    rig *rig = job->rig;
    const uint32_t first = rig->cameras[camera].first_board, end = rig->cameras[camera].end_board;
    bool **masks = NEW(&job->scratch, bool *, end - first);
    uint32_t stripes = 0, crossing = 0;
    for (uint32_t b = first; masks && rig->capture->corner_count && b < end; b++) {
        uint32_t count = 0;
        if (!has_stripe(&rig->boards[b])) continue;
        masks[b - first] = points_on_pattern(job, b, &count);
        stripes++;
        crossing += count >= LEAST_POINTS;
    }
    /* Some boards have a blank part for the laser. */
    if (job->scratch.failed || crossing < 2 || 2 * crossing < stripes) return;
    for (uint32_t b = first; b < end; b++)
        if (masks[b - first])
            keep_rows(job, &rig->boards[b].kept_stripe, masks[b - first],
                      rig->boards[b].seen->stripe_count);
}

typedef struct stripe_errors {
    double *about_line; /* for every point */
    double line_px;     /* the RMS of that line's distance from the plane's */
    bool *is_masked;
} stripe_errors;

typedef struct half_stripe {
    double along, residual;
} half_stripe;

static half_stripe middle_of_half(subset kept, const double *along, const double *residuals,
                                  double split, bool is_upper, double *scratch)
{
    double medians[2];
    for (int k = 0; k < 2; k++) {
        size_t count = 0;
        for (uint32_t i = 0; i < kept.count; i++) {
            const uint32_t row = subset_row(kept, i);
            if ((along[row] >= split) == is_upper)
                scratch[count++] = k ? residuals[row] : along[row];
        }
        medians[k] = median_of(scratch, count);
    }
    return (half_stripe){medians[0], medians[1]};
}

/* The line passes through the medians of the kept points' two halves. */
static stripe_errors measure_stripe(job *job, uint32_t number)
{
    const board *board = &job->rig->boards[number];
    const uint32_t count = board->seen->stripe_count;
    const subset kept = board->kept_stripe;
    const stripe_scene scene = stripe_scene_of(job->rig, number);
    const stripe_point *points = stripe_points_of(job->rig, number, &job->scratch);
    double *along = NEW(&job->scratch, double, count), *scratch = NEW(&job->scratch, double, count);
    stripe_errors out = {NEW(&job->scratch, double, count), 0, NEW(&job->scratch, bool, count)};
    if (job->scratch.failed) return out;
    double line[3], *residuals = out.about_line;
    stripe_line(&scene, line);
    stripe_residuals(&scene, STRIPE_PIXELS, count, points, residuals);
    for (uint32_t i = 0; i < count; i++) {
        along[i] = line[0] * points[i].pixel[1] - line[1] * points[i].pixel[0];
        if (!isfinite(residuals[i])) residuals[i] = FAR_OFF_PX;
        out.is_masked[i] = true;
    }
    for (uint32_t i = 0; i < kept.count; i++) {
        scratch[i] = along[subset_row(kept, i)];
        out.is_masked[subset_row(kept, i)] = false;
    }
    const double split = median_of(scratch, kept.count);
    const half_stripe low = middle_of_half(kept, along, residuals, split, false, scratch),
                      high = middle_of_half(kept, along, residuals, split, true, scratch);
    const bool has_line = kept.count >= LEAST_POINTS && high.along > low.along;
    if (has_line) out.line_px = hypot(low.residual, high.residual) / M_SQRT2;
    for (uint32_t i = 0; i < count; i++)
        residuals[i] =
            fabs(residuals[i] -
                 (has_line ? low.residual + (high.residual - low.residual) *
                                                (along[i] - low.along) / (high.along - low.along)
                           : 0));
    return out;
}

/* Points off the pattern may lie on something a little behind the board, so they come back only if
 * they fit as a whole. */
static void judge_points(job *job, board *board, const stripe_errors *errors, noise_level noise,
                         double *scratch)
{
    const uint32_t count = board->seen->stripe_count;
    double sigmas[2];
    for (int masked = 0; masked < 2; masked++) {
        size_t used = 0;
        for (uint32_t i = 0; i < count; i++)
            if (errors->is_masked[i] == masked) scratch[used++] = errors->about_line[i];
        sigmas[masked] = SIGMAS_PER_MEDIAN * quantile_of(scratch, used, masked ? 0.8 : 0.5);
    }
    /* The 80th percentile is 1.9 medians. */
    const bool takes_masked = sigmas[1] < fmax(3 * noise.sigma, 0.1);
    bool *passes = errors->is_masked;
    for (uint32_t i = 0; i < count; i++)
        passes[i] = (takes_masked || !errors->is_masked[i]) &&
                    errors->about_line[i] <= limit_in_view(noise, sigmas[0]);
    keep_rows(job, &board->kept_stripe, passes, count);
}

/* Returns the typical error of a stripe point. */
static double screen_camera(job *job, const rig_camera *camera, bool judges)
{
    rig *rig = job->rig;
    board *boards = rig->boards + camera->first_board;
    const uint32_t count = camera->end_board - camera->first_board;
    size_t points = 0, used = 0, stripes = 0;
    for (uint32_t b = 0; b < count; b++)
        points += boards[b].seen->stripe_count;
    stripe_errors *errors = NEW(&job->scratch, stripe_errors, count);
    double *sizes = NEW(&job->scratch, double, points), *lines = NEW(&job->scratch, double, count);
    for (uint32_t b = 0; !job->scratch.failed && b < count; b++) {
        if (!has_stripe(&boards[b])) continue;
        errors[b] = measure_stripe(job, camera->first_board + b);
        for (uint32_t i = 0; !job->scratch.failed && i < boards[b].kept_stripe.count; i++)
            sizes[used++] = errors[b].about_line[subset_row(boards[b].kept_stripe, i)];
        if (errors[b].line_px > 0) lines[stripes++] = errors[b].line_px;
    }
    if (job->scratch.failed || used == 0) return 0;
    const noise_level noise = noise_level_of(sizes, used, 1, 1, LEAST_OUTLIER_PX);
    const double typical = hypot(noise.sigma, stripes ? median_of(lines, stripes) : 0);
    for (uint32_t b = 0; judges && b < count; b++) {
        if (!has_stripe(&boards[b])) continue;
        judge_points(job, &boards[b], &errors[b], noise, sizes);
        if (stripes >= LEAST_STRIPES && is_bad_view((noise_level){typical}, errors[b].line_px))
            boards[b].kept_stripe = (subset){0, NEW(&job->calibration->memory, uint32_t, 1)};
    }
    return typical;
}

static double screen_cameras(job *job, bool judges)
{
    double typical = 0;
    for (uint32_t c = 0; c < job->rig->camera_count; c++)
        typical = fmax(typical, screen_camera(job, &job->rig->cameras[c], judges));
    return typical;
}

rayfit_status screen_stripes(job *job)
{
    enum { ROUNDS = 6 };
    problem_plan plan = stage_plan(job);
    const solver_settings settings = trial_settings(job, 20);
    solve_report report;
    for (int round = 0; round < ROUNDS; round++) {
        const double scale = fmax(2 * screen_cameras(job, false), LEAST_OUTLIER_PX / 3);
        if (round && scale > 0.8 * plan.resisted_px) break;
        plan.resisted_px = scale;
        TRY(stage_solve(job, &plan, &settings, &report));
    }
    screen_cameras(job, true);
    return job->scratch.failed ? FAIL_MEMORY(job->error) : RAYFIT_OK;
}

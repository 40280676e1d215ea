/* A residual for every corner and stripe point, and their statistics. */
#include "assess/assessment.h"
#include "assess/residuals.h"
#include "base/quantile.h"

/* While errors are being added, `rms` and `mean` hold sums. */
static void add_error(rayfit_errors *errors, double error)
{
    errors->count++;
    errors->rms += error * error;
    errors->mean += error;
    errors->max = MAX(errors->max, error);
    errors->histogram[!(error < 1) + !(error < 2) + !(error < 5) + !(error < 10)]++;
}

static void finish_errors(rayfit_errors *errors)
{
    errors->rms = sqrt(errors->rms / (double)errors->count);
    errors->mean /= (double)errors->count;
}

static void measure_board(const assessment *assessment, uint32_t number, double (*pixels)[2],
                          rayfit_corner_residual *out)
{
    const rig *rig = assessment->rig;
    const board *board = &rig->boards[number];
    if (board->is_placed) project_board(rig, board, &rig->cam_from_target[number], pixels);
    for (uint32_t i = 0; i < board->seen->count; i++) {
        const corner *corner = &board->seen->corners[i];
        if (!board->is_placed) pixels[i][0] = pixels[i][1] = NAN;
        out[i] = (rayfit_corner_residual){board->camera,
                                          board->view,
                                          board->seen->points[i],
                                          false,
                                          {corner->board[0], corner->board[1], corner->board[2]},
                                          {corner->pixel[0], corner->pixel[1]},
                                          {pixels[i][0], pixels[i][1]},
                                          pixel_distance(pixels[i], corner->pixel)};
    }
    assessment->cameras[board->camera].views += board->is_placed && board->kept.count > 0;
    for (uint32_t i = 0; board->is_placed && i < board->kept.count; i++) {
        const uint32_t row = subset_row(board->kept, i);
        if (board->seen->weights && board->seen->weights[row] == 0) continue;
        out[row].used = true;
        add_error(&assessment->result->shown.errors, out[row].error_px);
        add_error(&assessment->cameras[board->camera].errors, out[row].error_px);
        add_error(&assessment->views[board->view].errors, out[row].error_px);
    }
}

static double chain_rms(const assessment *assessment, const rayfit_corner_residual *corners,
                        double (*pixels)[2])
{
    const rig *rig = assessment->rig;
    double sum = 0;
    for (const board *board = rig->boards; board < rig->boards + rig->board_count;
         corners += board++->seen->count) {
        if (!board->is_placed) continue;
        const pose uncorrected =
            pose_multiply(rig_pose(rig, camera_block(board->camera, PART_EXTRINSICS)),
                          rig_through_robot(rig, board->view, POSE_IDENTITY));
        project_board(rig, board, &uncorrected, pixels);
        for (uint32_t i = 0; i < board->seen->count; i++)
            if (corners[i].used)
                assessment->views[board->view].chain_rms_px +=
                    pow(pixel_distance(pixels[i], corners[i].observed_px), 2);
    }
    for (rayfit_view_result *view = assessment->views; view < assessment->views + rig->view_count;
         view++) {
        sum += view->chain_rms_px;
        view->chain_rms_px = sqrt(view->chain_rms_px / (double)view->errors.count);
    }
    return sqrt(sum / (double)assessment->result->shown.errors.count);
}

static void measure_corners(const assessment *assessment)
{
    const rig *rig = assessment->rig;
    rayfit_result *shown = &assessment->result->shown;
    uint32_t most = 0;
    for (uint32_t b = 0; b < rig->board_count; b++)
        most = MAX(most, rig->boards[b].seen->count);
    rayfit_corner_residual *corners =
        NEW(&assessment->result->memory, rayfit_corner_residual, rig->capture->corner_count);
    double(*pixels)[2] = arena_array(assessment->scratch, most, sizeof *pixels);
    if (!corners || !pixels) return;
    shown->corners = corners;
    for (uint32_t b = 0; b < rig->board_count; shown->corner_count += rig->boards[b++].seen->count)
        measure_board(assessment, b, pixels, corners + shown->corner_count);
    finish_errors(&shown->errors);
    for (uint32_t c = 0; c < rig->camera_count; c++)
        finish_errors(&assessment->cameras[c].errors);
    for (uint32_t v = 0; v < rig->view_count; v++)
        finish_errors(&assessment->views[v].errors);
    shown->rms_px = shown->errors.rms;
    shown->observations_used = shown->errors.count;
    shown->observations_rejected = shown->corner_count - shown->errors.count;
    shown->uncertainty.corner_noise_px = corner_noise(rig, assessment->scratch);
    if (shown->handeye.mount) shown->handeye.chain_rms_px = chain_rms(assessment, corners, pixels);
}

static void measure_stripes(const assessment *assessment)
{
    const rig *rig = assessment->rig;
    rayfit_result *shown = &assessment->result->shown;
    const size_t total = rig->capture->stripe_count;
    rayfit_stripe_residual *points =
        NEW(&assessment->result->memory, rayfit_stripe_residual, total);
    rayfit_stripe_line *lines =
        NEW(&assessment->result->memory, rayfit_stripe_line, rig->board_count);
    double *metres = NEW(assessment->scratch, double, total),
           *pixels = NEW(assessment->scratch, double, total),
           *sizes = NEW(assessment->scratch, double, total);
    if (!points || !lines || assessment->scratch->failed) return;
    shown->stripe_points = points;
    shown->stripes = lines;
    size_t used = 0;
    for (uint32_t b = 0; b < rig->board_count; b++) {
        const board *board = &rig->boards[b];
        const sighting *seen = board->seen;
        const stripe_scene scene = stripe_scene_of(rig, b);
        rayfit_laser_result *laser = &assessment->cameras[board->camera].laser;
        const stripe_point *rows = stripe_points_of(rig, b, assessment->scratch);
        if (!rows) return;
        if (board->is_placed && seen->stripe_count) {
            stripe_residuals(&scene, STRIPE_METRES, seen->stripe_count, rows, metres);
            stripe_residuals(&scene, STRIPE_PIXELS, seen->stripe_count, rows, pixels);
            lines[shown->stripe_count] = (rayfit_stripe_line){board->camera, board->view};
            stripe_line(&scene, lines[shown->stripe_count++].line);
        }
        for (uint32_t i = 0, next = 0; i < seen->stripe_count; i++) {
            const bool is_known = board->is_placed && isfinite(metres[i]),
                       is_kept = next < board->kept_stripe.count &&
                                 subset_row(board->kept_stripe, next) == i,
                       is_used = is_known && is_kept &&
                                 !(seen->stripe_weights && seen->stripe_weights[i] == 0);
            next += is_kept;
            points[shown->stripe_point_count++] =
                (rayfit_stripe_residual){board->camera,
                                         board->view,
                                         i,
                                         is_used,
                                         {seen->stripe[i][0], seen->stripe[i][1]},
                                         is_known ? metres[i] : NAN,
                                         is_known ? pixels[i] : NAN};
            if (!is_used) continue;
            laser->count++;
            laser->rms_m += metres[i] * metres[i];
            laser->rms_px += pixels[i] * pixels[i];
            sizes[used++] = fabs(pixels[i]);
        }
    }
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        rayfit_laser_result *laser = &assessment->cameras[c].laser;
        laser->rms_m = sqrt(laser->rms_m / (double)laser->count);
        laser->rms_px = sqrt(laser->rms_px / (double)laser->count);
    }
    shown->uncertainty.stripe_noise_px = SIGMAS_PER_MEDIAN * median_of(sizes, used);
}

double working_distance(const rig *rig)
{
    double sum = 0, count = 0, centre[3];
    for (uint32_t b = 0; b < rig->board_count; b++) {
        if (!rig->boards[b].is_placed) continue;
        pose_apply(&rig->cam_from_target[b],
                   (double[]){rig->extent.centre[0], rig->extent.centre[1], 0}, centre);
        sum += norm3(centre);
        count++;
    }
    return sum / count;
}

void measure_errors(const assessment *assessment)
{
    measure_corners(assessment);
    assessment->result->shown.uncertainty.stripe_noise_px = NAN;
    if (assessment->stage >= STAGE_LASER) measure_stripes(assessment);
}

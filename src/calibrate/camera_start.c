#include "calibrate/camera_start.h"

#include "base/random.h"
#include "base/small_matrix.h"
#include "calibrate/board_order.h"
#include "camera/project.h"
#include "geometry/radial_distortion.h"
#include "geometry/zhang.h"

/* One corner from each stretch of the table, at an irregular place so as not to follow a row. */
static void draw_sample(const board *board, uint64_t seed, corner_sample *sample)
{
    const uint32_t count = MIN(board->kept.count, SAMPLE_SIZE);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t begin = i * board->kept.count / count,
                       end = (i + 1) * board->kept.count / count;
        const uint32_t row = subset_row(
            board->kept,
            begin + (uint32_t)((hash_mix(seed * SAMPLE_SIZE + i) >> 32) * (end - begin) >> 32));
        if (!board->seen->weights || board->seen->weights[row] > 0)
            sample->rows[sample->count++] = row;
    }
}

static int match_sample(const board *board, const corner_sample *sample, const lens_guess *guess,
                        plane_match *matches)
{
    const double scale = 1 / guess->unit;
    for (uint32_t i = 0; i < sample->count; i++) {
        const corner *corner = &board->seen->corners[sample->rows[i]];
        const double u = (corner->pixel[0] - guess->centre[0]) * scale,
                     v = (corner->pixel[1] - guess->centre[1]) * scale;
        matches[i] = (plane_match){{corner->board[0], corner->board[1]},
                                   {u, v, 1 + guess->lambda * (u * u + v * v)}};
    }
    return (int)sample->count;
}

/* Zhang's full solution is unstable on weak views, so it is taken only where it is near an
 * ordinary camera or nothing else is found. */
static void choose_focal(const zhang_system *system, lens_guess *guess)
{
    const double *full = guess->zhang;
    const bool has_full = zhang_solve(system, guess->zhang),
               has_centred = zhang_solve_centred(system, guess->k);
    if (has_full && (!has_centred ||
                     (fabs(full[FX] / full[FY] - 1) < 0.05 && hypot(full[CX], full[CY]) < 0.25)))
        memcpy(guess->k, full, sizeof guess->k);
    else if (!has_centred)
        memcpy(guess->k, (double[]){1.5, 1.5, 0, 0}, sizeof guess->k);
}

/* If most boards are in no order, the fault lies elsewhere. */
static void screen_samples(board *boards, uint32_t count, corner_sample *samples)
{
    uint32_t misfits = 0;
    for (uint32_t i = 0; i < count; i++) {
        samples[i].is_in_no_order = !trim_sample(&boards[i], &samples[i]);
        misfits += samples[i].is_in_no_order;
    }
    for (uint32_t i = 0; i < count; i++) {
        samples[i].is_in_no_order &= 2 * misfits < count;
        if (samples[i].is_in_no_order && !boards[i].misfit) boards[i].misfit = MISFIT_LENS;
    }
}

rayfit_status camera_start_begin(job *job, uint32_t number, bool screens, camera_start *out)
{
    const rig_camera *camera = &job->rig->cameras[number];
    board *boards = job->rig->boards + camera->first_board;
    const uint32_t count = camera->end_board - camera->first_board;
    const image_size size = camera->size;
    *out = (camera_start){
        job,
        number,
        NEW(&job->scratch, corner_sample, count),
        {{(size.width - 1) / 2.0, (size.height - 1) / 2.0}, image_diagonal(size) / 2}};
    if (!out->samples) return FAIL_MEMORY(job->error);
    lens_guess *guess = &out->guess;
    plane_match matches[SAMPLE_SIZE];

    for (uint32_t i = 0; i < count; i++)
        draw_sample(&boards[i], i, &out->samples[i]);
    if (screens) screen_samples(boards, count, out->samples);

    division_system division = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (boards[i].misfit) continue;
        const int matched = match_sample(&boards[i], &out->samples[i], guess, matches);
        division_add(&division, matches, matched);
        for (int m = 0; m < matched; m++)
            guess->widest = MAX(guess->widest, dot3(matches[m].ray, matches[m].ray) - 1);
    }
    guess->widest = sqrt(guess->widest);
    guess->lambda = division_solve(&division);

    zhang_system zhang = {0};
    for (uint32_t i = 0; i < count; i++) {
        double h[9];
        if (!boards[i].misfit &&
            homography_fit(matches, match_sample(&boards[i], &out->samples[i], guess, matches), h))
            zhang_add(&zhang, h);
    }
    choose_focal(&zhang, guess);
    return RAYFIT_OK;
}

double guess_field_angle(const lens_guess *guess)
{
    return atan2(guess->widest / guess->k[FX], 1 + guess->lambda * guess->widest * guess->widest);
}

/* Fits the model's first `terms` coefficients to the guess, along one radius. */
static void match_distortion(const lens_guess *guess, lens_model model, int terms,
                             double *coefficients)
{
    enum { POINTS = 8, TERMS = 2 };
    const double probe = 1e-3, focal = guess->k[FX];
    double rays[POINTS][3], pixels[TERMS + 1][POINTS][2], radii[POINTS];
    int count = 0;
    for (; count < POINTS; count++) {
        radii[count] = guess->widest * (count + 1) / POINTS;
        set3(rays[count], radii[count] / focal, 0, 1 + guess->lambda * radii[count] * radii[count]);
        /* A polynomial in the tangent is no use much further out. */
        if (lens_descriptions[model].projection == PERSPECTIVE &&
            rays[count][0] > 1.7 * rays[count][2])
            break;
    }
    for (int t = 0; t <= terms; t++) {
        double params[LENS_SIZE_LIMIT] = {focal, focal};
        if (t) params[FIRST_COEFFICIENT + t - 1] = probe;
        lens_project((lens_type){model}, params, (size_t)count, (const double *)rays,
                     (double *)pixels[t]);
    }
    double a[TERMS * TERMS] = {0}, b[TERMS] = {0};
    for (int i = 0; i < count; i++) {
        double row[TERMS] = {0};
        for (int t = 0; t < terms; t++)
            row[t] = (pixels[t + 1][i][0] - pixels[0][i][0]) / probe;
        small_add_row(terms, row, radii[i] - pixels[0][i][0], a, b);
    }
    if (small_solve(terms, a, b)) memcpy(coefficients, b, terms * sizeof *b);
    /* A positive lambda has no pixel for rays past some angle, so it is approached from zero. */
    if (model == LENS_DIVISION && terms) coefficients[0] = fmin(guess->lambda * focal * focal, 0);
}

void start_lens(const camera_start *start, const lens_guess *guess, const double tilt[2])
{
    const job *job = start->job;
    const uint32_t block = camera_block(start->camera, PART_LENS);
    const lens_type lens = job->rig->cameras[start->camera].lens;
    const parameters *known = &job->rig->blocks[block];
    const constraints limits = constraints_of(job->rig, job->options, job->stage, block);
    double values[LENS_SIZE_LIMIT] = {0};
    for (int i = 0; i < 2; i++) {
        values[FX + i] =
            known->is_given[FY - i] ? known->values[FY - i] : guess->k[FX + i] * guess->unit;
        values[CX + i] =
            guess->centre[i] + (limits.fixed[CX + i] ? 0 : guess->k[CX + i] * guess->unit);
        if (lens.tilted && !limits.fixed[known->size - 2 + i])
            values[known->size - 2 + i] = tilt[i];
    }
    /* A given focal length without distortion means no distortion. */
    int terms = 0;
    while (terms < MIN(2, lens_describe(lens)->coefficients) && !known->is_given[FX] &&
           !limits.fixed[FIRST_COEFFICIENT + terms] && !known->is_given[FIRST_COEFFICIENT + terms])
        terms++;
    match_distortion(guess, lens.model, terms, values + FIRST_COEFFICIENT);
    stage_suggest(job, block, values);
}

static int rays_by_lens(const camera_start *start, const board *board, const corner_sample *sample,
                        plane_match *matches)
{
    const rig *rig = start->job->rig;
    double pixels[SAMPLE_SIZE][2], rays[SAMPLE_SIZE][3];
    for (uint32_t i = 0; i < sample->count; i++)
        memcpy(pixels[i], board->seen->corners[sample->rows[i]].pixel, sizeof pixels[i]);
    lens_unproject(rig->cameras[start->camera].lens, rig_values(rig, start->camera, PART_LENS),
                   sample->count, (const double *)pixels, (double *)rays, NULL);
    int count = 0;
    for (uint32_t i = 0; i < sample->count; i++) {
        const double *on_board = board->seen->corners[sample->rows[i]].board;
        matches[count] =
            (plane_match){{on_board[0], on_board[1]}, {rays[i][0], rays[i][1], rays[i][2]}};
        normalize3(matches[count].ray);
        count += isfinite(rays[i][0]) != 0;
    }
    return count;
}

static int rays_by_guess(const lens_guess *guess, const board *board, const corner_sample *sample,
                         plane_match *matches)
{
    const int count = match_sample(board, sample, guess, matches);
    for (int i = 0; i < count; i++) {
        double *ray = matches[i].ray;
        for (int k = 0; k < 2; k++)
            ray[k] = (ray[k] - guess->k[CX + k] * ray[2]) / guess->k[FX + k];
    }
    return count;
}

static bool place_board(const camera_start *start, const lens_guess *guess, const board *board,
                        const corner_sample *sample, pose *out)
{
    plane_match matches[SAMPLE_SIZE];
    pose found;
    /* A lens that folds inside the board gives too few rays, and the guess then stands in. */
    if ((guess || !pose_from_plane(matches, rays_by_lens(start, board, sample, matches), &found)) &&
        !pose_from_plane(
            matches, rays_by_guess(guess ? guess : &start->guess, board, sample, matches), &found))
        return false;
    *out = pose_multiply(
        found, (pose){{0, 0, 0, 1}, {0, 0, -board->seen->corners[sample->rows[0]].board[2]}});
    return true;
}

static void place_or_take(const camera_start *start, const lens_guess *guess, uint32_t number)
{
    rig *rig = start->job->rig;
    board *board = &rig->boards[number];
    const bool is_given = rig->camera_count == 1 && rig->views[board->view].is_given;
    if (is_given) rig->cam_from_target[number] = rig->rig_from_target[board->view];
    board->is_placed =
        !board->misfit &&
        (is_given || place_board(start, guess, board,
                                 &start->samples[number - rig->cameras[start->camera].first_board],
                                 &rig->cam_from_target[number]));
}

void place_boards(const camera_start *start, const lens_guess *guess)
{
    const rig_camera *camera = &start->job->rig->cameras[start->camera];
    for (uint32_t b = camera->first_board; b < camera->end_board; b++)
        place_or_take(start, guess, b);
}

void readmit_boards(const camera_start *start)
{
    rig *rig = start->job->rig;
    const rig_camera *camera = &rig->cameras[start->camera];
    for (uint32_t b = camera->first_board; b < camera->end_board; b++) {
        if (!rig->boards[b].misfit || rig->boards[b].misfit == MISFIT_SKIPPED ||
            start->samples[b - camera->first_board].is_in_no_order)
            continue;
        rig->boards[b].misfit = MISFIT_NONE;
        place_or_take(start, NULL, b);
    }
}

#include "calibrate/camera_search.h"

#include "assess/residuals.h"

typedef struct search {
    const camera_start *start;
    problem_plan plan;
    solver_settings settings;
    parameters *lens;
    pose *poses;
    size_t pose_bytes;
    double best_cost;
    parameters best_lens;
    pose *best_poses;
} search;

static rayfit_status begin(const camera_start *start, search *out)
{
    job *job = start->job;
    const rig_camera *camera = &job->rig->cameras[start->camera];
    const size_t boards = camera->end_board - camera->first_board;
    *out = (search){start,
                    {POSE_OF_BOARD, start->camera, start->camera + 1, .has_corners = true,
                     .samples = start->samples},
                    trial_settings(job, 40),
                    &job->rig->blocks[camera_block(start->camera, PART_LENS)],
                    job->rig->cam_from_target + camera->first_board,
                    boards * sizeof(pose),
                    INFINITY};
    out->best_lens = *out->lens;
    out->best_poses = NEW(&job->scratch, pose, boards);
    if (!out->best_poses) return FAIL_MEMORY(job->error);
    memcpy(out->best_poses, out->poses, out->pose_bytes);
    return RAYFIT_OK;
}

/* A start with no finite cost just loses. */
static rayfit_status descend(search *search, double *cost)
{
    solve_report report;
    const rayfit_status status =
        stage_solve(search->start->job, &search->plan, &search->settings, &report);
    *cost = status == RAYFIT_OK ? report.final_cost : INFINITY;
    return status == RAYFIT_ERR_DATA ? RAYFIT_OK : status;
}

static rayfit_status compete(search *search)
{
    double cost = 0;
    TRY(descend(search, &cost));
    if (!(cost < search->best_cost && search->lens->values[FX] > 0 && search->lens->values[FY] > 0))
        return RAYFIT_OK;
    search->best_cost = cost;
    search->best_lens = *search->lens;
    memcpy(search->best_poses, search->poses, search->pose_bytes);
    return RAYFIT_OK;
}

static void keep_best(const search *search)
{
    *search->lens = search->best_lens;
    memcpy(search->poses, search->best_poses, search->pose_bytes);
}

/* Zhang's principal point is the foot of the perpendicular to the sensor. If the true one is the
 * image's centre, the offset is f (cos x sin y, -sin x) and Zhang's focal length f cos x cos y. */
static void tilt_from_zhang(const double k[4], double tilt[2], double *focal)
{
    const double straight = sqrt(k[FX] * k[FY]);
    *focal = sqrt(straight * straight + k[CX] * k[CX] + k[CY] * k[CY]);
    tilt[0] = asin(-k[CY] / *focal);
    tilt[1] = atan2(k[CX], straight);
}

rayfit_status search_tilt(const camera_start *start)
{
    static const double offsets[][2] = {{0, 0}, {0.12, 0}, {-0.12, 0}, {0, 0.12}, {0, -0.12}};
    search search;
    TRY(begin(start, &search));
    lens_guess centred = start->guess;
    double estimate[2], focal = 0;
    tilt_from_zhang(start->guess.zhang[FX] > 0 ? start->guess.zhang : start->guess.k, estimate,
                    &focal);
    memcpy(centred.k, (double[]){focal, focal, 0, 0}, sizeof centred.k);
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        /* The principal point moves against the tilt, which keeps the camera without distortion. */
        centred.k[CX] = -focal * offsets[i][1];
        centred.k[CY] = focal * offsets[i][0];
        start_lens(start, &centred,
                   (double[]){estimate[0] + offsets[i][0], estimate[1] + offsets[i][1]});
        place_boards(start, NULL);
        TRY(compete(&search));
    }
    keep_best(&search);
    return RAYFIT_OK;
}

/* A fisheye fits any wide lens from the closed form, and gives the boards their poses. */
static rayfit_status fit_as_fisheye(search *search, double k[4])
{
    const camera_start *start = search->start;
    job *job = start->job;
    const lens_type wanted = job->rig->cameras[start->camera].lens;
    const parameters original = *search->lens;
    const rayfit_options *options = job->options;
    rayfit_options unconstrained = *options;
    unconstrained.rule_count = 0;
    job->options = &unconstrained;
    rig_set_lens(job->rig, start->camera, (lens_type){LENS_FISHEYE});
    start_lens(start, &start->guess, NULL);
    place_boards(start, &start->guess);
    double cost = 0;
    const rayfit_status status = descend(search, &cost);
    memcpy(k, search->lens->values, 4 * sizeof *k);
    job->options = options;
    job->rig->cameras[start->camera].lens = wanted;
    *search->lens = original;
    return status;
}

rayfit_status search_wide(const camera_start *start)
{
    job *job = start->job;
    const uint32_t block = camera_block(start->camera, PART_LENS);
    search search;
    TRY(begin(start, &search));
    double values[LENS_SIZE_LIMIT] = {0};
    TRY(fit_as_fisheye(&search, values));
    pose *poses = arena_array(&job->scratch, 1, search.pose_bytes);
    if (!poses) return FAIL_MEMORY(job->error);
    memcpy(poses, search.poses, search.pose_bytes);
    const constraints limits = constraints_of(job->rig, job->options, job->stage, block);
    const lens_model model = job->rig->cameras[start->camera].lens.model;
    for (int order = 0; order <= (model == LENS_RATIONAL ? 2 : 0); order++) {
        lens_mimic_fisheye(model, order, values + FIRST_COEFFICIENT);
        for (int p = CX; p < search.lens->size; p++)
            if (limits.fixed[p]) values[p] = p <= CY ? start->guess.centre[p - CX] : 0;
        stage_suggest(job, block, values);
        memcpy(search.poses, poses, search.pose_bytes);
        /* The lens first: its large errors would otherwise drag the good poses away. */
        double cost = 0;
        search.plan.poses = POSE_FROZEN;
        TRY(descend(&search, &cost));
        search.plan.poses = POSE_OF_BOARD;
        TRY(compete(&search));
    }
    keep_best(&search);
    return RAYFIT_OK;
}

rayfit_status search_focal(const camera_start *start, bool *improved)
{
    static const double focals[] = {0.6, 1.2, 2.5, 6}; /* in half diagonals */
    search search;
    TRY(begin(start, &search));
    const parameters fitted = *search.lens;
    pose *poses = arena_array(&start->job->scratch, 1, search.pose_bytes);
    if (!poses) return FAIL_MEMORY(start->job->error);
    memcpy(poses, search.poses, search.pose_bytes);
    TRY(compete(&search));
    const double to_beat = 0.9 * search.best_cost;
    for (int i = 0; i < COUNT_OF(focals); i++) {
        lens_guess plain = start->guess;
        plain.lambda = 0;
        memcpy(plain.k, (double[]){focals[i], focals[i], 0, 0}, sizeof plain.k);
        start_lens(start, &plain, (double[]){0, 0});
        place_boards(start, &plain);
        TRY(compete(&search));
    }
    *improved = search.best_cost < to_beat;
    if (!*improved) {
        search.best_lens = fitted;
        search.best_poses = poses;
    }
    keep_best(&search);
    return RAYFIT_OK;
}

/* Half a turn about the line of sight, and half a turn within the board. */
static pose mirror_pose(pose cam_from_target, const double middle[3])
{
    double seen[3];
    pose_apply(&cam_from_target, middle, seen);
    pose out = {{0}};
    scale3(1 / norm3(seen), seen, out.rotation);
    rotation_multiply(out.rotation, cam_from_target.rotation, out.rotation);
    rotation_multiply(out.rotation, (double[]){0, 0, 1, 0}, out.rotation);
    rotation_apply(out.rotation, middle, out.translation);
    add_scaled3(seen, -1, out.translation, out.translation);
    return out;
}

/* Mirrors the board if its perspective, which tells its two poses apart, is near the noise. */
static bool mirror_if_far(const rig *rig, uint32_t number, double rms_px, pose *cam_from_target)
{
    const board *board = &rig->boards[number];
    if (!board->is_placed || board->kept.count == 0 || rig->views[board->view].is_given)
        return false;
    const double *first = board->seen->corners[0].board,
                 *last = board->seen->corners[board->seen->count - 1].board;
    double middle[3], seen[3];
    add_scaled3(first, 1, last, middle);
    scale3(0.5, middle, middle);
    pose_apply(cam_from_target, middle, seen);
    const double perspective_px = rig_values(rig, board->camera, PART_LENS)[FX] *
                                  pow(distance3(first, middle) / norm3(seen), 2);
    if (!(perspective_px < 40 * rms_px)) return false;
    *cam_from_target = mirror_pose(*cam_from_target, middle);
    return true;
}

/* Outliers that a loss keeps in would otherwise decide. */
static double capped_error(job *job, uint32_t number, const pose *cam_from_target, double rms_px)
{
    const board *board = &job->rig->boards[number];
    double *errors = NEW(&job->scratch, double, board->seen->count), sum = 0;
    if (errors) board_errors(job->rig, board, cam_from_target, errors);
    for (uint32_t i = 0; errors && i < board->kept.count; i++)
        sum += pow(MIN(5 * rms_px, errors[subset_row(board->kept, i)]), 2);
    return sum;
}

rayfit_status search_mirror_poses(const camera_start *start, double rms_px, bool *improved)
{
    job *job = start->job;
    const rig_camera *camera = &job->rig->cameras[start->camera];
    search search;
    TRY(begin(start, &search));
    *improved = false;
    const uint32_t count = camera->end_board - camera->first_board;
    board *boards = job->rig->boards + camera->first_board;
    bool *sits_out = NEW(&job->scratch, bool, count), any = false;
    if (!sits_out) return FAIL_MEMORY(job->error);
    for (uint32_t i = 0; i < count; i++) {
        const bool is_mirrored =
            mirror_if_far(job->rig, camera->first_board + i, rms_px, &search.poses[i]);
        sits_out[i] = boards[i].is_placed && !is_mirrored;
        boards[i].is_placed = is_mirrored;
        any |= is_mirrored;
    }
    double cost = 0;
    search.plan.samples = NULL;
    search.plan.holds_lenses = true;
    search.settings.max_iters = 8;
    const rayfit_status status = any ? descend(&search, &cost) : RAYFIT_OK;
    for (uint32_t i = 0; i < count; i++)
        boards[i].is_placed |= sits_out[i];
    TRY(status);
    for (uint32_t b = camera->first_board, i = 0; b < camera->end_board; b++, i++) {
        if (!boards[i].is_placed || sits_out[i] ||
            !(capped_error(job, b, &search.poses[i], rms_px) <
              capped_error(job, b, &search.best_poses[i], rms_px) - rms_px * rms_px) ||
            rotation_alignment(search.poses[i].rotation, search.best_poses[i].rotation) > cos(0.01))
            continue;
        search.best_poses[i] = search.poses[i];
        *improved = true;
    }
    keep_best(&search);
    return RAYFIT_OK;
}

/* Each camera on its own: its lens, and a pose for each board that it sees. */
#include "assess/residuals.h"
#include "calibrate/board_order.h"
#include "calibrate/camera_search.h"
#include "calibrate/model_choice.h"
#include "calibrate/screen.h"

#define WIDE_ANGLE (55 * M_PI / 180)
#define HOPELESS_RMS_PX 50.0
enum { LEAST_VIEWS = 3, LEAST_CORNERS = 4 };

typedef struct camera_fit {
    camera_start start;
    job *job;
    rig_camera *camera;
    problem_plan plan;
    solve_report report;
} camera_fit;

static rayfit_status require_views(const camera_fit *self)
{
    job *job = self->job;
    const rig_camera *camera = self->camera;
    const constraints limits = constraints_of(job->rig, job->options, job->stage,
                                              camera_block(self->start.camera, PART_LENS));
    const uint32_t needed =
        memchr(limits.fixed, false, (size_t)lens_size(camera->lens)) ? LEAST_VIEWS : 1;
    uint32_t placed = 0, misfits = 0;
    for (uint32_t b = camera->first_board; b < camera->end_board; b++) {
        placed += job->rig->boards[b].is_placed && job->rig->boards[b].kept.count > 0;
        misfits += job->rig->boards[b].misfit == MISFIT_LENS;
    }
    if (placed >= needed) return RAYFIT_OK;
    return calibration_fail(
        job->calibration, "too_few_views",
        "Camera %s has %u usable views of %u, and needs at least %u. %s Add views with the board "
        "at different tilts.",
        camera->name, placed, camera->end_board - camera->first_board, needed,
        misfits ? "The corners of the others fit no lens: check their order."
                : "A view needs 4 corners that are not on one line.");
}

static bool looks_wide(const camera_fit *self)
{
    return lens_describe(self->camera->lens)->projection == PERSPECTIVE &&
           guess_field_angle(&self->start.guess) > WIDE_ANGLE;
}

static rayfit_status find_start(const camera_fit *self, bool model_is_open)
{
    const camera_start *start = &self->start;
    parameters *known = &self->job->rig->blocks[camera_block(start->camera, PART_LENS)];
    if (model_is_open && looks_wide(self)) {
        self->camera->lens.model = LENS_FISHEYE;
        known->size = lens_size(self->camera->lens);
    }
    const bool is_told = memchr(known->is_given, true, (size_t)known->size);
    start_lens(start, &start->guess, (double[]){0, 0});
    place_boards(start, is_told ? NULL : &start->guess);
    TRY(require_views(self));
    if (parameters_are_given(known)) return RAYFIT_OK;
    if (self->camera->lens.tilted)
        return known->is_given[known->size - 2] || known->is_given[known->size - 1]
                   ? RAYFIT_OK
                   : search_tilt(start);
    return looks_wide(self) ? search_wide(start) : RAYFIT_OK;
}

/* Drops the corners further off than the option allows, and boards left with too few. */
static rayfit_status filter_corners(camera_fit *self)
{
    job *job = self->job;
    rig *rig = job->rig;
    for (uint32_t b = self->camera->first_board; b < self->camera->end_board; b++) {
        board *board = &rig->boards[b];
        if (!board->is_placed) continue;
        double *errors = NEW(&job->scratch, double, board->seen->count);
        bool *passes = NEW(&job->scratch, bool, board->seen->count);
        if (job->scratch.failed) return FAIL_MEMORY(job->error);
        board_errors(rig, board, &rig->cam_from_target[b], errors);
        for (uint32_t i = 0; i < board->seen->count; i++)
            passes[i] = errors[i] <= job->options->filter;
        keep_rows(job, &board->kept, passes, board->seen->count);
        board->is_placed = board->kept.count >= LEAST_CORNERS;
    }
    if (require_views(self) != RAYFIT_OK)
        return calibration_fail(job->calibration, "too_few_views",
                                "A filter of %g px leaves camera %s too few views. Raise it.",
                                job->options->filter, self->camera->name);
    const solver_settings settings = stage_settings(job);
    return stage_solve(job, &self->plan, &settings, &self->report);
}

static double rms_of(const camera_fit *self)
{
    return sqrt(4 * self->report.final_cost / (double)self->report.residuals /
                self->job->options->stages[self->job->stage].reprojection_weight);
}

static bool fits_poorly(const camera_fit *self)
{
    return !(rms_of(self) < POOR_RMS * image_diagonal(self->camera->size));
}

static uint32_t corners_in_use(const camera_fit *self)
{
    uint32_t count = 0;
    for (uint32_t b = self->camera->first_board; b < self->camera->end_board; b++)
        count += self->job->rig->boards[b].is_placed * self->job->rig->boards[b].kept.count;
    return count;
}

/* What a worse lens set aside gets another chance. */
static rayfit_status solve_afresh(camera_fit *self)
{
    readmit_boards(&self->start);
    return solve_screened(self->job, &self->plan, &self->report);
}

/* Corners that only the first model could not fit must have their say in the choice. */
static rayfit_status make_choices(camera_fit *self, open_choices open)
{
    for (int round = 0; round < 2; round++) {
        const uint32_t before = corners_in_use(self);
        bool changed = false;
        TRY(choose_model(&self->start, open, &changed));
        if (!changed) break;
        TRY(solve_afresh(self));
        if (corners_in_use(self) <= 1.005 * before) break;
    }
    return RAYFIT_OK;
}

static bool expects_outliers(const job *job)
{
    const stage_options *options = &job->options->stages[job->stage];
    return screens_corners(job) ||
           loss_or(options->reprojection_loss, options->loss).kind != LOSS_NONE;
}

/* A named model under plain least squares is the fit that other tools compute. */
static bool bend_is_open(const job *job, bool model_is_open)
{
    for (uint32_t v = 0; v < job->rig->view_count; v++)
        if (job->rig->views[v].is_given) return false;
    return job->options->bend == BEND_AUTO && (model_is_open || expects_outliers(job));
}

static rayfit_status search_and_solve(camera_fit *self)
{
    job *job = self->job;
    open_choices open = {model_is_open(job->rig, job->options, self->start.camera)};
    open.bend = bend_is_open(job, open.model);
    TRY(find_start(self, open.model));
    TRY(solve_screened(job, &self->plan, &self->report));
    /* A user who allows only a few steps wants to see where they lead. */
    const int max_iters = job->options->stages[job->stage].max_iters;
    if (max_iters == 0 || (max_iters < 10 && !self->report.converged)) return RAYFIT_OK;
    bool improved = false;
    if (fits_poorly(self)) TRY(check_grid_order(job, self->start.camera, self->start.samples));
    if (fits_poorly(self)) TRY(search_focal(&self->start, &improved));
    if (improved) TRY(solve_afresh(self));
    for (int round = 0; round < 3 && (round == 0 || improved); round++) {
        TRY(search_mirror_poses(&self->start, rms_of(self), &improved));
        if (improved) TRY(solve_afresh(self));
    }
    TRY(require_views(self));
    if (open.model || open.bend) TRY(make_choices(self, open));
    return require_views(self);
}

static rayfit_status fit_camera(job *job, uint32_t number)
{
    camera_fit self = {.job = job,
                       .camera = &job->rig->cameras[number],
                       .plan = {POSE_OF_BOARD, number, number + 1, .has_corners = true}};
    TRY(camera_start_begin(job, number, expects_outliers(job), &self.start));
    const rayfit_status status = search_and_solve(&self);
    if (status == RAYFIT_ERR_DATA) TRY(check_grid_order(job, number, self.start.samples));
    TRY(status);
    if (!isnan(job->options->filter)) TRY(filter_corners(&self));
    calibration_log(job->calibration, job->stage, self.camera->name, &self.report);
    if (rms_of(&self) <= HOPELESS_RMS_PX || job->options->stages[job->stage].max_iters == 0)
        return RAYFIT_OK;
    return calibration_fail(job->calibration, "poor_fit",
                            "Camera %s fits its corners to only %.0f px. %s", self.camera->name,
                            rms_of(&self),
                            looks_wide(&self) && self.camera->trial_count == 0
                                ? "Its lens is wide: try the model fisheye or rational."
                                : "Check their order and the board's dimensions.");
}

rayfit_status run_intrinsics(job *job)
{
    rig *rig = job->rig;
    bool is_bent = false;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        rig_set_bent(rig, job->options->bend == BEND_ON ||
                              parameters_are_given(&rig->blocks[BEND_BLOCK]));
        TRY(fit_camera(job, c));
        arena_release(&job->scratch);
        is_bent |= rig->is_bent;
    }
    /* The cameras see one board, so they must agree on its bend. */
    rig_set_bent(rig, is_bent);
    if (is_bent && rig->camera_count > 1) TRY(stage_refine(job));
    for (uint32_t b = 0; rig->camera_count == 1 && b < rig->board_count; b++) {
        rig->views[rig->boards[b].view].is_placed = rig->boards[b].is_placed;
        rig->rig_from_target[rig->boards[b].view] = rig->cam_from_target[b];
    }
    return RAYFIT_OK;
}

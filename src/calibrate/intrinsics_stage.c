/* Each camera on its own: its lens, and a pose for each board that it sees. */
#include "assess/residuals.h"
#include "calibrate/camera_search.h"

#define WIDE_ANGLE (55 * M_PI / 180)
#define SUSPECT_RMS 0.002 /* of the image's diagonal */
#define HOPELESS_RMS_PX 50.0
enum { LEAST_VIEWS = 3, LEAST_CORNERS = 4 };

static rayfit_status require_views(job *job, uint32_t number, uint32_t placed)
{
    const rig_camera *camera = &job->rig->cameras[number];
    const constraints limits =
        constraints_of(job->rig, job->options, job->stage, camera_block(number, PART_LENS));
    const uint32_t needed =
        memchr(limits.fixed, false, (size_t)lens_size(camera->lens)) ? LEAST_VIEWS : 1;
    if (placed >= needed) return RAYFIT_OK;
    return calibration_fail(
        job->calibration, "too_few_views",
        "Camera %s has %u usable views of %u, and needs at least %u. A view needs 4 corners that "
        "are not on one line. Add views with the board at different tilts.",
        camera->name, placed, camera->end_board - camera->first_board, needed);
}

static rayfit_status find_start(const camera_start *start)
{
    const rig *rig = start->job->rig;
    const lens_type lens = rig->cameras[start->camera].lens;
    const parameters *known = &rig->blocks[camera_block(start->camera, PART_LENS)];
    const bool is_told = memchr(known->is_given, true, (size_t)known->size);
    start_lens(start, &start->guess, (double[]){0, 0});
    TRY(require_views(start->job, start->camera,
                      place_boards(start, is_told ? NULL : &start->guess)));
    if (parameters_are_given(known)) return RAYFIT_OK;
    if (lens.tilted)
        return known->is_given[known->size - 2] || known->is_given[known->size - 1]
                   ? RAYFIT_OK
                   : search_tilt(start);
    return lens_describe(lens)->projection == PERSPECTIVE &&
                   guess_field_angle(&start->guess) > WIDE_ANGLE
               ? search_wide(start)
               : RAYFIT_OK;
}

/* Drops the corners further off than the option allows, and boards left with too few. */
static rayfit_status filter_corners(job *job, uint32_t camera)
{
    rig *rig = job->rig;
    uint32_t placed = 0;
    for (uint32_t b = rig->cameras[camera].first_board; b < rig->cameras[camera].end_board; b++) {
        board *board = &rig->boards[b];
        if (!board->is_placed) continue;
        double(*pixels)[2] = arena_array(&job->scratch, board->seen->count, sizeof *pixels);
        board->kept = NEW(&job->calibration->memory, uint32_t, board->seen->count);
        if (!pixels || !board->kept) return FAIL_MEMORY(job->error);
        project_board(rig, board, &rig->cam_from_target[b], pixels);
        board->kept_count = 0;
        for (uint32_t i = 0; i < board->seen->count; i++)
            if (pixel_distance(pixels[i], board->seen->corners[i].pixel) <= job->options->filter)
                board->kept[board->kept_count++] = i;
        board->is_placed = board->kept_count >= LEAST_CORNERS;
        placed += board->is_placed;
    }
    if (require_views(job, camera, placed) == RAYFIT_OK) return RAYFIT_OK;
    return calibration_fail(job->calibration, "too_few_views",
                            "A filter of %g px leaves camera %s only %u views. Raise it.",
                            job->options->filter, rig->cameras[camera].name, placed);
}

static double rms_of(const solve_report *report)
{
    return sqrt(4 * report->final_cost / (double)report->residuals);
}

static rayfit_status fit_camera(job *job, uint32_t number)
{
    const rig_camera *camera = &job->rig->cameras[number];
    camera_start start;
    TRY(camera_start_begin(job, number, &start));
    TRY(find_start(&start));
    const problem_plan plan = {POSE_OF_BOARD, number, number + 1, .has_corners = true};
    const solver_settings settings = stage_settings(job);
    solve_report report;
    TRY(stage_solve(job, &plan, &settings, &report));

    const double weight = sqrt(job->options->stages[job->stage].reprojection_weight);
    bool improved = false;
    if (settings.max_iters > report.num_iters &&
        rms_of(&report) > weight * SUSPECT_RMS * hypot(camera->size.width, camera->size.height))
        TRY(search_focal(&start, &improved));
    if (improved) TRY(stage_solve(job, &plan, &settings, &report));
    if (!isnan(job->options->filter)) {
        TRY(filter_corners(job, number));
        TRY(stage_solve(job, &plan, &settings, &report));
    }
    calibration_log(job->calibration, job->stage, camera->name, &report);
    if (rms_of(&report) <= weight * HOPELESS_RMS_PX || settings.max_iters == 0) return RAYFIT_OK;
    return calibration_fail(job->calibration, "poor_fit",
                            "Camera %s fits its corners to only %.0f px. %s", camera->name,
                            rms_of(&report) / weight,
                            guess_field_angle(&start.guess) > WIDE_ANGLE &&
                                    lens_describe(camera->lens)->projection == PERSPECTIVE
                                ? "Its lens is wide: try the model fisheye or rational."
                                : "Check their order and the board's dimensions.");
}

rayfit_status run_intrinsics(job *job)
{
    rig *rig = job->rig;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        TRY(fit_camera(job, c));
        arena_release(&job->scratch);
    }
    for (uint32_t b = 0; rig->camera_count == 1 && b < rig->board_count; b++) {
        rig->views[rig->boards[b].view].is_placed = rig->boards[b].is_placed;
        rig->rig_from_target[rig->boards[b].view] = rig->cam_from_target[b];
    }
    return RAYFIT_OK;
}

/* Each camera's laser plane, with everything else held. */
#include "assess/residuals.h"
#include "calibrate/screen.h"
#include "geometry/average.h"

/* Each stripe weighs the same, and points further than `near[4]` from the plane `near` are left
 * out. Returns whether any point counted. */
static bool add_stripe(const rig *rig, uint32_t number, const double near[5], board_point *hits,
                       plane_fit *fit)
{
    const board *board = &rig->boards[number];
    const double before = fit->weight, *weights = board->seen->stripe_weights;
    for (uint32_t i = 0; i < board->kept_stripe.count; i++) {
        const uint32_t row = subset_row(board->kept_stripe, i);
        double point[3];
        pose_apply(&rig->cam_from_target[number], hits[row], point);
        if (fabs(dot3(near, point) + near[3]) < near[4])
            plane_fit_add(fit, point, (weights ? weights[row] : 1) / board->kept_stripe.count);
    }
    return fit->weight > before;
}

/* Fits the pooled points, and again without those far from the plane for as long as that helps.
 * Returns the number of stripes. */
static uint32_t fit_stripes(job *job, const rig_camera *camera, plane_fit *fit)
{
    enum { ROUNDS = 8 };
    const rig *rig = job->rig;
    uint32_t stripes = 0;
    board_point **hits = NEW(&job->scratch, board_point *, camera->end_board - camera->first_board);
    for (uint32_t b = camera->first_board; hits && b < camera->end_board; b++)
        hits[b - camera->first_board] = stripe_hits(rig, b, &job->scratch);
    double near[5] = {[4] = INFINITY}, extents[3];
    for (int round = 0; hits && !job->scratch.failed && round < ROUNDS; round++) {
        *fit = (plane_fit){0};
        stripes = 0;
        for (uint32_t b = camera->first_board; b < camera->end_board; b++)
            if (rig->boards[b].is_placed)
                stripes += add_stripe(rig, b, near, hits[b - camera->first_board], fit);
        if (stripes < 2) break;
        plane_fit_solve(fit, near, &near[3], extents);
        if (extents[1] > 30 * extents[0] || 2.5 * extents[0] > 0.9 * near[4]) break;
        near[4] = 2.5 * extents[0] + 1e-9;
    }
    return stripes;
}

static rayfit_status start_plane(job *job, uint32_t number)
{
    const rig *rig = job->rig;
    const rig_camera *camera = &rig->cameras[number];
    parameters *known = &rig->blocks[camera_block(number, PART_NORMAL)];
    if (screens_stripes(job)) mask_stripes(job, number);
    plane_fit fit = {0};
    const uint32_t stripes = fit_stripes(job, camera, &fit);
    if (job->scratch.failed) return FAIL_MEMORY(job->error);
    const uint32_t needed = parameters_are_given(known) ? 1 : 2;
    if (stripes < needed)
        return calibration_fail(job->calibration, "too_few_stripes",
                                "Camera %s has %u stripes on boards whose pose is known, and a "
                                "plane needs %u. Add views, under the same names as their corners.",
                                camera->name, stripes, needed);
    double normal[3], distance = 0, extents[3];
    plane_fit_solve(&fit, normal, &distance, extents);
    if (parameters_are_given(known))
        distance = -dot3(known->values, fit.sum) / fit.weight;
    else if (extents[1] > 0.01 * extents[2] && extents[1] > 3 * extents[0])
        memcpy(known->values, normal, sizeof normal);
    else
        return calibration_fail(job->calibration, "stripes_on_a_line",
                                "The stripes of camera %s span no plane: across their common line "
                                "they spread by %.2g m one way and %.2g m the other. "
                                "%s",
                                camera->name, extents[1], extents[0],
                                extents[1] > 0.05 * extents[2]
                                    ? "Keep only points that lie on the board, and check that each "
                                      "stripe, and any robot pose, belongs to its view."
                                    : "Add views with the board at other distances.");
    /* A given distance chooses the normal's sign. */
    const parameters *given = &rig->blocks[camera_block(number, PART_DISTANCE)];
    if (given->is_given[0] && !parameters_are_given(known) && given->values[0] > 0)
        scale3(-1, known->values, known->values);
    stage_suggest(job, camera_block(number, PART_DISTANCE), &distance);
    return RAYFIT_OK;
}

rayfit_status run_laser(job *job)
{
    for (uint32_t c = 0; c < job->rig->camera_count; c++)
        if (job->rig->cameras[c].has_stripes) TRY(start_plane(job, c));
    if (screens_stripes(job)) TRY(screen_stripes(job));
    return stage_refine(job);
}

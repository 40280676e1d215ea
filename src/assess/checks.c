/* The findings that follow from a calibration's errors, and from those of its stages side by side.
 */
#include "assess/assessment.h"
#include "assess/residuals.h"

/* Under a loss a few wild corners do no harm, so the fit is judged by the others. */
double fit_px(const assessment *assessment, const rayfit_errors *errors)
{
    const bool mostly_fits = errors->histogram[4] < errors->count / 5;
    return assessment->resists_corners && mostly_fits
               ? fmin(errors->rms, M_SQRT2 * assessment->result->shown.uncertainty.corner_noise_px)
               : errors->rms;
}

static const char *worst_view(const assessment *assessment)
{
    const rayfit_view_result *worst = assessment->views;
    for (const rayfit_view_result *view = worst;
         view < assessment->views + assessment->rig->view_count; view++)
        if (!(worst->errors.rms >= view->errors.rms) && view->errors.count) worst = view;
    return worst->name;
}

static void check_fit(const assessment *assessment, uint32_t number)
{
    const rayfit_camera_result *camera = &assessment->cameras[number];
    const double diagonal = hypot(camera->camera.width, camera->camera.height),
                 share = fit_px(assessment, &camera->errors) / diagonal;
    if (camera->errors.count && isnan(camera->errors.rms))
        result_note(assessment->result, RAYFIT_FAILED, "poor_fit",
                    "Some corners end up behind camera %s. If its lens is very wide, use the model "
                    "fisheye.",
                    camera->name);
    else if (camera->errors.count && !(share < POOR_RMS))
        result_note(assessment->result, share < USELESS_RMS ? RAYFIT_WEAK : RAYFIT_FAILED,
                    "poor_fit",
                    "Camera %s fits its corners to only %.1f px, and view %s is the worst. Check "
                    "for wrong corners%s, and the board's dimensions, or try another lens model.",
                    camera->name, camera->errors.rms, worst_view(assessment),
                    assessment->rig->camera_count > 1
                        ? ", that the cameras' views of one name or number are the same moment"
                        : "");
    const double stripe_px =
        assessment->resists_stripes
            ? fmin(camera->laser.rms_px, assessment->result->shown.uncertainty.stripe_noise_px)
            : camera->laser.rms_px;
    if (camera->laser.count && !(stripe_px < POOR_RMS * diagonal))
        result_note(assessment->result,
                    stripe_px < USELESS_RMS * diagonal ? RAYFIT_WEAK : RAYFIT_FAILED,
                    "poor_stripes",
                    "The stripes of camera %s fit their plane to only %.1f px. Keep only points "
                    "that lie on the board.",
                    camera->name, stripe_px);
}

/* Cameras that were not fixed to each other, or not in step, each fit well alone. */
static void check_rig(const assessment *assessment)
{
    const rayfit_result *shown = &assessment->result->shown;
    double costs[2] = {0}, spare[2] = {0};
    for (const rayfit_stage_report *entry = shown->stages;
         entry < shown->stages + shown->stage_count; entry++) {
        if (!entry->camera && entry->stage != stage_names[STAGE_RIG]) continue;
        costs[!entry->camera] += 2 * entry->solve.final_cost;
        spare[!entry->camera] += (double)entry->solve.residuals - (double)entry->solve.unknowns;
    }
    const double alone = sqrt(2 * costs[0] / spare[0]), together = sqrt(2 * costs[1] / spare[1]);
    if (assessment->weighs_plainly && together > 2 * alone + 0.05)
        result_note(assessment->result, RAYFIT_WEAK, "cameras_disagree",
                    "The cameras fit to %.2f px each alone, but to %.2f px as a rig, and view %s "
                    "is the worst. Check that they are fixed to each other, and that the photos of "
                    "one view are of the same moment.",
                    alone, together, worst_view(assessment));
}

/* Stripes that belong to other views can be fitted only by bending the camera. */
static void check_joint(const assessment *assessment)
{
    const rayfit_result *shown = &assessment->result->shown;
    if (assessment->stage != STAGE_JOINT || !assessment->weighs_plainly || shown->stage_count < 3)
        return;
    const double before = sqrt(2 * shown->stages[shown->stage_count - 3].solve.final_cost /
                               (double)shown->errors.count);
    if (shown->rms_px > 1.5 * before + 0.01)
        result_note(assessment->result, RAYFIT_WEAK, "stripes_disagree",
                    "The stripes raise the corners' error from %.2f to %.2f px. Check that each is "
                    "paired with its view and lies on the board.",
                    before, shown->rms_px);
}

void check_fits(const assessment *assessment)
{
    for (uint32_t c = 0; c < assessment->rig->camera_count; c++) {
        check_tilts(assessment, c);
        check_fit(assessment, c);
    }
    check_rig(assessment);
    check_joint(assessment);
}

/* The checks on a calibrated camera. */
#include "assess/assess.h"

#include "base/text.h"
#include "camera/project.h"
#include "solver/covariance.h"

/* Shares of the focal length, for its own sigma and the principal point's. */
#define WEAK_SIGMA 0.02
#define USELESS_SIGMA 0.2

/* Shares of the image's diagonal. Real captures reach 0.002. */
#define POOR_RMS 0.002
#define USELESS_RMS 0.01

typedef struct corner_errors {
    double squared, worst;
    uint32_t worst_point;
} corner_errors;

static corner_errors measure_sighting(const rig *rig, uint32_t number)
{
    const sighting *sighting = &rig->capture->sightings[number];
    const rig_camera *camera = &rig->cameras[sighting->camera];
    corner_errors errors = {0};
    for (uint32_t first = 0; first < sighting->count; first += PROJECTION_BATCH) {
        const uint32_t count = MIN(sighting->count - first, PROJECTION_BATCH);
        double points[PROJECTION_BATCH][3], pixels[PROJECTION_BATCH][2];
        for (uint32_t i = 0; i < count; i++)
            pose_apply(&rig->cam_from_target[number], sighting->corners[first + i].board,
                       points[i]);
        lens_project(camera->lens, camera->params, count, (const double *)points, (double *)pixels);
        for (uint32_t i = 0; i < count; i++) {
            const double *seen = sighting->corners[first + i].pixel;
            const double squared = pow(pixels[i][0] - seen[0], 2) + pow(pixels[i][1] - seen[1], 2);
            errors.squared += squared;
            if (squared > errors.worst)
                errors = (corner_errors){errors.squared, squared, sighting->points[first + i]};
        }
    }
    return errors;
}

static void report_errors(const rig *rig, rayfit_camera_result *camera, rayfit_view_result *views,
                          result *result)
{
    const rayfit_capture *capture = rig->capture;
    rayfit_result *shown = &result->shown;
    short_text unused = {{0}};
    corner_errors total = {0};
    uint32_t worst_view = 0;
    for (uint32_t s = 0; s < capture->sighting_count; s++) {
        const sighting *sighting = &capture->sightings[s];
        *(rig->is_used[s] ? &shown->observations_used : &shown->observations_rejected) +=
            sighting->count;
        if (!rig->is_used[s]) {
            list_append(&unused, view_name(capture, sighting->view));
            continue;
        }
        const corner_errors errors = measure_sighting(rig, s);
        views[shown->view_count++] =
            (rayfit_view_result){arena_string(&result->memory, view_name(capture, sighting->view)),
                                 rig->cam_from_target[s], sqrt(errors.squared / sighting->count)};
        if (errors.worst > total.worst) worst_view = sighting->view;
        total = errors.worst > total.worst
                    ? (corner_errors){total.squared, errors.worst, errors.worst_point}
                    : total;
        total.squared += errors.squared;
    }
    camera->views = (int)shown->view_count;
    shown->rms_px = camera->rms_px = sqrt(total.squared / (double)shown->observations_used);
    if (unused.text[0])
        result_note(result, RAYFIT_GOOD, "views_set_aside",
                    "Set aside for having under 4 corners, or all on a line: %s.", unused.text);
    if (sqrt(total.worst) > fmax(5, 8 * shown->rms_px))
        result_note(result, RAYFIT_WEAK, "outliers",
                    "Point %u in view %s is %.1f px off. Remove wrong corners, or use a robust "
                    "loss such as huber:1.",
                    total.worst_point, view_name(capture, worst_view), sqrt(total.worst));
    const double share = shown->rms_px / hypot(camera->camera.width, camera->camera.height);
    if (!(share < POOR_RMS))
        result_note(result, share < USELESS_RMS ? RAYFIT_WEAK : RAYFIT_FAILED, "poor_fit",
                    "Camera %s fits its corners to only %.1f px. Check their order and the board's "
                    "dimensions, or try another lens model.",
                    camera->name, shown->rms_px);
}

static void report_sigmas(const rig_camera *camera, const covariance *covariance, block_ref lens,
                          rayfit_camera_result *out, result *result)
{
    const solve_report *solve = &result->shown.solve;
    const bool is_redundant = solve->residuals > solve->unknowns;
    const double variance =
        is_redundant ? 2 * solve->final_cost / (double)(solve->residuals - solve->unknowns) : NAN;
    short_text undetermined = {{0}}, loose = {{0}};
    for (int i = 0; i < lens_size(camera->lens); i++) {
        if (camera->fixed[i]) continue;
        out->sigma[i] =
            covariance ? sqrt(variance * covariance_between(covariance, lens, i, lens, i)) : NAN;
        const double share = i <= CY ? out->sigma[i] / fabs(camera->params[FX]) : 0;
        if (!covariance || !is_redundant || covariance_is_undetermined(covariance, lens, i) ||
            !(share < USELESS_SIGMA))
            list_append(&undetermined, lens_parameter_name(camera->lens, i));
        else if (share > WEAK_SIGMA)
            list_append(&loose, lens_parameter_name(camera->lens, i));
    }
    const char *advice = "Add views with the board tilted by 30 degrees or more in different "
                         "directions, and with more corners.";
    if (undetermined.text[0])
        result_note(result, RAYFIT_FAILED, "undetermined",
                    "The views do not determine %s of camera %s. %s", undetermined.text, out->name,
                    advice);
    else if (loose.text[0])
        result_note(result, RAYFIT_WEAK, "uncertain",
                    "Camera %s is uncertain in %s by over 2%% of its focal length. %s", out->name,
                    loose.text, advice);
}

/* Parallel boards are one view as far as the focal length goes, however low their sigma looks. */
static void check_tilts(const rig *rig, const char *name, result *result)
{
    double first[3] = {0}, widest = 0;
    for (uint32_t s = 0; s < rig->capture->sighting_count; s++) {
        double normal[3], across[3];
        if (!rig->is_used[s]) continue;
        rotation_apply(rig->cam_from_target[s].rotation, (double[]){0, 0, 1}, normal);
        if (norm3(first) == 0) memcpy(first, normal, sizeof first);
        cross3(first, normal, across);
        widest = fmax(widest, norm3(across));
    }
    if (widest < sin(3 * M_PI / 180))
        result_note(result, RAYFIT_FAILED, "parallel_boards",
                    "All boards that camera %s sees are parallel, which leaves its focal length "
                    "undetermined. Add views with the board tilted by 30 degrees or more in "
                    "different directions.",
                    name);
}

void assess_calibration(rig *rig, solver *solver, block_ref lens, result *result)
{
    const rig_camera *camera = &rig->cameras[0];
    rayfit_camera_result *out = NEW(&result->memory, rayfit_camera_result, 1);
    rayfit_view_result *views = NEW(&result->memory, rayfit_view_result, rig->capture->views.count);
    const covariance *covariance = covariance_create(solver, &result->memory);
    const char *name = arena_string(&result->memory, camera_name(rig->capture, 0));
    if (result->memory.failed) return;
    *out = (rayfit_camera_result){
        name,
        {lens_descriptions[camera->lens.model].name, camera->size.width, camera->size.height},
        .cam_from_rig = camera->cam_from_rig};
    memcpy(out->camera.params, camera->params, sizeof camera->params);
    result->shown.cameras = out;
    result->shown.camera_count = 1;
    result->shown.views = views;

    check_tilts(rig, name, result);
    report_sigmas(camera, covariance, lens, out, result);
    report_errors(rig, out, views, result);
    assess_convergence(&result->shown.solve, result);
}

#include "model/refit.h"

#include "camera/field.h"
#include "camera/project.h"
#include "factors/reprojection.h"
#include "model/capture.h"
#include "solver/solver.h"

#include <rayfit/camera_files.h>

enum { COLUMNS = 25, ROWS = 19, NODES = COLUMNS * ROWS };

/* Rays with their pixels. Without a size, they span a view of about 75 degrees. */
static uint32_t sample_rays(const rayfit_camera *camera, corner nodes[NODES])
{
    const lens_type lens = camera_lens(camera);
    double matrix[4], pixels[NODES][2], rays[NODES][3];
    lens_matrix(lens, camera->params, matrix);
    for (int i = 0; i < NODES; i++) {
        const int row = i / COLUMNS;
        const double across[2] = {i % COLUMNS / (COLUMNS - 1.0), row / (ROWS - 1.0)};
        for (int k = 0; k < 2; k++)
            pixels[i][k] = camera->width ? across[k] * ((k ? camera->height : camera->width) - 1)
                                         : matrix[CX + k] + (across[k] - 0.5) * matrix[FX + k];
    }
    lens_unproject(lens, camera->params, NODES, (const double *)pixels, (double *)rays, NULL);
    uint32_t count = 0;
    for (int i = 0; i < NODES; i++) {
        nodes[count] = (corner){{rays[i][0], rays[i][1], rays[i][2]}, {pixels[i][0], pixels[i][1]}};
        /* A fisheye's picture is taken to end at 90 degrees. */
        count += rays[i][2] >= 0;
    }
    return count;
}

static double worst_error(const rayfit_camera *camera, const corner *nodes, uint32_t count)
{
    const lens_type lens = camera_lens(camera);
    double rays[NODES][3], pixels[NODES][2], worst = count ? 0 : INFINITY;
    for (uint32_t i = 0; i < count; i++)
        memcpy(rays[i], nodes[i].board, sizeof rays[i]);
    lens_project(lens, camera->params, count, (const double *)rays, (double *)pixels);
    for (uint32_t i = 0; i < count; i++) {
        const double error =
            hypot(pixels[i][0] - nodes[i].pixel[0], pixels[i][1] - nodes[i].pixel[1]);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

static rayfit_status fit(rayfit_camera *camera, const corner *nodes, uint32_t count,
                         rayfit_error *error)
{
    const pose identity = POSE_IDENTITY;
    const reprojection context = {camera_lens(camera), {1, {{&identity}}}};
    const block_set lens = {"lens", MANIFOLD_VECTOR, lens_size(context.lens), 1, camera->params};
    const batch rays = {
        &corner_reprojection,         &context, &(block_ref){0}, 1, .weight = 1, count,
        .data = (const double *)nodes};
    solver_settings settings = solver_defaults();
    settings.initial_damping = 1e-8;
    settings.min_rel_decrease = 1e-5;
    arena memory = {0};
    solve_report report;
    const rayfit_status status =
        solve(&(problem){&lens, 1, &rays, 1}, &settings, &memory, &report, error);
    arena_release(&memory);
    return status == RAYFIT_ERR_DATA ? RAYFIT_OK : status;
}

/* A fit can pass through every node and still have a pole between them. */
static bool gains_a_fold(const rayfit_camera *from, const rayfit_camera *to)
{
    return camera_lens(to).model == LENS_RATIONAL && CAN_CALIBRATE(camera_lens(from).model) &&
           lens_valid_radius(camera_lens(to), to->params, to->width, to->height, 0) <
               0.9 *
                   lens_valid_radius(camera_lens(from), from->params, from->width, from->height, 0);
}

static rayfit_camera with_model(const rayfit_camera *from, lens_type lens, bool keeps_coefficients)
{
    rayfit_camera out = {lens_describe(lens)->name, from->width, from->height,
                         .tilted = lens.tilted};
    lens_copy_by_name(camera_lens(from), from->params, lens, out.params);
    for (int i = FIRST_COEFFICIENT; !keeps_coefficients && i < lens_size(lens); i++)
        out.params[i] = 0;
    if (!keeps_coefficients && lens_describe(camera_lens(from))->projection != PERSPECTIVE)
        lens_mimic_fisheye(lens.model, 2, out.params + FIRST_COEFFICIENT);
    return out;
}

rayfit_status refit_lens(const rayfit_camera *camera, const lens_type *models, int count,
                         refit *out, rayfit_error *error)
{
    const lens_type own = camera_lens(camera);
    for (int m = 0; m < count; m++) {
        *out = (refit){*camera};
        if (models[m].model == own.model && models[m].tilted == own.tilted) return RAYFIT_OK;
    }
    corner nodes[NODES];
    const uint32_t rays = sample_rays(camera, nodes);
    for (int m = 0; m < count; m++) {
        *out = (refit){with_model(camera, models[m], true)};
        if (worst_error(&out->camera, nodes, rays) < 1e-7) return RAYFIT_OK;
    }
    if (camera->width == 0)
        return REFUSE(
            error,
            "a lens of the model %s must be refitted, which needs the image's size: give size",
            camera->model);
    out->worst_px = INFINITY;
    for (int m = 0; m < count && out->worst_px > 1e-3; m++) {
        /* A fisheye's coefficients mean something else to the next tool, so it is the last resort.
         */
        const bool is_other_kind =
            lens_describe(models[m])->projection != lens_describe(own)->projection;
        refit tried = {with_model(camera, models[m], false)};
        if (rays == 0 || fit(&tried.camera, nodes, rays, error) != RAYFIT_OK) continue;
        tried.worst_px = fmax(worst_error(&tried.camera, nodes, rays), 1e-7);
        if (tried.worst_px < (is_other_kind ? 0.3 : 0.8) * out->worst_px &&
            !gains_a_fold(camera, &tried.camera))
            *out = tried;
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_camera_refit(const rayfit_camera *camera, const char *model,
                                  rayfit_camera *out, double *worst_px, rayfit_error *error)
{
    lens_type lens;
    TRY(lens_of_camera(camera, &lens, error));
    TRY(lens_of_camera(&(rayfit_camera){model}, &lens, error));
    if (!out || !worst_px) return REFUSE(error, "a null argument");
    if (lens_describe(lens)->focal != FX_FY_CX_CY)
        return REFUSE(error, "a lens cannot be refitted as %s", model);
    refit found;
    TRY(refit_lens(camera, &lens, 1, &found, error));
    *out = found.camera;
    *worst_px = found.worst_px;
    return RAYFIT_OK;
}

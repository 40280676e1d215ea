/* The checks on an adjusted reconstruction. */
#include "assess/assess.h"

#include "base/text.h"
#include "camera/project.h"

#include <stdio.h>

typedef struct image_errors {
    double squared;
    size_t behind;
} image_errors;

typedef struct error_job {
    const rayfit_reconstruction *scene;
    const problem *problem;
    image_errors *images;
} error_job;

static void measure_image(void *context, size_t image, int worker)
{
    (void)worker;
    const error_job *job = context;
    const rayfit_reconstruction *scene = job->scene;
    const batch *batch = &job->problem->batches[image];
    const rayfit_camera *camera = &scene->cameras[scene->image_camera[image]];
    const lens_type lens = {lens_find_model(camera->model), camera->tilted};
    double rotation[9], points[PROJECTION_BATCH][3], pixels[PROJECTION_BATCH][2];
    rotation_to_matrix(scene->cam_from_world[image].rotation, rotation);
    image_errors errors = {0};
    for (uint32_t first = 0; first < batch->count; first += PROJECTION_BATCH) {
        const uint32_t count = MIN(batch->count - first, PROJECTION_BATCH),
                       *rows = batch->rows + first;
        for (uint32_t i = 0; i < count; i++) {
            matrix3_apply(rotation, scene->points + (size_t)3 * scene->observation_point[rows[i]],
                          points[i]);
            add_scaled3(points[i], 1, scene->cam_from_world[image].translation, points[i]);
            errors.behind +=
                points[i][2] < 0 && lens_descriptions[lens.model].projection == PERSPECTIVE;
        }
        lens_project(lens, camera->params, count, (const double *)points, (double *)pixels);
        for (uint32_t i = 0; i < count; i++)
            for (int k = 0; k < 2; k++)
                errors.squared +=
                    pow(pixels[i][k] - scene->observation_pixel[(size_t)2 * rows[i] + k], 2);
    }
    job->images[image] = errors;
}

typedef struct offenders {
    size_t count;
    short_text list;
} offenders;

static void add_offender(offenders *offenders, size_t index)
{
    char number[24];
    if (offenders->count++ > 10) return;
    snprintf(number, sizeof number, "%zu", index);
    list_append(&offenders->list, offenders->count > 10 ? "..." : number);
}

/* A point needs two images, and an image as many residuals as it has unknowns. */
static void note_undetermined(const rayfit_reconstruction *scene, const problem *problem,
                              arena *arena, result *result)
{
    enum { SEVERAL = INT32_MAX, LEAST_OBSERVATIONS = 5 };
    uint32_t *seen_by = NEW(arena, uint32_t, scene->point_count); /* the only image, plus one */
    if (arena->failed) return;
    for (size_t i = 0; i < scene->observation_count; i++) {
        uint32_t *mark = &seen_by[scene->observation_point[i]];
        *mark = *mark == 0 || *mark == scene->observation_image[i] + 1
                    ? scene->observation_image[i] + 1
                    : SEVERAL;
    }
    offenders points = {0}, images = {0};
    for (size_t p = 0; p < scene->point_count; p++)
        if (seen_by[p] != SEVERAL) add_offender(&points, p);
    for (size_t i = 0; i < scene->image_count; i++)
        if (problem->batches[i].count < LEAST_OBSERVATIONS) add_offender(&images, i);
    if (points.count)
        result_note(result, 2 * points.count > scene->point_count ? RAYFIT_WEAK : RAYFIT_GOOD,
                    "points_without_parallax",
                    "%zu points are seen in fewer than two images, so their depth is unknown: %s.",
                    points.count, points.list.text);
    if (images.count)
        result_note(result, RAYFIT_WEAK, "images_undetermined",
                    "%zu images have fewer than %d observations, too few to place them: %s.",
                    images.count, LEAST_OBSERVATIONS, images.list.text);
}

/* A reconstruction has no image size, so the error is set against the spread of the pixels. The
 * cost stands for the error, so that outliers under a loss do not count in full. */
static void note_poor_fit(const rayfit_reconstruction *scene, result *result)
{
    const double count = (double)scene->observation_count;
    double spread = 0;
    for (size_t i = 0; i < 2 * scene->observation_count; i++)
        spread += pow(scene->observation_pixel[i] - scene->observation_pixel[i % 2], 2);
    if (result->shown.solve.converged && 2 * result->shown.solve.final_cost > pow(0.02, 2) * spread)
        result_note(result, RAYFIT_WEAK, "poor_fit",
                    "The observations are still %.1f px off. Check for wrong matches, use a robust "
                    "loss, or start nearer.",
                    sqrt(2 * result->shown.solve.final_cost / count));
}

void assess_bundle(const rayfit_reconstruction *scene, const problem *problem, thread_pool *pool,
                   result *result)
{
    arena memory = {0};
    error_job job = {scene, problem, NEW(&memory, image_errors, scene->image_count)};
    image_errors total = {0};
    pool_run(pool, job.images ? scene->image_count : 0, measure_image, &job);
    for (size_t i = 0; job.images && i < scene->image_count; i++) {
        total.squared += job.images[i].squared;
        total.behind += job.images[i].behind;
    }
    result->shown.observations_used = scene->observation_count;
    result->shown.rms_px = sqrt(total.squared / (double)scene->observation_count);
    assess_convergence(&result->shown.solve, result);
    note_poor_fit(scene, result);
    note_undetermined(scene, problem, &memory, result);
    if (total.behind)
        result_note(result,
                    total.behind > scene->observation_count / 20 ? RAYFIT_WEAK : RAYFIT_GOOD,
                    "points_behind_camera",
                    "%zu observations are of points behind their camera. They are kept, and count "
                    "in the cost.",
                    total.behind);
    result->memory.failed |= memory.failed;
    arena_release(&memory);
}

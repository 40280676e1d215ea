/* How well an adjusted reconstruction fits, and how much parallax its points have. */
#include "assess/assess.h"

#include "assess/outliers.h"
#include "base/quantile.h"
#include "camera/project.h"
#include "factors/reprojection.h"

struct image_frame {
    lens_type lens;
    double rotation[9], translation[3], centre[3], matrix[4];
};

typedef struct error_sums {
    double squared, largest;
    size_t behind, strays;
} error_sums;

/* A task is a stretch of the observations, short enough to stay in the cache while its images are
 * visited in turn. */
typedef struct error_job {
    const bundle *bundle;
    const bundle_errors *out;
    size_t stretch;
    error_sums *of_tasks;
} error_job;

/* A distortion polynomial turns back far outside the image, and lets a ray from there fit a pixel.
 */
static bool is_folded(const double matrix[4], const double local[3], const double pixel[2])
{
    const double ideal = local[0] * local[0] + local[1] * local[1], depth = local[2] * local[2];
    if (ideal < 9 * depth) return false;
    return ideal > 64 * depth *
                       (pow((pixel[0] - matrix[CX]) / matrix[FX], 2) +
                        pow((pixel[1] - matrix[CY]) / matrix[FY], 2));
}

static void measure_rows(const error_job *job, size_t image, const uint32_t *rows, uint32_t count,
                         error_sums *total)
{
    const rayfit_reconstruction *scene = job->bundle->scene;
    const bundle_errors out = *job->out;
    const struct image_frame *frame = &out.images[image];
    const double *params = scene->cameras[scene->image_camera[image]].params;
    const lens_projection projection = lens_describe(frame->lens)->projection;
    const bool needs_depth = sees_only_ahead(frame->lens),
               uses_all = job->bundle->used == scene->observation_count;
    if (count == 0) return;
    double points[PROJECTION_BATCH][3], pixels[PROJECTION_BATCH][2];
    for (uint32_t i = 0; i < count; i++) {
        matrix3_apply(frame->rotation, point_at(scene, scene->observation_point[rows[i]]),
                      points[i]);
        add_scaled3(points[i], 1, frame->translation, points[i]);
    }
    lens_project(frame->lens, params, count, (const double *)points, (double *)pixels);
    error_sums sums = *total;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];
        const double *seen = scene->observation_pixel + (size_t)2 * row,
                     across = pixels[i][0] - seen[0];
        const double u = projection == SPHERICAL ? across - seam_jump(frame->lens, params, across)
                                                 : across,
                     v = pixels[i][1] - seen[1], squared = u * u + v * v;
        if (out.in_sigmas) {
            const double *c = scene->observation_covariance + (size_t)3 * row;
            out.in_sigmas[row] = (float)sqrt((c[2] * u * u - 2 * c[1] * u * v + c[0] * v * v) /
                                             (c[0] * c[2] - c[1] * c[1]));
        }
        const bool is_behind = points[i][2] <= 0 && needs_depth,
                   folds = projection == PERSPECTIVE && !is_behind &&
                           is_folded(frame->matrix, points[i], seen);
        out.of_observations[row] = is_behind ? BEHIND_CAMERA : sqrtf((float)squared);
        out.is_folded[row] = folds;
        if (!uses_all && !observation_is_used(job->bundle, row)) continue;
        sums.squared += squared;
        sums.largest = MAX(sums.largest, squared);
        sums.strays += folds || is_behind;
        sums.behind += points[i][2] < 0 && projection == PERSPECTIVE;
    }
    *total = sums;
}

static void measure_stretch(void *context, size_t task, int worker)
{
    (void)worker;
    const error_job *job = context;
    const buckets *by_image = &job->out->by_image;
    error_sums sums = {0};
    for (size_t image = 0; image < job->bundle->scene->image_count; image++) {
        const uint32_t *rows = by_image->items + by_image->begin[image],
                       all = by_image->begin[image + 1] - by_image->begin[image],
                       end = lower_bound(rows, all, (uint32_t)((task + 1) * job->stretch));
        for (uint32_t first = lower_bound(rows, end, (uint32_t)(task * job->stretch)); first < end;
             first += PROJECTION_BATCH)
            measure_rows(job, image, rows + first, MIN(end - first, PROJECTION_BATCH), &sums);
    }
    job->of_tasks[task] = sums;
}

static struct image_frame frame_of_image(const rayfit_reconstruction *scene, size_t image)
{
    const rayfit_camera *camera = &scene->cameras[scene->image_camera[image]];
    const pose seen_from = image_pose(scene, image);
    struct image_frame out = {camera_lens(camera)};
    rotation_to_matrix(seen_from.rotation, out.rotation);
    memcpy(out.translation, seen_from.translation, sizeof out.translation);
    memcpy(out.centre, pose_inverse(seen_from).translation, sizeof out.centre);
    lens_matrix(out.lens, camera->params, out.matrix);
    return out;
}

static void measure_points(const error_job *job, point_errors *points)
{
    const rayfit_reconstruction *scene = job->bundle->scene;
    for (size_t i = 0; i < scene->observation_count; i++) {
        if (!observation_is_used(job->bundle, i) || job->out->of_observations[i] == BEHIND_CAMERA)
            continue;
        const struct image_frame *image = &job->out->images[scene->observation_image[i]];
        point_errors *point = &points[scene->observation_point[i]];
        double ray[3], across[3];
        add_scaled3(point_at(scene, scene->observation_point[i]), -1, image->centre, ray);
        if (point->count++ == 0) scale3(1 / norm3(ray), ray, point->first_ray);
        cross3(point->first_ray, ray, across);
        point->parallax_squared =
            MAX(point->parallax_squared,
                image->matrix[FX] * image->matrix[FX] * dot3(across, across) / dot3(ray, ray));
        point->sum += job->out->of_observations[i];
    }
}

/* The RMS of a coordinate as the median error tells it, which outliers do not inflate. */
static double robust_rms(const error_job *job)
{
    enum { SAMPLE = 20000 };
    size_t count = 0;
    double *sample = sample_errors(job->bundle, job->out, SAMPLE, &count);
    return SIGMAS_PER_MEDIAN_RADIUS * median_of(sample, count);
}

void measure_observations(const bundle *self, bundle_errors *errors)
{
    const rayfit_reconstruction *scene = self->scene;
    const size_t count = scene->observation_count;
    if (!errors->images)
        *errors = (bundle_errors){
            self->used == count ? self->seen : observations_by_image(scene, self->arena),
            NEW(self->arena, float, count),
            scene->observation_covariance ? NEW(self->arena, float, count) : NULL,
            NEW(self->arena, bool, count),
            NEW(self->arena, struct image_frame, scene->image_count),
            .rms = NAN};
    const size_t stretch = MAX(8192, 128 * scene->image_count), tasks = count / stretch + 1;
    error_job job = {self, errors, stretch, NEW(self->arena, error_sums, tasks)};
    if (self->arena->failed || self->all.used == 0) return;
    for (size_t i = 0; i < scene->image_count; i++)
        errors->images[i] = frame_of_image(scene, i);
    pool_run(self->settings.pool, tasks, measure_stretch, &job);
    double totals[3] = {0}, largest = 0;
    for (const error_sums *sums = job.of_tasks; sums < job.of_tasks + tasks; sums++) {
        totals[0] += sums->squared;
        totals[1] += (double)sums->behind;
        totals[2] += (double)sums->strays;
        largest = fmax(largest, sums->largest);
    }
    team_sum(self->settings.team, totals, COUNT_OF(totals));
    errors->rms = sqrt(totals[0] / (double)self->all.used);
    errors->behind = (size_t)totals[1];
    errors->has_strays = totals[2] > 0;
    errors->largest = sqrt(team_most(self->settings.team, largest));
}

void summarise_errors(const bundle *self, bundle_errors *errors)
{
    const rayfit_reconstruction *scene = self->scene;
    const error_job job = {self, errors};
    errors->of_points = NEW(self->arena, point_errors, scene->point_count);
    errors->sigma = 1;
    if (self->arena->failed || self->all.used == 0) return;
    measure_points(&job, errors->of_points);
    const double squared = errors->rms * errors->rms * (double)self->all.used;

    /* The cost has the loss and the whitening, and the plain sum has no priors. */
    const solve_report *solve = &self->result->shown.solve;
    const double spare =
        (double)solve->residuals - (double)solve->unknowns + (double)bundle_freedoms(self);
    const double total = scene->observation_covariance ? 2 * solve->final_cost
                                                       : fmin(squared, 2 * solve->final_cost);
    if (spare > 0)
        errors->sigma = self->loss.kind == LOSS_NONE
                            ? sqrt(total / spare)
                            : robust_rms(&job) * sqrt((double)solve->residuals / spare);
    size_t low = 0, solved = 0;
    for (size_t p = 0; p < scene->point_count; p++) {
        solved += self->roles[p] == POINT_SOLVED;
        low += self->roles[p] == POINT_SOLVED &&
               errors->of_points[p].parallax_squared < pow(30 * errors->sigma + 1, 2);
    }
    errors->has_little_parallax =
        team_total(self->settings.team, 2 * (double)low - (double)solved) > 0;
}

/* The covariance of every pose, point and lens, with NaN for what is undetermined. */
#include "adjust/uncertainty.h"

#include "assess/offenders.h"
#include "base/small_matrix.h"

static void fill_unknown(double *values, int count)
{
    for (int k = 0; k < count; k++)
        values[k] = NAN;
}

typedef struct point_job {
    const scene_covariance *covariance;
    double *out;
} point_job;

enum { POINTS_PER_TASK = 256 };

static void cover_points(void *context, size_t task, int worker)
{
    (void)worker;
    const point_job *job = context;
    const bundle *self = job->covariance->bundle;
    for (size_t p = task * POINTS_PER_TASK;
         p < MIN((task + 1) * POINTS_PER_TASK, self->scene->point_count); p++) {
        const block_ref block = {POINT_SET, (uint32_t)p};
        if (self->roles[p] == POINT_CARRIED || self->roles[p] == POINT_WEAK)
            fill_unknown(job->out + 9 * p, 9);
        else if (self->roles[p] != POINT_FIXED)
            scene_covariance_between(job->covariance, block, block, job->out + 9 * p);
    }
}

static void cover_frames(const scene_covariance *self, double *out, offenders *undetermined)
{
    static const char *const motions[] = {"turn about x",  "turn about y",  "turn about z",
                                          "shift along x", "shift along y", "shift along z"};
    const bundle *bundle = self->bundle;
    const uint32_t *images = frame_images(bundle->scene, bundle->arena);
    for (block_ref block = {POSE_SET, 0}; images && block.index < scene_frame_count(bundle->scene);
         block.index++, out += 36) {
        if (frame_is_fixed(bundle, block.index)) continue;
        int loose = -1;
        for (int k = 0; k < TWIST_SIZE; k++)
            if (covariance_is_undetermined(self->held, block, k)) loose = k;
        if (loose >= 0)
            ADD_OFFENDER(undetermined,
                         arena_format(bundle->arena, "image %s (%s)",
                                      image_label(bundle->scene, images[block.index]).text,
                                      motions[loose])
                             ?: "");
        if (loose >= 0 || bundle->frame_part[block.index] == RAYFIT_NONE)
            fill_unknown(out, 36);
        else
            scene_covariance_between(self, block, block, out);
    }
}

static void cover_lenses(const scene_covariance *self, double *out, offenders *undetermined)
{
    const rayfit_reconstruction *scene = self->bundle->scene;
    for (uint32_t c = 0; c < scene->camera_count; c++, out += LENS_SIZE_LIMIT) {
        const block_ref block = {FIRST_LENS_SET + c, 0};
        const lens_type lens = camera_lens(&scene->cameras[c]);
        for (int k = 0; k < lens_size(lens); k++) {
            if (self->bundle->held.lenses[c][k]) continue;
            const bool is_loose = covariance_is_undetermined(self->held, block, k);
            if (is_loose)
                ADD_OFFENDER(undetermined, arena_format(self->bundle->arena, "camera %s (%s)",
                                                        id_label(scene->camera_ids, c).text,
                                                        lens_parameter_name(lens, k))
                                               ?: "");
            out[k] =
                is_loose || !covariance_covers(self->held, block)
                    ? NAN
                    : sqrt(self->variance * covariance_between(self->held, block, k, block, k));
        }
    }
}

void report_covariance(const scene_covariance *self)
{
    const bundle *bundle = self->bundle;
    const rayfit_reconstruction *scene = bundle->scene;
    result *result = bundle->result;
    point_job points = {self, NEW(&result->memory, double, 9 * scene->point_count)};
    double *frames = NEW(&result->memory, double, 36 * scene_frame_count(scene)),
           *lenses = NEW(&result->memory, double, LENS_SIZE_LIMIT * scene->camera_count);
    if (result->memory.failed) return;
    offenders undetermined = {0};
    pool_run(bundle->settings.pool, (scene->point_count + POINTS_PER_TASK - 1) / POINTS_PER_TASK,
             cover_points, &points);
    cover_lenses(self, lenses, &undetermined);
    cover_frames(self, frames, &undetermined);
    rayfit_analysis *out = &result->shown.analysis;
    out->pose_covariances = frames;
    out->frame_count = scene_frame_count(scene);
    out->point_count = scene->point_count;
    out->camera_count = scene->camera_count;
    out->point_covariances = points.out;
    out->camera_sigmas = lenses;
    if (undetermined.count)
        result_note(result, RAYFIT_WEAK, "singular",
                    "The data leaves %zu things free, and the points that they bear on: %s. Add "
                    "matches there, or hold them.",
                    undetermined.count, undetermined.list.text);
}

void rayfit_ellipsoid(const double covariance[9], double half_axes[3], double rotation[4])
{
    fill_unknown(half_axes, 3);
    fill_unknown(rotation, 4);
    if (!all_finite(covariance, 9)) return;
    double copy[9], values[3], vectors[3][3], columns[9];
    memcpy(copy, covariance, sizeof copy);
    small_eigen(3, copy, values, (double *)vectors);
    cross3(vectors[2], vectors[1], vectors[0]);
    for (int k = 0; k < 9; k++)
        columns[k] = vectors[2 - k % 3][k / 3];
    rotation_from_matrix(columns, rotation);
    for (int k = 0; k < 3; k++)
        half_axes[k] = 3 * sqrt(fmax(values[2 - k], 0));
}

/* The noise of a reconstruction and of each image, from samples of the errors. */
#include "assess/assess.h"

#include "assess/outliers.h"
#include "base/quantile.h"

typedef struct lottery {
    const uint32_t *order, *points, *images;
} lottery;

static lottery lottery_of(const rayfit_reconstruction *scene)
{
    return (lottery){is_share(scene) ? scene->source->point_order : NULL, scene->observation_point,
                     scene->observation_image};
}

/* An observation's lot depends on the file alone, and the lots spread evenly over 32 bits. */
static inline uint32_t lot_of(lottery all, size_t observation)
{
    const uint32_t point = all.points[observation];
    return (all.order ? all.order[point] : point) * 0x9E3779B9U +
           all.images[observation] * 0x6A09E667U;
}

/* The last lot that is drawn, for about this share. */
static uint32_t last_lot(double share)
{
    return (uint32_t)(fmin(share, 1) * UINT32_MAX);
}

double *sample_errors(const bundle *self, const bundle_errors *errors, size_t wanted, size_t *count)
{
    const lottery all = lottery_of(self->scene);
    const uint32_t last = last_lot((double)wanted / (double)self->all.used);
    double *sample = NULL;
    *count = 0;
    for (size_t i = 0, end = self->scene->observation_count; i < end; i++) {
        if (lot_of(all, i) > last || !observation_is_used(self, i)) continue;
        GROW(self->arena, sample, *count);
        if (self->arena->failed) break;
        sample[(*count)++] = fabs(error_size(errors, i));
    }
    sample = team_gather(self->settings.team, sample, count, sizeof *sample, self->arena);
    if (self->arena->failed) *count = 0;
    return sample;
}

typedef struct drawn_error {
    uint32_t image;
    float size;
} drawn_error;

static void find_image_sigmas(const bundle *self, const bundle_errors *errors, double *sigmas,
                              arena *scratch)
{
    enum { SAMPLE = 36, LEAST_SAMPLE = 6 };
    const rayfit_reconstruction scene = *self->scene;
    drawn_error *drawn = NULL;
    size_t count = 0;
    const lottery all = lottery_of(&scene);
    uint32_t *last = NEW(scratch, uint32_t, scene.image_count);
    for (size_t image = 0; last && image < scene.image_count; image++)
        last[image] = last_lot(SAMPLE / fmax(self->all.in_image[image], 1));
    for (size_t i = 0; last && i < scene.observation_count; i++) {
        if (lot_of(all, i) > last[all.images[i]]) continue;
        GROW(scratch, drawn, count);
        if (scratch->failed) break;
        drawn[count++] =
            (drawn_error){scene.observation_image[i], (float)fabs(error_size(errors, i))};
    }
    drawn = team_gather(self->settings.team, drawn, &count, sizeof *drawn, scratch);
    if (scratch->failed) return;
    const buckets by_image = BUCKETS_BY(scratch, drawn, image, count, scene.image_count);
    double *sample = NEW(scratch, double, count);
    for (size_t image = 0; sample && image < scene.image_count; image++) {
        const uint32_t first = by_image.begin[image], own = by_image.begin[image + 1] - first;
        for (uint32_t k = 0; k < own; k++)
            sample[k] = drawn[by_image.items[first + k]].size;
        sigmas[image] = own < LEAST_SAMPLE ? 0 : SIGMAS_PER_MEDIAN_RADIUS * median_of(sample, own);
    }
}

double *image_sigmas(const bundle *self, const bundle_errors *errors)
{
    double *sigmas = NEW(self->arena, double, self->scene->image_count);
    arena scratch = {0};
    if (sigmas) find_image_sigmas(self, errors, sigmas, &scratch);
    self->arena->failed |= scratch.failed;
    arena_release(&scratch);
    return self->arena->failed ? NULL : sigmas;
}

bool *find_stuck_images(const bundle *self, const bundle_errors *errors)
{
    const double least_px = 3, factor = 4;
    const size_t count = self->scene->image_count;
    const double *sigmas =
        self->all.used && errors->rms > least_px / 2 ? image_sigmas(self, errors) : NULL;
    double *sorted = sigmas ? COPY_OF(self->arena, (double *)sigmas, count) : NULL;
    bool *is_stuck = sorted ? NEW(self->arena, bool, count) : NULL, has_any = false;
    if (!is_stuck) return NULL;
    const double limit = fmax(factor * median_of(sorted, count), least_px);
    for (size_t i = 0; i < count; i++) {
        is_stuck[i] = sigmas[i] > limit && 2 * self->all.used_in_image[i] > self->all.in_image[i];
        has_any |= is_stuck[i];
    }
    return has_any ? is_stuck : NULL;
}

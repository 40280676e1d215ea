/* The loss "auto": gross outliers are set aside, and the rest is plain least squares. */
#include "adjust/adjust.h"

/* Features are less exact than corners: COLMAP keeps matches up to this far off. */
#define LEAST_MISMATCH_PX 4.0

enum { SAMPLE = 2048 };

noise_level bundle_noise(const bundle *self, const bundle_errors *errors, double spare)
{
    size_t count = 0;
    double *sample = sample_errors(self, errors, SAMPLE, &count);
    return noise_level_of(sample, count, 2, spare, LEAST_MISMATCH_PX);
}

static bool is_outlier(const bundle *self, const bundle_errors *errors, noise_level noise,
                       const double *sigmas, size_t i, double factor)
{
    const double sigma = sigmas[self->scene->observation_image[i]];
    if (errors->of_observations[i] == BEHIND_CAMERA) return !(self->is_barred[i] & BARRED_BEHIND);
    if (error_size(errors, i) <= noise.limit && sigma <= noise.limit / 2)
        return errors->is_folded[i];
    return errors->is_folded[i] ||
           !(error_size(errors, i) <= factor * limit_in_view(noise, sigma)) ||
           (sigma > noise.limit / 2 && is_bad_view(noise, sigma));
}

bool has_outliers(const bundle *self, const bundle_errors *errors, noise_level noise, double factor)
{
    const bool may_have =
        errors->in_sigmas || errors->has_strays || !(errors->largest <= factor * noise.limit);
    const double *sigmas = may_have ? image_sigmas(self, errors) : NULL;
    bool found = false;
    for (size_t i = 0; sigmas && !found && i < self->scene->observation_count; i++)
        found = observation_is_used(self, i) && is_outlier(self, errors, noise, sigmas, i, factor);
    return team_any(self->settings.team, found);
}

bool has_false_outliers(const bundle *self, const bundle_errors *errors, noise_level noise)
{
    size_t aside = 0, fitting = 0;
    for (size_t k = self->used; k < self->scene->observation_count; k++) {
        const uint32_t i = self->seen.items[k];
        if (self->is_barred[i] != BARRED_OUTLIER ||
            self->roles[self->scene->observation_point[i]] == POINT_CARRIED)
            continue;
        aside++;
        fitting += error_size(errors, i) >= 0 && error_size(errors, i) < 0.8 * noise.limit &&
                   !errors->is_folded[i];
    }
    return team_total(self->settings.team, 4 * (double)fitting - (double)aside) > 0;
}

bool set_outliers_aside(bundle *self, const bundle_errors *errors, noise_level noise,
                        bool only_folded)
{
    const double *sigmas = only_folded ? NULL : image_sigmas(self, errors);
    bool changed = false;
    for (size_t i = 0; !self->arena->failed && i < self->scene->observation_count; i++) {
        /* A point that is no longer solved says nothing about its observations. */
        if (self->roles[self->scene->observation_point[i]] == POINT_CARRIED ||
            self->is_barred[i] & BARRED_BEHIND)
            continue;
        const bool is_out = only_folded ? errors->is_folded[i] || self->is_barred[i]
                                        : is_outlier(self, errors, noise, sigmas, i, 1);
        changed |= is_out != (self->is_barred[i] != 0);
        self->is_barred[i] = is_out ? BARRED_OUTLIER : 0;
    }
    return team_any(self->settings.team, changed);
}

bool *points_in_doubt(const bundle *self, const bundle_errors *errors, noise_level noise)
{
    bool *is_in_doubt = NEW(self->arena, bool, self->scene->point_count);
    for (size_t i = 0; is_in_doubt && i < self->scene->observation_count; i++)
        if (observation_is_used(self, i) &&
            !(fabs(error_size(errors, i) - noise.limit / 2) <= noise.limit / 2))
            is_in_doubt[self->scene->observation_point[i]] = true;
    return is_in_doubt;
}

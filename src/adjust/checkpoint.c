/* Saving an adjustment on its way, and going on from there. A resumed job first does all that the
 * original did before its first step, so the saved values are in the frame that it works in. */
#include "adjust/adjust.h"

#include "base/random.h"
#include "model/id_index.h"

/* Saving takes at most this share of the time. */
#define SAVING_SHARE 0.05

static uint64_t mix_in(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(size - at, sizeof word));
        hash = hash_mix(hash + word);
    }
    return hash;
}

static uint64_t key_of(const rayfit_reconstruction *scene, size_t observation)
{
    const uint64_t point = hash_mix(id_at(scene->point_ids, scene->observation_point[observation]));
    return mix_in(point + scene->observation_image[observation],
                  scene->observation_pixel + 2 * observation, 2 * sizeof(double));
}

/* A sum over the points and observations, so it is the same however they are shared out. */
static uint64_t fingerprint_of(const bundle *self, const rayfit_reconstruction *given)
{
    uint64_t own = 0, alike = self->options->adjustment.from_tracks;
    for (size_t p = 0; p < given->point_count; p++)
        own += mix_in(2 * id_at(given->point_ids, p) + self->held.points[3 * p], point_at(given, p),
                      3 * sizeof(double));
    for (size_t i = 0; i < given->observation_count; i++)
        own += given->observation_covariance
                   ? mix_in(key_of(given, i), given->observation_covariance + 3 * i,
                            3 * sizeof(double))
                   : key_of(given, i);
    for (size_t c = 0; c < given->camera_count; c++) {
        const size_t size = (size_t)lens_size(camera_lens(&given->cameras[c]));
        alike = mix_in(mix_in(alike, given->cameras[c].params, size * sizeof(double)),
                       self->held.lenses[c], size);
    }
    /* Rotations are left out: their last bits depend on the machine that read them. */
    for (size_t f = 0; f < scene_frame_count(given); f++)
        alike = mix_in(alike, scene_frames(given)[f].translation, 3 * sizeof(double));
    for (size_t s = 0; s < given->sensor_count; s++)
        alike = mix_in(alike, given->sensor_from_rig[s].translation, 3 * sizeof(double));
    alike = mix_in(alike, self->held.frames, TWIST_SIZE * scene_frame_count(given));
    alike = mix_in(alike, self->held.sensors, TWIST_SIZE * given->sensor_count);
    for (const rayfit_prior *prior = given->priors;
         prior && prior < given->priors + given->prior_count; prior++) {
        const uint64_t subject = prior_is_on_image(prior) ? prior->first : 0;
        alike = mix_in(mix_in(alike + 4 * subject + prior->kind, prior->value, sizeof prior->value),
                       prior->sigma, sizeof prior->sigma);
        if (!prior_is_on_image(prior) && prior->first != RAYFIT_NONE)
            own += hash_mix(alike + id_at(given->point_ids, prior->first));
    }
    for (size_t e = 0; e < given->edge_count; e++)
        alike = mix_in(alike, given->edges[e].first_from_second.translation, 3 * sizeof(double));
    double halves[2] = {(double)(own >> 32), (double)(uint32_t)own};
    team_sum(self->settings.team, halves, 2);
    return alike + ((uint64_t)halves[0] << 32) + (uint64_t)halves[1];
}

static rayfit_status save_if_due(void *context, solver *solver, const solve_report *so_far,
                                 rayfit_error *error)
{
    checkpoint *self = context;
    const bundle *bundle = self->bundle;
    const double now = clock_seconds();

    if (!so_far->num_iters && !so_far->termination) return RAYFIT_OK;
    if (!so_far->termination && !team_any(bundle->settings.team, now >= self->due))
        return RAYFIT_OK;
    solver_store(solver);
    arena scratch = {0};
    snapshot header = {self->start.fingerprint,
                       self->start.steps + (uint64_t)bundle->result->shown.solve.num_iters +
                           (uint64_t)so_far->num_iters,
                       (uint64_t)bundle->screenings, solver_last_damping(solver),
                       NEW(&scratch, uint64_t, bundle->scene->observation_count - bundle->used)};
    for (size_t k = bundle->used; header.outliers && k < bundle->scene->observation_count; k++)
        if (bundle->is_barred[bundle->seen.items[k]] == BARRED_OUTLIER)
            header.outliers[header.outlier_count++] = key_of(bundle->scene, bundle->seen.items[k]);
    const rayfit_status status = scratch.failed
                                     ? FAIL_MEMORY(error)
                                     : snapshot_write(bundle->options->checkpoint, &header,
                                                      bundle->scene, bundle->settings.team, error);
    arena_release(&scratch);
    self->due = now + (clock_seconds() - now) / SAVING_SHARE;
    return status;
}

rayfit_status checkpoint_open(checkpoint *self, bundle *bundle, const rayfit_reconstruction *given,
                              rayfit_error *error)
{
    const rayfit_options *options = bundle->options;
    *self = (checkpoint){bundle};
    if (options->checkpoint || options->resume)
        self->start.fingerprint = fingerprint_of(bundle, given);
    if (options->checkpoint) {
        bundle->after_step = save_if_due;
        bundle->step_context = self;
    }
    if (!options->resume) return RAYFIT_OK;
    TRY(snapshot_read(options->resume, &self->start, bundle->scene, bundle->arena, error));
    const id_index index =
        id_index_of(self->start.outliers, self->start.outlier_count, bundle->arena);
    bool *is_outlier = NEW(bundle->arena, bool, given->observation_count);
    if (bundle->arena->failed) return FAIL_MEMORY(error);
    for (size_t i = 0; index.count && i < given->observation_count; i++)
        is_outlier[i] = id_index_find(&index, key_of(given, i)) != NOT_FOUND;
    bundle->saved_outliers = is_outlier;
    bundle->screenings = (int)MIN(self->start.screenings, 100);
    bundle->settings.initial_damping = self->start.damping;

    result_note(bundle->result, RAYFIT_GOOD, "resumed",
                "It went on from a checkpoint, which was saved after %llu steps.",
                (unsigned long long)self->start.steps);
    return RAYFIT_OK;
}

rayfit_status rayfit_options_set_checkpoint(rayfit_options *options, const char *save_to,
                                            const char *resume_from, rayfit_error *error)
{
    if (!options) return REFUSE(error, "a null argument");
    options->checkpoint = save_to ? arena_string(&options->memory, save_to) : NULL;
    options->resume = resume_from ? arena_string(&options->memory, resume_from) : NULL;
    return options->memory.failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

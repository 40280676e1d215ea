/* The solves of an adjustment. They share one solver, in which outliers are switched off. */
#include "adjust/adjust.h"

#define LEAST_SIGMA_PX 0.01

/* A robust solve only has to tell outliers from the rest. */
#define ROUGH_DECREASE 0.15
#define FEW_OUTLIERS 0.015

/* Images in a wrong minimum, or outliers in a small scene, drag the rest and so raise the noise
 * that they are judged by. A loss that gives up on large errors lets go of them. */
#define SUSPECT_SIGMA_PX 1.5
#define LETTING_GO_PX 2.0

enum { ROBUST_ROUNDS = 8, SCREENINGS = 3 };

typedef struct refinement {
    bundle *bundle;
    const rayfit_reconstruction *start;
    bundle_errors *errors;
    rayfit_error *error;
    problem problem;
    solver *solver;
    solver_size masked; /* what the solver counts, and should not */
    double spare;       /* the share of the residuals that the unknowns do not absorb */
} refinement;

rayfit_status select_all(bundle *self, rayfit_error *error)
{
    bundle_select(self, self->arena);
    find_parts(self);
    if (self->arena->failed) return FAIL_MEMORY(error);
    if (self->part_count) return RAYFIT_OK;
    return RESULT_FAIL(self->result, "too_few_observations", "%s",
                       self->all.observations ? "No point lies in front of two images that see it."
                                              : "There are no observations.");
}

static void drop_solver(refinement *self)
{
    solver_destroy(self->solver);
    self->solver = NULL;
    self->masked = (solver_size){0};
}

static size_t free_points(const bundle *self)
{
    size_t count = 0;
    for (size_t p = 0; p < self->scene->point_count; p++)
        count += self->roles[p] != POINT_CARRIED && self->roles[p] != POINT_FIXED;
    return team_count(self->settings.team, count);
}

static rayfit_status mask_outliers(refinement *self)
{
    bundle *bundle = self->bundle;
    self->masked.residuals += 2 * bundle->all.used;
    self->masked.unknowns += 3 * free_points(bundle);
    TRY(select_all(bundle, self->error));
    self->masked.residuals -= 2 * bundle->all.used;
    self->masked.unknowns -= 3 * free_points(bundle);
    bool *is_off = NEW(bundle->arena, bool, bundle->scene->observation_count);
    for (size_t k = bundle->used; is_off && k < bundle->scene->observation_count; k++)
        is_off[bundle->seen.items[k]] = true;
    return is_off && solver_mask(self->solver, is_off) ? RAYFIT_OK : FAIL_MEMORY(self->error);
}

static rayfit_status prepare(refinement *self)
{
    bundle *bundle = self->bundle;
    if (self->solver) return RAYFIT_OK;
    /* A pose graph is all but linear. With its first pose held it needs no damping. */
    const bool is_graph = bundle->all.used == 0;
    const holds held = is_graph ? hold_gauge(bundle, bundle->arena) : bundle->held;
    if (is_graph) bundle->settings.initial_damping = 1e-12;
    if (!bundle->arena->failed) self->problem = bundle_problem(bundle, &held, bundle->arena);
    if (bundle->arena->failed) return FAIL_MEMORY(self->error);
    TRY(solver_create(&self->problem, &bundle->settings, &self->solver, self->error));
    const solver_size size = solver_count(self->solver);
    const size_t freedoms = is_graph ? 0 : bundle_freedoms(bundle);
    self->spare = 1 - ((double)size.unknowns - (double)freedoms) / (double)size.residuals;
    if (size.residuals + freedoms >= size.unknowns) return RAYFIT_OK;
    return RESULT_FAIL(bundle->result, "too_few_observations",
                       "%zu observations cannot determine %zu unknowns. Add observations, or hold "
                       "the lens parameters.",
                       size.residuals / 2, size.unknowns - freedoms);
}

static rayfit_status run_under(refinement *self, loss loss, bool is_rough)
{
    bundle *bundle = self->bundle;
    TRY(prepare(self));
    set_image_loss(&self->problem, loss);
    solver_settings *settings = solver_settings_of(self->solver);
    settings->min_rel_decrease = is_rough ? ROUGH_DECREASE : bundle->settings.min_rel_decrease;
    settings->after_step = bundle->after_step;
    settings->step_context = bundle->step_context;
    settings->max_iters =
        MAX(bundle->settings.max_iters - bundle->result->shown.solve.num_iters, 0);
    solve_report report = {0};
    rayfit_error cause;
    const rayfit_status status = solver_run(self->solver, &bundle->result->memory, &report, &cause);
    if (status == RAYFIT_ERR_DATA)
        return RESULT_FAIL(bundle->result, "bad_start",
                           "%s. Check for a point at depth zero and for huge values.",
                           cause.message);
    if (status != RAYFIT_OK) return FAIL(self->error, status, "%s", cause.message);
    report.residuals -= self->masked.residuals;
    report.unknowns -= self->masked.unknowns;
    result_extend_solve(bundle->result, &report);
    if (is_rough) settings->initial_damping = solver_last_damping(self->solver);
    bundle->result->shown.timing.solve = clock_seconds() - bundle->settings.clock_start;
    measure_observations(bundle, self->errors);
    return bundle->arena->failed ? FAIL_MEMORY(self->error) : RAYFIT_OK;
}

static rayfit_status run(refinement *self)
{
    return run_under(self, self->bundle->loss, false);
}

static noise_level noise_now(const refinement *self)
{
    return bundle_noise(self->bundle, self->errors, self->spare);
}

/* While errors stand out, a loss whose scale follows the noise down keeps them from the fit. Clean
 * data needs none, or one that its rough start called for. */
static rayfit_status resist_and_screen(refinement *self)
{
    bundle *bundle = self->bundle;
    noise_level noise = noise_now(self);
    for (int round = 0; round < ROBUST_ROUNDS; round++) {
        if (!has_outliers(bundle, self->errors, noise, 1)) return RAYFIT_OK;
        const double before = noise.sigma;
        TRY(run_under(self, (loss){LOSS_HUBER, noise.limit / 3}, true));
        noise = noise_now(self);
        /* A few outliers cannot have dragged it far. */
        if (noise.sigma > 0.7 * before || noise.beyond < FEW_OUTLIERS) break;
    }
    if (!has_outliers(bundle, self->errors, noise, 1)) return RAYFIT_OK;
    /* A limit in sigmas says nothing about rays. */
    if (!self->errors->in_sigmas) {
        place_by_consensus(bundle, self->start, points_in_doubt(bundle, self->errors, noise),
                           noise.limit);
        measure_observations(bundle, self->errors);
    }
    if (bundle->arena->failed) return FAIL_MEMORY(self->error);
    return set_outliers_aside(bundle, self->errors, noise, false) ? mask_outliers(self) : RAYFIT_OK;
}

/* A screening of the state that a solve has reached since would find other outliers. So a resumed
 * job takes over those that were found, and first finishes that solve. */
static rayfit_status take_saved_outliers(refinement *self)
{
    bundle *bundle = self->bundle;
    for (size_t i = 0; i < bundle->scene->observation_count; i++)
        if (bundle->saved_outliers[i] && !bundle->is_barred[i])
            bundle->is_barred[i] = BARRED_OUTLIER;
    bundle->saved_outliers = NULL;
    TRY(mask_outliers(self));
    return bundle->screenings ? run(self) : RAYFIT_OK;
}

static rayfit_status solve_screened(refinement *self)
{
    bundle *bundle = self->bundle;
    TRY(prepare(self));
    if (bundle->saved_outliers) TRY(take_saved_outliers(self));
    measure_observations(bundle, self->errors);
    if (bundle->arena->failed) return FAIL_MEMORY(self->error);
    /* They would keep every step short. */
    if (bundle->screenings == 0 && self->errors->has_strays &&
        set_outliers_aside(bundle, self->errors, (noise_level){0}, true))
        TRY(mask_outliers(self));
    for (int pass = bundle->screenings; pass < SCREENINGS; pass++) {
        /* Errors that are just past the limit, on either side, are not worth another solve. */
        const noise_level noise = noise_now(self);
        if (pass && !bundle->result->shown.solve.converged) break;
        if (pass == 0 || has_outliers(bundle, self->errors, noise, 2))
            TRY(resist_and_screen(self));
        else if (has_false_outliers(bundle, self->errors, noise) &&
                 set_outliers_aside(bundle, self->errors, noise, false))
            TRY(mask_outliers(self));
        else
            break;
        /* One that a limit cut short is done again on resuming. */
        const solve_report *so_far = &bundle->result->shown.solve;
        if (!so_far->termination || so_far->converged) bundle->screenings = pass + 1;
        TRY(run(self));
    }
    return RAYFIT_OK;
}

static rayfit_status retry_if_dragged(refinement *self)
{
    const double sigma = noise_now(self).sigma;
    if (!(sigma > SUSPECT_SIGMA_PX && self->errors->largest > 3 * sigma) &&
        !find_stuck_images(self->bundle, self->errors))
        return RAYFIT_OK;
    self->bundle->screenings = 0;
    TRY(run_under(self, (loss){LOSS_CAUCHY, fmax(LETTING_GO_PX, sigma / 2)}, false));
    return solve_screened(self);
}

/* Lets in what the solve brought from behind its camera to where it was seen. */
static bool review_barred(bundle *self, const bundle_errors *errors)
{
    bool changed = false;
    for (size_t i = 0;
         self->used < self->scene->observation_count && i < self->scene->observation_count; i++) {
        const float off = errors->of_observations[i];
        if (self->is_barred[i] != BARRED_BEHIND || off == BEHIND_CAMERA ||
            !(off < 10 * fmax(errors->rms, 1)))
            continue;
        self->is_barred[i] = 0;
        changed = true;
    }
    return team_any(self->settings.team, changed);
}

static rayfit_status solve_all(refinement *self)
{
    bundle *bundle = self->bundle;
    bundle_errors *errors = self->errors;
    const rayfit_reconstruction *scene = bundle->scene;
    const adjustment_options *options = &bundle->options->adjustment;
    const bool iterates = bundle->settings.max_iters > 0;
    /* Priors first weigh little, so that a wrong one does not pass for noise in the pixels. */
    const bool reweighs = (scene->prior_count || scene->edge_count) && bundle->all.used &&
                          isnan(options->pixel_sigma);
    if (reweighs && iterates) bundle->sigma_px = 5 * LEAST_SIGMA_PX;

    const bool screens =
        bundle->all.used && sets_aside(bundle->options->stages[0].loss, bundle->options->stages);
    if (!screens) bundle->screenings = 0;
    TRY(screens ? solve_screened(self) : run(self));
    if (screens && bundle->result->shown.solve.converged) TRY(retry_if_dragged(self));
    drop_solver(self);
    summarise_errors(bundle, errors);
    if (bundle->arena->failed) return FAIL_MEMORY(self->error);
    if (iterates && bundle->part_count == 1 && bundle_freedoms(bundle) == 7 &&
        scene->sensor_count == 0 && errors->has_little_parallax)
        TRY(try_one_centre(bundle, self->start, &errors->turns_only, self->error));
    if (errors->turns_only) {
        bundle->result->shown.timing.solve = clock_seconds() - bundle->settings.clock_start;
        measure_observations(bundle, errors);
    }
    if (reweighs) bundle->sigma_px = fmax(errors->sigma, LEAST_SIGMA_PX);
    const bool repeats = iterates && !errors->turns_only &&
                         ((!options->from_tracks && review_barred(bundle, errors)) || reweighs);
    if (repeats) {
        bundle->settings.max_iters += bundle->result->shown.solve.num_iters;
        TRY(select_all(bundle, self->error));
        TRY(run(self));
    }
    if (repeats || errors->turns_only) summarise_errors(bundle, errors);
    if (!reweighs && isnan(options->pixel_sigma)) bundle->sigma_px = errors->sigma;
    return bundle->arena->failed ? FAIL_MEMORY(self->error) : RAYFIT_OK;
}

rayfit_status refine(bundle *self, const rayfit_reconstruction *start, bundle_errors *errors,
                     rayfit_error *error)
{
    *errors = (bundle_errors){0};
    refinement job = {self, start, errors, error, .spare = 1};
    const rayfit_status status = solve_all(&job);
    solver_destroy(job.solver);
    /* A point that lost its observations was still moved by them. */
    for (size_t p = 0; self->used < self->scene->observation_count && p < self->scene->point_count;
         p++)
        if (self->roles[p] == POINT_CARRIED)
            memcpy(point_at(self->scene, p), point_at(start, p), 3 * sizeof(double));
    return status;
}

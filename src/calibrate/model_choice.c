#include "calibrate/model_choice.h"

#include "camera/field.h"
#include "camera/project.h"
#include "solver/influence.h"

typedef struct candidate {
    lens_model model;
    unsigned omitted;
    double
        handicap; /* the share of held-out error by which it must beat the widely supported ones */
} candidate;

/* The bits of coefficients, by their place in the model. */
#define BIT(place) (1U << (FIRST_COEFFICIENT + (place)))

/* The usual ones, then other forms of them that are tried only where they could win. */
static const candidate candidates[] = {{LENS_PINHOLE},
                                       {LENS_RADIAL2},
                                       {LENS_OPENCV5},
                                       {LENS_FISHEYE, 0, 0.02},
                                       {LENS_DIVISION, 0, 0.1},
                                       {LENS_THIN_PRISM, 0, 0.1},
                                       {LENS_RATIONAL, BIT(6) | BIT(7), 0.02},
                                       {LENS_RADIAL2, BIT(1)},
                                       {LENS_OPENCV5, BIT(4)},
                                       {LENS_FISHEYE, BIT(3), 0.02},
                                       {LENS_FISHEYE, BIT(2) | BIT(3), 0.02},
                                       {LENS_FISHEYE, BIT(1) | BIT(2) | BIT(3), 0.02},
                                       {LENS_RATIONAL, BIT(4) | BIT(6) | BIT(7), 0.02},
                                       {LENS_RATIONAL, 0, 0.05}};
enum { USUAL = 7, CANDIDATES = COUNT_OF(candidates) };

static int coefficients_of(candidate candidate)
{
    return lens_descriptions[candidate.model].coefficients - __builtin_popcount(candidate.omitted);
}

/* Past this half diagonal over the focal length, a fisheye has no handicap. */
#define WIDE_LENS 1.2

/* In variances of a residual. Held-out cost is itself noisy, so each coefficient must earn more. */
#define COEFFICIENT_PRICE 0.75
#define BEND_PRICE 4.0
#define CLEAR_GAP 5.0

/* A lens that folds is preferred to one with this many times its error, and is then called weak. */
#define WORST_PRICE_OF_VALIDITY 1.5

typedef struct trial {
    candidate candidate;
    bool is_bent, has_run;
    rayfit_status status;
    job job;
    rig rig;
    double cost, held_out, corners, variance;
    bool is_one_to_one, is_determined, is_wide;
} trial;

typedef struct contest {
    const camera_start *start;
    thread_pool *pool;
    const trial *leader; /* whose solution the others start from */
    trial *entries[CANDIDATES];
    size_t count;
} contest;

/* The lens alone is refitted first, since its large errors would drag the good poses away. */
static rayfit_status change_model(const contest *self, trial *trial)
{
    const uint32_t camera = self->start->camera, block = camera_block(camera, PART_LENS);
    const parameters before = trial->rig.blocks[block];
    const bool was_wide = trial->rig.cameras[camera].lens.model == LENS_FISHEYE;
    rig_set_lens(&trial->rig, camera, (lens_type){trial->candidate.model});
    trial->rig.cameras[camera].omitted = trial->candidate.omitted;
    parameters *lens = &trial->rig.blocks[block];
    memcpy(lens->values, before.values, FIRST_COEFFICIENT * sizeof(double));
    memcpy(lens->is_given, before.is_given, FIRST_COEFFICIENT);
    if (was_wide)
        lens_mimic_fisheye(trial->candidate.model, trial->candidate.omitted ? 1 : 2,
                           lens->values + FIRST_COEFFICIENT);
    const solver_settings settings = trial_settings(&trial->job, 6);
    solve_report report;
    return stage_solve(&trial->job,
                       &(problem_plan){POSE_FROZEN, camera, camera + 1, .has_corners = true,
                                       .samples = self->start->samples},
                       &settings, &report);
}

static void score(const contest *self, trial *trial, const stage_problem *built, solver *solver,
                  const solve_report *report)
{
    arena *scratch = &trial->job.scratch;
    const uint32_t number = self->start->camera;
    const rig_camera *camera = &trial->rig.cameras[number];
    const double *params = rig_values(&trial->rig, number, PART_LENS);
    const covariance *covariance = covariance_create(solver, scratch);
    if (!covariance || !(params[FX] > 0 && params[FY] > 0) || report->residuals <= report->unknowns)
        return;
    const influence influence = influence_of(
        covariance, &(clusters){built->cluster_count, built->cluster_of_batch}, scratch);
    trial->held_out = 0;
    for (uint32_t v = 0; !scratch->failed && v < built->cluster_count; v++)
        trial->held_out += influence.held_out[v];
    trial->cost = report->final_cost;
    trial->corners = (double)report->residuals / 2;
    trial->variance = 2 * trial->cost / (double)(report->residuals - report->unknowns);
    trial->is_wide = image_diagonal(camera->size) / 2 > WIDE_LENS * params[FX];
    /* Coefficients that trade freely wander, and take a pole into the image sooner or later. */
    trial->is_determined = true;
    for (int i = FIRST_COEFFICIENT; i < lens_size(camera->lens); i++)
        trial->is_determined &= !covariance_is_undetermined(
            covariance, (block_ref){camera_block(number, PART_LENS), 0}, i);
    trial->is_one_to_one =
        isinf(lens_valid_radius(camera->lens, params, camera->size.width, camera->size.height,
                                seen_radius(&trial->rig, number)));
}

static bool is_same(candidate a, candidate b)
{
    return a.model == b.model && a.omitted == b.omitted;
}

static bool is_sound(const trial *trial)
{
    return trial->is_one_to_one && trial->is_determined;
}

static rayfit_status fit(const contest *self, trial *trial)
{
    const uint32_t camera = self->start->camera;
    if (!is_same(self->leader->candidate, trial->candidate)) TRY(change_model(self, trial));
    rig_set_bent(&trial->rig, trial->is_bent);
    solver_settings settings =
        trial_settings(&trial->job, trial->candidate.model == LENS_RATIONAL ? 30 : 15);
    settings.dense_only = true;
    settings.initial_damping = trial->candidate.model == LENS_RATIONAL ? 1e-8 : 1e-11;
    stage_problem built;
    solver *solver = NULL;
    solve_report report;
    TRY(stage_problem_build(&trial->job,
                            &(problem_plan){POSE_OF_BOARD, camera, camera + 1, .has_corners = true},
                            &built));
    TRY(solver_create(&built.problem, &settings, &solver, NULL));
    const rayfit_status status = solver_run(solver, &trial->job.scratch, &report, NULL);
    if (status == RAYFIT_OK) score(self, trial, &built, solver, &report);
    solver_destroy(solver);
    return status;
}

static void run_entry(void *context, size_t task, int worker)
{
    (void)worker;
    const contest *self = context;
    trial *trial = self->entries[self->count - 1 - task]; /* the slowest first */
    trial->status = fit(self, trial);
    if (trial->job.scratch.failed) trial->status = RAYFIT_ERR_MEMORY;
    arena_release(&trial->job.scratch);
}

/* Each has a rig and scratch of its own, so that they can run side by side. */
static void enter(contest *self, trial *out, candidate candidate, bool is_bent)
{
    job *job = self->start->job;
    *out = (trial){candidate, is_bent, true, .rig = rig_fork(&self->leader->rig, &job->scratch),
                   .held_out = INFINITY};
    out->job = (struct job){NULL, &out->rig, job->options, job->stage};
    self->entries[self->count++] = out;
}

/* A model with no finite cost just loses. */
static rayfit_status run_entries(contest *self)
{
    job *job = self->start->job;
    if (job->scratch.failed) return FAIL_MEMORY(job->error);
    pool_run(self->pool, self->count, run_entry, self);
    while (self->count)
        if (self->entries[--self->count]->status == RAYFIT_ERR_MEMORY)
            return FAIL_MEMORY(job->error);
    return RAYFIT_OK;
}

/* Without noise, models differ by how far their solves happened to go. */
static double variance_of(const trial *trial)
{
    return fmax(trial->variance,
                1e-8 * trial->job.options->stages[trial->job.stage].reprojection_weight);
}

static double price_of(const trial *trial, double variance)
{
    const double handicap =
        trial->is_wide && trial->candidate.model == LENS_FISHEYE ? 0 : trial->candidate.handicap;
    return trial->held_out * pow(1 + handicap, 2) +
           variance * (COEFFICIENT_PRICE * coefficients_of(trial->candidate) +
                       BEND_PRICE * trial->is_bent);
}

static const trial *cheapest(const trial *trials, int count, bool only_valid)
{
    double variance = INFINITY;
    for (const trial *trial = trials; trial < trials + count; trial++)
        if (trial->has_run && isfinite(trial->held_out))
            variance = fmin(variance, variance_of(trial));
    const trial *best = NULL;
    for (const trial *trial = trials; trial < trials + count; trial++)
        if (trial->has_run && isfinite(trial->held_out) && (is_sound(trial) || !only_valid) &&
            (!best || price_of(trial, variance) < price_of(best, variance)))
            best = trial;
    return best;
}

/* The leader's model, flat and bent. */
static rayfit_status compare_bends(contest *self, trial pair[2], bool is_scored)
{
    const trial *leader = self->leader;
    for (int bent = 0; bent < 2; bent++) {
        if (is_scored && bent == leader->is_bent)
            pair[bent] = *leader;
        else
            enter(self, &pair[bent], leader->candidate, bent);
    }
    TRY(run_entries(self));
    self->leader = cheapest(pair, 2, false) ?: leader;
    return RAYFIT_OK;
}

static void record(const contest *self, const trial *trials)
{
    job *job = self->start->job;
    const uint32_t number = self->start->camera;
    rig_camera *camera = &job->rig->cameras[number];
    const trial *chosen = self->leader;
    const double gap = CLEAR_GAP * variance_of(chosen),
                 weight = job->options->stages[job->stage].reprojection_weight;
    camera->trials = NEW(&job->calibration->memory, rayfit_model_trial, CANDIDATES);
    camera->trial_count = 0;
    for (const trial *trial = trials; camera->trials && trial < trials + CANDIDATES; trial++) {
        if (!trial->has_run || !isfinite(trial->held_out)) continue;
        const double lead = chosen->held_out - trial->held_out;
        camera->trials[camera->trial_count++] = (rayfit_model_trial){
            rig_public_camera(&trial->rig, number),
            trial->candidate.omitted,
            trial->is_one_to_one,
            sqrt(2 * trial->cost / (weight * trial->corners)),
            sqrt(2 * fmax(trial->held_out, trial->cost) / (weight * trial->corners)),
            trial == chosen                                 ? RAYFIT_TRIAL_CHOSEN
            : lead > gap                                    ? RAYFIT_TRIAL_BETTER
            : fmax(lead, chosen->cost - trial->cost) > -gap ? RAYFIT_TRIAL_AS_GOOD
                                                            : RAYFIT_TRIAL_WORSE};
    }
}

/* A shortened form strays less where there were no corners, and may mend a good fit that folds. The
 * whole rational model is slow to settle, and is of use only where the plain polynomials lose. */
static bool could_win(const trial trials[CANDIDATES], candidate candidate)
{
    const trial *sound = cheapest(trials, USUAL, true), *parent = trials;
    if (!sound) return true;
    if (candidate.omitted == 0) return sound->candidate.model > LENS_OPENCV5;
    while (parent->candidate.model != candidate.model && parent < trials + USUAL - 1)
        parent++;
    const double variance = variance_of(sound);
    const bool is_mild = candidate.model == LENS_FISHEYE ? coefficients_of(candidate) == 2
                                                         : candidate.model != LENS_RADIAL2;
    return parent->candidate.model == candidate.model && (is_mild || !is_sound(parent)) &&
           price_of(parent, variance) < price_of(sound, variance) + CLEAR_GAP * variance;
}

static rayfit_status compare_models(contest *self, trial trials[CANDIDATES], bool is_scored)
{
    const trial *leader = self->leader, *best = NULL;
    const uint32_t camera = self->start->camera;
    const double *params = rig_values(&leader->rig, camera, PART_LENS);
    double outermost[3];
    lens_unproject((lens_type){leader->candidate.model}, params, 1,
                   (double[]){params[CX] + seen_radius(&leader->rig, camera), params[CY]},
                   outermost, NULL);
    const bool is_too_wide =
        leader->candidate.model == LENS_FISHEYE && !(outermost[2] > cos(85 * M_PI / 180));
    for (int i = 0; i < CANDIDATES; i++) {
        const bool is_wanted = i < USUAL || could_win(trials, candidates[i]);
        if (is_scored && is_same(candidates[i], leader->candidate)) {
            trials[i] = *leader;
            trials[i].candidate = candidates[i];
        } else if (is_wanted && (!is_too_wide || candidates[i].model == LENS_FISHEYE)) {
            enter(self, &trials[i], candidates[i], leader->is_bent);
        }
        if (i + 1 != USUAL && i + 1 != CANDIDATES) continue;
        TRY(run_entries(self));
        best = cheapest(trials, CANDIDATES, false);
        if (!best) return RAYFIT_OK;
    }
    const trial *valid = cheapest(trials, CANDIDATES, true);
    self->leader = valid && valid->held_out < pow(WORST_PRICE_OF_VALIDITY, 2) * best->held_out +
                                                  CLEAR_GAP * variance_of(best)
                       ? valid
                       : best;
    record(self, trials);
    return RAYFIT_OK;
}

static rayfit_status hold_contest(contest *self, open_choices open, bool *changed)
{
    job *job = self->start->job;
    const rig_camera *camera = &job->rig->cameras[self->start->camera];
    trial *trials = NEW(&job->scratch, trial, CANDIDATES + 5);
    if (!trials) return FAIL_MEMORY(job->error);
    trial *given = trials + CANDIDATES;
    *given = (trial){{camera->lens.model, camera->omitted}, job->rig->is_bent, .rig = *job->rig};
    self->leader = given;
    if (open.bend) TRY(compare_bends(self, given + 1, false));
    if (open.model) TRY(compare_models(self, trials, self->leader != given));
    const bool is_new = !is_same(self->leader->candidate, given->candidate);
    /* A bend can stand in for what a poor model lacks, or hide behind it. */
    if (open.bend && is_new) TRY(compare_bends(self, given + 3, true));
    *changed = is_new || self->leader->is_bent != given->is_bent;
    if (!*changed) return RAYFIT_OK;
    const rig_camera recorded = *camera;
    rig_adopt(job->rig, &self->leader->rig);
    job->rig->cameras[self->start->camera].trials = recorded.trials;
    job->rig->cameras[self->start->camera].trial_count = recorded.trial_count;
    return RAYFIT_OK;
}

rayfit_status choose_model(const camera_start *start, open_choices open, bool *changed)
{
    thread_pool *own = open.model ? options_task_pool(start->job->options, USUAL) : NULL;
    contest self = {start, own ?: start->job->pool};
    const rayfit_status status = hold_contest(&self, open, changed);
    pool_destroy(own);
    return status;
}

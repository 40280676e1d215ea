/* Solving a stage, and with a robot, estimating how far to trust its poses. */
#include "assess/residuals.h"
#include "calibrate/screen.h"

/* A solution that later solves take as given, in weights or in held values, must be tighter than
 * usual for their costs to be repeatable. */
#define SIGMAS_FOR_REUSE 1e-4
#define WARM_DAMPING 1e-10
#define SETTLED_WEIGHTS 0.01
enum { NOISE_ROUNDS = 10 };

static const robot_noise least_noise = {1e-5, 1e-6, 0.01};

solver_settings stage_settings(const job *job)
{
    bool has_stopping_rule = false;
    solver_settings settings =
        options_solver_settings(job->options, job->stage, &has_stopping_rule);
    if (!has_stopping_rule)
        settings.within_sigmas = job->stage == STAGE_RIG && job->rig->capture->robot_pose_count
                                     ? SIGMAS_FOR_REUSE
                                     : 0.01;
    settings.direct_only = true;
    settings.clock_start = job->clock_start;
    settings.pool = job->pool;
    settings.label.stage = stage_names[job->stage];
    return settings;
}

solver_settings trial_settings(const job *job, int max_iters)
{
    solver_settings settings = solver_defaults();
    if (job->options->portable) settings.isa = ISA_PORTABLE;
    settings.pool = job->pool;
    settings.direct_only = true;
    settings.within_sigmas = 0.3;
    settings.max_iters = max_iters;
    return settings;
}

/* Some stages have no poses to eliminate, and one option serves them all. */
static rayfit_status create_solver(const job *job, const stage_problem *built,
                                   solver_settings settings, solver **out)
{
    const problem *problem = &built->problem;
    if (problem->sets[problem->set_count - 1].count == 0 &&
        settings.linear_solver >= LINEAR_SCHUR_DENSE)
        settings.linear_solver = LINEAR_AUTO;
    return solver_create(problem, &settings, out, job->error);
}

rayfit_status stage_covariance_solver(const job *job, const stage_problem *built, solver **out)
{
    solver_settings settings = stage_settings(job);
    settings.linear_solver = LINEAR_AUTO;
    settings.dense_only = true;
    return create_solver(job, built, settings, out);
}

rayfit_status stage_solve(job *job, const problem_plan *plan, const solver_settings *settings,
                          solve_report *report)
{
    stage_problem built;
    solver *solver = NULL;
    TRY(stage_problem_build(job, plan, &built));
    TRY(create_solver(job, &built, *settings, &solver));
    const rayfit_status status = solver_run(
        solver, job->calibration ? &job->calibration->memory : &job->scratch, report, job->error);
    solver_destroy(solver);
    return status;
}

void stage_suggest(const job *job, uint32_t block, const double *values)
{
    const constraints limits = constraints_of(job->rig, job->options, job->stage, block);
    parameters_suggest(&job->rig->blocks[block], &limits, values);
}

void stage_suggest_pose(const job *job, uint32_t block, pose value)
{
    double vectors[TWIST_SIZE];
    pose_to_vectors(value, vectors);
    stage_suggest(job, block, vectors);
}

/* Variance components: each group's sigma is scaled by its corrections' squares over the share of
 * them that the images, and not the prior, determine. */
static robot_noise estimate_noise(const rig *rig, const covariance *covariance)
{
    robot_noise noise = rig->noise;
    double *const sigmas[2] = {&noise.radians, &noise.metres}, squares[2] = {0},
                  redundancy[2] = {0};
    for (uint32_t v = 0; covariance && v < rig->view_count; v++) {
        if (!rig->views[v].is_placed) continue;
        double block[TWIST_SIZE * TWIST_SIZE], correction[TWIST_SIZE];
        covariance_of_block(covariance, (block_ref){rig->block_count, v}, block);
        pose_to_vectors(rig->corrections[v], correction);
        for (int k = 0; k < TWIST_SIZE; k++) {
            squares[k / 3] += pow(correction[k] / *sigmas[k / 3], 2);
            redundancy[k / 3] +=
                1 - block[k * (TWIST_SIZE + 1)] * pow(noise.pixels / *sigmas[k / 3], 2);
        }
    }
    for (int group = 0; group < 2; group++)
        if (redundancy[group] >= 2)
            *sigmas[group] = fmax(*sigmas[group] * sqrt(squares[group] / redundancy[group]),
                                  group ? least_noise.metres : least_noise.radians);
    return noise;
}

static rayfit_status solve_with_noise(job *job, const stage_problem *built, solver *solver,
                                      struct solver *for_covariance, solve_report *report)
{
    rig *rig = job->rig;
    arena *memory = &job->calibration->memory;
    const stage_options *options = &job->options->stages[job->stage];
    TRY(solver_run(solver, memory, report, job->error));
    rig_follow_robot(rig);
    robot_noise next = rig->noise;
    next.pixels = fmax(corner_noise(rig, &job->scratch) * sqrt(options->reprojection_weight),
                       least_noise.pixels);
    solver_settings_of(solver)->initial_damping = WARM_DAMPING;
    for (int round = 0; round <= NOISE_ROUNDS; round++) {
        rig->noise = next;
        *built->prior = prior_for(&next);
        TRY(solver_run(solver, memory, report, job->error));
        if (!options->estimate_sigma || round == NOISE_ROUNDS) break;
        next = estimate_noise(rig, covariance_create(for_covariance, &job->scratch));
        if (fmax(fabs(next.radians / rig->noise.radians - 1),
                 fabs(next.metres / rig->noise.metres - 1)) < SETTLED_WEIGHTS)
            break;
    }
    return job->scratch.failed ? FAIL_MEMORY(job->error) : RAYFIT_OK;
}

static rayfit_status refine_with_corrections(job *job, const problem_plan *plan,
                                             solver_settings settings, solve_report *report)
{
    const stage_options *options = &job->options->stages[job->stage];
    robot_noise *noise = &job->rig->noise;
    if (noise->pixels == 0 || !options->estimate_sigma)
        *noise = (robot_noise){options->rot_sigma, options->trans_sigma,
                               noise->pixels ? noise->pixels : 1};
    settings.within_sigmas = fmin(settings.within_sigmas, SIGMAS_FOR_REUSE);
    stage_problem built;
    solver *solver = NULL, *for_covariance = NULL;
    TRY(stage_problem_build(job, plan, &built));
    rayfit_status status = create_solver(job, &built, settings, &solver);
    if (status == RAYFIT_OK && options->estimate_sigma)
        status = stage_covariance_solver(job, &built, &for_covariance);
    if (status == RAYFIT_OK) status = solve_with_noise(job, &built, solver, for_covariance, report);
    solver_destroy(solver);
    solver_destroy(for_covariance);
    return status;
}

rayfit_status stage_refine(job *job)
{
    rig *rig = job->rig;
    const problem_plan plan = stage_plan(job);
    const solver_settings settings = stage_settings(job);
    solve_report report;
    if (plan.poses == POSE_BY_ROBOT && job->options->stages[job->stage].robot == ROBOT_REFINE) {
        TRY(refine_with_corrections(job, &plan, settings, &report));
    } else {
        for (uint32_t v = 0; plan.poses == POSE_BY_ROBOT && v < rig->view_count; v++)
            rig->corrections[v] = POSE_IDENTITY;
        if (plan.poses == POSE_BY_ROBOT) rig->noise = (robot_noise){0};
        TRY(job->stage == STAGE_RIG ? solve_screened(job, &plan, &report)
                                    : stage_solve(job, &plan, &settings, &report));
    }
    if (plan.poses == POSE_BY_ROBOT) rig_follow_robot(rig);
    if (plan.poses == POSE_OF_VIEW) rig_place_boards(rig);
    calibration_log(job->calibration, job->stage, NULL, &report);
    return RAYFIT_OK;
}

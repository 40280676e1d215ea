/* The Levenberg-Marquardt loop. */
#include "solver/internal.h"

#include <stdlib.h>

const char *const linear_solver_names[] = {
    "auto", "dense", "sparse", "schur-dense", "schur-sparse", "schur-pcg", "schur-pcg-explicit",
    NULL};

enum { RETRY_LIMIT = 32, REJECTIONS_BEFORE_SHARPENING = 4 };
#define STEP_TOLERANCE 1e-8
#define LEAST_DAMPING 1e-16
#define LEAST_CURVATURE_FLOOR 0.01

solver_settings solver_defaults(void)
{
    return (solver_settings){.isa = isa_fastest(),
                             .initial_damping = 1e-4,
                             .memory_limit = INFINITY,
                             .streamed_from = 400000,
                             .deadline = INFINITY,
                             .max_iters = 200,
                             .min_error = 1e-10,
                             .clock_start = clock_seconds()};
}

typedef struct loop {
    const solver_settings *settings;
    equations *equations;
    solve_report *report;
    rayfit_trace_point *trace;
    double lambda;
} loop;

/* The first rule that holds is the one reported. */
static void converge(loop *loop, const char *rule)
{
    if (!loop->report->termination) loop->report->termination = rule;
    loop->report->converged = true;
}

/* sqrt(g' H^-1 g / sigma^2) <= the tolerance, where sigma^2 = 2 F / redundancy. */
static bool is_within_sigmas(const loop *loop, double decrement)
{
    const solve_report *report = loop->report;
    const double sigmas = loop->settings->within_sigmas;
    return sigmas > 0 && report->residuals > report->unknowns &&
           decrement <= sigmas * sigmas * 2 * report->final_cost /
                            (double)(report->residuals - report->unknowns);
}

/* Damping only shrinks the decrement, so the undamped one is needed only once that is small. */
static bool solve_or_stop(loop *loop)
{
    double decrement = 0;
    if (!equations_solve(loop->equations, loop->lambda, &decrement)) return false;
    if (!is_within_sigmas(loop, decrement)) return true;
    while (equations_sharpen(loop->equations)) {
    }
    if (equations_solve(loop->equations, NEGLIGIBLE_DAMPING, &decrement) &&
        is_within_sigmas(loop, decrement)) {
        converge(loop, "within_sigma");
        return false;
    }
    return equations_solve(loop->equations, loop->lambda, &decrement);
}

/* Far from the minimum every residual is an outlier, and their small curvature would throw the step
 * into another valley. So the floor starts at one, and sinks while steps turn out too short. */
static void adapt_curvature_floor(equations *equations, double gain, bool is_first_try)
{
    const double change = !is_first_try || gain < 0.75 ? 2 : gain > 1.05 ? 0.7 : 1;
    equations->curvature_floor =
        fmin(fmax(change * equations->curvature_floor, LEAST_CURVATURE_FLOOR), 1);
}

static void accept(loop *loop, const trial_result *trial, bool is_first_try)
{
    const solver_settings *settings = loop->settings;
    solve_report *report = loop->report;
    const double before = report->final_cost, decrease = before - trial->cost;
    const double gain = trial->predicted_decrease > 0 ? decrease / trial->predicted_decrease : 1;
    const double change =
        settings->fixed_damping ? 1.0 / 3 : fmax(1.0 / 3, 1 - pow(2 * gain - 1, 3));
    loop->lambda = fmax(loop->lambda * change, LEAST_DAMPING);
    equations_accept(loop->equations);
    adapt_curvature_floor(loop->equations, gain, is_first_try);
    report->final_cost = trial->cost;
    loop->trace[++report->num_iters] =
        (rayfit_trace_point){clock_seconds() - settings->clock_start, trial->cost};

    if (trial->cost < settings->min_error) converge(loop, "min_error");
    if (loop->equations->share < 1) return; /* a bound cut it short, so its decrease says nothing */
    if (decrease < settings->min_abs_decrease) converge(loop, "min_abs_decrease");
    if (decrease < settings->min_rel_decrease * before) converge(loop, "min_rel_decrease");
    /* A step that promised far more has overshot, and has not arrived. */
    if (fmax(decrease, trial->predicted_decrease / 4) < settings->settled_decrease * before &&
        loop->equations->step_is_tight)
        converge(loop, "min_rel_decrease");
    /* Loose steps serve until they slow down. */
    if (decrease < 1e-4 * before && !loop->equations->step_is_tight)
        equations_sharpen(loop->equations);
}

/* Clamping one coordinate leaves the others moving as if it had gone on, which can spoil the step.
 * So coordinates that cannot move are held and the step is solved again, and a clamped step that
 * fails is tried just as far as its first bound. */
static trial_result try_step(const loop *loop)
{
    enum { ROUNDS = 8 };
    trial_result trial = equations_try_step(loop->equations, 1);
    for (int round = 0; round < ROUNDS && trial.sizes.was_blocked; round++) {
        double decrement = 0;
        if (!equations_solve(loop->equations, loop->lambda, &decrement))
            return (trial_result){.cost = NAN};
        trial = equations_try_step(loop->equations, 1);
    }
    if (loop->equations->layout.streams &&
        !(loop->report->final_cost - trial.cost > trial.predicted_decrease / 2))
        trial.cost = equations_rein_in(loop->equations, trial.predicted_decrease);
    if (trial.cost < loop->report->final_cost || !(trial.sizes.overshoot > 1e-6)) return trial;
    const step_sizes whole = trial.sizes;
    trial = equations_try_step(loop->equations, (1 - whole.overshoot) * (1 + 1e-6));
    trial.sizes = whole;
    return trial;
}

/* Tries ever more damped steps from the current point, until one lowers the cost. */
static void iterate(loop *loop)
{
    for (int attempt = 0; attempt <= RETRY_LIMIT; attempt++) {
        if (solve_or_stop(loop)) {
            const trial_result trial = try_step(loop);
            const bool better = trial.cost < loop->report->final_cost;
            const bool stuck =
                isfinite(trial.cost) &&
                sqrt(trial.sizes.step_squared) <=
                    STEP_TOLERANCE * (sqrt(trial.sizes.values_squared) + STEP_TOLERANCE);
            if (better) accept(loop, &trial, attempt == 0);
            if (stuck) converge(loop, "small_step");
            if (better) return;
        }
        if (loop->report->termination || team_status(loop->settings->team, NULL) != RAYFIT_OK)
            return;
        loop->lambda *= loop->settings->fixed_damping ? 4 : 2;
        if (attempt + 1 >= REJECTIONS_BEFORE_SHARPENING) equations_sharpen(loop->equations);
    }
    loop->report->termination = "retries_exhausted";
}

static void name_factor(const layout *layout, const run *run, int factor, rayfit_error *error)
{
    const group *group = &layout->groups[run->group];
    const batch *batch = group->batch;
    error_format(error, "the %s residual is not finite at the start", batch->kind->name);
    if (batch->own) {
        const block_ref own =
            group->mode == LINK_EACH_FACTOR
                ? layout->eliminated[layout->slot_block[(size_t)run->first_pack * LANES + factor]]
                : layout->kept[group->block - KEPT].ref;
        error_prefix(error, "%s", problem_block_name(layout->problem, own).text);
    }
    for (int k = batch->block_count - 1; k >= 0; k--)
        error_prefix(error, "%s", problem_block_name(layout->problem, batch->blocks[k]).text);
}

static rayfit_status refuse_start(equations *equations, rayfit_error *error)
{
    const layout *layout = &equations->layout;
    rayfit_error found = {""};
    for (const run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        const int factor = equations->backend->find_non_finite(&equations->workers[0].evaluator,
                                                               run, equations->state);
        if (factor < 0) continue;
        name_factor(layout, run, factor, &found);
        break;
    }
    const int claim =
        found.message[0] ? team_size(equations->team) - team_rank(equations->team) : 0;
    if (team_most(equations->team, claim) != claim) found = (rayfit_error){""};
    team_merge(equations->team, &found, sizeof found);
    error_format(error, "%s",
                 found.message[0] ? found.message : "the cost is not finite at the start");
    return RAYFIT_ERR_DATA;
}

static rayfit_status check_in(const loop *loop, rayfit_error *error)
{
    const solver_settings *settings = loop->settings;
    if (equations_lack_memory(loop->equations)) return FAIL_MEMORY(error);
    const rayfit_progress progress = {loop->report->num_iters,
                                      loop->report->final_cost,
                                      clock_seconds() - settings->clock_start,
                                      loop->report->termination,
                                      settings->label.stage,
                                      settings->label.verbosity};
    if (settings->progress && settings->progress(settings->progress_context, &progress))
        return FAIL(error, RAYFIT_ERR_CANCELLED, "cancelled");
    return team_status(settings->team, error);
}

rayfit_status solver_run(solver *solver, arena *report_memory, solve_report *report,
                         rayfit_error *error)
{
    const solver_settings *settings = &solver->settings;
    equations *equations = &solver->equations;
    rayfit_trace_point *trace =
        NEW(report_memory, rayfit_trace_point, (size_t)settings->max_iters + 1);
    if (!trace) return FAIL_MEMORY(error);
    *report = (solve_report){.linear_solver = linear_solver_names[equations->linear_solver],
                             .residuals = equations->size.residuals,
                             .unknowns = equations->size.unknowns,
                             .trace = trace,
                             .predicted_bytes = equations->predicted_bytes};
    const size_t reduced_before = settings->team ? settings->team->reduced_bytes : 0;
    equations->pcg_iterations = 0;
    equations->pcg_seconds = 0;
    layout_load_state(&equations->layout, equations->state);
    equations->is_linearized = equations->has_scales = false;
    report->initial_cost = report->final_cost = equations_cost(equations);
    if (equations_lack_memory(equations)) return FAIL_MEMORY(error);
    if (!isfinite(report->initial_cost)) return refuse_start(equations, error);
    trace[0] = (rayfit_trace_point){clock_seconds() - settings->clock_start, report->initial_cost};

    loop loop = {settings, equations, report, trace, settings->initial_damping};
    if (report->initial_cost < settings->min_error) converge(&loop, "min_error");
    for (;;) {
        if (!report->termination && report->num_iters == settings->max_iters)
            report->termination = "max_iters";
        if (!report->termination && isfinite(settings->deadline) &&
            team_any(settings->team, clock_seconds() > settings->deadline))
            report->termination = "time_limit";
        TRY(check_in(&loop, error));
        solver->last_damping = loop.lambda;
        if (settings->after_step)
            TRY(settings->after_step(settings->step_context, solver, report, error));
        if (report->termination) break;
        iterate(&loop);
    }
    solver_store(solver);
    report->pcg_iterations = equations->pcg_iterations;
    report->pcg_seconds = equations->pcg_seconds;
    report->reduced_bytes = settings->team ? settings->team->reduced_bytes - reduced_before : 0;
    return RAYFIT_OK;
}

void solver_store(const solver *solver)
{
    layout_store_state(&solver->equations.layout, solver->equations.state);
}

rayfit_status solver_create(const problem *problem, const solver_settings *settings, solver **out,
                            rayfit_error *error)
{
    *out = NULL;
    TRY(problem_validate(problem, error));
    TRY(backend_supports(settings->backend, problem, error));
    solver *solver = calloc(1, sizeof *solver);
    if (!solver) return FAIL_MEMORY(error);
    solver->settings = *settings;
    const rayfit_status status =
        equations_init(&solver->equations, problem, settings, &solver->memory, error);
    if (status == RAYFIT_OK)
        *out = solver;
    else
        solver_destroy(solver);
    return status;
}

void solver_destroy(solver *solver)
{
    if (!solver) return;
    equations_release(&solver->equations);
    arena_release(&solver->memory);
    free(solver);
}

solver_settings *solver_settings_of(solver *solver)
{
    return &solver->settings;
}

double solver_last_damping(const solver *solver)
{
    return solver->last_damping;
}

bool solver_mask(solver *solver, const bool *is_off)
{
    layout_mask(&solver->equations.layout, is_off, solver->settings.pool, &solver->memory);
    return !solver->memory.failed;
}

solver_size solver_count(const solver *solver)
{
    return solver->equations.size;
}

rayfit_status solve(const problem *problem, const solver_settings *settings, arena *report_memory,
                    solve_report *report, rayfit_error *error)
{
    solver *solver = NULL;
    TRY(solver_create(problem, settings, &solver, error));
    const rayfit_status status = solver_run(solver, report_memory, report, error);
    solver_destroy(solver);
    return status;
}

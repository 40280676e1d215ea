#include "adjust/adjust.h"

#include "assess/assess.h"
#include "model/reconstruction.h"

/* A similarity of the whole scene changes no residual. */
enum { GAUGE_FREEDOMS = 7 };

static rayfit_status run(const problem *problem, const solver_settings *settings, result *result,
                         rayfit_error *error)
{
    solver *solver = NULL;
    TRY(solver_create(problem, settings, &solver, error));
    rayfit_error cause;
    const solver_size size = solver_count(solver);
    rayfit_status status = RAYFIT_OK;
    if (size.residuals + GAUGE_FREEDOMS < size.unknowns) {
        status = RESULT_FAIL(result, "too_few_observations",
                             "%zu observations cannot determine %zu unknowns. Add observations, or "
                             "hold the lens parameters.",
                             size.residuals / 2, size.unknowns - GAUGE_FREEDOMS);
    } else {
        status = solver_run(solver, &result->memory, &result->shown.solve, &cause);
        if (status == RAYFIT_ERR_DATA)
            result_note(result, RAYFIT_FAILED, "bad_start",
                        "%s. Check for a point at depth zero and for huge values.", cause.message);
        else if (status != RAYFIT_OK)
            error_format(error, "%s", cause.message);
    }
    solver_destroy(solver);
    return status;
}

static rayfit_status adjust(rayfit_reconstruction *scene, const rayfit_options *options,
                            result *result, rayfit_error *error)
{
    bool has_stopping_rule = false;
    solver_settings settings =
        options_solver_settings(options, STAGE_INTRINSICS, &has_stopping_rule);
    if (!has_stopping_rule) settings.settled_decrease = 1e-6;
    TRY(reconstruction_validate(scene, error));
    if (scene->observation_count == 0)
        return RESULT_FAIL(result, "too_few_observations", "There are no observations.");

    settings.pool = options_pool(options, scene->observation_count);
    arena memory = {0};
    problem problem;
    rayfit_status status = bundle_problem(scene, options, &memory, &problem, error);
    if (status == RAYFIT_OK) status = run(&problem, &settings, result, error);
    result->shown.timing.solve = clock_seconds() - settings.clock_start;
    if (status == RAYFIT_OK) assess_bundle(scene, &problem, settings.pool, result);
    pool_destroy(settings.pool);
    arena_release(&memory);
    result->shown.timing.assess =
        clock_seconds() - settings.clock_start - result->shown.timing.solve;
    return status;
}

rayfit_status rayfit_adjust(rayfit_reconstruction *reconstruction, const rayfit_options *options,
                            rayfit_result **out, rayfit_error *error)
{
    if (out) *out = NULL;
    if (!reconstruction || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    result *result = result_create("bundle_adjustment");
    if (!result) return FAIL_MEMORY(error);
    rayfit_options defaults;
    return result_deliver(
        result, adjust(reconstruction, options_or_defaults(options, &defaults), result, error), out,
        error);
}

#include "solver/restart.h"

#include "solver/internal.h"

enum { RESTARTS = 4, DAMPING_GROWTH = 100 };

static const char *lost_block(const equations *equations)
{
    const layout *layout = &equations->layout;
    for (const kept_block *block = layout->kept; block < layout->kept + layout->kept_count; block++)
        if (equations->lost_column != NO_COLUMN &&
            (uint32_t)equations->lost_column - block->first_column < block->width)
            return layout->problem->sets[block->ref.set].name;
    return NULL;
}

static rayfit_status run_attempts(solver *solver, arena *report_memory, solve_report *report,
                                  const char **lost, rayfit_error *error)
{
    const layout *layout = &solver->equations.layout;
    double *start = NEW(&solver->memory, double, layout->state_size),
           *best = NEW(&solver->memory, double, layout->state_size);
    if (!best) return FAIL_MEMORY(error);
    layout_load_state(layout, start);
    for (int attempt = 0; attempt <= RESTARTS && (attempt == 0 || *lost); attempt++) {
        solve_report latest;
        layout_store_state(layout, start);
        TRY(solver_run(solver, report_memory, &latest, error));
        solver->settings.initial_damping *= DAMPING_GROWTH;
        if (attempt > 0 && latest.final_cost >= report->final_cost) continue;
        *report = latest;
        *lost = lost_block(&solver->equations);
        layout_load_state(layout, best);
    }
    layout_store_state(layout, best);
    return RAYFIT_OK;
}

rayfit_status solve_off_plateaus(const problem *problem, const solver_settings *settings,
                                 arena *report_memory, solve_report *report, const char **lost,
                                 rayfit_error *error)
{
    *lost = NULL;
    solver *solver = NULL;
    TRY(solver_create(problem, settings, &solver, error));
    const rayfit_status status = run_attempts(solver, report_memory, report, lost, error);
    solver_destroy(solver);
    return status;
}

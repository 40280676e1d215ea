/* The Levenberg-Marquardt solver that every job runs. docs/solver.md has the mathematics. */
#pragma once

#include "base/isa.h"
#include "base/team.h"
#include "base/threads.h"
#include "solver/problem.h"

#include <rayfit/progress.h>
#include <rayfit/result.h>

typedef enum backend { BACKEND_STATIC, BACKEND_DYNAMIC } backend;

typedef enum linear_solver {
    LINEAR_AUTO,
    LINEAR_DENSE,
    LINEAR_SPARSE,
    LINEAR_SCHUR_DENSE,
    LINEAR_SCHUR_SPARSE,
    LINEAR_SCHUR_PCG,
    LINEAR_SCHUR_PCG_EXPLICIT
} linear_solver;

extern const char *const linear_solver_names[]; /* ends with NULL */

typedef struct solver solver;

/* Called at the start and after each accepted step, on every rank. */
typedef rayfit_status (*step_function)(void *context, solver *solver,
                                       const rayfit_solve_report *so_far, rayfit_error *error);

typedef struct solver_settings {
    backend backend;
    linear_solver linear_solver;
    isa isa;
    bool direct_only;   /* auto never picks PCG, and Z is kept: what a covariance needs */
    bool dense_only;    /* nor a sparse factor */
    bool double_only;   /* never form the reduced system in single precision */
    bool fixed_damping; /* lambda / 3 after any decrease, 4 lambda otherwise */
    double initial_damping;
    double memory_limit;  /* bytes */
    double held_bytes;    /* that the caller needs meanwhile, which count toward that limit */
    size_t streamed_from; /* with this many factors, Z is formed a wave at a time and not kept */

    /* Stopping rules. Zero switches one off. */
    int max_iters;
    double min_error;
    double min_abs_decrease, min_rel_decrease;
    double settled_decrease; /* as min_rel_decrease, but only on a step that was solved tightly */
    double within_sigmas;    /* the distance to the minimum, in standard deviations */

    double deadline; /* on clock_seconds(); no step begins after it */

    /* Each rank has the same kept blocks and the same batches on them, but eliminated blocks and
     * factors of its own. */
    team *team;
    thread_pool *pool;
    double clock_start;    /* the zero of the trace's clock */
    rayfit_progress label; /* the stage and verbosity to report */
    rayfit_progress_function progress;
    void *progress_context;

    step_function after_step;
    void *step_context;
} solver_settings;

solver_settings solver_defaults(void);

typedef rayfit_solve_report solve_report;

/* Validates and lays out `problem`, which must outlive the solver. On failure *out is NULL. */
rayfit_status solver_create(const problem *problem, const solver_settings *settings, solver **out,
                            rayfit_error *error);
void solver_destroy(solver *solver);

/* Between runs, the stopping rules and the first damping may change. */
solver_settings *solver_settings_of(solver *solver);

/* Within `after_step`, stores the current point in the blocks. */
void solver_store(const solver *solver);

/* Where the last step left the damping, for another run that carries on from it. */
double solver_last_damping(const solver *solver);

/* Switches off the factors with blocks of their own whose table rows are flagged, without laying
 * the problem out again. They still count in solver_count(). False without memory. */
bool solver_mask(solver *solver, const bool *is_off);

typedef struct solver_size {
    size_t residuals, unknowns; /* the latter free, and seen by some factor */
} solver_size;

solver_size solver_count(const solver *solver);

/* Minimises from the blocks' values and stores the solution in them, unless it fails.
 * The report's trace is allocated in `report_memory`. */
rayfit_status solver_run(solver *solver, arena *report_memory, solve_report *report,
                         rayfit_error *error);

/* Creates a solver, runs it and destroys it. */
rayfit_status solve(const problem *problem, const solver_settings *settings, arena *report_memory,
                    solve_report *report, rayfit_error *error);

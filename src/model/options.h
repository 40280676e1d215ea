/* The options of all jobs. option_table.c declares each one once. */
#pragma once

#include "base/arena.h"
#include "camera/lens.h"
#include "solver/solver.h"

#include <rayfit/options.h>

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

typedef struct solver_options {
    loss loss;
    int backend, linear_solver, damping, precision;
    int max_iters;
    double min_error, min_abs_decrease, min_rel_decrease; /* the last two are NaN until given */
} solver_options;

typedef struct camera_options {
    int size[2];
    int model; /* a lens_model, or MODEL_AUTO */
    word_list fix;
} camera_options;

enum { MODEL_AUTO = -1 };

typedef struct simulation_options {
    int seed, views, cameras, points;
    double noise_px, outliers;
} simulation_options;

struct rayfit_options {
    arena memory;
    int threads;
    bool portable;
    solver_options solver;
    camera_options camera;
    simulation_options simulation;
    rayfit_progress_function progress;
    void *progress_context;
};

/* `options`, or if that is NULL the defaults, which are put in `storage` and own no memory. */
const rayfit_options *options_or_defaults(const rayfit_options *options, rayfit_options *storage);

/* A pool for a job of this many observations. Small jobs stay on the calling thread. */
thread_pool *options_pool(const rayfit_options *options, size_t observations);

/* The settings that the options ask for. Where they name no decrease to stop at, the job's own
 * rule should be added, which `has_stopping_rule` tells. */
solver_settings options_solver_settings(const rayfit_options *options, const solver_options *solver,
                                        bool *has_stopping_rule);

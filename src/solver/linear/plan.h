/* Chooses how the reduced system is solved, and lays out its sparsity. */
#pragma once

#include "solver/linear/equations.h"

enum { DENSE_COLUMN_LIMIT = 30000 };

rayfit_status check_memory(double bytes, const solver_settings *settings, rayfit_error *error);

/* Sets `linear_solver`, `pairs`, `factor` and `predicted_bytes`. The choice looks at the problem's
 * structure alone, never at the thread count or free memory. */
rayfit_status plan_linear_solver(equations *equations, const solver_settings *settings,
                                 arena *arena, rayfit_error *error);

/* For starts of unknown quality. A bold step can carry a parameter to where it no longer changes
 * any residual, and there every stopping rule holds although the fit is wrong. */
#pragma once

#include "solver/solver.h"

/* As solve(), but after such an ending it starts again with more damping, and keeps the lowest
 * cost.
 * `*lost` names the block if that is still on a plateau, and is otherwise NULL. */
rayfit_status solve_off_plateaus(const problem *problem, const solver_settings *settings,
                                 arena *report_memory, solve_report *report, const char **lost,
                                 rayfit_error *error);

/* The solver's insides, for the loop and for covariance. */
#pragma once

#include "solver/covariance.h"
#include "solver/linear/equations.h"

struct solver {
    solver_settings settings;
    arena memory;
    equations equations;
    double last_damping;
};

/* Damping that makes a singular J'J invertible and changes nothing else. The gradient has no part
 * along a null direction, so solving with it applies the pseudo-inverse. */
#define NEGLIGIBLE_DAMPING 1e-13

/* The equations at the blocks' present values, with no shortcuts. */
static inline equations *solver_at_rest(solver *solver)
{
    equations *equations = &solver->equations;
    layout_load_state(&equations->layout, equations->state);
    equations->is_linearized = false;
    equations->curvature_floor = 1; /* so that both backends weight alike */
    while (equations_sharpen(equations)) {
    }
    return equations;
}

const equations *covariance_equations(const covariance *covariance);

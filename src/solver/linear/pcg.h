/* Conjugate gradients on the implicit reduced system, preconditioned by its diagonal blocks. */
#pragma once

#include "solver/linear/equations.h"

/* Solves S step = right. False if S turns out not to be positive definite. */
bool pcg_solve(equations *equations);

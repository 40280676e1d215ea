/* Judging a solution: errors, uncertainty, findings and the verdict. */
#pragma once

#include "model/result.h"
#include "model/rig.h"
#include "solver/solver.h"

#include <rayfit/adjust.h>

/* Notes a solve that stopped before it converged. */
void assess_convergence(const solve_report *report, result *result);

/* `problem` has a batch for each image. */
void assess_bundle(const rayfit_reconstruction *scene, const problem *problem, thread_pool *pool,
                   result *result);

/* Fails a capture that no camera of the given size could have seen. */
rayfit_status assess_capture(const rig *rig, result *result);

/* Fills the result from the rig. `solver` has just solved it, with the lens in block `lens`. */
void assess_calibration(rig *rig, solver *solver, block_ref lens, result *result);

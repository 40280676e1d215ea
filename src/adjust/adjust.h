/* Bundle adjustment of a reconstruction. */
#pragma once

#include "model/options.h"
#include "model/result.h"

#include <rayfit/adjust.h>

/* The reconstruction as a problem whose blocks are its own arrays, in the sets below. */
rayfit_status bundle_problem(rayfit_reconstruction *scene, const rayfit_options *options,
                             arena *arena, problem *out, rayfit_error *error);

enum { POINT_SET, POSE_SET, FIRST_LENS_SET };

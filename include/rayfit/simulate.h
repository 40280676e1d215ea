/** Scenes with known truth. The same options give the same scene on every run. */
#ifndef RAYFIT_SIMULATE_H
#define RAYFIT_SIMULATE_H

#include <rayfit/adjust.h>
#include <rayfit/calibrate.h>

/** A board seen by one camera. `truth` has the true camera and poses in the form of a result. */
RAYFIT_API rayfit_status rayfit_simulate_capture(const rayfit_options *options,
                                                 rayfit_capture **out, rayfit_result **truth,
                                                 rayfit_error *error);

/** Cameras on an arc around a cloud of points. `start` is `truth` with its cameras and points
 *  disturbed; both have the same noisy observations. */
RAYFIT_API rayfit_status rayfit_simulate_reconstruction(const rayfit_options *options,
                                                        rayfit_reconstruction **start,
                                                        rayfit_reconstruction **truth,
                                                        rayfit_error *error);

#endif

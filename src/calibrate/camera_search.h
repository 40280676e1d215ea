/* For cameras that one closed-form start does not serve: tries several on a sample of the corners,
 * and leaves the best in the rig. */
#pragma once

#include "calibrate/camera_start.h"

/* A tilted sensor, whose cost has false minima along a shallow valley. */
rayfit_status search_tilt(const camera_start *start);

/* A wide lens under a perspective model, whose polynomial explodes outside what it was fitted to.
 */
rayfit_status search_wide(const camera_start *start);

/* A camera that fitted badly: other focal lengths, against what the rig holds now. */
rayfit_status search_focal(const camera_start *start, bool *improved);

/* From afar, a board tilted one way looks like one tilted the other. Takes the better of the two.
 */
rayfit_status search_mirror_poses(const camera_start *start, double rms_px, bool *improved);

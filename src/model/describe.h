/* A rig in the form of a result, whether it was solved or simulated. */
#pragma once

#include "model/result.h"
#include "model/rig.h"

/* Fills the cameras, views and hand-eye that the stages up to `stage` determine. Poses that are not
 * known are NaN. False without memory. */
bool describe_rig(const rig *rig, stage stage, result *result, rayfit_camera_result **cameras,
                  rayfit_view_result **views);

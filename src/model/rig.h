/* The one model behind every calibration: what is estimated, as it stands. */
#pragma once

#include "base/buckets.h"
#include "camera/lens.h"
#include "lie/pose.h"
#include "model/capture.h"

typedef struct rig_camera {
    lens_type lens;
    image_size size;
    double params[LENS_SIZE_LIMIT], sigma[LENS_SIZE_LIMIT];
    bool fixed[LENS_SIZE_LIMIT];
    pose cam_from_rig;
} rig_camera;

typedef struct rig {
    const rayfit_capture *capture;
    buckets camera_sightings;
    rig_camera *cameras;
    /* By sighting: */
    pose *cam_from_target;
    bool *is_used;
} rig;

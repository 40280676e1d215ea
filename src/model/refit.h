/* One lens in another model. The camera's frame stays as it is, so poses still hold. */
#pragma once

#include "camera/lens.h"

typedef struct refit {
    rayfit_camera camera;
    double worst_px; /* over the image; 0 if the model holds the lens exactly */
} refit;

/* The first of these models that holds it exactly, or else the one that fits best.
 * RAYFIT_ERR_ARGUMENT if a fit is needed and the image has no size. */
rayfit_status refit_lens(const rayfit_camera *camera, const lens_type *models, int count,
                         refit *out, rayfit_error *error);

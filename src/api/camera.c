#include "camera/project.h"

const char *rayfit_camera_parameter_name(const rayfit_camera *camera, int index)
{
    lens_type lens;
    if (lens_of_camera(camera, &lens, NULL) != RAYFIT_OK || index < 0 || index >= lens_size(lens))
        return NULL;
    return lens_parameter_name(lens, index);
}

rayfit_status rayfit_camera_project(const rayfit_camera *camera, size_t count, const double *points,
                                    double *pixels, rayfit_error *error)
{
    lens_type lens;
    TRY(lens_of_camera(camera, &lens, error));
    if (count && (!points || !pixels)) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null array");
    lens_project(lens, camera->params, count, points, pixels);
    return RAYFIT_OK;
}

#include "camera/project.h"
#include "lie/vec3.h"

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
    for (size_t i = 0; lens_describe(lens)->projection == PERSPECTIVE && i < count; i++)
        if (!(points[3 * i + 2] > 0)) pixels[2 * i] = pixels[2 * i + 1] = NAN;
    return RAYFIT_OK;
}

rayfit_status rayfit_camera_unproject(const rayfit_camera *camera, size_t count,
                                      const double *pixels, double *rays, rayfit_error *error)
{
    lens_type lens;
    TRY(lens_of_camera(camera, &lens, error));
    if (count && (!pixels || !rays)) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null array");
    lens_unproject(lens, camera->params, count, pixels, rays, NULL);
    for (size_t i = 0; i < count; i++)
        normalize3(rays + 3 * i);
    return RAYFIT_OK;
}

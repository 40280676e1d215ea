/* Ideal cameras. A pair shares an axis along its baseline, and looks where the two look on average
 * (Fusiello, Trucco and Verri, 2000). */
#include "camera/project.h"
#include "lie/pose.h"

#include <rayfit/apply.h>

rayfit_status rayfit_ideal_of(const rayfit_camera *camera, rayfit_ideal *out, rayfit_error *error)
{
    lens_type lens;
    TRY(lens_of_camera(camera, &lens, error));
    if (!out) return REFUSE(error, "a null argument");
    *out = (rayfit_ideal){{lens_descriptions[LENS_PINHOLE].name, camera->width, camera->height},
                          {0, 0, 0, 1}};
    lens_matrix(lens, camera->params, out->camera.params);
    return RAYFIT_OK;
}

/* Adds where the middle of the photo lies in the turned camera, at a focal length of 1. */
static void add_middle(const rayfit_camera *camera, const rayfit_ideal *ideal, double sum[2])
{
    double ray[3];
    lens_unproject(camera_lens(camera), camera->params, 1,
                   (double[]){(camera->width - 1) / 2.0, (camera->height - 1) / 2.0}, ray, NULL);
    rotation_apply(ideal->ideal_from_cam, ray, ray);
    for (int k = 0; k < 2; k++)
        sum[k] += ray[2] > 0 ? ray[k] / ray[2] : NAN;
}

rayfit_status rayfit_rectify(const rayfit_camera_result *first, const rayfit_camera_result *second,
                             rayfit_ideal out[2], double second_from_first[3], rayfit_error *error)
{
    if (!first || !second || !out || !second_from_first) return REFUSE(error, "a null argument");
    TRY(rayfit_ideal_of(&first->camera, &out[0], error));
    TRY(rayfit_ideal_of(&second->camera, &out[1], error));
    if (!pose_is_valid(&first->cam_from_rig) || !pose_is_valid(&second->cam_from_rig) ||
        !first->camera.width || !second->camera.width)
        return FAIL(error, RAYFIT_ERR_DATA,
                    "rectifying needs both cameras' sizes, and their poses on one rig");
    const pose first_from_second =
        pose_multiply(first->cam_from_rig, pose_inverse(second->cam_from_rig));
    const double *baseline = first_from_second.translation;
    const int along = fabs(baseline[1]) > fabs(baseline[0]);
    double axes[3][3], ahead[3], middle[2] = {0};
    scale3(copysign(1 / norm3(baseline), baseline[along]), baseline, axes[along]);
    rotation_apply(first_from_second.rotation, (double[]){0, 0, 1}, ahead);
    ahead[2] += 1;
    add_scaled3(ahead, -dot3(ahead, axes[along]), axes[along], axes[2]);
    normalize3(axes[2]);
    cross3(axes[along ? 1 : 2], axes[along ? 2 : 0], axes[!along]);
    const bool has_axes = all_finite((double *)axes, 9) &&
                          rotation_from_matrix((double *)axes, out[0].ideal_from_cam);
    rotation_multiply(out[0].ideal_from_cam, first_from_second.rotation, out[1].ideal_from_cam);
    add_middle(&first->camera, &out[0], middle);
    add_middle(&second->camera, &out[1], middle);
    if (!has_axes || !all_finite(middle, 2) || axes[2][2] < 0.5)
        return FAIL(error, RAYFIT_ERR_DATA,
                    "the cameras do not stand side by side and look the same way, so they cannot "
                    "be rectified");

    double *params = out[0].camera.params;
    params[FX] = params[FY] = fmin(params[!along], out[1].camera.params[!along]);
    params[CX] = (first->camera.width - 1) / 2.0 - params[FX] * middle[0] / 2;
    params[CY] = (first->camera.height - 1) / 2.0 - params[FY] * middle[1] / 2;
    memcpy(out[1].camera.params, params, sizeof out[1].camera.params);
    set3(second_from_first, 0, 0, 0);
    second_from_first[along] = -dot3(axes[along], baseline);
    return RAYFIT_OK;
}

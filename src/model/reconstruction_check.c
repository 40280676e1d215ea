/* What is checked of a reconstruction that a caller filled. */
#include "camera/lens.h"
#include "model/share.h"

static rayfit_status check_indices(const uint32_t *indices, size_t count, size_t limit,
                                   const char *owner, const char *target, rayfit_error *error)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, indices[i]);
    for (size_t i = 0; highest >= limit && i < count; i++)
        if (indices[i] >= limit)
            return REFUSE(error, "%s %zu names %s %u, and there are %zu", owner, i, target,
                          indices[i], limit);
    return RAYFIT_OK;
}

static bool has_arrays(const rayfit_reconstruction *scene)
{
    return (scene->cameras || !scene->camera_count) &&
           (scene->cam_from_world || !scene->image_count) &&
           (scene->points || !scene->point_count) && (scene->priors || !scene->prior_count) &&
           (scene->edges || !scene->edge_count) &&
           (scene->sensor_from_rig || !scene->sensor_count) &&
           (!scene->frame_count ||
            (scene->rig_from_world && scene->image_frame && scene->image_sensor)) &&
           (!scene->observation_count || (scene->image_camera && scene->observation_image &&
                                          scene->observation_point && scene->observation_pixel));
}

static rayfit_status check_rigs(const rayfit_reconstruction *scene, rayfit_error *error)
{
    if (!scene->frame_count) return RAYFIT_OK;
    for (size_t i = 0; i < scene->image_count; i++)
        if (scene->image_sensor[i] != RAYFIT_NONE && scene->image_sensor[i] >= scene->sensor_count)
            return REFUSE(error, "image %zu names sensor %u, and there are %zu", i,
                          scene->image_sensor[i], scene->sensor_count);
    return check_indices(scene->image_frame, scene->image_count, scene->frame_count, "image",
                         "frame", error);
}

static bool is_sound_prior(const rayfit_reconstruction *scene, const rayfit_prior *prior)
{
    const bool is_distance = prior->kind == RAYFIT_PRIOR_DISTANCE;
    bool is_sound = (unsigned)prior->kind <= RAYFIT_PRIOR_DISTANCE &&
                    (prior->first < (prior->kind <= RAYFIT_PRIOR_GRAVITY ? scene->image_count
                                                                         : scene->point_count) ||
                     (prior->kind == RAYFIT_PRIOR_CONTROL_POINT && prior->first == RAYFIT_NONE &&
                      is_share(scene)));
    for (int k = 0; k < (is_distance ? 1 : 3); k++)
        is_sound &= isfinite(prior->value[k]) && prior->sigma[k] > 0 && isfinite(prior->sigma[k]);
    if (prior->kind == RAYFIT_PRIOR_GRAVITY) is_sound &= fabs(norm3(prior->value) - 1) < 1e-3;
    return is_sound && (!is_distance || (prior->second < scene->point_count &&
                                         prior->second != prior->first && prior->value[0] > 0));
}

static rayfit_status check_measurements(const rayfit_reconstruction *scene, rayfit_error *error)
{
    for (size_t i = 0; i < scene->prior_count; i++)
        if (!is_sound_prior(scene, &scene->priors[i]))
            return REFUSE(
                error,
                "prior %zu names no such image or point, or its value or sigma is out of range", i);
    for (const rayfit_pose_edge *edge = scene->edges;
         edge && edge < scene->edges + scene->edge_count; edge++)
        if (MAX(edge->first, edge->second) >= scene_frame_count(scene) ||
            edge->first == edge->second || !pose_is_valid(&edge->first_from_second) ||
            !all_finite(edge->information, COUNT_OF(edge->information)))
            return REFUSE(error, "edge %td does not join two poses by a valid one",
                          edge - scene->edges);
    for (size_t i = 0; scene->observation_covariance && i < scene->observation_count; i++) {
        const double *c = scene->observation_covariance + 3 * i;
        if (!(all_finite(c, 3) && c[0] > 0 && c[0] * c[2] > c[1] * c[1]))
            return REFUSE(error, "the covariance of observation %zu is not positive definite", i);
    }
    return RAYFIT_OK;
}

rayfit_status reconstruction_validate(const rayfit_reconstruction *scene, rayfit_error *error)
{
    if (!scene || !has_arrays(scene))
        return REFUSE(error, "the reconstruction or one of its arrays is null");
    const size_t counts[] = {scene->camera_count,      scene->image_count, scene->point_count,
                             scene->observation_count, scene->frame_count, scene->sensor_count,
                             scene->prior_count,       scene->edge_count};
    for (int k = 0; k < COUNT_OF(counts); k++)
        if (counts[k] > RECONSTRUCTION_LIMIT)
            return FAIL(error, RAYFIT_ERR_INPUT, "more than %u cameras, points or observations",
                        RECONSTRUCTION_LIMIT);
    for (size_t c = 0; c < scene->camera_count; c++) {
        lens_type lens;
        if (lens_of_camera(&scene->cameras[c], &lens, error) == RAYFIT_OK) continue;
        error_prefix(error, "camera %zu", c);
        return RAYFIT_ERR_ARGUMENT;
    }
    for (size_t i = 0; scene->image_names && i < scene->image_count; i++)
        if (!scene->image_names[i]) return REFUSE(error, "the name of image %zu is null", i);
    if (scene->image_camera)
        TRY(check_indices(scene->image_camera, scene->image_count, scene->camera_count, "image",
                          "camera", error));
    TRY(check_indices(scene->observation_image, scene->observation_count, scene->image_count,
                      "observation", "image", error));
    TRY(check_indices(scene->observation_point, scene->observation_count, scene->point_count,
                      "observation", "point", error));
    TRY(check_rigs(scene, error));
    return check_measurements(scene, error);
}

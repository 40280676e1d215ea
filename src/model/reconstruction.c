#include "model/reconstruction.h"

#include "base/arena.h"
#include "camera/lens.h"

#include <stdlib.h>

typedef struct owned {
    rayfit_reconstruction shown; /* first, so that the public pointer is this one */
    arena memory;
} owned;

rayfit_reconstruction *reconstruction_create(const rayfit_reconstruction *counts)
{
    owned *out = calloc(1, sizeof *out);
    if (!out) return NULL;
    rayfit_reconstruction *scene = &out->shown;
    *scene = *counts;
    arena_expect(&out->memory, 24 * (scene->observation_count + scene->point_count) +
                                   256 * (scene->image_count + 4));
    scene->cameras = NEW(&out->memory, rayfit_camera, scene->camera_count);
    scene->image_camera = NEW(&out->memory, uint32_t, scene->image_count);
    scene->cam_from_world = NEW(&out->memory, rayfit_pose, scene->image_count);
    scene->points = NEW(&out->memory, double, 3 * scene->point_count);
    scene->observation_image = NEW(&out->memory, uint32_t, scene->observation_count);
    scene->observation_point = NEW(&out->memory, uint32_t, scene->observation_count);
    scene->observation_pixel = NEW(&out->memory, double, 2 * scene->observation_count);
    if (!out->memory.failed) return scene;
    rayfit_reconstruction_destroy(scene);
    return NULL;
}

rayfit_reconstruction *reconstruction_copy(const rayfit_reconstruction *original)
{
    rayfit_reconstruction *copy = reconstruction_create(original);
    if (!copy) return NULL;
#define COPY(array, count) memcpy(copy->array, original->array, (count) * sizeof *copy->array)
    COPY(cameras, copy->camera_count);
    COPY(image_camera, copy->image_count);
    COPY(cam_from_world, copy->image_count);
    COPY(points, 3 * copy->point_count);
    COPY(observation_image, copy->observation_count);
    COPY(observation_point, copy->observation_count);
    COPY(observation_pixel, 2 * copy->observation_count);
    return copy;
}

void rayfit_reconstruction_destroy(rayfit_reconstruction *reconstruction)
{
    if (reconstruction) arena_release(&((owned *)reconstruction)->memory);
    free(reconstruction);
}

static rayfit_status check_indices(const uint32_t *indices, size_t count, size_t limit,
                                   const char *owner, const char *target, rayfit_error *error)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, indices[i]);
    for (size_t i = 0; highest >= limit && i < count; i++)
        if (indices[i] >= limit)
            return FAIL(error, RAYFIT_ERR_ARGUMENT, "%s %zu names %s %u, and there are %zu", owner,
                        i, target, indices[i], limit);
    return RAYFIT_OK;
}

rayfit_status reconstruction_validate(const rayfit_reconstruction *scene, rayfit_error *error)
{
    if (!scene || !scene->cameras || !scene->image_camera || !scene->cam_from_world ||
        !scene->points || !scene->observation_image || !scene->observation_point ||
        !scene->observation_pixel)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "the reconstruction or one of its arrays is null");
    if (MAX(MAX(scene->camera_count, scene->image_count),
            MAX(scene->point_count, scene->observation_count)) > RECONSTRUCTION_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %u cameras, points or observations",
                    RECONSTRUCTION_LIMIT);
    for (size_t c = 0; c < scene->camera_count; c++) {
        lens_type lens;
        if (lens_of_camera(&scene->cameras[c], &lens, error) == RAYFIT_OK) continue;
        error_prefix(error, "camera %zu", c);
        return RAYFIT_ERR_ARGUMENT;
    }
    TRY(check_indices(scene->image_camera, scene->image_count, scene->camera_count, "image",
                      "camera", error));
    TRY(check_indices(scene->observation_image, scene->observation_count, scene->image_count,
                      "observation", "image", error));
    return check_indices(scene->observation_point, scene->observation_count, scene->point_count,
                         "observation", "point", error);
}

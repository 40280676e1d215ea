#include "model/reconstruction.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct owned {
    rayfit_reconstruction shown; /* first, so that the public pointer is this one */
    struct rayfit_source source;
} owned;

rayfit_reconstruction *reconstruction_create(const rayfit_reconstruction *counts)
{
    owned *out = calloc(1, sizeof *out);
    if (!out) return NULL;
    rayfit_reconstruction *scene = &out->shown;
    scene->source = &out->source;
    if (!counts) return scene;
    scene->camera_count = counts->camera_count;
    scene->image_count = counts->image_count;
    scene->point_count = counts->point_count;
    scene->observation_count = counts->observation_count;
    arena_expect(&out->source.bulk, 24 * (scene->observation_count + scene->point_count) + 1024);
    scene->cameras = NEW(&out->source.memory, rayfit_camera, scene->camera_count);
    scene->image_camera = NEW(&out->source.memory, uint32_t, scene->image_count);
    scene->cam_from_world = NEW(&out->source.memory, rayfit_pose, scene->image_count);
    scene->points = NEW(&out->source.bulk, double, 3 * scene->point_count);
    scene->observation_image = NEW(&out->source.bulk, uint32_t, scene->observation_count);
    scene->observation_point = NEW(&out->source.bulk, uint32_t, scene->observation_count);
    scene->observation_pixel = NEW(&out->source.bulk, double, 2 * scene->observation_count);
    if (!out->source.memory.failed && !out->source.bulk.failed) return scene;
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
    if (!reconstruction) return;
    arena_release(&((owned *)reconstruction)->source.memory);
    arena_release(&((owned *)reconstruction)->source.bulk);
    free(reconstruction);
}

void reconstruction_note(rayfit_reconstruction *scene, const char *code, const char *format, ...)
{
    struct rayfit_source *source = scene->source;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(&source->memory, format, arguments);
    va_end(arguments);
    GROW(&source->memory, source->notes, source->note_count);
    if (!source->memory.failed)
        source->notes[source->note_count++] = (rayfit_finding){code, message};
}

pose image_pose(const rayfit_reconstruction *scene, size_t image)
{
    const pose frame = scene_frames(scene)[frame_of(scene, image)];
    const uint32_t sensor = sensor_of(scene, image);
    return sensor == RAYFIT_NONE ? frame : pose_multiply(scene->sensor_from_rig[sensor], frame);
}

short_text id_label(const uint64_t *ids, size_t index)
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%llu", (unsigned long long)id_at(ids, index));
    return out;
}

short_text image_label(const rayfit_reconstruction *scene, size_t image)
{
    short_text out;
    const char *name = scene->image_names ? scene->image_names[image] : "";
    if (!name[0] || strlen(name) >= sizeof out.text || !is_utf8(name))
        return id_label(scene->image_ids, image);
    snprintf(out.text, sizeof out.text, "%s", name);
    return out;
}

uint32_t *frame_images(const rayfit_reconstruction *scene, arena *arena)
{
    uint32_t *images = NEW(arena, uint32_t, scene_frame_count(scene));
    if (images) memset(images, 0xFF, scene_frame_count(scene) * sizeof *images);
    for (size_t i = 0; images && i < scene->image_count; i++)
        if (images[frame_of(scene, i)] == RAYFIT_NONE || sensor_of(scene, i) == RAYFIT_NONE)
            images[frame_of(scene, i)] = (uint32_t)i;
    return images;
}

rayfit_reconstruction reconstruction_fork(const rayfit_reconstruction *scene, arena *arena)
{
    rayfit_reconstruction out = *scene;
    out.cameras = COPY_OF(arena, scene->cameras, scene->camera_count);
    out.points = COPY_OF(arena, scene->points, 3 * scene->point_count);
    out.sensor_from_rig = COPY_OF(arena, scene->sensor_from_rig, scene->sensor_count);
    *(scene->frame_count ? &out.rig_from_world : &out.cam_from_world) =
        COPY_OF(arena, scene_frames(scene), scene_frame_count(scene));
    return out;
}

void reconstruction_restore(rayfit_reconstruction *scene, const rayfit_reconstruction *fork)
{
    memcpy(scene->cameras, fork->cameras, scene->camera_count * sizeof *scene->cameras);
    memcpy(scene->points, fork->points, 3 * scene->point_count * sizeof *scene->points);
    memcpy(scene_frames(scene), scene_frames(fork), scene_frame_count(scene) * sizeof(pose));
}

/* Reconstructions that the library owns, and the check of those that it is given. */
#pragma once

#include "base/buckets.h"
#include "base/intern.h"
#include "base/text.h"
#include "lie/pose.h"

#include <rayfit/reconstruction.h>
#include <rayfit/team.h>

/* Of cameras, images, points or observations, in one process. */
#define RECONSTRUCTION_LIMIT 1000000000U

/* In the order of the option "to". */
typedef enum file_format {
    FORMAT_NONE,
    FORMAT_COLMAP,
    FORMAT_COLMAP_TEXT,
    FORMAT_BUNDLER,
    FORMAT_NVM,
    FORMAT_BAL,
    FORMAT_G2O,
    FORMAT_PLY,
    /* for cameras alone */
    FORMAT_OPENCV,
    FORMAT_ROS,
    FORMAT_KALIBR,
    FORMAT_MRCAL,
    FORMAT_RAYFIT
} file_format;

struct rayfit_source {
    arena memory;     /* holds the reconstruction's arrays too */
    arena bulk;       /* but for those of points and observations, where a share may replace them */
    rayfit_team team; /* see share.h */
    uint32_t *point_order;
    file_format format;
    rayfit_finding *notes; /* about the file */
    size_t note_count;
    struct colmap_rest *colmap;
    const char *nvm_header, *nvm_trailer;
};

/* Zeroed arrays for the four counts in `counts`, or NULL. Large ones take memory only once written.
 * With `counts` NULL there are no arrays. */
rayfit_reconstruction *reconstruction_create(const rayfit_reconstruction *counts);

/* Of the arrays that reconstruction_create() makes. */
rayfit_reconstruction *reconstruction_copy(const rayfit_reconstruction *original);

/* The same scene with cameras, poses and points of its own. */
rayfit_reconstruction reconstruction_fork(const rayfit_reconstruction *scene, arena *arena);

/* Copies back the lenses, frames and points that a fork has. */
void reconstruction_restore(rayfit_reconstruction *scene, const rayfit_reconstruction *fork);

void reconstruction_note(rayfit_reconstruction *scene, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

rayfit_status reconstruction_validate(const rayfit_reconstruction *scene, rayfit_error *error);

/* A frame is what has one pose: a rig at one moment, or without rigs an image. */
static inline size_t scene_frame_count(const rayfit_reconstruction *scene)
{
    return scene->frame_count ? scene->frame_count : scene->image_count;
}

static inline pose *scene_frames(const rayfit_reconstruction *scene)
{
    return scene->frame_count ? scene->rig_from_world : scene->cam_from_world;
}

static inline uint32_t frame_of(const rayfit_reconstruction *scene, size_t image)
{
    return scene->frame_count ? scene->image_frame[image] : (uint32_t)image;
}

static inline uint32_t sensor_of(const rayfit_reconstruction *scene, size_t image)
{
    return scene->frame_count ? scene->image_sensor[image] : RAYFIT_NONE;
}

static inline double *point_at(const rayfit_reconstruction *scene, size_t point)
{
    return scene->points + 3 * point;
}

pose image_pose(const rayfit_reconstruction *scene, size_t image);

/* Bundler lists the images that it could not place, with a focal length of zero. */
static inline bool is_registered(const rayfit_reconstruction *scene, size_t image)
{
    return !scene->image_camera || scene->cameras[scene->image_camera[image]].params[0] != 0;
}

static inline uint64_t id_at(const uint64_t *ids, size_t index)
{
    return ids ? ids[index] : index;
}

short_text id_label(const uint64_t *ids, size_t index);
short_text image_label(const rayfit_reconstruction *scene, size_t image);

/* Each frame's first image, or RAYFIT_NONE; the rig's own camera if that has one. */
uint32_t *frame_images(const rayfit_reconstruction *scene, arena *arena);

static inline buckets observations_by_image(const rayfit_reconstruction *scene, arena *arena)
{
    return buckets_sort(arena, scene->observation_image, sizeof(uint32_t), scene->observation_count,
                        scene->image_count);
}

static inline buckets observations_by_point(const rayfit_reconstruction *scene, arena *arena)
{
    return buckets_sort(arena, scene->observation_point, sizeof(uint32_t), scene->observation_count,
                        scene->point_count);
}
